//! The n-grams themselves, and their raw counts.

use super::score::{check_length, with_wave};
use crate::error::excerpt;
use crate::store::{Factor, Lookup, Node, Unigram};
use crate::text::{TextBuffer, UNK, as_text};
use crate::{Edges, Error, Model, Origin, Result, WordId};

/// A context on the way to the current n-gram, and the next slot of its block to try.
struct Level {
    context: Node,
    next: usize,
}

/// A place in the walk over the n-grams of one length, which are in the file's order.
pub struct Cursor {
    /// The current n-gram.
    pub words: Vec<WordId>,
    path: Vec<Level>,
    next_word: u32,
    /// A damaged file could link to one block from many.
    steps_left: usize,
}

impl Cursor {
    pub fn new(model: &Model, length: usize) -> Self {
        Self {
            words: vec![WordId::UNK; length],
            path: Vec::new(),
            next_word: 0,
            steps_left: model.bytes(),
        }
    }

    /// Moves through up to `limit` more n-grams, and shows `each` their nodes.
    #[inline]
    pub fn visit(&mut self, model: &Model, mut limit: usize, mut each: impl FnMut(&Self, Node)) {
        let (trie, unigrams) = (model.trie(), model.unigrams());
        while limit > 0 && self.steps_left > 0 {
            self.steps_left -= 1;
            let depth = self.path.len();
            let (word, node) = match self.path.last_mut() {
                None if self.next_word as usize == unigrams.len() => return,
                None => {
                    self.next_word += 1;
                    let word = WordId(self.next_word - 1);
                    (word, Unigram::node(unigrams, word))
                }
                Some(Level { context, next }) if *next == context.block.capacity() => {
                    self.path.pop();
                    continue;
                }
                Some(Level { context: Node { block, .. }, next }) => {
                    *next += 1;
                    // The children of a hashed block are not stored in the order of its slots.
                    if block.is_hashed() && depth + 1 < self.words.len() {
                        let later = trie.node(*block, (*next + 6).min(block.capacity() - 1));
                        let mut lookup = Lookup::of(later.block);
                        trie.start(&mut lookup, WordId::UNK);
                        trie.prefetch_ahead(lookup);
                    }
                    let Some(word) = trie.word(*block, *next - 1) else { continue };
                    (word, trie.node(*block, *next - 1))
                }
            };
            self.words[depth] = word;
            if depth + 1 == self.words.len() {
                each(self, node);
                limit -= 1;
            } else if !node.block.is_empty() {
                self.path.push(Level { context: node, next: 0 });
            }
        }
    }

    /// The back-off of the current n-gram's context.
    #[inline]
    pub fn context_backoff(&self) -> Factor {
        self.path.last().map_or(Factor::ONE, |level| level.context.backoff)
    }

    pub(crate) fn count(&self, model: &Model) -> u64 {
        match self.path.last() {
            Some(level) => model.trie().count(level.context.block, level.next - 1),
            None => model.unigram_count(self.words[0]),
        }
    }
}

/// The n-grams of one length, as text with their counts if the model has any. `M` is any handle to a model.
pub struct Ngrams<M> {
    model: M,
    cursor: Cursor,
    text: TextBuffer,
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
        Ok(Self { cursor: Cursor::new(&model, length), model, text: TextBuffer::default() })
    }
}

impl<M: std::ops::Deref<Target = Model>> Iterator for Ngrams<M> {
    type Item = (String, Option<u64>);

    fn next(&mut self) -> Option<Self::Item> {
        let Self { model, cursor, text } = self;
        let mut next = None;
        cursor.visit(model, 1, |cursor, _| {
            text.truncate(0);
            model.lexicon().join(&cursor.words, text);
            next = Some((
                model.info().tokenizer.readable(&as_text(text.bytes())),
                model.info().training.is_some().then(|| cursor.count(model)),
            ));
        });
        next
    }
}

impl Model {
    /// The ids of a phrase's words, with any markers at its edges. `None` is a word not known.
    pub(crate) fn phrase(&self, phrase: &str) -> Result<Vec<Option<WordId>>> {
        check_length(phrase)?;
        let tokenizer = self.info().tokenizer;
        let parts = || {
            phrase.split(|character| tokenizer.is_space(character)).filter(|part| !part.is_empty())
        };
        let marker = |part: &str| Some(Some(tokenizer.marker(part)?));
        let mut ids: Vec<_> = parts().map_while(marker).collect();
        if parts().nth(ids.len()).is_none() {
            return Ok(ids);
        }
        let last_markers: Vec<_> = parts().rev().map_while(marker).collect();
        Ok(with_wave(|wave| {
            let span = wave.push(self, tokenizer, phrase, Edges::NONE);
            wave.find_words(self);
            let words = wave.ids[1..].iter().zip(wave.text(span).split(|&byte| byte == b' '));
            let words = words
                .map(|(&id, word)| (id != WordId::UNK || word == UNK.as_bytes()).then_some(id));
            ids.extend(words.chain(last_markers.into_iter().rev()));
            ids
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
        let words = self.phrase(phrase)?;
        if words.is_empty() {
            return Err(Error::Input("the phrase has no words".into()));
        }
        self.known_count(&words).map_err(|why| {
            Error::UnknownCount(format!("the count of {:?} is not known: {why}", excerpt(phrase)))
        })
    }

    /// The count of some words, or why it is not known.
    pub(super) fn known_count(&self, words: &[Option<WordId>]) -> Result<u64, String> {
        let (info, length) = (self.info(), words.len());
        let Some(training) = &info.training else {
            return Err("a model that was imported or mixed has no counts".into());
        };
        if !(1..=info.order).contains(&length) {
            return Err(format!("it has {length} tokens, and the model's order is {}", info.order));
        }
        if let Some(count) = self.listed_count(words) {
            return Ok(count);
        }
        let threshold = training.prune.as_ref().map_or(0, |prune| prune[length - 1]);

        if words.contains(&None) && self.is_cut() {
            Err("max_vocab may have dropped one of its words".into())
        } else if threshold > 0 {
            Err(format!("pruning dropped counts of {threshold} or less"))
        } else if info.origin == Origin::Pruned && !words.contains(&None) {
            Err("pruning may have dropped it".into())
        } else {
            Ok(0)
        }
    }

    /// The stored count of an n-gram that the model has. One that was added only as a prefix or a
    /// suffix of another has a count of zero, and is left out.
    pub(super) fn listed_count(&self, words: &[Option<WordId>]) -> Option<u64> {
        match &words.iter().copied().collect::<Option<Vec<_>>>()?[..] {
            [] => None,
            [word] => Some(self.unigram_count(*word)),
            [context @ .., last] => {
                let block = self.node(context)?.block;
                Some(self.trie().count(block, self.trie().find(block, *last)?))
                    .filter(|&count| count > 0)
            }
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
