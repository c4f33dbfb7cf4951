//! What one long call may use, and how its caller watches and stops it.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use crate::parallel::lock;
use crate::{Error, Result, platform};

/// The smallest memory budget, in bytes.
pub const MIN_MEMORY: usize = 32_000_000;
/// What each thread's buffers take, and the output's, outside every share of the budget.
const BUFFERS: usize = 4 << 20;
const MAX_THREADS: usize = 1024;

/// The number of threads that a call uses unless told otherwise.
pub fn default_threads() -> usize {
    static THREADS: OnceLock<usize> = OnceLock::new();
    *THREADS.get_or_init(|| std::thread::available_parallelism().map_or(1, NonZero::get))
}

/// One step of a job, finished or under way.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Stage {
    /// What it does.
    pub name: &'static str,
    /// What `done` and `total` count.
    pub unit: &'static str,
    /// The work done so far.
    pub done: u64,
    /// All its work, where that is known in advance.
    pub total: Option<u64>,
    /// Its wall time so far.
    pub seconds: f64,
    /// The most bytes that the job's spill files have held at once.
    pub temp_bytes: u64,
}

/// The threads, memory and temporary folder of one call, with its progress.
#[derive(Default)]
pub struct Job {
    threads: Option<usize>,
    memory: OnceLock<usize>,
    temp_dir: Option<PathBuf>,
    reserved: AtomicUsize,
    cancelled: AtomicBool,
    stages: Mutex<Vec<(Stage, Instant)>>,
    done: AtomicU64,
    temp_bytes: AtomicU64,
    peak_temp_bytes: AtomicU64,
}

impl Job {
    /// `None` means every core, half of the available memory, and the system's temporary folder.
    pub fn new(
        threads: Option<usize>,
        memory: Option<usize>,
        temp_dir: Option<PathBuf>,
    ) -> Result<Self> {
        if let Some(threads) = threads.filter(|n| !(1..=MAX_THREADS).contains(n)) {
            return Err(Error::Option(format!(
                "threads must be from 1 to {MAX_THREADS}, not {threads}"
            )));
        }
        if let Some(bytes) = memory.filter(|&bytes| bytes < MIN_MEMORY) {
            let least = MIN_MEMORY / 1_000_000;
            return Err(Error::Option(format!(
                "memory must be at least {least}MB, not {bytes} bytes"
            )));
        }
        let memory = memory.map_or_else(OnceLock::new, OnceLock::from);
        Ok(Self { threads, memory, temp_dir, ..Self::default() })
    }

    /// Makes the call return [`Error::Cancelled`] soon. Any thread may do this.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// The stages so far, in order.
    pub fn stages(&self) -> Vec<Stage> {
        let mut stages = lock(&self.stages);
        self.update(&mut stages);
        stages.iter().map(|(stage, _)| stage.clone()).collect()
    }

    fn update(&self, stages: &mut [(Stage, Instant)]) {
        if let Some((stage, start)) = stages.last_mut() {
            stage.done = self.done.load(Relaxed);
            stage.seconds = start.elapsed().as_secs_f64();
            stage.temp_bytes = self.peak_temp_bytes.load(Relaxed);
        }
    }

    pub(crate) fn begin(&self, name: &'static str, unit: &'static str, total: Option<u64>) {
        let mut stages = lock(&self.stages);
        self.update(&mut stages);
        self.done.store(0, Relaxed);
        let stage = Stage { name, unit, done: 0, total, seconds: 0.0, temp_bytes: 0 };
        stages.push((stage, Instant::now()));
    }

    /// Begins a stage over the n-grams of some orders. A file may claim any number of them.
    pub(crate) fn begin_ngrams(&self, name: &'static str, counts: &[u64]) {
        self.begin(name, "n-grams", Some(counts.iter().copied().fold(0, u64::saturating_add)));
    }

    /// Records progress. Loops call this or `check` many times a second.
    pub(crate) fn advance(&self, amount: usize) -> Result<()> {
        self.done.fetch_add(amount as u64, Relaxed);
        self.check()
    }

    /// Fails once the job has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// The threads to use: fewer than asked if their buffers would crowd the budget.
    pub(crate) fn threads(&self) -> usize {
        let asked = self.threads.unwrap_or_else(default_threads);
        self.memory.get().map_or(asked, |memory| asked.min(memory / (3 * BUFFERS)))
    }

    pub(crate) fn memory(&self) -> usize {
        *self.memory.get_or_init(|| {
            let half = platform::available_memory().map_or(1 << 30, |bytes| bytes as usize / 2);
            half.max(MIN_MEMORY)
        })
    }

    /// This many hundredths of the budget that the buffers leave.
    pub(crate) fn share(&self, percent: usize) -> usize {
        (self.memory() - self.reserved.load(Relaxed) - (self.threads() + 1) * BUFFERS) / 100
            * percent
    }

    /// Keeps these bytes out of every share, until the next call. They must be under half the budget.
    pub(crate) fn reserve(&self, bytes: usize) {
        self.reserved.store(bytes, Relaxed);
    }

    /// Where the call keeps its temporary files.
    pub fn temp_dir(&self) -> PathBuf {
        self.temp_dir.as_deref().map_or_else(std::env::temp_dir, Path::to_path_buf)
    }

    pub(crate) fn spilled(&self, bytes: u64) {
        let held = self.temp_bytes.fetch_add(bytes, Relaxed) + bytes;
        self.peak_temp_bytes.fetch_max(held, Relaxed);
    }

    pub(crate) fn released(&self, bytes: u64) {
        self.temp_bytes.fetch_sub(bytes, Relaxed);
    }
}
