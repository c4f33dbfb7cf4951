//! How do other tools get this model? As ARPA text.

use std::path::Path;

use crate::parallel::{self, Emit};
use crate::query::{Cursor, Wave};
use crate::store::Output;
use crate::{Job, Model, Result, WordId};

const BATCH: usize = 8192;
/// The convention for the log of zero, which is the probability of `<s>`.
const NEVER: f32 = -99.0;

/// N-grams of one length, end to end.
struct Entries {
    words: Vec<WordId>,
    backoffs: Vec<f32>,
}

impl Model {
    /// Writes the model in ARPA format. A failure leaves any old file as it was.
    pub fn to_arpa(&self, path: &Path, job: &Job) -> Result<()> {
        let counts = &self.info().ngrams;
        job.begin(
            "writing",
            "n-grams",
            Some(counts.iter().fold(0, |sum, count| count.saturating_add(sum))),
        );
        let mut output = Output::create(Some(path), job)?;
        let header: String =
            (1..).zip(counts).map(|(length, count)| format!("ngram {length}={count}\n")).collect();
        output.write(format!("\\data\\\n{header}").as_bytes())?;

        for length in 1..=self.info().order {
            output.write(format!("\n\\{length}-grams:\n").as_bytes())?;
            let mut cursor = Cursor::new(self, length);
            let batches = std::iter::from_fn(|| {
                let mut batch = Entries {
                    words: Vec::with_capacity(BATCH * length),
                    backoffs: Vec::with_capacity(BATCH),
                };
                while batch.backoffs.len() < BATCH
                    && let Some(node) = cursor.advance(self)
                {
                    batch.words.extend_from_slice(&cursor.words);
                    batch.backoffs.push(node.backoff);
                }
                (!batch.backoffs.is_empty()).then_some(batch)
            });
            let work = |wave: &mut Wave, batch: Entries, emit: Emit<Vec<u8>>| {
                emit(self.arpa_lines(&batch, length, wave))?;
                job.advance(batch.backoffs.len())
            };
            parallel::in_order(
                job.threads(),
                4 * job.threads(),
                batches,
                Wave::default,
                work,
                |lines| output.write(&lines),
            )?;
        }
        output.write(b"\n\\end\\\n")?;
        output.commit().map(drop)
    }

    /// ARPA holds whole probabilities, so each n-gram is scored like any other text.
    fn arpa_lines(&self, batch: &Entries, length: usize, wave: &mut Wave) -> Vec<u8> {
        let mut out = Vec::with_capacity(batch.backoffs.len() * (24 + 8 * length));
        let log10 =
            |value: f64| ((value.ln() * std::f64::consts::LOG10_E) as f32).clamp(NEVER, 0.0);
        let mut number = zmij::Buffer::new();
        let mut entries = batch.words.chunks(length).zip(&batch.backoffs).peekable();
        while entries.peek().is_some() {
            let these = entries.clone();
            wave.clear();
            while let Some((words, _)) = entries.next_if(|_| !wave.is_full()) {
                wave.push_ids(words);
            }
            wave.run(self);
            for (line, (words, &backoff)) in wave.lines().zip(these) {
                out.extend_from_slice(
                    number.format(log10(wave.probabilities[line.end - 1])).as_bytes(),
                );
                out.push(b'\t');
                self.lexicon().join(words, &mut out);
                if length < self.info().order {
                    out.push(b'\t');
                    out.extend_from_slice(
                        if backoff == 1.0 { "0" } else { number.format(log10(backoff.into())) }
                            .as_bytes(),
                    );
                }
                out.push(b'\n');
            }
        }
        out
    }
}
