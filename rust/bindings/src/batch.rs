//! Runs a batch call. Helper threads start on the first strings while Python's reads the rest.

use std::cell::RefCell;

use crossbeam_channel::unbounded;
use ngramx::Batch;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::convert::{InputError, bad_item, raise, text_or_null};

/// Python gets to its signals between rounds of this many parts for each thread.
const ROUND: usize = 64;
/// Long texts end a part early.
const BYTES_AN_ITEM: usize = 128;

thread_local!(static SPARES: RefCell<Vec<Batch>> = RefCell::default());

/// Faulting in new buffers would be a tenth of a short call. A thread keeps a few megabytes.
fn recycle(mut part: Batch) {
    SPARES.with_borrow_mut(|spares| {
        if spares.len() < ROUND && part.bytes() <= 64 << 10 {
            part.clear();
            spares.push(part);
        }
    });
}

/// Gives `work` parts of up to `size` texts, in which a null has weight zero.
pub fn map<R: Send>(
    texts: &Bound<PyAny>,
    size: usize,
    threads: Option<usize>,
    work: impl Fn(&Batch) -> ngramx::Result<R> + Sync,
    mut keep: impl FnMut(R) -> PyResult<()>,
) -> PyResult<()> {
    let (py, mut items) = (texts.py(), texts.try_iter()?.enumerate());
    let threads = threads.unwrap_or_else(ngramx::default_threads);
    let mut read = || -> PyResult<(Batch, bool)> {
        let mut part = SPARES.with_borrow_mut(Vec::pop).unwrap_or_default();
        for (index, item) in &mut items {
            let item = item?;
            let text = text_or_null(&item).map_err(|cause| bad_item(index + 1, cause))?;
            part.push(text.unwrap_or(""), text.is_some().into());
            if part.len() == size || part.bytes() >= size * BYTES_AN_ITEM {
                return Ok((part, true));
            }
        }
        Ok((part, false))
    };

    loop {
        let (first, mut more) = read()?;
        if !more {
            let result = py.detach(|| work(&first));
            recycle(first);
            return keep(result.map_err(raise)?);
        }
        let (queue, parts) = unbounded();
        let helper =
            || Vec::from_iter(parts.iter().map(|(index, part)| (index, work(&part), part)));
        let mut results = std::thread::scope(|scope| {
            let (queue, mut helpers) = (queue, Vec::new());
            let _ = queue.send((0, first));
            for index in 1..ROUND * threads {
                if index < threads {
                    helpers.extend(std::thread::Builder::new().spawn_scoped(scope, helper).ok());
                }
                let part;
                (part, more) = read()?;
                let _ = queue.send((index, part));
                if !more {
                    break;
                }
            }
            drop(queue);
            PyResult::Ok(py.detach(|| {
                let mut results = helper();
                for helper in helpers {
                    results.extend(
                        helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                    );
                }
                results
            }))
        })?;
        results.sort_unstable_by_key(|result| result.0);
        for (_, result, part) in results {
            recycle(part);
            keep(result.map_err(raise)?)?;
        }
        if !more {
            return Ok(());
        }
        py.check_signals()?;
    }
}

/// The buffers of an Arrow string column, and a weight for each row.
#[derive(FromPyObject)]
pub struct Column<'py>(
    PyReadonlyArray1<'py, i64>,
    PyReadonlyArray1<'py, u8>,
    PyReadonlyArray1<'py, u64>,
);

impl Column<'_> {
    pub fn rows(&self) -> PyResult<impl Iterator<Item = PyResult<(&str, u64)>>> {
        let (offsets, bytes, weights) =
            (self.0.as_slice()?, self.1.as_slice()?, self.2.as_slice()?);
        Ok(offsets.windows(2).zip(weights).map(|(ends, &weight)| {
            let text = bytes
                .get(ends[0] as usize..ends[1] as usize)
                .and_then(|text| str::from_utf8(text).ok());
            Ok((
                text.ok_or_else(|| {
                    InputError::new_err("the text column has bytes that are not valid UTF-8")
                })?,
                weight,
            ))
        }))
    }
}
