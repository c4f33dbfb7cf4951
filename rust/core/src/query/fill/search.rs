//! Proposes words from sorted lists until none that is left can win: the threshold algorithm of
//! Fagin, Lotem and Naor (2001).
//!
//! For `l * r s`, a word not yet proposed is of one of three kinds, each with its own bound:
//!
//! | Seen after `l` | Seen before `r` | Its gain is at most |
//! |---|---|---|
//! | either | no | the bound on its probability after the left side |
//! | no | yes | the left side's back-offs, times the next joint probability, over P(r) |
//! | yes | yes | the first bound, over P(r) |
//!
//! The last two are multiplied by the later followers' most, until every word seen before `r s`
//! has been proposed.

use super::gap::Gap;
use super::judge::Judge;
use crate::store::{Node, Predecessor, Trie, Unigram};
use crate::{Model, WordId};

const FIRST_ROUND: usize = 12;
const LARGEST_ROUND: usize = 64;

/// The continuations of one context, by falling share.
struct Continuations {
    context: Node,
    next: usize,
    len: usize,
    /// No word still in the list has a larger share.
    share: f64,
}

impl Continuations {
    fn left(&self) -> usize {
        self.len - self.next
    }

    fn propose(&mut self, trie: Trie, amount: usize, judge: &mut Judge) {
        let block = self.context.block;
        // A short list is not sorted, and goes at once.
        let end = if block.is_hashed() { self.len.min(self.next + amount) } else { self.len };
        (self.next..end)
            .filter_map(|rank| trie.word(block, trie.ranked(block, rank)))
            .for_each(|word| judge.propose(word));
        self.next = end;
        self.share = if end < self.len {
            trie.node(block, trie.ranked(block, end)).share.into()
        } else {
            0.0
        };
    }
}

/// Every word, by falling probability after the left side.
struct LeftSide<'a> {
    model: &'a Model,
    words: &'a [WordId],
    contexts: Vec<Continuations>,
}

impl LeftSide<'_> {
    /// A bound on the probability of any word still in the lists, and the list that adds most
    /// to it. `None` is the list of all words.
    fn bound(&self) -> (f64, Option<usize>) {
        let first = self
            .words
            .first()
            .map_or(0.0, |&word| Unigram::node(self.model.unigrams(), word).share.into());
        let (mut bound, mut largest, mut list) = (first, first, None);
        for (index, continuations) in self.contexts.iter().enumerate() {
            let backoff = f64::from(continuations.context.backoff);
            (bound, largest) = (continuations.share + backoff * bound, backoff * largest);
            if continuations.share > largest {
                (largest, list) = (continuations.share, Some(index));
            }
        }
        (bound, list)
    }

    fn propose(&mut self, list: Option<usize>, amount: usize, judge: &mut Judge) {
        match list {
            Some(index) => self.contexts[index].propose(self.model.trie(), amount, judge),
            None => take(&mut self.words, amount).iter().for_each(|&word| judge.propose(word)),
        }
    }
}

fn take<'a, T>(items: &mut &'a [T], amount: usize) -> &'a [T] {
    items.split_off(..amount.min(items.len())).unwrap_or_default()
}

pub fn search(model: &Model, gap: &Gap, judge: &mut Judge) {
    let trie = model.trie();
    let contexts = gap.contexts.iter().map(|&context| Continuations {
        context,
        next: 0,
        len: trie.len(context.block),
        share: 0.0,
    });
    let mut left = LeftSide { model, words: model.likeliest_words(), contexts: contexts.collect() };
    left.contexts.iter_mut().for_each(|list| list.propose(trie, 0, judge));
    let backoffs: f64 = gap.contexts.iter().map(|context| f64::from(context.backoff)).product();

    let first = gap.followers.first();
    let mut before: &[Predecessor] = first.map_or(&[], |first| model.predecessors(first.word));
    let (alone, later) = first.map_or((1.0, 1.0), |first| (first.alone, first.later));
    let mut before_pair = trie.predecessors(gap.pair.unwrap_or_default());

    let mut amount = FIRST_ROUND;
    while !left.words.is_empty() {
        let (bar, (probability, list)) = (judge.bar(), left.bound());
        let may_precede_pair = before_pair.len() > 0 && !before.is_empty();
        let after_left = left.contexts.first().map_or(0, Continuations::left);
        let only_right =
            before.first().map_or(0.0, |next| backoffs * f64::from(next.joint) / alone);
        let both = if after_left > 0 && !before.is_empty() { probability / alone } else { 0.0 };
        let could_win = |bound: f64| bound > 0.0 && bound >= bar;

        let needs_pair = may_precede_pair && could_win(only_right.max(both) * later);
        let (needs_left, needs_right) = (could_win(probability), could_win(only_right));
        if !(needs_pair || needs_left || needs_right || could_win(both)) {
            break;
        }
        if needs_pair {
            before_pair.by_ref().take(2 * amount).for_each(|word| judge.propose(word));
        }
        let races = could_win(both) || needs_pair && before_pair.len() > 4 * amount;
        if needs_left || races && before.len() > 2 * amount {
            left.propose(list, amount, judge);
        }
        if needs_right || races && after_left > 2 * amount || races && before.len() <= 2 * amount {
            take(&mut before, amount).iter().for_each(|next| judge.propose(next.word));
        }
        judge.judge(model, gap, may_precede_pair);
        amount = (amount + amount / 2).min(LARGEST_ROUND);
    }
}
