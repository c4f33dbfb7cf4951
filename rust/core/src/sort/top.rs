//! Keeps the best few of many scored items.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The `k` highest positive scores. Of equals, the lower item is the better.
pub struct Top<T> {
    k: usize,
    /// The worst on top. Positive floats order as their bits do.
    heap: BinaryHeap<(Reverse<u64>, T)>,
}

impl<T: Ord> Default for Top<T> {
    fn default() -> Self {
        Self::new(0)
    }
}

impl<T: Ord> Top<T> {
    pub fn new(k: usize) -> Self {
        Self { k, heap: BinaryHeap::new() }
    }

    /// Starts afresh in the same memory.
    pub fn reset(&mut self, k: usize) {
        self.k = k;
        self.heap.clear();
    }

    /// The score to reach, which is zero while there is room.
    #[inline]
    pub fn least(&self) -> f64 {
        let worst = self.heap.peek().filter(|_| self.heap.len() == self.k);
        worst.map_or(0.0, |&(Reverse(bits), _)| f64::from_bits(bits))
    }

    /// Whether it was kept.
    #[inline]
    pub fn offer(&mut self, item: T, score: f64) -> bool {
        let entry = (Reverse(score.to_bits()), item);
        if self.heap.len() < self.k {
            self.heap.push(entry);
            return true;
        }
        self.heap
            .peek_mut()
            .filter(|worst| entry < **worst)
            .map(|mut worst| *worst = entry)
            .is_some()
    }

    /// Gives up the items and their scores, best first.
    #[inline]
    pub fn drain(&mut self, mut each: impl FnMut(T, f64)) {
        let mut best = std::mem::take(&mut self.heap).into_vec();
        best.sort_unstable();
        best.drain(..).for_each(|(Reverse(bits), item)| each(item, f64::from_bits(bits)));
        self.heap = best.into();
    }
}
