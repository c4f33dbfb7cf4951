//! Scores whole sources: into lines of output, or into a perplexity.

use std::io::Write;
use std::path::Path;

use serde::Deserialize;

use super::wave::{Wave, log10_product};
use crate::count::{check_total, choose_tokenizer};
use crate::parallel::{self, Emit, Spares};
use crate::source::{Chunk, Reader, Row, Skip, nothing_in};
use crate::{Batch, Edges, Error, Job, Model, Result, Source, WordId};

/// How well a model predicts some text. Lower is better.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Perplexity {
    /// Over every token.
    pub value: f64,
    /// Over the tokens in the vocabulary.
    pub without_oov: f64,
    /// The words, and one `</s>` for each query.
    pub tokens: u64,
    /// The words outside the vocabulary.
    pub oov: u64,
}

/// Log probabilities in fixed point, whose sum does not depend on the order of the terms.
#[derive(Clone, Copy, Default)]
struct Sum {
    score: i128,
    tokens: u64,
    /// The tokens that have no probability, and so no logarithm.
    impossible: u64,
}

impl Sum {
    const UNIT: f64 = (1u64 << 44) as f64;

    fn add(&mut self, other: Self) {
        self.score = self.score.saturating_add(other.score);
        self.tokens = self.tokens.saturating_add(other.tokens);
        self.impossible += other.impossible;
    }

    fn add_tokens(&mut self, probabilities: &[f64], weight: u64) {
        let (mut log, mut impossible) = (log10_product(probabilities), 0);
        if log == f64::NEG_INFINITY {
            let possible = Vec::from_iter(probabilities.iter().copied().filter(|&it| it > 0.0));
            (log, impossible) = (log10_product(&possible), probabilities.len() - possible.len());
        }
        let score = (log * Self::UNIT).round() as i128;
        self.add(Self {
            score: score.saturating_mul(weight.into()),
            tokens: weight.saturating_mul(probabilities.len() as u64),
            impossible: impossible as u64 * weight.min(1),
        });
    }
}

#[derive(Default)]
struct Measurer {
    chunk: Chunk,
    wave: Wave,
    weights: Vec<u64>,
    all: Sum,
    oov: Sum,
}

impl Measurer {
    fn finish_wave(&mut self, model: &Model) {
        let Self { wave, weights, all, oov, .. } = self;
        wave.score(model);
        for (line, weight) in wave.lines().zip(weights.drain(..)) {
            all.add_tokens(&wave.probabilities[line.clone()], weight);
            for at in line.filter(|&at| wave.ids[at] == WordId::UNK) {
                oov.add_tokens(&wave.probabilities[at..=at], weight);
            }
        }
        wave.clear();
    }
}

/// How [`Model::score_lines`] writes a score and its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LineStyle {
    /// The score, a tab and the text.
    Tabs,
    /// An object with `score` and `text`.
    Json,
    /// Aligned for a terminal, with control characters made visible.
    Table,
}

impl LineStyle {
    fn write(self, score: f64, text: &str, out: &mut Vec<u8>) -> std::io::Result<()> {
        match self {
            Self::Tabs => {
                out.extend_from_slice(zmij::Buffer::new().format(score).as_bytes());
                out.push(b'\t');
                out.extend_from_slice(text.as_bytes());
            }
            Self::Json => {
                out.extend_from_slice(b"{\"score\": ");
                serde_json::to_writer(&mut *out, &score)?;
                out.extend_from_slice(b", \"text\": ");
                serde_json::to_writer(&mut *out, text)?;
                out.push(b'}');
            }
            Self::Table => write!(
                out,
                "{score:>9.3}  {}",
                text.replace('\t', " ").replace(char::is_control, "\u{fffd}")
            )?,
        }
        out.push(b'\n');
        Ok(())
    }
}

impl Model {
    /// Measures the sources. A count of 3 is three copies, and lines with no words are skipped.
    pub fn perplexity(&self, sources: Vec<Source>, job: &Job) -> Result<Perplexity> {
        self.info().require_distribution("have a perplexity")?;
        let tokenizer = choose_tokenizer(Some(self.info().tokenizer), &sources)?;
        let empty = nothing_in(&sources, "measure");
        let reader = Reader::new(sources, "scoring", job)?;
        let measurers = parallel::repeat(job.threads(), Measurer::default, |measurer| {
            let mut chunk = std::mem::take(&mut measurer.chunk);
            if !reader.read(&mut chunk)? {
                return Ok(false);
            }
            let tokenizer = chunk.tokenizer(tokenizer);
            chunk.for_each(|row| {
                if let Row::Query(text, weight) = row {
                    let is_empty =
                        measurer.wave.push(self, tokenizer, text, Edges::BOTH).is_empty();
                    measurer.weights.push(if is_empty { 0 } else { weight });
                }
                if measurer.wave.is_full() {
                    measurer.finish_wave(self);
                }
                Ok(())
            })?;
            measurer.finish_wave(self);
            measurer.chunk = chunk;
            Ok(true)
        })?;
        let (mut all, mut oov) = (Sum::default(), Sum::default());
        for measurer in measurers {
            all.add(measurer.all);
            oov.add(measurer.oov);
        }
        if check_total(all.tokens)? == 0 {
            return Err(empty);
        }
        let perplexity = |all: Sum, less: Sum| match all.impossible - less.impossible {
            0 => 10f64.powf(
                (less.score - all.score) as f64 / Sum::UNIT / (all.tokens - less.tokens) as f64,
            ),
            _ => f64::INFINITY,
        };
        Ok(Perplexity {
            value: perplexity(all, Sum::default()),
            without_oov: perplexity(all, oov),
            tokens: all.tokens,
            oov: oov.tokens,
        })
    }

    /// Writes exactly one line for each line read, in order, and as soon as it can. A line that is
    /// skipped for its bytes scores NaN.
    pub fn score_lines(
        &self,
        sources: Vec<Source>,
        edges: Edges,
        style: LineStyle,
        out: &mut (dyn Write + Send),
        job: &Job,
    ) -> Result<()> {
        choose_tokenizer(Some(self.info().tokenizer), &sources)?;
        let fail = || Error::io("cannot write to", Path::new("the output"));
        let reader = Reader::new(sources, "scoring", job)?;
        let (spare_chunks, spare_lines) =
            (Spares::<Chunk>::default(), Spares::<Vec<u8>>::default());
        let chunks = std::iter::from_fn(|| {
            let mut chunk = spare_chunks.take();
            reader.read(&mut chunk).map(|more| more.then_some(chunk)).transpose()
        });
        let work = |batch: &mut Batch, chunk: Result<Chunk>, emit: Emit<Vec<u8>>| {
            let (mut chunk, mut lines) = (chunk?, spare_lines.take());
            batch.clear();
            lines.clear();
            let canonical = chunk.is_canonical.then_some(self.info().tokenizer);
            chunk.for_each(|row| {
                match (row, canonical) {
                    (Row::Skipped(_, Skip::BadBytes), _) => batch.push("", 0),
                    (Row::Query(text, _), Some(tokenizer)) => {
                        batch.push(&tokenizer.readable(text), 1)
                    }
                    (Row::Query(text, _) | Row::Skipped(text, _), _) => batch.push(text, 1),
                }
                Ok(())
            })?;
            spare_chunks.give(chunk);
            let scores = self.score_batch(batch.iter().map(|(text, _)| text), edges)?;

            batch
                .iter()
                .zip(scores)
                .try_for_each(|((text, weight), score)| {
                    style.write(if weight == 0 { f64::NAN } else { score }, text, &mut lines)
                })
                .map_err(fail())?;
            emit(lines)
        };
        let write = |lines: Vec<u8>| {
            out.write_all(&lines).and_then(|()| out.flush()).map_err(fail())?;
            spare_lines.give(lines);
            Ok(())
        };
        parallel::in_order(job.threads(), 2 * job.threads(), chunks, Batch::default, work, write)
            .map(drop)
    }
}
