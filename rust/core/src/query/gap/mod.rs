//! The best words for one gap, in a few microseconds.
//!
//! `sides` works out what does not depend on the word, `lists` proposes words best first until
//! no other can win, and `judge` scores the words proposed. `total` sums over them all.

mod judge;
mod left;
mod lists;
mod sides;
mod total;

use std::cell::RefCell;

pub use self::judge::Fit;
use self::judge::{Judge, Known};
pub use self::sides::Sides;
pub use self::total::{Sums, total, total_of};
use super::WordSet;
use crate::{Model, WordId};

/// The words that are judged together, when all of a list must be.
const WAVE: usize = 192;
/// A set with under one word in this many is judged whole, since the lists would seldom meet it.
const SPARSE: usize = 64;

thread_local!(static JUDGE: RefCell<Judge> = RefCell::default());

/// Writes the fit of each of these words.
pub fn assess(model: &Model, sides: &Sides, words: &[WordId], fits: &mut Vec<Fit>) {
    JUDGE.with_borrow_mut(|judge| judge.assess(model, sides, words, fits));
}

/// Gives `each` the best `k` words and their gains, best first. If there are followers, no
/// back-off of the model may be above 1.
#[inline]
pub fn best_words(model: &Model, sides: &Sides, k: usize, each: impl FnMut(WordId, f64)) {
    best_among(model, sides, None, k, each);
}

/// The same within a set, if there is one.
#[inline]
pub fn best_among(
    model: &Model,
    sides: &Sides,
    set: Option<&WordSet>,
    k: usize,
    each: impl FnMut(WordId, f64),
) {
    let k = k.min(model.likeliest_words().len());
    if k == 0 || !sides.is_possible() {
        return;
    }
    JUDGE.with_borrow_mut(|judge| {
        judge.start(model, k);
        match set {
            None => lists::search(model, sides, judge),
            Some(set) if set.members.len() * SPARSE > model.vocabulary_size() => {
                judge.only(set, |judge| lists::search(model, sides, judge))
            }
            Some(set) => {
                for words in set.members.chunks(WAVE) {
                    words.iter().for_each(|&word| judge.propose(word));
                    judge.judge(model, sides, Known { reach: usize::MAX, must_be_attested: false });
                }
            }
        }
        judge.finish(each);
    });
}
