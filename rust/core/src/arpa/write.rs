//! Writes ARPA text, in the layout that the strictest readers need.

use std::io::Write;
use std::path::Path;

use crate::parallel::{self, Emit, Spares};
use crate::query::{Cursor, Wave};
use crate::store::{Factor, Node, Output};
use crate::text::TextBuffer;
use crate::{Error, Job, Model, Result, WordId};

const BATCH: usize = 4096;
/// By convention, the log of zero. It is the probability of `<s>`.
const NEVER: &[u8] = b"-99";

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
    /// Writes the model in ARPA format, compressed if the name says so. A failure leaves any old file as it was.
    pub fn to_arpa(&self, path: &Path, job: &Job) -> Result<()> {
        self.info().require_distribution("be written as ARPA")?;
        self.info().require_plain("be written as ARPA")?;
        let counts = self.arpa_counts();
        job.begin_ngrams("writing", &counts);
        // The text is larger than the model, and must not push it out of memory.
        let mut output = Output::create(Some(path), job)?.uncached();
        let header: String =
            (1..).zip(&counts).map(|(length, count)| format!("ngram {length}={count}\n")).collect();
        let packed =
            |text: &str| pack(path, text.as_bytes()).map(|packed| packed.unwrap_or(text.into()));
        output.write(&packed(&format!("\\data\\\n{header}"))?)?;

        let spares = Spares::<Entries>::default();
        for length in 1..=self.info().order {
            output.write(&packed(&format!("\n\\{length}-grams:\n"))?)?;
            let mut cursor = Cursor::new(self, length);
            let batches = std::iter::from_fn(|| {
                let mut batch = spares.take();
                batch.words.clear();
                batch.nodes.clear();
                let mut is_over = true;
                cursor.visit(self, BATCH, |cursor, node| {
                    if is_writable(node) {
                        batch.words.extend(cursor.words.iter());
                        batch.nodes.push((node, cursor.context_backoff()));
                    }
                    is_over = false;
                });
                (!is_over).then_some(batch)
            });
            let work = |wave: &mut Wave, mut batch: Entries, emit: Emit<Entries>| {
                self.write_entries(&mut batch, length, wave);
                if let Some(packed) = pack(path, batch.lines.bytes())? {
                    batch.lines.truncate(0);
                    batch.lines.push(&packed);
                }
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
        output.write(&packed("\n\\end\\\n")?)?;
        output.commit().map(drop)
    }

    fn arpa_counts(&self) -> Vec<u64> {
        let mut counts = self.info().ngrams.clone();
        for (length, count) in (1..).zip(&mut counts).filter(|_| self.info().max_backoff > 1.0) {
            *count = 0;
            Cursor::new(self, length)
                .visit(self, usize::MAX, |_, node| *count += u64::from(is_writable(node)));
        }
        counts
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
                // Rounding must not take a probability above 1, which other readers refuse.
                let probability = self.info().rule.apply(node.share, context_backoff, lower);
                write_log10(probability.min(1.0), out);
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

/// An n-gram that an import had to add can score above 1, if the file did not sum to 1. No reader
/// would take that, and without it the scores are the same.
fn is_writable(node: Node) -> bool {
    node.share <= Factor::ONE
}

/// One compressed stream, if the file's name asks for that. Readers take streams end to end.
fn pack(path: &Path, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut packed = Vec::new();
    let written = match &*extension {
        "gz" => {
            flate2::write::GzEncoder::new(&mut packed, flate2::Compression::new(3)).write_all(bytes)
        }
        "bz2" => bzip2::write::BzEncoder::new(&mut packed, Default::default()).write_all(bytes),
        "xz" => liblzma::write::XzEncoder::new(&mut packed, 1).write_all(bytes),
        "zst" | "zstd" => zstd::stream::copy_encode(bytes, &mut packed, 0),
        _ => return Ok(None),
    };
    written.map(|()| Some(packed)).map_err(Error::io("cannot compress", path))
}

/// Seven decimals are as fine as the model's own probabilities.
#[inline(always)]
fn write_log10(value: f64, out: &mut TextBuffer) {
    const UNIT: u32 = 10_000_000;
    if value == 0.0 || value == 1.0 {
        out.push(if value == 0.0 { NEVER } else { b"0" });
        return;
    }
    let units = (value.ln().abs() * (std::f64::consts::LOG10_E * f64::from(UNIT)) + 0.5) as u32;
    let digit = |place: u32| b'0' + (units / 10u32.pow(place) % 10) as u8;
    if value < 1.0 {
        out.push(b"-");
    }
    if units >= 10 * UNIT {
        out.push(&[digit(9), digit(8)][usize::from(units < 100 * UNIT)..]);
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
