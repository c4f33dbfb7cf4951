//! What the ranker is told of each candidate. Every feature is scaled to lie near 1.

use bytemuck::{Pod, Zeroable};

use super::math::lg;
use super::pairs::{Company, Reach};
use super::{Gap, General, Layer, WINDOW};
use crate::platform::prefetch;
use crate::query::Wave;
use crate::query::gap::{self, Fit, Sides};
use crate::store::Unigram;
use crate::{Model, WordId};

pub const FEATURES: usize = size_of::<Row>() / size_of::<f32>();
pub type Features = [f32; FEATURES];

/// The real mixture is fitted along with the ranker, so here the n-grams have this fixed weight.
const NGRAMS_WEIGHT: f32 = 0.6;

/// Gains and affinities are relative to those of the whole pool.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Row {
    // These three add up over any text, and are what `Linear` weighs.
    gain: f32,
    mixed_gain: f32,
    association: f32,

    layer_gains: [f32; 5],
    mixed_left: f32,
    unigram: f32,
    count: f32,
    /// As in `Fit`: before, after and across.
    matched: [f32; 3],
    /// Whether every n-gram that it makes was seen.
    is_attested: f32,
    bigram_counts: [f32; 2],
    adjacent_association: f32,
    mean_lift: f32,
    skips: [f32; 2],
    /// Whether the query has it already: further off, and beside the gap.
    repeats: [f32; 2],
    affinity: f32,
    affinity_behind_best: f32,

    // These are the same for every candidate, and tell how far to trust the others.
    lengths: [f32; 2],
    neighbour_counts: [f32; 2],
    total_gain: f32,
    backoff: f32,
    next_alone: f32,
}

/// Zero, unless the n-grams have seen all that the candidate makes. Then it rises with their gain.
#[inline]
pub fn familiarity(features: &Features) -> f32 {
    let row: &Row = bytemuck::cast_ref(features);
    row.is_attested * (row.gain + 4.0).max(0.0)
}

/// A logarithm in units of four bits.
#[inline]
pub fn log(value: f64) -> f32 {
    lg((value as f32).clamp(1e-30, 1e30)) / 4.0
}

/// The probabilities of a candidate and of the first tokens after it.
type Steps = [f32; 1 + Fit::STEPS];

/// Those tokens' probabilities without the gap, from the wave that the sides were made in.
fn alone(wave: &Wave, gap: Gap, model: &Model, share: impl Fn(WordId) -> f32) -> [f32; Fit::STEPS] {
    let right = &wave.probabilities
        [wave.ids.len() - gap.right.len().min(model.info().order - 1)..wave.ids.len()];
    std::array::from_fn(|at| right.get(at).map_or(1.0, |&it| it as f32 * share(gap.right[at])))
}

#[inline]
fn steps(fit: &Fit, weight: f32, alone: [f32; Fit::STEPS]) -> Steps {
    let ratio = |at: usize| alone[at - 1] * fit.steps[at];
    std::array::from_fn(|at| weight * if at == 0 { fit.steps[0] } else { ratio(at) })
}

/// Writes each value's share of their sum.
#[inline]
fn set_shares(
    rows: &mut [Row],
    values: impl Iterator<Item = f64> + Clone,
    field: impl Fn(&mut Row) -> &mut f32,
) {
    let scale = 1.0 / values.clone().sum::<f64>().max(f64::MIN_POSITIVE);
    rows.iter_mut().zip(values).for_each(|(row, value)| *field(row) = log(value * scale));
}

#[derive(Default)]
pub struct Describer {
    rows: Vec<Row>,
    mixed: Vec<Steps>,
    /// The distinct classes of the candidates, and each candidate's place among them with its share.
    classes: Vec<WordId>,
    members: Vec<(usize, f32)>,
    fits: Vec<Fit>,
    companies: Vec<Company>,
}

impl Describer {
    /// Starts a row for each word, from what choosing them has found out.
    #[expect(clippy::too_many_arguments)]
    pub fn start(
        &mut self,
        model: &Model,
        gap: Gap,
        sides: &Sides,
        wave: &Wave,
        words: &[WordId],
        fits: &[Fit],
        companies: &[Company],
    ) {
        let (trie, unigrams, reach) = (model.trie(), model.unigrams(), model.info().order - 1);
        words.iter().for_each(|word| prefetch(model.unigram_counts(), word.index()));
        let bigram_count = |first: WordId, second: WordId| {
            let block = Unigram::node(unigrams, first).block;
            trie.find(block, second).map_or(0.0, |slot| log(2.0 * trie.count(block, slot) as f64))
        };
        let shared = Row {
            lengths: [gap.left, gap.right].map(|side| lg(side.len().min(WINDOW) as f32) / 2.0),
            neighbour_counts: [gap.before(), gap.after()]
                .map(|it| log(model.unigram_count(it) as f64 + 0.5) / 2.0 - 1.0),
            total_gain: log(fits.iter().map(|fit| fit.gain).sum()) / 2.0,
            backoff: sides.contexts.iter().map(|it| log(it.backoff.get())).sum(),
            next_alone: sides.followers.first().map_or(0.0, |it| log(it.alone) / 2.0 + 1.0),
            ..Row::zeroed()
        };
        let distant = gap.near().filter(|it| it.1.abs() > 1).count() as f32;
        let most = [
            gap.left.len().min(reach),
            gap.right.len().min(reach),
            gap.left.len().min(reach.saturating_sub(1)),
        ];
        let row = |((&word, fit), company): ((&WordId, &Fit), &Company)| {
            let matched = [fit.before, fit.after, fit.across];
            Row {
                association: log(company.distant),
                unigram: log(Unigram::node(unigrams, word).share.get()) + 3.0,
                count: log(model.unigram_count(word) as f64) - 2.0,
                matched: matched.map(|words| f32::from(words.min(4)) / 2.0),
                is_attested: f32::from(matched.map(usize::from) == most),
                bigram_counts: [
                    if fit.before > 0 { bigram_count(gap.before(), word) } else { 0.0 },
                    if fit.after > 0 { bigram_count(word, gap.after()) } else { 0.0 },
                ],
                adjacent_association: log(company.adjacent),
                mean_lift: log(f64::from((company.lift + 0.1) / (distant + 0.1))),
                ..shared
            }
        };
        self.rows.clear();
        self.rows.extend(words.iter().zip(fits).zip(companies).map(row));
        set_shares(&mut self.rows, fits.iter().map(|fit| fit.gain), |row| &mut row.gain);
        for (word, distance) in gap.near() {
            if let Ok(at) = words.binary_search(&word) {
                self.rows[at].repeats[usize::from(distance.abs() == 1)] = 1.0;
            }
        }
        let alone = alone(wave, gap, model, |_| 1.0);
        self.mixed.clear();
        self.mixed.extend(fits.iter().map(|fit| steps(fit, NGRAMS_WEIGHT, alone)));
    }

    fn add_layer(
        &mut self,
        layer: &Layer,
        weight: f32,
        gap: Gap,
        wave: &mut Wave,
        words: &[WordId],
    ) {
        let Self { rows, mixed, classes, members, fits, .. } = self;
        words.iter().for_each(|word| prefetch(&layer.members, word.index()));
        let sides = gap.sides(&layer.model, wave, |word| layer.member(word).class);
        // Two classes that collide here are only assessed more often than they need be.
        let mut places = [u8::MAX; 1024];
        classes.clear();
        members.clear();
        for member in words.iter().map(|&word| layer.member(word)) {
            let place = &mut places[member.class.index() % 1024];
            if classes.get(usize::from(*place)) != Some(&member.class) {
                *place = classes.len() as u8;
                classes.push(member.class);
            }
            members.push((usize::from(*place), member.share));
        }
        gap::assess(&layer.model, &sides, classes, fits);
        let gains = members.iter().map(|&(place, share)| fits[place].gain * f64::from(share));
        set_shares(rows, gains, |row| &mut row.layer_gains[layer.role as usize]);
        let alone = alone(wave, gap, &layer.model, |word| layer.member(word).share);
        for (mixed, &(place, share)) in mixed.iter_mut().zip(&*members) {
            let mut steps = steps(&fits[place], weight, alone);
            steps[0] *= share;
            mixed.iter_mut().zip(steps).for_each(|(sum, step)| *sum += step);
        }
    }

    /// Adds what the templates say of the same words.
    pub fn finish(
        &mut self,
        model: &Model,
        general: &General,
        gap: Gap,
        wave: &mut Wave,
        words: &[WordId],
    ) -> &[Features] {
        for (side, reach) in [Reach::Ahead, Reach::Behind].into_iter().enumerate() {
            general.meet(reach, model, gap, words, &mut self.companies);
            self.rows
                .iter_mut()
                .zip(&self.companies)
                .for_each(|(row, it)| row.skips[side] = log(it.distant));
        }
        for layer in &general.layers {
            self.add_layer(
                layer,
                (1.0 - NGRAMS_WEIGHT) / general.layers.len() as f32,
                gap,
                wave,
                words,
            );
        }
        let Self { rows, mixed, .. } = self;
        let products = mixed.iter().map(|steps| steps.iter().map(|&it| f64::from(it)).product());
        set_shares(rows, products, |row| &mut row.mixed_gain);
        rows.iter_mut()
            .zip(mixed)
            .for_each(|(row, steps)| row.mixed_left = log(steps[0].into()) / 2.0 + 1.0);
        if let Some(topics) = &general.topics {
            rows.iter_mut()
                .zip(topics.affinities(gap, words))
                .for_each(|(row, it)| row.affinity = it / 3.0);
            let best = rows.iter().fold(0.0, |best, row| row.affinity.max(best));
            rows.iter_mut().for_each(|row| row.affinity_behind_best = row.affinity - best);
        }
        bytemuck::cast_slice(rows)
    }
}
