//! Finds every word that could extend one partial fill above the bar, and few others.

use super::bar::Bar;
use super::outlook::{Lead, Marks, Outlook};
use super::template::Slot;
use crate::WordId;
use crate::query::next::backoffs;
use crate::query::shape::WordSet;
use crate::query::state::{Context, Walker};
use crate::store::Rule;

/// Proposes words for one gap.
pub struct Proposer<'a, 'b> {
    pub walker: Walker<'a>,
    pub set: Option<&'b WordSet>,
    /// What can follow the word before the gap, and the word in it.
    pub before: &'b Outlook,
    pub outlook: &'b Outlook,
    pub marks: &'b mut Marks,
    /// The words from the last call, less any proposed since the marks last forgot.
    pub words: Vec<WordId>,
    /// The entries looked at.
    pub steps: usize,
}

impl Walker<'_> {
    /// Bounds the probability of any word after a state.
    pub(super) fn likeliest(&self, state: &[Context]) -> f64 {
        let word = self.model.likeliest_words().first().map_or(0.0, |first| first.joint.get());
        (1..).zip(state).fold(word, |lower, (length, context)| {
            let ranks = 0..if context.block.is_hashed() { 1 } else { context.block.capacity() };
            let shares = ranks
                .map(|rank| self.share(context, length, self.trie.ranked(context.block, rank)));
            shares.fold(0.0, f64::max) + context.backoff.get() * lower
        })
    }
}

impl Proposer<'_, '_> {
    #[inline(always)]
    fn offer(&mut self, word: WordId) {
        self.steps += 1;
        if Slot::Gap(self.set).admits(word) && self.marks.is_first_proposal(word) {
            self.words.push(word);
        }
    }

    fn start(&mut self) -> usize {
        self.words.clear();
        // Past this, it is quicker to offer a whole set than to find its words in the lists.
        self.set.map_or(usize::MAX, |set| self.steps + 4 * set.members.len())
    }

    fn offer_set(&mut self) {
        self.set.into_iter().flat_map(|set| &set.members).for_each(|&word| self.offer(word));
    }

    /// For the first word after an open edge, where the commonest word is the likeliest.
    pub fn propose_at_edge(&mut self, bar: &mut Bar) {
        let (patience, model) = (self.start(), self.walker.model);
        let edge = self.walker.edge().expect("only a raw edge needs this");
        for word in model.ordinary_words() {
            if self.steps > patience {
                return self.offer_set();
            }
            if !bar.admits(edge.probability(model.unigram_count(word)) * self.outlook.floor) {
                break;
            }
            self.offer(word);
        }
        for lead in &self.outlook.leads {
            if bar.admits(edge.probability(model.unigram_count(lead.word)) * lead.reach.far) {
                self.offer(lead.word);
            }
        }
    }

    /// For a partial fill with this gain and state. `lead` is its last word, if that is one.
    #[inline]
    pub fn propose(&mut self, gain: f64, state: &[Context], lead: Option<&Lead>, bar: &mut Bar) {
        let patience = self.start();
        let wants_all = self.set.is_some() && bar.least == f64::MIN_POSITIVE;
        if wants_all || !self.offer_likely(gain * self.outlook.floor, state, patience, bar) {
            return self.offer_set();
        }
        if let Some(lead) = lead {
            self.offer_exits(gain, state, lead, bar);
        }
        let weight = gain * backoffs(state);
        for &(_, word) in
            self.outlook.likeliest.iter().take_while(|lead| bar.admits(weight * lead.0))
        {
            self.offer(word);
        }
    }

    /// The leads that were seen after the last word.
    #[inline]
    fn offer_exits(&mut self, gain: f64, state: &[Context], lead: &Lead, bar: &mut Bar) {
        let longer = state.get(1 + self.before.depth);
        let mut is_far = longer.is_some() || state.last().is_some_and(Context::is_raw);
        // Only a word that continues the longer context can do better than its near bound.
        if let Some(longer) = longer.filter(|it| it.block.capacity() < lead.exits as usize) {
            for (_, word) in self.walker.trie.children(longer.block) {
                if self.marks.lead(self.outlook, word).is_some() {
                    self.offer(word);
                }
            }
            is_far = false;
        }

        for exit in self.before.exits_of(lead) {
            self.steps += 1;
            if bar.admits(gain * if is_far { exit.reach.far } else { exit.reach.near }) {
                self.offer(exit.word);
            } else if self.before.are_exits_sorted && !is_far {
                break;
            }
        }
    }

    /// The words whose probability times `weight` reaches the bar. False if patience ran out.
    ///
    /// A probability is a sum of one term for each context. The bar is shared out among their
    /// lists, so a word that has too little in every list is below it.
    #[inline]
    fn offer_likely(
        &mut self,
        mut weight: f64,
        state: &[Context],
        patience: usize,
        bar: &mut Bar,
    ) -> bool {
        let Walker { model, trie, rule, .. } = self.walker;
        // The most that a word not yet offered has from the longer contexts.
        let mut held = 0.0f64;
        let is_sum = rule == Rule::Interpolate || self.walker.edge().is_some();
        let add = |held: f64, term: f64| if is_sum { held + term } else { held.max(term) };
        for (index, context) in state.iter().enumerate().rev() {
            let allowed = if is_sum { (bar.least - held) / 2.0 } else { bar.least };
            let (block, mut largest) = (context.block, 0.0f64);
            let is_sorted = block.is_hashed() && !context.is_raw();
            for rank in 0..trie.len(block) {
                let slot = trie.ranked(block, rank);
                let term = weight * self.walker.share(context, index + 1, slot);
                if term >= allowed {
                    if is_sorted {
                        trie.prefetch_slot(block, trie.ranked(block, rank + 4));
                    }
                    if self.steps > patience {
                        return false;
                    }
                    trie.word(block, slot).into_iter().for_each(|word| self.offer(word));
                } else {
                    largest = largest.max(term);
                    if is_sorted {
                        break;
                    }
                }
            }
            held = add(held, largest);
            weight *= context.backoff.get();
        }
        for entry in model.likeliest_words() {
            if !bar.admits(add(held, weight * entry.joint.get())) {
                break;
            }
            if self.steps > patience {
                return false;
            }
            self.offer(entry.word);
        }
        true
    }
}
