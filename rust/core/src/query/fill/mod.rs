//! The best words for a gap, by the probability of the completed query.
//!
//! `gap` works out what does not depend on the word, `search` proposes words best first until
//! no other can win, and `judge` scores the words proposed.

mod gap;
mod judge;
mod left;
mod search;

use std::cell::RefCell;

use self::gap::Gap;
use self::judge::Judge;
use super::pattern::Pattern;
use super::score::with_wave;
use crate::text::as_text;
use crate::{Edges, Model, Result};

/// The fills of one pattern, best first. Equal scores are in the order of the vocabulary.
#[derive(Debug)]
pub struct Fills {
    /// The text left of the gap, the text right of it, and then each word.
    text: String,
    left: usize,
    right: usize,
    /// Where each word ends in `text`, and its score.
    words: Vec<(usize, f64)>,
}

impl Fills {
    /// One fill, from its [`sides`](Self::sides), word and score.
    pub fn one(left: &str, word: &str, right: &str, score: f64) -> Self {
        let text = [left, right, word].concat();
        Self {
            left: left.len(),
            right: left.len() + right.len(),
            words: vec![(text.len(), score)],
            text,
        }
    }

    /// The text before the gap and after it, each with any space beside the gap.
    pub fn sides(&self) -> (&str, &str) {
        self.text[..self.right].split_at(self.left)
    }

    /// The number of fills: `k`, unless the vocabulary is smaller.
    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The word in the gap.
    pub fn word(&self, rank: usize) -> &str {
        let start = rank.checked_sub(1).map_or(self.right, |before| self.words[before].0);
        &self.text[start..self.words[rank].0]
    }

    /// The completed query, as the tokenizer writes it.
    pub fn text(&self, rank: usize) -> String {
        let (left, right) = self.sides();
        [left, self.word(rank), right].concat()
    }

    /// The log10 probability of the completed query.
    pub fn score(&self, rank: usize) -> f64 {
        self.words[rank].1
    }
}

impl Model {
    /// The exact top `k` for a query with one `*`, such as `[download without *]`.
    pub fn fill(&self, pattern: &str, k: usize) -> Result<Fills> {
        thread_local!(static JUDGE: RefCell<Judge> = RefCell::default());
        let tokenizer = self.info().tokenizer;
        let pattern = Pattern::parse(pattern, tokenizer)?;
        let k = k.min(self.likeliest_words().len());
        let mut text = String::with_capacity(pattern.left().len() + pattern.right().len() + 16 * k);

        let (gap, left) = with_wave(|wave| {
            let left = wave.push(self, tokenizer, pattern.left(), Edges { bos: true, eos: false });
            let right =
                wave.push(self, tokenizer, pattern.right(), Edges { bos: false, eos: true });
            let (left, right) = (&wave.text(left)[..left.len as usize - 1], &wave.text(right)[1..]);
            text.push_str(&as_text(left));
            text.push_str(&as_text(right));
            let left = left.len();
            (Gap::new(self, wave), left)
        });
        let right = text.len();
        let words = JUDGE.with_borrow_mut(|judge| {
            judge.start(self, k);
            if k > 0 {
                search::search(self, &gap, judge);
            }
            let best = judge.finish().map(|(word, gain)| {
                text.push_str(&self.word(word));
                (text.len(), gap.score(gain))
            });
            best.collect()
        });
        Ok(Fills { text, left, right, words })
    }
}
