//! Runs a batch call. Helper threads start on the first strings while Python's reads the rest.

use std::cell::RefCell;

use std::time::Instant;

use crossbeam_channel::unbounded;
use ngramx::Batch;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};

use crate::arrow::TextColumn;
use crate::convert::{bad_item, raise, text_or_null};
use crate::task::TICK;

/// The parts for each thread that are read ahead.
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

pub enum Texts<'py> {
    /// With the number that have been read.
    Items(Bound<'py, PyIterator>, usize),
    Column(Python<'py>, TextColumn),
}

impl<'py> Texts<'py> {
    /// `texts` is an iterable or an Arrow column.
    pub fn new(texts: &Bound<'py, PyAny>) -> PyResult<Self> {
        let column = if texts.is_instance_of::<PyList>() { None } else { TextColumn::open(texts)? };
        Ok(match column {
            Some(column) => Self::Column(texts.py(), column),
            None => Self::Items(texts.try_iter()?, 0),
        })
    }

    fn py(&self) -> Python<'py> {
        match self {
            Self::Items(items, _) => items.py(),
            Self::Column(py, _) => *py,
        }
    }

    /// The next part, and whether there may be more.
    fn read(&mut self, size: usize) -> PyResult<(Batch, bool)> {
        let mut part = SPARES.with_borrow_mut(Vec::pop).unwrap_or_default();
        let (items, read) = match self {
            Self::Items(items, read) => (items, read),
            Self::Column(py, column) => {
                let more = column.read(*py, &mut part, size, size * BYTES_AN_ITEM)?;
                return Ok((part, more));
            }
        };
        for item in items {
            let item = item?;
            *read += 1;
            let text = text_or_null(&item).map_err(|cause| bad_item(*read, cause))?;
            part.push(text.unwrap_or(""), text.is_some().into());
            if part.len() == size || part.bytes() >= size * BYTES_AN_ITEM {
                return Ok((part, true));
            }
        }
        Ok((part, false))
    }
}

/// Gives `work` parts of up to `size` texts, in which a null has weight zero.
pub fn map<R: Send>(
    mut texts: Texts,
    size: usize,
    threads: Option<usize>,
    work: impl Fn(&Batch) -> ngramx::Result<R> + Sync,
    mut keep: impl FnMut(R) -> PyResult<()>,
) -> PyResult<()> {
    let py = texts.py();
    let threads = threads.unwrap_or_else(ngramx::default_threads);

    loop {
        let (first, mut more) = texts.read(size)?;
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
                (part, more) = texts.read(size)?;
                let _ = queue.send((index, part));
                if !more {
                    break;
                }
            }
            drop(queue);
            let mut results = Vec::new();
            while !parts.is_empty() {
                let start = Instant::now();
                let own =
                    std::iter::from_fn(|| (start.elapsed() < TICK).then(|| parts.recv().ok())?);
                py.detach(|| results.extend(own.map(|(index, part)| (index, work(&part), part))));
                // Emptying the queue stops the helpers too.
                py.check_signals().inspect_err(|_| parts.iter().for_each(drop))?;
            }
            for joined in py.detach(|| Vec::from_iter(helpers.into_iter().map(|it| it.join()))) {
                results.extend(joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            PyResult::Ok(results)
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
