//! Finds every n-gram of two or more words, and its counts, in one scan of sorted windows.
//!
//! In: windows in order. Out: n-grams, each after all those that it is a prefix of.

use super::packing::Packing;
use super::plan::Plan;
use super::{MAX_ORDER, Smoothing};
use crate::WordId;
use crate::platform::prefetch;
use crate::sort::Key;

pub struct Ngram {
    pub len: usize,
    pub first: WordId,
    pub last: WordId,
    pub count: u64,
    /// What is discounted. In Kneser-Ney's lower orders, the distinct words seen before it.
    pub adjusted: u64,
    /// Whether it survives pruning and `max_vocab`.
    pub is_kept: bool,
}

pub trait Visitor {
    fn ngram(&mut self, ngram: Ngram);

    /// A word before the current bigram, once for each window. `is_new` the first time.
    fn predecessor(&mut self, _word: WordId, _weight: u64, _is_new: bool) {}
}

/// A prefix of the latest window.
#[derive(Clone, Copy, Default)]
struct Open {
    last: WordId,
    has_kept_words: bool,
    /// The number of its first window.
    start: u64,
    weight_before: u64,
    predecessors: u64,
}

pub struct Walker<'p, const K: usize> {
    plan: &'p Plan,
    packing: Packing,
    /// N-grams of this length or more are estimated from their raw counts.
    raw_from: usize,
    /// For each word, the number of the latest window that it came before. A word is new to
    /// exactly those prefixes that opened since.
    last_seen: Vec<u64>,
    windows: u64,
    weight: u64,
    latest: Key<K>,
    /// By length, up to `depth`.
    open: [Open; MAX_ORDER + 1],
    depth: usize,
}

impl<'p, const K: usize> Walker<'p, K> {
    pub fn new(plan: &'p Plan) -> Self {
        let mut open = [Open::default(); MAX_ORDER + 1];
        open[0].has_kept_words = true;
        Self {
            plan,
            packing: plan.packing,
            raw_from: if plan.options.smoothing == Smoothing::KneserNey {
                plan.options.order
            } else {
                0
            },
            last_seen: vec![0; plan.ids()],
            windows: 0,
            weight: 0,
            latest: Key::ZERO,
            open,
            depth: 0,
        }
    }

    /// The first word of the latest window.
    pub fn first_word(&self) -> WordId {
        self.open[1].last
    }

    #[inline]
    pub fn feed(&mut self, keys: &[Key<K>], visitor: &mut impl Visitor) {
        let packing = self.packing;
        for (index, key) in keys.iter().enumerate() {
            if let Some(later) = keys.get(index + 8) {
                prefetch(&self.last_seen, packing.word(later, packing.order).index());
            }
            self.close(packing.shared_words(&self.latest, key), visitor);
            self.windows += 1;
            self.latest = *key;

            let before = packing.word(key, packing.order);
            let seen = std::mem::replace(&mut self.last_seen[before.index()], self.windows);
            for open in
                self.open[..=self.depth].iter_mut().rev().take_while(|open| open.start > seen)
            {
                open.predecessors += 1;
            }
            while self.depth < packing.order && self.open[self.depth].last != WordId::EOS {
                let last = packing.word(key, self.depth);
                let has_kept_words =
                    self.open[self.depth].has_kept_words & self.plan.keeps_word(last);
                self.depth += 1;
                self.open[self.depth] = Open {
                    last,
                    has_kept_words,
                    start: self.windows,
                    weight_before: self.weight,
                    predecessors: 1,
                };
            }
            self.weight += packing.weight(key);
            visitor.predecessor(before, packing.weight(key), self.open[2].start > seen);
        }
    }

    /// Ends a partition.
    pub fn finish(&mut self, visitor: &mut impl Visitor) {
        self.close(0, visitor);
    }

    #[inline(always)]
    fn close(&mut self, keep: usize, visitor: &mut impl Visitor) {
        let first = self.first_word();
        for len in (keep.max(1) + 1..self.depth + 1).rev() {
            let open = &self.open[len];
            let count = self.weight - open.weight_before;
            let is_raw = (len >= self.raw_from) | (first == WordId::BOS);
            visitor.ngram(Ngram {
                len,
                first,
                last: open.last,
                count,
                adjusted: if is_raw { count } else { open.predecessors },
                is_kept: open.has_kept_words & self.plan.keeps_count(len, count),
            });
        }
        self.depth = self.depth.min(keep);
    }
}
