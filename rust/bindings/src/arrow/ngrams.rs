//! A model's n-grams as an Arrow table.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::{StringBuilder, UInt64Builder};
use arrow_schema::{DataType, Field};
use pyo3::prelude::*;

use super::ArrowStream;
use crate::model::Model;

const BATCH_BYTES: usize = 2 << 20;

/// The columns `ngram` and `count`, read from the file one batch at a time.
#[pyfunction]
pub fn export_ngrams(model: &Model, length: usize) -> ArrowStream {
    let model = model.0.clone();
    let fields = vec![
        Field::new("ngram", DataType::Utf8, false),
        Field::new("count", DataType::UInt64, true),
    ];
    ArrowStream::new(fields, move || {
        let mut ngrams = ngramx::Ngrams::new(model.clone(), length)?.peekable();
        Ok(std::iter::from_fn(move || {
            ngrams.peek()?;
            let (mut texts, mut counts) = (StringBuilder::new(), UInt64Builder::new());
            while let Some((text, count)) =
                ngrams.next_if(|_| texts.values_slice().len() < BATCH_BYTES)
            {
                texts.append_value(text);
                counts.append_option(count);
            }
            Some(Ok(vec![Arc::new(texts.finish()) as ArrayRef, Arc::new(counts.finish())]))
        }))
    })
}
