//! The probability of a text.

use std::cell::RefCell;

use super::wave::{Wave, log10_product};
use crate::error::excerpt;
use crate::source::too_long;
use crate::text::{EOS, as_text};
use crate::{Error, MAX_LINE, Model, Result, Tokenizer, WordId};

/// Which sentence markers surround a text.
#[derive(Clone, Copy, Debug)]
pub struct Edges {
    /// The text follows `<s>`.
    pub bos: bool,
    /// `</s>` follows the text, and is scored.
    pub eos: bool,
}

impl Edges {
    /// A whole query.
    pub const BOTH: Self = Self { bos: true, eos: true };
    /// A phrase from anywhere.
    pub const NONE: Self = Self { bos: false, eos: false };

    /// A line's first token.
    #[inline]
    pub(crate) fn opener(self) -> WordId {
        if self.bos { WordId::BOS } else { WordId::NOTHING }
    }
}

/// One token's part in a score.
#[derive(Clone, Debug, PartialEq)]
pub struct TokenScore {
    /// As the tokenizer gave it.
    pub word: String,
    /// The log10 of its probability after the words before it.
    pub score: f64,
    /// The length of the longest n-gram in the model that ends with it.
    pub length: usize,
    /// Whether it is outside the vocabulary.
    pub oov: bool,
}

/// Lends the thread's empty wave, so that a call allocates nothing.
#[inline]
pub fn with_wave<T>(work: impl FnOnce(&mut Wave) -> T) -> T {
    thread_local!(static WAVE: RefCell<Wave> = RefCell::default());
    WAVE.with_borrow_mut(|wave| {
        wave.clear();
        work(wave)
    })
}

#[inline]
pub fn check_length(text: &str) -> Result<()> {
    if text.len() > MAX_LINE {
        return Err(Error::Input(format!("the text {:?} is {}", excerpt(text), too_long())));
    }
    Ok(())
}

impl Model {
    /// The log10 probability of a text.
    pub fn score(&self, text: &str, edges: Edges) -> Result<f64> {
        self.score_as(self.info().tokenizer, text, edges)
    }

    /// The same under another tokenizer than the model's own.
    pub fn score_as(&self, tokenizer: Tokenizer, text: &str, edges: Edges) -> Result<f64> {
        check_length(text)?;
        Ok(with_wave(|wave| {
            wave.push(self, tokenizer, text, edges);
            wave.score(self);
            log10_product(&wave.probabilities[1..wave.ids.len()])
        }))
    }

    /// The same for many texts on this thread, faster than one by one.
    pub fn score_batch<'a>(
        &self,
        texts: impl IntoIterator<Item = &'a str>,
        edges: Edges,
    ) -> Result<Vec<f64>> {
        self.measure_each(texts, edges, log10_product)
    }

    /// The perplexity of each whole query, or NaN for one with no words.
    pub fn perplexity_batch<'a>(
        &self,
        texts: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<f64>> {
        self.info().require_distribution("have a perplexity")?;
        self.measure_each(texts, Edges::BOTH, |probabilities| match probabilities.len() {
            1 => f64::NAN,
            tokens => 10f64.powf(-log10_product(probabilities) / tokens as f64),
        })
    }

    /// `measure` is given the probabilities of a text's tokens.
    #[inline]
    fn measure_each<'a>(
        &self,
        texts: impl IntoIterator<Item = &'a str>,
        edges: Edges,
        measure: impl Fn(&[f64]) -> f64,
    ) -> Result<Vec<f64>> {
        let texts = texts.into_iter();
        let mut scores = Vec::with_capacity(texts.size_hint().0);
        with_wave(|wave| {
            let mut finish = |wave: &mut Wave| {
                wave.score(self);
                scores.extend(wave.lines().map(|line| measure(&wave.probabilities[line])));
                wave.clear();
            };
            for text in texts {
                check_length(text)?;
                wave.push(self, self.info().tokenizer, text, edges);
                if wave.is_full() {
                    finish(wave);
                }
            }
            finish(wave);
            Ok(())
        })?;
        Ok(scores)
    }

    /// The score of each token, `</s>` included.
    pub fn explain(&self, text: &str, edges: Edges) -> Result<Vec<TokenScore>> {
        check_length(text)?;
        Ok(with_wave(|wave| {
            let span = wave.push(self, self.info().tokenizer, text, edges);
            wave.score(self);
            let text = as_text(wave.text(span));
            let words = text.split_terminator(' ').chain([EOS]);
            let token = |(at, word): (usize, &str)| TokenScore {
                word: word.into(),
                score: log10_product(&wave.probabilities[at..=at]),
                length: wave.lengths[at].into(),
                oov: wave.ids[at] == WordId::UNK,
            };
            (1..wave.ids.len()).zip(words).map(token).collect()
        }))
    }
}
