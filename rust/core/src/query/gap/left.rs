//! Every word, by falling probability after the left side of a gap.

use super::judge::Judge;
use super::sides::Sides;
use crate::Model;
use crate::query::state::Context;
use crate::store::{Ranked, Trie};

/// The continuations of one context, by falling share.
struct Continuations {
    context: Context,
    next: usize,
    len: usize,
}

impl Continuations {
    fn left(&self) -> usize {
        self.len - self.next
    }

    /// The largest share in the list, after `skip` more have gone.
    fn share(&self, trie: Trie, skip: usize) -> f64 {
        let block = self.context.block;
        if skip < self.left() {
            trie.node(block, trie.ranked(block, self.next + skip)).share.get()
        } else {
            0.0
        }
    }

    fn propose(&mut self, trie: Trie, amount: usize, judge: &mut Judge) {
        let (block, ranks) = (self.context.block, self.next..self.len.min(self.next + amount));
        (ranks.start..=ranks.end)
            .for_each(|rank| trie.prefetch_slot(block, trie.ranked(block, rank)));
        self.next = ranks.end;
        ranks
            .filter_map(|rank| trie.word(block, trie.ranked(block, rank)))
            .for_each(|word| judge.propose(word));
    }
}

/// One context's list by its index, or else the list of all words.
pub type List = Option<usize>;

pub struct LeftSide<'a> {
    trie: Trie<'a>,
    words: &'a [Ranked],
    contexts: Vec<Continuations>,
}

impl<'a> LeftSide<'a> {
    /// The list of the words seen after the last word of the left side.
    pub const ATTESTED: List = Some(0);

    pub fn new(model: &'a Model, sides: &Sides, judge: &mut Judge) -> Self {
        let trie = model.trie();
        if sides.is_at_start {
            return Self { trie, words: model.openers(), contexts: Vec::new() };
        }
        let open = |&context: &Context| {
            let mut list = Continuations { context, next: 0, len: trie.len(context.block) };
            // A short list is not sorted, so it goes at once.
            if !context.block.is_hashed() {
                list.propose(trie, list.len, judge);
            }
            list
        };
        Self {
            trie,
            words: model.likeliest_words(),
            contexts: sides.contexts.iter().map(open).collect(),
        }
    }

    /// A bound on the probability of any word, after `skip` more have gone from every list, and
    /// the list that adds most to it.
    pub fn bound(&self, skip: usize) -> (f64, List) {
        let first = self.words.get(skip).map_or(0.0, |next| next.joint.get());
        let (mut bound, mut largest, mut list) = (first, first, None);
        for (index, continuations) in self.contexts.iter().enumerate() {
            let (share, backoff) =
                (continuations.share(self.trie, skip), continuations.context.backoff.get());
            (bound, largest) = (share + backoff * bound, backoff * largest);
            if share > largest {
                (largest, list) = (share, Some(index));
            }
        }
        // Once every word has been proposed, the other lists hold nothing new.
        (if self.words.is_empty() { 0.0 } else { bound }, list)
    }

    /// The words still in the list [`ATTESTED`](Self::ATTESTED).
    pub fn attested(&self) -> usize {
        self.contexts.first().map_or(0, Continuations::left)
    }

    pub fn propose(&mut self, list: List, amount: usize, judge: &mut Judge) {
        if let Some(index) = list {
            return self.contexts[index].propose(self.trie, amount, judge);
        }
        let taken = self.words.split_off(..amount.min(self.words.len())).unwrap_or_default();
        taken.iter().for_each(|next| judge.propose(next.word));
    }
}
