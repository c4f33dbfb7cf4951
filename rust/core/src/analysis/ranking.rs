//! Orders things by their counts.

/// The commonest first, and ties by their text.
pub fn ranked<T: Ord>(items: impl IntoIterator<Item = (T, u64)>) -> Vec<(T, u64)> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    items
}

/// The `k` commonest of any number of texts, in memory for twice as many.
pub struct Commonest {
    k: usize,
    /// A text with a lower count cannot be among them.
    floor: u64,
    held: Vec<(String, u64)>,
}

impl Commonest {
    pub fn new(k: usize, floor: u64) -> Self {
        Self { k, floor, held: Vec::new() }
    }

    pub fn offer(&mut self, text: &str, count: u64) {
        if count >= self.floor {
            self.held.push((text.into(), count));
            if self.held.len() / 2 > self.k {
                self.held = self.take();
                self.floor = self.held.last().map_or(u64::MAX, |last| last.1);
            }
        }
    }

    pub fn take(&mut self) -> Vec<(String, u64)> {
        let mut best = ranked(std::mem::take(&mut self.held));
        best.truncate(self.k);
        best
    }
}
