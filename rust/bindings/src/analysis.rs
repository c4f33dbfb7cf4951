//! The `_native.analysis` module. Its tables cross as JSON.

use pyo3::prelude::*;

#[pymodule(submodule, name = "analysis")]
pub mod module {

    use std::sync::Arc;

    use ngramx::analysis;
    use pyo3::prelude::*;

    use crate::convert::to_json;
    use crate::counts::Counts;
    use crate::model::Model;
    use crate::task::{Job, Task};

    #[pyfunction]
    fn census(counts: &Counts, k: usize, job: &Job) -> PyResult<Task> {
        let counts = counts.0.clone();
        Task::spawn(job, move |job, _| Ok(to_json(&analysis::census(&counts, k, job)?)))
    }

    #[pyfunction]
    fn phrases(model: &Model, length: usize, k: usize, floor: u64, job: &Job) -> PyResult<Task> {
        let model = model.0.clone();
        Task::spawn(job, move |job, _| analysis::commonest_phrases(&model, length, k, floor, job))
    }

    #[pyfunction]
    fn shifts(first: &Model, second: &Model, k: usize, floor: u64, job: &Job) -> PyResult<Task> {
        let (first, second) = (first.0.clone(), second.0.clone());
        Task::spawn(job, move |job, _| {
            Ok(to_json(&analysis::shifts([&first, &second], k, floor, job)?))
        })
    }

    #[pyfunction]
    fn shuffle(counts: &Counts, without: Option<&Counts>, seed: u64, job: &Job) -> PyResult<Task> {
        let (counts, without) = (counts.0.clone(), without.map(|it| it.0.clone()));
        Task::spawn(job, move |job, _| {
            Ok(Shuffle(Arc::new(analysis::Shuffle::new(counts, without.as_deref(), seed, job)?)))
        })
    }

    #[pyclass(frozen)]
    struct Shuffle(Arc<analysis::Shuffle>);

    #[pymethods]
    impl Shuffle {
        fn __len__(&self) -> usize {
            self.0.places()
        }

        fn take(&self, start: usize, end: usize, once: bool, job: &Job) -> PyResult<Task> {
            let shuffle = self.0.clone();
            Task::spawn(job, move |job, _| {
                Ok(Counts(Arc::new(shuffle.take(start..end, once, job)?)))
            })
        }
    }
}
