//! Words to ids and back.

use bytemuck::{Pod, Zeroable};

use super::WordId;
use crate::platform::prefetch;
use crate::text::{PADDING, Span, Text, TextBuffer};

/// An entry of the hash table. It has the offset too, to save a dependent load.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Slot {
    word: WordId,
    start: u32,
}

/// `<unk>` is the answer for any missing word, so it needs no slot and its id marks an empty one.
const EMPTY: WordId = WordId::UNK;

#[derive(Clone, Copy)]
pub struct Lexicon<'a> {
    /// Each word and a space, in the order of the ids, then padding.
    pub text: &'a [u8],
    /// Where each word starts, and where the last one ends.
    pub starts: &'a [u32],
    pub slots: &'a [Slot],
}

impl<'a> Lexicon<'a> {
    pub fn len(self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// Empty for an id out of range.
    #[inline]
    pub fn word(self, id: WordId) -> &'a [u8] {
        match self.starts.get(id.index()..id.index() + 2) {
            Some(&[start, next]) => {
                self.text.get(start as usize..(next as usize).saturating_sub(1))
            }
            _ => None,
        }
        .unwrap_or_default()
    }

    /// Appends the words, with spaces between.
    #[inline]
    pub fn join(self, words: &[WordId], out: &mut Vec<u8>) {
        for &word in words {
            out.extend_from_slice(self.word(word));
            out.push(b' ');
        }
        out.pop();
    }

    #[inline]
    fn home(self, word: Text) -> usize {
        ((word.hash(0) >> 32) as usize * self.slots.len()) >> 32
    }

    #[inline(always)]
    fn find_from(self, mut at: usize, word: Text) -> Option<WordId> {
        for _ in 0..self.slots.len() {
            let slot = self.slots.get(at).filter(|slot| slot.word != EMPTY)?;
            let stored = Text::within(self.text, slot.start as usize, word.len());
            if stored.is_some_and(|stored| stored == word && stored.load(word.len()) == *b" ") {
                return Some(slot.word);
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
        None
    }
}

/// Looks up many words at once, so that their cache misses overlap.
#[derive(Default)]
pub struct Finder {
    words: Vec<Wanted>,
}

struct Wanted {
    span: Span,
    home: u32,
    place: u32,
}

impl Finder {
    /// Appends a placeholder to `ids` for each word of the canonical text at `span`.
    #[inline]
    pub fn queue(
        &mut self,
        lexicon: Lexicon,
        text: &TextBuffer,
        span: Span,
        ids: &mut Vec<WordId>,
    ) {
        text.for_each_word(span, |span| {
            let home = lexicon.home(text.get(span));
            prefetch(lexicon.slots, home);
            self.words.push(Wanted { span, home: home as u32, place: ids.len() as u32 });
            ids.push(WordId::UNK);
        });
    }

    /// Starts to load what `resolve` will compare, and gives `likely` each word's likeliest ids.
    #[inline]
    pub fn foresee(&self, lexicon: Lexicon, likely: impl Fn(WordId)) {
        for wanted in &self.words {
            for slot in lexicon.slots.get(wanted.home as usize..).unwrap_or_default().iter().take(2)
            {
                prefetch(lexicon.text, slot.start as usize);
                prefetch(lexicon.text, slot.start as usize + 16);
                likely(slot.word);
            }
        }
    }

    /// Fills in the placeholders. `missing` gives the id for a word that has no slot.
    #[inline]
    pub fn resolve(
        &mut self,
        lexicon: Lexicon,
        text: &TextBuffer,
        ids: &mut [WordId],
        missing: impl Fn(&[u8]) -> WordId,
    ) {
        for wanted in self.words.drain(..) {
            let word = text.get(wanted.span);
            ids[wanted.place as usize] = lexicon
                .find_from(wanted.home as usize, word)
                .unwrap_or_else(|| missing(word.bytes()));
        }
    }
}

/// A lexicon being built.
pub struct LexiconBuf {
    text: Vec<u8>,
    starts: Vec<u32>,
    slots: Vec<Slot>,
}

impl LexiconBuf {
    /// `words` start with the markers, and their text must be under 4 GiB.
    pub fn new<'a>(words: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut built = Self { text: Vec::new(), starts: vec![0], slots: Vec::new() };
        for word in words {
            built.text.extend_from_slice(word);
            built.text.push(b' ');
            built.starts.push(built.text.len() as u32);
        }
        built.text.extend([0; PADDING]);
        built.index();
        built
    }

    /// A lexicon of the first `len` words.
    pub fn first(&self, len: usize) -> Self {
        Self::new((0..len as u32).map(|id| self.view().word(WordId(id))))
    }

    fn index(&mut self) {
        let len = self.view().len();
        self.slots = bytemuck::zeroed_vec(2 * len);
        // Common words go in first, so they are found at the first try.
        let mut homes = Vec::new();
        for first in (1..len).step_by(256) {
            homes.clear();
            for pair in self.starts[first..].windows(2).take(256) {
                let word =
                    Text::within(&self.text, pair[0] as usize, (pair[1] - pair[0] - 1) as usize);
                homes.push(self.view().home(word.expect("the text is padded")));
                prefetch(&self.slots, homes[homes.len() - 1]);
            }
            for (id, &home) in (first..).zip(&homes) {
                let at = (home..2 * len).chain(0..home).find(|&at| self.slots[at].word == EMPTY);
                self.slots[at.expect("half of the slots stay empty")] =
                    Slot { word: WordId(id as u32), start: self.starts[id] };
            }
        }
    }

    #[inline]
    pub fn view(&self) -> Lexicon<'_> {
        Lexicon { text: &self.text, starts: &self.starts, slots: &self.slots }
    }
}
