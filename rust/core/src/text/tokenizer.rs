//! Rewrites text in canonical form.

use icu_normalizer::ComposingNormalizerBorrowed;
use serde::{Deserialize, Serialize};

use super::{Span, TextBuffer, simd};
use crate::WordId;

pub const UNK: &str = "<unk>";
pub const BOS: &str = "<s>";
pub const EOS: &str = "</s>";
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
    /// Split at ASCII white space, and nothing else changed.
    Verbatim,
}

impl Tokenizer {
    /// The name that options and files use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Query => "query",
            Self::Verbatim => "verbatim",
        }
    }

    /// Which of `<s>` and `</s>` a word is, if either.
    pub(crate) fn marker(self, word: &str) -> Option<WordId> {
        let folded = (self == Self::Query && !word.bytes().all(|byte| byte.is_ascii_lowercase()))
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
            Self::Query => character.is_whitespace(),
            Self::Verbatim => matches!(character, ' ' | '\t'..='\r'),
        }
    }

    /// Adds the canonical form of `text` to `out`.
    #[inline]
    pub(crate) fn append(self, text: &str, out: &mut TextBuffer) -> Span {
        let span = out.push(text.as_bytes());
        if simd::is_canonical(out.get(span), self == Self::Query) {
            return span;
        }
        out.truncate(span.start as usize);
        self.rewrite(text, out)
    }

    #[inline(never)]
    fn rewrite(self, text: &str, out: &mut TextBuffer) -> Span {
        let mut words = Joiner { start: out.len(), out, markers: 0 };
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
    out: &'a mut TextBuffer,
    start: usize,
    /// Markers since the last word. They are inside the text only if another word follows.
    markers: usize,
}

impl Joiner<'_> {
    fn push(&mut self, word: &str) {
        let started = self.out.len() > self.start;
        match word {
            "" => {}
            BOS | EOS => self.markers += usize::from(started),
            _ => {
                for _ in 0..std::mem::take(&mut self.markers) {
                    self.out.push(b" ");
                    self.out.push(UNK.as_bytes());
                }
                if started {
                    self.out.push(b" ");
                }
                self.out.push(word.as_bytes());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn reference(tokenizer: Tokenizer, text: &str) -> Vec<String> {
        let text = if tokenizer == Tokenizer::Query { fold(text) } else { text.into() };
        let words: Vec<_> =
            text.split(|c| tokenizer.is_space(c)).filter(|w| !w.is_empty()).collect();
        let is_word = |word: &&str| ![BOS, EOS].contains(word);
        let first = words.iter().position(is_word).unwrap_or(0);
        let end = words.iter().rposition(is_word).map_or(0, |last| last + 1);
        words[first..end].iter().map(|w| if is_word(w) { w } else { UNK }.to_string()).collect()
    }

    const PLAIN: &str = "[a-zа-џ]{1,9}( [a-zа-џ]{1,9}){0,9}";
    const ODD: &str =
        "( |  |\t|\u{b}|\u{a0}|\u{feff}|\u{301}|\u{306}|Σ|İ|¨|ﬁ| <s> | </S> |[A-ZЀ-ԯ]|\\PC)?";

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn fast_paths_equal_the_plain_rule(parts in (ODD, PLAIN, ODD, PLAIN, ODD), verbatim: bool) {
            let text = [parts.0, parts.1, parts.2, parts.3, parts.4].concat();
            let tokenizer = if verbatim { Tokenizer::Verbatim } else { Tokenizer::Query };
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
