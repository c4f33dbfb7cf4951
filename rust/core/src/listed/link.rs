//! Adds a level to a table from sorted n-grams, and gives the lower levels any that they lack.
//!
//! In: keys in order. Out: entries, each tied to its context and its suffix.

use super::{Entry, Level, Table};
use crate::parallel::{self, Emit};
use crate::platform::prefetch;
use crate::sort::{Key, Partition, Sorted, Sorter, Spread, limbs_for, with_limbs};
use crate::store::Factor;
use crate::{Job, MAX_ORDER, Result, WordId};

/// The searches that go on together, so that their cache misses overlap.
const WAVE: usize = 64;
/// The share of the budget for sorting a level again.
const SORTING_SHARE: usize = 25;

/// How n-grams of one length are packed: the words from the top, and the values in the last limb.
#[derive(Clone, Copy)]
pub struct Layout {
    pub length: usize,
    pub limbs: usize,
    /// The top order has none, and so may fit a narrower key.
    has_backoffs: bool,
    word_bits: usize,
    spread: Spread,
}

impl Layout {
    /// A probability of zero marks an n-gram that is not listed, but is needed.
    #[inline]
    pub fn key<const K: usize>(
        &self,
        words: &[WordId],
        probability: Factor,
        backoff: Factor,
    ) -> Key<K> {
        let place = |key: Key<K>, (at, word): (usize, &WordId)| {
            key.with_field(at * self.word_bits, self.word_bits, word.0)
        };
        let mut key = words.iter().enumerate().fold(Key::ZERO, place);
        key.0[K - 1] |=
            u64::from(probability.0) | u64::from(backoff.0 * u32::from(self.has_backoffs)) << 32;
        key
    }

    #[inline]
    pub fn point(&self, words: &[WordId]) -> u32 {
        self.spread.pair(words[0], words[1])
    }

    #[inline]
    fn word<const K: usize>(&self, key: &Key<K>, at: usize) -> WordId {
        WordId(key.field(at * self.word_bits, self.word_bits))
    }

    fn words<const K: usize>(&self, key: &Key<K>) -> impl Iterator<Item = WordId> {
        (0..self.length).map(|at| self.word(key, at))
    }
}

/// An n-gram that was given twice.
pub struct Repeat(pub Vec<WordId>);

/// Some keys, linked as far as they can be.
#[derive(Default)]
struct Linked {
    entries: Vec<Entry>,
    parents: Vec<u32>,
    /// Among `entries`.
    unlisted: Vec<u32>,
    /// Prefixes and suffixes that the level below lacks, end to end.
    missing: Vec<WordId>,
    repeat: Option<Repeat>,
}

struct Linker<'a, const K: usize> {
    table: &'a Table,
    layout: Layout,
    latest: Option<Key<K>>,
    /// Where the latest key's prefixes are or would be, by length less one. `depth` of them are there.
    path: [usize; MAX_ORDER],
    depth: usize,
}

impl<const K: usize> Linker<'_, K> {
    /// The place of a key's context.
    #[inline]
    fn descend(&mut self, key: &Key<K>, out: &mut Linked) -> Option<usize> {
        let (Layout { length, word_bits, .. }, levels) = (self.layout, &self.table.levels);
        let shared =
            self.latest.replace(*key).map_or(0, |latest| latest.shared_bits(key) / word_bits);
        if shared >= length {
            out.repeat = Some(Repeat(self.layout.words(key).collect()));
        }
        self.path[0] = self.layout.word(key, 0).index();
        self.depth = self.depth.min(shared).max(1);
        while self.depth < length - 1 {
            let (level, word) = (&levels[self.depth], self.layout.word(key, self.depth));
            let siblings = level.children(self.path[self.depth - 1]);
            // Keys rise, so the search goes on from the last one.
            let place = &mut self.path[self.depth];
            if *place <= siblings.start {
                *place = siblings.start
                    + level.entries[siblings.clone()].partition_point(|it| it.word < word);
            }
            *place +=
                level.entries[*place..siblings.end].iter().take_while(|it| it.word < word).count();
            level.entries[..siblings.end].get(*place).filter(|it| it.word == word)?;
            self.depth += 1;
        }
        Some(self.path[length - 2])
    }

    fn link(&mut self, keys: &[Key<K>], out: &mut Linked) {
        let (layout, below) = (self.layout, self.table.top());
        let (mut parents, mut ranges) = ([None; WAVE], [(0, 0); WAVE]);
        for (key, parent) in keys.iter().zip(&mut parents) {
            *parent = self.descend(key, out);
            parent
                .iter()
                .for_each(|&parent| prefetch(&below.starts, below.entries[parent].suffix as usize));
        }
        let word = |key: &Key<K>| layout.word(key, layout.length - 1);
        let mut words = [WordId::UNK; WAVE];
        for (((key, parent), range), last) in
            keys.iter().zip(parents).zip(&mut ranges).zip(&mut words)
        {
            *last = word(key);
            *range = match parent {
                _ if layout.length == 2 => (last.index(), 1),
                Some(parent) => {
                    let siblings = below.children(below.entries[parent].suffix as usize);
                    prefetch(&below.entries, siblings.start + siblings.len() / 2);
                    (siblings.start, siblings.len())
                }
                None => (0, 0),
            };
        }
        // Binary searches, a step of each in turn.
        let (mut open, mut left) = (std::array::from_fn::<_, WAVE, _>(|index| index), keys.len());
        while left > 0 {
            for at in 0..std::mem::take(&mut left) {
                let index = open[at];
                let (start, len) = &mut ranges[index];
                let (half, middle) = (*len / 2, below.entries.get(*start + *len / 2));
                let is_low = middle.is_some_and(|middle| middle.word <= words[index]);
                *start += std::hint::select_unpredictable(is_low, half, 0);
                *len -= half;
                prefetch(&below.entries, *start + *len / 2);
                open[left] = index;
                left += usize::from(*len > 1);
            }
        }
        for (((key, parent), (suffix, len)), word) in
            keys.iter().zip(parents).zip(ranges).zip(words)
        {
            let Some(parent) = parent else {
                out.missing.extend(layout.words(key).take(layout.length - 1));
                continue;
            };
            if len == 0 || below.entries[suffix].word != word {
                out.missing.extend(layout.words(key).skip(1));
                continue;
            }
            let (mut probability, backoff) =
                (Factor(key.0[K - 1] as u32), Factor((key.0[K - 1] >> 32) as u32));
            let backoff = if layout.has_backoffs { backoff } else { Factor::ONE };
            if probability == Factor::ZERO {
                // As the back-off rule scores it, so that no score changes.
                let value =
                    below.entries[parent].backoff.get() * below.entries[suffix].probability.get();
                probability = Factor::new(value).max(Factor(1));
                out.unlisted.push(out.entries.len() as u32);
            }
            out.entries.push(Entry { word, suffix: suffix as u32, probability, backoff });
            out.parents.push(parent as u32);
        }
    }
}

impl Table {
    /// For n-grams of two or more words.
    pub fn layout(&self, length: usize, has_backoffs: bool) -> Layout {
        let words = self.lexicon().len();
        let word_bits = words.next_power_of_two().ilog2() as usize;
        Layout {
            length,
            limbs: limbs_for(length * word_bits + if has_backoffs { 64 } else { 32 }),
            has_backoffs,
            word_bits,
            spread: Spread::new(words),
        }
    }

    /// Adds the `len` n-grams of the next length, unless one of them is there twice.
    pub fn push_sorted<const K: usize>(
        &mut self,
        sorted: &mut Sorted<K>,
        layout: Layout,
        len: usize,
        job: &Job,
    ) -> Result<Option<Repeat>> {
        let Sorted { partitions, backing } = sorted;
        loop {
            let mut level = Level { entries: Vec::with_capacity(len), ..Level::default() };
            let (mut missing, mut repeat) = (Vec::new(), None);
            let work = |(): &mut (), partition: &mut Partition<K>, emit: Emit<Linked>| {
                let mut linker =
                    Linker { table: self, layout, latest: None, path: [0; MAX_ORDER], depth: 0 };
                partition.scan(backing, |keys| {
                    let (entries, parents) =
                        (Vec::with_capacity(keys.len()), Vec::with_capacity(keys.len()));
                    let mut linked = Linked { entries, parents, ..Linked::default() };
                    keys.chunks(WAVE).for_each(|keys| linker.link(keys, &mut linked));
                    job.check()?;
                    emit(linked)
                })
            };
            let keep = |linked: Linked| {
                level
                    .unlisted
                    .extend(linked.unlisted.iter().map(|at| at + level.entries.len() as u32));
                missing.extend(linked.missing);
                repeat = repeat.take().or(linked.repeat);
                level.extend(&linked.entries, &linked.parents)
            };
            parallel::in_order(
                job.threads(),
                512 * job.threads(),
                partitions.iter_mut(),
                || (),
                work,
                keep,
            )?;
            if repeat.is_some() {
                return Ok(repeat);
            }
            if missing.is_empty() {
                level.close(self.top().entries.len());
                self.levels.push(level);
                return Ok(None);
            }
            drop(level);
            let below = self.layout(layout.length - 1, true);
            with_limbs!(below.limbs, add_unlisted(self, below, &missing, job))?;
        }
    }

    /// Gives `each` the words and the place of every n-gram of the top level.
    fn for_each_ngram(&self, mut each: impl FnMut(&[WordId], usize) -> Result<()>) -> Result<()> {
        let (mut words, mut path) =
            (vec![WordId::UNK; self.levels.len()], vec![0; self.levels.len()]);
        for place in 0..self.top().entries.len() {
            let mut at = place;
            for depth in (0..self.levels.len()).rev() {
                let level = &self.levels[depth];
                words[depth] = level.entries[at].word;
                // Contexts rise with their continuations, so each search goes on from the last.
                while level.starts[path[depth] + 1] as usize <= at {
                    path[depth] += 1;
                }
                at = path[depth];
            }
            each(&words, place)?;
        }
        Ok(())
    }
}

/// Builds the top level again, with more n-grams. These may need more below them in turn.
fn add_unlisted<const K: usize>(
    table: &mut Table,
    layout: Layout,
    missing: &[WordId],
    job: &Job,
) -> Result<()> {
    let mut missing = Vec::from_iter(missing.chunks_exact(layout.length));
    missing.sort_unstable();
    missing.dedup();
    let (top, len) = (table.top(), table.top().entries.len() + missing.len());
    let sorter = Sorter::<K>::new(len as u64, job.share(SORTING_SHARE), job);
    let mut inlet = sorter.inlet();
    let mut push = |words: &[WordId], probability, backoff| {
        sorter.push(&mut inlet, layout.point(words), layout.key(words, probability, backoff))
    };
    missing.into_iter().try_for_each(|words| push(words, Factor::ZERO, Factor::ONE))?;
    table.for_each_ngram(|words, place| {
        let (entry, is_listed) =
            (top.entries[place], top.unlisted.binary_search(&(place as u32)).is_err());
        push(words, if is_listed { entry.probability } else { Factor::ZERO }, entry.backoff)
    })?;
    sorter.flush(&mut inlet)?;
    table.levels.pop();
    table.push_sorted(&mut sorter.finish(), layout, len, job).map(drop)
}
