//! Every way to get a model.

use std::path::PathBuf;
use std::sync::Arc;

use ngramx::Target;
use pyo3::prelude::*;

use crate::convert::{OptionError, raise};
use crate::extras::{ConceptSpec, ExtrasSpec, concepts};
use crate::model::Model;
use crate::pipe::{SourceSpec, sources};
use crate::task::{Job, Settings, Task};

#[pyfunction]
pub fn train(
    settings: &Settings,
    extras: ExtrasSpec,
    output: Option<PathBuf>,
    specs: Vec<SourceSpec>,
    job: &Job,
) -> PyResult<Task> {
    let (sources, options) = (sources(specs)?, settings.0.clone());
    let extras = extras.parse()?;
    Task::spawn(job, move |job, _| {
        ngramx::train_with(sources, &options, &extras, output.as_deref(), job).map(Model::from)
    })
}

#[pyfunction]
pub fn plain(model: &Model, output: Option<PathBuf>, job: &Job) -> PyResult<Task> {
    let model = model.0.clone();
    Task::spawn(job, move |job, _| model.plain(output.as_deref(), job).map(Model::from))
}

#[pyfunction]
pub fn with_concepts(
    model: &Model,
    specs: Vec<ConceptSpec>,
    output: Option<PathBuf>,
    job: &Job,
) -> PyResult<Task> {
    let (model, concepts) = (model.0.clone(), concepts(specs));
    Task::spawn(job, move |job, _| {
        model.with_concepts(&concepts, output.as_deref(), job).map(Model::from)
    })
}

#[pyfunction]
pub fn load(path: PathBuf, job: &Job) -> PyResult<Task> {
    Task::spawn(job, move |job, _| ngramx::Model::load(&path, false, job).map(Model::from))
}

#[pyfunction]
pub fn load_lazily(py: Python, path: PathBuf) -> PyResult<Model> {
    py.detach(|| ngramx::Model::load(&path, true, &ngramx::Job::default()))
        .map(Model::from)
        .map_err(raise)
}

#[pyfunction]
pub fn load_bytes(py: Python, bytes: &[u8]) -> PyResult<Model> {
    py.detach(|| ngramx::Model::from_bytes(bytes, &ngramx::Job::default()))
        .map(Model::from)
        .map_err(raise)
}

#[pyfunction]
pub fn may_be_arpa(path: PathBuf) -> bool {
    ngramx::Model::may_be_arpa(&path)
}

#[pyfunction]
pub fn load_arpa(
    path: PathBuf,
    encoding: Option<String>,
    output: Option<PathBuf>,
    job: &Job,
) -> PyResult<Task> {
    Task::spawn(job, move |job, _| {
        ngramx::Model::from_arpa(&path, encoding.as_deref(), output.as_deref(), job)
            .map(Model::from)
    })
}

fn shared(models: &[PyRef<Model>]) -> Vec<Arc<ngramx::Model>> {
    models.iter().map(|model| model.0.clone()).collect()
}

#[pyfunction]
pub fn fit_weights(models: Vec<PyRef<Model>>, specs: Vec<SourceSpec>, job: &Job) -> PyResult<Task> {
    let (models, sources) = (shared(&models), sources(specs)?);
    Task::spawn(job, move |job, _| {
        ngramx::fit_weights(&Vec::from_iter(models.iter().map(|it| &**it)), sources, job)
    })
}

#[pyfunction]
pub fn mix(
    models: Vec<PyRef<Model>>,
    weights: Vec<f64>,
    output: Option<PathBuf>,
    job: &Job,
) -> PyResult<Task> {
    let models = shared(&models);
    Task::spawn(job, move |job, _| {
        ngramx::mix(
            &Vec::from_iter(models.iter().map(|it| &**it)),
            &weights,
            output.as_deref(),
            job,
        )
        .map(Model::from)
    })
}

#[pyfunction]
pub fn prune(
    model: &Model,
    limits: (Option<f64>, Option<u64>, Option<u64>),
    output: Option<PathBuf>,
    job: &Job,
) -> PyResult<Task> {
    let target = match limits {
        (Some(threshold), None, None) => Target::Threshold(threshold),
        (None, Some(ngrams), None) => Target::Ngrams(ngrams),
        (None, None, Some(bytes)) => Target::Bytes(bytes),
        _ => return Err(OptionError::new_err("prune takes one of threshold, ngrams and size")),
    };
    let model = model.0.clone();
    Task::spawn(job, move |job, _| model.prune(target, output.as_deref(), job).map(Model::from))
}
