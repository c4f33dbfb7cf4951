//! What a model says about itself. None of it depends on the machine or the time.

use serde::{Deserialize, Serialize};

use super::Rule;
use crate::{Generalization, Intake, LabelsInfo, MAX_ORDER, Smoothing, Tokenizer, Weights};

/// What a model is, and how it was made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Info {
    /// The length of the longest n-grams.
    pub order: usize,
    /// Applied to all text that the model is given.
    pub tokenizer: Tokenizer,
    /// The last step that made the model.
    pub origin: Origin,
    /// The number of n-grams of each order.
    pub ngrams: Vec<u64>,
    /// Only a model that has this has counts.
    #[serde(flatten)]
    pub training: Option<Training>,
    /// The weights of the models that it was mixed from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mix_weights: Vec<f64>,
    /// How its numbers combine.
    pub rule: Rule,
    /// The most that the back-offs before one word multiply to, and at least 1.
    pub max_backoff: f64,
    /// Bounds every probability. It is 1 unless the model was imported and does not sum to 1.
    pub max_probability: f64,
    /// What it learnt beyond its n-grams.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generalization: Option<Generalization>,
    /// The classes that patterns can name.
    #[serde(flatten)]
    pub labels: LabelsInfo,
}

/// Where a model came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// From text.
    Trained,
    /// From an ARPA file.
    Arpa,
    /// From other models, by interpolation.
    Mixed,
    /// From another model, by relative entropy.
    Pruned,
}

/// The options and the totals of training.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Training {
    /// The estimator.
    pub smoothing: Smoothing,
    /// What a query's count was worth.
    pub weights: Weights,
    /// The pruning threshold of each order.
    pub prune: Option<Vec<u64>>,
    /// The limit on the vocabulary, markers aside.
    pub max_vocab: Option<usize>,
    /// The total weight read, before `weights` applied.
    pub queries: u64,
    /// The number of different queries.
    pub distinct_queries: u64,
    /// The words trained on, after `weights` applied.
    pub words: u64,
    /// The columns that were read, and what was skipped.
    #[serde(flatten)]
    pub intake: Intake,
    /// Kneser-Ney's three discounts for each order. Other estimators have none.
    pub discounts: Vec<[f64; 3]>,
    /// The orders whose counts gave no usable discounts.
    pub fallback_orders: Vec<usize>,
    /// For each order, before pruning.
    pub counts_of_counts: Vec<CountsOfCounts>,
}

/// How many n-grams of one order have a count of 1, 2, 3 and 4.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct CountsOfCounts {
    pub adjusted: [u64; 4],
    pub raw: [u64; 4],
}

impl Info {
    /// Whether every list has an entry for each order.
    pub(super) fn is_consistent(&self) -> bool {
        let agrees = |training: &Training| {
            training.prune.as_ref().is_none_or(|prune| prune.len() == self.order)
                && training.counts_of_counts.len() == self.order
        };
        (1..=MAX_ORDER).contains(&self.order)
            && self.ngrams.len() == self.order
            && self.max_backoff >= 1.0
            && self.training.as_ref().is_none_or(agrees)
    }

    /// The estimator, if the model was trained here.
    #[inline]
    pub fn smoothing(&self) -> Option<Smoothing> {
        self.training.as_ref().map(|training| training.smoothing)
    }

    /// Whether the scores are probabilities.
    #[inline]
    pub fn is_distribution(&self) -> bool {
        self.smoothing() != Some(Smoothing::StupidBackoff)
    }

    /// Refuses a model whose scores are no probabilities. `purpose` completes "so it cannot".
    pub(crate) fn require_distribution(&self, purpose: &str) -> crate::Result<()> {
        if self.is_distribution() {
            return Ok(());
        }
        Err(crate::Error::Option(format!(
            "stupid back-off gives scores that do not sum to 1, so it cannot {purpose}: train with another smoothing"
        )))
    }

    /// Refuses a model that has more than n-grams. `purpose` completes "so it cannot".
    pub fn require_plain(&self, purpose: &str) -> crate::Result<()> {
        if self.generalization.is_none() && self.labels == LabelsInfo::default() {
            return Ok(());
        }
        Err(crate::Error::Option(format!(
            "the model is generalised or has tags or concepts, so it cannot {purpose} without loss: take its n-grams alone with model.plain(), or with ngramx convert --no-generalize"
        )))
    }

    /// What a word's stored probability is multiplied by, when `before` tokens precede it.
    ///
    /// Stupid back-off pays for each order that it falls, even from a context that was never seen.
    /// So its n-grams are stored as if they had fallen from the top, which a word near the start
    /// of a text has not.
    #[inline]
    pub(crate) fn refund(&self, before: usize) -> f64 {
        if self.is_distribution() {
            return 1.0;
        }
        Smoothing::STUPID_BACKOFF.powi(before.min(self.order - 1) as i32 + 1 - self.order as i32)
    }
}
