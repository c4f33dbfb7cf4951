//! How is a model made from n-grams whose probabilities are given?
//!
//! Importing, mixing and pruning each fill a [`Table`] in memory, one length at a time, and then
//! write it as an ordinary model.

mod bounds;
mod link;
mod mix;
mod prune;
mod union;
mod weights;
mod write;

use std::ops::Range;

pub use link::{Layout, Repeat};
pub use mix::mix;
pub use prune::Target;
pub use weights::fit_weights;
pub use write::History;

use crate::store::{Factor, Lexicon, LexiconBuf};
use crate::{Error, Result, WordId};

/// An n-gram, as in an ARPA file.
#[derive(Clone, Copy)]
pub struct Entry {
    pub word: WordId,
    /// Its place in the level below, without its first word.
    pub suffix: u32,
    pub probability: Factor,
    pub backoff: Factor,
}

/// The n-grams of one length, in the order of their words' ids.
#[derive(Default)]
struct Level {
    entries: Vec<Entry>,
    /// Where the continuations of each n-gram of the level below start, and where the last end.
    starts: Vec<u32>,
    /// Raw counts, in a model that has them.
    counts: Vec<u64>,
    /// The places of the n-grams that are here only as prefixes or suffixes of others, rising.
    unlisted: Vec<u32>,
}

impl Level {
    #[inline]
    fn children(&self, parent: usize) -> Range<usize> {
        self.starts[parent] as usize..self.starts[parent + 1] as usize
    }

    /// The place of a continuation.
    #[inline]
    fn find(&self, parent: usize, word: WordId) -> Option<usize> {
        let children = self.children(parent);
        let found = self.entries[children.clone()].binary_search_by_key(&word, |entry| entry.word);
        found.ok().map(|at| children.start + at)
    }

    /// Adds n-grams, with the rising places of their contexts.
    fn extend(&mut self, entries: &[Entry], parents: &[u32]) -> Result<()> {
        if self.entries.len() + entries.len() >= u32::MAX as usize {
            return Err(Error::Input("one order has more than the limit of 2^32 n-grams".into()));
        }
        for (place, &parent) in (self.entries.len() as u32..).zip(parents) {
            self.starts.resize(parent as usize + 1, place);
        }
        self.entries.extend_from_slice(entries);
        Ok(())
    }

    /// Ends the level, above one of `parents` n-grams.
    fn close(&mut self, parents: usize) {
        self.starts.resize(parents + 1, self.entries.len() as u32);
    }
}

/// A back-off model that has every prefix and suffix of its n-grams.
pub struct Table {
    lexicon: LexiconBuf,
    levels: Vec<Level>,
}

impl Table {
    /// `unigrams` are by id.
    pub fn new(lexicon: LexiconBuf, unigrams: Vec<Entry>) -> Self {
        let starts = vec![0, unigrams.len() as u32];
        Self { lexicon, levels: vec![Level { entries: unigrams, starts, ..Level::default() }] }
    }

    pub fn lexicon(&self) -> Lexicon<'_> {
        self.lexicon.view()
    }

    fn top(&self) -> &Level {
        self.levels.last().expect("a table has unigrams")
    }
}

/// About the error in a sum of stored probabilities.
const ROUNDING: f64 = 2e-7;

/// The probability of some continuations together, and the same after their shorter context.
#[inline]
fn sums(children: &[Entry], below: &Level) -> (f64, f64) {
    children.iter().fold((0.0, 0.0), |(own, lower), child| {
        (
            own + child.probability.get(),
            lower + below.entries[child.suffix as usize].probability.get(),
        )
    })
}
