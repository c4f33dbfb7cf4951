//! Reads blocks. Any bytes give some answer, and none can cause a panic.

use std::hint::select_unpredictable as select;

use wide::u32x8;

use super::block::{BUCKET, EMPTY_KEY, SHAPE_BITS};
use super::{Block, Keys, WordId};
use crate::platform::prefetch;

/// An n-gram, as a continuation of its context and as a context itself.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// Its own part of its probability, before the lower orders' part is added.
    pub share: f32,
    /// The weight of the lower orders after it.
    pub backoff: f32,
    pub block: Block,
}

impl Node {
    /// An unseen n-gram adds nothing, and passes everything down.
    pub const ABSENT: Self = Self { share: 0.0, backoff: 1.0, block: Block::NONE };

    /// The one back-off rule: the probability of this n-gram's last word after `context`, given
    /// its probability after that context less its first word.
    #[inline(always)]
    pub fn interpolate(self, context_backoff: f32, lower: f64) -> f64 {
        f64::from(self.share) + f64::from(context_backoff) * lower
    }
}

#[derive(Clone, Copy)]
pub struct Trie<'a> {
    pub cells: &'a [u32],
    pub keys: Keys,
}

impl<'a> Trie<'a> {
    /// The cells after the last block, which vector loads may cover.
    pub const PADDING: usize = 2 * BUCKET;

    #[inline(always)]
    fn load<const N: usize>(self, at: usize) -> &'a [u32; N] {
        self.cells
            .get(at..at + N)
            .and_then(|cells| cells.try_into().ok())
            .unwrap_or(const { &[EMPTY_KEY; N] })
    }

    /// Starts to load what [`child`](Self::child) will read.
    #[inline(always)]
    pub fn prefetch(self, block: Block, word: WordId) {
        let home = block.home(word);
        prefetch(self.cells, block.start() + home);
        prefetch(self.cells, block.start() + block.capacity() + home * block.width() + 3);
    }

    /// Whether `word` is in the block, and its slot if so. Only a full bucket causes a branch.
    #[inline(always)]
    fn probe(self, block: Block, word: WordId) -> (bool, usize) {
        let (capacity, home) = (block.capacity(), block.home(word));
        let lanes = (1u32 << capacity.min(BUCKET)) - 1;
        let mut at = home;
        loop {
            let keys: &[u32; BUCKET] = self.load(block.start() + at);
            let words = u32x8::from_array(*keys) >> self.keys.count_bits;
            let hits = words.simd_eq(u32x8::splat(word.0)).to_bitmask() & lanes;
            let last =
                select((hits == 0) & block.is_hashed(), self.keys.word(keys[BUCKET - 1]), word);
            if last >= word {
                return (hits != 0, at + hits.trailing_zeros() as usize % BUCKET);
            }
            at = if at + BUCKET == capacity { 0 } else { at + BUCKET };
            if at == home {
                return (false, at);
            }
        }
    }

    #[inline(always)]
    pub fn find(self, block: Block, word: WordId) -> Option<usize> {
        let (found, slot) = self.probe(block, word);
        found.then_some(slot)
    }

    /// The continuation `word`, or [`Node::ABSENT`], and which of the two it is.
    #[inline(always)]
    pub fn child(self, block: Block, word: WordId) -> (Node, bool) {
        let (found, slot) = self.probe(block, word);
        (self.node_if(found, block, slot), found)
    }

    #[inline(always)]
    pub fn node(self, block: Block, slot: usize) -> Node {
        self.node_if(true, block, slot)
    }

    /// Masks stand in for branches, which no processor could predict here.
    #[inline(always)]
    fn node_if(self, found: bool, block: Block, slot: usize) -> Node {
        const LINK_BITS: [u64; 4] = [0, 0, u32::MAX as u64, u64::MAX];
        const SHAPE: u64 = (1 << SHAPE_BITS) - 1;
        let width = block.width();
        let &[share, backoff, low, high] =
            self.load(block.start() + block.capacity() + slot * width);
        let link_bits = LINK_BITS[width - 1] & u64::from(found).wrapping_neg();
        let link = (u64::from(high) << 32 | u64::from(low)) & link_bits;
        Node {
            share: f32::from_bits(share & u32::from(found).wrapping_neg()),
            backoff: f32::from_bits(
                backoff & link_bits as u32 | 1f32.to_bits() & !link_bits as u32,
            ),
            block: Block((block.0 & !SHAPE).wrapping_sub(link & !SHAPE) | link & SHAPE),
        }
    }

    /// The word in a slot, unless the slot is empty.
    #[inline]
    pub fn word(self, block: Block, slot: usize) -> Option<WordId> {
        let &[key] = self.load(block.start() + slot);
        (key != EMPTY_KEY).then(|| self.keys.word(key))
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
                .map_or(0, |&len| block.capacity().min(len as usize))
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
        let count = self.load::<1>(block.start() + slot)[0] & self.keys.full_count();
        if count < self.keys.full_count() {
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
                &[Child { word: WordId(3), count: 1, mass: 1.0, backoff: 1.0, block: Block::NONE }],
                1.0,
            );
            let child = |i: u32| Child {
                word: WordId(4 * i + 1),
                count: u64::from(i).pow(3) + 1,
                mass: f64::from(i % 50),
                backoff: if distance > 0 { 0.5 } else { 1.0 },
                block: if distance > 0 { below } else { Block::NONE },
            };
            let children: Vec<_> = (0..len).map(child).collect();
            // Pretends that other cells lie between, without storing them.
            out.base = distance;
            let block = out.push_block(&children, 0.25).moved(distance, 0);
            out.cells.extend([0; Trie::PADDING]);
            let trie = Trie { cells: &out.cells, keys };

            assert_eq!(trie.len(block), children.len());
            for child in &children {
                let slot = trie.find(block, child.word).unwrap();
                let node = trie.node(block, slot);
                assert_eq!((node.share, node.backoff), (child.mass as f32 / 4.0, child.backoff));
                assert!(
                    distance == 0 && node.block.is_empty()
                        || node.block == below.moved(distance, 0)
                );
                assert_eq!(trie.count(block, slot), child.count);
                assert_eq!(trie.find(block, WordId(child.word.0 + 1)), None);
            }
            let shares =
                (0..children.len()).map(|rank| -trie.node(block, trie.ranked(block, rank)).share);
            assert!(!block.is_hashed() || shares.is_sorted());
        }
    }
}
