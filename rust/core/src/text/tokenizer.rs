//! Rewrites text in canonical form.

use std::borrow::Cow;

use icu_normalizer::ComposingNormalizerBorrowed;
use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use super::{Span, TextBuffer, as_text, simd};
use crate::{MAX_LINE, WordId};

pub const UNK: &str = "<unk>";
pub const BOS: &str = "<s>";
pub const EOS: &str = "</s>";
/// The token for a space, in a `chars` model.
const SPACE: &str = "␣";
pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// The rule that splits text into words.
///
/// Under every rule, `<s>` and `</s>` are dropped at the edges of a text and become `<unk>`
/// inside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tokenizer {
    /// NFKC, lower case, split at Unicode white space. Byte order marks are dropped.
    #[default]
    Query,
    /// The same, and also split at Unicode word boundaries. Punctuation marks are words.
    Words,
    /// Split at ASCII white space, and nothing else changed.
    Verbatim,
    /// As `Query`, and then one token for each character, with `␣` between the words.
    Chars,
}

impl Tokenizer {
    /// The name that options and files use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Query => "query",
            Self::Words => "words",
            Self::Verbatim => "verbatim",
            Self::Chars => "chars",
        }
    }

    /// Which of `<s>` and `</s>` a word is, if either.
    pub(crate) fn marker(self, word: &str) -> Option<WordId> {
        let folded = (self != Self::Verbatim
            && !word.bytes().all(|byte| byte.is_ascii_lowercase()))
        .then(|| fold(word));
        match folded.as_deref().unwrap_or(word) {
            BOS => Some(WordId::BOS),
            EOS => Some(WordId::EOS),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn is_space(self, character: char) -> bool {
        match self {
            Self::Verbatim => matches!(character, ' ' | '\t'..='\r'),
            _ => character.is_whitespace(),
        }
    }

    /// Part of a word, as it would be within a canonical one that goes on before or after it.
    pub(crate) fn normalise(self, piece: &str, before: bool, after: bool) -> String {
        if self == Self::Verbatim {
            return piece.into();
        }
        // Lower case depends on whether letters are near. This one composes with no mark.
        let [before, after] = [before, after].map(|goes_on| if goes_on { "q" } else { "" });
        let folded = fold(&[before, piece, after].concat());
        folded[before.len()..folded.len() - after.len()].into()
    }

    /// The start of a text, such that a space at its end is kept wherever spaces are tokens.
    pub(crate) fn unfinished(self, text: &str) -> Cow<'_, str> {
        match text.trim_end() {
            "" => text.into(),
            kept if self == Self::Chars && kept.len() < text.len() => [kept, SPACE].concat().into(),
            _ => text.into(),
        }
    }

    /// Text that has these tokens.
    pub(crate) fn join(self, tokens: &[impl std::borrow::Borrow<str>]) -> String {
        if self != Self::Chars {
            return tokens.join(" ");
        }
        let is_letter =
            |at: usize| tokens.get(at).is_some_and(|it| ![SPACE, BOS, EOS].contains(&it.borrow()));
        let written = tokens.iter().enumerate().map(|(at, token)| match token.borrow() {
            // Any other space would be trimmed away.
            SPACE if is_letter(at.wrapping_sub(1)) && is_letter(at + 1) => " ",
            BOS if tokens.len() > 1 => "<s> ",
            EOS if tokens.len() > 1 => " </s>",
            token => token,
        });
        written.collect()
    }

    /// Text that this tokenizer turns into the tokens of `canonical`, which has spaces between them.
    pub fn readable(self, canonical: &str) -> String {
        match self {
            Self::Chars => self.join(&Vec::from_iter(canonical.split(' '))),
            _ => canonical.into(),
        }
    }

    /// The canonical form of `text`.
    pub(crate) fn canonical(self, text: &str) -> String {
        let mut buffer = TextBuffer::default();
        self.append(text, &mut buffer);
        as_text(buffer.bytes()).into()
    }

    /// The word that this makes of `text`, if it makes exactly one.
    pub fn one_word(self, text: &str) -> Option<String> {
        let word = (text.len() <= MAX_LINE).then(|| self.canonical(text))?;
        (!word.is_empty() && !word.contains(' ')).then_some(word)
    }

    /// Adds the canonical form of `text` to `out`.
    #[inline]
    pub(crate) fn append(self, text: &str, out: &mut TextBuffer) -> Span {
        let span = out.push(text.as_bytes());
        let is_whole = match self {
            Self::Query | Self::Verbatim => true,
            Self::Words => !text.bytes().fold(false, |found, byte| found | is_ascii_mark(byte)),
            Self::Chars => false,
        };
        if is_whole && simd::is_canonical(out.get(span), self != Self::Verbatim) {
            return span;
        }
        out.truncate(span.start as usize);
        self.rewrite(text, out)
    }

    #[inline(never)]
    fn rewrite(self, text: &str, out: &mut TextBuffer) -> Span {
        let mut words = Joiner { tokenizer: self, start: out.len(), out, markers: 0 };
        // No rule looks across an ASCII space, so only the odd parts pay for Unicode.
        for part in text.split(|character| Self::Verbatim.is_space(character)) {
            if self == Self::Verbatim {
                words.push(part);
            } else if let Some(word) = fold_simply(part, &mut [0; 64]) {
                words.push(word);
            } else {
                fold(part).split(char::is_whitespace).for_each(|word| words.push(word));
            }
        }
        Span::new(words.start, words.out.len())
    }
}

/// NFKC and lower case.
fn fold(text: &str) -> String {
    let nfkc = ComposingNormalizerBorrowed::new_nfkc();
    let lower = nfkc.normalize(&text.replace(BYTE_ORDER_MARK, "")).to_lowercase();
    // A small letter may compose with a mark where its capital could not.
    if nfkc.is_normalized(&lower) { lower } else { nfkc.normalize(&lower).into_owned() }
}

/// [`fold`] without allocation, for a short word of ASCII and modern Cyrillic.
fn fold_simply<'a>(word: &str, room: &'a mut [u8]) -> Option<&'a str> {
    let room = room.get_mut(..word.len())?;
    for (at, character) in word.char_indices() {
        let lower = match character {
            '\0'..='\x7f' => character.to_ascii_lowercase(),
            'Ѐ'..='Џ' => char::from_u32(character as u32 + 0x50)?,
            'А'..='Я' => char::from_u32(character as u32 + 0x20)?,
            'а'..='џ' => character,
            _ => return None,
        };
        lower.encode_utf8(&mut room[at..]);
    }
    str::from_utf8(room).ok()
}

struct Joiner<'a> {
    tokenizer: Tokenizer,
    out: &'a mut TextBuffer,
    start: usize,
    /// Markers since the last word. They are inside the text only if another word follows.
    markers: usize,
}

impl Joiner<'_> {
    fn push(&mut self, word: &str) {
        match word {
            "" => {}
            BOS | EOS => self.markers += usize::from(self.is_started()),
            _ => {
                (0..std::mem::take(&mut self.markers)).for_each(|_| self.split(UNK));
                self.split(word);
            }
        }
    }

    fn is_started(&self) -> bool {
        self.out.len() > self.start
    }

    /// Adds the tokens of what stood between two spaces.
    #[inline]
    fn split(&mut self, word: &str) {
        if self.tokenizer == Tokenizer::Chars && self.is_started() {
            self.token(SPACE);
        }
        let is_plain = |character| matches!(character, 'a'..='z' | '0'..='9' | 'а'..='џ');
        match self.tokenizer {
            Tokenizer::Words if word != UNK && !word.chars().all(is_plain) => {
                word.split_word_bounds().for_each(|token| self.token(token));
            }
            Tokenizer::Chars if word != UNK => {
                word.split_inclusive(|_| true).for_each(|token| self.token(token));
            }
            _ => self.token(word),
        }
    }

    #[inline]
    fn token(&mut self, token: &str) {
        if self.is_started() {
            self.out.push(b" ");
        }
        self.out.push(token.as_bytes());
    }
}

/// Whether a byte is ASCII and no letter, digit or space, and so may be a word boundary.
#[inline(always)]
fn is_ascii_mark(byte: u8) -> bool {
    byte.is_ascii() & !byte.is_ascii_alphanumeric() & (byte != b' ')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn reference(tokenizer: Tokenizer, text: &str) -> Vec<String> {
        let text = if tokenizer != Tokenizer::Verbatim { fold(text) } else { text.into() };
        let words: Vec<_> =
            text.split(|c| tokenizer.is_space(c)).filter(|w| !w.is_empty()).collect();
        let is_word = |word: &&str| ![BOS, EOS].contains(word);
        let first = words.iter().position(is_word).unwrap_or(0);
        let end = words.iter().rposition(is_word).map_or(0, |last| last + 1);
        let split = |word: &&str| match (tokenizer, if is_word(word) { *word } else { UNK }) {
            (Tokenizer::Query | Tokenizer::Verbatim, word) | (_, word @ UNK) => vec![word.into()],
            (Tokenizer::Words, word) => word.split_word_bounds().map(String::from).collect(),
            (Tokenizer::Chars, word) => word.chars().map(String::from).collect(),
        };
        let parts: Vec<Vec<String>> = words[first..end].iter().map(split).collect();
        if tokenizer == Tokenizer::Chars { parts.join(&SPACE.to_string()) } else { parts.concat() }
    }

    const PLAIN: &str = "[a-zа-џ]{1,9}( [a-zа-џ]{1,9}){0,9}";
    const ODD: &str =
        "( |  |\t|\u{b}|\u{a0}|\u{feff}|\u{301}|\u{306}|Σ|İ|¨|ﬁ| <s> | </S> |[A-ZЀ-ԯ]|\\PC)?";

    proptest! {
        #![proptest_config(ProptestConfig { cases: 6000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn fast_paths_equal_the_plain_rule(parts in (ODD, PLAIN, ODD, PLAIN, ODD), rule in 0..4usize) {
            let text = [parts.0, parts.1, parts.2, parts.3, parts.4].concat();
            let tokenizer = [Tokenizer::Query, Tokenizer::Words, Tokenizer::Verbatim, Tokenizer::Chars][rule];
            let (mut buffer, mut words) = (TextBuffer::default(), Vec::new());
            let span = tokenizer.append(&text, &mut buffer);
            buffer.for_each_word(span, |word| {
                words.push(String::from_utf8(buffer.get(word).bytes().into()).unwrap());
            });
            prop_assert_eq!(words, reference(tokenizer, &text));
        }
    }

    #[test]
    fn every_character_at_every_lane_boundary_follows_the_plain_rule() {
        for character in '\0'..'\u{600}' {
            for before in [0, 15, 30, 31, 32] {
                let text = format!("{}{character}", "a".repeat(before));
                let mut buffer = TextBuffer::default();
                Tokenizer::Query.append(&text, &mut buffer);
                assert_eq!(buffer.bytes(), reference(Tokenizer::Query, &text).join(" ").as_bytes());
            }
        }
    }
}
