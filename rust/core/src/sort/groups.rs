//! Gathers items by small numbers, which takes no comparisons.

use bytemuck::Zeroable;

use crate::{Job, Result};

/// The entries between two checks of the job.
const PART: usize = 1 << 20;

/// Fewer than 2^32 items, each group's in the order that they were given.
pub struct Groups<T> {
    /// Where each group starts, and where the last ends.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Zeroable> Groups<T> {
    /// A counting sort, which reads the entries twice. Each has a group's number below `len`.
    pub fn new(
        len: usize,
        entries: impl Iterator<Item = (usize, T)> + Clone,
        job: &Job,
    ) -> Result<Self> {
        let check = |at: usize| if at.is_multiple_of(PART) { job.check() } else { Ok(()) };
        // A group's start is kept one place late, so that filling the group moves it to the next's.
        let mut starts = vec![0; len + 2];
        entries.clone().enumerate().try_for_each(|(at, (group, _))| {
            starts[group + 2] += 1;
            check(at)
        })?;
        (2..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut items = bytemuck::zeroed_vec(starts[len + 1] as usize);
        entries.enumerate().try_for_each(|(at, (group, item))| {
            items[starts[group + 1] as usize] = item;
            starts[group + 1] += 1;
            check(at)
        })?;
        starts.pop();
        Ok(Self { starts, items })
    }

    /// The number of groups.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of items in them all.
    pub fn total(&self) -> usize {
        self.items.len()
    }

    #[inline]
    pub fn get(&self, group: usize) -> &[T] {
        &self.items[self.starts[group] as usize..self.starts[group + 1] as usize]
    }
}

/// Counts small numbers, and forgets them in time that does not depend on their range.
pub struct Counter {
    counts: Vec<u64>,
    seen: Vec<u32>,
}

impl Counter {
    pub fn new(range: usize) -> Self {
        Self { counts: vec![0; range], seen: Vec::new() }
    }

    /// `times` must be at least 1. The count saturates.
    #[inline]
    pub fn add(&mut self, number: u32, times: u64) {
        let count = &mut self.counts[number as usize];
        if *count == 0 {
            self.seen.push(number);
        }
        *count = count.saturating_add(times);
    }

    /// Each number and its count, in rising order.
    pub fn drain(&mut self) -> impl Iterator<Item = (u32, u64)> {
        self.seen.sort_unstable();
        let take = |number: u32| (number, std::mem::take(&mut self.counts[number as usize]));
        self.seen.drain(..).map(take)
    }
}
