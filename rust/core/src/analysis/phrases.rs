//! Which phrases are common, and which are commoner in one log than in another?

use std::collections::HashSet;

use serde::Serialize;

use super::ranking::Commonest;
use crate::text::{BOS, EOS, UNK};
use crate::{Error, Job, Model, Ngrams, Result, WordId};

/// A phrase whose rate differs between two logs.
#[derive(Clone, Debug, Serialize)]
pub struct Shift {
    /// The words.
    pub phrase: String,
    /// Its count in each log.
    pub counts: [u64; 2],
    /// The log-likelihood ratio G² (Dunning, 1993).
    pub score: f64,
}

/// The phrases that differ most, the highest score first.
#[derive(Debug, Serialize)]
pub struct Shifts {
    /// Those with a higher rate in the first log.
    pub rose: Vec<Shift>,
    /// Those with a lower one.
    pub fell: Vec<Shift>,
    /// How many phrases were common enough to be scored.
    pub tested: u64,
}

/// Gives `each` the phrases of one length that have no marker and occur `min_count` times or more.
fn for_each_phrase(
    model: &Model,
    length: usize,
    min_count: u64,
    job: &Job,
    mut each: impl FnMut(String, u64) -> Result<()>,
) -> Result<()> {
    for (phrase, count) in Ngrams::new(model, length)? {
        let count = count.ok_or_else(|| Error::UnknownCount("the model has no counts".into()))?;
        if count >= min_count && !phrase.split(' ').any(|word| [BOS, EOS, UNK].contains(&word)) {
            each(phrase, count)?;
        }
        job.advance(1)?;
    }
    Ok(())
}

/// The `k` commonest phrases of one length, among those seen at least `min_count` times.
pub fn commonest_phrases(
    model: &Model,
    length: usize,
    k: usize,
    min_count: u64,
    job: &Job,
) -> Result<Vec<(String, u64)>> {
    let mut commonest = Commonest::new(k, min_count);
    job.begin("ranking phrases", "phrases", None);
    for_each_phrase(model, length, min_count, job, |phrase, count| {
        commonest.offer(&phrase, count);
        Ok(())
    })?;
    Ok(commonest.take())
}

/// G² of the two-by-two table of a phrase's counts and the logs' other words.
fn log_likelihood(counts: [u64; 2], totals: [u128; 2]) -> f64 {
    let (counts, totals) = (counts.map(|it| it as f64), totals.map(|it| it as f64));
    let rate = (counts[0] + counts[1]) / (totals[0] + totals[1]);
    let side = |count: f64, total: f64| {
        let excess = count - total * rate;
        // `ln_1p` keeps the digits of a ratio near 1, which a large total multiplies.
        let cell = |seen: f64, excess: f64| {
            if seen > 0.0 { -seen * (-excess / seen).ln_1p() } else { 0.0 }
        };
        cell(count, excess) + cell(total - count, -excess)
    };
    (2.0 * (side(counts[0], totals[0]) + side(counts[1], totals[1]))).max(0.0)
}

/// Drops each phrase that a longer one, with the same counts, starts or ends with.
fn strongest(mut shifts: Vec<Shift>, k: usize) -> Vec<Shift> {
    let mut parts = HashSet::new();
    for Shift { phrase, counts, .. } in &shifts {
        if let (Some((start, _)), Some((_, end))) =
            (phrase.rsplit_once(' '), phrase.split_once(' '))
        {
            parts.extend([start, end].map(|part| (part.to_owned(), *counts)));
        }
    }
    shifts.retain(|shift| !parts.contains(&(shift.phrase.clone(), shift.counts)));
    shifts.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.phrase.cmp(&b.phrase)));
    shifts.truncate(k);
    shifts
}

/// Scores each phrase up to the models' order that either has seen at least `min_count` times.
/// A rate is a count over the words of the log.
pub fn shifts(models: [&Model; 2], k: usize, min_count: u64, job: &Job) -> Result<Shifts> {
    let totals = models.map(|model| {
        let counts = model.unigram_counts().iter().enumerate();
        let is_edge = |id: usize| [WordId::BOS, WordId::EOS].contains(&WordId(id as u32));
        counts.filter(|&(id, _)| !is_edge(id)).map(|(_, &count)| u128::from(count)).sum::<u128>()
    });
    let (mut rose, mut fell, mut tested) = (Vec::new(), Vec::new(), 0);
    job.begin("comparing phrases", "phrases", None);
    for side in 0..2 {
        for length in 1..=models[side].info().order {
            for_each_phrase(models[side], length, min_count, job, |phrase, count| {
                let mut counts = [count; 2];
                counts[1 - side] = models[1 - side].count(&phrase)?;
                // The first log's turn has scored it.
                if side == 1 && counts[0] >= min_count.max(1) {
                    return Ok(());
                }
                tested += 1;
                let [first, second] = [0, 1].map(|at| counts[at] as f64 / totals[at] as f64);
                let list = if first > second { &mut rose } else { &mut fell };
                if first != second {
                    list.push(Shift { phrase, counts, score: log_likelihood(counts, totals) });
                }
                Ok(())
            })?;
        }
    }
    Ok(Shifts { rose: strongest(rose, k), fell: strongest(fell, k), tested })
}
