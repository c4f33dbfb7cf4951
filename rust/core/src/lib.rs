//! An n-gram engine for search queries: count, estimate, score and fill.
//!
//! ```
//! use ngramx::{Batch, Job, Options, Source};
//!
//! let log: Batch = [("download without registration", 9), ("download without sms", 2)]
//!     .into_iter()
//!     .collect();
//! let model = ngramx::train(vec![Source::from(log)], &Options::default(), None, &Job::default())?;
//! let fills = model.fill("[download without *]", 1)?;
//! assert_eq!(fills.get(&model, 0).word(), "registration");
//! # Ok::<(), ngramx::Error>(())
//! ```
//!
//! `ARCHITECTURE.md` in the repository describes the modules.

#![warn(missing_docs)]

#[cfg(not(all(target_endian = "little", target_pointer_width = "64")))]
compile_error!("model files are little-endian, mapped in place, and may pass 4 GiB");

pub mod analysis;
mod arpa;
mod count;
pub mod distributed;
mod error;
mod estimate;

mod general;
pub mod grammar;
mod job;
mod labels;
mod listed;
mod parallel;
mod platform;
mod query;
pub mod similarity;
mod sort;
mod source;
mod spill;
mod store;
mod text;

pub use count::{Counts, CountsInfo, count};
pub use error::{Error, Result};
pub use estimate::{Extras, MAX_ORDER, Options, Smoothing, Weights, train, train_with};

pub use general::{Generalization, Template, induce_classes};
pub use job::{Job, MIN_MEMORY, Stage, default_threads};
pub use labels::{Concept, LabelsInfo, Tagger, Tagging};
pub use listed::{Target, fit_weights, mix};
pub use platform::{Allocator, errno};
pub use query::{
    Edges, Evidence, Fill, FillOptions, Fills, LineStyle, Ngrams, Perplexity, SampleOptions,
    Sampler, State, Support, TokenScore, WordScore, escape,
};
pub use query::{Estimate, Evaluation, Shown, evaluate};
pub use source::{Batch, Format, Layout, Lines, MAX_LINE, Source};
pub use source::{Cells, Columns, Count, Intake, Skipped, Table, TableRules};
pub use source::{copy_text, may_be_total, parse_count, parser_memory, whole_count};
pub use store::{Info, Model, Origin, Rule, Training, WordId, check_output, write_file};
pub use text::Tokenizer;
