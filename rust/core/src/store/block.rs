//! The block that holds the continuations of one context, and how it is written.
//!
//! A block is buckets of keys and their values, then for a hashed block its length and ranks, then
//! any counts too large for their keys. All are 32-bit cells. Links point backward and are relative, so a
//! subtree can be built anywhere and copied into place.

use bytemuck::{Pod, Zeroable};

use super::{Factor, WordId};

/// The keys that one vector comparison covers. A block of up to this many is a plain list.
pub const BUCKET: usize = 8;
pub const EMPTY_KEY: u32 = u32::MAX;
/// The bits of a link cell below its offset: the size class and the width of a value.
pub const SHAPE_BITS: u32 = 10;

/// The slots of a block by size class: exact up to a bucket, then growing by about a twelfth.
const CAPACITY: [usize; 256] = {
    let mut slots = [0; 256];
    let mut class = 1;
    while class < 256 {
        let last = slots[class - 1];
        slots[class] =
            if last < BUCKET { last + 1 } else { (last + last / 12 + 1).next_multiple_of(BUCKET) };
        class += 1;
    }
    slots
};

const LANES: [u8; 256] = {
    let mut lanes = [u8::MAX; 256];
    let mut class = 0;
    while class < BUCKET {
        lanes[class] = (1 << class) - 1;
        class += 1;
    }
    lanes
};

/// Where a block is and what shape it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Block(pub(super) u64);

impl Block {
    /// No continuations.
    pub const NONE: Self = Self(0);

    fn new(start: usize, width: usize, class: usize) -> Self {
        Self((start << SHAPE_BITS | (width - 1) << 8 | class) as u64)
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        (self.0 >> SHAPE_BITS) as usize
    }

    /// The cells of a value: a share, then a back-off and a link of one or two cells.
    #[inline(always)]
    pub fn width(self) -> usize {
        (self.0 >> 8 & 3) as usize + 1
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 as u8 == 0
    }

    #[inline(always)]
    pub fn capacity(self) -> usize {
        CAPACITY[self.0 as u8 as usize]
    }

    #[inline(always)]
    pub fn is_hashed(self) -> bool {
        self.0 as u8 as usize > BUCKET
    }

    /// A bit for each slot of a bucket.
    #[inline(always)]
    pub fn lanes(self) -> u8 {
        LANES[self.0 as u8 as usize]
    }

    /// The first slot of the bucket where a search for `word` begins.
    #[inline(always)]
    pub fn home(self, word: WordId) -> usize {
        ((word.0.wrapping_mul(0x9e37_79b1) as usize * (self.capacity() / BUCKET)) >> 32) * BUCKET
    }

    /// Where a slot's key is, from the start of the block.
    #[inline(always)]
    pub fn key_at(self, slot: usize) -> usize {
        slot + (slot - slot % BUCKET) * self.width()
    }

    /// Where its value is.
    #[inline(always)]
    pub fn value_at(self, slot: usize) -> usize {
        slot - slot % BUCKET + self.capacity().min(BUCKET) + slot * self.width()
    }

    /// The bytes of one rank.
    #[inline]
    pub fn rank_bytes(self) -> usize {
        match self.capacity() {
            0..=0x100 => 1,
            0x101..=0x1_0000 => 2,
            _ => 4,
        }
    }

    /// The same block, after cell `from` has been copied to cell `to`.
    pub fn moved(self, from: u64, to: u64) -> Self {
        if self == Self::NONE {
            self
        } else {
            Self(self.0.wrapping_add(to.wrapping_sub(from) << SHAPE_BITS))
        }
    }
}

/// How a key is divided: the word above, and a count or a hash in the bits that it leaves.
#[derive(Clone, Copy)]
pub struct Keys {
    pub low_bits: u32,
}

impl Keys {
    /// The word of all ones stays free, for empty slots.
    #[inline]
    pub fn new(words: usize) -> Self {
        Self { low_bits: (words as u32 | 1).leading_zeros() }
    }

    /// More than any block can hold.
    #[inline]
    pub fn words(self) -> usize {
        1 << (32 - self.low_bits)
    }

    /// As a count, this means that the real one is listed after the block.
    #[inline]
    pub fn low_mask(self) -> u32 {
        (1 << self.low_bits) - 1
    }

    #[inline]
    pub fn key(self, word: WordId, low: u32) -> u32 {
        word.0 << self.low_bits | low
    }

    #[inline]
    pub fn word(self, key: u32) -> WordId {
        WordId(key >> self.low_bits)
    }
}

/// One continuation of a context.
#[derive(Clone, Copy)]
pub struct Child {
    pub word: WordId,
    pub count: u64,
    /// Its discounted count.
    pub mass: f64,
    pub backoff: Factor,
    pub block: Block,
}

impl Child {
    #[inline(always)]
    pub fn share(&self, scale: f64) -> Factor {
        Factor::new(self.mass * scale)
    }
}

/// Part of a trie, being written.
pub struct Cells {
    keys: Keys,
    pub cells: Vec<u32>,
    /// The position of `cells[0]`.
    pub base: u64,
    fill: Vec<u8>,
    ranked: Vec<u64>,
    overflow: Vec<[u32; 3]>,
}

impl Cells {
    pub fn new(keys: Keys) -> Self {
        Self {
            keys,
            cells: Vec::new(),
            base: 0,
            fill: Vec::new(),
            ranked: Vec::new(),
            overflow: Vec::new(),
        }
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.base as usize + self.cells.len()
    }

    /// Writes the words seen before a bigram. Its block must come next, even if that is empty.
    pub fn push_predecessors(&mut self, words: &[WordId]) -> Block {
        if let [only] = words {
            self.cells.push(only.0 | 1 << 31);
        } else {
            self.cells.extend(words.iter().map(|word| word.0));
            self.cells.push(words.len() as u32);
        }
        Block::new(self.position(), 1, 0)
    }

    /// Writes `children`, which are in the order of their ids. A share is a mass times `scale`.
    #[inline]
    pub fn push_block(&mut self, children: &[Child], scale: f64) -> Block {
        let start = self.position();
        // Blocks were written in the children's order, so the first is the farthest.
        let width = match children.iter().find(|child| child.block != Block::NONE) {
            None if children.iter().all(|child| child.backoff == Factor::ONE) => 1,
            None => 3,
            Some(first) if (start - first.block.start()) >> (32 - SHAPE_BITS) == 0 => 3,
            Some(_) => 4,
        };
        if children.len() > BUCKET {
            return self.push_hashed(children, scale, width);
        }
        for (slot, child) in children.iter().enumerate() {
            let key = self.key(child, slot);
            self.cells.push(key);
        }
        for child in children {
            self.cells.extend(value(child, scale, start));
            self.cells.truncate(self.cells.len() - (4 - width));
        }
        self.push_overflow();
        Block::new(start, width, children.len())
    }

    /// Ids rise along every probe sequence, so a search stops at the first larger one, and
    /// common words are in their home bucket (Amble and Knuth, "Ordered hash tables", 1974).
    #[inline(never)]
    fn push_hashed(&mut self, children: &[Child], scale: f64, width: usize) -> Block {
        let (start, at) = (self.position(), self.cells.len());
        let block = Block::new(
            start,
            width,
            CAPACITY.partition_point(|&slots| slots < children.len() + children.len() / 6),
        );
        let capacity = block.capacity();
        self.cells.resize(at + capacity * (1 + width), EMPTY_KEY);
        self.fill.clear();
        self.fill.resize(capacity / BUCKET, 0);
        self.ranked.clear();
        for child in children {
            let mut bucket = block.home(child.word) / BUCKET;
            while self.fill[bucket] as usize == BUCKET {
                bucket = if bucket + 1 == self.fill.len() { 0 } else { bucket + 1 };
            }
            let slot = bucket * BUCKET + self.fill[bucket] as usize;
            self.fill[bucket] += 1;
            let value = value(child, scale, start);
            self.cells[at + block.key_at(slot)] = self.key(child, slot);
            let cells = &mut self.cells[at + block.value_at(slot)..][..width];
            cells.iter_mut().zip(value).for_each(|(cell, value)| *cell = value);

            self.ranked.push(u64::from(!value[0]) << 32 | slot as u64);
        }
        self.ranked.sort_unstable();
        self.cells.push(children.len() as u32);
        let bits = 8 * block.rank_bytes();
        let pack = |ranks: &[u64]| {
            ranks.iter().rev().fold(0, |cell, &rank| cell << bits | u64::from(rank as u32)) as u32
        };
        self.cells.extend(self.ranked.chunks(32 / bits).map(pack));
        self.overflow.sort_unstable();
        self.push_overflow();
        block
    }

    #[inline]
    fn key(&mut self, child: &Child, slot: usize) -> u32 {
        let full = self.keys.low_mask();
        if child.count >= full.into() {
            self.overflow.push([slot as u32, child.count as u32, (child.count >> 32) as u32]);
        }
        self.keys.key(child.word, child.count.min(full.into()) as u32)
    }

    #[inline]
    fn push_overflow(&mut self) {
        if !self.overflow.is_empty() {
            self.cells.push(self.overflow.len() as u32);
            self.cells.extend(self.overflow.drain(..).flatten());
        }
    }
}

#[inline(always)]
fn value(child: &Child, scale: f64, start: usize) -> [u32; 4] {
    let distance =
        if child.block == Block::NONE { 0 } else { (start - child.block.start()) as u64 };
    let link = distance << SHAPE_BITS | child.block.0 & ((1 << SHAPE_BITS) - 1);
    [child.share(scale).0, child.backoff.0, link as u32, (link >> 32) as u32]
}
