//! What is the next word?

use super::fills::{Fills, Placed};
use super::gap::{self, Sides};
use super::score::{check_length, with_wave};
use super::state::{Context, Walker};
use super::wave::log10_product;
use crate::store::Rule;
use crate::text::as_text;
use crate::{Edges, Model, Result, WordId};

/// A text that goes on.
pub struct Opening {
    /// Canonical.
    pub text: String,
    /// With `<s>`, if that comes before it.
    pub words: Vec<WordId>,
}

impl Model {
    /// Tokenizes the text before a word. In a `chars` model, a space at its end is a token.
    #[inline]
    pub(super) fn opening(&self, text: &str, bos: bool) -> Result<Opening> {
        check_length(text)?;
        let tokenizer = self.info().tokenizer;
        Ok(with_wave(|wave| {
            let span =
                wave.push(self, tokenizer, &tokenizer.unfinished(text), Edges { bos, eos: false });
            wave.find_words(self);
            let words = wave.ids[usize::from(!bos)..].to_vec();
            Opening { text: as_text(wave.text(span)).into(), words }
        }))
    }

    /// The likeliest `k` words after `context`, which follows `<s>` if `bos`. Each score is that
    /// of the one word. The end of the query is no word.
    pub fn predict(&self, context: &str, k: usize, bos: bool) -> Result<Fills> {
        let Opening { text, words } = self.opening(context, bos)?;
        let (state, owed) = Walker::new(self).state_after(&words);
        let place = (words.len() - usize::from(bos)) as u32;
        let mut fills = Fills::new(text, Edges { bos, eos: false }, k.min(self.vocabulary_size()));
        fills.total = self.info().is_distribution().then_some(0.0);
        let mut push = |word, probability: f64| {
            fills.push([Placed::new(word, place)], log10_product(&[probability]))
        };
        let (sides, scale) = (Sides::after(state), owed * self.info().refund(words.len()));
        match &self.general {
            Some(general) => general.after(self, &words).best_words(&sides, scale, k, push),
            None => gap::best_words(self, &sides, k, |word, gain| push(word, gain * scale)),
        }
        Ok(fills)
    }

    /// Writes the probability of each word after `context`, by id. `out` is as long as the vocabulary.
    pub fn distribution(&self, context: &str, bos: bool, out: &mut [f64]) -> Result<()> {
        let (walker, words) = (Walker::new(self), self.opening(context, bos)?.words);
        let (state, owed) = walker.state_after(&words);
        distribute(walker, &state, owed * self.info().refund(words.len()), out);
        self.general.iter().for_each(|general| general.after(self, &words).mix_into(out));
        Ok(())
    }
}

/// The product of the back-offs of these contexts.
#[inline]
pub fn backoffs(contexts: &[Context]) -> f64 {
    contexts.iter().map(|context| context.backoff.get()).product()
}

/// Each word's probability after a state, times `scale`.
pub fn distribute(walker: Walker, state: &[Context], scale: f64, out: &mut [f64]) {
    let weight = scale * backoffs(state);
    for (to, unigram) in out.iter_mut().zip(walker.unigrams) {
        *to = weight * unigram.probability.get();
    }
    let kept = f64::from(walker.rule == Rule::Interpolate);
    for (index, context) in state.iter().enumerate() {
        let weight = scale * backoffs(&state[index + 1..]);
        walker.trie.for_each_share(context.block, |word, share| {
            if let Some(to) = out.get_mut(word.index()) {
                *to = kept * *to + weight * share.get();
            }
        });
    }
}
