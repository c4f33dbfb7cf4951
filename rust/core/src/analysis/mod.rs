//! What kind of language is this log? Nothing here depends on the order of its lines.

mod census;
mod phrases;
mod ranking;
mod shuffle;

pub use census::{Census, census};
pub use phrases::{Shift, Shifts, commonest_phrases, shifts};
pub use shuffle::Shuffle;
