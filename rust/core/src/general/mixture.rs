//! A word's probability is a weighted mean of what the n-grams and each layer give it. The weights
//! depend only on the words before it, so the result sums to 1.

use bytemuck::{Pod, Zeroable};

use super::{General, Role};
use crate::WordId;
use crate::query::Wave;

/// The n-grams, and then each role.
pub const PARTS: usize = 1 + Role::ALL.len();
const LENGTHS: usize = 5;
const RARITIES: usize = 6;
const SITUATIONS: usize = 2 * LENGTHS * RARITIES;
const ROUNDS: usize = 40;
/// A situation leans to the weights of all of them, as if it had this many more tokens.
const PRIOR_TOKENS: f32 = 20.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Mixture([[f32; PARTS]; SITUATIONS]);

/// How well the n-grams know the history of the token at `at`: how much of it they have seen,
/// whether that is all of it, and how rare its last word is.
#[inline]
pub fn situation(wave: &Wave, at: usize) -> usize {
    let (last, length) = (wave.ids[at - 1], usize::from(wave.lengths[at - 1]));
    let is_whole = wave.ids.get(at.wrapping_sub(length)) == Some(&WordId::BOS);
    let rarity = if last == WordId::UNK { RARITIES } else { last.0.ilog2() as usize / 3 };
    ((length.clamp(1, LENGTHS) - 1) * RARITIES + rarity.min(RARITIES - 1)) * 2
        + usize::from(is_whole)
}

/// A held-out token.
#[derive(Clone, Copy)]
pub struct Token {
    pub situation: usize,
    pub weight: f32,
    /// Zero for a part that the model lacks.
    pub probabilities: [f32; PARTS],
}

impl Mixture {
    /// By expectation maximisation. With few tokens it stays near the n-grams alone.
    pub fn fit(tokens: &[Token], roles: &[Role]) -> Self {
        let mut prior = [0.0; PARTS];
        roles.iter().for_each(|&role| prior[1 + role as usize] = 0.1 / roles.len() as f32);
        prior[0] = 1.0 - prior.iter().sum::<f32>();
        let leaning = |sums: [f64; PARTS], prior: [f32; PARTS]| {
            let total = sums.iter().sum::<f64>() as f32 + PRIOR_TOKENS;
            std::array::from_fn(|part| (sums[part] as f32 + PRIOR_TOKENS * prior[part]) / total)
        };
        let mut mixture = Self([prior; SITUATIONS]);
        for _ in 0..ROUNDS {
            let (mut sums, mut all) = ([[0.0; PARTS]; SITUATIONS], [0.0; PARTS]);
            for Token { situation, weight, probabilities } in tokens {
                let terms: [f32; PARTS] =
                    std::array::from_fn(|part| mixture.0[*situation][part] * probabilities[part]);
                let scale = weight / terms.iter().sum::<f32>().max(1e-25);
                for (part, term) in terms.into_iter().enumerate() {
                    sums[*situation][part] += f64::from(scale * term);
                    all[part] += f64::from(scale * term);
                }
            }
            mixture.0 = sums.map(|sums| leaning(sums, leaning(all, prior)));
        }
        mixture
    }
}

impl General {
    #[inline]
    pub(super) fn weights_at(&self, wave: &Wave, at: usize) -> &[f32; PARTS] {
        &self.weights.mixture.0[situation(wave, at)]
    }

    /// Mixes the layers into a wave that has been run. `each` sees every layer's own probabilities.
    pub fn mix(&self, wave: &mut Wave, mut each: impl FnMut(Role, &[f64])) {
        let (mut inner, len) = (wave.inner.take().unwrap_or_default(), wave.ids.len());
        for layer in &self.layers {
            wave.ids
                .iter()
                .for_each(|word| crate::platform::prefetch(&layer.members, word.index()));
        }
        let weights: smallvec::SmallVec<_, { 2 * Wave::TOKENS }> =
            (1..len).map(|at| self.weights_at(wave, at)).collect();
        for (probability, weights) in wave.probabilities[1..].iter_mut().zip(&weights) {
            *probability *= f64::from(weights[0]);
        }
        for layer in &self.layers {
            inner.clear();
            inner.push_line(wave.ids.iter().map(|&word| layer.member(word).class));
            inner.run(&layer.model);
            for (at, weights) in (1..len).zip(&weights) {
                inner.probabilities[at] *= f64::from(layer.member(wave.ids[at]).share);
                wave.probabilities[at] +=
                    f64::from(weights[1 + layer.role as usize]) * inner.probabilities[at];
            }
            each(layer.role, &inner.probabilities[..len]);
        }
        wave.inner = Some(inner);
    }
}
