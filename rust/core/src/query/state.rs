//! Scores one word at a time, for searches that branch.
//!
//! A *state* is the contexts that end at the last word, the shortest first. Each is a suffix of
//! the next, since a model has every suffix of its n-grams.

use super::edge::RawEdge;
use super::wave::LEAST;
use crate::platform::prefetch;
use crate::store::{Block, Factor, Lookup, Node, Rule, Trie, Unigram};
use crate::{Model, WordId};

/// An n-gram, as it bears on the next word.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    pub block: Block,
    pub backoff: Factor,
    /// Zero, unless it touches an open edge. Then this turns discounted raw counts into shares.
    pub raw_scale: f32,
}

impl Context {
    #[inline(always)]
    pub fn of(node: Node) -> Self {
        Self { block: node.block, backoff: node.backoff, raw_scale: 0.0 }
    }

    #[inline(always)]
    pub fn is_raw(&self) -> bool {
        self.raw_scale > 0.0
    }

    /// Equal for equal states, once they are settled.
    #[inline]
    pub fn key(state: &[Self]) -> Block {
        state.last().map_or(Block::NONE, |longest| longest.block)
    }
}

/// A word's probability, and the length of the longest n-gram that ends with it.
#[derive(Clone, Copy)]
pub struct Step {
    pub probability: f64,
    pub length: usize,
}

#[derive(Clone, Copy)]
pub struct Walker<'a> {
    pub model: &'a Model,
    pub trie: Trie<'a>,
    pub unigrams: &'a [Unigram],
    pub rule: Rule,
    /// The length of the longest context.
    pub reach: usize,
    edge: Option<&'a RawEdge>,
}

impl<'a> Walker<'a> {
    #[inline]
    pub fn new(model: &'a Model) -> Self {
        let (trie, unigrams, info) = (model.trie(), model.unigrams(), model.info());
        Self { model, trie, unigrams, rule: info.rule, reach: info.order - 1, edge: None }
    }

    pub fn with_edge(self, edge: Option<&'a RawEdge>) -> Self {
        Self { edge, ..self }
    }

    pub fn edge(self) -> Option<&'a RawEdge> {
        self.edge
    }

    #[inline(always)]
    pub fn unigram(&self, word: WordId) -> Node {
        Unigram::node(self.unigrams, word)
    }

    /// Starts the loads that [`step`](Self::step) will need.
    #[inline(always)]
    pub fn prefetch(&self, state: &[Context], word: WordId) {
        prefetch(self.unigrams, word.index());
        state.iter().for_each(|context| self.trie.start(&mut Lookup::of(context.block), word));
    }

    /// The share of a slot in the context of this length.
    #[inline(always)]
    pub fn share(&self, context: &Context, length: usize, slot: usize) -> f64 {
        match self.edge {
            Some(edge) if context.is_raw() => edge.share(self.trie, context, length, slot),
            _ => self.trie.node(context.block, slot).share.get(),
        }
    }

    /// Appends the state after `word` to `out`. The probability is as stored: see `Info::refund`.
    #[inline(always)]
    pub fn step(&self, state: &[Context], word: WordId, out: &mut Vec<Context>) -> Step {
        let (start, node) = (out.len(), self.unigram(word));
        let (mut probability, mut length) = (node.share.get(), 1);
        out.push(Context::of(node));
        for context in state {
            let Some(slot) = self.trie.find(context.block, word) else { break };
            let node = self.trie.node(context.block, slot);
            if let Some(edge) = self.edge.filter(|_| context.is_raw()) {
                probability = edge.share(self.trie, context, length, slot)
                    + context.backoff.get() * probability;
                out.push(edge.context(
                    self.trie,
                    node,
                    length + 1,
                    self.trie.count(context.block, slot),
                ));
            } else {
                probability = self.rule.apply(node.share, context.backoff, probability);
                out.push(Context::of(node));
            }
            length += 1;
        }
        for context in &state[length - 1..] {
            probability *= context.backoff.get();
        }
        out.truncate(start + length.min(self.reach));
        if self.rule == Rule::BackOff {
            probability = probability.max(LEAST);
        }
        Step { probability, length }
    }

    /// The same for the first word after an open edge.
    #[inline]
    pub fn first_step(&self, word: WordId, out: &mut Vec<Context>) -> Step {
        let Some(edge) = self.edge else { return self.step(&[], word, out) };
        let count = self.model.unigram_count(word);
        out.push(edge.first_context(self.trie, word, self.unigram(word), count));
        Step { probability: edge.probability(count), length: 1 }
    }

    /// Drops the contexts, from `start` on, that nothing continues. Returns their back-offs, which
    /// any next word must pay.
    #[inline(always)]
    pub fn settle(state: &mut Vec<Context>, start: usize) -> f64 {
        let mut owed = 1.0;
        while let Some(last) = state[start..].last().filter(|last| last.block.is_empty()) {
            owed *= last.backoff.get();
            state.pop();
        }
        owed
    }

    /// The settled state after some words, and what the next word owes.
    #[inline]
    pub fn state_after(&self, words: &[WordId]) -> (Vec<Context>, f64) {
        let suffixes = (1..=words.len().min(self.reach)).map(|len| &words[words.len() - len..]);
        let mut state = Vec::with_capacity(self.reach);
        state.extend(suffixes.map_while(|suffix| self.model.node(suffix)).map(Context::of));
        let owed = Self::settle(&mut state, 0);
        (state, owed)
    }
}
