//! Words to ids and back.

use bytemuck::{Pod, Zeroable};

use super::{Keys, WordId};
use crate::MAX_LINE;
use crate::platform::prefetch;
use crate::text::{PADDING, Span, Text, TextBuffer};

/// An entry of the hash table. It has the offset too, to save a dependent load.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Slot {
    /// The id, and below it as much of the hash as fits, which spares most looks at wrong text.
    key: u32,
    start: u32,
}

/// `<unk>` is the answer for any missing word, so it needs no slot and its key marks an empty one.
const EMPTY: u32 = 0;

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

    /// A word and its space. Nothing for an id out of range.
    #[inline(always)]
    fn spaced(self, id: WordId) -> Option<Text<'a>> {
        let &[start, end] = self.starts.get(id.index()..)?.first_chunk()?;
        Text::within(
            self.text,
            start as usize,
            end.checked_sub(start).filter(|&len| len as usize <= MAX_LINE)? as usize,
        )
    }

    #[inline]
    pub fn word(self, id: WordId) -> &'a [u8] {
        self.spaced(id).and_then(|word| word.bytes().split_last()).map_or(&[], |(_, word)| word)
    }

    #[inline]
    pub fn prefetch_words(self, words: &[WordId]) {
        let starts = words.iter().filter_map(|word| self.starts.get(word.index()));
        starts.for_each(|&start| prefetch(self.text, start as usize));
    }

    /// Appends the words, with spaces between.
    #[inline]
    pub fn join(self, words: &[WordId], out: &mut TextBuffer) {
        let start = out.len();
        words.iter().filter_map(|&word| self.spaced(word)).for_each(|word| out.push_text(word));
        out.truncate(out.len().saturating_sub(1).max(start));
    }

    #[inline(always)]
    fn keys(self) -> Keys {
        Keys::new(self.len())
    }

    /// The slot where the search for a word begins, and the low bits of its key.
    #[inline(always)]
    fn home(self, word: Text) -> (usize, u32) {
        let hash = word.hash(0);
        (
            ((hash >> 32) as usize * self.slots.len()) >> 32,
            (hash >> 16) as u32 & self.keys().low_mask(),
        )
    }

    /// The first slot from `at` on that passes `is_match`, unless an empty one comes before it.
    #[inline(always)]
    fn probe(self, mut at: usize, is_match: impl Fn(Slot) -> bool) -> Option<Slot> {
        for _ in 0..self.slots.len() {
            let slot = *self.slots.get(at).filter(|slot| slot.key != EMPTY)?;
            if is_match(slot) {
                return Some(slot);
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
        None
    }

    #[inline(always)]
    fn holds(self, slot: Slot, word: Text) -> bool {
        let stored = Text::within(self.text, slot.start as usize, word.len());
        stored.is_some_and(|stored| stored == word && stored.load(word.len()) == *b" ")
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
    /// At first the key's low bits, and then the likeliest slot.
    slot: Slot,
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
        text.for_each_word(
            span,
            #[inline(always)]
            |span| {
                let (home, key) = lexicon.home(text.get(span));
                prefetch(lexicon.slots, home);
                prefetch(lexicon.slots, home + 2);
                self.words.push(Wanted {
                    span,
                    home: home as u32,
                    place: ids.len() as u32,
                    slot: Slot { key, start: 0 },
                });
                ids.push(WordId::UNK);
            },
        );
    }

    /// Fills in the placeholders. `likely` hears early of each probable id, to prefetch for it,
    /// and `missing` gives the id for a word that has no slot.
    #[inline]
    pub fn resolve(
        &mut self,
        lexicon: Lexicon,
        text: &TextBuffer,
        ids: &mut [WordId],
        likely: impl Fn(WordId),
        missing: impl Fn(&[u8]) -> WordId,
    ) {
        let keys = lexicon.keys();
        for wanted in &mut self.words {
            let is_likely = |slot: Slot| slot.key & keys.low_mask() == wanted.slot.key;
            wanted.slot = lexicon.probe(wanted.home as usize, is_likely).unwrap_or(Slot::zeroed());
            prefetch(lexicon.text, wanted.slot.start as usize);
            prefetch(
                lexicon.text,
                (wanted.slot.start as usize) + (wanted.span.len as usize).max(15),
            );
            likely(keys.word(wanted.slot.key));
        }
        for Wanted { span, home, place, slot } in self.words.drain(..) {
            let word = text.get(span);
            let found = match slot.key {
                EMPTY => None,
                _ if lexicon.holds(slot, word) => Some(slot),
                _ => lexicon.probe(home as usize, |slot| lexicon.holds(slot, word)),
            };
            ids[place as usize] =
                found.map_or_else(|| missing(word.bytes()), |slot| keys.word(slot.key));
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
                prefetch(&self.slots, homes[homes.len() - 1].0);
            }
            for (id, &(home, low)) in (first..).zip(&homes) {
                let at = (home..2 * len).chain(0..home).find(|&at| self.slots[at].key == EMPTY);
                self.slots[at.expect("half of the slots stay empty")] = Slot {
                    key: Keys::new(len).key(WordId(id as u32), low),
                    start: self.starts[id],
                };
            }
        }
    }

    #[inline]
    pub fn view(&self) -> Lexicon<'_> {
        Lexicon { text: &self.text, starts: &self.starts, slots: &self.slots }
    }
}
