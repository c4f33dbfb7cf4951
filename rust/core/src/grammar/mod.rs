//! Which grammar describes these sentences in the fewest bits? After Mike Dowman.
//!
//! `code` prices a set of rules. `induce` anneals the parse trees of `forest` under that price, and
//! `frames` groups words under it. `parser` applies the rules to new text.

mod clock;
mod code;
mod corpus;
mod forest;
mod frames;
mod induce;
mod parser;
mod search;

pub use code::{Bits, Rule, Symbol};
pub use frames::{FrameClasses, frame_classes};
pub use induce::{Coverage, Grammar, InduceOptions, Summary, induce};
pub use parser::Branch;
