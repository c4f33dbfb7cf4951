//! Draws queries from the model.
//!
//! A word's probability is at most a sum of terms, one from the list of each context. The lists
//! are sorted, so the entries at ranks 0, 1, 2, 4, 8... bound all the rest. Drawing from under those
//! bounds and rejecting the excess is exact, and needs no table of sums.

use std::ops::Range;

use fastrand::Rng;

use super::gap::{self, Sides};
use super::next::{Opening, backoffs, distribute};
use super::state::{Context, Walker};
use crate::general::Next;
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

/// Ranks of one list, under one bound.
struct Stair {
    /// The length of the list's context. The list of length 0 is the vocabulary.
    length: usize,
    ranks: Range<usize>,
    share: f64,
    /// The mass of this stair and of those before it.
    sum: f64,
}

/// An endless series of queries, none of which is empty or has `<unk>` drawn in it.
pub struct Sampler<'a> {
    walker: Walker<'a>,
    prefix: Opening,
    max_words: usize,
    random: Rng,
    /// One over the temperature, and the part of that up to 1.
    power: f64,
    flattening: f64,
    vocabulary: Vec<Stair>,
    stairs: Vec<Stair>,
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
        let mut sampler = Self {
            walker: Walker::new(model),
            prefix: model.opening(prefix, true)?,
            max_words,
            random: Rng::with_seed(seed),
            power: (1.0 / temperature).min(f64::MAX),
            flattening: (1.0 / temperature).min(1.0),
            vocabulary: Vec::new(),
            stairs: Vec::new(),
        };
        let words = model.likeliest_words().len();
        for ranks in doubling(words).chain(std::iter::once(words..words + 1)) {
            sampler.push_stair(&[], 0, ranks, 1.0);
        }
        sampler.vocabulary = std::mem::take(&mut sampler.stairs);
        Ok(sampler)
    }

    #[inline]
    fn flattened(&self, value: f64) -> f64 {
        if self.flattening == 1.0 { value } else { value.powf(self.flattening) }
    }

    /// A word of a list, and its share. The vocabulary's list ends with `</s>`.
    #[inline]
    fn entry(&self, state: &[Context], length: usize, rank: usize) -> (WordId, f64) {
        let Walker { model, trie, .. } = self.walker;
        if length == 0 {
            return match model.likeliest_words().get(rank) {
                Some(entry) => (entry.word, entry.joint.get()),
                None => (WordId::EOS, self.walker.unigram(WordId::EOS).share.get()),
            };
        }
        let block = state[length - 1].block;
        let slot = trie.ranked(block, rank);
        (trie.word(block, slot).unwrap_or(WordId::UNK), trie.node(block, slot).share.get())
    }

    #[inline]
    fn push_stair(&mut self, state: &[Context], length: usize, ranks: Range<usize>, weight: f64) {
        let share = self.entry(state, length, ranks.start).1;
        let sum = mass(&self.stairs) + self.flattened(weight * share) * ranks.len() as f64;
        self.stairs.push(Stair { length, ranks, share, sum });
    }

    fn build_stairs(&mut self, state: &[Context]) {
        self.stairs.clear();
        for (length, Context { block, .. }) in (1..).zip(state) {
            let (weight, len) = (backoffs(&state[length..]), self.walker.trie.len(*block));
            if block.is_hashed() {
                doubling(len).for_each(|ranks| self.push_stair(state, length, ranks, weight));
            } else {
                (0..len).for_each(|rank| self.push_stair(state, length, rank..rank + 1, weight));
            }
        }
    }

    /// Draws a word by the sum of its flattened terms, or rejects it.
    fn propose(&mut self, state: &[Context]) -> Option<WordId> {
        let (own, weight) = (mass(&self.stairs), self.flattened(backoffs(state)));
        let point = self.random.f64() * (own + weight * mass(&self.vocabulary));
        let (stairs, point) = if point < own {
            (&self.stairs, point)
        } else {
            (&self.vocabulary, (point - own) / weight)
        };
        let stair = stairs.iter().find(|stair| point < stair.sum)?;
        let rank = self.random.u64(stair.ranks.start as u64..stair.ranks.end as u64);
        let (word, share) = self.entry(state, stair.length, rank as usize);
        (self.random.f64() < self.flattened(share / stair.share)).then_some(word)
    }

    /// The chance to keep a proposed word, given the largest probability of any.
    fn acceptance(&self, state: &[Context], word: WordId, power: f64, largest: f64) -> f64 {
        let Walker { trie, rule, .. } = self.walker;
        if rule == Rule::Interpolate && power == 1.0 {
            return 1.0;
        }
        let mut probability = self.walker.unigram(word).share.get();
        let mut terms = self.flattened(backoffs(state) * probability);
        for (length, context) in (1..).zip(state) {
            let slot = trie.find(context.block, word);
            let share = slot.map(|slot| trie.node(context.block, slot).share).unwrap_or_default();
            probability = rule.apply(share, context.backoff, probability);
            terms += self.flattened(backoffs(&state[length..]) * share.get());
        }
        self.flattened(probability) / terms * (probability / largest).powf(power - self.flattening)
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

    /// Chooses a part of the mixture, and draws from that. A low temperature then rejects the
    /// unlikely words.
    fn draw_mixed(&mut self, state: &[Context], next: &Next, may_end: bool) -> WordId {
        let (walker, power) = (self.walker, self.power);
        let unmixed = |word| walker.step(state, word, &mut Vec::new()).probability;
        let refused = unmixed(WordId::UNK) + if may_end { 0.0 } else { unmixed(WordId::EOS) };
        let sharpening = (power > 1.0).then(|| {
            let mix = next.mixer();
            let mut largest = if may_end { mix(WordId::EOS, unmixed(WordId::EOS)) } else { 0.0 };
            next.best_words(&Sides::after(state.to_vec()), 1.0, 1, |_, best| {
                largest = largest.max(best)
            });
            move |word| (mix(word, unmixed(word)) / largest).powf(power - 1.0)
        });
        for _ in 0..if power >= 1.0 { MAX_TRIES } else { 0 } {
            let word = match next.draw(&mut self.random) {
                None if self.random.f64() >= refused => self.draw(state, 1.0, may_end),
                Some(word) if is_allowed(word, may_end) => word,
                _ => continue,
            };
            if sharpening.as_ref().is_none_or(|chance| self.random.f64() < chance(word)) {
                return word;
            }
        }
        self.draw_from_all(state, Some(next), power, may_end)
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

fn mass(stairs: &[Stair]) -> f64 {
    stairs.last().map_or(0.0, |last| last.sum)
}

/// The ranks 0, 1, 2 to 3, 4 to 7 and so on.
fn doubling(len: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = std::iter::successors(Some(0), |start| Some((2 * start).max(1)));
    starts
        .take_while(move |&start| start < len)
        .map(move |start| start..len.min((2 * start).max(1)))
}
