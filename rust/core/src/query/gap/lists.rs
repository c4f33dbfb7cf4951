//! Proposes words from sorted lists until none that is left can win: the threshold algorithm of
//! Fagin, Lotem and Naor (2001).
//!
//! For `l * r s`, a word not yet proposed is of one of three kinds, each with its own bound:
//!
//! | Kind | Seen after `l` | Seen before `r` | Its gain is at most |
//! |---|---|---|---|
//! | left | either | no | the bound on its probability after the left side |
//! | right | no | yes | the left side's back-offs, times the next joint probability, over P(r) |
//! | both | yes | yes | the first bound, over P(r) |
//!
//! The last two are multiplied by the most that later followers can add, until every word seen
//! before `r s` has been proposed. The third is loose, and worst where `l` is `<s>`. So the model
//! has lists that take `<s>` into account, with which the first two bounds cover every word.

use super::judge::{Judge, Known};
use super::left::LeftSide;
use super::sides::Sides;
use crate::Model;
use crate::store::Ranked;

const FIRST_ROUND: usize = 12;
const LARGEST_ROUND: usize = 192;

/// The words seen before the first follower, by falling joint probability.
struct RightSide<'a> {
    words: &'a [Ranked],
    /// Turns a joint probability into a bound on the gain.
    scale: f64,
}

impl<'a> RightSide<'a> {
    fn new(model: &'a Model, sides: &Sides) -> Self {
        let Some(first) = sides.followers.first() else { return Self { words: &[], scale: 0.0 } };
        let lists = model.predecessors(first.word);
        let (words, left) = match lists.at_start {
            _ if !sides.is_at_start => {
                (lists.anywhere, sides.contexts.iter().map(|it| it.backoff.get()).product())
            }
            // A short list has no order for this case, so all of it must be proposed.
            [] => (lists.anywhere, f64::MAX),
            at_start => (at_start, 1.0),
        };
        Self { words, scale: left / first.alone }
    }

    /// The bound after `skip` more words have gone.
    fn bound(&self, skip: usize) -> f64 {
        self.words.get(skip).map_or(0.0, |next| self.scale * next.joint.get())
    }

    fn propose(&mut self, amount: usize, judge: &mut Judge) {
        let taken = self.words.split_off(..amount.min(self.words.len())).unwrap_or_default();
        taken.iter().for_each(|next| judge.propose(next.word));
    }
}

pub fn search(model: &Model, sides: &Sides, judge: &mut Judge) {
    let (alone, later) =
        sides.followers.first().map_or((1.0, 1.0), |first| (first.alone, first.later));
    let mut right = RightSide::new(model, sides);
    let mut before_pair = model.trie().predecessors(sides.pair.unwrap_or_default());
    let mut left = LeftSide::new(model, sides, judge);

    let mut amount = FIRST_ROUND;
    loop {
        let (bar, is_first, pairs) = (judge.bar(), amount == FIRST_ROUND, before_pair.len());
        let reach = if right.words.is_empty() {
            0
        } else if pairs == 0 {
            1
        } else {
            usize::MAX
        };
        let could_win =
            |bound: f64| bound > 0.0 && bound * if reach > 1 { later } else { 1.0 } >= bar;
        let could_bridge = |skip: usize| could_win(left.bound(skip).0 / alone);
        let could_be_both =
            |skip: usize| skip < left.attested().min(right.words.len()) && could_bridge(skip);

        let (probability, mut list) = left.bound(0);
        let needs_left = probability > 0.0 && probability >= bar;
        let (needs_right, needs_either) = (could_win(right.bound(0)), could_be_both(0));
        if !(is_first || needs_left || needs_right || needs_either) {
            return;
        }

        // In the first round every list gives its best, to raise the bar. After that, a list is
        // used up only if no shorter walk down the others would do as well.
        let takes_pair = reach > 1
            && (needs_right || needs_either)
            && (is_first
                || pairs <= 2 * amount
                || could_win(right.bound(pairs / 2))
                || could_be_both(pairs / 2));
        let (mut takes_left, mut takes_right) =
            (is_first || needs_left, is_first || needs_right && !takes_pair);
        if needs_either && !takes_pair && !is_first {
            if right.words.len() < left.attested() && could_bridge(right.words.len()) {
                takes_right = true;
            } else {
                takes_left = true;
                if left.attested() <= 2 * amount || !needs_left && could_bridge(left.attested()) {
                    list = LeftSide::ATTESTED;
                }
            }
        }

        if takes_left {
            left.propose(list, amount, judge);
        }
        if takes_right {
            right.propose(amount, judge);
        }
        if takes_pair {
            before_pair.by_ref().take(2 * amount).for_each(|word| judge.propose(word));
        }
        judge.judge(
            model,
            sides,
            Known { reach, must_be_attested: !(is_first || needs_left || needs_right) },
        );
        amount = (2 * amount).min(LARGEST_ROUND);
    }
}
