//! Files that appear whole or not at all.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::convert::raise;
use crate::task::{Job, Task};

#[pyfunction]
pub fn write_file(path: PathBuf, content: Vec<u8>, job: &Job) -> PyResult<Task> {
    Task::spawn(job, move |job, _| ngramx::write_file(&path, &content, job))
}

#[pyfunction]
pub fn check_output(output: Option<PathBuf>, job: &Job) -> PyResult<()> {
    ngramx::check_output(output.as_deref(), &job.0).map_err(raise)
}
