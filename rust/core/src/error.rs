//! Everything that can go wrong, with its cause and its place.

use std::io;
use std::path::{Path, PathBuf};

/// The result of any call into the engine.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An option has a value that cannot be used.
    #[error("{0}")]
    Option(String),
    /// A source as a whole cannot be used.
    #[error("{0}")]
    Input(String),
    /// One line or item of a source cannot be used.
    #[error("{place} {number}: {cause}")]
    Line {
        /// The source and the unit that it is numbered in, as in `log.txt, line`.
        place: String,
        /// Counted from 1.
        number: u64,
        /// What is wrong with it.
        cause: String,
    },
    /// A pattern cannot be parsed.
    #[error("{cause}, at position {position} of {pattern:?}")]
    Pattern {
        /// The pattern, shortened if it is long.
        pattern: String,
        /// In characters, counted from 0.
        position: usize,
        /// What is wrong there.
        cause: String,
    },
    /// A model, ARPA or counts file is damaged, too new, or some other kind of file.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file, with the line if it is text.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The model cannot know how often a phrase occurred.
    #[error("{0}")]
    UnknownCount(String),
    /// An exact answer would take too long.
    #[error("{0}")]
    Limit(String),
    /// The vocabulary does not fit the memory budget.
    #[error("{0}")]
    Budget(String),
    /// The file system refused.
    #[error("{action} {}: {source}", path.display())]
    Io {
        /// What was being tried, as in `cannot read`.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// [`Job::cancel`](crate::Job::cancel) was called.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// A `map_err` argument that adds the action and the path to a system error.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.into(), source }
    }

    /// Of the errors that threads meet at once, the lowest is the one to report.
    pub(crate) fn precedence(&self) -> u64 {
        match self {
            Self::Line { number, .. } => *number,
            Self::Cancelled => u64::MAX,
            _ => u64::MAX - 1,
        }
    }
}

/// The start of a user's text, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
