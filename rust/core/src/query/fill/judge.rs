//! Works out the gains of a few dozen words together, and keeps the best.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::gap::Gap;
use crate::platform::prefetch;
use crate::store::{Block, Node, Unigram};
use crate::{Model, WordId};

/// Covers the rounding of stored probabilities, so that no bound is ever too low.
const SLACK: f64 = 1.0 - 1e-5;

#[derive(Clone, Copy, Default)]
struct Candidate {
    word: WordId,
    gain: f64,
    /// The candidate's row of contexts, and how many of them are in use.
    row: usize,
    live: usize,
}

#[derive(Default)]
pub struct Judge {
    k: usize,
    /// The worst on top. Gains are positive, so they order as their bits do.
    best: BinaryHeap<(Reverse<u64>, WordId)>,
    /// A bit for each word that has been proposed.
    seen: Vec<u64>,
    proposed: Vec<WordId>,
    judged: usize,
    candidates: Vec<Candidate>,
    /// For each candidate, the n-grams that hold it and end at the current word, shortest first.
    contexts: Vec<(Block, f32)>,
}

impl Judge {
    pub fn start(&mut self, model: &Model, k: usize) {
        for word in self.proposed.drain(..) {
            self.seen[word.index() / 64] = 0;
        }
        self.seen.resize(self.seen.len().max(model.vocabulary_size().div_ceil(64)), 0);
        self.seen[0] = (1 << WordId::MARKERS) - 1;
        (self.k, self.judged) = (k, 0);
        self.best.clear();
    }

    /// No word whose gain is below this can enter the top `k`.
    #[inline]
    pub fn bar(&self) -> f64 {
        match self.best.peek() {
            Some(&(Reverse(gain), _)) if self.best.len() == self.k => f64::from_bits(gain) * SLACK,
            _ => 0.0,
        }
    }

    /// Queues a word, unless it is a marker or has been proposed before.
    #[inline]
    pub fn propose(&mut self, word: WordId) {
        let Some(bits) = self.seen.get_mut(word.index() / 64) else { return };
        let is_old = *bits >> (word.0 % 64) & 1;
        *bits |= 1 << (word.0 % 64);
        self.proposed.push(word);
        self.proposed.truncate(self.proposed.len() - is_old as usize);
    }

    /// Judges the queued words. Unless `may_precede_pair`, none was seen before the first two
    /// followers.
    pub fn judge(&mut self, model: &Model, gap: &Gap, may_precede_pair: bool) {
        let (trie, unigrams, bar) = (model.trie(), model.unigrams(), self.bar());
        let words = &self.proposed[std::mem::replace(&mut self.judged, self.proposed.len())..];
        let (width, order) = (gap.contexts.len() + 1, model.info().order);
        if self.contexts.len() < words.len() * width || self.candidates.len() < words.len() {
            self.contexts.resize(words.len() * width, Default::default());
            self.candidates.resize(words.len(), Candidate::default());
        }
        let later = |index: usize| if may_precede_pair { gap.followers[index].later } else { 1.0 };

        for &word in words {
            prefetch(unigrams, word.index());
            gap.contexts.iter().take(1).for_each(|context| trie.prefetch(context.block, word));
        }
        let (mut left, ahead) =
            (0, gap.followers.first().map_or(1.0, |first| later(0) / first.alone));
        for (index, &word) in words.iter().enumerate() {
            let (row, node) = (index * width, Unigram::node(unigrams, word));
            let (mut gain, mut live) = (f64::from(node.share), 1);
            self.contexts[row] = (node.block, node.backoff);
            for (length, context) in (1..).zip(&gap.contexts) {
                let (node, found) = if live == length {
                    trie.child(context.block, word)
                } else {
                    (Node::ABSENT, false)
                };
                gain = node.interpolate(context.backoff, gain);
                self.contexts[row + length] = (node.block, node.backoff);
                live += usize::from(found);
            }
            self.candidates[left] = Candidate { word, gain, row, live };
            left += usize::from(gain * ahead >= bar);
        }

        for (index, follower) in gap.followers.iter().enumerate() {
            for candidate in &mut self.candidates[..left] {
                candidate.live = candidate.live.min(order - 1 - index);
                for &(block, _) in &self.contexts[candidate.row..][..candidate.live] {
                    trie.prefetch(block, follower.word);
                }
            }
            for at in 0..std::mem::take(&mut left) {
                let mut candidate = self.candidates[at];
                let (mut probability, mut live) = (follower.alone, 0);
                for (length, context) in
                    self.contexts[candidate.row..][..candidate.live].iter_mut().enumerate()
                {
                    let (node, found) = if live == length {
                        trie.child(context.0, follower.word)
                    } else {
                        (Node::ABSENT, false)
                    };
                    probability = node.interpolate(context.1, probability);
                    *context = (node.block, node.backoff);
                    live += usize::from(found);
                }
                candidate.gain *= probability / follower.alone;
                candidate.live = live;
                self.candidates[left] = candidate;
                left +=
                    usize::from(candidate.gain * if live > 0 { later(index) } else { 1.0 } >= bar);
            }
        }

        for candidate in &self.candidates[..left] {
            let entry = (Reverse(candidate.gain.to_bits()), candidate.word);
            if self.best.len() < self.k {
                self.best.push(entry);
            } else if let Some(mut worst) = self.best.peek_mut().filter(|worst| entry < **worst) {
                *worst = entry;
            }
        }
    }

    /// The best words and their gains, best first.
    pub fn finish(&mut self) -> impl Iterator<Item = (WordId, f64)> + use<> {
        let best = std::mem::take(&mut self.best).into_sorted_vec();
        best.into_iter().map(|(Reverse(gain), word)| (word, f64::from_bits(gain)))
    }
}
