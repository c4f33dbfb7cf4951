//! Sums the weights of equal texts, from many threads, in bounded memory.
//!
//! Texts are sharded by hash. A shard that outgrows its share is spilled and starts again. At the
//! end, each spilled shard is summed once more by a tally with another hash.

use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Records;
use crate::parallel::{self, lock, unwrap};
use crate::platform::prefetch;
use crate::spill::{Extent, Spill};
use crate::text::{Span, TextBuffer};
use crate::{Job, Result};

const SHARDS: usize = 64;
/// Enough that each shard gets a run of texts to prefetch for.
const STAGED: usize = 8192;
/// Keeps offsets within 32 bits.
const MAX_SHARD: usize = 1 << 30;

#[derive(Clone, Copy)]
struct Item {
    span: Span,
    hash: u32,
    weight: u64,
}

/// One thread's texts on their way into a [`Tally`].
pub struct Staging {
    shards: [Vec<Item>; SHARDS],
    len: usize,
}

impl Default for Staging {
    fn default() -> Self {
        Self { shards: std::array::from_fn(|_| Vec::new()), len: 0 }
    }
}

impl Staging {
    pub fn is_full(&self) -> bool {
        self.len >= STAGED
    }
}

/// A hash and a record's offset. A hash is never zero, so zeros are an empty slot.
type Slot = [u32; 2];

#[derive(Default)]
#[repr(align(128))]
struct Shard {
    slots: Vec<Slot>,
    len: usize,
    records: Records,
    spilled: Vec<Extent>,
}

impl Shard {
    fn bytes(&self) -> usize {
        size_of_val(&self.slots[..]) + self.records.text().capacity()
    }

    #[inline]
    fn home(&self, hash: u32) -> usize {
        (hash as usize * self.slots.len()) >> 32
    }

    /// The slots from a hash's home onward. One of them is always empty.
    #[inline]
    fn probe(&self, hash: u32, is_match: impl Fn(Slot) -> bool) -> usize {
        let mut at = self.home(hash);
        while self.slots[at][0] != 0 && !is_match(self.slots[at]) {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![[0; 2]; (2 * self.slots.len()).max(64)];
        for slot in
            std::mem::replace(&mut self.slots, larger).into_iter().filter(|slot| slot[0] != 0)
        {
            let at = self.probe(slot[0], |_| false);
            self.slots[at] = slot;
        }
    }

    fn add(&mut self, items: &[Item], text: &TextBuffer) {
        if self.slots.is_empty() {
            self.grow();
        }
        // Each loop starts the loads that the next one waits for.
        for item in items {
            prefetch(&self.slots, self.home(item.hash));
        }
        for item in items {
            let offset = self.slots[self.probe(item.hash, |slot| slot[0] == item.hash)][1] as usize;
            prefetch(self.records.text().bytes(), offset);
            prefetch(self.records.text().bytes(), offset + 11 + item.span.len as usize);
        }
        for item in items {
            let (wanted, records) = (text.get(item.span), &self.records);
            let at = self.probe(item.hash, |[hash, offset]| {
                hash == item.hash && records.text().get(records.get(offset as usize).0) == wanted
            });
            if let [hash, offset] = self.slots[at]
                && hash != 0
            {
                let sum = records.get(offset as usize).1.saturating_add(item.weight);
                self.records.set_weight(offset as usize, sum);
            } else {
                self.slots[at] = [item.hash, self.records.push(wanted.bytes(), item.weight) as u32];
                self.len += 1;
                if self.len * 8 > self.slots.len() * 5 {
                    self.grow();
                }
            }
        }
    }

    fn spill(&mut self, spill: &Spill) -> Result<()> {
        let Self { records, mut spilled, .. } = std::mem::take(self);
        spilled.extend(records.write(spill)?);
        self.spilled = spilled;
        Ok(())
    }
}

pub struct Tally<'j> {
    job: &'j Job,
    /// Random, so that nobody can submit queries that collide.
    seed: u64,
    shards: Vec<Mutex<Shard>>,
    limit: usize,
    held: AtomicUsize,
    /// Threads start at different shards, so that they do not queue behind each other.
    next_start: AtomicUsize,
    spill: Spill<'j>,
}

impl<'j> Tally<'j> {
    /// Keeps about `limit` bytes in memory.
    pub fn new(limit: usize, job: &'j Job) -> Self {
        Self {
            job,
            seed: RandomState::new().hash_one(()),
            shards: (0..SHARDS).map(|_| Mutex::default()).collect(),
            limit,
            held: AtomicUsize::new(0),
            next_start: AtomicUsize::new(0),
            spill: Spill::new(job),
        }
    }

    /// Notes a text for the next [`add`](Self::add), which must be given the same buffer.
    #[inline]
    pub fn stage(&self, staging: &mut Staging, text: &TextBuffer, span: Span, weight: u64) {
        let hash = text.get(span).hash(self.seed);
        let item = Item { span, hash: (hash >> 26) as u32 | 1, weight };
        staging.shards[(hash >> 58) as usize].push(item);
        staging.len += 1;
    }

    pub fn add(&self, staging: &mut Staging, text: &TextBuffer) -> Result<()> {
        staging.len = 0;
        let start = self.next_start.fetch_add(23, Relaxed);
        for index in (start..start + SHARDS).map(|index| index % SHARDS) {
            let items = &mut staging.shards[index];
            if items.is_empty() {
                continue;
            }
            let mut shard = lock(&self.shards[index]);
            let before = shard.bytes();
            shard.add(items, text);
            items.clear();
            // One common text can swell any shard's list.
            items.shrink_to(STAGED / 8);
            let bytes = shard.bytes();
            if bytes == before {
                continue;
            }
            let held = self.held.fetch_add(bytes - before, Relaxed) + bytes - before;
            // A lone text stays, or its copies might never meet.
            if shard.len > 1
                && (held > self.limit && bytes > self.limit / SHARDS / 2 || bytes > MAX_SHARD)
            {
                shard.spill(&self.spill)?;
                self.held.fetch_sub(bytes, Relaxed);
            }
        }
        self.job.check()
    }

    pub fn add_records(&self, staging: &mut Staging, records: &Records) -> Result<()> {
        for (span, weight) in records.iter() {
            self.stage(staging, records.text(), span, weight);
            if staging.is_full() {
                self.add(staging, records.text())?;
            }
        }
        self.add(staging, records.text())
    }

    /// Runs the stage `name`, which gives `each` every distinct text once, with its sum.
    ///
    /// If anything was spilled, this needs half of the tally's limit.
    pub fn drain<S: Send>(
        self,
        name: &'static str,
        start: impl Fn() -> S + Sync,
        each: impl Fn(&mut S, Records) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let Self { job, spill, limit, .. } = self;
        let mut shards: Vec<Shard> = self.shards.into_iter().map(unwrap).collect();
        job.begin(name, "shards", Some(SHARDS as u64));
        if !spill.is_empty() {
            parallel::for_each(
                job.threads(),
                shards.iter_mut(),
                || (),
                |(), shard| shard.spill(&spill),
            )?;
        }
        parallel::for_each(job.threads(), shards.into_iter(), start, |state, shard| {
            finish(shard, &spill, limit / 2 / job.threads(), job, &mut |records| {
                each(state, records)
            })?;
            job.advance(1)
        })
    }
}

fn finish(
    shard: Shard,
    spill: &Spill,
    limit: usize,
    job: &Job,
    each: &mut dyn FnMut(Records) -> Result<()>,
) -> Result<()> {
    let Shard { records, spilled, slots, .. } = shard;
    drop(slots);
    if spilled.is_empty() {
        return if records.text().len() == 0 { Ok(()) } else { each(records) };
    }
    let (again, mut staging) = (Tally::new(limit, job), Staging::default());
    for extent in spilled {
        again.add_records(&mut staging, &Records::read(spill, extent)?)?;
    }
    let mut shards: Vec<Shard> = again.shards.into_iter().map(unwrap).collect();
    if !again.spill.is_empty() {
        shards.iter_mut().try_for_each(|shard| shard.spill(&again.spill))?;
    }
    shards.into_iter().try_for_each(|shard| finish(shard, &again.spill, limit, job, each))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn sums_are_right_under_any_limit() {
        let (mut records, mut expected) = (Records::default(), BTreeMap::new());
        for index in 0..30_000u64 {
            let text = format!("text {}", index * index % 9973).repeat(1 + index as usize % 3);
            records.push(text.as_bytes(), index);
            *expected.entry(text.into_bytes()).or_insert(0) += index;
        }
        for limit in [0, 200_000, usize::MAX] {
            let job = Job::new(Some(3), None, None).unwrap();
            let tally = Tally::new(limit, &job);
            tally.add_records(&mut Staging::default(), &records).unwrap();
            assert_eq!(tally.spill.is_empty(), limit == usize::MAX);
            let found = tally.drain("test", Vec::new, |found, records| {
                found.extend(
                    records
                        .iter()
                        .map(|(span, sum)| (records.text().get(span).bytes().to_vec(), sum)),
                );
                Ok(())
            });
            let mut found = found.unwrap().concat();
            found.sort();
            assert_eq!(found, Vec::from_iter(expected.clone()));
        }
    }
}
