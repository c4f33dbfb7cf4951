//! Interpolates models into one, over the union of their n-grams.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::union::Member;
use super::{Entry, History, ROUNDING, Table, sums};
use crate::store::{Factor, Kind, LexiconBuf, Writer};
use crate::{Error, Job, Model, Origin, Result, Smoothing, Tokenizer, WordId};

/// The tokenizer of a mix of these models, or why they cannot be mixed.
pub fn shared_tokenizer(models: &[&Model]) -> Result<Tokenizer> {
    if models.is_empty() {
        return Err(Error::Option("mix needs at least one model".into()));
    }
    models.iter().try_for_each(|model| model.info().require_distribution("be mixed"))?;
    models.iter().try_for_each(|model| model.info().require_plain("be mixed"))?;
    // An ARPA file does not say how its text was normalised, but its words show it.
    let is_imported = |model: &Model| model.info().origin == Origin::Arpa;
    let chosen =
        models.iter().find(|model| !is_imported(model)).unwrap_or(&models[0]).info().tokenizer;
    for model in models.iter().filter(|model| model.info().tokenizer != chosen) {
        let is_changed = |word: &std::borrow::Cow<str>| chosen.canonical(word) != *word;
        let mut words = model.ordinary_words().map(|word| model.word(word));
        let other = match is_imported(model).then(|| words.find(is_changed)) {
            Some(None) => continue,
            Some(Some(word)) => format!(
                "an ARPA model with the word {:?}, which it would change",
                crate::error::excerpt(&word)
            ),
            None => format!("one with the {} tokenizer", model.info().tokenizer.name()),
        };
        return Err(Error::Option(format!(
            "a model with the {} tokenizer cannot be mixed with {other}: train them with one tokenizer",
            chosen.name()
        )));
    }
    Ok(chosen)
}

/// One model whose n-grams have the weighted mean of their probabilities in `models`, each of
/// which gives nothing to a word that it lacks. Its back-offs make every context sum to 1.
///
/// The weights are scaled to sum to 1. The n-grams are held in memory meanwhile.
pub fn mix(models: &[&Model], weights: &[f64], output: Option<&Path>, job: &Job) -> Result<Model> {
    let tokenizer = shared_tokenizer(models)?;
    let total: f64 = weights.iter().sum();
    if weights.len() != models.len() {
        return Err(Error::Option(format!(
            "there are {} weights for {} models",
            weights.len(),
            models.len()
        )));
    }
    if !(weights.iter().all(|&weight| weight >= 0.0) && total > 0.0 && total.is_finite()) {
        return Err(Error::Option(format!(
            "weights must be 0 or more, and not all 0, unlike {weights:?}"
        )));
    }
    let writer = Writer::create(Kind::Model, output, job)?;
    let used = || {
        models
            .iter()
            .zip(weights)
            .filter(|(_, weight)| **weight > 0.0)
            .map(|(model, weight)| (*model, weight / total))
    };

    if used().all(|(model, _)| model.info().smoothing() == Some(Smoothing::Mle)) {
        return Err(Error::Option(
            "mle models leave nothing for the back-offs of a mix: add a smoothed model".into(),
        ));
    }
    let mut masses = FxHashMap::<&[u8], f64>::default();
    for (model, weight) in used() {
        for (id, unigram) in (0..).zip(model.unigrams()).skip(WordId::MARKERS) {
            *masses.entry(model.lexicon().word(WordId(id))).or_default() +=
                weight * unigram.probability.get();
        }
    }
    let mut words = Vec::from_iter(masses);
    words.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
    let word = |id: usize| match id.checked_sub(WordId::MARKERS) {
        Some(rank) => words[rank].0,
        None => models[0].lexicon().word(WordId(id as u32)),
    };
    let lexicon = LexiconBuf::new(WordId::MARKERS + words.len(), word, job.threads());

    let member = |(model, weight): (_, f64)| {
        let word = |id: usize| Model::lexicon(model).word(WordId(id as u32));
        let find = |id| lexicon.view().id_of(word(id));
        Member { model, weight, ids: (0..model.vocabulary_size()).map(find).collect() }
    };
    let members = Vec::from_iter(used().map(member));
    let mut table = Table::of_union(&members, lexicon, false, job)?;
    table.normalise();
    let mix_weights = weights.iter().map(|weight| weight / total).collect();
    table.write(History { mix_weights, ..History::new(tokenizer, Origin::Mixed) }, writer, job)
}

impl Table {
    /// Sets every back-off so that its context sums to 1, as its shorter context does.
    fn normalise(&mut self) {
        let unigrams = &mut self.levels[0].entries;
        let total: f64 = unigrams.iter().map(|entry| entry.probability.get()).sum();
        scale(unigrams, 1.0 / total);
        for length in 1..self.levels.len() {
            let [contexts, level] =
                self.levels.get_disjoint_mut([length - 1, length]).expect("they differ");
            for parent in 0..contexts.entries.len() {
                let children = level.children(parent);
                let children = &mut level.entries[children];
                let (own, lower) = sums(children, contexts);
                // What is left of the lower order can be lost in rounding.
                let has_room = lower < 1.0 - ROUNDING;
                if own > 1.0 || !has_room {
                    scale(children, 1.0 / own);
                }
                let backoff = if has_room {
                    (1.0 - own).max(ROUNDING * ROUNDING) / (1.0 - lower)
                } else {
                    ROUNDING
                };
                contexts.entries[parent].backoff = Factor::new(backoff);
            }
        }
    }
}

fn scale(entries: &mut [Entry], factor: f64) {
    entries.iter_mut().for_each(|entry| {
        entry.probability = Factor::new(entry.probability.get() * factor).min(Factor::ONE)
    });
}
