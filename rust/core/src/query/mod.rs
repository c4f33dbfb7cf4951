//! What does the model say about this text?

mod choices;
mod complete;
mod decode;
mod edge;
mod evaluate;
mod evidence;
mod fill;
mod fills;
pub(crate) mod gap;
mod next;
mod ngrams;
mod pattern;
mod ranked;
mod reorder;
mod sample;
mod score;
mod search;
mod shape;
mod state;
mod stream;
mod wave;

pub use decode::{State, WordScore};
pub use edge::RawEdge;
pub use evaluate::{Estimate, Evaluation, Shown, evaluate};
pub use evidence::{Evidence, Support};
pub use fill::FillOptions;
pub use fills::{Fill, Fills};
pub use next::distribute;
pub use ngrams::{Cursor, Ngrams};
pub use pattern::escape;
pub use sample::{SampleOptions, Sampler};
pub use score::{Edges, TokenScore, with_wave};
pub use shape::WordSet;
pub use state::Walker;
pub use stream::{LineStyle, Perplexity};
pub use wave::Wave;
