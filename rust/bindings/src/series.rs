//! What Python takes from a model a little at a time.

use std::sync::Arc;
use std::time::Instant;

use ngramx::{SampleOptions, Sampler};
use pyo3::prelude::*;

use crate::convert::raise;
use crate::task::TICK;

/// A series of drawn queries.
#[pyclass]
pub struct Samples {
    model: Arc<ngramx::Model>,
    prefix: String,
    /// Its seed is where the series goes on.
    options: SampleOptions,
}

impl Samples {
    pub fn new(model: Arc<ngramx::Model>, prefix: &str, options: SampleOptions) -> PyResult<Self> {
        Sampler::new(&model, prefix, options).map_err(raise)?;
        Ok(Self { model, prefix: prefix.into(), options })
    }
}

#[pymethods]
impl Samples {
    /// The next queries: at least one and up to `most`, as many as take a moment.
    fn take(&mut self, py: Python, most: usize) -> PyResult<Vec<String>> {
        py.detach(|| {
            let mut sampler = Sampler::new(&self.model, &self.prefix, self.options)?;
            let (start, mut queries) = (Instant::now(), Vec::new());
            while queries.len() < most && (queries.is_empty() || start.elapsed() < TICK) {
                queries.push(sampler.query());
            }
            self.options.seed = sampler.seed();
            Ok(queries)
        })
        .map_err(raise)
    }
}

#[pyclass]
pub struct Ngrams(pub ngramx::Ngrams<Arc<ngramx::Model>>);

#[pymethods]
impl Ngrams {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    /// `list` and `dict` loop without looking at signals.
    fn __next__(&mut self, py: Python) -> PyResult<Option<(String, Option<u64>)>> {
        py.check_signals()?;
        Ok(self.0.next())
    }
}
