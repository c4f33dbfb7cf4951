//! The missing-word test, whose result crosses as JSON.

use pyo3::prelude::*;

use crate::convert::{choice, to_json};
use crate::model::Model;
use crate::pipe::{SourceSpec, sources};
use crate::task::{Job, Task};

#[pyfunction]
pub fn evaluate(
    first: &Model,
    second: Option<&Model>,
    context: &str,
    specs: Vec<SourceSpec>,
    job: &Job,
) -> PyResult<Task> {
    let (first, second) = (first.0.clone(), second.map(|model| model.0.clone()));
    let (shown, sources) = (choice("context", context)?, sources(specs)?);
    Task::spawn(job, move |job, _| {
        Ok(to_json(&ngramx::evaluate(&first, second.as_deref(), sources, shown, job)?))
    })
}
