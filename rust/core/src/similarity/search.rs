//! Exact neighbours: only a word that shares a context can score, and the index lists them all.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::mem::take;

use super::{Index, Measure, Term};

/// A second walk of the lists beats a scan of all the words, if they are this many times shorter.
const SPARSE: usize = 4;

/// A sum for each term. All are zero between searches.
#[derive(Default)]
pub(super) struct Scratch {
    shared: Vec<u32>,
    products: Vec<f64>,
}

/// The best `k` so far, with the worst on top. Positive floats are ordered as their bits are.
struct Best {
    heap: BinaryHeap<(Reverse<u64>, Term)>,
    k: usize,
    /// A lower score cannot enter.
    bar: f64,
}

impl Best {
    fn offer(&mut self, term: Term, score: f64) {
        self.heap.push((Reverse(score.to_bits()), term));
        if self.heap.len() > self.k {
            self.heap.pop();
            self.bar = self.heap.peek().map_or(f64::INFINITY, |worst| f64::from_bits(worst.0.0));
        }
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
                shared.resize(self.sizes.len(), 0);
                for &context in self.contexts(term) {
                    self.contexts(context).iter().for_each(|other| shared[other.index()] += 1);
                }
                self.select(term, k, shared)
            }
            Measure::Cosine => {
                products.resize(self.sizes.len(), 0.0);
                for (&context, own) in
                    self.contexts(term).iter().zip(&table.values[table.row(term)])
                {
                    let values = &table.values[table.row(context)];
                    for (other, value) in self.contexts(context).iter().zip(values) {
                        products[other.index()] += own * value;
                    }
                }
                self.select(term, k, products)
            }
        };
        self.scratch.give(scratch);
        found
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
        T: Default + Into<f64>,
    {
        let size = self.sizes[term.index()];
        // The bar starts just above zero, so that one test also leaves out the unrelated terms.
        let mut best = Best { heap: BinaryHeap::new(), k, bar: f64::MIN_POSITIVE };
        let mut judge = |other: Term, overlap: T| {
            let overlap = overlap.into();
            let score = self.score(overlap, size, other);
            if score >= best.bar && overlap > 0.0 && other != term {
                best.offer(other, score);
            }
        };
        let lists = || self.contexts(term).iter().map(|&context| self.contexts(context));
        if lists().map(<[Term]>::len).sum::<usize>() * SPARSE < overlaps.len() {
            lists().flatten().for_each(|&other| judge(other, take(&mut overlaps[other.index()])));
        } else {
            (0..).zip(overlaps).for_each(|(other, overlap)| judge(Term(other), take(overlap)));
        }
        let ranked = best.heap.into_sorted_vec().into_iter();
        ranked.map(|(Reverse(bits), other)| (other, f64::from_bits(bits))).collect()
    }
}
