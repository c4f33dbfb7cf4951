//! Orders a log's distinct queries by their hashes, so that any range of them is a fair sample.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use twox_hash::XxHash3_64;

use crate::{Counts, Job, Result, Tokenizer, count};

/// A random order that depends only on the queries and the seed. It takes 8 bytes for each.
pub struct Shuffle {
    counts: Arc<Counts>,
    seed: u64,
    /// Sorted.
    hashes: Arc<Vec<u64>>,
}

fn hash(text: &str, seed: u64) -> u64 {
    XxHash3_64::oneshot_with_seed(seed, text.as_bytes())
}

impl Shuffle {
    /// Leaves out every query that `without` has.
    pub fn new(
        counts: Arc<Counts>,
        without: Option<&Counts>,
        seed: u64,
        job: &Job,
    ) -> Result<Self> {
        let (mut left_out, mut hashes) = (FxHashSet::default(), Vec::new());
        if let Some(without) = without {
            without.for_each("holding out", job, |text, _| {
                left_out.insert(hash(text, seed));
            })?;
        }
        counts.for_each("shuffling", job, |text, _| hashes.push(hash(text, seed)))?;
        hashes.retain(|hash| !left_out.contains(hash));
        hashes.sort_unstable();
        // Queries whose hashes collide share a place, and so are never on both sides of a cut.
        hashes.dedup();
        Ok(Self { counts, seed, hashes: Arc::new(hashes) })
    }

    /// The number of places.
    pub fn places(&self) -> usize {
        self.hashes.len()
    }

    /// The queries at these places, with their counts or else `once` each. They are canonical
    /// already, so the result has the verbatim tokenizer.
    pub fn take(&self, places: Range<usize>, once: bool, job: &Job) -> Result<Counts> {
        let end = places.end.min(self.places());
        let (places, hashes, seed) = (places.start.min(end)..end, self.hashes.clone(), self.seed);
        let chosen = self.counts.select(move |text, count| {
            let is_chosen = hashes[places.clone()].binary_search(&hash(text, seed)).is_ok();
            is_chosen.then_some(if once { 1 } else { count })
        })?;
        count(vec![chosen], Some(Tokenizer::Verbatim), None, job)
    }
}
