//! The choices that decide what a model is.

use serde::{Deserialize, Serialize};

use super::Smoothing;
use crate::{Error, Result, Tokenizer};

/// The highest order.
pub const MAX_ORDER: usize = 32;

/// What a query's total count is worth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Weights {
    /// That many copies, for modelling traffic.
    #[default]
    Count,
    /// 1 + log2 of the count, rounded.
    Log,
    /// One copy, for modelling new queries.
    Once,
}

impl Weights {
    #[inline]
    pub(crate) fn of(self, count: u64) -> u64 {
        match self {
            Self::Count => count,
            // Rounds log2 without floats, which could differ between a cluster's machines.
            Self::Log => 1 + u64::from(u128::from(count).pow(2).ilog2().div_ceil(2)),
            Self::Once => 1,
        }
    }
}

/// The settings of [`train`](crate::train).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
    /// The length of the longest n-grams, from 1 to [`MAX_ORDER`].
    pub order: usize,
    /// `None` takes the tokenizer of any counts among the sources, or else the default.
    pub tokenizer: Option<Tokenizer>,
    /// The estimator.
    pub smoothing: Smoothing,
    /// What a query's count is worth.
    pub weights: Weights,
    /// By order, the count at or below which an n-gram is dropped. The last value repeats.
    pub prune: Option<Vec<u64>>,
    /// Keeps this many of the commonest words, and drops the n-grams with any other.
    pub max_vocab: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            order: 5,
            tokenizer: None,
            smoothing: Smoothing::default(),
            weights: Weights::default(),
            prune: None,
            max_vocab: None,
        }
    }
}

impl Options {
    /// The same options with a threshold for every order, or why they cannot be used.
    pub fn checked(&self) -> Result<Self> {
        let Self { order, max_vocab, .. } = *self;
        let mut prune = self.prune.clone().unwrap_or_default();
        let cause = if !(1..=MAX_ORDER).contains(&order) {
            format!("order must be from 1 to {MAX_ORDER}, not {order}")
        } else if max_vocab == Some(0) {
            "max_vocab must be at least 1".into()
        } else if prune.len() > order {
            format!("prune has {} thresholds, but the order is {order}", prune.len())
        } else if !prune.is_sorted() {
            format!("prune must not fall from one order to the next, as {prune:?} does")
        } else {
            let last = prune.last().copied().unwrap_or(0);
            prune.resize(order, last);
            return Ok(Self { prune: (last > 0).then_some(prune), ..self.clone() });
        };
        Err(Error::Option(cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn log_weights_round_to_the_nearest() {
        for count in (1..5000).chain([1 << 40, u64::MAX]) {
            assert_eq!(Weights::Log.of(count), 1 + (count as f64).log2().round() as u64);
        }
    }
}
