//! What are the words of this text?
//!
//! A tokenizer turns any text into its *canonical* form: the words, joined by single spaces.
//! Every later stage sees only canonical text.

mod buffer;
mod simd;
mod tokenizer;

pub use buffer::{PADDING, Span, Text, TextBuffer};
pub use simd::line_ends;
pub use tokenizer::{BOS, EOS, Tokenizer, UNK};
