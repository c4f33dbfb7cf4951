//! Gathers what the weights are fitted to, from a model that has not seen the held-out queries.

use super::mixture::{PARTS, Token, situation};
use super::network::Example;
use super::sample::Trial;
use super::{Gap, General, with_pool};
use crate::parallel::{self, Emit};
use crate::query::Wave;
use crate::{Job, Model, Result, WordId};

/// The most gaps that one query gives.
const MAX_GAPS: usize = 256;

#[derive(Default)]
pub struct Evidence {
    pub tokens: Vec<Token>,
    pub examples: Vec<Example>,
    /// Those whose answer was not in the pool too.
    pub gaps: usize,
}

impl Evidence {
    fn add_tokens(
        &mut self,
        model: &Model,
        general: &General,
        wave: &mut Wave,
        line: &[WordId],
        weight: f32,
    ) {
        wave.clear();
        wave.push_line(line.iter().copied());
        wave.run(model);
        let token = |at: usize| {
            let mut probabilities = [0.0; PARTS];
            probabilities[0] = wave.probabilities[at] as f32;
            Token { situation: situation(wave, at), weight, probabilities }
        };
        let mut tokens = Vec::from_iter((1..line.len()).map(token));
        general.mix(wave, |role, probabilities| {
            for (token, &probability) in tokens.iter_mut().zip(&probabilities[1..]) {
                token.probabilities[1 + role as usize] = probability as f32;
            }
        });
        // What an unknown word gets is a convention, and no test of a part.
        self.tokens.extend(
            tokens.into_iter().zip(&line[1..]).filter(|it| *it.1 != WordId::UNK).map(|it| it.0),
        );
    }

    /// `weights` are those of a seen query's tokens and of a new one's.
    pub fn gather(
        &mut self,
        model: &Model,
        trials: &[Trial],
        weights: [f32; 2],
        job: &Job,
    ) -> Result<()> {
        let general = model.general.as_ref().expect("the model has its layers");
        job.begin("trying held-out queries", "queries", Some(trials.len() as u64));
        let work = |wave: &mut Wave, trials: &[Trial], emit: Emit<Self>| {
            let mut part = Self::default();
            for Trial { ticket, line, is_new, copies } in trials {
                part.add_tokens(
                    model,
                    general,
                    wave,
                    line,
                    weights[usize::from(*is_new)] * *copies as f32,
                );
                for at in (1..line.len() - 1).take(if line.len() > 3 { MAX_GAPS } else { 0 }) {
                    part.gaps += copies;
                    if line[at] == WordId::UNK {
                        continue;
                    }

                    with_pool(|pool| {
                        let (words, rows, _) = pool.describe(model, general, Gap::within(line, at));
                        if let Some(answer) = words.iter().position(|&word| word == line[at]) {
                            part.examples.extend(std::iter::repeat_n(
                                Example::new(rows, answer, *ticket, !is_new),
                                *copies,
                            ));
                        }
                    });
                }
            }
            job.advance(trials.len())?;
            emit(part)
        };
        let consume = |part: Self| {
            self.tokens.extend(part.tokens);
            self.examples.extend(part.examples);
            self.gaps += part.gaps;
            Ok(())
        };
        parallel::in_order(job.threads(), 64, trials.chunks(16), Wave::default, work, consume)
            .map(drop)
    }
}
