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

/// What one layer gives to the next word.
pub struct Part<'a> {
    pub layer: &'a Layer,
    /// The weighted probability of each class.
    pub classes: Vec<f64>,
}

impl Part<'_> {
    #[inline]
    pub fn of(&self, word: WordId) -> f64 {
        self.layer.member(word).part_of(&self.classes)
    }
}

/// What every layer gives, and the weight of the n-grams.
pub struct Parts<'a> {
    pub own: f64,
    pub layers: Vec<Part<'a>>,
}

impl Parts<'_> {
    /// A word's probability, from its probability under the n-grams.
    #[inline]
    pub fn mix(&self, word: WordId, unmixed: f64) -> f64 {
        self.layers.iter().fold(self.own * unmixed, |sum, part| sum + part.of(word))
    }
}

impl<'a> Next<'a> {
    fn part(&self, &(layer, weight): &(&'a Layer, f64)) -> Part<'a> {
        let walker = Walker::new(&layer.model);
        let near = &self.words[self.words.len().saturating_sub(walker.reach)..];
        let (state, owed) =
            walker.state_after(&Vec::from_iter(near.iter().map(|&word| layer.member(word).class)));
        let mut classes = vec![0.0; layer.model.vocabulary_size()];
        distribute(walker, &state, weight * owed, &mut classes);
        Part { layer, classes }
    }

    pub fn parts(&self) -> Parts<'a> {
        Parts { own: self.own, layers: self.layers.iter().map(|layer| self.part(layer)).collect() }
    }

    /// Turns the n-grams' distribution into the mixture's.
    pub fn mix_into(&self, probabilities: &mut [f64]) {
        probabilities.iter_mut().for_each(|probability| *probability *= self.own);
        for Part { layer, classes } in self.parts().layers {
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
        let parts = self.parts();
        let (mut words, mut fits) = (Vec::new(), Vec::new());
        let mut best_of = |words: &mut Vec<WordId>| {
            words.retain(|word| !word.is_marker());
            words.sort_unstable();
            words.dedup();
            gap::assess(self.model, sides, words, &mut fits);
            let mixed =
                |(&word, fit): (&WordId, &gap::Fit)| (parts.mix(word, scale * fit.gain), word);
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
                break (bar - last) / parts.layers.len() as f64 * (1.0 - 1e-6);
            }
            depth = depth.saturating_mul(4);
        };
        for part in &parts.layers {
            for (members, _) in
                part.layer.classes().iter().zip(&part.classes).filter(|it| *it.1 >= least)
            {
                words.extend(
                    members.iter().map(|it| it.0).take_while(|&word| part.of(word) >= least),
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
        let class = self.part(layer).classes.into_iter().position(|mass| {
            point -= mass;
            point < 0.0
        });
        let (members, point) = (layer.0.classes().get(class?)?, random.f32());
        members.get(members.partition_point(|it| it.1 <= point)).map(|it| it.0)
    }
}
