//! The best words for one gap, in a few microseconds.
//!
//! `sides` works out what does not depend on the word, `lists` proposes words best first until
//! no other can win, and `judge` scores the words proposed.

mod judge;
mod left;
mod lists;
mod sides;

use std::cell::RefCell;

pub use self::judge::Fit;
use self::judge::Judge;
pub use self::sides::Sides;
use crate::{Model, WordId};

thread_local!(static JUDGE: RefCell<Judge> = RefCell::default());

/// Writes the fit of each of these words.
pub fn assess(model: &Model, sides: &Sides, words: &[WordId], fits: &mut Vec<Fit>) {
    JUDGE.with_borrow_mut(|judge| judge.assess(model, sides, words, fits));
}

/// Gives `each` the best `k` words and their gains, best first. If there are followers, no
/// back-off of the model may be above 1.
#[inline]
pub fn best_words(model: &Model, sides: &Sides, k: usize, mut each: impl FnMut(WordId, f64)) {
    let k = k.min(model.likeliest_words().len());
    if k > 0 && sides.is_possible() {
        JUDGE.with_borrow_mut(|judge| {
            judge.start(model, k);
            lists::search(model, sides, judge);
            judge.finish(&mut each);
        });
    }
}
