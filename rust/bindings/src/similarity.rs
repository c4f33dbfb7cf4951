//! The `_native.similarity` module. Lemmas are found in Python, between `read` and `index`.

use std::sync::Arc;

use ngramx::similarity::{self, IndexOptions, Term, Window};
use numpy::PyArray1;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use crate::convert::{choice, string};
use crate::model::Model;
use crate::pipe::{SourceSpec, sources};
use crate::task::{Job, Task};

#[pymodule(submodule, name = "similarity")]
pub mod module {
    #[pymodule_export]
    use super::{Index, Passages, one_word, read};
}

#[pyfunction]
fn one_word(tokenizer: &str, text: &Bound<PyAny>) -> PyResult<Option<String>> {
    Ok(choice::<ngramx::Tokenizer>("tokenizer", tokenizer)?.one_word(string(text)?))
}

#[pyfunction]
fn read(
    model: &Model,
    words: Option<usize>,
    whole_query: bool,
    specs: Option<Vec<SourceSpec>>,
    job: &Job,
) -> PyResult<Task> {
    let (model, sources) = (model.0.clone(), specs.map(sources).transpose()?);
    let window = if whole_query { Some(Window::Query) } else { words.map(Window::Words) };
    Task::spawn(job, move |job, _| {
        Ok(Passages(Arc::new(match sources {
            Some(sources) => similarity::Passages::of_sources(&model, sources, window, job)?,
            None => similarity::Passages::of_model(&model, window, job)?,
        })))
    })
}

#[pyclass(frozen)]
pub struct Passages(Arc<similarity::Passages>);

#[pymethods]
impl Passages {
    fn words(&self) -> &[String] {
        self.0.words()
    }

    fn index(
        &self,
        folds: Option<Vec<String>>,
        measure: &str,
        min_count: u64,
        min_pair_count: u64,
        job: &Job,
    ) -> PyResult<Task> {
        let (passages, measure) = (self.0.clone(), choice("measure", measure)?);
        let options = IndexOptions { measure, min_count, min_pair_count };
        Task::spawn(job, move |job, _| {
            similarity::Index::new(&passages, folds.as_deref(), options, job).map(Index)
        })
    }
}

type Array<'py, T> = Bound<'py, PyArray1<T>>;

#[pyclass(frozen)]
pub struct Index(similarity::Index);

impl Index {
    fn term(&self, number: u32) -> PyResult<Term> {
        let is_known = (number as usize) < self.0.words().len();
        is_known.then_some(Term(number)).ok_or_else(|| PyIndexError::new_err(number))
    }

    fn word(&self, term: Term) -> &str {
        &self.0.words()[term.0 as usize]
    }
}

#[pymethods]
impl Index {
    fn words(&self) -> &[String] {
        self.0.words()
    }

    fn find(&self, name: &Bound<PyAny>) -> PyResult<Option<u32>> {
        Ok(self.0.find(string(name)?).map(|term| term.0))
    }

    fn contexts(&self, term: u32) -> PyResult<Vec<&str>> {
        Ok(self.0.contexts(self.term(term)?).iter().map(|&other| self.word(other)).collect())
    }

    fn similarity(&self, a: u32, b: u32) -> PyResult<f64> {
        Ok(self.0.similarity(self.term(a)?, self.term(b)?))
    }

    fn similar(&self, py: Python, term: u32, k: usize) -> PyResult<Vec<(&str, f64)>> {
        let term = self.term(term)?;
        let found = py.detach(|| self.0.similar(term, k));
        Ok(found.into_iter().map(|(other, score)| (self.word(other), score)).collect())
    }

    /// The values, the columns and the rows' starts, as SciPy takes them.
    fn table<'py>(&self, py: Python<'py>) -> (Array<'py, f64>, Array<'py, u32>, Array<'py, usize>) {
        let table = self.0.table();
        (
            PyArray1::from_slice(py, &table.values),
            PyArray1::from_iter(py, table.columns.iter().map(|term| term.0)),
            PyArray1::from_slice(py, &table.starts),
        )
    }
}
