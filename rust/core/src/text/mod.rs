//! What are the words of this text?
//!
//! A tokenizer turns any text into its *canonical* form: the words, joined by single spaces.
//! Every later stage sees only canonical text.

mod buffer;
mod simd;
mod tokenizer;

pub use buffer::{PADDING, Span, Text, TextBuffer};
pub use simd::line_ends;
pub use tokenizer::{BOS, BYTE_ORDER_MARK, EOS, Tokenizer, UNK};

/// Bytes that are valid UTF-8 unless a file is damaged.
#[inline]
pub fn as_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    // The strict check is several times faster.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into)
}
