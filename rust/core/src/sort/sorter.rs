//! Sorts keys from many threads in bounded memory.
//!
//! The caller puts each key in a partition, such that partitions are in key order. A partition
//! is the unit for a thread, and it spills on its own. It may be of any size.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::key::Key;
use super::runs::{self, BLOCKS_HELD, FAN_IN, Run};
use crate::parallel::{lock, unwrap};
use crate::platform::HUGE_PAGE;
use crate::spill::Spill;
use crate::{Job, Result};

/// A partition of this size is a few huge pages, which are cheap to get and to give back.
const IDEAL_BYTES: usize = 8 << 20;
/// A smaller job still needs enough partitions to share out, down to this size.
const MIN_BYTES: usize = 256 << 10;
const MAX_PARTITIONS: usize = 2048;
/// One sort cannot be cancelled, so none may be long.
const MAX_SORT_BYTES: usize = 64 << 20;
/// What a thread gathers for a partition before it takes the lock.
const INLET_BYTES: usize = 512;
/// The share of the budget for merging.
const MERGE_SHARE: usize = 8;

#[derive(Default)]
#[repr(align(128))]
pub struct Partition<const K: usize> {
    keys: Vec<Key<K>>,
    runs: Vec<Run>,
}

/// The disk behind a sorter's partitions.
pub struct Backing<'j> {
    spill: Spill<'j>,
    /// The keys in one spilled block.
    block: usize,
}

pub struct Sorter<'j, const K: usize> {
    partitions: Vec<Mutex<Partition<K>>>,
    backing: Backing<'j>,
    limit: usize,
    /// The bytes by which a partition grows.
    step: usize,
    held: AtomicUsize,
}

/// One thread's keys on their way into a [`Sorter`].
pub struct Inlet<const K: usize> {
    keys: Vec<Key<K>>,
    lens: Vec<u8>,
}

impl<'j, const K: usize> Sorter<'j, K> {
    const GATHER: usize = INLET_BYTES.div_ceil(size_of::<Key<K>>());

    /// For about `expected` keys, of which about `limit` bytes stay in memory.
    pub fn new(expected: u64, limit: usize, job: &'j Job) -> Self {
        let bytes = limit.min((expected as usize).saturating_mul(size_of::<Key<K>>()));
        let to_share = (16 * job.threads()).min(bytes / MIN_BYTES);
        let partitions = (bytes / IDEAL_BYTES).max(to_share).clamp(1, MAX_PARTITIONS);
        let block_bytes = (job.share(MERGE_SHARE) / job.threads() / (FAN_IN * BLOCKS_HELD))
            .clamp(4 << 10, 48 << 10);
        let step = (bytes / partitions / 2).min(IDEAL_BYTES);
        Self {
            partitions: (0..partitions).map(|_| Mutex::default()).collect(),
            backing: Backing { spill: Spill::new(job), block: block_bytes / size_of::<Key<K>>() },
            limit,
            step: if step < HUGE_PAGE { step.max(INLET_BYTES) } else { step - step % HUGE_PAGE },
            held: AtomicUsize::new(0),
        }
    }

    pub fn inlet(&self) -> Inlet<K> {
        let partitions = self.partitions.len();
        Inlet { keys: bytemuck::zeroed_vec(partitions * Self::GATHER), lens: vec![0; partitions] }
    }

    /// `point` is the key's place among 2^32, and must never fall as keys rise.
    #[inline(always)]
    pub fn push(&self, inlet: &mut Inlet<K>, point: u32, key: Key<K>) -> Result<()> {
        let index = (point as usize * self.partitions.len()) >> 32;
        let len = usize::from(inlet.lens[index]);
        inlet.keys[index * Self::GATHER + len] = key;
        inlet.lens[index] += 1;
        if len + 1 == Self::GATHER { self.empty(inlet, index) } else { Ok(()) }
    }

    pub fn flush(&self, inlet: &mut Inlet<K>) -> Result<()> {
        (0..self.partitions.len()).try_for_each(|index| self.empty(inlet, index))
    }

    #[inline(never)]
    fn empty(&self, inlet: &mut Inlet<K>, index: usize) -> Result<()> {
        let gathered = &inlet.keys[index * Self::GATHER..]
            [..usize::from(std::mem::take(&mut inlet.lens[index]))];
        let mut partition = lock(&self.partitions[index]);
        let (keys, mut full) = (&mut partition.keys, Vec::new());
        if keys.len() + gathered.len() > keys.capacity() {
            let bytes = keys.capacity() * size_of::<Key<K>>();
            let mut larger = (bytes + bytes / 8 + size_of::<Key<K>>()).next_multiple_of(self.step);
            if bytes > MAX_SORT_BYTES || self.held.load(Relaxed) + larger - bytes > self.limit {
                (full, larger) = (std::mem::take(keys), self.step);
            }
            let before = keys.capacity();
            keys.reserve_exact((larger / size_of::<Key<K>>() - keys.len()).max(gathered.len()));
            self.held.fetch_add((keys.capacity() - before) * size_of::<Key<K>>(), Relaxed);
        }
        keys.extend_from_slice(gathered);
        drop(partition);
        if !full.is_empty() {
            let mut run = Run::new();
            full.sort_unstable();
            runs::write(&full, self.backing.block, &self.backing.spill, &mut run)?;
            lock(&self.partitions[index]).runs.push(run);
            self.held.fetch_sub(full.capacity() * size_of::<Key<K>>(), Relaxed);
        }
        Ok(())
    }

    /// Every inlet must have been flushed.
    pub fn finish(self) -> Sorted<'j, K> {
        Sorted {
            partitions: self.partitions.into_iter().map(unwrap).collect(),
            backing: self.backing,
        }
    }
}

/// Partitions that can each be scanned in order.
pub struct Sorted<'j, const K: usize> {
    pub partitions: Vec<Partition<K>>,
    pub backing: Backing<'j>,
}

impl<const K: usize> Partition<K> {
    /// Gives `each` all the keys in order, a few thousand at a time.
    pub fn scan(
        &mut self,
        backing: &Backing,
        each: impl FnMut(&[Key<K>]) -> Result<()>,
    ) -> Result<()> {
        let Backing { spill, block } = backing;
        // After the first scan, this only confirms the order.
        self.keys.sort_unstable();
        if self.runs.is_empty() {
            return self.keys.chunks(4096).try_for_each(each);
        }
        while self.runs.len() > FAN_IN {
            let (mut longer, merged) = (Run::new(), FAN_IN.min(self.runs.len() - FAN_IN + 1));
            let shorter: Vec<Run> = self.runs.drain(..merged).collect();
            runs::merge::<K>(&shorter, &[], *block, spill, |keys| {
                runs::write(keys, *block, spill, &mut longer)
            })?;
            self.runs.push(longer);
        }
        runs::merge(&self.runs, &self.keys, *block, spill, each)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_come_back_sorted_under_any_limit() {
        let key =
            |index: u64| Key([(index % 4001).wrapping_mul(0x9e37_79b9_7f4a_7c15), 7, index % 3]);
        let keys: Vec<Key<3>> = (0..100_000).map(key).collect();
        let mut expected = keys.clone();
        expected.sort_by_key(|key| key.0);
        for limit in [0, 30_000, 1_200_000, 1 << 30] {
            let job = Job::default();
            let sorter = Sorter::new(keys.len() as u64, limit, &job);
            let mut inlet = sorter.inlet();
            keys.iter()
                .for_each(|key| sorter.push(&mut inlet, (key.0[0] >> 32) as u32, *key).unwrap());
            sorter.flush(&mut inlet).unwrap();
            let Sorted { mut partitions, backing } = sorter.finish();
            assert_eq!(backing.spill.is_empty(), limit == 1 << 30);
            for _ in 0..2 {
                let mut found = Vec::new();
                for partition in &mut partitions {
                    let keep = |keys: &[Key<3>]| {
                        found.extend_from_slice(keys);
                        Ok(())
                    };
                    partition.scan(&backing, keep).unwrap();
                }
                assert_eq!(found, expected);
            }
        }
    }
}
