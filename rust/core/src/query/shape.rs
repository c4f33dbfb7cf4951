//! Which words have this shape?

use memchr::{memchr, memmem, memrchr};

use crate::{Model, Tokenizer, WordId};

/// Pieces of a word, in order, with any characters between them. One piece is a whole word.
pub struct Shape(Vec<String>);

impl Shape {
    /// Normalises the pieces. `None` if they could be in no single word.
    pub fn new(pieces: Vec<&str>, tokenizer: Tokenizer) -> Option<Self> {
        if let [word] = pieces[..] {
            // A marker has no canonical form, and so is no choice at all.
            let word = tokenizer.canonical(word);
            return (!word.contains(' ')).then(|| Self(vec![word]));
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

    /// For a shape of several pieces.
    fn matches(&self, word: &[u8]) -> bool {
        let [first, middle @ .., last] = &self.0[..] else { return false };
        // Comparing with an empty string, whose pointer dangles, is many times slower than with any.
        let mut inside = Some(word);
        if !first.is_empty() {
            inside = inside.and_then(|it| it.strip_prefix(first.as_bytes()));
        }
        if !last.is_empty() {
            inside = inside.and_then(|it| it.strip_suffix(last.as_bytes()));
        }
        let found = |inside| {
            middle.iter().try_fold(inside, |rest: &[u8], piece| {
                Some(&rest[memmem::find(rest, piece.as_bytes())? + piece.len()..])
            })
        };
        inside.and_then(found).is_some()
    }

    fn for_each_word(&self, model: &Model, mut each: impl FnMut(WordId)) {
        let lexicon = model.lexicon();
        let needle = match &self.0[..] {
            [word] => return model.find_word(word).into_iter().for_each(each),
            [start, end] if end.is_empty() => {
                return model.words_starting(start).iter().copied().for_each(each);
            }
            [start, ..] if !start.is_empty() => {
                let words = model.words_starting(start).iter().copied();
                return words.filter(|&word| self.matches(lexicon.word(word))).for_each(each);
            }
            // In the lexicon's text, a space follows each word.
            [.., end] if !end.is_empty() => format!("{end} "),
            pieces => pieces.iter().max_by_key(|piece| piece.len()).cloned().unwrap_or_default(),
        };
        let (finder, mut rest) = (memmem::Finder::new(&needle), lexicon.text);
        while let Some(at) = finder.find(rest)
            && let Some(len) = memchr(b' ', &rest[at..])
        {
            let word = &rest[memrchr(b' ', &rest[..at]).map_or(0, |space| space + 1)..at + len];
            if self.matches(word) {
                each(lexicon.id_of(word));
            }
            rest = &rest[at + len + 1..];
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

    /// A bit for each id.
    pub fn bits(&self) -> &[u64] {
        &self.bits
    }

    #[inline]
    pub fn contains(&self, word: WordId) -> bool {
        self.bits.get(word.index() / 64).is_some_and(|bits| bits >> (word.0 % 64) & 1 == 1)
    }
}
