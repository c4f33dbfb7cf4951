//! Fills as Python objects.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

/// One way to fill a pattern.
#[pyclass(frozen, module = "ngramx")]
pub struct Fill {
    fills: Arc<ngramx::Fills>,
    rank: usize,
}

pub fn to_list(py: Python, fills: ngramx::Fills) -> PyResult<Bound<PyList>> {
    let fills = Arc::new(fills);
    PyList::new(py, (0..fills.len()).map(|rank| Fill { fills: fills.clone(), rank }))
}

#[pymethods]
impl Fill {
    #[new]
    fn new(left: &str, word: &str, right: &str, score: f64) -> Self {
        Self { fills: Arc::new(ngramx::Fills::one(left, word, right, score)), rank: 0 }
    }

    fn __getnewargs__(&self) -> (&str, &str, &str, f64) {
        let (left, right) = self.fills.sides();
        (left, self.word(), right, self.score())
    }

    /// The words in the gaps, joined by spaces.
    #[getter]
    fn word(&self) -> &str {
        self.fills.word(self.rank)
    }

    /// The words in the gaps.
    #[getter]
    fn words(&self) -> (&str,) {
        (self.word(),)
    }

    /// The completed query.
    #[getter]
    fn text(&self) -> String {
        self.fills.text(self.rank)
    }

    /// The log10 probability of the completed query.
    #[getter]
    fn score(&self) -> f64 {
        self.fills.score(self.rank)
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.__getnewargs__() == other.__getnewargs__()
    }

    fn __hash__(&self, py: Python) -> PyResult<isize> {
        self.__getnewargs__().into_pyobject(py)?.hash()
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let (word, text) =
            (PyString::new(py, self.word()).repr()?, PyString::new(py, &self.text()).repr()?);
        Ok(format!("Fill(word={word}, score={:.3}, text={text})", self.score()))
    }
}

/// The text, safe to put inside a pattern.
///
/// >>> print(ngramx.escape("5* hotels"))
/// 5\* hotels
#[pyfunction]
pub fn escape(text: &Bound<PyAny>) -> PyResult<String> {
    Ok(ngramx::escape(crate::convert::text(text).map_err(crate::convert::InputError::new_err)?))
}
