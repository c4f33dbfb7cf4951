//! Temporary storage on disk. Its files have no name, so even a kill leaves nothing behind.

use std::fs::File;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::parallel::lock;
use crate::{Error, Job, Result, platform};

pub const CANNOT_WRITE: &str = "cannot write a temporary file (see temp_dir) in";

/// Where some spilled bytes are.
#[derive(Clone, Copy)]
pub struct Extent {
    offset: u64,
    pub len: usize,
}

/// An append-only file that threads share. It is created by the first write.
pub struct Spill<'j> {
    job: &'j Job,
    file: Mutex<Option<Arc<File>>>,
    len: AtomicU64,
}

pub fn temp_file(job: &Job) -> Result<File> {
    let folder = job.temp_dir();
    tempfile::tempfile_in(&folder).map_err(Error::io(CANNOT_WRITE, &folder))
}

impl<'j> Spill<'j> {
    pub fn new(job: &'j Job) -> Self {
        Self { job, file: Mutex::new(None), len: AtomicU64::new(0) }
    }

    fn file(&self) -> Result<Arc<File>> {
        match &mut *lock(&self.file) {
            Some(file) => Ok(file.clone()),
            none => Ok(none.insert(Arc::new(temp_file(self.job)?)).clone()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len.load(Relaxed) == 0
    }

    pub fn write(&self, bytes: &[u8]) -> Result<Extent> {
        self.job.check()?;
        let offset = self.len.fetch_add(bytes.len() as u64, Relaxed);
        self.job.spilled(bytes.len() as u64);
        platform::write_at(&*self.file()?, bytes, offset)
            .map_err(|error| Error::io(CANNOT_WRITE, &self.job.temp_dir())(error))?;
        Ok(Extent { offset, len: bytes.len() })
    }

    /// `bytes` must be as long as the extent.
    pub fn read(&self, extent: Extent, bytes: &mut [u8]) -> Result<()> {
        self.job.check()?;
        platform::read_at(&*self.file()?, bytes, extent.offset).map_err(|error| {
            Error::io("cannot read a temporary file in", &self.job.temp_dir())(error)
        })
    }
}

impl Drop for Spill<'_> {
    fn drop(&mut self) {
        self.job.released(self.len.load(Relaxed));
    }
}
