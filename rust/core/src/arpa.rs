//! How do other tools get this model? As ARPA text.

use std::path::Path;

use crate::parallel::{self, Emit, Spares};
use crate::query::{Cursor, Wave};
use crate::store::{Factor, Node, Output};
use crate::text::TextBuffer;
use crate::{Job, Model, Result, WordId};

const BATCH: usize = 4096;
/// By convention, the log of zero is minus this. It is the probability of `<s>`.
const NEVER: u32 = 99;

/// N-grams of one length.
#[derive(Default)]
struct Entries {
    /// End to end.
    words: Vec<WordId>,
    /// Each n-gram's node, and its context's back-off.
    nodes: Vec<(Node, Factor)>,
    lines: TextBuffer,
}

impl Model {
    /// Writes the model in ARPA format. A failure leaves any old file as it was.
    pub fn to_arpa(&self, path: &Path, job: &Job) -> Result<()> {
        self.info().require_distribution("be written as ARPA")?;
        let counts = &self.info().ngrams;
        job.begin(
            "writing",
            "n-grams",
            Some(counts.iter().fold(0, |sum, count| count.saturating_add(sum))),
        );
        // The text is larger than the model, and must not push it out of memory.
        let mut output = Output::create(Some(path), job)?.uncached();
        let header: String =
            (1..).zip(counts).map(|(length, count)| format!("ngram {length}={count}\n")).collect();
        output.write(format!("\\data\\\n{header}").as_bytes())?;

        let spares = Spares::<Entries>::default();
        for length in 1..=self.info().order {
            output.write(format!("\n\\{length}-grams:\n").as_bytes())?;
            let mut cursor = Cursor::new(self, length);
            let batches = std::iter::from_fn(|| {
                let mut batch = spares.take();
                batch.words.clear();
                batch.nodes.clear();
                cursor.visit(self, BATCH, |cursor, node| {
                    batch.words.extend(cursor.words.iter());
                    batch.nodes.push((node, cursor.context_backoff()));
                });
                (!batch.nodes.is_empty()).then_some(batch)
            });
            let work = |wave: &mut Wave, mut batch: Entries, emit: Emit<Entries>| {
                self.write_entries(&mut batch, length, wave);
                job.advance(batch.nodes.len())?;
                emit(batch)
            };
            let write =
                |batch: Entries| output.write(batch.lines.bytes()).map(|()| spares.give(batch));
            parallel::in_order(
                job.threads(),
                8 * job.threads(),
                batches,
                Wave::default,
                work,
                write,
            )?;
        }
        output.write(b"\n\\end\\\n")?;
        output.commit().map(drop)
    }

    /// ARPA holds whole probabilities, so each n-gram's suffix is scored like any other text.
    fn write_entries(&self, batch: &mut Entries, length: usize, wave: &mut Wave) {
        let (lexicon, out, has_backoff) =
            (self.lexicon(), &mut batch.lines, length < self.info().order);
        out.truncate(0);
        let group = Wave::TOKENS / length;
        for (words, nodes) in batch.words.chunks(group * length).zip(batch.nodes.chunks(group)) {
            wave.clear();
            words.chunks(length).for_each(|words| wave.push_ids(self, &words[1..]));
            wave.run(self);
            lexicon.prefetch_words(words);
            for ((line, words), &(node, context_backoff)) in
                wave.lines().zip(words.chunks(length)).zip(nodes)
            {
                let lower = wave.probabilities[line].last().copied().unwrap_or(0.0);
                write_log10(self.info().rule.apply(node.share, context_backoff, lower), out);
                out.push(b"\t");
                lexicon.join(words, out);
                if has_backoff {
                    out.push(b"\t");
                    write_log10(node.backoff.get(), out);
                }
                out.push(b"\n");
            }
        }
    }
}

/// Seven decimals are as fine as the model's own `f32` probabilities.
#[inline(always)]
fn write_log10(value: f64, out: &mut TextBuffer) {
    const UNIT: u32 = 10_000_000;
    let scale = -std::f64::consts::LOG10_E * f64::from(UNIT);
    let units = if value < 1.0 { ((value.ln() * scale + 0.5) as u32).min(NEVER * UNIT) } else { 0 };
    if units == 0 {
        out.push(b"0");
        return;
    }
    let digit = |place: u32| b'0' + (units / 10u32.pow(place) % 10) as u8;
    if units >= 10 * UNIT {
        out.push(&[b'-', digit(8)]);
    } else {
        out.push(b"-");
    }
    out.push(&[
        digit(7),
        b'.',
        digit(6),
        digit(5),
        digit(4),
        digit(3),
        digit(2),
        digit(1),
        digit(0),
    ]);
}
