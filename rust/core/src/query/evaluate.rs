//! How often does a model guess a missing word?

use serde::{Deserialize, Serialize};

use super::escape;
use crate::count::{choose_tokenizer, tally_queries};
use crate::general::WINDOW;
use crate::text::as_text;
use crate::{Error, Job, Model, Result, Source, Tokenizer};

/// A word that is not among this many fills has a reciprocal rank of zero.
const DEPTH: usize = 100;

/// Which sides of a missing word the model is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shown {
    /// As in `[download without * ...]`.
    Left,
    /// As in `[... * without registration]`.
    Right,
    /// As in `[download * registration]`.
    Both,
}

/// A mean over gaps, and its standard error.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    /// The mean.
    pub value: f64,
    /// It treats queries as independent, and not the gaps of one query.
    pub error: f64,
}

/// The result of the missing-word test.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// Top 1, top 10 and reciprocal rank for each model, and with two also for the second less the first.
    pub measures: Vec<[Estimate; 3]>,
    /// The words that were hidden, by their queries' counts.
    pub gaps: u64,
    /// The queries of two or more words, by their counts.
    pub queries: u64,
}

/// Weighted sums over queries, of a query's points `x` and its gaps `n`.
#[derive(Clone, Copy, Default)]
struct Moments {
    x: f64,
    xx: f64,
    xn: f64,
}

#[derive(Clone, Default)]
struct Sums {
    queries: u64,
    gaps: u64,
    nn: f64,
    measures: [[Moments; 3]; 3],
}

impl Sums {
    fn of_query(points: [[f64; 3]; 3], gaps: usize, count: u64) -> Self {
        let (n, weight) = (gaps as f64, count as f64);
        let moments = |x: f64| Moments { x: weight * x, xx: weight * x * x, xn: weight * x * n };
        let gaps = count.saturating_mul(gaps as u64);
        Self {
            queries: count,
            gaps,
            nn: weight * n * n,
            measures: points.map(|row| row.map(moments)),
        }
    }

    fn add(&mut self, other: &Self) {
        self.queries = self.queries.saturating_add(other.queries);
        self.gaps = self.gaps.saturating_add(other.gaps);
        self.nn += other.nn;
        for (sum, part) in
            self.measures.as_flattened_mut().iter_mut().zip(other.measures.as_flattened())
        {
            *sum = Moments { x: sum.x + part.x, xx: sum.xx + part.xx, xn: sum.xn + part.xn };
        }
    }

    /// The ratio estimator of cluster sampling. One query says nothing of the spread.
    fn estimate(&self, Moments { x, xx, xn }: Moments) -> Estimate {
        let (queries, gaps) = (self.queries as f64, self.gaps as f64);
        let value = x / gaps;
        let residuals = (xx - 2.0 * value * xn + value * value * self.nn).max(0.0);
        let error = if self.queries > 1 {
            (residuals * queries / (queries - 1.0)).sqrt() / gaps
        } else {
            1.0
        };
        Estimate { value, error }
    }
}

impl Model {
    /// Top 1, top 10 and reciprocal rank, summed over the gaps of one canonical query.
    fn points(&self, words: &[&str], shown: Shown, job: &Job) -> Result<[f64; 3]> {
        let (escaped, mut points) =
            (Vec::from_iter(words.iter().map(|word| escape(word))), [0.0; 3]);
        // Words further away change no ranking, and would make a long line cost its square.
        let reach =
            (self.info().order - 1).max(if self.general.is_some() { WINDOW + 1 } else { 0 });
        for (at, answer) in words.iter().enumerate() {
            let (left, right) = (&escaped[at.saturating_sub(reach)..at], &escaped[at + 1..]);
            let left = if shown == Shown::Right { "...".into() } else { left.join(" ") };
            let right = if shown == Shown::Left {
                "...".into()
            } else {
                right[..reach.min(right.len())].join(" ")
            };
            let fills =
                self.fill_as(Tokenizer::Verbatim, &format!("{left} * {right}"), DEPTH.into())?;
            if let Some(rank) =
                (0..fills.len()).find(|&rank| fills.get(self, rank).word() == *answer)
            {
                let earned = [f64::from(rank < 1), f64::from(rank < 10), 1.0 / (rank + 1) as f64];
                points = std::array::from_fn(|index| points[index] + earned[index]);
            }
            job.check()?;
        }
        Ok(points)
    }
}

/// Hides each word of every query of two or more words, and has one model fill it, or two.
/// A count of 3 is three copies, and an answer that a model does not know is a miss.
pub fn evaluate(
    first: &Model,
    second: Option<&Model>,
    sources: Vec<Source>,
    shown: Shown,
    job: &Job,
) -> Result<Evaluation> {
    let tokenizer = choose_tokenizer(Some(first.info().tokenizer), &sources)?;
    if let Some(other) =
        second.map(|second| second.info().tokenizer).filter(|&other| other != tokenizer)
    {
        return Err(Error::Option(format!(
            "the {} and {} tokenizers give different gaps, so the models cannot be compared",
            tokenizer.name(),
            other.name()
        )));
    }
    let (queries, _) = tally_queries(sources, tokenizer, job)?;
    let workers = queries.drain("evaluating", Sums::default, |sums, records| {
        for (span, count) in records.iter() {
            let text = as_text(records.text().get(span).bytes());
            let words = Vec::from_iter(text.split(' '));
            if words.len() > 1 {
                let one = first.points(&words, shown, job)?;
                let other = second.map_or(Ok(one), |second| second.points(&words, shown, job))?;
                let gain = std::array::from_fn(|index| other[index] - one[index]);
                sums.add(&Sums::of_query([one, other, gain], words.len(), count));
            }
        }
        Ok(())
    })?;
    let mut sums = Sums::default();
    workers.iter().for_each(|part| sums.add(part));
    if crate::count::check_total(sums.gaps)? == 0 {
        return Err(Error::Input(
            "there is nothing to evaluate: no query has two or more words".into(),
        ));
    }
    let rows = &sums.measures[..if second.is_some() { 3 } else { 1 }];
    let measures = rows.iter().map(|row| row.map(|moments| sums.estimate(moments))).collect();
    Ok(Evaluation { measures, gaps: sums.gaps, queries: sums.queries })
}
