//! Chooses queries by a hash of their text, so that line order cannot change the model.

use std::sync::Arc;

use twox_hash::XxHash3_64;

use crate::sort::Groups;
use crate::{Counts, Job, Model, Result, Source, Weights, WordId};

/// One in this many queries is held out at a time.
pub const FOLDS: u64 = 16;
/// The rest of a longer line is not learnt from. As class numbers, it might pass the line limit.
const MAX_WORDS: usize = 10_000;

fn words(text: &str) -> usize {
    (memchr::memchr_iter(b' ', text.as_bytes()).count() + 1).min(MAX_WORDS)
}

/// A query's place in a lottery.
#[derive(Clone, Copy)]
struct Ticket(u64);

impl Ticket {
    fn of(text: &str) -> Self {
        Self(XxHash3_64::oneshot(text.as_bytes()))
    }

    fn fold(self) -> u64 {
        self.0 % FOLDS
    }

    /// From 0 to 1. There are two independent draws.
    fn draw(self, index: u32) -> f64 {
        f64::from((self.0 >> (4 + 30 * index)) as u32 % (1 << 30)) / f64::from(1 << 30)
    }
}

/// The queries that a model is tried on, and those that it is trained on.
#[derive(Clone, Copy)]
pub struct Split {
    pub fold: u64,
    /// The part of the log that takes part at all.
    pub share: f64,
}

/// Queries as tokens, end to end, each with both markers.
#[derive(Default)]
pub struct Corpus {
    pub tokens: Vec<WordId>,
}

impl Corpus {
    fn push(&mut self, model: &Model, text: &str) {
        self.tokens.push(WordId::BOS);
        self.tokens
            .extend(text.split(' ').take(MAX_WORDS).map(|word| model.id_of(word.as_bytes())));
        self.tokens.push(WordId::EOS);
    }
}

pub fn lines(tokens: &[WordId]) -> impl Iterator<Item = &[WordId]> {
    tokens.split_inclusive(|&word| word == WordId::EOS)
}

/// The distinct queries of the source, and their totals.
pub struct Log<'a> {
    counts: Arc<Counts>,
    weights: Weights,
    job: &'a Job,
    words: f64,
    weighted_words: f64,
    /// The share of future queries that will be new.
    pub new_share: f64,
    /// Whether it is a list of popular queries, whose rare ones were left out.
    pub is_cut_off: bool,
}

impl<'a> Log<'a> {
    pub fn new(counts: Arc<Counts>, weights: Weights, job: &'a Job) -> Result<Self> {
        let mut log = Self {
            counts,
            weights,
            job,
            words: 0.0,
            weighted_words: 0.0,
            new_share: 1.0,
            is_cut_off: false,
        };
        // Whole numbers, whose sums do not depend on the order.
        let (mut all, mut weighted, mut queries, mut singles) = (0, 0, 0, 0);
        log.for_each(|text, weight| {
            all += words(text) as u128;
            weighted += words(text) as u128 * u128::from(weight);
            queries += u128::from(weight);
            singles += u64::from(weight == 1);
        })?;
        (log.words, log.weighted_words) = (all as f64, weighted as f64);
        // In a whole log most distinct queries occur once, and tell how many will be new (Good,
        // 1953). Without them nothing does, so new and popular queries count alike.
        log.is_cut_off = 4 * singles < log.counts.info().distinct_queries;
        log.new_share = if log.is_cut_off { 0.5 } else { singles as f64 / queries as f64 };
        Ok(log)
    }

    fn for_each(&self, mut each: impl FnMut(&str, u64)) -> Result<()> {
        self.counts.for_each("sampling", self.job, |text, count| each(text, self.weights.of(count)))
    }

    /// The canonical queries to train on, with their counts.
    pub fn without(&self, Split { fold, share }: Split) -> Result<Source> {
        self.counts.select(move |text, count| {
            let ticket = Ticket::of(text);
            (ticket.fold() != fold && ticket.draw(0) < share).then_some(count)
        })
    }

    /// The words and the markers of the distinct queries.
    pub fn tokens(&self) -> f64 {
        self.words + 2.0 * self.counts.info().distinct_queries as f64
    }

    /// This share of the distinct queries, less those of the fold.
    pub fn sample(&self, model: &Model, share: f64, fold: Option<u64>) -> Result<Corpus> {
        let mut corpus = Corpus::default();
        self.for_each(|text, _| {
            let ticket = Ticket::of(text);
            if Some(ticket.fold()) != fold && ticket.draw(0) < share {
                corpus.push(model, text);
            }
        })?;
        corpus.tokens.shrink_to_fit();
        Ok(corpus)
    }

    /// Queries to fit weights to, of about `words` words at most: those of the fold, and others
    /// as often as they occur, which make up `seen_share` of the whole.
    pub fn trials(
        &self,
        model: &Model,
        words: usize,
        Split { fold, share }: Split,
        seen_share: f64,
    ) -> Result<Vec<Trial>> {
        let new_words = (self.words / FOLDS as f64).min(words as f64 * (1.0 - seen_share));
        let new_rate = new_words / self.words * FOLDS as f64;
        let seen_rate = new_words * seen_share / (1.0 - seen_share) / self.weighted_words / share;
        let mut trials = Vec::new();
        self.for_each(|text, weight| {
            let ticket = Ticket::of(text);
            let is_new = ticket.fold() == fold;
            let expected = match is_new {
                true => new_rate,
                false if ticket.draw(0) < share => seen_rate * weight as f64,
                false => return,
            };
            // Each fold draws other queries, and no one query may crowd out the rest.
            let copies =
                (expected + (ticket.draw(1) + fold as f64 / FOLDS as f64).fract()) as usize;
            let copies = copies.min(words / 50 / self::words(text)).max(copies.min(1));
            if copies > 0 {
                let mut line = Corpus::default();
                line.push(model, text);
                trials.push(Trial { ticket: ticket.0, line: line.tokens, is_new, copies });
            }
        })?;
        trials.sort_unstable_by_key(|trial| trial.ticket);
        Ok(trials)
    }
}

/// A query that weights are fitted to.
pub struct Trial {
    pub ticket: u64,
    /// With both markers.
    pub line: Vec<WordId>,
    /// Whether it was held out.
    pub is_new: bool,
    pub copies: usize,
}

/// A corpus, and where each word occurs in it.
pub struct Index {
    pub corpus: Arc<Corpus>,
    places: Groups<u32>,
}

impl Index {
    pub fn new(corpus: Corpus, words: usize, job: &Job) -> Result<Self> {
        let places =
            Groups::new(words, corpus.tokens.iter().map(|word| word.index()).zip(0..), job)?;
        Ok(Self { corpus: Arc::new(corpus), places })
    }

    pub fn words(
        &self,
    ) -> impl DoubleEndedIterator<Item = WordId> + ExactSizeIterator + Clone + use<> {
        (0..self.places.len() as u32).map(WordId)
    }

    pub fn count(&self, word: WordId) -> usize {
        self.places.get(word.index()).len()
    }

    /// For each use of a word, all the tokens before it and all those after it.
    pub fn uses(&self, word: WordId) -> impl Iterator<Item = (&[WordId], &[WordId])> {
        let (tokens, places) = (&self.corpus.tokens, self.places.get(word.index()));
        places.iter().enumerate().map(move |(index, &place)| {
            crate::platform::prefetch(tokens, places.get(index + 8).map_or(0, |&it| it as usize));
            (&tokens[..place as usize], &tokens[place as usize + 1..])
        })
    }
}
