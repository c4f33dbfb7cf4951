//! Which words are of this kind? Grammatical tags and named concepts, which patterns can ask for.

mod concepts;
mod tags;

use serde::{Deserialize, Serialize};

pub use self::concepts::{Concept, write_concepts};
use self::tags::Tags;
pub use self::tags::{Tagger, Tagging};
use crate::general::Role;
use crate::query::WordSet;
use crate::store::{Container, Mapped};
use crate::{Info, Model, Result, WordId};

/// The classes that a model's patterns can name, apart from the induced ones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LabelsInfo {
    /// The language whose tagger gave the tags.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// How many words have tags, if the model was given any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tagged_words: Option<u64>,
    /// The names of the concepts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub concepts: Vec<String>,
}

#[derive(Default)]
pub struct Labels {
    tags: Option<Tags>,
    concepts: Vec<Mapped<WordId>>,
}

impl Labels {
    pub fn open(container: &Container, info: &Info) -> Result<Self> {
        let concepts =
            (0..info.labels.concepts.len()).map(|at| container.mapped(&concepts::section(at)));
        Ok(Self {
            tags: info.labels.tagged_words.map(|_| Tags::open(container)).transpose()?,
            concepts: concepts.collect::<Result<_>>()?,
        })
    }
}

/// The first few of some names, for a message.
fn listing<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut names = Vec::from_iter(names);
    names.sort_unstable();
    let more = if names.len() > 30 { ", ..." } else { "" };
    names.truncate(30);
    names.join(", ") + more
}

impl Model {
    /// The words of a concept, the commonest first.
    pub fn concept(&self, name: &str) -> Option<&[WordId]> {
        let at = self.info().labels.concepts.iter().position(|other| other == name)?;
        Some(&self.labels.concepts[at])
    }

    /// A word's readings, the likeliest first. Each is features, joined by commas.
    pub fn tags(&self, word: WordId) -> Vec<String> {
        self.labels.tags.as_ref().map_or_else(Vec::new, |tags| tags.of(word))
    }

    /// The induced classes of level 0, 1 or 2, from coarse to fine, with the commonest words
    /// first. Rare words are in none. A small source has no coarse levels.
    pub fn classes(&self, level: usize) -> Vec<Vec<WordId>> {
        let layer = Role::of_level(level).and_then(|role| self.general.as_ref()?.layer(role));
        let classes = layer.and_then(|layer| layer.classes().get(WordId::MARKERS..));
        classes
            .unwrap_or_default()
            .iter()
            .map(|class| class.iter().map(|it| it.0).collect())
            .collect()
    }

    /// The level of the classes that patterns name by number: the middle one, if there is one.
    pub fn usual_level(&self) -> usize {
        let has_middle = self.general.as_ref().is_some_and(|it| it.layer(Role::Middle).is_some());
        if has_middle { Role::Middle as usize } else { Role::Fine as usize }
    }

    fn named_class(&self, name: &str) -> Result<Vec<WordId>, String> {
        let Ok(number) = name.parse::<usize>() else {
            return self.concept(name).map(Vec::from).ok_or_else(|| {
                match &self.info().labels.concepts[..] {
                    [] => format!(
                        "the model has no concept {name:?}, nor any other: add it with concepts="
                    ),
                    names => format!(
                        "the model has no concept {name:?}, only {}",
                        listing(names.iter().map(String::as_str))
                    ),
                }
            });
        };
        let mut classes = self.classes(self.usual_level());
        match classes.len() {
            len if number < len => Ok(classes.swap_remove(number)),
            0 => Err("the model has no induced classes: train it with generalize".into()),
            len => Err(format!("the model's classes are numbered from 0 to {}", len - 1)),
        }
    }

    /// The words of a kind such as `NOUN,nomn` or `@cars`, or why the model cannot tell.
    pub(crate) fn words_of_kind(&self, kind: &str) -> Result<Vec<WordId>, String> {
        let (names, features): (Vec<_>, Vec<_>) =
            kind.split(',').partition(|term| term.starts_with('@'));
        let mut lists =
            names.iter().map(|name| self.named_class(&name[1..])).collect::<Result<Vec<_>, _>>()?;
        if !features.is_empty() {
            let untagged = "the model has no tags: train it with a language, or with tags. For the character, write \\:";
            lists.push(self.labels.tags.as_ref().ok_or(untagged)?.words_with(&features)?);
        }
        let mut words = lists.pop().unwrap_or_default();
        for others in lists.into_iter().map(|list| WordSet::new(self, list)) {
            words.retain(|&word| others.contains(word));
        }
        Ok(words)
    }
}
