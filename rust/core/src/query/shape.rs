//! Which words have this shape?

use memchr::memmem;

use crate::text::{TextBuffer, as_text};
use crate::{Model, Tokenizer, WordId};

/// Pieces of a word, in order, with any characters between them. One piece is a whole word.
pub struct Shape(Vec<String>);

impl Shape {
    /// Normalises the pieces. `None` if they could be in no single word.
    pub fn new(pieces: Vec<&str>, tokenizer: Tokenizer) -> Option<Self> {
        if let [word] = pieces[..] {
            let mut text = TextBuffer::default();
            // A marker has no canonical form, and so is no choice at all.
            tokenizer.append(word, &mut text);
            let word = as_text(text.bytes());
            return (!word.contains(' ')).then(|| Self(vec![word.into()]));
        }
        let normal =
            |(index, piece)| tokenizer.normalise(piece, index > 0, index + 1 < pieces.len());
        let pieces = Vec::from_iter(pieces.iter().copied().enumerate().map(normal));
        let has_space = |piece: &String| piece.contains(|character| tokenizer.is_space(character));
        (!pieces.iter().any(has_space)).then_some(Self(pieces))
    }

    /// The word itself, if the shape is one word that the model lacks.
    pub fn stranger(&self, model: &Model) -> Option<&str> {
        let [word] = &self.0[..] else { return None };
        (!word.is_empty() && model.find_word(word).is_none()).then_some(word)
    }

    fn matches(&self, word: &[u8]) -> bool {
        let [first, middle @ .., last] = &self.0[..] else { return word == self.0[0].as_bytes() };
        let inside =
            word.strip_prefix(first.as_bytes()).and_then(|it| it.strip_suffix(last.as_bytes()));
        let found = |inside| {
            middle.iter().try_fold(inside, |rest: &[u8], piece| {
                Some(&rest[memmem::find(rest, piece.as_bytes())? + piece.len()..])
            })
        };
        inside.and_then(found).is_some()
    }

    fn for_each_word(&self, model: &Model, mut each: impl FnMut(WordId)) {
        let lexicon = model.lexicon();
        let mut offer = |&word: &WordId| {
            if self.matches(lexicon.word(word)) {
                each(word);
            }
        };
        if let [word] = &self.0[..] {
            return model.find_word(word).iter().for_each(offer);
        }
        if !self.0[0].is_empty() {
            return model.words_starting(&self.0[0]).iter().for_each(offer);
        }
        let longest = self.0.iter().max_by_key(|piece| piece.len()).expect("there are pieces");
        let (finder, mut from) = (memmem::Finder::new(longest), 0);
        while let Some(at) = lexicon.text.get(from..).and_then(|rest| finder.find(rest)) {
            let next = lexicon.starts.partition_point(|&start| start as usize <= from + at);
            let Some(&end) = lexicon.starts.get(next) else { break };
            offer(&WordId(next.saturating_sub(1) as u32));
            from = (end as usize).max(from + at + 1);
        }
    }
}

/// Some of a model's words, and no marker.
pub struct WordSet {
    pub members: Vec<WordId>,
    bits: Vec<u64>,
    /// Whether the member that a search chooses is only context.
    pub is_context: bool,
}

impl WordSet {
    pub fn new(model: &Model, words: impl IntoIterator<Item = WordId>) -> Self {
        let mut set = Self {
            members: Vec::new(),
            bits: vec![0; model.vocabulary_size().div_ceil(64)],
            is_context: false,
        };
        let words = words.into_iter();
        set.members.reserve(words.size_hint().0);
        words.for_each(|word| set.insert(word));
        set
    }

    pub fn of_shapes(model: &Model, shapes: &[Shape]) -> Self {
        let mut set = Self::new(model, []);
        shapes.iter().for_each(|shape| shape.for_each_word(model, |word| set.insert(word)));
        set
    }

    #[inline]
    pub fn insert(&mut self, word: WordId) {
        if let Some(bits) = self.bits.get_mut(word.index() / 64)
            && *bits >> (word.0 % 64) & 1 == 0
            && !word.is_marker()
        {
            *bits |= 1 << (word.0 % 64);
            self.members.push(word);
        }
    }

    #[inline]
    pub fn contains(&self, word: WordId) -> bool {
        self.bits.get(word.index() / 64).is_some_and(|bits| bits >> (word.0 % 64) & 1 == 1)
    }
}
