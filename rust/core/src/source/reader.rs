//! Shares sources among threads. Several files are read, and decompressed, at once.

use std::fs::File;
use std::io::{self, Read};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex};

use super::decode::Bytes;
use super::lines::Block;
use super::{Batch, Intake, Lines, MAX_LINE, Row, Source, too_long};
use crate::parallel::{lock, wait};
use crate::{Error, Job, Result, Tokenizer};

/// What `xz -9` takes to read, and the share of the budget for all that are reading at once.
const DECOMPRESSOR_BYTES: usize = 65 << 20;
const DECOMPRESSOR_SHARE: usize = 35;

/// The bytes that a parser outside the engine may take while the engine reads what it gives.
pub fn parser_memory(job: &Job) -> usize {
    job.share(DECOMPRESSOR_SHARE)
}

/// Some queries of one source. Reading into the same chunk again reuses its memory.
#[derive(Default)]
pub struct Chunk {
    block: Block,
    /// With the number of its first item.
    batch: Option<(Batch, u64)>,
    /// Whether the queries come from counts, and so have been through a tokenizer.
    pub is_canonical: bool,
}

impl Chunk {
    /// What to apply to its queries, to get the words of `wanted`.
    pub fn tokenizer(&self, wanted: Tokenizer) -> Tokenizer {
        if self.is_canonical { Tokenizer::Verbatim } else { wanted }
    }

    /// What the source found beside these queries, and gives no row for.
    pub fn intake(&self) -> Option<&Intake> {
        self.batch.as_ref().map(|(batch, _)| &batch.intake)
    }

    /// Calls `each` for every row. A cause that it returns is reported with the row's place.
    #[inline]
    pub fn for_each(&mut self, mut each: impl FnMut(Row) -> Result<(), String>) -> Result<()> {
        let Some((batch, first)) = &self.batch else { return self.block.for_each(each) };
        batch.iter().zip(*first..).try_for_each(|((text, weight), number)| {
            let result = if text.len() > MAX_LINE {
                Err(too_long())
            } else {
                each(Row::Query(text, weight))
            };
            result.map_err(|cause| Error::Line { place: "item".into(), number, cause })
        })
    }
}

enum Feed {
    Text(Lines),
    Counts(Lines),
    /// With the number of items read.
    Batches(Box<dyn Iterator<Item = Result<Batch>> + Send>, u64),
}

struct Pool {
    unopened: std::vec::IntoIter<Source>,
    idle: Vec<Feed>,
    busy: usize,
    /// The most feeds that may be open at once.
    limit: usize,
}

pub struct Reader<'j> {
    job: &'j Job,
    pool: Mutex<Pool>,
    returned: Condvar,
    /// Read, before decompression, and not yet reported as progress.
    bytes: Arc<AtomicUsize>,
}

impl<'j> Reader<'j> {
    /// Starts the stage `name`. A missing file fails here, before any work is done.
    pub fn new(sources: Vec<Source>, name: &'static str, job: &'j Job) -> Result<Self> {
        let mut total = Some(0);
        for source in &sources {
            let size = match source {
                Source::File(path, _) => {
                    let facts = path.metadata().map_err(Error::io("cannot read", path))?;
                    facts.is_file().then_some(facts.len())
                }
                Source::Counts(counts) => Some(counts.text_bytes()),
                Source::Stream(..) | Source::Batches(_) => None,
            };
            total = total.zip(size).map(|(total, size)| total + size);
        }
        job.begin(name, "B", total);
        let limit = if sources.len() > 1 {
            (job.share(DECOMPRESSOR_SHARE) / DECOMPRESSOR_BYTES).max(1)
        } else {
            1
        };
        let pool =
            Mutex::new(Pool { unopened: sources.into_iter(), idle: Vec::new(), busy: 0, limit });
        Ok(Self { job, pool, returned: Condvar::new(), bytes: Arc::default() })
    }

    /// Fills `chunk`, or returns false at the end. One caller at a time gets the sources in order.
    pub fn read(&self, chunk: &mut Chunk) -> Result<bool> {
        loop {
            let mut pool = lock(&self.pool);
            while pool.idle.is_empty() && (pool.unopened.len() == 0 || pool.busy >= pool.limit) {
                if pool.busy == 0 {
                    return Ok(false);
                }
                pool = wait(&self.returned, pool);
            }
            let idle = pool.idle.pop();
            let unopened = if idle.is_none() { pool.unopened.next() } else { None };
            pool.busy += 1;
            drop(pool);

            let mut loan = Loan { reader: self, feed: None };
            let mut feed = match unopened {
                Some(source) => self.open(source)?,
                None => idle.expect("a feed is idle unless a source is unopened"),
            };
            let more = self.fill(&mut feed, chunk)?;
            self.job.advance(self.bytes.swap(0, Relaxed))?;
            if more {
                loan.feed = Some(feed);
                return Ok(true);
            }
        }
    }

    fn open(&self, source: Source) -> Result<Feed> {
        let metered = |bytes: Bytes| Box::new(Metered(bytes, self.bytes.clone())) as Bytes;
        Ok(match source {
            Source::File(path, layout) => {
                let file = File::open(&path).map_err(Error::io("cannot read", &path))?;
                Feed::Text(Lines::new(path.display().to_string(), metered(Box::new(file)), layout)?)
            }
            Source::Stream(name, bytes, layout) => {
                Feed::Text(Lines::new(name, metered(bytes), layout)?)
            }
            Source::Counts(counts) => Feed::Counts(counts.lines_through(metered)?),
            Source::Batches(batches) => Feed::Batches(batches, 0),
        })
    }

    fn fill(&self, feed: &mut Feed, chunk: &mut Chunk) -> Result<bool> {
        (chunk.batch, chunk.is_canonical) = (None, matches!(feed, Feed::Counts(_)));
        match feed {
            Feed::Text(lines) | Feed::Counts(lines) => lines.read(&mut chunk.block),
            Feed::Batches(batches, items) => {
                let Some(batch) = batches.next().transpose()? else { return Ok(false) };
                self.bytes.fetch_add(batch.bytes(), Relaxed);
                let first = *items + 1;
                *items += batch.len() as u64;
                chunk.batch = Some((batch, first));
                Ok(true)
            }
        }
    }
}

/// Tells the waiting threads when a feed comes back or ends, however that happens.
struct Loan<'a> {
    reader: &'a Reader<'a>,
    feed: Option<Feed>,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut pool = lock(&self.reader.pool);
        pool.busy -= 1;
        pool.idle.extend(self.feed.take());
        self.reader.returned.notify_all();
    }
}

struct Metered(Bytes, Arc<AtomicUsize>);

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&read| _ = self.1.fetch_add(read, Relaxed))
    }
}
