//! The next word under the mixture.

use fastrand::Rng;

use super::{General, Layer};
use crate::query::gap::{self, Sides};
use crate::query::{Walker, distribute, with_wave};
use crate::{Model, WordId};

/// The mixture after some words.
pub struct Next<'a> {
    model: &'a Model,
    words: &'a [WordId],
    /// The weight of the n-grams.
    own: f64,
    layers: Vec<(&'a Layer, f64)>,
}

impl General {
    /// `words` start with `<s>` if that comes before them.
    pub fn after<'a>(&'a self, model: &'a Model, words: &'a [WordId]) -> Next<'a> {
        let weights = with_wave(|wave| {
            let near = &words[words.len().saturating_sub(model.info().order)..];
            wave.push_ids(model, near);
            wave.run(model);
            self.weights_at(wave, wave.ids.len()).map(f64::from)
        });
        let layers = self.layers.iter().map(|layer| (layer, weights[1 + layer.role as usize]));
        Next { model, words, own: weights[0], layers: layers.collect() }
    }
}

/// A layer, and the weighted probability of each of its classes.
struct Classes<'a>(&'a Layer, Vec<f64>);

impl Classes<'_> {
    #[inline]
    fn part_of(&self, word: WordId) -> f64 {
        self.0.member(word).part_of(&self.1)
    }
}

/// A word's probability, from the part that the n-grams give it.
#[inline]
fn with_layers(own: f64, layers: &[Classes], word: WordId) -> f64 {
    layers.iter().fold(own, |sum, it| sum + it.part_of(word))
}

impl<'a> Next<'a> {
    fn classes(&self, &(layer, weight): &(&'a Layer, f64)) -> Classes<'a> {
        let walker = Walker::new(&layer.model);
        let near = &self.words[self.words.len().saturating_sub(walker.reach)..];
        let (state, owed) =
            walker.state_after(&Vec::from_iter(near.iter().map(|&word| layer.member(word).class)));
        let mut classes = vec![0.0; layer.model.vocabulary_size()];
        distribute(walker, &state, weight * owed, &mut classes);
        Classes(layer, classes)
    }

    /// Gives a word's probability, from its probability under the n-grams.
    pub fn mixer(&self) -> impl Fn(WordId, f64) -> f64 + use<'a> {
        let (own, layers) =
            (self.own, Vec::from_iter(self.layers.iter().map(|layer| self.classes(layer))));
        move |word, unmixed| with_layers(own * unmixed, &layers, word)
    }

    /// Turns the n-grams' distribution into the mixture's.
    pub fn mix_into(&self, probabilities: &mut [f64]) {
        probabilities.iter_mut().for_each(|probability| *probability *= self.own);
        for Classes(layer, classes) in self.layers.iter().map(|layer| self.classes(layer)) {
            for (to, member) in probabilities.iter_mut().zip(layer.members.iter()) {
                *to += member.part_of(&classes);
            }
        }
    }

    /// Gives `each` the exact best `k` and their probabilities. `scale` times a gain is a word's
    /// probability under the n-grams.
    ///
    /// A word that beats a bar gets at least an even part of it from the n-grams or from some layer.
    pub fn best_words(
        &self,
        sides: &Sides,
        scale: f64,
        k: usize,
        mut each: impl FnMut(WordId, f64),
    ) {
        let layers = Vec::from_iter(self.layers.iter().map(|layer| self.classes(layer)));
        let (mut words, mut fits) = (Vec::new(), Vec::new());
        let mut best_of = |words: &mut Vec<WordId>| {
            words.retain(|word| !word.is_marker());
            words.sort_unstable();
            words.dedup();
            gap::assess(self.model, sides, words, &mut fits);
            let mixed = |(&word, fit): (&WordId, &gap::Fit)| {
                (with_layers(self.own * scale * fit.gain, &layers, word), word)
            };
            let mut best = Vec::from_iter(words.iter().zip(&fits).map(mixed));
            best.sort_by(|a, b| b.0.total_cmp(&a.0));
            best.truncate(k);
            best
        };
        let mut depth = k.saturating_mul(4);
        let least = loop {
            let mut last = 0.0;
            words.clear();
            gap::best_words(self.model, sides, depth, |word, gain| {
                words.push(word);
                last = self.own * scale * gain;
            });
            if words.len() < depth || k == 0 {
                break f64::INFINITY;
            }
            // What the n-grams can still give an unlisted word leaves the rest to the layers.
            let bar = best_of(&mut words).last().map_or(0.0, |it| it.0);
            if last < bar * 0.6 {
                break (bar - last) / layers.len() as f64 * (1.0 - 1e-6);
            }
            depth = depth.saturating_mul(4);
        };
        for classes in &layers {
            for (members, _) in
                classes.0.classes().iter().zip(&classes.1).filter(|it| *it.1 >= least)
            {
                words.extend(
                    members
                        .iter()
                        .map(|it| it.0)
                        .take_while(|&word| classes.part_of(word) >= least),
                );
            }
        }
        best_of(&mut words).into_iter().for_each(|(probability, word)| each(word, probability));
    }

    /// A word from one of the layers, or `None` if the n-grams are to draw it.
    pub fn draw(&self, random: &mut Rng) -> Option<WordId> {
        let mut point = random.f64();
        let mut passes = |mass: f64| {
            point -= mass;
            point < 0.0
        };
        let layer = self.layers.iter().find(|it| passes(it.1))?;
        point += layer.1;
        let class = self.classes(layer).1.into_iter().position(|mass| {
            point -= mass;
            point < 0.0
        });
        let (members, point) = (layer.0.classes().get(class?)?, random.f32());
        members.get(members.partition_point(|it| it.1 <= point)).map(|it| it.0)
    }
}
