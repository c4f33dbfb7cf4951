//! The answers of a generalised model. The n-grams find a pool, and the ranker or the mixture
//! orders it.

use std::ops::Range;

use super::choices::Choices;
use super::fill::FillOptions;
use super::fills::{Fill, Fills, Placed};
use super::gap;
use super::pattern::Pattern;
use super::score::with_wave;
use super::wave::{Wave, log10_product, log10_sum};
use crate::general::{Gap, General, with_pool};
use crate::{Edges, Error, Model, Result, Tokenizer, WordId};

/// How many of the n-grams' best fills are ranked again. Any more keep their order.
const POOL: usize = 40;
/// The most tokens that one call may score, in all its completed texts.
const MAX_TOKENS: usize = 30_000_000;

impl Fills {
    /// Runs the n-grams on the completed texts of these ranks, and gives `each` a wave at a time,
    /// with the rank of its first line.
    fn for_each_wave(
        &self,
        model: &Model,
        ranks: Range<usize>,
        mut each: impl FnMut(&mut Wave, usize),
    ) {
        with_wave(|wave| {
            wave.push(model, Tokenizer::Verbatim, &self.given, Edges::NONE);
            wave.find_words(model);
            let (given, mut first) = (wave.ids[1..].to_vec(), ranks.start);
            wave.clear();
            for rank in ranks.clone() {
                let mut taken = 0;
                wave.ids.push(self.edges.opener());
                for &Placed { word, place, .. } in self.get(model, rank).placed {
                    let place = given.len().min(place as usize);
                    wave.ids.extend(&given[std::mem::replace(&mut taken, place)..place]);
                    wave.ids.push(word.known());
                }
                wave.push_line(
                    given[taken..].iter().copied().chain(self.edges.eos.then_some(WordId::EOS)),
                );
                if wave.is_full() || rank + 1 == ranks.end {
                    wave.run(model);
                    each(wave, std::mem::replace(&mut first, rank + 1));
                    wave.clear();
                }
            }
        })
    }

    /// Gives each the score that [`Model::score`] would.
    fn rescore(&mut self, model: &Model, general: &General) -> Result<()> {
        if self.len() * self.given.split(' ').count() > MAX_TOKENS {
            return Err(Error::Limit(format!(
                "a generalised model scores each completed text, and these have over {} million words: ask for less, or use its n-grams alone",
                MAX_TOKENS / 1_000_000
            )));
        }
        let mut scores = Vec::with_capacity(self.len());
        self.for_each_wave(model, 0..self.len(), |wave, _| {
            general.mix(wave, |_, _| ());
            scores.extend(wave.lines().map(|line| log10_product(&wave.probabilities[line])));
        });
        self.set_scores(scores);
        Ok(())
    }

    /// The log10 of the sum of their probabilities.
    fn mass(&self, model: &Model) -> f64 {
        log10_sum((0..self.len()).map(|rank| self.get(model, rank).score))
    }

    /// Keeps the `k` likeliest under the mixture. The pool keeps its share of any total.
    pub(super) fn keep_likeliest(
        &mut self,
        model: &Model,
        general: &General,
        k: usize,
    ) -> Result<()> {
        let before = self.mass(model);
        self.rescore(model, general)?;
        self.total = self.total.map(|total| total + self.mass(model) - before);
        self.keep_best(&Vec::from_iter((0..self.len()).map(|rank| self.get(model, rank).score)), k);
        Ok(())
    }
}

impl Model {
    pub(super) fn fill_ranked(
        &self,
        general: &General,
        pattern: &Pattern,
        options: FillOptions,
    ) -> Result<Fills> {
        let total = options.probabilities.then(|| self.total(general, pattern)).transpose()?;
        let mut fills = if pattern.has_one_free_gap() && pattern.edges.bos && pattern.edges.eos {
            self.rank_words(general, pattern, options.k)
        } else {
            self.rank_texts(general, pattern, options)?
        };
        fills.rescore(self, general)?;
        fills.total = total;
        Ok(fills)
    }

    /// The perceptrons are fitted to this case alone.
    fn rank_words(&self, general: &General, pattern: &Pattern, k: usize) -> Fills {
        let (stretches, given) = self.stretches(pattern);
        let left = [&[WordId::BOS], &stretches[0][..]].concat();
        let mut fills = Fills::new(given, pattern.edges, k.min(self.vocabulary_size()));
        let mut push = |word| fills.push([Placed::new(word, stretches[0].len() as u32)], 0.0);
        with_pool(|pool| {
            let sides = pool.rank(self, general, Gap { left: &left, right: &stretches[1] });
            pool.words.iter().take(k).for_each(|&word| push(word));
            if let Some(mut more @ 1..) = k.checked_sub(pool.words.len()) {
                gap::best_words(self, &sides, k, |word, _| {
                    if more > 0 && !pool.words.contains(&word) {
                        push(word);
                        more -= 1;
                    }
                });
            }
        });
        fills
    }

    fn rank_texts(
        &self,
        general: &General,
        pattern: &Pattern,
        options: FillOptions,
    ) -> Result<Fills> {
        let wider = FillOptions { k: options.k.max(POOL), probabilities: false, ..options };
        let mut fills = self.fill_exactly(pattern, wider.checked()?)?;
        let mut merits = Vec::new();
        fills.for_each_wave(self, 0..fills.len().min(POOL), |wave, first| {
            general.mix(wave, |_, _| ());
            for (line, rank) in wave.lines().zip(first..) {
                let Fill { placed, score, .. } = fills.get(self, rank);
                let chosen = Vec::from_iter(
                    (0..).zip(placed).map(|(before, it)| before + it.place as usize),
                );
                // At an open left edge, the n-grams' raw counts do better than the mixture.
                let mixed = if pattern.edges.bos {
                    log10_product(&wave.probabilities[line.clone()])
                } else {
                    score
                };
                merits.push(general.merit(self, [score, mixed], &wave.ids[line], &chosen));
            }
        });
        fills.keep_best(&merits, options.k);
        Ok(fills)
    }

    /// The log10 of the sum over every fill.
    fn total(&self, general: &General, pattern: &Pattern) -> Result<f64> {
        let Some(gap) = pattern.lone_gap() else {
            return Err(Error::Limit("a generalised model has probabilities only for one gap of one word: pass generalize=False, or --no-generalize".into()));
        };
        let words = Choices::new(self, pattern, gap, &mut Vec::new())?.words(self);
        let words = Vec::from_iter(words.into_iter().map(WordId::known));
        let Some(&word) = words.first() else { return Ok(f64::NEG_INFINITY) };
        let (stretches, given) = self.stretches(pattern);
        let mut first = Fills::new(given, pattern.edges, 1);
        first.push([Placed::new(word, stretches[0].len() as u32)], 0.0);
        first.rescore(self, general)?;
        let left = [&[pattern.edges.opener()], &stretches[0][..]].concat();
        let gap = Gap { left: &left, right: &stretches[1] };
        Ok(first.get(self, 0).score + general.total_over_first(self, gap, &words))
    }
}
