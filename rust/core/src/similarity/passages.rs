//! The text whose pairs are counted, as runs of numbered words with a weight for each run.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::check_room;
use crate::count::{choose_tokenizer, tally_queries};
use crate::parallel::{self, lock};
use crate::query::Cursor;
use crate::text::{UNK, as_text};
use crate::{Error, Job, Model, Origin, Result, Source, Weights, WordId};

/// Keeps the time in proportion to the text, however long its lines are.
const MAX_WINDOW: usize = 1000;
const DEFAULT_WINDOW: usize = 2;
/// The n-grams that are read between two checks of the job.
const PART: usize = 1 << 16;
/// What a token takes here, and then while its pairs are counted.
const TOKEN_BYTES: usize = 28;

/// How far from a word its contexts may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    /// Up to this many words away, on either side.
    Words(usize),
    /// Anywhere in the query.
    Query,
}

impl Window {
    fn checked(self) -> Result<Self> {
        match self {
            Self::Words(words) if !(1..=MAX_WINDOW).contains(&words) => Err(Error::Option(
                format!("window must be from 1 to {MAX_WINDOW}, or \"query\", not {words}"),
            )),
            _ => Ok(self),
        }
    }
}

/// Weighted runs of words. Two words of a run that are within the window are a pair.
pub struct Passages {
    pub(super) window: Window,
    words: Vec<String>,
    /// By word. A marker has none, and so is never indexed.
    pub(super) counts: Vec<u64>,
    tokens: Vec<u32>,
    /// The length and the weight of each run.
    runs: Vec<(u32, u64)>,
}

impl Passages {
    /// Takes the pairs from a model's counts: each n-gram gives its first and last words.
    ///
    /// The default window is two words, or one if the n-grams reach no further.
    pub fn of_model(model: &Model, window: Option<Window>, job: &Job) -> Result<Self> {
        let (reach, why) = reach(model);
        let window = window.unwrap_or(Window::Words(reach.clamp(1, DEFAULT_WINDOW))).checked()?;
        let words = match window {
            Window::Words(words) if words <= reach => words,
            Window::Words(words) => return Err(out_of_reach(&words.to_string(), reach, &why)),
            Window::Query => return Err(out_of_reach("\"query\"", reach, &why)),
        };
        let mut passages = Self::new(window);
        for id in (0..model.vocabulary_size() as u32).map(WordId) {
            passages.words.push(model.word(id).into_owned());
            passages.counts.push(if id.is_marker() { 0 } else { model.unigram_count(id) });
        }
        job.begin_ngrams("reading n-grams", &model.info().ngrams[1..=words]);
        // A damaged file that was loaded lazily may name words that it lacks.
        let known = WordId::MARKERS..passages.words.len();
        for distance in 1..=words {
            let (mut cursor, mut seen) = (Cursor::new(model, distance + 1), PART);
            while seen == PART {
                seen = 0;
                cursor.visit(model, PART, |cursor, _| {
                    seen += 1;
                    let ends = [cursor.words[0], cursor.words[distance]];
                    if ends.iter().all(|word| known.contains(&word.index())) {
                        passages.tokens.extend(ends.map(|word| word.0));
                        passages.runs.push((2, cursor.count(model)));
                    }
                });
                job.advance(seen)?;
                passages.check_size(job)?;
            }
        }
        Ok(passages)
    }

    /// Reads text as `model` was trained: with its tokenizer, and its worth of a count.
    pub fn of_sources(
        model: &Model,
        sources: Vec<Source>,
        window: Option<Window>,
        job: &Job,
    ) -> Result<Self> {
        let window = window.unwrap_or(Window::Words(DEFAULT_WINDOW)).checked()?;
        let info = model.info();
        let weights = info.training.as_ref().map_or(Weights::Count, |training| training.weights);
        let tokenizer = choose_tokenizer(Some(info.tokenizer), &sources)?;
        let (queries, _) = tally_queries(sources, tokenizer, job)?;
        let shared = Mutex::new((Self::new(window), FxHashMap::default()));
        queries.drain(
            "numbering words",
            || (),
            |(), records| {
                let (passages, ids) = &mut *lock(&shared);
                records.iter().try_for_each(|(span, count)| {
                    let query = as_text(records.text().get(span).bytes());
                    passages.push(&query, weights.of(count), ids);
                    passages.check_size(job)
                })
            },
        )?;
        let (passages, _) = parallel::unwrap(shared);
        if passages.runs.is_empty() {
            return Err(Error::Input("the source has no queries".into()));
        }
        Ok(passages)
    }

    /// The distinct words, in the order that [`Index::new`](super::Index::new) takes their folds.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = (&[u32], u64)> {
        let mut rest = &self.tokens[..];
        self.runs.iter().map(move |&(len, weight)| {
            let run;
            (run, rest) = rest.split_at(len as usize);
            (run, weight)
        })
    }

    pub(super) fn bytes(&self) -> usize {
        self.tokens.len() * TOKEN_BYTES
    }

    fn new(window: Window) -> Self {
        Self { window, words: vec![], counts: vec![], tokens: vec![], runs: vec![] }
    }

    fn push(&mut self, query: &str, weight: u64, ids: &mut FxHashMap<Box<str>, u32>) {
        let start = self.tokens.len();
        for word in query.split(' ') {
            let id = ids.get(word).copied().unwrap_or_else(|| {
                let id = self.words.len() as u32;
                ids.insert(word.into(), id);
                self.words.push(word.into());
                self.counts.push(0);
                id
            });
            if word != UNK {
                self.counts[id as usize] = self.counts[id as usize].saturating_add(weight);
            }
            self.tokens.push(id);
        }
        self.runs.push(((self.tokens.len() - start) as u32, weight));
    }

    fn check_size(&self, job: &Job) -> Result<()> {
        if self.tokens.len() >= u32::MAX as usize {
            return Err(Error::Limit("contexts are counted over at most 2^32 words".into()));
        }
        check_room(self.bytes(), job)
    }
}

/// The widest window whose pairs are all in the model's counts, and what stops it there.
fn reach(model: &Model) -> (usize, String) {
    let info = model.info();
    let Some(training) = &info.training else {
        return (0, "a model that was imported or mixed has no counts".into());
    };
    let pruned_order = training.prune.iter().flatten().position(|&threshold| threshold > 0);
    let mut limits = vec![(info.order - 1, format!("the model's order is {}", info.order))];
    if info.origin == Origin::Pruned {
        limits.push((0, "pruning dropped some of the model's n-grams".into()));
    }
    if let Some(whole_orders) = pruned_order {
        let why = format!("the model's n-grams are pruned from order {}", whole_orders + 1);
        limits.push((whole_orders.saturating_sub(1), why));
    }
    if model.is_cut() {
        limits.push((1, "max_vocab dropped the n-grams that span a rare word".into()));
    }
    limits.into_iter().min_by_key(|limit| limit.0).unwrap_or_default()
}

fn out_of_reach(window: &str, reach: usize, why: &str) -> Error {
    let other =
        if reach > 0 { format!(", or use a window of at most {reach}") } else { String::new() };
    Error::UnknownCount(format!(
        "a window of {window} needs the text, since {why}: pass it as source= (--source){other}"
    ))
}
