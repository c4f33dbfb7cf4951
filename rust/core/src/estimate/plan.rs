//! What every stage after the vocabulary must agree on.

use super::packing::Packing;
use super::vocabulary::{self, Totals, Vocabulary};
use super::{MAX_ORDER, Options};
use crate::count::{Tally, check_total};
use crate::{Job, Result, WordId};

/// The share of the budget for the vocabulary and the sorted windows together.
const SORTING_SHARE: usize = 60;

pub struct Plan {
    pub options: Options,
    pub totals: Totals,
    pub vocabulary: Vocabulary,
    /// The ids below this are in the model. The rest are pruned, but still shape its discounts.
    pub kept_words: usize,
    pub packing: Packing,
    /// By n-gram length.
    thresholds: [u64; MAX_ORDER + 1],
    /// For each id, where its range starts among 2^32 points.
    spread: Vec<u32>,
}

impl Plan {
    pub fn new(options: Options, totals: Totals, words: Tally, job: &Job) -> Result<Self> {
        check_total(totals.queries)?;
        check_total(totals.weighted_words.saturating_add(totals.weighted_queries))?;
        let vocabulary = vocabulary::choose(words, options.max_vocab, &totals, job)?;
        Ok(Self::with_vocabulary(options, totals, vocabulary))
    }

    pub fn with_vocabulary(options: Options, totals: Totals, vocabulary: Vocabulary) -> Self {
        let mut thresholds = [0; MAX_ORDER + 1];
        thresholds[1..]
            .iter_mut()
            .zip(options.prune.iter().flatten())
            .for_each(|(to, from)| *to = *from);
        let counts = &vocabulary.counts;
        Self {
            kept_words: WordId::MARKERS
                + counts[WordId::MARKERS..].partition_point(|&count| count > thresholds[1]),
            packing: Packing::new(options.order, counts.len() + 1, &totals),
            spread: spread(counts.len() + 1, &totals),
            thresholds,
            options,
            totals,
            vocabulary,
        }
    }

    /// The one id for all the words beyond `max_vocab`.
    pub fn cut_word(&self) -> WordId {
        WordId(self.vocabulary.counts.len() as u32)
    }

    pub fn ids(&self) -> usize {
        self.cut_word().index() + 1
    }

    #[inline]
    pub fn keeps_word(&self, word: WordId) -> bool {
        word.index() < self.kept_words
    }

    #[inline]
    pub fn keeps_count(&self, length: usize, count: u64) -> bool {
        count > self.thresholds[length]
    }

    /// A point among 2^32 that rises with the two ids, and spreads typical text evenly.
    #[inline]
    pub fn point(&self, first: WordId, second: WordId) -> u32 {
        let (start, end) = (self.spread[first.index()], self.spread[first.index() + 1]);
        start + ((u64::from(end - start) * u64::from(self.spread[second.index()])) >> 32) as u32
    }

    fn memory_needed(&self, threads: usize) -> usize {
        vocabulary::memory_needed(self.ids(), self.vocabulary.lexicon.view().text.len(), threads)
    }

    /// As many threads as have room for their tables by id.
    pub fn threads(&self, job: &Job) -> usize {
        (1..=job.threads())
            .rfind(|&threads| self.memory_needed(threads) <= vocabulary::memory_allowed(job))
            .unwrap_or(1)
    }

    pub fn sorting_memory(&self, job: &Job) -> usize {
        job.share(SORTING_SHARE)
            - self.memory_needed(self.threads(job)).min(vocabulary::memory_allowed(job))
    }
}

/// Assumes Zipf's law. Real counts would do worse: one heavy query can dwarf all the others.
/// A poor guess costs time, and never changes the model.
fn spread(ids: usize, totals: &Totals) -> Vec<u32> {
    let zipf = |id: usize| if id < WordId::MARKERS { 0.0 } else { 1.0 / id as f64 };
    let words: f64 = (0..ids).map(zipf).sum();
    let starts = words * totals.distinct_queries as f64 / totals.distinct_queries_words as f64;
    let scale = f64::from(u32::MAX) / (words + starts);
    let mut sum = 0.0;
    let ends = (0..ids).map(|id| {
        sum += if id == WordId::BOS.index() { starts } else { zipf(id) };
        (sum * scale) as u32
    });
    [0].into_iter().chain(ends).collect()
}
