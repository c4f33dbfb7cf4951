//! Reads the chosen columns of a table as batches of queries, for a pipe to carry.

use std::sync::{Mutex, PoisonError};

use ngramx::{Batch, Cells, Count, Table};
use pyo3::prelude::*;

use super::cells::{self, Getter, Texts};
use super::import::{ArrowInput, Cursor};
use crate::convert::{InputError, from_json, not_a_count};
use crate::pipe::{BATCH_BYTES, BATCH_ITEMS};

pyo3::import_exception!(ngramx._sources.tables.rows, RowError);

/// Queries on their way from a [`TableReader`] to a pipe.
#[pyclass]
pub struct Part(pub Batch);

#[pymethods]
impl Part {
    /// A part with no queries, which carries a [`ngramx::Intake`], given as JSON.
    #[new]
    fn new(intake: &str) -> PyResult<Self> {
        let mut batch = Batch::default();
        batch.intake = from_json(intake)?;
        Ok(Self(batch))
    }
}

/// The positions of the columns that hold each of a row's [`Cells`].
#[derive(FromPyObject)]
struct Positions {
    text: usize,
    #[pyo3(attribute("count_at"))]
    count: Option<usize>,
    label: Option<usize>,
    fault: Option<usize>,
}

struct State {
    cursor: Cursor,
    texts: Texts,
    table: Table,
}

/// Gives each [`Part`] of a table. A bad row is a `RowError`, with its number and the cause.
#[pyclass(frozen)]
pub struct TableReader {
    positions: Positions,
    skips_bad_bytes: bool,
    /// `None` after the end.
    state: Mutex<Option<State>>,
}

#[pymethods]
impl TableReader {
    /// `rules` is a [`ngramx::TableRules`] as JSON.
    #[new]
    fn new(
        input: &ArrowInput,
        positions: Positions,
        rules: &str,
        skips_bad_bytes: bool,
    ) -> PyResult<Self> {
        let rules = from_json(rules)?;
        let state = State {
            cursor: Cursor::new(input)?,
            texts: Texts::default(),
            table: Table::new(rules),
        };
        Ok(Self { positions, skips_bad_bytes, state: Mutex::new(Some(state)) })
    }

    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self, py: Python) -> PyResult<Option<Part>> {
        let slot = || self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(mut state) = slot().take() else { return Ok(None) };
        if !state.cursor.advance(py)? {
            return Ok(Some(Part(state.table.finish())));
        }
        py.detach(|| self.read(&mut state))?;
        let part = Part(state.table.take());
        *slot() = Some(state);
        Ok(Some(part))
    }
}

impl TableReader {
    fn read(&self, State { cursor, texts, table }: &mut State) -> PyResult<()> {
        let Positions { text, count, label, fault } = self.positions;
        let rows = cursor.rows.clone();
        let taken = texts.gather(rows.take(BATCH_ITEMS).map(cursor.texts(text)?), BATCH_BYTES);
        {
            let (labels, faults) = (strings(cursor, label)?, strings(cursor, fault)?);
            let counts = counts(cursor, count)?;
            for (text, row) in texts.iter().zip(cursor.rows.clone()) {
                let mut push = |text: Option<&str>| {
                    let count = counts(row).unwrap_or(Ok(Count::Cell("")))?;
                    let (label, fault) = (labels(row).unwrap_or(""), faults(row));
                    table.push(Cells { text: text.unwrap_or(""), count, label, fault })
                };
                match text {
                    Ok(text) => push(text),
                    Err(_) if self.skips_bad_bytes => {
                        table.skip_bad_bytes();
                        Ok(())
                    }
                    Err(cause) => {
                        Err(format!("{cause}. To leave such rows out, set skip_bad_bytes"))
                    }
                }
                .map_err(|cause| RowError::new_err((cursor.rows_before + row + 1, cause)))?;
            }
        }
        cursor.rows.start += taken;
        Ok(())
    }
}

fn strings(cursor: &Cursor, index: Option<usize>) -> PyResult<Getter<'_, &str>> {
    let Some(index) = index else { return Ok(Box::new(|_| None)) };
    let cells = cursor.texts(index)?;
    Ok(Box::new(move |row| cells(row).map(|cell| str::from_utf8(cell).unwrap_or("\u{fffd}"))))
}

fn counts(
    cursor: &Cursor,
    index: Option<usize>,
) -> PyResult<Getter<'_, Result<Count<'_>, String>>> {
    let Some(index) = index else { return Ok(Box::new(|_| None)) };
    match cursor.column(index, cells::counts) {
        Ok(numbers) => Ok(Box::new(move |row| {
            numbers(row).map(|number| number.map(Count::Number).map_err(not_a_count))
        })),
        Err(kind) if cells::is_text(kind) => {
            let cells = strings(cursor, Some(index))?;
            Ok(Box::new(move |row| cells(row).map(|cell| Ok(Count::Cell(cell)))))
        }
        Err(kind) => Err(InputError::new_err(format!(
            "expected a column of counts, found one of {kind}. Set count to another, or to False"
        ))),
    }
}
