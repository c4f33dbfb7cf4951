//! Finds the weights under which a mix best predicts some text, by expectation maximisation.

use super::mix::shared_tokenizer;
use crate::count::choose_tokenizer;
use crate::query::Wave;
use crate::source::{Chunk, Reader, Row, nothing_in};
use crate::{Edges, Job, Model, Result, Source, WordId};

const MAX_ROUNDS: usize = 2000;
/// It stops when no weight moves by more than this.
const SETTLED: f64 = 1e-6;

/// Weights for [`mix`](super::mix) that sum to 1. It holds a number for each model and token.
pub fn fit_weights(models: &[&Model], sources: Vec<Source>, job: &Job) -> Result<Vec<f64>> {
    let tokenizer = choose_tokenizer(Some(shared_tokenizer(models)?), &sources)?;
    let empty = nothing_in(&sources, "tune on");
    let (reader, mut chunk) = (Reader::new(sources, "scoring", job)?, Chunk::default());
    let mut waves = Vec::from_iter(models.iter().map(|_| Wave::default()));
    // For each token, its weight and then its probability in each model.
    let mut rows = Vec::new();
    while reader.read(&mut chunk)? {
        let tokenizer = chunk.tokenizer(tokenizer);
        chunk.for_each(|row| {
            let Row::Query(text, weight @ 1..) = row else { return Ok(()) };
            for (model, wave) in models.iter().zip(&mut waves) {
                wave.clear();
                if wave.push(model, tokenizer, text, Edges::BOTH).is_empty() {
                    return Ok(());
                }
                wave.run(model);
            }
            for at in 1..waves[0].ids.len() {
                let is_known = waves.iter().any(|wave| wave.ids[at] != WordId::UNK);
                let probability = |wave: &Wave| {
                    if is_known && wave.ids[at] == WordId::UNK {
                        0.0
                    } else {
                        wave.probabilities[at]
                    }
                };
                // A word that no model knows says nothing of which is the better.
                if is_known && waves.iter().any(|wave| probability(wave) > 0.0) {
                    rows.extend([weight as f64].into_iter().chain(waves.iter().map(probability)));
                }
            }
            Ok(())
        })?;
    }
    if rows.is_empty() {
        return Err(empty);
    }

    job.begin("tuning", "rounds", None);
    let mut weights = vec![1.0 / models.len() as f64; models.len()];
    for _ in 0..MAX_ROUNDS {
        let mut shares = vec![0.0; models.len()];
        for row in rows.chunks_exact(1 + models.len()) {
            let terms =
                || row[1..].iter().zip(&weights).map(|(probability, weight)| probability * weight);
            let scale = row[0] / terms().sum::<f64>().max(1e-280);
            shares.iter_mut().zip(terms()).for_each(|(share, term)| *share += scale * term);
        }
        let total: f64 = shares.iter().sum();
        let old =
            std::mem::replace(&mut weights, shares.iter().map(|share| share / total).collect());
        if old.iter().zip(&weights).all(|(old, new)| (old - new).abs() < SETTLED) {
            break;
        }
        job.advance(1)?;
    }
    Ok(weights)
}
