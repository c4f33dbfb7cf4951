//! The ranker: a linear score, which any text has, plus two small perceptrons for a single gap.
//! Each is fitted to give the right word the most of a softmax over the pool, by Adam (Kingma and
//! Ba, 2015).

use bytemuck::{Pod, Zeroable};
use fastrand::Rng;

use super::features::{FEATURES, Features, familiarity};
use super::math::{add_scaled, dot, slopes, widened};
use crate::parallel;
use crate::platform::vectorised;
use crate::{Job, Result};

const WIDE: usize = 32;
const NARROW: usize = 16;
/// Features are kept as whole multiples of this, to halve their memory.
const UNIT: f32 = 1.0 / 256.0;
const EPOCHS: usize = 10;
/// With many examples there are fewer epochs, which take about this many in all.
const MAX_STEPS: usize = 420_000;
const BATCH: usize = 32;
/// One example in this many tells when a perceptron has begun to overfit.
const CHECK: usize = 10;
/// With fewer examples, the perceptrons would learn noise.
const MIN_EXAMPLES: usize = 1000;
/// Enough seen gaps to measure a loss on them.
const MAX_SEEN: usize = 10_000;

/// A gap whose answer is in its pool.
#[derive(Clone)]
pub struct Example {
    /// The answer first.
    rows: Vec<[i16; FEATURES]>,
    /// The same for all the gaps of one query.
    group: usize,
    /// Whether the n-grams were trained on that query.
    is_seen: bool,
}

impl Example {
    pub fn new(rows: &[Features], answer: usize, group: u64, is_seen: bool) -> Self {
        let mut rows =
            Vec::from_iter(rows.iter().map(|row| row.map(|value| (value / UNIT) as i16)));
        rows.swap(0, answer);
        Self { rows, group: (group >> 8) as usize % CHECK, is_seen }
    }

    fn features(&self) -> impl Iterator<Item = Features> {
        self.rows.iter().map(|row| widened(row, UNIT))
    }
}

#[inline(always)]
fn rectified<const I: usize, const O: usize>(
    input: &[f32; I],
    weights: &[[f32; O]; I],
    mut sums: [f32; O],
) -> [f32; O] {
    // Two sums, so that each addition need not wait for the last.
    let mut others = [0.0; O];
    for at in 0..I / 2 {
        add_scaled(&mut sums, input[2 * at], &weights[2 * at]);
        add_scaled(&mut others, input[2 * at + 1], &weights[2 * at + 1]);
    }
    for at in 0..O {
        let sum = sums[at] + others[at];
        sums[at] = if sum > 0.0 { sum } else { 0.0 };
    }
    sums
}

/// The chance that the first score is among the best `k`, if ties fall at random.
fn chance_in_top(k: usize, scores: impl Iterator<Item = f32> + Clone) -> f32 {
    let own = scores.clone().next().unwrap_or_default();
    let (better, equal) =
        (scores.clone().filter(|&it| it > own).count(), scores.filter(|&it| it == own).count());
    (k.saturating_sub(better) as f32 / equal.max(1) as f32).min(1.0)
}

/// What Adam can fit.
trait Scorer: Pod {
    fn score(&self, features: &Features) -> f32;

    /// Adds `slope` times the score's gradient.
    fn add_gradient(&self, features: &Features, slope: f32, gradient: &mut Self);
}

/// The weights of the first features, which any text has.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Linear([f32; 3]);

impl Linear {
    /// What it believes before it has seen any example.
    const PRIOR: Self = Self([1.0, 1.0, 1.2]);

    /// A long text's scores need the wider type.
    pub fn of(&self, features: [f64; 3]) -> f64 {
        self.0.iter().zip(features).map(|(&weight, value)| f64::from(weight) * value).sum()
    }
}

impl Scorer for Linear {
    #[inline(always)]
    fn score(&self, features: &Features) -> f32 {
        self.0.iter().zip(features).map(|(weight, value)| weight * value).sum()
    }

    fn add_gradient(&self, features: &Features, slope: f32, gradient: &mut Self) {
        gradient.0.iter_mut().zip(features).for_each(|(sum, value)| *sum += slope * value);
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Perceptron {
    first: [[f32; WIDE]; FEATURES],
    first_bias: [f32; WIDE],
    second: [[f32; NARROW]; WIDE],
    second_bias: [f32; NARROW],
    last: [f32; NARROW],
}

impl Perceptron {
    /// It starts by scoring everything zero.
    fn new(random: &mut Rng) -> Self {
        let mut new = Self::zeroed();
        let weights = new.first.as_flattened_mut().iter_mut().chain(new.second.as_flattened_mut());
        weights.for_each(|weight| *weight = (random.f32() - 0.5) * 0.6);
        new
    }

    #[inline(always)]
    fn hidden(&self, features: &Features) -> ([f32; WIDE], [f32; NARROW]) {
        let wide = rectified(features, &self.first, self.first_bias);
        (wide, rectified(&wide, &self.second, self.second_bias))
    }
}

impl Scorer for Perceptron {
    fn score(&self, features: &Features) -> f32 {
        vectorised(
            #[inline(always)]
            || dot(&self.hidden(features).1, &self.last),
        )
    }

    fn add_gradient(&self, features: &Features, slope: f32, gradient: &mut Self) {
        vectorised(
            #[inline(always)]
            || {
                let (wide, narrow) = self.hidden(features);
                let (mut at_wide, mut at_narrow) = ([0.0; WIDE], [0.0; NARROW]);
                add_scaled(&mut gradient.last, slope, &narrow);
                for unit in 0..NARROW {
                    at_narrow[unit] =
                        if narrow[unit] > 0.0 { slope * self.last[unit] } else { 0.0 };
                }
                add_scaled(&mut gradient.second_bias, 1.0, &at_narrow);
                for unit in 0..WIDE {
                    add_scaled(&mut gradient.second[unit], wide[unit], &at_narrow);
                    at_wide[unit] =
                        dot(&self.second[unit], &at_narrow) * f32::from(wide[unit] > 0.0);
                }
                add_scaled(&mut gradient.first_bias, 1.0, &at_wide);
                for (row, &value) in gradient.first.iter_mut().zip(features) {
                    add_scaled(row, value, &at_wide);
                }
            },
        )
    }
}

/// One scorer being fitted, on top of a fixed one.
struct Descent<'a, S> {
    base: Linear,
    examples: Vec<&'a Example>,
    /// The first step's size, which falls to zero.
    rate: f32,
    /// How fast the weights fall back to zero.
    decay: f32,
    epochs: usize,
    random: Rng,
    scorer: S,
}

impl<S: Scorer> Descent<'_, S> {
    fn loss(&self, example: &Example, scores: &mut Vec<f32>) -> f32 {
        scores.clear();
        scores
            .extend(example.features().map(|row| self.base.score(&row) + self.scorer.score(&row)));
        slopes(scores)
    }

    fn run(&mut self, job: &Job) -> Result<()> {
        let (mut examples, mut scores) = (std::mem::take(&mut self.examples), Vec::new());
        let mut moments = vec![(0.0, 0.0); size_of::<S>() / 4];
        let (steps, mut step) = (self.epochs * examples.len().div_ceil(BATCH), 0);
        for _ in 0..self.epochs {
            self.random.shuffle(&mut examples);
            for batch in examples.chunks(BATCH) {
                let mut gradient = S::zeroed();
                for example in batch {
                    self.loss(example, &mut scores);
                    for (row, &slope) in example.features().zip(&scores) {
                        // Most candidates are hopeless. A few of them stand for the rest.
                        let chance = slope.abs() / 0.01;
                        if chance >= 1.0 || self.random.f32() < chance {
                            self.scorer.add_gradient(&row, slope / chance.min(1.0), &mut gradient);
                        }
                    }
                }
                let rate = self.rate * (1.0 - step as f32 / steps as f32);
                step += 1;
                let warmth = 1.0 / (1.0 - 0.99f32.powi(step));
                let weights: &mut [f32] =
                    bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.scorer));
                let slopes: &[f32] = bytemuck::cast_slice(std::slice::from_ref(&gradient));
                for ((weight, slope), (mean, square)) in
                    weights.iter_mut().zip(slopes).zip(&mut moments)
                {
                    // The small terms keep a dead unit's moments from becoming slow subnormals.
                    *mean = 0.9 * *mean + 0.1 * slope + 1e-20;
                    *square = 0.99 * *square + 0.01 * slope * slope + 1e-12;
                    *weight -= rate * (*mean / (*square * warmth).sqrt() + self.decay * *weight);
                }
                job.advance(batch.len())?;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Ranker {
    pub linear: Linear,
    perceptrons: [Perceptron; 2],
    /// The weight of `features::familiarity`.
    trust: f32,
}

impl Ranker {
    #[inline]
    pub fn score(&self, features: &Features) -> f32 {
        self.trust * familiarity(features)
            + self.linear.score(features)
            + self.perceptrons.iter().map(|it| it.score(features)).sum::<f32>() / 2.0
    }

    pub fn fit(examples: &[Example], job: &Job) -> Result<Self> {
        job.begin("fitting", "gaps", None);
        let mut ranker = Self { linear: Linear::PRIOR, ..Self::zeroed() };
        let random = Rng::with_seed(0);
        let all = examples.iter().collect();
        let mut change = Descent {
            base: Linear::PRIOR,
            examples: all,
            rate: 0.02,
            decay: 0.0,
            epochs: 2,
            random,
            scorer: Linear::zeroed(),
        };
        change.run(job)?;
        add_scaled(&mut ranker.linear.0, 1.0, &change.scorer.0);
        if examples.len() >= MIN_EXAMPLES {
            ranker.fit_perceptrons(examples, job)?;
        }
        ranker.fit_trust(examples);
        Ok(ranker)
    }

    /// Where queries seldom repeat, the ranker learns that a seen one is the wrong answer. This finds
    /// the least trust under which it does as well on seen queries as the n-grams, within the noise.
    fn fit_trust(&mut self, examples: &[Example]) {
        let describe = |row: Features| (row[0], self.score(&row), familiarity(&row));
        let seen = examples.iter().filter(|it| it.is_seen).take(MAX_SEEN);
        let seen = Vec::from_iter(seen.map(|it| Vec::from_iter(it.features().map(describe))));
        let is_enough = |trust: f32, k: usize| {
            let gains = seen.iter().map(|rows| {
                chance_in_top(k, rows.iter().map(|it| it.1 + trust * it.2))
                    - chance_in_top(k, rows.iter().map(|it| it.0))
            });
            gains.clone().sum::<f32>() >= -gains.map(|gain| gain * gain).sum::<f32>().sqrt()
        };
        let mut trusts = [0.0].into_iter().chain((-4..5).map(|power| 2f32.powi(power)));
        self.trust =
            trusts.find(|&trust| is_enough(trust, 1) && is_enough(trust, 10)).unwrap_or(32.0);
    }

    fn fit_perceptrons(&mut self, examples: &[Example], job: &Job) -> Result<()> {
        let (base, epochs) = (self.linear, (MAX_STEPS / examples.len()).clamp(1, EPOCHS));
        let members = self.perceptrons.iter_mut().enumerate();
        parallel::for_each(job.threads(), members, Vec::new, |scores, (number, perceptron)| {
            let (checks, examples): (Vec<_>, _) =
                examples.iter().partition(|it| it.group == number);
            let mut random = Rng::with_seed(number as u64);
            let scorer = Perceptron::new(&mut random);
            let mut descent =
                Descent { base, examples, rate: 0.005, decay: 0.05, epochs, random, scorer };
            let mut loss = |descent: &Descent<_>| {
                checks.iter().map(|it| descent.loss(it, scores)).sum::<f32>()
            };
            let before = loss(&descent);
            descent.run(job)?;
            if loss(&descent) < before {
                *perceptron = descent.scorer;
            }
            Ok(())
        })?;
        Ok(())
    }
}
