//! Where do the queries come from? Any source becomes chunks that threads parse on their own.

mod batch;
mod cells;
mod copy;
mod decode;
mod format;
mod intake;
mod lines;
mod reader;
mod table;

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

pub use batch::Batch;
pub use cells::{may_be_total, parse_count, whole_count};
pub use copy::copy_text;
pub use format::{Format, Layout, Row};
pub use intake::{Columns, Intake, Skip, Skipped};
pub use lines::{Block, Lines};
pub use reader::{Chunk, Reader, parser_memory};
pub use table::{Cells, Count, Table, TableRules};

use crate::{Counts, Error, Result};

/// The longest line or query, in bytes.
pub const MAX_LINE: usize = 1 << 20;

/// Queries to read once.
pub enum Source {
    /// A text file, plain or compressed with gzip, bzip2, xz or Zstandard.
    File(PathBuf, Layout),
    /// The bytes of such a file, with a name for messages.
    Stream(String, Box<dyn Read + Send>, Layout),
    /// Queries that are already text.
    Batches(Box<dyn Iterator<Item = Result<Batch>> + Send>),
    /// Queries counted earlier.
    Counts(Arc<Counts>),
}

impl From<Batch> for Source {
    fn from(batch: Batch) -> Self {
        Self::Batches(Box::new([Ok(batch)].into_iter()))
    }
}

pub(crate) fn too_long() -> String {
    format!("longer than the limit of {} MiB", MAX_LINE >> 20)
}

/// The error for sources that turn out to have no words.
pub(crate) fn nothing_in(sources: &[Source], purpose: &str) -> Error {
    let name = match sources {
        [Source::File(path, _)] => path.display().to_string(),
        [Source::Stream(name, ..)] => name.clone(),
        _ => "the input".into(),
    };
    Error::Input(format!("there is nothing to {purpose}: {name} is empty, or has no words"))
}
