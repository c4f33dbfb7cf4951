//! The steps of distributed training, for `python/ngramx/spark`.

use std::path::PathBuf;
use std::sync::Arc;

use ngramx::distributed;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::raise;
use crate::model::Model;
use crate::pipe::{Pipe, batches, blocks};
use crate::task::{Job, Settings, Task};

#[pyclass(frozen, module = "ngramx._native")]
pub struct Plan(Arc<distributed::Plan>);

#[pymethods]
impl Plan {
    #[new]
    fn new(py: Python, bytes: &[u8]) -> PyResult<Self> {
        Ok(Self(Arc::new(py.detach(|| distributed::Plan::from_bytes(bytes)).map_err(raise)?)))
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.0.to_bytes(),)
    }

    fn check_fit(&self, job: &Job) -> PyResult<()> {
        self.0.check_fit(&job.0).map_err(raise)
    }

    fn window_count(&self) -> u64 {
        self.0.window_count()
    }
}

/// What a step needs beside its parcels.
#[derive(FromPyObject)]
pub enum Context<'py> {
    Settings(Bound<'py, Settings>),
    Plan(Bound<'py, Plan>),
    Surveyed(Bound<'py, Plan>, Vec<u8>),
}

/// Starts one executor's step, which sends parcels.
#[pyfunction]
pub fn run_step(
    name: &str,
    context: Context,
    keys: u32,
    pipe: &Bound<Pipe>,
    job: &Job,
) -> PyResult<Task> {
    type Step = Box<
        dyn FnOnce(distributed::Incoming, distributed::Outgoing, &ngramx::Job) -> ngramx::Result<()>
            + Send,
    >;
    let step: Step = match (name, context) {
        ("count_queries", Context::Settings(settings)) => {
            let (source, options) = (batches(pipe)?, settings.get().0.clone());
            return Task::spawn(job, move |job, out| {
                distributed::count_queries(
                    source,
                    &options,
                    keys,
                    &|key, parcel| out.send(key, parcel),
                    job,
                )
            });
        }
        ("merge_queries", Context::Settings(settings)) => {
            let options = settings.get().0.clone();
            Box::new(move |parcels, send, job| {
                distributed::merge_queries(parcels, &options, keys, send, job)
            })
        }
        ("merge_words", _) => {
            Box::new(move |parcels, send, job| distributed::merge_words(parcels, keys, send, job))
        }
        ("windows", Context::Plan(plan)) => {
            let plan = plan.get().0.clone();
            Box::new(move |parcels, send, job| plan.windows(parcels, keys, send, job))
        }
        ("survey", Context::Plan(plan)) => {
            let plan = plan.get().0.clone();
            Box::new(move |parcels, send, job| plan.survey(parcels, keys, send, job))
        }
        ("build", Context::Surveyed(plan, survey)) => {
            let plan = plan.get().0.clone();
            Box::new(move |parcels, send, job| plan.build(&survey, parcels, keys, send, job))
        }
        _ => return Err(PyValueError::new_err(format!("no step {name:?} takes this context"))),
    };
    let mut parcels = blocks(pipe)?;
    Task::spawn(job, move |job, out| step(&mut parcels, &|key, parcel| out.send(key, parcel), job))
}

#[pyfunction]
pub fn make_plan(settings: &Settings, pipe: &Bound<Pipe>, job: &Job) -> PyResult<Task> {
    let (options, mut parcels) = (settings.0.clone(), blocks(pipe)?);
    Task::spawn(job, move |job, _| {
        Ok(Plan(Arc::new(distributed::Plan::new(&mut parcels, &options, job)?)))
    })
}

#[pyfunction]
pub fn add_surveys(pipe: &Bound<Pipe>, job: &Job) -> PyResult<Task> {
    let mut parcels = blocks(pipe)?;
    Task::spawn(job, move |_, _| distributed::add_surveys(&mut parcels))
}

#[pyfunction]
pub fn assemble(
    plan: &Plan,
    survey: Vec<u8>,
    output: Option<PathBuf>,
    pipe: &Bound<Pipe>,
    job: &Job,
) -> PyResult<Task> {
    let (plan, mut parcels) = (plan.0.clone(), blocks(pipe)?);
    Task::spawn(job, move |job, _| {
        plan.assemble(&survey, &mut parcels, output.as_deref(), job).map(Model::from)
    })
}
