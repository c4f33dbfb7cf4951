//! Works out the gains of a few dozen words together, and keeps the best.

use super::sides::{Follower, Sides};
use crate::platform::prefetch;
use crate::query::WordSet;
use crate::sort::Top;
use crate::store::{Factor, Lookup, Node, Unigram};
use crate::{Model, WordId};

/// What the search knows of the words that it has just proposed.
pub struct Known {
    /// None was seen before more followers than this.
    pub reach: usize,
    /// None can win unless it was seen after the last word of the left side.
    pub must_be_attested: bool,
}

/// How well a word fits a gap.
#[derive(Clone, Copy)]
pub struct Fit {
    pub gain: f64,
    /// Its probability after the left side, and then the ratio of each of the first followers.
    pub steps: [f32; 1 + Fit::STEPS],
    /// The words on each side that it was seen with.
    pub before: u8,
    pub after: u8,
    /// The words on the left that it was seen with, together with the first on the right.
    pub across: u8,
}

impl Fit {
    pub const STEPS: usize = 3;
}

#[derive(Clone, Copy, Default)]
struct Candidate {
    /// Among the words being judged.
    place: u32,
    word: WordId,
    gain: f64,
    /// The candidate's row of contexts, and how many of them are in use.
    row: u32,
    live: u32,
}

impl Candidate {
    fn contexts(&self) -> std::ops::Range<usize> {
        self.row as usize..(self.row + self.live) as usize
    }
}

#[derive(Clone, Copy, Default)]
struct Context {
    lookup: Lookup,
    backoff: Factor,
}

impl Context {
    #[inline(always)]
    fn set(&mut self, node: Node) {
        *self = Self { lookup: Lookup::of(node.block), backoff: node.backoff };
    }
}

/// `Vec::retain` without its branch.
#[inline(always)]
fn keep<T: Copy>(items: &mut Vec<T>, is_wanted: impl Fn(&T) -> bool) {
    let mut kept = 0;
    for index in 0..items.len() {
        let item = items[index];
        items[kept] = item;
        kept += usize::from(is_wanted(&item));
    }
    items.truncate(kept);
}

#[derive(Default)]
pub struct Judge {
    best: Top<WordId>,
    /// A bit for each word that has been proposed, or may not be.
    seen: Vec<u64>,
    proposed: Vec<WordId>,
    judged: usize,
    candidates: Vec<Candidate>,
    /// For each candidate, the n-grams that hold it and end at the current word, shortest first.
    contexts: Vec<Context>,
    /// The next place in `contexts` to look up for a candidate, and where its row ends.
    lookups: Vec<(usize, usize)>,
}

impl Judge {
    pub fn start(&mut self, model: &Model, k: usize) {
        for word in self.proposed.drain(..) {
            self.seen[word.index() / 64] = 0;
        }
        self.seen.resize(self.seen.len().max(model.vocabulary_size().div_ceil(64)), 0);
        self.seen[0] = (1 << WordId::MARKERS) - 1;
        self.judged = 0;
        self.best.reset(k);
    }

    /// Turns away all other words while it searches.
    pub fn only(&mut self, set: &WordSet, search: impl FnOnce(&mut Self)) {
        self.seen.iter_mut().zip(set.bits()).for_each(|(seen, bits)| *seen = !bits);
        search(self);
        self.seen.fill(0);
    }

    /// No word whose gain is below this can enter the top `k`.
    #[inline]
    pub fn bar(&self) -> f64 {
        self.best.least() * Factor::SLACK
    }

    /// Queues a word, unless it is a marker or has been proposed before.
    #[inline]
    pub fn propose(&mut self, word: WordId) {
        let Some(bits) = self.seen.get_mut(word.index() / 64) else { return };
        let is_old = *bits >> (word.0 % 64) & 1;
        *bits |= 1 << (word.0 % 64);
        self.proposed.push(word);
        self.proposed.truncate(self.proposed.len() - is_old as usize);
    }

    /// Judges the queued words.
    pub fn judge(&mut self, model: &Model, sides: &Sides, known: Known) {
        let (bar, reach) = (self.bar(), known.reach);
        // The most that the followers from `index` on can multiply a gain by.
        let ahead = |index: usize| match sides.followers.get(index) {
            Some(follower) if index + 1 < reach => follower.later / follower.alone,
            Some(follower) if index < reach => 1.0 / follower.alone,
            _ => 1.0,
        };
        let proposed = std::mem::take(&mut self.proposed);
        self.apply_left_side(model, sides, &proposed[self.judged..]);
        (self.judged, self.proposed) = (proposed.len(), proposed);
        let (least, contexts) = (bar / ahead(0), u32::from(known.must_be_attested));
        keep(&mut self.candidates, |candidate| {
            (candidate.gain >= least) & (candidate.live > contexts)
        });
        for (index, follower) in sides.followers.iter().enumerate() {
            let longest = model.info().order - 1 - index;
            if index == reach {
                self.apply_backoffs(longest);
                break;
            }
            self.apply_follower(model, follower, longest, bar, bar / ahead(index + 1));
        }
        for candidate in self.candidates.iter().filter(|candidate| candidate.gain > 0.0) {
            self.best.offer(candidate.word, candidate.gain);
        }
    }

    /// Works out the fit of each of these words, however poor.
    pub fn assess(&mut self, model: &Model, sides: &Sides, words: &[WordId], fits: &mut Vec<Fit>) {
        self.apply_left_side(model, sides, words);
        fits.clear();
        fits.extend(self.candidates.iter().map(|it| Fit {
            gain: it.gain,
            steps: [it.gain as f32, 1.0, 1.0, 1.0],
            before: it.live as u8 - 1,
            after: 0,
            across: 0,
        }));
        for (index, follower) in sides.followers.iter().enumerate() {
            // Each gain starts again, to become this follower's ratio.
            self.candidates.iter_mut().for_each(|candidate| candidate.gain = 1.0);
            self.apply_follower(model, follower, model.info().order - 1 - index, 0.0, 0.0);
            for candidate in &self.candidates {
                let fit = &mut fits[candidate.place as usize];
                fit.gain *= candidate.gain;
                fit.steps
                    .get_mut(index + 1)
                    .into_iter()
                    .for_each(|step| *step = candidate.gain as f32);
                fit.after += u8::from(candidate.live > 0);
                fit.across = fit.across.max((candidate.live as u8).saturating_sub(1));
            }
            keep(&mut self.candidates, |candidate| candidate.live > 0);
        }
    }

    /// Makes a candidate of each word, with its probability after the left side.
    fn apply_left_side(&mut self, model: &Model, sides: &Sides, words: &[WordId]) {
        let (trie, unigrams, width) = (model.trie(), model.unigrams(), sides.contexts.len() + 1);
        let rule = model.info().rule;

        self.contexts.resize(self.contexts.len().max(words.len() * width), Context::default());
        words.iter().for_each(|word| prefetch(unigrams, word.index()));
        for (&word, row) in words.iter().zip(self.contexts.chunks_exact_mut(width)) {
            for (longer, context) in row[1..].iter_mut().zip(&sides.contexts) {
                longer.lookup = Lookup::of(context.block);
                trie.start(&mut longer.lookup, word);
            }
        }
        for (&word, row) in words.iter().zip(self.contexts.chunks_exact_mut(width)) {
            row[1..].iter_mut().for_each(|longer| trie.locate(&mut longer.lookup, word));
        }
        self.candidates.clear();
        let rows = words.iter().zip(self.contexts.chunks_exact_mut(width)).enumerate();
        self.candidates.extend(rows.map(|(index, (&word, row))| {
            let node = Unigram::node(unigrams, word);
            let (mut gain, mut live) = (node.share.get(), 1);
            row[0].set(node);
            for (longer, context) in row[1..].iter_mut().zip(&sides.contexts) {
                let node = trie.read(longer.lookup);
                gain = rule.apply(node.share, context.backoff, gain);
                live += u32::from(longer.lookup.is_found());
                longer.set(node);
            }
            Candidate { place: index as u32, word, gain, row: (index * width) as u32, live }
        }));
    }

    /// Multiplies each gain by a follower's ratio. A candidate that was seen before it must then
    /// reach `hopeful_bar`, and any other `bar`.
    fn apply_follower(
        &mut self,
        model: &Model,
        follower: &Follower,
        longest: usize,
        bar: f64,
        hopeful_bar: f64,
    ) {
        let Self { candidates, contexts, lookups, .. } = self;
        let (trie, rule) = (model.trie(), model.info().rule);
        candidates
            .iter_mut()
            .for_each(|candidate| candidate.live = candidate.live.min(longest as u32));
        // A longer context can have the follower only if the one before it did.
        lookups.clear();
        lookups.extend(
            candidates
                .iter()
                .map(|candidate| (candidate.contexts().start, candidate.contexts().end)),
        );
        keep(lookups, |&(at, end)| at < end);
        while !lookups.is_empty() {
            lookups.iter().for_each(|&(at, _)| trie.start(&mut contexts[at].lookup, follower.word));
            for (at, _) in lookups.iter_mut() {
                trie.locate(&mut contexts[*at].lookup, follower.word);
                *at += 1;
            }
            keep(lookups, |&(at, end)| (at < end) & contexts[at - 1].lookup.is_found());
        }
        for candidate in candidates.iter_mut() {
            let (mut probability, mut live) = (follower.alone, 0);
            for context in &mut contexts[candidate.contexts()] {
                let node = trie.read(context.lookup);
                probability = rule.apply(node.share, context.backoff, probability);
                live += u32::from(context.lookup.is_found());
                context.set(node);
            }
            candidate.gain *= probability / follower.alone;
            candidate.live = live;
        }
        keep(candidates, |candidate| {
            candidate.gain >= [bar, hopeful_bar][usize::from(candidate.live > 0)]
        });
    }

    /// The same for a follower that no candidate was seen before, with no lookups.
    fn apply_backoffs(&mut self, longest: usize) {
        for candidate in &mut self.candidates {
            let contexts = self.contexts[candidate.contexts()].iter().take(longest);
            candidate.gain *= contexts.map(|context| context.backoff.get()).product::<f64>();
        }
    }

    /// Gives `each` the best words and their gains, best first.
    #[inline]
    pub fn finish(&mut self, each: impl FnMut(WordId, f64)) {
        self.best.drain(each);
    }
}
