//! Stops a search that would take too long.

use crate::{Error, Model, Result, Smoothing};

/// The steps that a search may take. Each is about one lookup.
pub const WORK_LIMIT: usize = 30_000_000;

/// The most answers to a search.
const MAX_ANSWERS: usize = 1_000_000;

/// Refuses at once what the work limit would seldom allow.
pub fn check_answers(model: &Model, k: usize, possible: f64) -> Result<()> {
    // Without smoothing, few of the possible texts have any probability.
    if model.info().smoothing() != Some(Smoothing::Mle) && k.min(possible as usize) > MAX_ANSWERS {
        return Err(Error::Limit(format!(
            "k can be {MAX_ANSWERS} at most for this search, not {k}"
        )));
    }
    Ok(())
}

/// Counts a search's steps.
pub struct Work {
    pub done: usize,
    limit: usize,
    pub beam: Option<usize>,
}

impl Work {
    pub fn new(beam: Option<usize>) -> Self {
        // A beam holds less in memory, and is where a refused search is sent.
        Self { done: 0, limit: WORK_LIMIT * if beam.is_some() { 4 } else { 1 }, beam }
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.done += steps;
        if self.done > self.limit { Err(self.refusal()) } else { Ok(()) }
    }

    #[cold]
    fn refusal(&self) -> Error {
        let limit = format!("more than the limit of {} million steps", self.limit / 1_000_000);
        Error::Limit(match self.beam {
            None => format!(
                "an exact answer would take {limit}: ask for less, or pass beam=100 for an approximate one"
            ),
            Some(beam) => {
                format!("a beam of {beam} would take {limit}: narrow it, or ask for less")
            }
        })
    }

    /// Work that no beam would save.
    pub fn require(&mut self, steps: usize) -> Result<()> {
        self.done += steps;
        if self.done > WORK_LIMIT {
            return Err(Error::Limit(
                "the pattern has too many ranges and unknown choices for its length: shorten it"
                    .into(),
            ));
        }
        Ok(())
    }
}
