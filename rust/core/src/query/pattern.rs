//! Parses a pattern into the text on each side of its gap.

use crate::error::excerpt;
use crate::source::too_long;
use crate::{Error, MAX_LINE, Result, Tokenizer};

/// `text`, made safe to put inside a pattern.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        if "\\*|[]{}:…".contains(character) || text[at..].starts_with("...") {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// A whole query with one gap.
pub struct Pattern {
    /// The query without escapes, and with a `*` for the gap.
    text: String,
    gap: usize,
}

struct Parser<'a> {
    source: &'a str,
    text: String,
    gap: Option<usize>,
}

impl Pattern {
    pub fn parse(source: &str, tokenizer: Tokenizer) -> Result<Self> {
        let mut parser =
            Parser { source, text: String::with_capacity(source.len() + 1), gap: None };
        if source.len() > MAX_LINE {
            return Err(parser.error(source, format!("the pattern is {}", too_long())));
        }
        let is_space = |character| tokenizer.is_space(character);
        let mut rest = source.trim_start_matches(is_space);
        if let Some(inside) = rest.strip_prefix('[') {
            let closed = inside.trim_end_matches(is_space).strip_suffix(']');
            let is_escaped = |before: &str| {
                before.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1
            };
            rest = closed.filter(|inside| !is_escaped(inside)).ok_or_else(|| {
                parser.error(rest, "this [ is never closed. For the character, write \\[")
            })?;
        }
        loop {
            rest = rest.trim_start_matches(is_space);
            if rest.is_empty() {
                break;
            }
            rest = parser.word(rest, tokenizer)?;
        }
        match parser.gap {
            Some(gap) => Ok(Self { text: parser.text, gap }),
            None => Err(parser.error(
                source,
                "the pattern has no * to fill. For the probability of a text, use score",
            )),
        }
    }

    /// The text up to the gap's `*`, which stays so that markers beside it are not at an edge.
    pub fn left(&self) -> &str {
        &self.text[..=self.gap]
    }

    /// The text from the gap's `*` on.
    pub fn right(&self) -> &str {
        &self.text[self.gap..]
    }
}

impl<'a> Parser<'a> {
    /// `place` is a slice of the source that starts at the fault.
    fn error(&self, place: &str, cause: impl Into<String>) -> Error {
        let offset = place.as_ptr() as usize - self.source.as_ptr() as usize;
        Error::Pattern {
            pattern: excerpt(self.source),
            position: self.source[..offset].chars().count(),
            cause: cause.into(),
        }
    }

    /// Syntax that is reserved is refused, so that no pattern can later change its meaning.
    fn reserved(&self, place: &str, form: &str) -> Error {
        let first = place.chars().next().unwrap_or_default();
        self.error(place, format!("{form} not supported. For the character, write \\{first}"))
    }

    /// Reads the word at the start of `rest`, and returns what follows it.
    fn word(&mut self, rest: &'a str, tokenizer: Tokenizer) -> Result<&'a str> {
        let alone = |word| {
            rest.strip_prefix(word)
                .filter(|after| after.chars().next().is_none_or(|next| tokenizer.is_space(next)))
        };
        if !self.text.is_empty() {
            self.text.push(' ');
        }
        if let Some(after) = alone("*") {
            if self.gap.replace(self.text.len()).is_some() {
                return Err(self.reserved(rest, "a second gap is"));
            }
            self.text.push('*');
            return Ok(after);
        }
        if alone("...").or_else(|| alone("…")).is_some() {
            return Err(self.reserved(rest, "open edges are"));
        }
        if rest.strip_prefix(':').is_some_and(|after| {
            after.starts_with(|next: char| next.is_alphabetic() || next == '@')
        }) {
            return Err(self.reserved(rest, "word classes are"));
        }
        let mut characters = rest.char_indices();
        while let Some((at, character)) = characters.next() {
            let here = || &rest[at..];
            self.text.push(match character {
                '\\' => {
                    characters
                        .next()
                        .ok_or_else(|| {
                            self.error(
                                here(),
                                "nothing follows this backslash. For the character, write \\\\",
                            )
                        })?
                        .1
                }
                '*' => return Err(self.reserved(here(), "a * that touches other characters is")),
                '|' => return Err(self.reserved(here(), "choices are")),
                '[' | ']' => {
                    return Err(self.reserved(
                        here(),
                        "brackets other than one pair around the whole pattern are",
                    ));
                }
                _ if tokenizer.is_space(character) => return Ok(here()),
                _ => character,
            });
        }
        Ok("")
    }
}
