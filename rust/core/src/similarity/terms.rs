//! The words of an index: folded, without the rare ones, and numbered.

use rustc_hash::FxHashMap;

use crate::{Job, Result, parallel};

/// A folded word's place in an index: the commonest first, and equals in the order of their bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term(pub u32);

impl Term {
    /// A word that is left out. It still takes up its place in a window.
    pub(super) const NONE: Self = Self(u32::MAX);

    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

pub(super) struct Terms {
    pub names: Vec<String>,
    ids: FxHashMap<String, Term>,
}

impl Terms {
    /// `folds` and `counts` are by word. The words that share a fold add their counts.
    pub fn new(folds: &[String], counts: &[u64], min_count: u64, job: &Job) -> Result<Self> {
        let mut totals = FxHashMap::<&str, u64>::default();
        for (fold, &count) in folds.iter().zip(counts) {
            let total = totals.entry(fold).or_default();
            *total = total.saturating_add(count);
            job.check()?;
        }
        let mut kept = Vec::from_iter(totals.into_iter().filter(|it| it.1 >= min_count.max(1)));
        parallel::sort_by(&mut kept, job, |a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(b.0)))?;
        let names = Vec::from_iter(kept.into_iter().map(|(name, _)| name.to_owned()));
        let ids = names.iter().cloned().zip((0..).map(Term)).collect();
        Ok(Self { names, ids })
    }

    pub fn find(&self, name: &str) -> Option<Term> {
        self.ids.get(name).copied()
    }
}
