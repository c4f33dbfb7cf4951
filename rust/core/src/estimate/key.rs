//! A window of words packed into one integer, so that sorting compares numbers.
//!
//! From the top bit down: up to `order` words, zeros if the line ends first, the word before
//! them, and the query's weight.

use std::cmp::Ordering;

use bytemuck::{Pod, Zeroable};

use super::vocabulary::Totals;
use crate::WordId;

/// An integer of `K` limbs, the highest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Key<const K: usize>(pub [u64; K]);

impl<const K: usize> Key<K> {
    pub const ZERO: Self = Self([0; K]);

    #[inline(always)]
    fn pair(&self, limb: usize) -> u128 {
        u128::from(self.0[limb]) << 64 | u128::from(self.0[limb + 1])
    }

    /// The first of two limbs that hold a field, and the bits in them below it.
    #[inline(always)]
    fn locate(start: usize, bits: usize) -> (usize, usize) {
        let limb = (start / 64).min(K - 2);
        (limb, 128 - (start - 64 * limb) - bits)
    }

    /// The `bits` bits that begin `start` bits from the top.
    #[inline(always)]
    fn field(&self, start: usize, bits: usize) -> u32 {
        let (limb, below) = Self::locate(start, bits);
        (self.pair(limb) >> below) as u32 & u32::MAX >> (32 - bits)
    }

    #[inline(always)]
    fn with_field(mut self, start: usize, bits: usize, value: u32) -> Self {
        let (limb, below) = Self::locate(start, bits);
        let placed = u128::from(value) << below;
        self.0[limb] |= (placed >> 64) as u64;
        self.0[limb + 1] |= placed as u64;
        self
    }

    /// How many of the top bits are the same in both.
    #[inline(always)]
    fn shared_bits(&self, other: &Self) -> usize {
        let limb = (0..K - 2).find(|&limb| self.0[limb] != other.0[limb]).unwrap_or(K - 2);
        64 * limb + (self.pair(limb) ^ other.pair(limb)).leading_zeros() as usize
    }
}

impl<const K: usize> Ord for Key<K> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        self.pair(0).cmp(&other.pair(0)).then_with(|| self.0[2..].cmp(&other.0[2..]))
    }
}

impl<const K: usize> PartialOrd for Key<K> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    /// Sorting calls this, and it must compile without branches.
    #[inline(always)]
    fn lt(&self, other: &Self) -> bool {
        let less = |lower, limb: usize| {
            (self.0[limb] < other.0[limb]) | (self.0[limb] == other.0[limb]) & lower
        };
        if K == 2 { self.pair(0) < other.pair(0) } else { (0..K).rev().fold(false, less) }
    }
}

/// Calls a function that is generic over the limbs, with as many as a packing needs.
macro_rules! with_key_size {
    ($packing:expr, $function:ident($($argument:expr),*)) => {
        match $packing.limbs {
            2 => $function::<2>($($argument),*),
            3 => $function::<3>($($argument),*),
            5 => $function::<5>($($argument),*),
            9 => $function::<9>($($argument),*),
            _ => $function::<18>($($argument),*),
        }
    };
}
pub(crate) use with_key_size;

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
        let limbs = [2, 3, 5, 9].into_iter().find(fits).unwrap_or(18);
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
