//! A grammar from sentences, and what it says about other text.

use serde::Serialize;

use super::clock::Clock;
use super::code::{Bits, Rule, Symbol};
use super::corpus::{MAX_WORDS, Sample, Terminals};
use super::forest::Forest;
use super::parser::{Branch, Parser};
use super::search::Search;
use crate::{Counts, Error, Job, Result};

/// The largest sample, in words. Each takes about 200 bytes in each run.
const MAX_SAMPLE: usize = 1_000_000;

/// How to induce a grammar.
pub struct InduceOptions {
    /// Word classes to stand as the terminals. The words in none share one more.
    pub classes: Option<Vec<Vec<String>>>,
    /// The most words to learn from, counting a repeated sentence once.
    pub sample: usize,
    /// Of the search's random choices.
    pub seed: u64,
    /// The time limit of the search.
    pub seconds: f64,
}

/// What a search was given and what it found. Sentences are counted with their repeats.
#[derive(Serialize)]
pub struct Summary {
    bits: Bits,
    flat_bits: Bits,
    sentences: u64,
    too_long: u64,
    left_out: u64,
    timed_out: bool,
}

/// How a grammar does on other sentences, which are counted with their repeats.
#[derive(Default, Serialize)]
pub struct Coverage {
    sentences: u64,
    parsed: u64,
    /// How many it parses with their words shuffled.
    shuffled: u64,
    /// The words and bits of the parsed sentences.
    words: u64,
    bits: f64,
    flat_bits: f64,
    too_long: u64,
    left_out: u64,
}

/// A probabilistic context-free grammar.
pub struct Grammar {
    /// The rules, with how often the sample uses each.
    pub rules: Vec<(Rule, i64)>,
    /// Each terminal's word. Empty if the terminals are classes.
    pub words: Vec<String>,
    /// The bits, and the size of the sample.
    pub summary: Summary,
    terminals: Terminals,
    parser: Parser,
    flat: Parser,
}

fn draw(counts: &Counts, room: usize, job: &Job) -> Result<Sample> {
    let sample = Sample::draw(counts, room, job)?;
    if sample.sentences.is_empty() {
        return Err(Error::Input(format!("there is no sentence of 1 to {MAX_WORDS} words")));
    }
    Ok(sample)
}

/// Searches for the grammar that describes the sentences in the fewest bits.
pub fn induce(counts: &Counts, options: &InduceOptions, job: &Job) -> Result<Grammar> {
    let &InduceOptions { sample: room, seed, seconds, .. } = options;
    if !(MAX_WORDS..=MAX_SAMPLE).contains(&room) {
        let range = format!("from {MAX_WORDS} to {MAX_SAMPLE} words");
        return Err(Error::Option(format!("sample must be {range}, not {room}")));
    }
    let (sample, tokenizer) = (draw(counts, room, job)?, counts.info().tokenizer);
    let (terminals, words) = match &options.classes {
        Some(classes) => (Terminals::of_classes(classes, tokenizer)?, Vec::new()),
        None => Terminals::of_words(&sample, tokenizer),
    };
    let (strings, clock) = (terminals.strings(&sample), Clock::start(seconds)?);
    let flat = Forest::flat(&strings);
    let code = Search { flat: &flat, strings: &strings, clock: &clock, job }.run(seed)?;
    let summary = Summary {
        bits: code.bits(),
        flat_bits: flat.code.afresh().bits(),
        sentences: sample.size(),
        too_long: sample.too_long,
        left_out: sample.left_out,
        timed_out: clock.interfered(),
    };
    let (parser, flat) = (Parser::new(&code), Parser::new(&flat.code));
    Ok(Grammar { rules: code.rules(), words, summary, terminals, parser, flat })
}

impl Grammar {
    /// The likeliest tree in preorder, if there is any. Its time is cubic in the words.
    pub fn parse(&self, text: &str) -> Result<Option<Vec<Branch>>> {
        let text = self.terminals.tokenizer.canonical(text);
        let length = text.split(' ').count();
        if length > MAX_WORDS {
            let cause = format!("a sentence may have {MAX_WORDS} words, and this has {length}");
            return Err(Error::Limit(cause + ": split it"));
        }
        let string = self.terminals.encode(&text).filter(|_| !text.is_empty());
        let mut words = text.split(' ');
        let branch = |Rule(left, first, second)| match first.as_label() {
            Some(_) => Branch::Phrase(left.index(), 1 + usize::from(second != Symbol::NULL)),
            None => Branch::Word(left.index(), words.next().unwrap_or_default().into()),
        };
        let parsed = string.and_then(|string| self.parser.parse(&string));
        Ok(parsed.map(|(_, rules)| rules.into_iter().map(branch).collect()))
    }

    /// Parses held-out sentences, or a sample of them. They must share the grammar's tokenizer.
    pub fn coverage(&self, counts: &Counts, job: &Job) -> Result<Coverage> {
        let sample = draw(counts, MAX_SAMPLE / 10, job)?;
        let Sample { too_long, left_out, .. } = sample;
        let sentences = sample.size();
        let mut found = Coverage { sentences, too_long, left_out, ..Coverage::default() };
        let (strings, mut rng) = (self.terminals.strings(&sample), fastrand::Rng::with_seed(0));
        job.begin("parsing", "queries", Some(strings.len() as u64));
        for (mut string, count) in strings {
            if let Some((own, flat)) = self.parser.parse(&string).zip(self.flat.parse(&string)) {
                found.parsed += count;
                found.words += count * string.len() as u64;
                found.bits += count as f64 * own.0;
                found.flat_bits += count as f64 * flat.0;
            }
            rng.shuffle(&mut string);
            found.shuffled += self.parser.parse(&string).map_or(0, |_| count);
            job.advance(1)?;
        }
        Ok(found)
    }
}
