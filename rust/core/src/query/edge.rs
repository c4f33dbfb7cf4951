//! What is likely where anything may have come before?
//!
//! Kneser-Ney's lower orders count distinct predecessors, not uses. So the n-grams that touch an
//! open left edge are estimated from raw counts, as a top order would be.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::state::Context;
use crate::estimate::Discounts;
use crate::store::{Factor, Node, Trie};
use crate::{Model, Smoothing, WordId};

pub struct RawEdge {
    /// By length less one, for each order below the top.
    discounts: Vec<Discounts>,
    /// For unigrams: one over all the tokens, and what each word gets of the discounted mass.
    scale: f64,
    uniform: f64,
    /// By word, the bits of its back-off once that has been worked out, which reads its whole block.
    backoffs: Vec<AtomicU32>,
}

impl RawEdge {
    /// `None` if the model has no raw counts, or was estimated from them anyway.
    pub fn of(model: &Model) -> Option<&Self> {
        model.raw_edge.get_or_init(|| Self::new(model)).as_ref()
    }

    fn new(model: &Model) -> Option<Self> {
        let info = model.info();
        let training = info.training.as_ref().filter(|it| it.smoothing == Smoothing::KneserNey)?;
        let lower = &training.counts_of_counts[..info.order - 1];
        let discounts =
            Vec::from_iter(lower.iter().map(|counts| Discounts::kneser_ney(counts.raw)));
        let total = training.words.saturating_add(model.unigram_count(WordId::EOS));
        let counts = model.unigram_counts().iter().enumerate();
        let counts = counts.filter(|&(id, &count)| id != WordId::BOS.index() && count > 0);
        let freed = freed(discounts.first()?, total, counts.map(|(_, &count)| count));
        let uniform = freed / (model.vocabulary_size() - 1) as f64;
        Some(Self {
            discounts,
            scale: 1.0 / total as f64,
            uniform,
            backoffs: (0..model.vocabulary_size()).map(|_| AtomicU32::new(0)).collect(),
        })
    }

    /// Of a first word with this count. It never rises with the word's id.
    pub fn probability(&self, count: u64) -> f64 {
        ((count as f64 - self.discounts[0].amount(count)).max(0.0) + self.uniform) * self.scale
    }

    /// The context for a first word.
    #[inline]
    pub fn first_context(&self, trie: Trie, word: WordId, node: Node, count: u64) -> Context {
        let Some(known) = self.backoffs.get(word.index()) else { return Context::of(node) };
        match known.load(Relaxed) {
            0 => {
                let context = self.context(trie, node, 1, count);
                known.store(if context.is_raw() { context.backoff.0 } else { 0 }, Relaxed);
                context
            }
            bits => Context {
                block: node.block,
                backoff: Factor(bits),
                raw_scale: (1.0 / count as f64) as f32,
            },
        }
    }

    /// The context for an n-gram of `length` words that touches the edge.
    pub fn context(&self, trie: Trie, node: Node, length: usize, count: u64) -> Context {
        let Some(discounts) = self.discounts.get(length).filter(|_| count > 0) else {
            return Context::of(node);
        };
        // Some token followed every use of it, so its count is also its continuations' total.
        let counts = trie.children(node.block).map(|(slot, _)| trie.count(node.block, slot));
        let backoff = Factor::new(freed(discounts, count, counts) / count as f64);

        Context { block: node.block, backoff, raw_scale: (1.0 / count as f64) as f32 }
    }

    #[inline]
    pub fn share(&self, trie: Trie, context: &Context, length: usize, slot: usize) -> f64 {
        let count = trie.count(context.block, slot);
        (count as f64 - self.discounts[length].amount(count)).max(0.0)
            * f64::from(context.raw_scale)
    }
}

/// The discounts of the counts that were kept, and all of those that were pruned.
fn freed(discounts: &Discounts, total: u64, kept: impl Iterator<Item = u64>) -> f64 {
    let (mut dropped, mut by_count) = (total, [0u64; 4]);
    for count in kept {
        dropped = dropped.saturating_sub(count);
        by_count[count.min(3) as usize] += 1;
    }
    dropped as f64
        + (1..=3).map(|count| by_count[count] as f64 * discounts.amount(count as u64)).sum::<f64>()
}
