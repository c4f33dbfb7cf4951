//! Exact neighbours: only a word that shares a context can score, and the index lists them all.

use std::cmp::Ordering;
use std::iter::zip;
use std::mem::take;
use std::ops::{BitOr, Range};

use super::{Index, Measure, Term};
use crate::platform::prefetch;
use crate::sort::Top;

/// A second walk of the lists beats a scan of all the words, if they are this many times shorter.
const SPARSE: usize = 8;
/// The terms that the scan tests at once.
const BLOCK: usize = 64;
/// How many lists ahead to prefetch.
const AHEAD: usize = 6;

/// A sum for each term. All are zero between searches.
#[derive(Default)]
pub(super) struct Scratch {
    shared: Vec<i32>,
    products: Vec<f64>,
}

/// The overlap that a term needs for some score. Under both measures it is linear in the term's size.
struct Bar {
    base: f64,
    slope: f64,
}

impl Bar {
    /// `size` is that of the term whose neighbours are sought.
    fn new(measure: Measure, size: f64, score: f64) -> Self {
        // Rounding must not shut out a tie.
        let score = score * (1.0 - 1e-9);
        match measure {
            Measure::Jaccard => {
                let slope = score / (1.0 + score);
                Self { base: slope * size, slope }
            }
            Measure::Cosine => Self { base: 0.0, slope: score * size },
        }
    }

    #[inline]
    fn admits(&self, overlap: f64, size: f64) -> bool {
        overlap > self.base + self.slope * size
    }
}

impl Index {
    /// The similarity of two terms, from 0 to 1. It is 0 if either has no contexts.
    pub fn similarity(&self, a: Term, b: Term) -> f64 {
        let (table, mut overlap) = (&self.table, 0.0);
        let (mut left, mut right) = (table.row(a), table.row(b));
        while !left.is_empty() && !right.is_empty() {
            let order = table.columns[left.start].cmp(&table.columns[right.start]);
            if order == Ordering::Equal {
                overlap += match self.measure {
                    Measure::Jaccard => 1.0,
                    Measure::Cosine => table.values[left.start] * table.values[right.start],
                };
            }
            left.start += usize::from(order.is_le());
            right.start += usize::from(order.is_ge());
        }
        if overlap > 0.0 { self.score(overlap, self.sizes[a.index()], b) } else { 0.0 }
    }

    /// The `k` other terms that score highest, above 0. Of equals, the lower term comes first.
    ///
    /// The time is in proportion to the contexts of the term's contexts.
    pub fn similar(&self, term: Term, k: usize) -> Vec<(Term, f64)> {
        let (table, mut scratch) = (&self.table, self.scratch.take());
        let Scratch { shared, products } = &mut scratch;
        let found = match self.measure {
            Measure::Jaccard => {
                let shared = self.zeros(shared);
                for (_, list) in self.lists(term) {
                    table.columns[list].iter().for_each(|other| shared[other.index()] += 1);
                }
                self.select(term, k, shared)
            }
            Measure::Cosine => {
                let products = self.zeros(products);
                for (at, list) in self.lists(term) {
                    let own = table.values[at];
                    for (other, value) in zip(&table.columns[list.clone()], &table.values[list]) {
                        products[other.index()] += own * value;
                    }
                }
                self.select(term, k, products)
            }
        };
        self.scratch.give(scratch);
        found
    }

    fn zeros<'a, T: Copy + Default>(&self, sums: &'a mut Vec<T>) -> &'a mut [T] {
        sums.resize(self.sizes.len(), T::default());
        sums
    }

    /// Each entry of a term's row, and the row of that context. Most are short, and far apart.
    #[inline]
    fn lists(&self, term: Term) -> impl Iterator<Item = (usize, Range<usize>)> {
        let (table, own) = (&self.table, self.table.row(term));
        own.clone().map(move |at| {
            let later = table.starts[table.columns[(at + AHEAD).min(own.end - 1)].index()];
            for line in 0..2 {
                prefetch(&table.columns, later + 16 * line);
                prefetch(&table.values, later + 8 * line);
            }
            (at, table.row(table.columns[at]))
        })
    }

    /// The score of `other`, from its overlap with a term of this size.
    #[inline]
    fn score(&self, overlap: f64, size: f64, other: Term) -> f64 {
        let other = self.sizes[other.index()];
        match self.measure {
            Measure::Jaccard => overlap / (size + other - overlap),
            Measure::Cosine => (overlap / (size * other)).min(1.0),
        }
    }

    /// Ranks the terms by their `overlaps` with `term`, and leaves those zero.
    fn select<T>(&self, term: Term, k: usize, overlaps: &mut [T]) -> Vec<(Term, f64)>
    where
        T: Copy + Default + Into<f64>,
    {
        let size = self.sizes[term.index()];
        let (mut best, mut bar) = (Top::new(k), Bar::new(self.measure, size, 0.0));
        let mut judge = |bar: &mut Bar, other: Term, overlap: f64| {
            if bar.admits(overlap, self.sizes[other.index()])
                && other != term
                && best.offer(other, self.score(overlap, size, other))
            {
                *bar = Bar::new(self.measure, size, best.least());
            }
        };
        let lists = || self.contexts(term).iter().map(|&context| self.contexts(context));
        if lists().map(<[Term]>::len).sum::<usize>() * SPARSE < overlaps.len() {
            for &other in lists().flatten() {
                judge(&mut bar, other, take(&mut overlaps[other.index()]).into());
            }
        } else {
            let blocks = overlaps.chunks_mut(BLOCK).zip(self.sizes.chunks(BLOCK));
            for (first, (block, sizes)) in (0..).step_by(BLOCK).zip(blocks) {
                // Few blocks hold a contender. With no branch, this test is vectorised.
                let admits = |(&overlap, &size): (&T, &f64)| bar.admits(overlap.into(), size);
                if block.iter().zip(sizes).map(admits).fold(false, BitOr::bitor) {
                    for (other, &overlap) in (first..).zip(&*block) {
                        judge(&mut bar, Term(other), overlap.into());
                    }
                }
                block.fill(T::default());
            }
        }
        let mut ranked = Vec::new();
        best.drain(|other, score| ranked.push((other, score)));
        ranked
    }
}
