//! Scores words one by one from a state that the caller keeps, as a speech decoder does.
//!
//! Words are taken as they are, markers included, with no tokenizer.

use smallvec::SmallVec;

use super::next::backoffs;
use super::state::{Context, Walker};
use crate::store::Factor;

use crate::{Model, WordId};

/// What ARPA files write for the log of zero.
const NEVER: f64 = -99.0;

/// The last words, as far back as they can still affect a score. The default has none.
///
/// A state from one model gives meaningless scores in another.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// The latest first.
    words: SmallVec<WordId, 6>,
    contexts: Vec<Context>,
}

impl State {
    /// The ids of the words, the latest first. They decide whether two states are equal.
    pub fn words(&self) -> &[WordId] {
        &self.words
    }
}

/// One word's score.
#[derive(Clone, Copy, Debug)]
pub struct WordScore {
    /// The log10 of its probability.
    pub score: f64,
    /// The length of the longest n-gram in the model that ends with it.
    pub length: usize,
    /// Whether it is outside the vocabulary.
    pub oov: bool,
}

impl Model {
    /// The id of exactly these bytes, or that of `<unk>`.
    #[inline]
    pub fn id_of(&self, word: &[u8]) -> WordId {
        self.lexicon().id_of(word)
    }

    /// The state after `<s>`.
    pub fn opening_state(&self) -> State {
        let mut state = State::default();
        self.advance(&State::default(), WordId::BOS, &mut state);
        state
    }

    /// Scores a word after one state, and writes the state after it. The model must be a distribution.
    #[inline]
    pub fn advance(&self, from: &State, word: WordId, to: &mut State) -> WordScore {
        let walker = Walker::new(self);
        if from.contexts.len() > 1 {
            walker.prefetch(&from.contexts, word);
        }
        to.contexts.clear();
        let step = walker.step(&from.contexts, word, &mut to.contexts);
        let matters =
            |context: &Context| !context.block.is_empty() || context.backoff != Factor::ONE;
        to.contexts.truncate(to.contexts.iter().rposition(matters).map_or(0, |last| last + 1));
        to.words.clear();
        for (context, &word) in to.contexts.iter().zip([word].iter().chain(&from.words)) {
            to.words.push(word);
            // The caller will be back for the next word, after a while in its own code.
            walker.trie.prefetch_block(context.block);
        }
        let score = if step.probability > 0.0 {
            step.probability.ln() * std::f64::consts::LOG10_E
        } else {
            NEVER + backoffs(&from.contexts).log10().max(NEVER)
        };
        WordScore { score, length: step.length, oov: word == WordId::UNK }
    }
}
