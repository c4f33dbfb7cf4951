//! Lowers a bar, pass by pass, until enough fills are above it.

use std::cell::RefCell;

use super::outlook::Marks;
use super::work::Work;
use crate::Result;
use crate::query::fills::Placed;
use crate::store::Factor;

/// How far the bar can fall, in powers of ten, before gains leave the range of an `f64`.
const DEPTH: f64 = 300.0;

thread_local!(pub static MARKS: RefCell<Marks> = RefCell::default());

/// The least gain that is still of interest, and the best that was turned away.
pub struct Bar {
    pub least: f64,
    pub missed: f64,
}

impl Bar {
    /// Never zero, since what has no probability is no fill.
    pub fn over(gain: f64) -> Self {
        Self { least: (gain * Factor::SLACK).max(f64::MIN_POSITIVE), missed: 0.0 }
    }

    #[inline(always)]
    pub fn admits(&mut self, bound: f64) -> bool {
        let is_admitted = bound >= self.least;
        if !is_admitted && bound > self.missed {
            self.missed = bound;
        }
        is_admitted
    }

    pub fn raise(&mut self, gain: f64) {
        self.least = self.least.max(gain * Factor::SLACK);
    }
}

/// A whole fill.
pub struct Found {
    pub score: f64,
    pub placed: Vec<Placed>,
}

/// The best whole fills of a pass, and how it went.
pub struct Best {
    pub k: usize,
    found: Vec<Found>,
    /// The log10 of the bar, and of the best that was turned away.
    bar: f64,
    missed: f64,
}

impl Best {
    pub fn kth(&self) -> f64 {
        self.found.get(self.k - 1).map_or(f64::NEG_INFINITY, |last| last.score)
    }

    /// The bar as a gain over `base`.
    pub fn bar_over(&self, base: f64) -> Bar {
        Bar::over(10f64.powf(self.bar.max(self.kth()) - base))
    }

    pub fn add(&mut self, found: impl IntoIterator<Item = Found>) {
        let before = self.found.len();
        self.found.extend(found);
        if self.found.len() == before {
            return;
        }
        self.found
            .sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.placed.cmp(&b.placed)));
        self.found.truncate(self.k);
    }

    /// Records what a bar over `base` turned away.
    pub fn note(&mut self, bar: &Bar, base: f64) {
        self.missed = self.missed.max(base + bar.missed.log10());
    }
}

/// Runs passes with ever lower bars, from `start`.
pub fn deepen(
    k: usize,
    start: f64,
    work: &mut Work,
    mut pass: impl FnMut(&mut Best, &mut Marks, &mut Work) -> Result<()>,
) -> Result<Vec<Found>> {
    let none = f64::NEG_INFINITY;
    let (mut bar, mut drop, mut last_cost) = (start, 0.0f64, 0);
    if work.beam.is_some() && k > 0 {
        // The beam is all that limits its one pass.
        let mut best = Best { k, found: Vec::new(), bar: none, missed: none };
        MARKS.with_borrow_mut(|marks| pass(&mut best, marks, work))?;
        return Ok(best.found);
    }
    while k > 0 && bar > none {
        let (mut best, before) = (Best { k, found: Vec::new(), bar, missed: none }, work.done);
        MARKS.with_borrow_mut(|marks| pass(&mut best, marks, work))?;

        if best.kth() >= bar
            || best.missed < best.kth()
            || best.missed == none
            || bar < start - DEPTH
        {
            return Ok(best.found);
        }
        // About ten times as many fills are above a bar that is ten times as low.
        let above = best.found.partition_point(|found| found.score >= bar);
        let cost = work.done - before;
        drop = match above {
            // Where lowering the bar let little more in, it can fall faster.
            0 if cost < last_cost + last_cost / 2 => (drop + 0.5).min(2.5),
            0 => 1.3,
            _ => ((k as f64 / above as f64).log10() + 0.3).min(1.2),
        };
        last_cost = cost;
        bar = (bar - drop).min(best.missed).max(best.kth() - 1e-9);
    }
    Ok(Vec::new())
}
