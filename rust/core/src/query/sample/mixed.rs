//! Draws a word from a generalised model's mixture.

use super::stairs::{Flattening, Stairs, doubling};
use super::{MAX_TRIES, Sampler, is_allowed};
use crate::WordId;
use crate::general::{Layer, Next};
use crate::query::gap::Sides;
use crate::query::state::Context;

/// A word of a class, and its share of that class.
fn member(layer: &Layer, class: usize, rank: usize) -> (WordId, f64) {
    let word = layer.classes()[class][rank].0;
    (word, layer.member(word).share.into())
}

/// The stairs over the words of each class.
pub fn class_stairs(layer: &Layer, flattening: Flattening) -> Vec<Stairs> {
    let stairs = |(class, words): (usize, &Vec<_>)| {
        let mut stairs = Stairs::new(flattening);
        for ranks in doubling(words.len()) {
            stairs.push(class, ranks.clone(), member(layer, class, ranks.start).1, 1.0);
        }
        stairs
    };
    layer.classes().iter().enumerate().map(stairs).collect()
}

impl Sampler<'_> {
    pub(super) fn draw_mixed(&mut self, state: &[Context], next: &Next, may_end: bool) -> WordId {
        let drawn = match self.power < 1.0 {
            true => self.draw_flattened(state, next, may_end),
            false => self.draw_sharpened(state, next, may_end),
        };
        drawn.unwrap_or_else(|| self.draw_from_all(state, Some(next), self.power, may_end))
    }

    /// Chooses a part of the mixture, and draws from that. A low temperature then rejects the
    /// unlikely words.
    fn draw_sharpened(&mut self, state: &[Context], next: &Next, may_end: bool) -> Option<WordId> {
        let (walker, power) = (self.walker, self.power);
        let unmixed = |word| walker.step(state, word, &mut Vec::new()).probability;
        let refused = unmixed(WordId::UNK) + if may_end { 0.0 } else { unmixed(WordId::EOS) };
        let sharpening = (power > 1.0).then(|| {
            let parts = next.parts();
            let mix = move |word| parts.mix(word, unmixed(word));
            let mut largest = if may_end { mix(WordId::EOS) } else { 0.0 };
            let sides = Sides::after(state.to_vec());
            next.best_words(&sides, 1.0, 1, |_, best| largest = largest.max(best));
            move |word| (mix(word) / largest).powf(power - 1.0)
        });
        (0..MAX_TRIES).find_map(|_| {
            let word = match next.draw(&mut self.random) {
                None if self.random.f64() >= refused => self.draw(state, 1.0, may_end),
                drawn => drawn.filter(|&word| is_allowed(word, may_end))?,
            };
            sharpening
                .as_ref()
                .is_none_or(|chance| self.random.f64() < chance(word))
                .then_some(word)
        })
    }

    /// At a high temperature, each layer's part is one more flattened term.
    fn draw_flattened(&mut self, state: &[Context], next: &Next, may_end: bool) -> Option<WordId> {
        let (parts, flattening) = (next.parts(), self.flattening);
        self.build_stairs(state);
        let own = flattening.of(parts.own);
        let ngrams = own * self.mass(state);
        let (mut total, mut classes) = (ngrams, Vec::new());
        for (layer, (part, stairs)) in parts.layers.iter().zip(&self.classes).enumerate() {
            for (class, (&probability, stairs)) in part.classes.iter().zip(stairs).enumerate() {
                total += flattening.of(probability) * stairs.mass();
                classes.push((total, layer as u32, class as u32));
            }
        }
        (0..MAX_TRIES).find_map(|_| {
            let point = self.random.f64() * total;
            let word = if point < ngrams {
                self.propose(state)?
            } else {
                let &(_, layer, class) =
                    classes.get(classes.partition_point(|it| it.0 <= point))?;
                let stairs = &self.classes[layer as usize][class as usize];
                let entry = |class, rank| member(parts.layers[layer as usize].layer, class, rank);
                stairs.draw(self.random.f64() * stairs.mass(), &mut self.random, entry)?
            };
            let (unmixed, terms) = self.terms(state, word);
            let layers = parts.layers.iter().map(|part| flattening.of(part.of(word)));
            let chance =
                flattening.of(parts.mix(word, unmixed)) / (own * terms + layers.sum::<f64>());
            (is_allowed(word, may_end) && self.random.f64() < chance).then_some(word)
        })
    }
}
