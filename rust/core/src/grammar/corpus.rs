//! Turns counted text into a bounded sample of strings of terminals.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use twox_hash::XxHash3_64;

use super::code::{Symbol, check_weights};
use crate::error::excerpt;
use crate::{Counts, Error, Job, Result, Tokenizer};

/// The most words in a sentence. Parsing takes the cube of it.
pub const MAX_WORDS: usize = 64;

pub struct Sample {
    /// Canonical text, with its count.
    pub sentences: Vec<(String, u64)>,
    /// With repeats, those that were too long.
    pub too_long: u64,
    /// With repeats, those that found no room.
    pub left_out: u64,
}

impl Sample {
    /// The sentences of lowest hash that fit in `room` words, so their order cannot matter.
    pub fn draw(counts: &Counts, room: usize, job: &Job) -> Result<Self> {
        let (mut kept, mut held, mut bar, mut too_long) = (BinaryHeap::new(), 0, u64::MAX, 0);
        counts.for_each("sampling", job, |text, count| {
            let (hash, words) = (XxHash3_64::oneshot(text.as_bytes()), text.split(' ').count());
            if words > MAX_WORDS {
                too_long += count;
            } else if hash < bar {
                held += words;
                kept.push((hash, words, String::from(text), count));
            }
            while held > room {
                let Some((hash, words, ..)) = kept.pop() else { break };
                (held, bar) = (held - words, hash);
            }
        })?;
        let sorted = kept.into_sorted_vec().into_iter();
        let sentences = Vec::from_iter(sorted.map(|(.., text, count)| (text, count)));
        check_weights(sentences.iter().map(|it| it.1))?;
        let mut sample = Self { sentences, too_long, left_out: 0 };
        sample.left_out = counts.info().queries.saturating_sub(too_long + sample.size());
        Ok(sample)
    }

    /// The number of sentences, with repeats.
    pub fn size(&self) -> u64 {
        self.sentences.iter().map(|it| it.1).sum()
    }
}

/// Which terminal a word is.
pub struct Terminals {
    pub tokenizer: Tokenizer,
    numbers: FxHashMap<String, usize>,
    /// That of every other word.
    rest: Option<usize>,
}

impl Terminals {
    /// A terminal for each word of the sample, and those words in the terminals' order.
    pub fn of_words(sample: &Sample, tokenizer: Tokenizer) -> (Self, Vec<String>) {
        let mut words = Vec::from_iter(sample.sentences.iter().flat_map(|it| it.0.split(' ')));
        words.sort_unstable();
        words.dedup();
        let words = Vec::from_iter(words.into_iter().map(String::from));
        (Self { tokenizer, numbers: words.iter().cloned().zip(0..).collect(), rest: None }, words)
    }

    /// A terminal for each class, and one more for the words that are in none.
    pub fn of_classes(classes: &[Vec<String>], tokenizer: Tokenizer) -> Result<Self> {
        let mut this = Self { tokenizer, numbers: FxHashMap::default(), rest: Some(classes.len()) };
        for (number, class) in classes.iter().enumerate() {
            for word in class {
                if *this.numbers.entry(tokenizer.canonical(word)).or_insert(number) != number {
                    return Err(Error::Option(format!("{:?} is in two classes", excerpt(word))));
                }
            }
        }
        Ok(this)
    }

    /// `None` if a word is no terminal.
    pub fn encode(&self, canonical: &str) -> Option<Vec<Symbol>> {
        let number = |word| self.numbers.get(word).copied().or(self.rest);
        canonical.split(' ').map(|word| number(word).map(Symbol::terminal)).collect()
    }

    /// The distinct strings of terminals with their counts, sorted.
    pub fn strings(&self, sample: &Sample) -> Vec<(Vec<Symbol>, u64)> {
        let mut merged = std::collections::BTreeMap::new();
        for (text, count) in &sample.sentences {
            if let Some(string) = self.encode(text) {
                *merged.entry(string).or_default() += count;
            }
        }
        merged.into_iter().collect()
    }
}
