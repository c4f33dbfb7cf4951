//! Draws queries from the model.
//!
//! A word's flattened probability is at most a sum of flattened terms, one from the list of each
//! context. So a word is drawn by its terms, and the excess is rejected.

mod mixed;
mod stairs;

use fastrand::Rng;

use self::stairs::{Flattening, Stairs, doubling};
use super::gap::{self, Sides};
use super::next::{Opening, backoffs, distribute};
use super::state::{Context, Walker};
use crate::general::{General, Next};
use crate::store::Rule;
use crate::{Error, Model, Result, WordId};

/// After this many rejections, listing the whole distribution is the faster way.
const MAX_TRIES: usize = 2000;
const MAX_WORDS: usize = 100_000;

/// How to draw queries.
#[derive(Clone, Copy, Debug)]
pub struct SampleOptions {
    /// The same seed and model give the same queries.
    pub seed: u64,
    /// Each word's probability is raised to one over this.
    pub temperature: f64,
    /// A query is cut off after this many drawn words.
    pub max_words: usize,
}

/// An endless series of queries, none of which is empty or has `<unk>` drawn in it.
pub struct Sampler<'a> {
    walker: Walker<'a>,
    prefix: Opening,
    max_words: usize,
    random: Rng,
    /// One over the temperature, and the part of that up to 1.
    power: f64,
    flattening: Flattening,
    /// A list's number is the length of its context, so the vocabulary's is 0.
    vocabulary: Stairs,
    stairs: Stairs,
    /// By layer and class. Only a high temperature needs them.
    classes: Vec<Vec<Stairs>>,
}

impl<'a> Sampler<'a> {
    /// Every query starts with the words of `prefix`.
    pub fn new(model: &'a Model, prefix: &str, options: SampleOptions) -> Result<Self> {
        let SampleOptions { seed, temperature, max_words } = options;
        model.info().require_distribution("be sampled")?;
        if !(temperature > 0.0 && temperature.is_finite()) {
            return Err(Error::Option(format!("temperature must be above 0, not {temperature}")));
        }
        if !(1..=MAX_WORDS).contains(&max_words) {
            return Err(Error::Option(format!(
                "max_words must be from 1 to {MAX_WORDS}, not {max_words}"
            )));
        }
        let (walker, flattening) = (Walker::new(model), Flattening((1.0 / temperature).min(1.0)));
        let (mut vocabulary, words) = (Stairs::new(flattening), model.likeliest_words().len());
        for ranks in doubling(words).chain(std::iter::once(words..words + 1)) {
            vocabulary.push(0, ranks.clone(), entry(walker, &[], 0, ranks.start).1, 1.0);
        }
        let layers = model.general.iter().filter(|_| temperature > 1.0).flat_map(General::layers);
        Ok(Self {
            walker,
            prefix: model.opening(prefix, true)?,
            max_words,
            random: Rng::with_seed(seed),
            power: (1.0 / temperature).min(f64::MAX),
            flattening,
            vocabulary,
            stairs: Stairs::new(flattening),
            classes: layers.map(|layer| mixed::class_stairs(layer, flattening)).collect(),
        })
    }

    fn build_stairs(&mut self, state: &[Context]) {
        self.stairs.clear();
        for (length, Context { block, .. }) in (1..).zip(state) {
            let (weight, len) = (backoffs(&state[length..]), self.walker.trie.len(*block));
            let mut push = |ranks: std::ops::Range<usize>| {
                let share = entry(self.walker, state, length, ranks.start).1;
                self.stairs.push(length, ranks, share, weight);
            };
            if block.is_hashed() {
                doubling(len).for_each(push);
            } else {
                (0..len).for_each(|rank| push(rank..rank + 1));
            }
        }
    }

    /// Of all the stairs, once they are built.
    fn mass(&self, state: &[Context]) -> f64 {
        self.stairs.mass() + self.flattening.of(backoffs(state)) * self.vocabulary.mass()
    }

    /// Draws a word by the sum of its flattened terms, or rejects it.
    fn propose(&mut self, state: &[Context]) -> Option<WordId> {
        let (own, all) = (self.stairs.mass(), self.mass(state));
        let (stairs, point) = match self.random.f64() * all {
            point if point < own => (&self.stairs, point),
            point => (&self.vocabulary, (point - own) / (all - own) * self.vocabulary.mass()),
        };
        stairs.draw(point, &mut self.random, |length, rank| entry(self.walker, state, length, rank))
    }

    /// A word's probability, and the sum of its flattened terms.
    fn terms(&self, state: &[Context], word: WordId) -> (f64, f64) {
        let Walker { trie, rule, .. } = self.walker;
        let mut probability = self.walker.unigram(word).share.get();
        let mut terms = self.flattening.of(backoffs(state) * probability);
        for (length, context) in (1..).zip(state) {
            let slot = trie.find(context.block, word);
            let share = slot.map(|slot| trie.node(context.block, slot).share).unwrap_or_default();
            probability = rule.apply(share, context.backoff, probability);
            terms += self.flattening.of(backoffs(&state[length..]) * share.get());
        }
        (probability, terms)
    }

    /// The chance to keep a proposed word, given the largest probability of any.
    fn acceptance(&self, state: &[Context], word: WordId, power: f64, largest: f64) -> f64 {
        if self.walker.rule == Rule::Interpolate && power == 1.0 {
            return 1.0;
        }
        let (probability, terms) = self.terms(state, word);
        self.flattening.of(probability) / terms
            * (probability / largest).powf(power - self.flattening.0)
    }

    fn draw(&mut self, state: &[Context], power: f64, may_end: bool) -> WordId {
        let mut largest = 1.0;
        if power > 1.0 {
            let end = self.walker.step(state, WordId::EOS, &mut Vec::new()).probability;
            largest = if may_end { end } else { 0.0 };
            let sides = Sides::after(state.to_vec());
            gap::best_words(self.walker.model, &sides, 1, |_, best| largest = largest.max(best));
        }
        self.build_stairs(state);
        for _ in 0..MAX_TRIES {
            if let Some(word) = self.propose(state).filter(|&word| is_allowed(word, may_end))
                && self.random.f64() < self.acceptance(state, word, power, largest)
            {
                return word;
            }
        }
        self.draw_from_all(state, None, power, may_end)
    }

    fn draw_from_all(
        &mut self,
        state: &[Context],
        next: Option<&Next>,
        power: f64,
        may_end: bool,
    ) -> WordId {
        let mut weights = vec![0.0; self.walker.unigrams.len()];
        distribute(self.walker, state, 1.0, &mut weights);
        next.iter().for_each(|next| next.mix_into(&mut weights));
        let allowed =
            || (0..).map(WordId).zip(&weights).filter(|(word, _)| is_allowed(*word, may_end));
        let largest = allowed().fold(0.0, |largest, (_, &weight)| weight.max(largest));
        let tempered = || allowed().map(|(word, weight)| (word, (weight / largest).powf(power)));
        let mut point = self.random.f64() * tempered().map(|(_, weight)| weight).sum::<f64>();
        let found = tempered().find(|(_, weight)| {
            point -= weight;
            point < 0.0
        });
        found.map_or(WordId::EOS, |(word, _)| word)
    }

    /// A new sampler with this seed would go on where this one is.
    pub fn seed(&self) -> u64 {
        self.random.get_seed()
    }

    /// The next query.
    pub fn query(&mut self) -> String {
        let model = self.walker.model;
        let (mut state, _) = self.walker.state_after(&self.prefix.words);
        let (mut next, mut words, given) =
            (Vec::new(), self.prefix.words.clone(), self.prefix.words.len());
        while words.len() - given < self.max_words {
            let word = match &model.general {
                Some(general) => {
                    self.draw_mixed(&state, &general.after(model, &words), words.len() > 1)
                }
                None => self.draw(&state, self.power, words.len() > 1),
            };
            if word == WordId::EOS {
                break;
            }
            words.push(word);
            next.clear();
            self.walker.step(&state, word, &mut next);
            Walker::settle(&mut next, 0);
            std::mem::swap(&mut state, &mut next);
        }
        let drawn = words[given..].iter().map(|&word| model.word(word));
        model.info().tokenizer.join(&Vec::from_iter(
            self.prefix.text.split_terminator(' ').map(Into::into).chain(drawn),
        ))
    }
}

fn is_allowed(word: WordId, may_end: bool) -> bool {
    !word.is_marker() || may_end && word == WordId::EOS
}

/// A word of a list, and its share. The vocabulary's list ends with `</s>`.
#[inline]
fn entry(walker: Walker, state: &[Context], length: usize, rank: usize) -> (WordId, f64) {
    let Walker { model, trie, .. } = walker;
    if length == 0 {
        return match model.likeliest_words().get(rank) {
            Some(entry) => (entry.word, entry.joint.get()),
            None => (WordId::EOS, walker.unigram(WordId::EOS).share.get()),
        };
    }
    let block = state[length - 1].block;
    let slot = trie.ranked(block, rank);
    (trie.word(block, slot).unwrap_or(WordId::UNK), trie.node(block, slot).share.get())
}
