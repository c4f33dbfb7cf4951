//! The sum of the gains of every word.
//!
//! Cutting a word off one side changes the gains only of the words that were seen with that much
//! of the side. So a sum is the sum for the shorter side, plus a correction from one list. Sums
//! with long lists are those of common words, and are remembered.

use std::sync::RwLock;

use rustc_hash::FxHashMap;

use super::sides::{Follower, Sides};
use super::{WAVE, assess};
use crate::store::Block;
use crate::{Model, WordId};

/// A sum whose list is shorter is not worth its memory.
const LONG_LIST: usize = 256;
/// A sum that is this much smaller than what it was subtracted from has too few digits left.
const CANCELLED: f64 = 1e-6;
const MAX_REMEMBERED: usize = 1 << 16;

/// By the longest context and the followers. Nobody waits for the lock, so that a fork is safe.
#[derive(Default)]
pub struct Sums(RwLock<FxHashMap<(Block, Vec<WordId>), f64>>);

impl Sums {
    fn remember(&self, sides: &Sides, work: impl FnOnce() -> f64) -> f64 {
        let key = (sides.longest().block, sides.followers.iter().map(|it| it.word).collect());
        if let Some(sum) = self.0.try_read().ok().and_then(|sums| sums.get(&key).copied()) {
            return sum;
        }
        let sum = work();
        if let Ok(mut sums) = self.0.try_write() {
            if sums.len() == MAX_REMEMBERED {
                sums.clear();
            }
            sums.insert(key, sum);
        }
        sum
    }
}

/// The sum of the gains of these words.
pub fn total_of(model: &Model, sides: &Sides, words: &[WordId]) -> f64 {
    let mut fits = Vec::new();
    let sum = |words| {
        assess(model, sides, words, &mut fits);
        fits.iter().map(|fit| fit.gain).sum::<f64>()
    };
    words.chunks(WAVE).map(sum).sum()
}

/// The same for every word but the markers.
pub fn total(model: &Model, sides: &Sides) -> f64 {
    let (trie, longest) = (model.trie(), sides.longest());
    // A cut follower is an unseen word, which pays the back-offs before it.
    let known = sides.followers.iter().take_while(|it| it.word != WordId::NOTHING).count();
    let before_first = sides.followers.first().filter(|_| known == 1);
    let before_first = before_first.map_or(&[][..], |it| model.predecessors(it.word).anywhere);
    let before_pair = trie.predecessors(sides.pair.filter(|_| known > 1).unwrap_or_default());

    let left = (!longest.block.is_empty()).then(|| trie.len(longest.block));
    let right = (known > 0).then(|| before_first.len() + before_pair.len());
    let word_by_word = || total_of(model, sides, &Vec::from_iter(model.ordinary_words()));
    let Some(len) = left.into_iter().chain(right).min() else {
        return model.sums.remember(sides, word_by_word);
    };
    let work = || {
        let mut shorter = sides.clone();
        let (words, weight): (Vec<_>, _) = if left == Some(len) {
            shorter.contexts.pop();
            let words = trie.children(longest.block).map(|(_, word)| word);
            (words.filter(|word| !word.is_marker()).collect(), longest.backoff.get())
        } else {
            shorter.followers.truncate(usize::from(known > 1));
            shorter.followers.push(Follower { word: WordId::NOTHING, alone: 1.0, later: 1.0 });
            (before_first.iter().map(|it| it.word).chain(before_pair).collect(), 1.0)
        };
        let all = weight * total(model, &shorter);
        let sum =
            total_of(model, sides, &words) + (all - weight * total_of(model, &shorter, &words));
        if sum < CANCELLED * all { word_by_word() } else { sum }
    };
    if len < LONG_LIST { work() } else { model.sums.remember(sides, work) }
}
