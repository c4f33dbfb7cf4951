//! How far can back-offs above 1 raise a probability? Searches need to know.

use super::{Entry, Table, sums};
use crate::store::Factor;

/// ARPA files with four decimals sum to 1 within this.
const TOLERANCE: f64 = 1.001;

impl Table {
    /// The largest product of the back-offs of a context and of any of its suffixes in a row.
    pub(super) fn max_backoff(&self) -> f64 {
        let contexts = &self.levels[..self.levels.len() - 1];
        if contexts
            .iter()
            .flat_map(|level| &level.entries)
            .all(|entry| entry.backoff <= Factor::ONE)
        {
            return 1.0;
        }
        let (mut products, mut largest) = (vec![1.0f64], 1.0f64);
        for level in contexts {
            let product = |entry: &Entry| {
                (entry.backoff.get() * products[entry.suffix as usize]).clamp(1.0, f64::MAX)
            };
            products = level.entries.iter().map(product).collect();
            largest = products.iter().copied().fold(largest, f64::max);
        }
        largest
    }

    /// No word is likelier than its context's best by the back-off rule, or than all words together.
    pub(super) fn max_probability(&self) -> f64 {
        let best = |entries: &[Entry]| {
            entries.iter().map(|it| it.probability).max().unwrap_or_default().get()
        };
        let unigrams = &self.levels[0].entries;
        // For each context of the last length: its bound, and its sum.
        let mut shorter =
            vec![(best(unigrams), unigrams.iter().map(|it| it.probability.get()).sum::<f64>())];
        let mut largest = 1.0f64;
        for [contexts, level] in self.levels.array_windows() {
            let bound = |(parent, context): (usize, &Entry)| {
                let (children, backoff) =
                    (&level.entries[level.children(parent)], context.backoff.get());
                let ((own, lower), (bound, sum)) =
                    (sums(children, contexts), shorter[context.suffix as usize]);
                let sum = own + backoff * (sum - lower).max(0.0);
                (best(children).max(backoff * bound).min(sum), sum)
            };
            shorter = contexts.entries.iter().enumerate().map(bound).collect();
            largest = shorter.iter().fold(largest, |largest, context| largest.max(context.0));
        }
        if largest > TOLERANCE { largest.min(f64::MAX) } else { 1.0 }
    }
}
