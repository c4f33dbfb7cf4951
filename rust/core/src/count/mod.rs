//! How often did each query occur? Logs repeat, so equal lines are merged before anything else.

mod file;
mod records;
mod tally;

pub use file::{Counts, CountsInfo, count};
pub use records::{Pile, Records};
pub use tally::{Staging, Tally};

use crate::source::{Chunk, Intake, Reader, Row, too_long};
use crate::text::TextBuffer;
use crate::{Error, Job, MAX_LINE, Result, Source, Tokenizer, parallel};

/// The share of the budget for the distinct queries, while they are being read.
pub const QUERY_TALLY_SHARE: usize = 60;

/// Sums of weights saturate, so the largest value means that one overflowed.
pub fn check_total(total: u64) -> Result<u64> {
    if total == u64::MAX {
        return Err(Error::Input("the counts add up to more than 2^64 - 2".into()));
    }
    Ok(total)
}

/// The tokenizer asked for, else that of the counts among `sources`, else the default.
pub fn choose_tokenizer(asked: Option<Tokenizer>, sources: &[Source]) -> Result<Tokenizer> {
    let mut chosen = asked;
    for used in counts_in(sources).map(|info| info.tokenizer) {
        let other = *chosen.get_or_insert(used);
        if other != used {
            return Err(Error::Option(format!(
                "counts made with the {} tokenizer cannot be used with the {} tokenizer: count the text again",
                used.name(),
                other.name()
            )));
        }
    }
    Ok(chosen.unwrap_or_default())
}

fn counts_in(sources: &[Source]) -> impl Iterator<Item = &CountsInfo> {
    sources.iter().filter_map(|source| match source {
        Source::Counts(counts) => Some(counts.info()),
        _ => None,
    })
}

#[derive(Default)]
struct Worker {
    chunk: Chunk,
    text: TextBuffer,
    staging: Staging,
    intake: Intake,
}

/// Reads every source into a tally of canonical queries.
pub fn tally_queries(
    sources: Vec<Source>,
    tokenizer: Tokenizer,
    job: &Job,
) -> Result<(Tally<'_>, Intake)> {
    let mut intake = Intake::default();
    counts_in(&sources).for_each(|info| intake.add(&info.intake));
    let reader = Reader::new(sources, "reading", job)?;
    let tally = Tally::new(job.share(QUERY_TALLY_SHARE), job);
    let workers = parallel::repeat(job.threads(), Worker::default, |worker| {
        let more = reader.read(&mut worker.chunk)?;
        if more {
            worker.add_chunk(tokenizer, &tally)?;
        }
        Ok(more)
    })?;
    workers.iter().for_each(|worker| intake.add(&worker.intake));
    Ok((tally, intake))
}

impl Worker {
    fn add_chunk(&mut self, tokenizer: Tokenizer, tally: &Tally) -> Result<()> {
        let Self { chunk, text, staging, intake } = self;
        chunk.intake().into_iter().for_each(|found| intake.add(found));
        let skipped = &mut intake.skipped;
        let tokenizer = chunk.tokenizer(tokenizer);
        let mut failure = Ok(());
        chunk.for_each(|row| {
            match row {
                Row::Skipped(_, skip) => skipped.note(skip),
                Row::Query(_, 0) => skipped.zero_count += 1,
                Row::Query(query, weight) => match tokenizer.append(query, text) {
                    span if span.is_empty() => skipped.empty = skipped.empty.saturating_add(weight),
                    // The limit leaves room for a count, so that a counts file can hold any query.
                    span if span.len as usize > MAX_LINE - 32 => return Err(too_long()),
                    span => tally.stage(staging, text, span, weight),
                },
            }
            if staging.is_full() || text.len() > MAX_LINE {
                let added = tally.add(staging, text);
                failure = std::mem::replace(&mut failure, Ok(())).and(added);
                text.truncate(0);
            }
            Ok(())
        })?;
        failure?;
        tally.add(staging, text)?;
        text.truncate(0);
        Ok(())
    }
}
