//! An integer of any width, which sorts without branches.

use std::cmp::Ordering;

use bytemuck::{Pod, Zeroable};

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
    pub fn field(&self, start: usize, bits: usize) -> u32 {
        let (limb, below) = Self::locate(start, bits);
        (self.pair(limb) >> below) as u32 & u32::MAX >> (32 - bits)
    }

    #[inline(always)]
    pub fn with_field(mut self, start: usize, bits: usize, value: u32) -> Self {
        let (limb, below) = Self::locate(start, bits);
        let placed = u128::from(value) << below;
        self.0[limb] |= (placed >> 64) as u64;
        self.0[limb + 1] |= placed as u64;
        self
    }

    /// How many of the top bits are the same in both.
    #[inline(always)]
    pub fn shared_bits(&self, other: &Self) -> usize {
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

/// The widths that keys come in.
pub const LIMBS: [usize; 5] = [2, 3, 5, 9, 18];

pub fn limbs_for(bits: usize) -> usize {
    LIMBS.into_iter().find(|limbs| 64 * limbs >= bits).expect("the widest holds 32 words and more")
}

/// Calls a function that is generic over the limbs, with one of [`LIMBS`].
macro_rules! with_limbs {
    ($limbs:expr, $function:ident($($argument:expr),*)) => {
        match $limbs {
            2 => $function::<2>($($argument),*),
            3 => $function::<3>($($argument),*),
            5 => $function::<5>($($argument),*),
            9 => $function::<9>($($argument),*),
            _ => $function::<18>($($argument),*),
        }
    };
}
pub(crate) use with_limbs;
