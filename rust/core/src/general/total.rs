//! How likely are all the fills of one gap together, under the mixture?
//!
//! The mixture does not factor, so every word is scored. A layer sees only the word's class, and
//! so is asked once for each class.

use super::{Gap, General};
use crate::query::{Wave, log10_product, log10_sum, with_wave};
use crate::{Model, WordId};

/// Runs a model on `line` with each word at the place `at`. `each` gets the wave, and the places
/// in it from that word to the line's end.
fn with_each_word(
    model: &Model,
    mut line: Vec<WordId>,
    at: usize,
    words: &[WordId],
    mut each: impl FnMut(&Wave, std::ops::Range<usize>),
) {
    with_wave(|wave| {
        for words in words.chunks(Wave::TOKENS.div_ceil(line.len())) {
            wave.clear();
            for &word in words {
                line[at] = word;
                wave.push_line(line.iter().copied());
            }
            wave.run(model);
            wave.lines().for_each(|line| each(wave, line.start - 1 + at..line.end));
        }
    })
}

impl General {
    /// The log10 of the sum over the texts with each of `words` in the gap, over the first such text.
    pub fn total_over_first(&self, model: &Model, gap: Gap, words: &[WordId]) -> f64 {
        // A token's weights depend on the n-gram that ends before it, and so reach a whole order back.
        let orders = self.layers.iter().map(|layer| layer.model.info().order);
        let reach = orders.fold(model.info().order, usize::max);
        let left = &gap.left[gap.left.len().saturating_sub(reach)..];
        let right = &gap.right[..gap.right.len().min(reach)];
        let (line, width) = ([left, &[WordId::UNK], right].concat(), 1 + right.len());

        let mut tables = vec![Vec::new(); self.layers.len()];
        for (layer, table) in self.layers.iter().zip(&mut tables) {
            let line = line.iter().map(|&word| layer.member(word).class).collect();
            let classes = Vec::from_iter((0..layer.model.vocabulary_size() as u32).map(WordId));
            with_each_word(&layer.model, line, left.len(), &classes, |wave, places| {
                table.extend(&wave.probabilities[places]);
            });
        }

        let (mut scores, mut mixed) = (Vec::with_capacity(words.len()), Vec::new());
        with_each_word(model, line, left.len(), words, |wave, places| {
            let word = wave.ids[places.start];
            mixed.clear();
            mixed.extend(places.enumerate().map(|(step, at)| {
                let weights = self.weights_at(wave, at);
                let part = |(layer, table): (&super::Layer, &Vec<f64>)| {
                    let class = table.get(layer.member(word).class.index() * width + step);
                    let share = f64::from(layer.member(wave.ids[at]).share);
                    f64::from(weights[1 + layer.role as usize]) * share * class.unwrap_or(&0.0)
                };
                let own = f64::from(weights[0]) * wave.probabilities[at];
                own + self.layers.iter().zip(&tables).map(part).sum::<f64>()
            }));
            scores.push(log10_product(&mixed));
        });
        log10_sum(scores.iter().copied()) - scores.first().unwrap_or(&0.0)
    }
}
