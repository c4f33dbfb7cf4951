//! The first scan: sorts the windows, and gathers the counts of counts that set the discounts.

use serde::{Deserialize, Serialize};

use super::MAX_ORDER;
use super::plan::Plan;
use super::sorter::Sorted;
use super::walk::{Ngram, Visitor, Walker};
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

    /// Equation 26 of Chen and Goodman (1998), unless it is undefined or not positive.
    /// A discount of zero would leave some contexts nothing for unseen words.
    pub fn discounts(&self) -> Discounts {
        let t = self.adjusted.map(u128::from);
        let discount = |k: usize| {
            let (taken, whole) = ((k as u128 + 1) * t[1] * t[k + 1], (t[1] + 2 * t[2]) * t[k]);
            (k as u128 * whole > taken).then(|| k as f64 - taken as f64 / whole as f64)
        };
        match [1, 2, 3].map(discount) {
            [Some(one), Some(two), Some(more)] => {
                Discounts { amounts: [one, two, more], is_fallback: false }
            }
            _ => Discounts { amounts: [0.5, 1.0, 1.5], is_fallback: true },
        }
    }
}

#[derive(Clone, Copy)]
pub struct Discounts {
    /// For adjusted counts of one, two, and more.
    pub amounts: [f64; 3],
    pub is_fallback: bool,
}

impl Discounts {
    /// What an n-gram gives up to its context's back-off. A dropped one gives all.
    #[inline]
    pub fn freed(&self, adjusted: u64, is_kept: bool) -> f64 {
        if is_kept { self.amounts[adjusted.clamp(1, 3) as usize - 1] } else { adjusted as f64 }
    }
}

/// A census for each length of two or more words.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Survey([Census; MAX_ORDER]);

impl Survey {
    pub fn of_length(&self, len: usize) -> &Census {
        &self.0[len - 1]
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
