//! Bounds on sorted lists, to draw from under.
//!
//! The entries at ranks 0, 1, 2, 4, 8... bound all the rest. Drawing from under those bounds and
//! rejecting the excess is exact, and needs no table of sums.

use std::ops::Range;

use fastrand::Rng;

/// A power of up to 1, to which shares are raised.
#[derive(Clone, Copy)]
pub struct Flattening(pub f64);

impl Flattening {
    #[inline]
    pub fn of(self, value: f64) -> f64 {
        if self.0 == 1.0 { value } else { value.powf(self.0) }
    }
}

/// Ranks of one list, under one bound.
struct Stair {
    list: usize,
    ranks: Range<usize>,
    share: f64,
    /// The mass of this stair and of those before it.
    sum: f64,
}

pub struct Stairs {
    flattening: Flattening,
    stairs: Vec<Stair>,
}

impl Stairs {
    pub fn new(flattening: Flattening) -> Self {
        Self { flattening, stairs: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.stairs.clear();
    }

    #[inline]
    pub fn mass(&self) -> f64 {
        self.stairs.last().map_or(0.0, |last| last.sum)
    }

    /// Adds ranks of a list whose shares, which are at most `share`, count `weight` times.
    #[inline]
    pub fn push(&mut self, list: usize, ranks: Range<usize>, share: f64, weight: f64) {
        let sum = self.mass() + self.flattening.of(weight * share) * ranks.len() as f64;
        self.stairs.push(Stair { list, ranks, share, sum });
    }

    /// The item at a point within the mass, unless it is rejected. `entry` gives the item and the
    /// share at a rank of a list.
    #[inline]
    pub fn draw<T>(
        &self,
        point: f64,
        random: &mut Rng,
        entry: impl FnOnce(usize, usize) -> (T, f64),
    ) -> Option<T> {
        let stair = self.stairs.iter().find(|stair| point < stair.sum)?;
        let rank = random.u64(stair.ranks.start as u64..stair.ranks.end as u64);
        let (item, share) = entry(stair.list, rank as usize);
        (random.f64() < self.flattening.of(share / stair.share)).then_some(item)
    }
}

/// The ranks 0, 1, 2 to 3, 4 to 7 and so on.
pub fn doubling(len: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = std::iter::successors(Some(0), |start| Some((2 * start).max(1)));
    starts
        .take_while(move |&start| start < len)
        .map(move |start| start..len.min((2 * start).max(1)))
}
