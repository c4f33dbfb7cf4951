//! The counts file: distinct queries with their weights, good for any order.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::{check_total, choose_tokenizer, tally_queries};
use crate::parallel::{lock, unwrap};
use crate::source::{Block, Row};
use crate::store::{Container, Kind, Writer};
use crate::{Batch, Intake, Job, Lines, Result, Source, Tokenizer};

/// One line for each query: its count, a tab and its canonical text.
const QUERIES: &str = "queries";

/// What a [`Counts`] holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CountsInfo {
    /// The tokenizer that the queries have been through.
    pub tokenizer: Tokenizer,
    /// The sum of the weights.
    pub queries: u64,
    /// The number of different queries.
    pub distinct_queries: u64,
    /// The columns that were read, and what was skipped.
    #[serde(flatten)]
    pub intake: Intake,
}

/// Distinct queries with their weights. They stay in a file, whatever their number.
pub struct Counts {
    container: Container,
    info: CountsInfo,
    text_bytes: u64,
}

/// Counts the queries of `sources` into `output`, or else into a temporary file.
pub fn count(
    sources: Vec<Source>,
    tokenizer: Option<Tokenizer>,
    output: Option<&Path>,
    job: &Job,
) -> Result<Counts> {
    let tokenizer = choose_tokenizer(tokenizer, &sources)?;
    let mut writer = Writer::create(Kind::Counts, output, job)?;
    let (tally, intake) = tally_queries(sources, tokenizer, job)?;
    writer.begin(QUERIES)?;
    let shared = Mutex::new((writer, CountsInfo { tokenizer, intake, ..CountsInfo::default() }));
    tally.drain("writing", Vec::new, |lines, records| {
        let mut rows = records.iter().peekable();
        while rows.peek().is_some() {
            let (mut queries, mut distinct) = (0u64, 0);
            lines.clear();
            while let Some((span, weight)) = rows.next_if(|_| lines.len() < 256 << 10) {
                write!(lines, "{weight}\t").expect("a vector takes any bytes");
                lines.extend_from_slice(records.text().get(span).bytes());
                lines.push(b'\n');
                (queries, distinct) = (queries.saturating_add(weight), distinct + 1);
            }
            let (writer, info) = &mut *lock(&shared);
            info.queries = check_total(info.queries.saturating_add(queries))?;
            info.distinct_queries += distinct;
            writer.write(lines)?;
        }
        Ok(())
    })?;
    let (writer, info) = unwrap(shared);
    Counts::new(writer.finish(&info)?)
}

impl Counts {
    fn new(container: Container) -> Result<Self> {
        let (info, text_bytes) = (container.info()?, container.section(QUERIES)?.len() as u64);
        Ok(Self { container, info, text_bytes })
    }

    /// Opens a counts file and checks all of it.
    pub fn load(path: &Path, job: &Job) -> Result<Self> {
        let container = Container::open(Kind::Counts, path)?;
        container.verify(None, job)?;
        Self::new(container)
    }

    /// Whether a file starts as a counts file does.
    pub fn is_at(path: &Path) -> bool {
        Kind::of_file(path) == Some(Kind::Counts)
    }

    /// Writes a copy. A failure leaves any old file as it was.
    pub fn save(&self, path: &Path, job: &Job) -> Result<()> {
        self.container.copy_to(path, job)
    }

    /// The totals and the tokenizer.
    pub fn info(&self) -> &CountsInfo {
        &self.info
    }

    /// The queries and their weights, in no particular order.
    pub fn lines(&self) -> Result<Lines> {
        self.lines_through(|bytes| bytes)
    }

    /// Runs the stage `name`, which gives `each` every canonical query and its count.
    pub(crate) fn for_each(
        &self,
        name: &'static str,
        job: &Job,
        mut each: impl FnMut(&str, u64),
    ) -> Result<()> {
        job.begin(name, "B", Some(self.text_bytes));
        let (mut lines, mut block) = (self.lines()?, Block::default());
        while read(&mut lines, &mut block, &mut each)? {
            job.advance(block.bytes().len())?;
        }
        Ok(())
    }

    /// The canonical queries that `weigh` gives a count to, for the verbatim tokenizer.
    pub(crate) fn select(
        &self,
        weigh: impl Fn(&str, u64) -> Option<u64> + Send + 'static,
    ) -> Result<Source> {
        let (mut lines, mut block) = (self.lines()?, Block::default());
        Ok(Source::Batches(Box::new(std::iter::from_fn(move || {
            let mut batch = Batch::default();
            let more = read(&mut lines, &mut block, |text, count| {
                weigh(text, count).into_iter().for_each(|count| batch.push(text, count));
            });
            more.map(|more| more.then_some(batch)).transpose()
        }))))
    }

    pub(crate) fn text_bytes(&self) -> u64 {
        self.text_bytes
    }

    pub(crate) fn lines_through(
        &self,
        wrap: impl FnOnce(Box<dyn Read + Send>) -> Box<dyn Read + Send>,
    ) -> Result<Lines> {
        let bytes = wrap(Box::new(self.container.reader(QUERIES)?));
        let name = self.container.path().display().to_string();
        Ok(Lines::of_counts(name, bytes))
    }
}

/// Gives `each` the next lines' canonical queries and their counts. False at the end.
fn read(lines: &mut Lines, block: &mut Block, mut each: impl FnMut(&str, u64)) -> Result<bool> {
    if !lines.read(block)? {
        return Ok(false);
    }
    block.for_each(|row| {
        if let Row::Query(text, count) = row {
            each(text, count);
        }
        Ok(())
    })?;
    Ok(true)
}
