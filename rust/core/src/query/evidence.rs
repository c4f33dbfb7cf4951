//! Why did this fill win? The n-grams behind it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::Fill;
use crate::WordId;
use crate::text::{BOS, EOS};

/// An n-gram that the model has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Support {
    /// With `<s>` or `</s>` if it reaches an edge.
    pub text: String,
    /// `None` in a model without counts.
    pub count: Option<u64>,
}

/// What speaks for one word of a fill. A side has nothing if the word was never seen beside it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// The word.
    pub word: String,
    /// The longest n-gram that ends with it.
    pub left: Option<Support>,
    /// The longest that starts with it.
    pub right: Option<Support>,
}

/// A completed text with its markers.
struct Line<'a> {
    words: Vec<Cow<'a, str>>,
    /// `None` for a word that the model lacks.
    ids: Vec<Option<WordId>>,
    /// The places of the words that the model chose.
    chosen: Vec<usize>,
}

impl<'a> Fill<'a> {
    fn line(self) -> Line<'a> {
        let marker = |is_there: bool, text: &'a str| is_there.then_some((text.into(), false));
        let (bos, eos) = (marker(self.fills.edges.bos, BOS), marker(self.fills.edges.eos, EOS));
        let (words, is_chosen): (Vec<_>, Vec<_>) =
            bos.into_iter().chain(self.tokens()).chain(eos).unzip();
        Line {
            ids: words.iter().map(|word| self.model.find_word(word)).collect(),
            chosen: (0..words.len()).filter(|&at| is_chosen[at]).collect(),
            words,
        }
    }

    /// How often the completed text occurred, as a whole query unless an edge is open.
    /// `None` where the model cannot know.
    pub fn count(self) -> Option<u64> {
        self.model.known_count(&self.line().ids).ok()
    }

    /// Whether the model has every n-gram of the completed text, up to its order. If not, the text
    /// is a guess from shorter ones.
    pub fn is_attested(self) -> bool {
        let ids = self.line().ids;
        let mut ngrams = ids.windows(self.model.info().order.min(ids.len()).max(1));
        ngrams.all(|ngram| self.model.listed_count(ngram).is_some())
    }

    /// The evidence for each word in the gaps.
    pub fn evidence(self) -> Vec<Evidence> {
        let (Line { words, ids, chosen }, info) = (self.line(), self.model.info());
        let support = |range: std::ops::Range<usize>| {
            let count = self.model.listed_count(ids.get(range.clone())?)?;
            let count = info.training.is_some().then_some(count);
            Some(Support { text: info.tokenizer.join(&words[range]), count })
        };
        let lengths = || (2..=info.order).rev();
        let evidence = |at: usize| Evidence {
            word: words[at].clone().into(),
            left: lengths().find_map(|length| support((at + 1).checked_sub(length)?..at + 1)),
            right: lengths().find_map(|length| support(at..at + length)),
        };
        chosen.into_iter().map(evidence).collect()
    }
}
