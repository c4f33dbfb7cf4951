//! Templates, tags and concepts, as `python/ngramx/_extras.py` describes them.

use ngramx::{Concept, Error, Extras, Tagger, Tagging, Template};
use pyo3::prelude::*;

use crate::convert::choice;
use crate::counts::Counts;
use crate::task::{Job, Task};

/// A name, and words or else patterns with their least count.
pub type ConceptSpec = (String, Vec<String>, Option<u64>);

pub fn concepts(specs: Vec<ConceptSpec>) -> Vec<(String, Concept)> {
    let concept = |(name, texts, least): ConceptSpec| match least {
        Some(least) => (name, Concept::Contexts(texts, least)),
        None => (name, Concept::Words(texts)),
    };
    specs.into_iter().map(concept).collect()
}

#[pyfunction]
pub fn induce_classes(counts: &Counts, level: usize, job: &Job) -> PyResult<Task> {
    let counts = counts.0.clone();
    Task::spawn(job, move |job, _| ngramx::induce_classes(counts, level, job))
}

#[derive(FromPyObject)]
pub struct ExtrasSpec {
    /// `None` is every kind.
    templates: Option<Vec<String>>,
    language: Option<(String, Py<PyAny>)>,
    tags: Option<Vec<(String, Vec<String>)>>,
    concepts: Vec<ConceptSpec>,
}

fn tagger(tag: Py<PyAny>) -> Tagger {
    Box::new(move |words| {
        let tagged = Python::try_attach(|py| tag.bind(py).call1((words,))?.extract());
        tagged
            .ok_or(Error::Cancelled)?
            .map_err(|error| Error::Input(format!("the tagger failed: {error}")))
    })
}

impl ExtrasSpec {
    pub fn parse(self) -> PyResult<Extras> {
        let named =
            |names: Vec<String>| names.iter().map(|name| choice("template", name)).collect();
        let language = self.language.map(|(name, tag)| (name, tagger(tag)));
        Ok(Extras {
            templates: self.templates.map_or(Ok(Template::ALL.into()), named)?,
            tagging: Tagging { language, listed: self.tags },
            concepts: concepts(self.concepts),
        })
    }
}
