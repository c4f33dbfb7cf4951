//! What sets the estimators apart. All else in training is the same for each.

use serde::{Deserialize, Serialize};

use crate::store::Rule;

/// How unseen n-grams get their probability.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Smoothing {
    /// Interpolated modified Kneser-Ney (Chen and Goodman, 1998).
    #[default]
    KneserNey,
    /// Interpolated Witten-Bell: a context backs off once for each distinct word seen after it.
    WittenBell,
    /// The ratio of counts, times 0.4 for each order fallen (Brants and others, 2007).
    StupidBackoff,
    /// The plain ratio of counts.
    Mle,
}

impl Smoothing {
    pub(crate) const STUPID_BACKOFF: f64 = 0.4;

    pub(crate) fn rule(self) -> Rule {
        if self == Self::StupidBackoff { Rule::BackOff } else { Rule::Interpolate }
    }

    /// For n-grams of `length` words, with these counts of counts from 1 to 4.
    pub(crate) fn discounts(self, counts: [u64; 4], length: usize, order: usize) -> Discounts {
        match self {
            Self::KneserNey => Discounts::kneser_ney(counts),
            Self::WittenBell => Discounts { amounts: [1.0; 3], bonus: 1, ..Discounts::NONE },
            Self::StupidBackoff => {
                let fallen = Self::STUPID_BACKOFF.powi(order as i32 - length as i32);
                Discounts { fixed_scale: Some(fallen), ..Discounts::NONE }
            }
            Self::Mle => Discounts::NONE,
        }
    }
}

/// How the n-grams of one length divide their counts between themselves and the back-off.
#[derive(Clone, Copy)]
pub struct Discounts {
    /// For counts of one, two, and more.
    pub amounts: [f64; 3],
    pub is_fallback: bool,
    /// Added to each count before the discount.
    pub bonus: u64,
    /// With this, shares are multiplied by it and back-offs are 1: see `Info::refund`.
    pub fixed_scale: Option<f64>,
}

impl Discounts {
    const NONE: Self = Self { amounts: [0.0; 3], is_fallback: false, bonus: 0, fixed_scale: None };

    /// Equation 26 of Chen and Goodman (1998), unless it is undefined or not positive.
    /// A discount of zero would leave some contexts nothing for unseen words.
    pub fn kneser_ney(counts: [u64; 4]) -> Self {
        // The limit is far above any real census, and keeps the products in range.
        let t = |k: usize| u128::from(counts[k - 1].min(1 << 60));
        let discount = |k: usize| {
            let (taken, whole) = ((k as u128 + 1) * t(1) * t(k + 1), (t(1) + 2 * t(2)) * t(k));
            (k as u128 * whole > taken).then(|| k as f64 - taken as f64 / whole as f64)
        };
        match [1, 2, 3].map(discount) {
            [Some(one), Some(two), Some(more)] => Self { amounts: [one, two, more], ..Self::NONE },
            _ => Self { amounts: [0.5, 1.0, 1.5], is_fallback: true, ..Self::NONE },
        }
    }

    /// What an n-gram that is kept gives up to its context's back-off.
    #[inline(always)]
    pub fn amount(&self, count: u64) -> f64 {
        self.amounts[count.clamp(1, 3) as usize - 1]
    }
}

/// The sums over the continuations of one context.
#[derive(Clone, Copy)]
pub struct Purse {
    discounts: Discounts,
    total: u64,
    freed: f64,
}

impl Purse {
    pub fn new(discounts: Discounts) -> Self {
        Self { discounts, total: 0, freed: 0.0 }
    }

    /// Adds a continuation, and returns the mass that it keeps. A dropped one gives up all.
    #[inline(always)]
    pub fn add(&mut self, count: u64, is_kept: bool) -> f64 {
        let whole = count.saturating_add(self.discounts.bonus);
        let freed = if is_kept { self.discounts.amount(count) } else { whole as f64 };
        self.total = self.total.saturating_add(whole);
        self.freed += freed;
        whole as f64 - freed
    }

    /// What turns a mass into a share, and the context's back-off. The purse is then empty.
    #[inline(always)]
    pub fn take(&mut self) -> (f64, f64) {
        let scale = 1.0 / std::mem::take(&mut self.total) as f64;
        let freed = std::mem::take(&mut self.freed);
        self.discounts.fixed_scale.map_or((scale, freed * scale), |fixed| (scale * fixed, 1.0))
    }

    /// Empties the purse.
    #[inline(always)]
    pub fn clear(&mut self) {
        (self.total, self.freed) = (0, 0.0);
    }
}
