//! Spreads words over a sorter's points, when only their ranks are known.

use crate::WordId;

/// By Zipf's law, text is spread evenly over the logarithms of its words' ranks.
#[derive(Clone, Copy)]
pub struct Spread(u32);

/// Rises as the logarithm does.
#[inline]
fn rough_log(id: u32) -> u32 {
    (id as f32 + 1.0).to_bits() - 1f32.to_bits()
}

impl Spread {
    pub fn new(words: usize) -> Self {
        Self(u32::MAX / rough_log(words as u32))
    }

    /// It never falls as the id rises.
    #[inline]
    pub fn word(self, word: WordId) -> u32 {
        rough_log(word.0) * self.0
    }

    #[inline]
    pub fn pair(self, first: WordId, second: WordId) -> u32 {
        let (start, end) = (self.word(first), self.word(WordId(first.0 + 1)));
        start + ((u64::from(end - start) * u64::from(self.word(second))) >> 32) as u32
    }
}
