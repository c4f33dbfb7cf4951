//! Parses the lines of one section: a probability, the words, and perhaps a back-off.

use super::feed::{BAD_BYTES, error};
use crate::error::excerpt;
use crate::store::{Factor, Finder, Lexicon};
use crate::text::{Span, TextBuffer, UNK, as_text};
use crate::{Result, WordId};

/// Some tools round a probability of 1 up.
const ROUNDING: f64 = 1e-4;
const MAX_BACKOFF: f64 = 19.0;
/// The words that are looked up together.
const WAVE: usize = 512;

#[derive(Clone, Copy)]
pub struct Values {
    pub probability: Factor,
    pub backoff: Factor,
}

/// Parsed lines, whose words have not been looked up.
pub struct Entries<'a> {
    name: &'a str,
    length: usize,
    is_top: bool,
    pub text: TextBuffer,
    /// Lines that have only been copied. Parsing one at once would wait for that copy.
    unparsed: Vec<(u64, Span)>,
    /// `length` for each line.
    pub words: Vec<Span>,
    pub lines: Vec<(u64, Values)>,
    /// Its first bytes, and its value.
    last_backoff: (u128, Factor),
    finder: Finder,
    ids: Vec<WordId>,
}

impl<'a> Entries<'a> {
    pub fn new(name: &'a str, length: usize, order: usize) -> Self {
        let (text, unparsed, words, lines, last_backoff, finder, ids) = Default::default();
        Self {
            name,
            length,
            is_top: length == order,
            text,
            unparsed,
            words,
            lines,
            last_backoff,
            finder,
            ids,
        }
    }

    #[inline]
    pub fn push(&mut self, number: u64, line: Option<&str>) -> Result<()> {
        match line {
            Some(line) => self.unparsed.push((number, self.text.push(line.as_bytes()))),
            None => return self.parse().and(Err(error(self.name, number, BAD_BYTES))),
        }
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.unparsed.len() * self.length >= WAVE
    }

    /// Parses the lines that have been pushed.
    #[inline]
    pub fn parse(&mut self) -> Result<()> {
        let mut unparsed = std::mem::take(&mut self.unparsed);
        unparsed.drain(..).try_for_each(|(number, line)| self.parse_line(number, line))?;
        self.unparsed = unparsed;
        Ok(())
    }

    #[inline(always)]
    fn parse_line(&mut self, number: u64, line: Span) -> Result<()> {
        let fail = |cause: String| Err(error(self.name, number, cause));
        let quoted = |span: Span| excerpt(&as_text(self.text.get(span).bytes()));
        let (mut fields, mut numbers) = (0, [Span::default(); 2]);
        self.text.for_each_field(line, |field| {
            if (1..=self.length).contains(&fields) {
                self.words.push(field);
            } else {
                numbers[fields.min(1)] = field;
            }
            fields += 1;
        });
        if fields == 0 {
            return Ok(());
        }
        if !(self.length + 1..=self.length + 2).contains(&fields) {
            return fail(format!(
                "expected a probability, {} and perhaps a back-off, but found {:?}",
                if self.length == 1 { "a word".into() } else { format!("{} words", self.length) },
                quoted(line)
            ));
        }
        let bytes = |span: Span| self.text.get(span).bytes();
        let log =
            |span, most: f64| fast_float2::parse(bytes(span)).ok().filter(|log: &f64| *log <= most);
        let Some(probability) = log(numbers[0], ROUNDING) else {
            return fail(format!(
                "{:?} is not a log10 probability of 0 or less",
                quoted(numbers[0])
            ));
        };
        // Back-offs repeat, since most contexts were seen once.
        let written = self.text.get(numbers[1]);
        let is_same = written.len() < 16 && written.block(0) == self.last_backoff.0;
        let backoff = match bytes(numbers[1]) {
            [] | [b'0'] => Factor::ONE,
            _ if is_same => self.last_backoff.1,
            _ => {
                let Some(backoff) = log(numbers[1], MAX_BACKOFF) else {
                    let found = quoted(numbers[1]);
                    return fail(format!(
                        "{found:?} is not a log10 back-off of {MAX_BACKOFF} or less"
                    ));
                };
                self.last_backoff = (written.block(0), Factor::from_log10(backoff));
                self.last_backoff.1
            }
        };
        let probability = Factor::from_log10(probability.min(0.0));
        let backoff = if self.is_top { Factor::ONE } else { backoff };
        self.lines.push((number, Values { probability, backoff }));
        Ok(())
    }

    /// Gives `each` the lines so far with their words' ids, and forgets them. `<UNK>` is `<unk>`
    /// unless it is a word of its own.
    #[inline]
    pub fn drain(
        &mut self,
        lexicon: Lexicon,
        mut each: impl FnMut(u64, &[WordId], Values) -> Result<()>,
    ) -> Result<()> {
        self.parse()?;
        let Self { text, words, finder, ids, .. } = self;
        ids.clear();
        words.iter().for_each(|&word| finder.queue_word(lexicon, text, word, ids));
        let missing = |word: &[u8]| if is_unk(word) { WordId::UNK } else { WordId::NOTHING };
        finder.resolve(lexicon, text, ids, |_| (), missing);
        if let Some(at) = ids.iter().position(|&id| id == WordId::NOTHING) {
            let word = excerpt(&as_text(text.get(words[at]).bytes()));
            let cause = format!("the word {word:?} is not among the 1-grams");
            return Err(error(self.name, self.lines[at / self.length].0, cause));
        }
        for ((number, values), ids) in self.lines.drain(..).zip(ids.chunks_exact(self.length)) {
            each(number, ids, values)?;
        }
        words.clear();
        text.truncate(0);
        Ok(())
    }
}

pub const CAPITAL_UNK: &str = "<UNK>";

fn is_unk(word: &[u8]) -> bool {
    word == UNK.as_bytes() || word == CAPITAL_UNK.as_bytes()
}
