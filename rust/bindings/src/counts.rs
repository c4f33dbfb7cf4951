//! Counts, and rows of text, as Python objects.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;

use crate::convert::{choice, raise, to_json};
use crate::pipe::{LayoutSpec, SourceSpec, sources};
use crate::task::{Job, Task};

#[pyclass(frozen)]
pub struct Counts(pub Arc<ngramx::Counts>);

#[pyfunction]
pub fn count(
    tokenizer: Option<&str>,
    output: Option<PathBuf>,
    specs: Vec<SourceSpec>,
    job: &Job,
) -> PyResult<Task> {
    let (sources, tokenizer) =
        (sources(specs)?, tokenizer.map(|name| choice("tokenizer", name)).transpose()?);
    Task::spawn(job, move |job, _| {
        Ok(Counts(Arc::new(ngramx::count(sources, tokenizer, output.as_deref(), job)?)))
    })
}

#[pyfunction]
pub fn load_counts(path: PathBuf, job: &Job) -> PyResult<Task> {
    Task::spawn(job, move |job, _| Ok(Counts(Arc::new(ngramx::Counts::load(&path, job)?))))
}

#[pyfunction]
pub fn is_counts_file(path: PathBuf) -> bool {
    ngramx::Counts::is_at(&path)
}

#[pymethods]
impl Counts {
    fn info(&self) -> String {
        to_json(self.0.info())
    }

    fn save(&self, path: PathBuf, job: &Job) -> PyResult<Task> {
        let counts = self.0.clone();
        Task::spawn(job, move |job, _| counts.save(&path, job))
    }

    fn rows(&self) -> PyResult<Rows> {
        Ok(Rows(Mutex::new(self.0.lines().map_err(raise)?), self.0.info().tokenizer))
    }
}

/// Gives lists of pairs of a query and its count.
#[pyclass(frozen)]
pub struct Rows(Mutex<ngramx::Lines>, ngramx::Tokenizer);

#[pymethods]
impl Rows {
    /// Reads the lines of the process's standard input.
    #[staticmethod]
    fn from_stdin(py: Python, encoding: Option<String>) -> PyResult<Self> {
        let layout = LayoutSpec(Some("lines".into()), encoding, false).parse()?;
        let lines = py.detach(|| {
            ngramx::Lines::new("standard input".into(), Box::new(std::io::stdin()), layout)
        });
        Ok(Self(Mutex::new(lines.map_err(raise)?), ngramx::Tokenizer::Verbatim))
    }

    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self, py: Python) -> PyResult<Option<Vec<(String, u64)>>> {
        py.check_signals()?;
        let rows = py.detach(|| self.0.lock().unwrap_or_else(PoisonError::into_inner).next_rows());
        let readable = |(text, count): (String, u64)| (self.1.readable(&text), count);
        Ok(rows.map_err(raise)?.map(|rows| rows.into_iter().map(readable).collect()))
    }
}
