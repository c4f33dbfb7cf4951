//! How does a cluster train? By the same stages, with a shuffle between them.
//!
//! Each step reads parcels and sends keyed ones. The framework brings equal keys together and
//! never looks inside. No step has any other effect, so any task may be retried. A retry sends the
//! same data to each key, but only [`Plan::build`] also cuts it into the same parcels. So no other
//! step's keys may be read in parts.
//!
//! | Step | Runs on | Reads |
//! |---|---|---|
//! | [`count_queries`] | any part of the log | text |
//! | [`merge_queries`] | whole keys | `count_queries` |
//! | [`merge_words`] | whole keys | `merge_queries`, all but [`QUERIES`] |
//! | [`Plan::new`] | the driver | `merge_words` |
//! | [`Plan::windows`] | any parcels | `merge_queries`, only [`QUERIES`] |
//! | [`Plan::survey`] | one key | `windows` |
//! | [`Plan::build`] | one key | `windows`, and every survey |
//! | [`Plan::assemble`] | the driver | `build`, by key and in the order sent |

mod parcel;

use std::path::Path;

use self::parcel::{Parcel, unexpected};
use crate::count::{QUERY_TALLY_SHARE, Records, Staging, Tally, tally_queries};
use crate::estimate::assemble::Assembler;
use crate::estimate::survey::{self, Survey};
use crate::estimate::vocabulary::{self, Totals, WORD_TALLY_SHARE};
use crate::estimate::{build, plan, windows};
use crate::sort::with_limbs;
use crate::sort::{Key, Sorted, Sorter, runs};
use crate::source::nothing_in;
use crate::store::{Kind, Writer};
use crate::{Job, Model, Options, Result, Source};

/// The key of the distinct queries, which need no further shuffle.
pub const QUERIES: i64 = -1;
const PARCEL_BYTES: usize = 256 << 10;

/// The parcels that a step reads.
pub type Incoming<'a> = &'a mut (dyn Iterator<Item = Result<Vec<u8>>> + Send);
/// Takes each key and parcel that a step sends.
pub type Outgoing<'a> = &'a (dyn Fn(i64, Vec<u8>) -> Result<()> + Sync);

/// Tokenizes and merges one task's queries, and sends them by hash to one of `keys` keys.
pub fn count_queries(
    source: Source,
    options: &Options,
    keys: u32,
    send: Outgoing,
    job: &Job,
) -> Result<()> {
    let (queries, intake) =
        tally_queries(vec![source], options.tokenizer.unwrap_or_default(), job)?;
    scatter(queries, Totals { intake, ..Totals::default() }, keys, send, job)
}

/// Sends each distinct query once, and its words by hash to one of `keys` keys.
pub fn merge_queries(
    parcels: Incoming,
    options: &Options,
    keys: u32,
    send: Outgoing,
    job: &Job,
) -> Result<()> {
    let (queries, mut totals) = gather(parcels, QUERY_TALLY_SHARE, job)?;
    let keep = |records: Records| {
        records.pieces().try_for_each(|piece| send(QUERIES, Parcel::records(piece)))
    };
    let (words, more) = vocabulary::tally_words(queries, options.weights, keep, job)?;
    totals.add(more);
    scatter(words, totals, keys, send, job)
}

/// Sends each word once, by hash to one of `keys` keys.
pub fn merge_words(parcels: Incoming, keys: u32, send: Outgoing, job: &Job) -> Result<()> {
    let (words, totals) = gather(parcels, QUERY_TALLY_SHARE, job)?;
    scatter(words, totals, keys, send, job)
}

/// The totals travel with the texts, so they too are counted exactly once.
fn scatter(tally: Tally, totals: Totals, keys: u32, send: Outgoing, job: &Job) -> Result<()> {
    send(0, Parcel::totals(&totals))?;
    let full = PARCEL_BYTES.min(job.share(10) / job.threads() / keys as usize);
    let ship =
        |key: usize, records: Records| send(key as i64, Parcel::records(records.text().bytes()));
    let start = || Vec::from_iter((0..keys).map(|_| Records::default()));
    let workers = tally.drain("sending", start, |by_key, records| {
        for (span, weight) in records.iter() {
            let text = records.text().get(span);
            let key = ((text.hash(1) >> 32) as usize * by_key.len()) >> 32;
            if by_key[key].push(text.bytes(), weight) >= full {
                ship(key, std::mem::take(&mut by_key[key]))?;
            }
        }
        Ok(())
    })?;
    let rest = workers.into_iter().flat_map(|by_key| by_key.into_iter().enumerate());
    rest.filter(|(_, records)| records.text().len() > 0)
        .try_for_each(|(key, records)| ship(key, records))
}

fn gather<'j>(parcels: Incoming, share: usize, job: &'j Job) -> Result<(Tally<'j>, Totals)> {
    let (tally, mut staging, mut totals) =
        (Tally::new(job.share(share), job), Staging::default(), Totals::default());
    for bytes in parcels {
        match Parcel::open(&bytes?)? {
            Parcel::Records(records) => tally.add_records(&mut staging, &records)?,
            Parcel::Totals(more) => totals.add(more),
            _ => return Err(unexpected()),
        }
    }
    Ok((tally, totals))
}

/// The vocabulary and the options, which the driver gives to every executor.
pub struct Plan(plan::Plan);

impl Plan {
    /// Chooses the vocabulary.
    pub fn new(parcels: Incoming, options: &Options, job: &Job) -> Result<Self> {
        let (words, totals) = gather(parcels, WORD_TALLY_SHARE, job)?;
        if totals.queries == 0 {
            return Err(nothing_in(&[], "train on"));
        }
        plan::Plan::new(options.checked()?, totals, words, job).map(Self)
    }

    /// For [`from_bytes`](Self::from_bytes) in the same release of ngramx.
    pub fn to_bytes(&self) -> Vec<u8> {
        Parcel::plan(&self.0)
    }

    /// The plan that gave these bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Parcel::Plan(plan) = Parcel::open(bytes)? else { return Err(unexpected()) };
        Ok(Self(*plan))
    }

    /// Fails if the vocabulary does not fit the budget of an executor's `job`.
    pub fn check_fit(&self, job: &Job) -> Result<()> {
        let lexicon = self.0.vocabulary.lexicon.view();
        vocabulary::check_fit(lexicon.len(), lexicon.text.len(), job)
    }

    /// The number of windows in the whole job, by which to size the shuffle.
    pub fn window_count(&self) -> u64 {
        self.0.windows()
    }

    /// Sends the windows of some queries to `keys` keys, which rise with the windows.
    pub fn windows(&self, parcels: Incoming, keys: u32, send: Outgoing, job: &Job) -> Result<()> {
        with_limbs!(self.0.packing.limbs, send_windows(&self.0, parcels, keys, send, job))
    }

    /// Sends the counts of counts of one of the `keys` keys.
    pub fn survey(&self, parcels: Incoming, keys: u32, send: Outgoing, job: &Job) -> Result<()> {
        fn run<const K: usize>(
            plan: &plan::Plan,
            parcels: Incoming,
            keys: u32,
            job: &Job,
        ) -> Result<Survey> {
            survey::survey(plan, &mut receive_windows::<K>(plan, parcels, keys, job)?, job)
        }
        send(
            0,
            Parcel::survey(&with_limbs!(self.0.packing.limbs, run(&self.0, parcels, keys, job))?),
        )
    }

    /// Sends the pieces of the model for one of the `keys` keys, in order.
    pub fn build(
        &self,
        survey: &[u8],
        parcels: Incoming,
        keys: u32,
        send: Outgoing,
        job: &Job,
    ) -> Result<()> {
        fn run<const K: usize>(
            plan: &plan::Plan,
            survey: &Survey,
            parcels: Incoming,
            keys: u32,
            send: Outgoing,
            job: &Job,
        ) -> Result<()> {
            let windows = receive_windows::<K>(plan, parcels, keys, job)?;
            build::build(plan, survey, windows, job, None, |piece| send(0, Parcel::piece(piece)))
        }
        let survey = open_survey(survey)?;
        with_limbs!(self.0.packing.limbs, run(&self.0, &survey, parcels, keys, send, job))
    }

    /// Streams the pieces into `output`, or else into a temporary file.
    pub fn assemble(
        &self,
        survey: &[u8],
        parcels: Incoming,
        output: Option<&Path>,
        job: &Job,
    ) -> Result<Model> {
        let survey = open_survey(survey)?;
        let mut assembler =
            Assembler::new(&self.0, &survey, Writer::create(Kind::Model, output, job)?, job)?;
        job.begin("assembling", "B", None);
        for bytes in parcels {
            let bytes = bytes?;
            let Parcel::Piece(piece) = Parcel::open(&bytes)? else { return Err(unexpected()) };
            assembler.add(&piece)?;
            job.advance(bytes.len())?;
        }
        assembler.finish()
    }
}

/// The one survey that [`Plan::build`] and [`Plan::assemble`] take.
pub fn add_surveys(parcels: Incoming) -> Result<Vec<u8>> {
    let mut sum = Survey::default();
    for bytes in parcels {
        sum.add(&open_survey(&bytes?)?);
    }
    Ok(Parcel::survey(&sum))
}

fn open_survey(bytes: &[u8]) -> Result<Survey> {
    let Parcel::Survey(survey) = Parcel::open(bytes)? else { return Err(unexpected()) };
    Ok(*survey)
}

/// A window's key in the high half, and its point within that key's range in the low half.
fn place<const K: usize>(plan: &plan::Plan, window: &Key<K>, keys: u32) -> u64 {
    u64::from(plan.point(plan.packing.word(window, 0), plan.packing.word(window, 1)))
        * u64::from(keys)
}

fn send_windows<const K: usize>(
    plan: &plan::Plan,
    parcels: Incoming,
    keys: u32,
    send: Outgoing,
    job: &Job,
) -> Result<()> {
    let queries = parcels.map(|bytes| match Parcel::open(&bytes?)? {
        Parcel::Records(records) => Ok(records),
        _ => Err(unexpected()),
    });
    let Sorted { partitions, backing } = windows::collect::<K>(plan, queries, job)?;
    let key = |window: &Key<K>| (place(plan, window, keys) >> 32) as i64;
    let (mut waiting, mut bytes) = (Vec::new(), Vec::new());
    let mut ship = |waiting: &mut Vec<Key<K>>| -> Result<()> {
        for group in waiting.chunk_by(|a, b| key(a) == key(b)) {
            runs::encode(group, &mut bytes);
            send(key(&group[0]), Parcel::windows(&bytes))?;
        }
        waiting.clear();
        Ok(())
    };
    for mut partition in partitions {
        partition.scan(&backing, |windows| {
            waiting.extend_from_slice(windows);
            if size_of_val(&waiting[..]) >= PARCEL_BYTES { ship(&mut waiting) } else { Ok(()) }
        })?;
    }
    ship(&mut waiting)
}

fn receive_windows<'j, const K: usize>(
    plan: &plan::Plan,
    parcels: Incoming,
    keys: u32,
    job: &'j Job,
) -> Result<Sorted<'j, K>> {
    let sorter = Sorter::new(plan.windows() / u64::from(keys), plan.sorting_memory(job), job);
    let (mut inlet, mut windows) = (sorter.inlet(), Vec::new());
    for bytes in parcels {
        let bytes = bytes?;
        let Parcel::Windows(encoded) = Parcel::open(&bytes)? else { return Err(unexpected()) };
        runs::decode(encoded, &mut windows);
        windows.drain(..).try_for_each(|window| {
            sorter.push(&mut inlet, place(plan, &window, keys) as u32, window)
        })?;
    }
    sorter.flush(&mut inlet)?;
    Ok(sorter.finish())
}
