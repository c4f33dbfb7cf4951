//! The n-grams themselves, and their raw counts.

use super::score::{check_length, with_wave};
use crate::error::excerpt;
use crate::store::{Block, Node, Unigram};
use crate::text::{BOS, EOS, UNK, as_text};
use crate::{Edges, Error, Model, Result, WordId};

/// A place in the walk over the n-grams of one length, which are in the file's order.
pub struct Cursor {
    /// The current n-gram.
    pub words: Vec<WordId>,
    /// For each word after the first: its block, and the next slot to try.
    path: Vec<(Block, usize)>,
    length: usize,
    next_word: u32,
    /// A damaged file could link to one block from many.
    steps_left: usize,
}

impl Cursor {
    pub fn new(model: &Model, length: usize) -> Self {
        Self {
            words: vec![WordId::UNK; length],
            path: Vec::new(),
            length,
            next_word: 0,
            steps_left: model.bytes(),
        }
    }

    /// Moves to the next n-gram, and returns its node.
    #[inline]
    pub fn advance(&mut self, model: &Model) -> Option<Node> {
        let trie = model.trie();
        loop {
            self.steps_left = self.steps_left.checked_sub(1)?;
            let depth = self.path.len();
            let (word, node) = match self.path.last_mut() {
                None if self.next_word as usize == model.vocabulary_size() => return None,
                None => {
                    self.next_word += 1;
                    let word = WordId(self.next_word - 1);
                    (word, Unigram::node(model.unigrams(), word))
                }
                Some((block, next)) if *next == block.capacity() => {
                    self.path.pop();
                    continue;
                }
                Some((block, next)) => {
                    *next += 1;
                    let Some(word) = trie.word(*block, *next - 1) else { continue };
                    (word, trie.node(*block, *next - 1))
                }
            };
            self.words[depth] = word;
            if depth + 1 == self.length {
                return Some(node);
            }
            if !node.block.is_empty() {
                self.path.push((node.block, 0));
            }
        }
    }

    fn count(&self, model: &Model) -> u64 {
        match self.path.last() {
            Some(&(block, next)) => model.trie().count(block, next - 1),
            None => model.unigram_count(self.words[0]),
        }
    }
}

/// The n-grams of one length, as text with their counts. `M` is any handle to a model.
pub struct Ngrams<M> {
    model: M,
    cursor: Cursor,
}

impl<M: std::ops::Deref<Target = Model>> Ngrams<M> {
    /// Takes constant memory, and time in proportion to the n-grams up to this length.
    pub fn new(model: M, length: usize) -> Result<Self> {
        let order = model.info().order;
        if !(1..=order).contains(&length) {
            return Err(Error::Option(format!(
                "order must be from 1 to this model's {order}, not {length}"
            )));
        }
        Ok(Self { cursor: Cursor::new(&model, length), model })
    }
}

impl<M: std::ops::Deref<Target = Model>> Iterator for Ngrams<M> {
    type Item = (String, u64);

    fn next(&mut self) -> Option<Self::Item> {
        self.cursor.advance(&self.model)?;
        let mut text = Vec::new();
        self.model.lexicon().join(&self.cursor.words, &mut text);
        Some((as_text(&text).into_owned(), self.cursor.count(&self.model)))
    }
}

impl Model {
    /// The ids of a phrase's words, with any markers at its edges. `None` is a word not known.
    fn phrase(&self, phrase: &str) -> Result<Vec<Option<WordId>>> {
        check_length(phrase)?;
        let tokenizer = self.info().tokenizer;
        let mut parts =
            phrase.split(|character| tokenizer.is_space(character)).filter(|part| !part.is_empty());
        let (first, last) = (parts.next(), parts.next_back());
        let (bos, eos) = (first == Some(BOS), last.or(first) == Some(EOS));
        Ok(with_wave(|wave| {
            let span = wave.push(self, tokenizer, phrase, Edges::NONE);
            wave.find_words(self);
            let words = wave.ids[1..].iter().zip(wave.text(span).split(|&byte| byte == b' '));
            let words = words
                .map(|(&id, word)| (id != WordId::UNK || word == UNK.as_bytes()).then_some(id));
            let marker = |is_there: bool, id| is_there.then_some(Some(id));
            marker(bos, WordId::BOS)
                .into_iter()
                .chain(words)
                .chain(marker(eos, WordId::EOS))
                .collect()
        }))
    }

    /// The id of the one word that the tokenizer makes of `text`, if the model has it.
    pub fn word_id(&self, text: &str) -> Option<WordId> {
        match self.phrase(text).ok()?[..] {
            [word] => word,
            _ => None,
        }
    }

    /// How often a phrase occurred. `<s>` and `</s>` tie it to a query's start and end.
    ///
    /// Zero means that it is known not to have occurred. Where the model cannot know, this fails.
    pub fn count(&self, phrase: &str) -> Result<u64> {
        let (words, info) = (self.phrase(phrase)?, self.info());
        let unknown = |why: String| {
            Err(Error::UnknownCount(format!(
                "the count of {:?} is not known: {why}",
                excerpt(phrase)
            )))
        };
        if words.is_empty() {
            return Err(Error::Input("the phrase has no words".into()));
        }
        if words.len() > info.order {
            return unknown(format!(
                "it has {} tokens, and the model's order is {}",
                words.len(),
                info.order
            ));
        }
        let known: Option<Vec<WordId>> = words.iter().copied().collect();
        if let Some(count) = known.as_deref().and_then(|words| self.stored_count(words)) {
            return Ok(count);
        }
        let threshold = info.prune.as_ref().map_or(0, |prune| prune[words.len() - 1]);
        if known.is_none() && info.max_vocab == Some(self.vocabulary_size() - WordId::MARKERS) {
            unknown("max_vocab may have dropped one of its words".into())
        } else if threshold > 0 {
            unknown(format!("pruning dropped counts of {threshold} or less"))
        } else {
            Ok(0)
        }
    }

    fn stored_count(&self, words: &[WordId]) -> Option<u64> {
        match words {
            [context @ .., last] if !context.is_empty() => {
                let block = self.node(context)?.block;
                Some(self.trie().count(block, self.trie().find(block, *last)?))
            }
            _ => Some(self.unigram_count(*words.first()?)),
        }
    }

    /// The node of an n-gram that the model has.
    #[inline]
    pub(super) fn node(&self, words: &[WordId]) -> Option<Node> {
        let (trie, (first, rest)) = (self.trie(), words.split_first()?);
        let step =
            |node: Node, word: &WordId| Some(trie.node(node.block, trie.find(node.block, *word)?));
        rest.iter().try_fold(Unigram::node(self.unigrams(), *first), step)
    }
}
