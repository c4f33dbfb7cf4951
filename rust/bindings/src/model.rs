//! The model as a Python object. `python/ngramx/model.py` extends it with the public methods.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use ngramx::{Batch, Edges, FillOptions, Fills, SampleOptions, WordId};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};

use crate::arrow::{self, ArrowStream};
use crate::batch::Texts;
use crate::convert::{OptionError, choice, raise, string, to_json};
use crate::pipe::{SourceSpec, sources};
use crate::scores::measure_each;
use crate::series::{Ngrams, Samples};
use crate::task::{Job, Task};
use crate::{batch, convert, fill};

/// The fills that one thread takes at a time.
const FILL_PART: usize = 320;

/// `k`, `probabilities`, `beam` and `generalize`.
type Asked = (usize, bool, Option<usize>, bool);

fn options((k, probabilities, beam, generalize): Asked) -> FillOptions {
    FillOptions { k, probabilities, beam, generalize }
}

#[pyclass(frozen, subclass)]
pub struct Model(pub Arc<ngramx::Model>);

impl From<ngramx::Model> for Model {
    fn from(model: ngramx::Model) -> Self {
        Self(Arc::new(model))
    }
}

impl Model {
    /// The patterns that one thread takes at a time.
    fn fill_part(&self, (k, probabilities, _, generalize): Asked) -> usize {
        let scores_every_word =
            probabilities && generalize && self.0.info().generalization.is_some();
        if scores_every_word { 1 } else { (FILL_PART / k.max(10)).max(1) }
    }

    fn words(&self, ids: &[WordId]) -> Vec<Cow<'_, str>> {
        ids.iter().map(|&id| self.0.word(id)).collect()
    }

    #[inline]
    fn search<'py>(
        &self,
        text: &Bound<'py, PyAny>,
        work: impl FnOnce(&str) -> ngramx::Result<Fills> + Send,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, text) = (text.py(), string(text)?);
        fill::to_list(py, &self.0, py.detach(|| work(text)).map_err(raise)?)
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(other: &Bound<PyAny>) -> PyResult<Self> {
        let advice = "a Model comes from train, or from a file by load. For KenLM's Model, import ngramx.kenlm";
        Ok(Self(other.cast::<Self>().map_err(|_| OptionError::new_err(advice))?.get().0.clone()))
    }

    /// The log10 probability of a text, after `<s>` if `bos`, and with `</s>` if `eos`.
    ///
    /// >>> model = ngramx.demo()
    /// >>> model.score("download without registration") > model.score("registration download")
    /// True
    #[pyo3(signature = (text, *, bos = true, eos = true))]
    fn score(&self, text: &Bound<PyAny>, bos: bool, eos: bool) -> PyResult<f64> {
        self.0.score(string(text)?, Edges { bos, eos }).map_err(raise)
    }

    fn _score_batch<'py>(
        &self,
        texts: &Bound<'py, PyAny>,
        bos: bool,
        eos: bool,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        measure_each(texts, threads, |part| {
            self.0.score_batch(part.iter().map(|it| it.0), Edges { bos, eos })
        })
    }

    fn _perplexity_batch<'py>(
        &self,
        texts: &Bound<'py, PyAny>,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        measure_each(texts, threads, |part| self.0.perplexity_batch(part.iter().map(|it| it.0)))
    }

    fn _explain(
        &self,
        text: &Bound<PyAny>,
        bos: bool,
        eos: bool,
    ) -> PyResult<Vec<(String, f64, usize, bool)>> {
        let tokens = self.0.explain(string(text)?, Edges { bos, eos }).map_err(raise)?;
        Ok(tokens
            .into_iter()
            .map(|token| (token.word, token.score, token.length, token.oov))
            .collect())
    }

    fn _perplexity(&self, specs: Vec<SourceSpec>, job: &Job) -> PyResult<Task> {
        let (model, sources) = (self.0.clone(), sources(specs)?);
        Task::spawn(job, move |job, _| {
            model.perplexity(sources, job).map(|it| (it.value, it.without_oov, it.tokens, it.oov))
        })
    }

    /// Writes to the process's standard output.
    fn _score_lines(
        &self,
        bos: bool,
        eos: bool,
        style: &str,
        specs: Vec<SourceSpec>,
        job: &Job,
    ) -> PyResult<Task> {
        let (model, sources, style) = (self.0.clone(), sources(specs)?, choice("style", style)?);
        Task::spawn(job, move |job, _| {
            model.score_lines(sources, Edges { bos, eos }, style, &mut std::io::stdout(), job)
        })
    }

    fn _fill<'py>(&self, pattern: &Bound<'py, PyAny>, asked: Asked) -> PyResult<Bound<'py, PyAny>> {
        self.search(pattern, |pattern| self.0.fill(pattern, options(asked)))
    }

    fn _complete<'py>(
        &self,
        prefix: &Bound<'py, PyAny>,
        k: usize,
        beam: Option<usize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.search(prefix, |prefix| self.0.complete(prefix, k, beam))
    }

    fn _reorder<'py>(&self, text: &Bound<'py, PyAny>, k: usize) -> PyResult<Bound<'py, PyAny>> {
        self.search(text, |text| self.0.reorder(text, k))
    }

    fn _predict<'py>(
        &self,
        context: &Bound<'py, PyAny>,
        k: usize,
        bos: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.search(context, |context| self.0.predict(context, k, bos))
    }

    fn _distribution<'py>(
        &self,
        context: &Bound<'py, PyAny>,
        bos: bool,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, context) = (context.py(), string(context)?);
        let array = PyArray1::zeros(py, self.0.vocabulary_size(), false);
        let mut writable = array.readwrite();
        let out = writable.as_slice_mut()?;
        py.detach(|| self.0.distribution(context, bos, out)).map_err(raise)?;
        drop(writable);
        Ok(array)
    }

    fn _sampler(
        &self,
        prefix: &Bound<PyAny>,
        seed: u64,
        temperature: f64,
        max_words: usize,
    ) -> PyResult<Samples> {
        Samples::new(
            self.0.clone(),
            string(prefix)?,
            SampleOptions { seed, temperature, max_words },
        )
    }

    fn _fill_batch<'py>(
        &self,
        patterns: &Bound<'py, PyAny>,
        asked: Asked,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyList>> {
        let (py, lists) = (patterns.py(), PyList::empty(patterns.py()));
        let fill = |(pattern, weight): (&str, u64)| {
            (weight > 0).then(|| self.0.fill(pattern, options(asked))).transpose()
        };
        let work = |part: &Batch| part.iter().map(fill).collect::<Result<Vec<_>, _>>();
        batch::map(Texts::new(patterns)?, self.fill_part(asked), threads, work, |part| {
            part.into_iter().try_for_each(|fills| {
                lists.append(fills.map(|fills| fill::to_list(py, &self.0, fills)).transpose()?)
            })
        })?;
        Ok(lists)
    }

    fn _fill_table(
        &self,
        patterns: &Bound<PyAny>,
        asked: Asked,
        threads: Option<usize>,
    ) -> PyResult<(ArrowStream, usize)> {
        arrow::fill_table(&self.0, patterns, options(asked), self.fill_part(asked), threads)
    }

    fn _content<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, self.0.as_bytes())
    }

    fn _descriptor(&self) -> Option<i32> {
        self.0.descriptor()
    }

    fn _count(&self, phrase: &Bound<PyAny>) -> PyResult<u64> {
        self.0.count(string(phrase)?).map_err(raise)
    }

    fn _ngrams(&self, length: usize) -> PyResult<Ngrams> {
        ngramx::Ngrams::new(self.0.clone(), length).map(Ngrams).map_err(raise)
    }

    fn _word(&self, id: u32) -> Cow<'_, str> {
        self.0.word(WordId(id))
    }

    fn _word_id(&self, word: &Bound<PyAny>) -> Option<u32> {
        Some(self.0.word_id(convert::text(word).ok()?)?.0)
    }

    fn _tags(&self, word: &Bound<PyAny>) -> PyResult<Vec<String>> {
        Ok(self.0.word_id(string(word)?).map_or_else(Vec::new, |id| self.0.tags(id)))
    }

    fn _concept(&self, name: &str) -> Vec<Cow<'_, str>> {
        self.words(self.0.concept(name).unwrap_or_default())
    }

    fn _classes(&self, level: Option<usize>) -> Vec<Vec<Cow<'_, str>>> {
        let classes = self.0.classes(level.unwrap_or_else(|| self.0.usual_level()));
        classes.iter().map(|class| self.words(class)).collect()
    }

    fn _require_plain(&self, purpose: &str) -> PyResult<()> {
        self.0.info().require_plain(purpose).map_err(raise)
    }

    fn _vocabulary_size(&self) -> usize {
        self.0.vocabulary_size()
    }

    fn _fingerprint(&self) -> PyResult<u64> {
        self.0.fingerprint().map_err(raise)
    }

    fn _order(&self) -> usize {
        self.0.info().order
    }

    fn _info(&self) -> (u32, String, usize) {
        (self.0.format_version(), to_json(self.0.info()), self.0.bytes())
    }

    fn _save(&self, path: PathBuf, job: &Job) -> PyResult<Task> {
        let model = self.0.clone();
        Task::spawn(job, move |job, _| model.save(&path, job))
    }

    fn _to_arpa(&self, path: PathBuf, job: &Job) -> PyResult<Task> {
        let model = self.0.clone();
        Task::spawn(job, move |job, _| model.to_arpa(&path, job))
    }
}
