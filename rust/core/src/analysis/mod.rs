//! What kind of language is this log? Nothing here depends on the order of its lines.

mod census;
mod phrases;
mod ranking;
mod shuffle;

use std::path::Path;

pub use census::{Census, census};
pub use phrases::{Shift, Shifts, commonest_phrases, shifts};
pub use shuffle::Shuffle;

use crate::store::Output;
use crate::{Job, Result};

/// Writes a file that appears whole or not at all.
pub fn write_file(path: &Path, bytes: &[u8], job: &Job) -> Result<()> {
    let mut output = Output::create(Some(path), job)?;
    output.write(bytes)?;
    output.commit().map(drop)
}
