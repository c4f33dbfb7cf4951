//! What does the model say about this text?

mod fill;
mod ngrams;
mod pattern;
mod score;
mod stream;
mod wave;

pub use fill::Fills;
pub use ngrams::{Cursor, Ngrams};
pub use pattern::escape;
pub use score::{Edges, TokenScore};
pub use stream::{LineStyle, Perplexity};
pub use wave::Wave;
