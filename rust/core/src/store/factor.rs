//! The numbers in a model, and the rule that combines them.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// A probability or a back-off, from 10^-134 to 10^19 or zero, as precise as an `f32`.
///
/// The sign bit is one more bit of exponent, since ARPA files hold 10^-99. Factors order as their
/// bits do, and any bits are a finite number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Factor(pub u32);

impl Factor {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(448 << 23);
    /// Lowers a bar by more than factors are rounded, so that no bound is ever too low.
    pub const SLACK: f64 = 1.0 - 1e-5;
    /// The bits of an `f64`'s fraction that are dropped.
    const DROPPED: u32 = 29;
    const SCALE: f64 = f64::from_bits((2 * 1023 - 448) << 52);

    /// The nearest factor. Only zero becomes zero.
    #[inline(always)]
    pub fn new(value: f64) -> Self {
        let bits = (value / Self::SCALE).to_bits();
        let rounded = bits.saturating_add(1 << (Self::DROPPED - 1)) >> Self::DROPPED;
        Self((rounded.min(u32::MAX.into()) as u32).max((value > 0.0).into()))
    }

    /// Never zero, which ARPA files cannot tell from a very small number.
    #[inline]
    pub fn from_log10(log: f64) -> Self {
        Self::new((log * std::f64::consts::LN_10).exp()).max(Self(1))
    }

    #[inline(always)]
    pub fn get(self) -> f64 {
        f64::from_bits(u64::from(self.0) << Self::DROPPED) * Self::SCALE
    }
}

/// How an n-gram's share combines with the lower orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// The share is added to them.
    Interpolate,
    /// The share replaces them, as in ARPA. No stored n-gram has a share of zero.
    BackOff,
}

impl Rule {
    /// The probability of a word after a context, from the share of that n-gram, the context's
    /// back-off, and the word's probability after that context less its first word.
    #[inline(always)]
    pub(crate) fn apply(self, share: Factor, backoff: Factor, lower: f64) -> f64 {
        self.add(share, backoff.get() * lower)
    }

    /// The same, once the back-off has been applied.
    #[inline(always)]
    pub(crate) fn add(self, share: Factor, backed_off: f64) -> f64 {
        match self {
            Self::Interpolate => share.get() + backed_off,
            Self::BackOff => {
                std::hint::select_unpredictable(share == Factor::ZERO, backed_off, share.get())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factors_keep_seven_digits_and_their_order() {
        let values = (-1340..190).map(|tenths| 10f64.powf(f64::from(tenths) / 10.0));
        assert!(values.clone().all(|value| (Factor::new(value).get() / value - 1.0).abs() < 6e-8));
        assert!(values.map(Factor::new).is_sorted_by(|a, b| a < b));
        assert_eq!([Factor::new(0.0), Factor::new(1.0)], [Factor::ZERO, Factor::ONE]);
        assert!(Factor::new(1e-300).get() > 0.0 && Factor(u32::MAX).get().is_finite());
    }
}
