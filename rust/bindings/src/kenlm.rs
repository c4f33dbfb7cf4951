//! The calls of the `kenlm` module that must cost no Python frame. `python/ngramx/kenlm.py` has
//! the rest.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use ngramx::{Edges, Tokenizer, WordId, WordScore};
use pyo3::basic::CompareOp;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::model::Model;

/// The last words, as far back as they can still affect a score. A new one has none.
#[pyclass(module = "ngramx.kenlm", subclass)]
#[derive(Clone)]
pub struct State(ngramx::State);

#[pymethods]
impl State {
    #[new]
    fn new() -> Self {
        Self(ngramx::State::default())
    }

    fn __richcmp__(&self, other: &Self, comparison: CompareOp) -> bool {
        let (own, other) = (self.0.words(), other.0.words());
        comparison.matches((own.len(), own).cmp(&(other.len(), other)))
    }

    fn __hash__(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.0.words().hash(&mut hasher);
        hasher.finish()
    }

    fn __copy__(&self) -> Self {
        self.clone()
    }

    #[pyo3(signature = (_memo = None))]
    fn __deepcopy__(&self, _memo: Option<&Bound<PyAny>>) -> Self {
        self.clone()
    }
}

/// A word's log10 probability, the length of the n-gram behind it, and whether it is unknown.
#[pyclass(module = "ngramx.kenlm", frozen, get_all)]
pub struct FullScoreReturn {
    log_prob: f64,
    ngram_length: usize,
    oov: bool,
}

#[pymethods]
impl FullScoreReturn {
    #[new]
    fn new(log_prob: f64, ngram_length: usize, oov: bool) -> Self {
        Self { log_prob, ngram_length, oov }
    }

    fn __repr__(&self) -> String {
        let oov = if self.oov { "True" } else { "False" };
        format!("FullScoreReturn({:?}, {}, {oov})", self.log_prob, self.ngram_length)
    }
}

#[inline]
fn bytes<'a>(text: &'a Bound<PyAny>) -> PyResult<&'a [u8]> {
    if let Ok(text) = text.cast::<PyString>() {
        return Ok(text.to_str()?.as_bytes());
    }
    let not_text =
        |_| PyTypeError::new_err(format!("Cannot convert {} to string", text.get_type()));
    Ok(text.cast::<PyBytes>().map_err(not_text)?.as_bytes())
}

/// The model and its state after `<s>`. They are set by `__init__`, which a subclass may call
/// with any path.
#[pyclass(module = "ngramx._native", subclass, frozen)]
pub struct Scorer(OnceLock<(Arc<ngramx::Model>, ngramx::State)>);

impl Scorer {
    #[inline]
    fn loaded(&self) -> PyResult<&(Arc<ngramx::Model>, ngramx::State)> {
        self.0.get().ok_or_else(|| PyTypeError::new_err("the model has not been loaded"))
    }

    #[inline]
    fn model(&self) -> PyResult<&ngramx::Model> {
        Ok(&self.loaded()?.0)
    }

    #[inline]
    fn advance(
        &self,
        from: &Bound<State>,
        word: &Bound<PyAny>,
        to: &Bound<State>,
    ) -> PyResult<WordScore> {
        let (model, mut state) = (self.model()?, to.try_borrow_mut()?);
        let word = model.id_of(bytes(word)?);
        Ok(match from.is(to) {
            true => model.advance(&state.0.clone(), word, &mut state.0),
            false => model.advance(&from.try_borrow()?.0, word, &mut state.0),
        })
    }

    fn word_scores(&self, text: &[u8], bos: bool, eos: bool) -> PyResult<Vec<WordScore>> {
        let (model, mut next) = (self.model()?, ngramx::State::default());
        let mut state = if bos { self.loaded()?.1.clone() } else { ngramx::State::default() };
        let words =
            text.split(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).filter(|it| !it.is_empty());
        let words = words.map(|word| model.id_of(word)).chain(eos.then_some(WordId::EOS));
        let score = |word| {
            let score = model.advance(&state, word, &mut next);
            std::mem::swap(&mut state, &mut next);
            score
        };
        Ok(words.map(score).collect())
    }
}

#[pymethods]
#[allow(non_snake_case, reason = "the names are KenLM's")]
impl Scorer {
    #[new]
    #[pyo3(signature = (*_arguments, **_options))]
    fn new(_arguments: &Bound<PyAny>, _options: Option<&Bound<PyAny>>) -> Self {
        Self(OnceLock::new())
    }

    fn _use(&self, model: &Model) -> PyResult<()> {
        let loaded = (model.0.clone(), model.0.opening_state());
        self.0.set(loaded).map_err(|_| PyTypeError::new_err("a model is loaded only once"))
    }

    /// The log10 probability of a sentence whose words are split at ASCII white space.
    #[pyo3(signature = (sentence, bos = true, eos = true))]
    fn score(
        &self,
        sentence: &Bound<PyAny>,
        #[pyo3(from_py_with = Bound::is_truthy)] bos: bool,
        #[pyo3(from_py_with = Bound::is_truthy)] eos: bool,
    ) -> PyResult<f64> {
        let (text, edges) = (bytes(sentence)?, Edges { bos, eos });
        // The faster scorer has its own rule for markers, and for what has no probability.
        if let Some(text) = str::from_utf8(text).ok().filter(|text| !text.contains('<'))
            && let Ok(score) = self.model()?.score_as(Tokenizer::Verbatim, text, edges)
            && score.is_finite()
        {
            return Ok(score);
        }
        Ok(self
            .word_scores(text, edges.bos, edges.eos)?
            .iter()
            .fold(0.0, |sum, word| sum + word.score))
    }

    fn _full_scores(
        &self,
        sentence: &Bound<PyAny>,
        bos: bool,
        eos: bool,
    ) -> PyResult<Vec<(f64, usize, bool)>> {
        let scores = self.word_scores(bytes(sentence)?, bos, eos)?;
        Ok(scores.into_iter().map(|word| (word.score, word.length, word.oov)).collect())
    }

    /// Makes `state` the one after `<s>`.
    fn BeginSentenceWrite(&self, mut state: PyRefMut<State>) -> PyResult<()> {
        state.0.clone_from(&self.loaded()?.1);
        Ok(())
    }

    /// Makes `state` the one with no context.
    fn NullContextWrite(&self, mut state: PyRefMut<State>) {
        state.0 = ngramx::State::default();
    }

    /// The log10 probability of a word after `in_state`. `out_state` becomes the state after it.
    fn BaseScore(
        &self,
        in_state: &Bound<State>,
        word: &Bound<PyAny>,
        out_state: &Bound<State>,
    ) -> PyResult<f64> {
        Ok(self.advance(in_state, word, out_state)?.score)
    }

    /// The same, as a `FullScoreReturn`.
    fn BaseFullScore(
        &self,
        in_state: &Bound<State>,
        word: &Bound<PyAny>,
        out_state: &Bound<State>,
    ) -> PyResult<FullScoreReturn> {
        let WordScore { score, length, oov } = self.advance(in_state, word, out_state)?;
        Ok(FullScoreReturn::new(score, length, oov))
    }

    fn __contains__(&self, word: &Bound<PyAny>) -> PyResult<bool> {
        Ok(self.model()?.id_of(bytes(word)?) != WordId::UNK)
    }
}
