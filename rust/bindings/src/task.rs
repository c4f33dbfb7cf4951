//! Long calls run on a thread of their own, so that Python's can show progress and take Ctrl-C.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use ngramx::{Error, Options};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::convert::{choice, raise, to_json};

/// The longest that a wait keeps Python from its signals.
pub const TICK: Duration = Duration::from_millis(50);

#[pyclass(frozen)]
pub struct Job(pub Arc<ngramx::Job>);

#[pymethods]
impl Job {
    #[new]
    fn new(
        threads: Option<usize>,
        memory: Option<usize>,
        temp_dir: Option<PathBuf>,
    ) -> PyResult<Self> {
        Ok(Self(Arc::new(ngramx::Job::new(threads, memory, temp_dir).map_err(raise)?)))
    }

    fn cancel(&self) {
        self.0.cancel();
    }

    fn stages(&self) -> String {
        to_json(&self.0.stages())
    }
}

#[pyclass(frozen)]
pub struct Settings(pub Options);

#[pymethods]
impl Settings {
    #[new]
    fn new(
        order: usize,
        tokenizer: Option<&str>,
        smoothing: &str,
        weights: &str,
        prune: Option<Vec<u64>>,
        max_vocab: Option<usize>,
    ) -> PyResult<Self> {
        let tokenizer = tokenizer.map(|name| choice("tokenizer", name)).transpose()?;
        let (smoothing, weights) = (choice("smoothing", smoothing)?, choice("weights", weights)?);
        Options { order, tokenizer, smoothing, weights, prune, max_vocab }
            .checked()
            .map(Self)
            .map_err(raise)
    }
}

type Value = Box<dyn FnOnce(Python) -> PyResult<Py<PyAny>> + Send>;

enum Event {
    Parcel(i64, Vec<u8>),
    Done(ngramx::Result<Value>),
}

/// Where a task's thread sends parcels.
pub struct Outbox(Sender<Event>);

impl Outbox {
    pub fn send(&self, key: i64, parcel: Vec<u8>) -> ngramx::Result<()> {
        self.0.send(Event::Parcel(key, parcel)).map_err(|_| Error::Cancelled)
    }
}

#[pyclass(frozen)]
pub struct Task(Receiver<Event>);

impl Task {
    pub fn spawn<T>(
        job: &Job,
        work: impl FnOnce(&ngramx::Job, &Outbox) -> ngramx::Result<T> + Send + 'static,
    ) -> PyResult<Self>
    where
        T: for<'py> IntoPyObject<'py> + Send + 'static,
    {
        let ((events, receiver), job) = (bounded(4), job.0.clone());
        std::thread::Builder::new().name("ngramx".into()).spawn(move || {
            let outbox = Outbox(events);
            let to_python = |value: T| {
                Box::new(|py: Python| pyo3::IntoPyObjectExt::into_py_any(value, py)) as Value
            };
            // Nobody listens once the caller has given up.
            let _ = outbox.0.send(Event::Done(work(&job, &outbox).map(to_python)));
        })?;
        Ok(Self(receiver))
    }
}

#[pymethods]
impl Task {
    /// Waits a moment. Gives `("wait", None)`, `("parcel", (key, bytes))` or `("done", value)`.
    fn poll(&self, py: Python) -> PyResult<(&'static str, Py<PyAny>)> {
        match py.detach(|| self.0.recv_timeout(TICK)) {
            Ok(Event::Parcel(key, bytes)) => Ok((
                "parcel",
                (key, PyBytes::new(py, &bytes)).into_pyobject(py)?.into_any().unbind(),
            )),
            Ok(Event::Done(result)) => Ok(("done", result.map_err(raise)?(py)?)),
            Err(RecvTimeoutError::Timeout) => Ok(("wait", py.None())),
            Err(RecvTimeoutError::Disconnected) => {
                Err(PyRuntimeError::new_err("ngramx hit an internal error: please report it"))
            }
        }
    }
}
