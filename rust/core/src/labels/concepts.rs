//! Classes that the user names, by their words or by the contexts that those occur in.

use std::path::Path;

use crate::query::WordSet;
use crate::store::{Kind, Writer};
use crate::{Error, Job, Model, Result, WordId};

const PREFIX: &str = "labels.concepts.";
/// Each is a section, and a mapping.
const MAX_CONCEPTS: usize = 1000;

/// What a concept's words are. Those that the model lacks are left out.
pub enum Concept {
    /// These.
    Words(Vec<String>),
    /// Those seen at least this often in the one gap of each of these patterns.
    Contexts(Vec<String>, u64),
}

pub fn section(number: usize) -> String {
    format!("{PREFIX}{number}")
}

impl Concept {
    /// By id.
    fn members(&self, name: &str, model: &Model, job: &Job) -> Result<Vec<WordId>> {
        let mut members = Vec::new();
        match self {
            Self::Words(words) => {
                for word in words {
                    let &[id] = &model.phrase(word)?[..] else {
                        return Err(Error::Option(format!(
                            "the concept {name:?} has {word:?}, which is not one word under the model's tokenizer"
                        )));
                    };
                    members.extend(id.filter(|id| !id.is_marker()));
                }
            }
            Self::Contexts(patterns, least) => {
                for (index, pattern) in patterns.iter().enumerate() {
                    let before = WordSet::new(model, members);
                    members = model.seen_in(pattern, *least)?;
                    members.retain(|&word| index == 0 || before.contains(word));
                    job.check()?;
                }
            }
        }
        members.sort_unstable();
        members.dedup();
        Ok(members)
    }
}

/// Writes the model's concepts and these, which replace any of the same name. Returns all the names.
pub fn write_concepts(
    model: &Model,
    concepts: &[(String, Concept)],
    writer: &mut Writer,
    job: &Job,
) -> Result<Vec<String>> {
    let mut names = model.info().labels.concepts.clone();
    names.extend(concepts.iter().map(|(name, _)| name.clone()));
    names.sort_unstable();
    names.dedup();
    if names.len() > MAX_CONCEPTS {
        return Err(Error::Option(format!("a model can have {MAX_CONCEPTS} concepts at most")));
    }
    for (number, name) in names.iter().enumerate() {
        if !name.starts_with(char::is_alphabetic)
            || !name.chars().all(|it| it.is_alphanumeric() || "_-".contains(it))
        {
            return Err(Error::Option(format!(
                "a concept's name is a letter, and then letters, digits, _ or -, unlike {name:?}"
            )));
        }
        match concepts.iter().rfind(|(other, _)| other == name) {
            Some((_, concept)) => {
                writer.section(&section(number), &concept.members(name, model, job)?)?
            }
            None => writer.section(&section(number), model.concept(name).unwrap_or_default())?,
        }
    }
    Ok(names)
}

impl Model {
    /// A copy with these concepts too, in `output` or else in a temporary file.
    pub fn with_concepts(
        &self,
        concepts: &[(String, Concept)],
        output: Option<&Path>,
        job: &Job,
    ) -> Result<Self> {
        let (mut writer, mut info) =
            (Writer::create(Kind::Model, output, job)?, self.info().clone());
        self.copy_sections(&[PREFIX], &mut writer, job)?;
        info.labels.concepts = write_concepts(self, concepts, &mut writer, job)?;
        Self::new(writer.finish(&info)?)
    }
}
