//! Reads blocks. Any bytes give some answer, and none can cause a panic.

use std::hint::select_unpredictable as select;

use wide::{i32x8, u32x8};

use super::block::{BUCKET, EMPTY_KEY, SHAPE_BITS};
use super::{Block, Factor, Keys, WordId};
use crate::platform::prefetch;

/// An n-gram, as a continuation of its context and as a context itself.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// Its own part of its probability, which the model's rule combines with the lower orders.
    pub share: Factor,
    /// The weight of the lower orders after it.
    pub backoff: Factor,
    pub block: Block,
}

impl Node {
    /// An unseen n-gram adds nothing, and passes everything down.
    pub const ABSENT: Self = Self { share: Factor::ZERO, backoff: Factor::ONE, block: Block::NONE };
}

/// The search for one word in one block. The default is one that found nothing.
#[derive(Clone, Copy)]
pub struct Lookup {
    pub block: Block,
    /// First the cell of the word's home bucket. Once located, that of its value, above two bits
    /// for the value's width.
    at: usize,
}

/// Loads are clamped to the padding, whose zeros read as [`Node::ABSENT`].
const NOWHERE: usize = usize::MAX << 2;

impl Default for Lookup {
    #[inline(always)]
    fn default() -> Self {
        Self::of(Block::NONE)
    }
}

impl Lookup {
    /// Not yet started.
    #[inline(always)]
    pub fn of(block: Block) -> Self {
        Self { block, at: NOWHERE }
    }

    #[inline(always)]
    fn found(block: Block, value: usize) -> Self {
        Self { block, at: value << 2 | (block.width() - 1) }
    }

    #[inline(always)]
    pub fn is_found(self) -> bool {
        self.at != NOWHERE
    }
}

/// A lookup has three steps, each of which starts the loads that the next one needs:
/// [`start`](Self::start), [`locate`](Self::locate) and [`read`](Self::read). Callers take
/// each step for many lookups before the next. None branches on whether the word is found, which
/// no processor could predict.
#[derive(Clone, Copy)]
pub struct Trie<'a> {
    cells: &'a [u32],
    keys: Keys,
}

impl<'a> Trie<'a> {
    /// The zeros after the last block.
    pub const PADDING: usize = 2 * BUCKET;

    #[inline(always)]
    pub fn new(cells: &'a [u32], keys: Keys) -> Self {
        Self { cells: if cells.len() < Self::PADDING { &[0; Self::PADDING] } else { cells }, keys }
    }

    #[inline(always)]
    fn clamp(self, at: usize) -> usize {
        at.min(self.cells.len() - BUCKET)
    }

    #[inline(always)]
    fn load<const N: usize>(self, at: usize) -> &'a [u32; N] {
        let at = self.clamp(at);
        self.cells[at..at + N].try_into().expect("the slice has N cells")
    }

    /// Starts to load the keys of the home bucket of `word`, and its first values.
    #[inline(always)]
    pub fn start(self, lookup: &mut Lookup, word: WordId) {
        let block = lookup.block;
        lookup.at = block.start() + block.home(word) * (1 + block.width());
        prefetch(self.cells, lookup.at);
        prefetch(self.cells, lookup.at + BUCKET + 2);
    }

    /// Guesses at what a started lookup will need next, for callers with too few to overlap.
    #[inline(always)]
    pub fn prefetch_ahead(self, lookup: Lookup) {
        const LINE: usize = 16;
        // The rest of the bucket and the next one, or a small subtree just before its block.
        let step = select(lookup.block.is_hashed(), LINE, LINE.wrapping_neg());
        prefetch(self.cells, lookup.at + LINE);
        for lines in 1..=3 {
            prefetch(self.cells, lookup.at.wrapping_add(step.wrapping_mul(lines)));
        }
    }

    /// The lanes of the bucket at cell `at` that hold `word`, and whether a later bucket might.
    #[inline(always)]
    fn scan(self, block: Block, at: usize, word: WordId) -> (u32, bool) {
        let words = u32x8::from_array(*self.load(at)) >> self.keys.low_bits;
        let (words, word) = (bytemuck::cast::<_, i32x8>(words), i32x8::splat(word.0 as i32));
        let (equal, less) = (words.simd_eq(word).to_bitmask(), words.simd_lt(word).to_bitmask());
        (equal & u32::from(block.lanes()), less as u8 & block.lanes() == u8::MAX)
    }

    /// The same lanes of the bucket where the search ends, and that bucket's cell.
    #[inline(always)]
    fn probe(self, Lookup { block, at }: Lookup, word: WordId) -> (u32, usize) {
        let (hits, goes_on) = self.scan(block, at, word);
        if goes_on { self.probe_further(block, at, word) } else { (hits, at) }
    }

    #[cold]
    fn probe_further(self, block: Block, home: usize, word: WordId) -> (u32, usize) {
        let mut at = home;
        loop {
            at += BUCKET * (1 + block.width());
            if at >= self.after_values(block) {
                at = block.start();
            }
            let (hits, goes_on) = self.scan(block, at, word);
            if !goes_on || at == home || at > self.cells.len() {
                return (hits, at);
            }
        }
    }

    /// The slot of a continuation, in one step.
    #[inline(always)]
    pub fn find(self, block: Block, word: WordId) -> Option<usize> {
        let mut lookup = Lookup::of(block);
        self.start(&mut lookup, word);
        let (hits, at) = self.probe(lookup, word);
        (hits != 0)
            .then(|| (at - block.start()) / (1 + block.width()) + hits.trailing_zeros() as usize)
    }

    #[inline(always)]
    pub fn locate(self, lookup: &mut Lookup, word: WordId) {
        let (block, (hits, at)) = (lookup.block, self.probe(*lookup, word));
        let value =
            at + block.value_at((hits | 1 << (BUCKET - 1)).trailing_zeros() as usize % BUCKET);
        lookup.at = select(hits != 0, Lookup::found(block, value).at, NOWHERE);
        let value = select(hits != 0, value, at);
        prefetch(self.cells, value);
        prefetch(self.cells, value + 3);
    }

    /// The continuation that was located, or [`Node::ABSENT`].
    #[inline(always)]
    pub fn read(self, Lookup { block, at }: Lookup) -> Node {
        static LINK_BITS: [u64; 4] = [0, 0, u32::MAX as u64, u64::MAX];
        const SHAPE: u64 = (1 << SHAPE_BITS) - 1;
        let &[share, backoff, low, high] = self.load(at >> 2);
        let link_bits = LINK_BITS[at & 3];
        let link = (u64::from(high) << 32 | u64::from(low)) & link_bits;
        Node {
            share: Factor(share),
            backoff: Factor(backoff & link_bits as u32 | Factor::ONE.0 & !link_bits as u32),
            block: Block((block.0 & !SHAPE).wrapping_sub(link & !SHAPE) | link & SHAPE),
        }
    }

    #[inline(always)]
    pub fn node(self, block: Block, slot: usize) -> Node {
        self.read(Lookup::found(block, block.start() + block.value_at(slot)))
    }

    /// Starts to load a slot's key and value.
    #[inline(always)]
    pub fn prefetch_slot(self, block: Block, slot: usize) {
        prefetch(self.cells, block.start() + block.key_at(slot));
        prefetch(self.cells, block.start() + block.value_at(slot));
    }

    /// The word in a slot, unless the slot is empty.
    #[inline]
    pub fn word(self, block: Block, slot: usize) -> Option<WordId> {
        let &[key] = self.load(block.start() + block.key_at(slot));
        (key != EMPTY_KEY).then(|| self.keys.word(key))
    }

    /// Gives `each` every continuation and its share. An empty slot's word is in no vocabulary.
    #[inline]
    pub fn for_each_share(self, block: Block, mut each: impl FnMut(WordId, Factor)) {
        let (lanes, width) = (block.capacity().clamp(1, BUCKET), block.width());
        let cells = self.cells.get(block.start()..self.after_values(block)).unwrap_or_default();
        for bucket in cells.chunks_exact(lanes * (1 + width)) {
            let (keys, values) = bucket.split_at(lanes);
            for (&key, value) in keys.iter().zip(values.chunks_exact(width)) {
                each(self.keys.word(key), Factor(value[0]));
            }
        }
    }

    /// Starts to load what finds a block's largest shares.
    #[inline(always)]
    pub fn prefetch_ranks(self, block: Block) {
        prefetch(self.cells, select(block.is_hashed(), self.after_values(block), block.start()));
    }

    /// Starts to load a short block, whichever word will be looked for.
    #[inline(always)]
    pub fn prefetch_block(self, block: Block) {
        prefetch(self.cells, block.start());
        prefetch(self.cells, block.start() + 2 * BUCKET);
    }

    /// Starts to load the largest shares.
    #[inline(always)]
    pub fn prefetch_best(self, block: Block) {
        if block.is_hashed() {
            (0..4).for_each(|rank| self.prefetch_slot(block, self.ranked(block, rank)));
        } else {
            prefetch(self.cells, self.after_values(block).wrapping_sub(1));
        }
    }

    #[inline(always)]
    pub fn prefetch_predecessors(self, block: Block) {
        prefetch(self.cells, block.start().wrapping_sub(1));
    }

    /// The slot and the word of every continuation, in no useful order.
    #[inline]
    pub fn children(self, block: Block) -> impl Iterator<Item = (usize, WordId)> + use<'a> {
        let slots = 0..block.capacity().min(2 * self.keys.words());
        slots.filter_map(move |slot| Some((slot, self.word(block, slot)?)))
    }

    #[inline]
    fn after_values(self, block: Block) -> usize {
        block.start() + block.capacity() * (1 + block.width())
    }

    /// The number of continuations.
    #[inline]
    pub fn len(self, block: Block) -> usize {
        if block.is_hashed() {
            self.cells
                .get(self.after_values(block))
                .map_or(0, |&len| self.keys.words().min(len as usize))
        } else {
            block.capacity()
        }
    }

    /// In a hashed block, the slot with the `rank`-th largest share. A list is in its own order.
    #[inline]
    pub fn ranked(self, block: Block, rank: usize) -> usize {
        if !block.is_hashed() {
            return rank;
        }
        let (bytes, ranks) = (block.rank_bytes(), self.after_values(block) + 1);
        let &[cell] = self.load(ranks + rank * bytes / 4);
        (cell >> (rank * bytes % 4 * 8) & u32::MAX >> (32 - 8 * bytes)) as usize
    }

    /// How often the n-gram in a slot occurred.
    pub fn count(self, block: Block, slot: usize) -> u64 {
        let count = self.load::<1>(block.start() + block.key_at(slot))[0] & self.keys.low_mask();
        if count < self.keys.low_mask() {
            return count.into();
        }
        let ranks = if block.is_hashed() {
            1 + (self.len(block) * block.rank_bytes()).div_ceil(4)
        } else {
            0
        };
        let at = self.after_values(block) + ranks;
        let listed = self.cells.get(at + 1..at + 1 + 3 * self.load::<1>(at)[0] as usize);
        let (listed, _) = listed.unwrap_or_default().as_chunks::<3>();
        let found = listed.binary_search_by_key(&slot, |entry| entry[0] as usize);
        found.map_or(0, |at| u64::from(listed[at][2]) << 32 | u64::from(listed[at][1]))
    }

    /// The words seen before the bigram that has this block, in a model of order 3 or more.
    pub fn predecessors(self, block: Block) -> impl ExactSizeIterator<Item = WordId> + use<'a> {
        let before = self.cells.get(..block.start()).unwrap_or_default();
        let words = match before.split_last() {
            Some((last, _)) if last >> 31 == 1 => std::slice::from_ref(last),
            Some((&len, words)) => &words[words.len().saturating_sub(len as usize)..],
            None => &[],
        };
        words.iter().map(|word| WordId(word & u32::MAX >> 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::{Cells, Child};

    #[test]
    fn blocks_of_every_shape_read_back() {
        let keys = Keys::new(300_000);
        for (len, distance) in [(1, 0), (8, 9), (9, 0), (200, 1 << 22), (300, 5), (70_000, 1 << 34)]
        {
            let mut out = Cells::new(keys);
            let below = out.push_block(
                &[Child {
                    word: WordId(3),
                    count: 1,
                    mass: 1.0,
                    backoff: Factor::ONE,
                    block: Block::NONE,
                }],
                1.0,
            );
            let child = |i: u32| Child {
                word: WordId(4 * i + 1),
                count: u64::from(i).pow(3) + 1,
                mass: f64::from(i % 50),
                backoff: Factor::new(if distance > 0 { 0.5 } else { 1.0 }),
                block: if distance > 0 { below } else { Block::NONE },
            };
            let children: Vec<_> = (0..len).map(child).collect();
            // Pretends that other cells lie between, without storing them.
            out.base = distance;
            let block = out.push_block(&children, 0.25).moved(distance, 0);
            out.cells.extend([0; Trie::PADDING]);
            let trie = Trie::new(&out.cells, keys);

            assert_eq!(trie.len(block), children.len());
            for child in &children {
                let slot = trie.find(block, child.word).unwrap();
                let node = trie.node(block, slot);
                assert_eq!(
                    (node.share, node.backoff),
                    (Factor::new(child.mass / 4.0), child.backoff)
                );
                assert!(
                    distance == 0 && node.block.is_empty()
                        || node.block == below.moved(distance, 0)
                );
                assert_eq!(trie.count(block, slot), child.count);
                assert_eq!(trie.find(block, WordId(child.word.0 + 1)), None);
            }
            let shares = (0..children.len())
                .map(|rank| -trie.node(block, trie.ranked(block, rank)).share.get());
            assert!(!block.is_hashed() || shares.is_sorted());
        }
    }
}
