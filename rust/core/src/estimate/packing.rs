//! A window of words packed into one integer, so that sorting compares numbers.
//!
//! From the top bit down: up to `order` words, zeros if the line ends first, the word before
//! them, and the query's weight.

use super::vocabulary::Totals;
use crate::WordId;
use crate::sort::{Key, LIMBS};

/// The widths of a key's fields.
#[derive(Clone, Copy)]
pub struct Packing {
    pub limbs: usize,
    pub order: usize,
    word_bits: usize,
    /// A heavier query takes several windows.
    pub max_weight: u64,
    /// Divides by `word_bits` when followed by a shift of 16.
    reciprocal: usize,
}

impl Packing {
    pub fn new(order: usize, ids: usize, totals: &Totals) -> Self {
        let word_bits = ids.next_power_of_two().ilog2() as usize;
        let weight_bits =
            |limbs: usize| (64 * limbs).saturating_sub((order + 1) * word_bits).min(64) as u32;
        let max_weight = |limbs| u64::MAX.unbounded_shr(64 - weight_bits(limbs));
        let extra_windows = |limbs| totals.weighted_words.checked_div(max_weight(limbs));
        let fits = |&limbs: &usize| {
            extra_windows(limbs).is_some_and(|extra| extra <= totals.distinct_queries_words / 4)
        };
        let limbs = LIMBS.into_iter().find(fits).unwrap_or(LIMBS[LIMBS.len() - 1]);
        Self {
            limbs,
            order,
            word_bits,
            max_weight: max_weight(limbs),
            reciprocal: (1usize << 16).div_ceil(word_bits),
        }
    }

    /// The words of a window at `index`, counted from 0. The word before it is at `order`.
    #[inline(always)]
    pub fn word<const K: usize>(&self, key: &Key<K>, index: usize) -> WordId {
        WordId(key.field(index * self.word_bits, self.word_bits))
    }

    #[inline(always)]
    pub fn weight<const K: usize>(&self, key: &Key<K>) -> u64 {
        key.0[K - 1] & self.max_weight
    }

    /// How many first words two windows share.
    #[inline(always)]
    pub fn shared_words<const K: usize>(&self, a: &Key<K>, b: &Key<K>) -> usize {
        ((a.shared_bits(b) * self.reciprocal) >> 16).min(self.order)
    }

    /// The bits of a key that hold the window's own words.
    pub fn words_mask<const K: usize>(&self) -> Key<K> {
        let ones =
            |limb: usize| (self.order * self.word_bits).saturating_sub(64 * limb).min(64) as u32;
        Key(std::array::from_fn(|limb| !u64::MAX.unbounded_shr(ones(limb))))
    }

    /// The words of the window one place to the left.
    #[inline(always)]
    pub fn prepend<const K: usize>(&self, word: WordId, words: &Key<K>, mask: &Key<K>) -> Key<K> {
        let higher = |limb: usize| if limb == 0 { u64::from(word.0) } else { words.0[limb - 1] };
        let shifted =
            |limb: usize| higher(limb) << (64 - self.word_bits) | words.0[limb] >> self.word_bits;
        Key(std::array::from_fn(|limb| shifted(limb) & mask.0[limb]))
    }

    #[inline(always)]
    pub fn window<const K: usize>(&self, words: Key<K>, before: WordId, weight: u64) -> Key<K> {
        let mut key = words.with_field(self.order * self.word_bits, self.word_bits, before.0);
        key.0[K - 1] |= weight;
        key
    }
}
