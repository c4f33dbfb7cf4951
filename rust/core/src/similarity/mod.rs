//! Which words occur with the same words?
//!
//! [`Passages`] hold the text, from a model's n-grams or from a source. [`Index::new`] folds their
//! words, counts the pairs and weighs them. A pair counts both ways, so a word's row of contexts is
//! also the list of the words that have it as a context: the table is its own inverted index.

mod index;
mod pairs;
mod passages;
mod search;
mod terms;

pub use index::{Index, IndexOptions, Measure};
pub use pairs::Table;
pub use passages::{Passages, Window};
pub use terms::Term;

use crate::{Error, Job, Result};

/// Everything here is held in memory, so what would not fit is refused.
fn check_room(bytes: usize, job: &Job) -> Result<()> {
    if bytes <= job.memory() {
        return job.check();
    }
    Err(Error::Budget(format!(
        "the words' contexts need more than {} MB: use a narrower window, a higher min_count or less text",
        job.memory() / 1_000_000
    )))
}
