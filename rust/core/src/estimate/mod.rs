//! What are the probabilities? Every estimator comes from one sort.
//!
//! Each file is a stage: `vocabulary`, `windows`, `survey`, `build`, `assemble`.
//! [`train`] runs them on one machine, and [`crate::distributed`] runs the same ones on many.
//! `extras` adds tags, concepts and templates to the result.

pub mod assemble;
pub mod build;
mod extras;
mod options;
pub mod packing;
pub mod plan;
mod smoothing;
pub mod survey;
pub mod vocabulary;
mod walk;
pub mod windows;

use std::path::Path;

pub use extras::{Extras, train_with};
pub use options::{MAX_ORDER, Options, Weights};
pub use smoothing::{Discounts, Smoothing};

use self::assemble::Assembler;
use self::plan::Plan;
use crate::count::{Pile, choose_tokenizer, tally_queries};
use crate::sort::with_limbs;
use crate::source::nothing_in;
use crate::store::{Kind, Writer};
use crate::{Job, Model, Result, Source};

/// The share of the budget for the distinct queries, while they wait for the vocabulary.
const PILE_SHARE: usize = 25;

/// Trains a model into `output`, or else into a temporary file.
///
/// The file depends on the queries and the options alone: not on their order, the threads or
/// the memory budget.
pub fn train(
    sources: Vec<Source>,
    options: &Options,
    output: Option<&Path>,
    job: &Job,
) -> Result<Model> {
    let mut options = options.checked()?;
    let tokenizer = choose_tokenizer(options.tokenizer, &sources)?;
    options.tokenizer = Some(tokenizer);
    // A path that cannot be written should fail now, not after hours of counting.
    let writer = Writer::create(Kind::Model, output, job)?;

    let empty = nothing_in(&sources, "train on");
    let (queries, intake) = tally_queries(sources, tokenizer, job)?;
    let pile = Pile::new(job.share(PILE_SHARE), job);
    let (words, mut totals) =
        vocabulary::tally_words(queries, options.weights, |records| pile.put(records), job)?;
    totals.intake = intake;
    if totals.queries == 0 {
        return Err(empty);
    }
    let plan = Plan::new(options, totals, words, job)?;
    with_limbs!(plan.packing.limbs, estimate(&plan, pile, writer, job))
}

fn estimate<'j, const K: usize>(
    plan: &Plan,
    queries: Pile,
    writer: Writer<'j>,
    job: &'j Job,
) -> Result<Model> {
    let mut windows = windows::collect::<K>(plan, queries.into_iter(), job)?;
    let survey = survey::survey(plan, &mut windows, job)?;
    let mut assembler = Assembler::new(plan, &survey, writer, job)?;
    build::build(plan, &survey, windows, job, Some(assembler.backlog()), |piece| {
        assembler.add(piece)
    })?;
    assembler.finish()
}
