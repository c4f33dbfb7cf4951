//! Each word's grammatical readings, such as `NOUN,sing` and `VERB`.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{LabelsInfo, listing};
use crate::store::{Container, Mapped, Writer};
use crate::text::as_text;
use crate::{Error, Job, Model, Result, WordId};

/// A line for each distinct list of readings, which spaces separate. The first line is empty.
const READINGS: &str = "labels.tags.readings";
/// By id, the number of the word's line.
const WORDS: &str = "labels.tags.words";
/// The words that a tagger is given at a time.
const PART: usize = 512;

/// Gives each word its readings, the likeliest first. A reading is features, joined by commas.
pub type Tagger = Box<dyn Fn(Vec<String>) -> Result<Vec<Vec<String>>> + Send>;

/// Where the tags come from.
#[derive(Default)]
pub struct Tagging {
    /// A language's name, and its tagger.
    pub language: Option<(String, Tagger)>,
    /// Words and their readings, which replace the tagger's.
    pub listed: Option<Vec<(String, Vec<String>)>>,
}

/// Numbers texts as they come.
#[derive(Default)]
struct Numbering(FxHashMap<String, u32>);

impl Numbering {
    fn number(&mut self, text: &str) -> u32 {
        let next = self.0.len() as u32;
        self.0.get(text).copied().unwrap_or_else(|| *self.0.entry(text.into()).or_insert(next))
    }
}

impl Tagging {
    pub(crate) fn is_empty(&self) -> bool {
        self.language.is_none() && self.listed.is_none()
    }

    /// Refuses a tag that no pattern could name.
    pub(crate) fn check(&self) -> Result<()> {
        let is_bad = |feature: &&str| {
            !feature.starts_with(char::is_alphanumeric)
                || feature.contains(|it: char| it.is_whitespace() || it == '|')
        };
        for (word, readings) in self.listed.iter().flatten() {
            if let Some(bad) = readings.iter().flat_map(|reading| reading.split(',')).find(is_bad) {
                return Err(Error::Option(format!(
                    "a tag starts with a letter or a digit, and has no |, unlike {bad:?} of the word {word:?}"
                )));
            }
        }
        Ok(())
    }

    /// Tags the vocabulary, and writes it. Returns by id a number for the word's likeliest reading.
    pub(crate) fn write(
        &self,
        model: &Model,
        info: &mut LabelsInfo,
        writer: &mut Writer,
        job: &Job,
    ) -> Result<Vec<Option<u32>>> {
        let mut listed = FxHashMap::<WordId, Vec<String>>::default();
        for (word, readings) in self.listed.iter().flatten() {
            model
                .word_id(word)
                .into_iter()
                .for_each(|id| listed.entry(id).or_default().extend_from_slice(readings));
        }
        let (mut lines, mut firsts) = (Numbering::default(), Numbering::default());
        let mut numbers = vec![lines.number(""); WordId::MARKERS];
        let mut likeliest = vec![None; WordId::MARKERS];
        job.begin("tagging", "words", Some((model.vocabulary_size() - WordId::MARKERS) as u64));
        while numbers.len() < model.vocabulary_size() {
            let ids =
                (numbers.len()..model.vocabulary_size()).take(PART).map(|id| WordId(id as u32));
            let words = || ids.clone().map(|id| model.word(id).into()).collect();
            let mut found = self
                .language
                .as_ref()
                .map_or(Ok(Vec::new()), |(_, tagger)| tagger(words()))?
                .into_iter();
            job.advance(ids.len())?;
            for id in ids {
                let readings = listed.remove(&id).or(found.next()).unwrap_or_default();
                numbers.push(lines.number(&readings.join(" ")));
                likeliest.push(readings.first().map(|reading| firsts.number(reading)));
            }
        }
        let mut lines =
            Vec::from_iter(lines.0.into_iter().map(|(line, number)| (number, line + "\n")));
        lines.sort_unstable();
        writer.section(READINGS, String::from_iter(lines.into_iter().map(|it| it.1)).as_bytes())?;
        writer.section(WORDS, &numbers)?;
        info.language = self.language.as_ref().map(|(name, _)| name.clone());
        info.tagged_words = Some(likeliest.iter().flatten().count() as u64);
        Ok(likeliest)
    }
}

#[derive(Default)]
struct Parsed {
    lines: Vec<String>,
    /// For each feature, the line and the place in it of every reading that has it, in order.
    features: FxHashMap<String, Vec<(usize, usize)>>,
}

pub struct Tags {
    readings: Mapped<u8>,
    words: Mapped<u32>,
    parsed: OnceLock<Parsed>,
}

impl Tags {
    pub fn open(container: &Container) -> Result<Self> {
        Ok(Self {
            readings: container.mapped(READINGS)?,
            words: container.mapped(WORDS)?,
            parsed: OnceLock::new(),
        })
    }

    fn parsed(&self) -> &Parsed {
        self.parsed.get_or_init(|| {
            let mut parsed = Parsed::default();
            for (number, line) in as_text(&self.readings).split_terminator('\n').enumerate() {
                for (place, reading) in line.split_terminator(' ').enumerate() {
                    reading.split(',').for_each(|it| {
                        parsed.features.entry(it.into()).or_default().push((number, place))
                    });
                }
                parsed.lines.push(line.into());
            }
            parsed
        })
    }

    pub fn of(&self, word: WordId) -> Vec<String> {
        let line =
            self.words.get(word.index()).and_then(|&line| self.parsed().lines.get(line as usize));
        line.iter().flat_map(|line| line.split_terminator(' ')).map(Into::into).collect()
    }

    /// The words that have all these features in one reading.
    pub fn words_with(&self, features: &[&str]) -> Result<Vec<WordId>, String> {
        let Parsed { lines, features: known } = self.parsed();
        let readings = |feature: &&str| {
            let names = || listing(known.keys().map(String::as_str));
            known.get(*feature).ok_or_else(|| {
                format!("no word has the tag {feature:?}. The model has {}", names())
            })
        };
        let lists = features.iter().map(readings).collect::<Result<Vec<_>, _>>()?;
        let mut is_wanted = vec![false; lines.len()];
        for reading in lists[0] {
            is_wanted[reading.0] |=
                lists[1..].iter().all(|list| list.binary_search(reading).is_ok());
        }
        let words = (0..).map(WordId).zip(self.words.iter());
        Ok(words.filter(|it| is_wanted.get(*it.1 as usize) == Some(&true)).map(|it| it.0).collect())
    }
}
