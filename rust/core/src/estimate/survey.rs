//! The first scan: sorts the windows, and gathers the counts of counts that set the discounts.

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::walk::{Ngram, Visitor, Walker};
use super::{Discounts, MAX_ORDER, Options};
use crate::sort::Sorted;
use crate::store::CountsOfCounts;
use crate::{Job, Result, parallel};

/// The n-grams of one length.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Census {
    /// By count. The last entry is for five and more.
    adjusted: [u64; 6],
    raw: [u64; 6],
    pub kept: u64,
}

impl Census {
    #[inline]
    pub fn add(&mut self, count: u64, adjusted: u64, is_kept: bool) {
        self.adjusted[adjusted.min(5) as usize] += 1;
        self.raw[count.min(5) as usize] += 1;
        self.kept += u64::from(is_kept);
    }

    pub fn counts_of_counts(&self) -> CountsOfCounts {
        let one_to_four = |counts: [u64; 6]| std::array::from_fn(|index| counts[index + 1]);
        CountsOfCounts { adjusted: one_to_four(self.adjusted), raw: one_to_four(self.raw) }
    }

    pub fn discounts(&self, options: &Options, length: usize) -> Discounts {
        options.smoothing.discounts(self.counts_of_counts().adjusted, length, options.order)
    }
}

/// A census for each length of two or more words.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Survey([Census; MAX_ORDER]);

impl Survey {
    pub fn of_length(&self, len: usize) -> &Census {
        &self.0[len - 1]
    }

    pub fn discounts(&self, plan: &Plan, length: usize) -> Discounts {
        self.of_length(length).discounts(&plan.options, length)
    }

    pub fn add(&mut self, other: &Self) {
        for (sum, part) in self.0.iter_mut().zip(&other.0) {
            sum.adjusted.iter_mut().zip(part.adjusted).for_each(|(sum, part)| *sum += part);
            sum.raw.iter_mut().zip(part.raw).for_each(|(sum, part)| *sum += part);
            sum.kept += part.kept;
        }
    }
}

impl Visitor for Survey {
    #[inline(always)]
    fn ngram(&mut self, ngram: Ngram) {
        self.0[ngram.len - 1].add(ngram.count, ngram.adjusted, ngram.is_kept);
    }
}

pub fn survey<const K: usize>(plan: &Plan, windows: &mut Sorted<K>, job: &Job) -> Result<Survey> {
    job.begin("sorting", "words", Some(plan.windows()));
    let Sorted { partitions, backing } = windows;
    let start = || (Walker::new(plan), Survey::default());
    let workers = parallel::for_each(
        plan.threads(job),
        partitions.iter_mut(),
        start,
        |(walker, survey), partition| {
            partition.scan(backing, |keys| {
                walker.feed(keys, survey);
                job.advance(keys.len())
            })?;
            walker.finish(survey);
            Ok(())
        },
    )?;
    let mut sum = Survey::default();
    workers.iter().for_each(|(_, survey)| sum.add(survey));
    Ok(sum)
}
