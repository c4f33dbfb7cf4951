//! Drops the n-grams whose loss changes a model least, by relative entropy (Stolcke, 1998).

use std::path::Path;

use super::union::Member;
use super::{Entry, History, Level, ROUNDING, Table, sums};
use crate::store::{Factor, Kind, Writer};
use crate::{Error, Job, Model, Origin, Result, Smoothing, WordId};

/// A search for a size ends when it is this near, or after this many files.
const NEAR_ENOUGH: f64 = 0.99;
const MAX_TRIES: usize = 8;

/// How far to prune.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// Drops each n-gram whose loss alone would raise the perplexity by less than this fraction.
    Threshold(f64),
    /// Keeps at most this many n-grams, words included.
    Ngrams(u64),
    /// Makes a file of at most this size.
    Bytes(u64),
}

/// What a context gives to the words that do not continue it, and what its shorter context does.
fn leftovers(children: &[Entry], below: &Level, parent: usize) -> (f64, f64) {
    let lower = (1.0 - sums(children, below).1).max(ROUNDING * ROUNDING);
    (below.entries[parent].backoff.get() * lower, lower)
}

impl Table {
    /// How likely each n-gram of a level is to occur, given the same for the level below.
    ///
    /// Counts are used where there are any, since Kneser-Ney's lower orders do not say how often a
    /// context occurs (Chelba and others, 2010).
    fn occurrences(&self, length: usize, below: &[f64]) -> Vec<f64> {
        let (level, unigrams) = (&self.levels[length - 1], &self.levels[0]);
        if !level.counts.is_empty() {
            let tokens = unigrams.counts.iter().map(|&count| count as f64).sum::<f64>()
                - unigrams.counts[WordId::BOS.index()] as f64;
            return level.counts.iter().map(|&count| count as f64 / tokens).collect();
        }
        let children = |(parent, context): (usize, f64)| {
            level.entries[level.children(parent)]
                .iter()
                .map(move |child| context * child.probability.get())
        };
        let mut occurrences = Vec::from_iter(below.iter().copied().enumerate().flat_map(children));
        if length == 1 {
            occurrences[WordId::BOS.index()] = occurrences[WordId::EOS.index()];
        }
        occurrences
    }

    /// For each level, what the loss of each n-gram would add to the log of the perplexity. An
    /// n-gram is worth as much as any that needs it as a prefix or a suffix.
    fn losses(&self, job: &Job) -> Result<Vec<Vec<f32>>> {
        let mut losses = vec![vec![f32::INFINITY; self.lexicon().len()]];
        let mut contexts = vec![1.0];
        for (length, [below, level]) in (1..).zip(self.levels.array_windows()) {
            contexts = self.occurrences(length, &contexts);
            let mut of_level = Vec::with_capacity(level.entries.len());
            for (parent, context) in contexts.iter().enumerate() {
                let children = &level.entries[level.children(parent)];
                let (left, lower_left) = leftovers(children, below, parent);
                of_level.extend(children.iter().map(|child| {
                    let (own, lower) = (
                        child.probability.get(),
                        below.entries[child.suffix as usize].probability.get(),
                    );
                    let backoff = (left + own) / (lower_left + lower);
                    let others =
                        if left > 0.0 { left * (left / lower_left / backoff).ln() } else { 0.0 };
                    (context * (own * (own / (backoff * lower)).ln() + others)).max(0.0) as f32
                }));
            }
            losses.push(of_level);
            job.check()?;
        }
        for length in (2..self.levels.len()).rev() {
            let (level, [below, above]) = (
                &self.levels[length],
                losses.get_disjoint_mut([length - 1, length]).expect("they differ"),
            );
            for parent in 0..below.len() {
                for child in level.children(parent) {
                    for needed in [parent, level.entries[child].suffix as usize] {
                        below[needed] = below[needed].max(above[child]);
                    }
                }
            }
        }
        Ok(losses)
    }

    /// The n-grams whose loss is at least `least`.
    fn kept(&self, losses: &[Vec<f32>], least: f32, job: &Job) -> Result<Self> {
        let unigrams = &self.levels[0];
        let mut table = Self::new(self.lexicon.clone(), unigrams.entries.clone());
        table.levels[0].counts.clone_from(&unigrams.counts);
        let mut places = Vec::from_iter(0..unigrams.entries.len() as u32);
        let (mut are_kept, mut dropped) = (vec![true; places.len()], Vec::new());
        for ([below, old], losses) in self.levels.array_windows().zip(&losses[1..]) {
            let (mut level, mut next_places) = (Level::default(), vec![0; old.entries.len()]);
            let contexts = &mut table.levels.last_mut().expect("a table has unigrams").entries;
            for (parent, &place) in
                places.iter().enumerate().filter(|(parent, _)| are_kept[*parent])
            {
                dropped.clear();
                dropped.extend(
                    old.children(parent)
                        .filter(|&child| losses[child] < least)
                        .map(|child| old.entries[child]),
                );
                if !dropped.is_empty() {
                    // What they had goes to the back-off, so the context sums to what it did.
                    let (left, lower_left) =
                        leftovers(&old.entries[old.children(parent)], below, parent);
                    let (own, lower) = sums(&dropped, below);
                    let is_bare = dropped.len() == old.children(parent).len();
                    let backoff = (left + own) / (lower_left + lower);
                    contexts[place as usize].backoff =
                        if is_bare { Factor::ONE } else { Factor::new(backoff) };
                }
                for child in old.children(parent).filter(|&child| losses[child] >= least) {
                    next_places[child] = level.entries.len() as u32;
                    let entry = old.entries[child];
                    level.extend(
                        &[Entry { suffix: places[entry.suffix as usize], ..entry }],
                        &[place],
                    )?;
                    level.counts.extend(old.counts.get(child));
                }
            }
            level.close(table.top().entries.len());
            table.levels.push(level);
            places = next_places;
            are_kept = losses.iter().map(|&loss| loss >= least).collect();
            job.check()?;
        }

        Ok(table)
    }
}

impl Model {
    /// A smaller model with the same words, into `output` or else a temporary file. The n-grams that
    /// stay keep their probabilities and counts. All are held in memory meanwhile.
    pub fn prune(&self, target: Target, output: Option<&Path>, job: &Job) -> Result<Self> {
        let (info, words) = (self.info(), self.vocabulary_size());
        info.require_distribution("be pruned by relative entropy")?;
        info.require_plain("be pruned")?;
        match target {
            _ if info.smoothing() == Some(Smoothing::Mle) => {
                return Err(Error::Option("an mle model has no back-off to take over what is pruned: train with another smoothing".into()));
            }
            Target::Threshold(threshold) if !(0.0..f64::INFINITY).contains(&threshold) => {
                return Err(Error::Option(format!("threshold must be 0 or more, not {threshold}")));
            }
            Target::Ngrams(ngrams) if ngrams < words as u64 => {
                return Err(Error::Option(format!(
                    "ngrams must be at least the model's {words} words, which are never pruned"
                )));
            }
            _ => {}
        }
        let writer = Writer::create(Kind::Model, output, job)?;
        let member =
            Member { model: self, weight: 1.0, ids: (0..words as u32).map(WordId).collect() };
        let table = Table::of_union(
            &[member],
            self.lexicon().first(words, job.threads()),
            info.training.is_some(),
            job,
        )?;
        job.begin("pruning", "", None);
        let losses = table.losses(job)?;
        let write = |least: f32, writer| {
            let (training, mix_weights) = (info.training.clone(), info.mix_weights.clone());
            let history =
                History { training, mix_weights, ..History::new(info.tokenizer, Origin::Pruned) };
            table.kept(&losses, least, job)?.write(history, writer, job)
        };
        let mut longer = Vec::new();
        // The least loss that keeps no more than this many of the longer n-grams.
        let mut least_for = |most: usize| {
            if longer.is_empty() {
                longer = losses[1..].concat();
            }
            if most >= longer.len() {
                0.0
            } else {
                longer.select_nth_unstable_by(most, |a, b| b.total_cmp(a)).1.min(f32::MAX).next_up()
            }
        };
        let bytes = match target {
            Target::Threshold(threshold) => return write(threshold.ln_1p() as f32, writer),
            Target::Ngrams(ngrams) => return write(least_for(ngrams as usize - words), writer),
            Target::Bytes(bytes) => bytes as f64,
        };

        let mut size_of = |most: usize| {
            write(least_for(most), Writer::create(Kind::Model, None, job)?)
                .map(|model| model.bytes() as f64)
        };
        let (mut fits, all) = ((0, size_of(0)?), losses[1..].iter().map(Vec::len).sum::<usize>());
        if fits.1 > bytes {
            return Err(Error::Option(format!(
                "size must be at least the {} bytes that the words take: train with max_vocab for less",
                fits.1
            )));
        }
        let mut too_large = (all + 1, (self.bytes() as f64).max(bytes + 1.0));
        for _ in 0..MAX_TRIES {
            if fits.1 >= NEAR_ENOUGH * bytes || fits.0 + 1 == too_large.0 {
                break;
            }
            let aim = if self.bytes() as f64 <= bytes && fits.0 == 0 {
                1.0
            } else {
                ((1.0 + NEAR_ENOUGH) / 2.0 * bytes - fits.1) / (too_large.1 - fits.1)
            };
            let most = (fits.0 + (aim * (too_large.0 - fits.0) as f64) as usize)
                .clamp(fits.0 + 1, too_large.0 - 1);
            let size = size_of(most)?;
            *(if size <= bytes { &mut fits } else { &mut too_large }) = (most, size);
        }
        write(least_for(fits.0), writer)
    }
}
