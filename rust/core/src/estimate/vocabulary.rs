//! Counts the words of the distinct queries, and numbers the commonest.
//!
//! In: queries in any order. Out: words by falling count, ties by their bytes.

use std::cmp::Ordering;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::Weights;
use crate::count::{Records, Staging, Tally};
use crate::parallel::{self, lock, unwrap};
use crate::store::LexiconBuf;
use crate::text::{BOS, EOS, Span, TextBuffer, UNK};
use crate::{Error, Intake, Job, Result, WordId};

pub const WORD_TALLY_SHARE: usize = 20;
const VOCABULARY_SHARE: usize = 45;
/// Twice this fits 32-bit offsets.
const MAX_TEXT: usize = 1 << 30;

/// Sums over the distinct queries. They saturate.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    pub distinct_queries: u64,
    pub distinct_queries_words: u64,
    /// Before the weight rule.
    pub queries: u64,
    /// After it.
    pub weighted_queries: u64,
    pub weighted_words: u64,
    pub intake: Intake,
}

impl Totals {
    pub fn add(&mut self, other: Self) {
        self.distinct_queries += other.distinct_queries;
        self.distinct_queries_words += other.distinct_queries_words;
        self.queries = self.queries.saturating_add(other.queries);
        self.weighted_queries = self.weighted_queries.saturating_add(other.weighted_queries);
        self.weighted_words = self.weighted_words.saturating_add(other.weighted_words);
        self.intake.add(&other.intake);
    }
}

/// Tallies the words of `queries`, and passes the queries on to `keep`.
pub fn tally_words<'j>(
    queries: Tally,
    weights: Weights,
    keep: impl Fn(Records) -> Result<()> + Sync,
    job: &'j Job,
) -> Result<(Tally<'j>, Totals)> {
    let words = Tally::new(job.share(WORD_TALLY_SHARE), job);
    let start = <(Staging, Totals)>::default;
    let workers = queries.drain("counting words", start, |(staging, totals), records| {
        let text = records.text();
        for (query, count) in records.iter() {
            let (weight, mut length) = (weights.of(count), 0);
            text.for_each_word(query, |word| {
                words.stage(staging, text, word, weight);
                length += 1;
            });
            totals.add(Totals {
                distinct_queries: 1,
                distinct_queries_words: length,
                queries: count,
                weighted_queries: weight,
                weighted_words: weight.saturating_mul(length),
                ..Totals::default()
            });
            if staging.is_full() {
                words.add(staging, text)?;
            }
        }
        words.add(staging, text)?;
        keep(records)
    })?;
    let mut totals = Totals::default();
    workers.into_iter().for_each(|worker| totals.add(worker.1));
    Ok((words, totals))
}

pub struct Vocabulary {
    pub lexicon: LexiconBuf,
    /// By id.
    pub counts: Vec<u64>,
}

/// The most that the later stages hold for these words: tables by id, and on each thread a
/// context that every word continues.
pub fn memory_needed(words: usize, text: usize, threads: usize) -> usize {
    text + words * (144 + 80 * threads)
}

pub fn memory_allowed(job: &Job) -> usize {
    job.share(VOCABULARY_SHARE)
}

#[derive(Clone, Copy)]
struct Candidate {
    count: u64,
    /// The first bytes, which settle most ties without a look at the text.
    prefix: u64,
    span: Span,
}

#[derive(Default)]
struct Candidates {
    text: TextBuffer,
    words: Vec<Candidate>,
    unknown: u64,
}

fn compare(text: &TextBuffer, a: &Candidate, b: &Candidate) -> Ordering {
    let bytes = |word: &Candidate| text.get(word.span).bytes();
    (b.count, a.prefix).cmp(&(a.count, b.prefix)).then_with(|| bytes(a).cmp(bytes(b)))
}

impl Candidates {
    fn push(&mut self, word: &[u8], count: u64) {
        let span = self.text.push(word);
        let prefix = self.text.get(span).sort_key();
        self.words.push(Candidate { count, prefix, span });
    }

    fn keep_best(&mut self, len: usize) {
        if self.words.len() > len {
            let (text, mut words) =
                (std::mem::take(&mut self.text), std::mem::take(&mut self.words));
            words.select_nth_unstable_by(len, |a, b| compare(&text, a, b));
            words[..len].iter().for_each(|word| self.push(text.get(word.span).bytes(), word.count));
        }
    }

    /// Judges the words that would be kept if no more came.
    fn check_fit(&self, max_vocab: usize, job: &Job) -> Result<()> {
        let kept = self.words.len().min(max_vocab);
        check_fit(kept, self.text.len() * kept / self.words.len().max(1), job)
    }
}

pub fn check_fit(words: usize, text: usize, job: &Job) -> Result<()> {
    let by_memory = memory_allowed(job) as f64 / memory_needed(words, text, 1) as f64;
    let room = by_memory.min(MAX_TEXT as f64 / (text + words) as f64);
    if room >= 1.0 {
        return Ok(());
    }
    Err(Error::Budget(format!(
        "the vocabulary has more words than fit in {} MB of memory: set max_vocab to {} or less, or raise memory",
        job.memory() / 1_000_000,
        (words as f64 * room * 0.95) as usize
    )))
}

/// Numbers the `max_vocab` commonest words. The others need never be in memory together.
pub fn choose(
    words: Tally,
    max_vocab: Option<usize>,
    totals: &Totals,
    job: &Job,
) -> Result<Vocabulary> {
    let max_vocab = max_vocab.unwrap_or(usize::MAX);
    let candidates = Mutex::new(Candidates::default());
    words.drain(
        "ranking words",
        || (),
        |(), records| {
            let mut candidates = lock(&candidates);
            for (index, (span, count)) in records.iter().enumerate() {
                match records.text().get(span).bytes() {
                    word if word == UNK.as_bytes() => candidates.unknown = count,
                    word => candidates.push(word, count),
                }
                if candidates.words.len() / 2 > max_vocab {
                    candidates.keep_best(max_vocab);
                }
                if index % 1024 == 0 {
                    candidates.check_fit(max_vocab, job)?;
                }
            }
            Ok(())
        },
    )?;
    let mut candidates = unwrap(candidates);
    candidates.keep_best(max_vocab);
    candidates.check_fit(max_vocab, job)?;

    let Candidates { text, mut words, unknown } = candidates;
    parallel::sort_by(&mut words, job, |a, b| compare(&text, a, b))?;
    let markers: [_; WordId::MARKERS] =
        [(UNK, unknown), (BOS, totals.weighted_queries), (EOS, totals.weighted_queries)];
    let word = |id: usize| match markers.get(id) {
        Some(marker) => marker.0.as_bytes(),
        None => text.get(words[id - WordId::MARKERS].span).bytes(),
    };
    Ok(Vocabulary {
        lexicon: LexiconBuf::new(WordId::MARKERS + words.len(), word, job.threads()),
        counts: markers
            .iter()
            .map(|marker| marker.1)
            .chain(words.iter().map(|word| word.count))
            .collect(),
    })
}
