//! Words to ids and back.

use bytemuck::{Pod, Zeroable};

use super::{Keys, WordId};
use crate::platform::prefetch;
use crate::text::{PADDING, Span, Text, TextBuffer};
use crate::{MAX_LINE, parallel};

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

    /// A lexicon of the first `len` words.
    pub fn first(self, len: usize, threads: usize) -> LexiconBuf {
        LexiconBuf::new(len, |id| self.word(WordId(id as u32)), threads)
    }

    /// Every id, by the bytes of its word.
    pub fn alphabetical(self) -> Vec<WordId> {
        let start = |word: WordId| self.spaced(word).map_or(0, |text| text.shortened(1).sort_key());
        let mut words =
            Vec::from_iter((0..self.len() as u32).map(|id| (start(WordId(id)), WordId(id))));
        words.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then_with(|| self.word(a.1).cmp(self.word(b.1)))
        });
        words.into_iter().map(|(_, word)| word).collect()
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

    /// The id of these bytes, or that of `<unk>`.
    #[inline(always)]
    pub fn id_of(self, word: &[u8]) -> WordId {
        TextBuffer::with_padding(word, |text| self.find(text)).unwrap_or(WordId::UNK)
    }

    /// One word's id. [`Finder`] is faster for many.
    #[inline(always)]
    pub fn find(self, word: Text) -> Option<WordId> {
        let (home, low) = self.home(word);
        let is_match =
            |slot: Slot| slot.key & self.keys().low_mask() == low && self.holds(slot, word);
        self.probe(home, is_match).map(|slot| self.keys().word(slot.key))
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
            |span| self.queue_word(lexicon, text, span, ids),
        );
    }

    #[inline(always)]
    pub fn queue_word(
        &mut self,
        lexicon: Lexicon,
        text: &TextBuffer,
        span: Span,
        ids: &mut Vec<WordId>,
    ) {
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
#[derive(Clone)]
pub struct LexiconBuf {
    text: Vec<u8>,
    starts: Vec<u32>,
    slots: Vec<Slot>,
}

impl LexiconBuf {
    /// The words that a thread takes at a time.
    const PART: usize = 1 << 13;

    /// `word` gives each of `len` words: the markers first, and under 4 GiB of text in all.
    pub fn new<'a>(len: usize, word: impl Fn(usize) -> &'a [u8] + Sync, threads: usize) -> Self {
        let mut end = 0;
        let ends = (0..len).map(|id| {
            end += word(id).len() as u32 + 1;
            end
        });
        let starts = Vec::from_iter([0].into_iter().chain(ends));
        let mut text = vec![0; end as usize + PADDING];
        let mut rest = &mut text[..];
        let parts = (0..len).step_by(Self::PART).map(|first| {
            let ids = first..len.min(first + Self::PART);
            let bytes = rest.split_off_mut(..(starts[ids.end] - starts[first]) as usize);
            (ids, bytes.expect("the text has room for every word"))
        });
        parallel::each(threads, parts, |(ids, mut bytes)| {
            for word in ids.map(&word) {
                bytes[..word.len()].copy_from_slice(word);
                bytes[word.len()] = b' ';
                bytes = &mut bytes[word.len() + 1..];
            }
        });
        let mut built = Self { text, starts, slots: bytemuck::zeroed_vec(2 * len) };
        built.index(threads);
        built
    }

    fn index(&mut self, threads: usize) {
        let (len, view) = (self.view().len(), self.view());
        let mut homes: Vec<[u32; 2]> = bytemuck::zeroed_vec(len);
        let parts = homes.chunks_mut(Self::PART).zip((0..len).step_by(Self::PART));
        parallel::each(threads, parts, |(homes, first)| {
            for (home, pair) in homes.iter_mut().zip(view.starts[first..].windows(2)) {
                let word =
                    Text::within(view.text, pair[0] as usize, (pair[1] - pair[0] - 1) as usize);
                let (slot, low) = view.home(word.expect("the text is padded"));
                *home = [slot as u32, low];
            }
        });
        // Common words go in first, so they are found at the first try.
        for (id, &[home, low]) in homes.iter().enumerate().skip(1) {
            prefetch(&self.slots, homes.get(id + 16).map_or(0, |later| later[0] as usize));
            let mut slots = (home as usize..2 * len).chain(0..home as usize);
            let at = slots.find(|&at| self.slots[at].key == EMPTY);
            self.slots[at.expect("half of the slots stay empty")] =
                Slot { key: Keys::new(len).key(WordId(id as u32), low), start: self.starts[id] };
        }
    }

    #[inline]
    pub fn view(&self) -> Lexicon<'_> {
        Lexicon { text: &self.text, starts: &self.starts, slots: &self.slots }
    }
}
