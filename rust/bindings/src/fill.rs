//! Fills as Python objects. They read the model only when asked, and pickle without it.

use std::borrow::Cow;
use std::sync::Arc;

use ngramx::{Evidence, Fills, Model, Support};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyString, PyTuple, PyType};
use serde::{Deserialize, Serialize};

use crate::convert::{InputError, string, to_json};

#[derive(Serialize, Deserialize)]
struct Facts {
    word: String,
    words: Vec<String>,
    text: String,
    score: f64,
    probability: Option<f64>,
    count: Option<u64>,
    attested: bool,
    evidence: Vec<Evidence>,
}

enum Origin {
    Model(Arc<(Arc<Model>, Fills)>, usize),
    Pickle(Box<Facts>),
}

/// One way to complete a text.
#[pyclass(frozen, module = "ngramx")]
pub struct Fill(Origin);

/// A `results.Fills`.
pub fn to_list<'py>(
    py: Python<'py>,
    model: &Arc<Model>,
    fills: Fills,
) -> PyResult<Bound<'py, PyAny>> {
    static FILLS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let shared = Arc::new((model.clone(), fills));
    let list = FILLS.import(py, "ngramx.results", "Fills")?.call0()?.cast_into::<PyList>()?;
    for rank in 0..shared.1.len() {
        let fill = Bound::new(py, Fill(Origin::Model(shared.clone(), rank)))?;
        // A fill is in no cycle, and a batch's would cost the collector more than their search.
        // SAFETY: the object is alive, and is untracked only if the collector has it.
        unsafe {
            if ffi::PyObject_GC_IsTracked(fill.as_ptr()) == 1 {
                ffi::PyObject_GC_UnTrack(fill.as_ptr().cast());
            }
        }
        list.append(fill)?;
    }
    Ok(list.into_any())
}

impl Fill {
    #[inline]
    fn fact<'a, T>(
        &'a self,
        ask: impl FnOnce(ngramx::Fill<'a>) -> T,
        recall: impl FnOnce(&'a Facts) -> T,
    ) -> T {
        match &self.0 {
            Origin::Model(shared, rank) => ask(shared.1.get(&shared.0, *rank)),
            Origin::Pickle(facts) => recall(facts),
        }
    }

    fn word_list(&self) -> Vec<String> {
        self.fact(|fill| fill.words().map(Into::into).collect(), |facts| facts.words.clone())
    }

    fn evidence_list(&self) -> Vec<Evidence> {
        self.fact(|fill| fill.evidence(), |facts| facts.evidence.clone())
    }

    fn identity(&self) -> (Cow<'_, str>, String, f64) {
        (self.word(), self.text(), self.score())
    }
}

#[pymethods]
impl Fill {
    #[new]
    fn new(facts: &str) -> PyResult<Self> {
        let facts = serde_json::from_str(facts)
            .map_err(|_| InputError::new_err("fills come from a model"))?;
        Ok(Self(Origin::Pickle(facts)))
    }

    fn __getnewargs__(&self) -> (String,) {
        (to_json(&Facts {
            word: self.word().into(),
            words: self.word_list(),
            text: self.text(),
            score: self.score(),
            probability: self.probability(),
            count: self.count(),
            attested: self.attested(),
            evidence: self.evidence_list(),
        }),)
    }

    /// The words in the gaps, joined by spaces.
    #[getter]
    fn word(&self) -> Cow<'_, str> {
        self.fact(|fill| fill.word(), |facts| facts.word.as_str().into())
    }

    /// The words in the gaps.
    #[getter]
    fn words<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.word_list())
    }

    /// The completed text.
    #[getter]
    fn text(&self) -> String {
        self.fact(|fill| fill.text(), |facts| facts.text.clone())
    }

    /// The log10 probability of the completed text. From `predict`, that of the one word.
    #[getter]
    fn score(&self) -> f64 {
        self.fact(|fill| fill.score, |facts| facts.score)
    }

    /// Its share of all the possible fills, or `None` if that was not worked out.
    #[getter]
    fn probability(&self) -> Option<f64> {
        self.fact(|fill| fill.probability(), |facts| facts.probability)
    }

    /// How often the completed text occurred, as a whole query unless an edge is open.
    /// `None` where the model cannot know.
    #[getter]
    fn count(&self) -> Option<u64> {
        self.fact(|fill| fill.count(), |facts| facts.count)
    }

    /// Whether the model has every n-gram of the text, up to its order. If not, the text is a guess
    /// from shorter ones.
    #[getter]
    fn attested(&self) -> bool {
        self.fact(|fill| fill.is_attested(), |facts| facts.attested)
    }

    /// For each word in the gaps, the longest n-gram that supports it on each side.
    ///
    /// >>> [evidence] = ngramx.train({"red shoes": 3, "shoes sale": 2}).fill("red * sale")[0].evidence
    /// >>> evidence.left, evidence.right.text
    /// (Support(text='<s> red shoes', count=3), 'shoes sale </s>')
    #[getter]
    fn evidence<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let results = py.import("ngramx.results")?;
        let side = |side: Option<Support>| {
            side.map(|it| results.call_method1("Support", (it.text, it.count))).transpose()
        };
        let evidence = |it: Evidence| {
            results.call_method1("Evidence", (it.word, side(it.left)?, side(it.right)?))
        };
        PyTuple::new(
            py,
            self.evidence_list().into_iter().map(evidence).collect::<PyResult<Vec<_>>>()?,
        )
    }

    /// The word, the score, the text and any probability, with tabs between.
    fn _cells(&self) -> String {
        let (mut number, mut cells) = (zmij::Buffer::new(), String::with_capacity(128));
        cells.extend([&*self.word(), "\t", number.format(self.score()), "\t", &self.text()]);
        if let Some(probability) = self.probability() {
            cells.extend(["\t", number.format(probability)]);
        }
        cells
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    fn __hash__(&self, py: Python) -> PyResult<isize> {
        self.identity().into_pyobject(py)?.hash()
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let (word, text) =
            (PyString::new(py, &self.word()).repr()?, PyString::new(py, &self.text()).repr()?);
        let probability =
            self.probability().map_or(String::new(), |it| format!(", probability={it:.3}"));
        Ok(format!("Fill(word={word}, score={:.3}{probability}, text={text})", self.score()))
    }
}

/// The text, safe to put inside a pattern.
///
/// >>> print(ngramx.escape("5* hotels"))
/// 5\* hotels
#[pyfunction]
pub fn escape(text: &Bound<PyAny>) -> PyResult<String> {
    Ok(ngramx::escape(string(text)?))
}
