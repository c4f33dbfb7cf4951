//! Parses a pattern into its text and its gaps.

use std::ops::RangeInclusive;

use super::shape::Shape;
use crate::error::excerpt;
use crate::source::too_long;
use crate::{Edges, Error, MAX_LINE, Result, Tokenizer};

/// The most words that a pattern's gaps may take together.
const MAX_GAP_WORDS: usize = 16;
/// The most ways to choose the lengths of its ranges.
const MAX_VARIANTS: usize = 256;
/// Each shape or kind may read the whole vocabulary.
const MAX_SHAPES: usize = 64;

/// `text`, made safe to put inside a pattern.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    let mut before = None;
    while let Some(character) = characters.next() {
        let is_in_dots =
            character == '.' && [before, characters.peek().copied()].contains(&Some('.'));
        if "\\*|[]{}:…".contains(character) || is_in_dots {
            escaped.push('\\');
        }
        escaped.push(character);
        before = Some(character);
    }
    escaped
}

/// A place for the model's words.
pub struct Gap {
    /// Where its `*` is in the pattern's text.
    at: usize,
    pub words: RangeInclusive<usize>,
    /// A word must have one of these shapes or be of one of these kinds, unless there are none.
    pub shapes: Vec<Shape>,
    pub kinds: Vec<String>,
    /// Whether its word is only context for the others.
    pub is_context: bool,
    /// Where it is in the source, in bytes.
    offset: usize,
}

impl Gap {
    pub fn is_free(&self) -> bool {
        self.shapes.is_empty() && self.kinds.is_empty()
    }
}

pub struct Pattern<'a> {
    source: &'a str,
    /// The query without escapes, and with a `*` for each gap.
    text: String,
    /// At least one.
    pub gaps: Vec<Gap>,
    /// An open edge has no marker.
    pub edges: Edges,
    pub tokenizer: Tokenizer,
}

struct Parser<'a> {
    rest: &'a str,
    pattern: Pattern<'a>,
    shapes: usize,
}

impl<'a> Pattern<'a> {
    pub fn parse(source: &'a str, tokenizer: Tokenizer) -> Result<Self> {
        let pattern =
            Self { source, text: String::new(), gaps: Vec::new(), edges: Edges::BOTH, tokenizer };
        let mut parser = Parser { rest: source, pattern, shapes: 0 };
        if source.len() > MAX_LINE {
            return Err(parser.error(source, format!("the pattern is {}", too_long())));
        }
        parser.pattern.text.reserve(source.len());
        parser.strip_brackets()?;
        parser.strip_open_edges();
        while let Some(next) = parser.rest.chars().next() {
            if tokenizer.is_space(next) {
                parser.pattern.text.push(' ');
                parser.trim();
            } else {
                parser.item()?;
            }
        }
        if parser.pattern.gaps.iter().all(|gap| gap.is_context) {
            let cause = "the pattern has no * to fill. For the probability of a text, use score";
            return Err(parser.error(source, cause));
        }
        Ok(parser.pattern)
    }

    /// Its gap, if it has just one, for one word.
    #[inline]
    pub fn lone_gap(&self) -> Option<&Gap> {
        self.gaps.first().filter(|gap| self.gaps.len() == 1 && gap.words == (1..=1))
    }

    /// Whether it has one gap, for any one word.
    pub fn has_one_free_gap(&self) -> bool {
        self.lone_gap().is_some_and(Gap::is_free)
    }

    fn error(&self, offset: usize, cause: String) -> Error {
        let position = self.source[..offset].chars().count();
        Error::Pattern { pattern: excerpt(self.source), position, cause }
    }

    pub fn error_at(&self, gap: &Gap, cause: String) -> Error {
        self.error(gap.offset, cause)
    }

    /// The text before the gap `index`, or after the last. It keeps the `*` of each gap that it
    /// touches, so that markers and spaces beside a gap are not at an edge.
    pub fn stretch(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.gaps[before].at);
        &self.text[start..self.gaps.get(index).map_or(self.text.len(), |gap| gap.at + 1)]
    }
}

fn is_escaped(before: &str) -> bool {
    before.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1
}

fn starts_as_name(text: &str) -> bool {
    text.starts_with(|next: char| next.is_alphabetic() || next == '@')
}

const DOTS: [&str; 2] = ["...", "…"];

impl<'a> Parser<'a> {
    /// `place` is a slice of the source.
    fn offset(&self, place: &str) -> usize {
        place.as_ptr() as usize - self.pattern.source.as_ptr() as usize
    }

    fn error(&self, place: &str, cause: impl Into<String>) -> Error {
        self.pattern.error(self.offset(place), cause.into())
    }

    /// A gap that starts here, for any words.
    fn gap(&self, place: &str, words: RangeInclusive<usize>) -> Gap {
        let (at, offset) = (self.pattern.text.len(), self.offset(place));
        Gap { at, words, shapes: Vec::new(), kinds: Vec::new(), is_context: false, offset }
    }

    /// The error for syntax that may have been meant as text.
    fn misplaced(&self, place: &str, cause: &str) -> Error {
        let first = place.chars().next().unwrap_or_default();
        self.error(place, format!("{cause}. For the character, write \\{first}"))
    }

    fn trim(&mut self) {
        self.rest = self.rest.trim_start_matches(|next| self.pattern.tokenizer.is_space(next));
    }

    fn trimmed(&self) -> &'a str {
        self.rest.trim_end_matches(|last| self.pattern.tokenizer.is_space(last))
    }

    fn is_boundary(&self, next: Option<char>) -> bool {
        next.is_none_or(|next| self.pattern.tokenizer.is_space(next))
    }

    fn strip_brackets(&mut self) -> Result<()> {
        self.trim();
        if self.rest.starts_with('[') {
            let inside = self.trimmed()[1..].strip_suffix(']').filter(|it| !is_escaped(it));
            self.rest =
                inside.ok_or_else(|| self.misplaced(self.rest, "this [ is never closed"))?;
            self.trim();
        }
        Ok(())
    }

    /// What follows dots at the start of the rest, if they stand alone or touch only a lone `*`.
    fn after_dots(&self) -> Option<&'a str> {
        let after = DOTS.iter().find_map(|dots| self.rest.strip_prefix(dots))?;
        self.is_boundary(after.strip_prefix('*').unwrap_or(after).chars().next()).then_some(after)
    }

    fn strip_open_edges(&mut self) {
        if let Some(after) = self.after_dots() {
            (self.rest, self.pattern.edges.bos) = (after, false);
            self.trim();
        }
        if let Some(before) = DOTS.iter().find_map(|dots| self.trimmed().strip_suffix(dots))
            && self.is_boundary(before.strip_suffix('*').unwrap_or(before).chars().next_back())
        {
            (self.rest, self.pattern.edges.eos) = (before, false);
        }
    }

    /// Reads one token's worth: a word, or in a `chars` model a character.
    fn item(&mut self) -> Result<()> {
        let start = self.rest;
        if self.pattern.text.is_empty() || self.pattern.text.ends_with(' ') {
            if self.after_dots().is_some() {
                return Err(self.misplaced(start, "dots can open only the two edges of a pattern"));
            }
            if start.starts_with("*:") || start.strip_prefix(':').is_some_and(starts_as_name) {
                return self.kinds();
            }
        }
        if let Some(inside) = start.strip_prefix("*{") {
            let words = self.range(inside)?;
            return self.push_gap(self.gap(start, words));
        }
        let from = self.pattern.text.len();
        let stars = self.choice()?;
        if stars.is_empty() && !self.rest.starts_with('|') {
            return Ok(());
        }
        let mut shapes = vec![self.take_shape(start, from, &stars)?];
        while let Some(after) = self.rest.strip_prefix('|') {
            let bar = std::mem::replace(&mut self.rest, after);
            let stars = self.choice()?;
            if self.rest.len() == after.len() {
                return Err(self.misplaced(bar, "a | needs a word on each side"));
            }
            shapes.push(self.take_shape(after, from, &stars)?);
        }
        if shapes.iter().any(Option::is_none) {
            shapes.clear();
        }
        self.push_gap(Gap {
            shapes: shapes.into_iter().flatten().collect(),
            ..self.gap(start, 1..=1)
        })
    }

    /// Reads `*:NOUN,nomn` or `:@cars|@bikes`.
    fn kinds(&mut self) -> Result<()> {
        let (start, colon) = (self.rest, self.rest.strip_prefix('*').unwrap_or(self.rest));
        let end = colon.find(|next| self.pattern.tokenizer.is_space(next)).unwrap_or(colon.len());
        let kinds = colon[1..end]
            .split('|')
            .map(|kind| kind.trim_start_matches("*:").trim_start_matches(':'));
        if let Some(bad) = kinds
            .clone()
            .flat_map(|kind| kind.split(','))
            .find(|term| !term.starts_with(|next: char| next.is_alphanumeric() || next == '@'))
        {
            return Err(self.error(bad, "expected a tag or @ and a name, as in *:NOUN,nomn or *:@cars. For the character, write \\:"));
        }
        self.count_shapes(start, kinds.clone().flat_map(|kind| kind.split(',')).count())?;
        self.rest = &colon[end..];
        let (kinds, is_context) = (kinds.map(Into::into).collect(), colon.len() == start.len());
        self.push_gap(Gap { kinds, is_context, ..self.gap(start, 1..=1) })
    }

    fn count_shapes(&mut self, place: &str, more: usize) -> Result<()> {
        self.shapes += more;
        if self.shapes > MAX_SHAPES {
            return Err(self.error(
                place,
                format!("a pattern can have {MAX_SHAPES} shapes, tags and classes at most"),
            ));
        }
        Ok(())
    }

    /// Reads `1,3}` or `2}`.
    fn range(&mut self, inside: &'a str) -> Result<RangeInclusive<usize>> {
        let number = |text: &str| text.trim().parse::<usize>().ok();
        let parsed = inside.split_once('}').and_then(|(numbers, after)| {
            let (least, most) = numbers.split_once(',').unwrap_or((numbers, numbers));
            Some((number(least)?..=number(most)?, after))
        });
        let is_alone = |after: &str| {
            self.is_boundary(after.chars().next()) || self.pattern.tokenizer == Tokenizer::Chars
        };
        match parsed {
            Some((words, after)) if !words.is_empty() && *words.end() > 0 && is_alone(after) => {
                self.rest = after;
                Ok(words)
            }
            _ => {
                let cause =
                    "a range stands alone, as *{1,3} or *{2}, with the smaller number first";
                Err(self.misplaced(&self.rest[1..], cause))
            }
        }
    }

    /// Adds the characters up to a space or a `|` to the text. Returns where stars stood in it.
    fn choice(&mut self) -> Result<Vec<usize>> {
        let (mut stars, start) = (Vec::new(), self.rest);
        loop {
            let mut characters = self.rest.chars();
            let is_started = self.rest.len() < start.len();
            match characters.next() {
                Some(_) if is_started && self.pattern.tokenizer == Tokenizer::Chars => {
                    return Ok(stars);
                }
                Some('|') if !is_started => {
                    return Err(self.misplaced(self.rest, "a | needs a word on each side"));
                }
                Some('\\') => match characters.next() {
                    Some(literal) => self.pattern.text.push(literal),
                    None => return Err(self.misplaced(self.rest, "nothing follows this backslash")),
                },
                Some('*') if characters.as_str().starts_with('{') => {
                    let cause = "a range can follow only a lone *";
                    return Err(self.misplaced(characters.as_str(), cause));
                }
                Some('*') => stars.push(self.pattern.text.len()),
                Some('[' | ']') => {
                    let cause = "brackets can stand only around the whole pattern";
                    return Err(self.misplaced(self.rest, cause));
                }
                Some(next) if next != '|' && !self.pattern.tokenizer.is_space(next) => {
                    self.pattern.text.push(next);
                }
                _ => return Ok(stars),
            }
            self.rest = characters.as_str();
        }
    }

    /// Moves the choice that starts at `from` out of the text. `None` is any word.
    fn take_shape(&mut self, place: &str, from: usize, stars: &[usize]) -> Result<Option<Shape>> {
        if self.pattern.text.len() == from {
            return match stars.len() {
                1 => Ok(None),
                _ => Err(self.misplaced(place, "for several words, write * * or *{1,3}")),
            };
        }
        self.count_shapes(place, usize::from(!stars.is_empty()))?;
        let text = &self.pattern.text;
        let cuts = || [from].into_iter().chain(stars.iter().copied()).chain([text.len()]);
        let pieces = cuts().zip(cuts().skip(1)).map(|(start, end)| &text[start..end]);
        let shape = Shape::new(pieces.collect(), self.pattern.tokenizer);
        self.pattern.text.truncate(from);
        let cause = "this is not one word under the model's tokenizer";
        shape.map(Some).ok_or_else(|| self.error(place, cause))
    }

    fn push_gap(&mut self, gap: Gap) -> Result<()> {
        let (offset, words) = (gap.offset, &gap.words);
        let Pattern { text, gaps, tokenizer, .. } = &mut self.pattern;
        let between = if *tokenizer == Tokenizer::Chars { "*" } else { "* " };
        match gaps.last_mut() {
            // As one range, they cannot give the same text in two ways.
            Some(last) if last.is_free() && gap.is_free() && text[last.at..] == *between => {
                let (least, most) = (last.words.start(), last.words.end());
                last.words =
                    least.saturating_add(*words.start())..=most.saturating_add(*words.end());
                text.truncate(last.at + 1);
            }
            _ => {
                gaps.push(gap);
                text.push('*');
            }
        }
        let lengths = || gaps.iter().map(|gap| gap.words.clone());
        let cause = if lengths().map(|it| *it.end()).fold(0, usize::saturating_add) > MAX_GAP_WORDS
        {
            format!("a pattern's gaps can take {MAX_GAP_WORDS} words at most")
        } else if lengths().map(Iterator::count).product::<usize>() > MAX_VARIANTS {
            format!("a pattern's ranges can combine in {MAX_VARIANTS} ways at most")
        } else {
            return Ok(());
        };
        Err(self.pattern.error(offset, cause))
    }
}
