//! The fills of many patterns as an Arrow table.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::{Float64Builder, Int64Builder, LargeStringBuilder};
use arrow_schema::{DataType, Field};
use ngramx::{Batch, FillOptions, Model};
use pyo3::prelude::*;

use super::ArrowStream;
use crate::batch;

/// The fills of one part of the patterns, whose rows are still counted from its start.
struct Part {
    patterns: usize,
    rows: Vec<i64>,
    columns: Vec<ArrayRef>,
}

fn fill_part(model: &Model, patterns: &Batch, options: FillOptions) -> ngramx::Result<Part> {
    let (mut rows, mut ranks) = (Vec::new(), Int64Builder::new());
    let [mut words, mut texts] = [(); 2].map(|()| LargeStringBuilder::new());
    let [mut scores, mut probabilities] = [(); 2].map(|()| Float64Builder::new());
    for (row, (pattern, _)) in (0..).zip(patterns.iter()).filter(|(_, (_, weight))| *weight > 0) {
        let fills = model.fill(pattern, options)?;
        for rank in 0..fills.len() {
            let fill = fills.get(model, rank);
            rows.push(row);
            ranks.append_value(rank as i64);
            words.append_value(fill.word());
            scores.append_value(fill.score);
            texts.append_value(fill.text());
            probabilities.append_option(fill.probability());
        }
    }
    let mut columns: Vec<ArrayRef> = vec![
        Arc::new(ranks.finish()),
        Arc::new(words.finish()),
        Arc::new(scores.finish()),
        Arc::new(texts.finish()),
    ];
    columns.extend(options.probabilities.then(|| Arc::new(probabilities.finish()) as ArrayRef));
    Ok(Part { patterns: patterns.len(), rows, columns })
}

/// The table, and its number of rows.
pub fn fill_table(
    model: &Model,
    patterns: &Bound<PyAny>,
    options: FillOptions,
    part: usize,
    threads: Option<usize>,
) -> PyResult<(ArrowStream, usize)> {
    let (mut batches, mut before, mut len) = (Vec::new(), 0, 0);
    batch::map(
        batch::Texts::new(patterns)?,
        part,
        threads,
        |part| fill_part(model, part, options),
        |mut part| {
            let rows =
                arrow_array::Int64Array::from_iter_values(part.rows.iter().map(|row| before + row));
            part.columns.insert(0, Arc::new(rows));
            (before, len) = (before + part.patterns as i64, len + part.rows.len());
            batches.push(part.columns);
            Ok(())
        },
    )?;
    let fields = [
        ("row", DataType::Int64),
        ("rank", DataType::Int64),
        ("word", DataType::LargeUtf8),
        ("score", DataType::Float64),
        ("text", DataType::LargeUtf8),
    ];
    let fields = fields
        .into_iter()
        .chain(options.probabilities.then_some(("probability", DataType::Float64)));
    let fields = fields.map(|(name, kind)| Field::new(name, kind, false)).collect();
    Ok((ArrowStream::new(fields, move || Ok(batches.clone().into_iter().map(Ok))), len))
}
