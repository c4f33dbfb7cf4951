//! A file that takes its name only once it is whole.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::{Error, Job, Result, platform, spill};

const CANNOT_WRITE: &str = "cannot write";
const WRITEBACK: u64 = 4 << 20;
/// How far behind the end an uncached file is evicted, so that the disk has had time for it.
const LAG: u64 = 48 << 20;

enum Target {
    Named(AtomicWriteFile),
    Temporary(File),
}

pub struct Output<'j> {
    job: &'j Job,
    target: Target,
    /// For messages: the file, or a temporary file's folder.
    path: PathBuf,
    len: u64,

    /// The bytes before this are out of the page cache, if they are to be.
    evicted: Option<u64>,
}

impl<'j> Output<'j> {
    /// With no path, the file is a temporary one that never has a name.
    pub fn create(path: Option<&Path>, job: &'j Job) -> Result<Self> {
        let (target, path) = match path {
            Some(path) => {
                (Target::Named(replace(path).map_err(Error::io(CANNOT_WRITE, path))?), path.into())
            }
            None => (Target::Temporary(spill::temp_file(job)?), job.temp_dir()),
        };
        Ok(Self { job, target, path, len: 0, evicted: None })
    }

    /// For a file that nobody will read soon.
    pub fn uncached(self) -> Self {
        Self { evicted: Some(0), ..self }
    }

    /// Appends to what `write` has written.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_at(bytes, self.len)?;
        self.len += bytes.len() as u64;
        if let (Some(evicted), Target::Named(file)) = (&mut self.evicted, &self.target)
            && self.len > *evicted + LAG + LAG / 3
        {
            let end = self.len - LAG;
            platform::evict(file.as_file(), std::mem::replace(evicted, end)..end);
        }
        Ok(())
    }

    pub fn write_at(&self, bytes: &[u8], offset: u64) -> Result<()> {
        self.job.check()?;
        let (file, action) = match &self.target {
            Target::Named(file) => (file.as_file(), CANNOT_WRITE),
            Target::Temporary(file) => (file, spill::CANNOT_WRITE),
        };
        platform::write_at(file, bytes, offset).map_err(Error::io(action, &self.path))?;
        let end = offset + bytes.len() as u64;
        let stretches = offset - offset % WRITEBACK..end - end % WRITEBACK;
        if matches!(self.target, Target::Named(_)) && !stretches.is_empty() {
            platform::start_writeback(file, stretches);
        }
        Ok(())
    }

    /// Makes the file durable, names it, and returns it open for reading.
    pub fn commit(self) -> Result<(File, PathBuf)> {
        let named = match self.target {
            Target::Named(named) => named,
            Target::Temporary(file) => return Ok((file, self.path)),
        };
        let fail = || Error::io(CANNOT_WRITE, &self.path);
        let file = named.as_file().try_clone().map_err(fail())?;
        // The sync can be long, and a job cancelled meanwhile must leave the old file.
        file.sync_data().map_err(fail())?;
        self.job.check()?;
        named.commit().map_err(fail())?;
        Ok((file, self.path))
    }
}

/// Writes a file that appears whole or not at all.
pub fn write_file(path: &Path, bytes: &[u8], job: &Job) -> Result<()> {
    let mut output = Output::create(Some(path), job)?;
    output.write(bytes)?;
    output.commit().map(drop)
}

/// Fails now if the file, or else a temporary one, could not be created hours later.
pub fn check_output(path: Option<&Path>, job: &Job) -> Result<()> {
    Output::create(path, job).map(drop)
}

fn replace(path: &Path) -> io::Result<AtomicWriteFile> {
    // Renaming over a link would cut it, and over a device would remove the device.
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    match real.metadata() {
        Ok(old) if old.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(old) if !old.is_file() => Err(io::Error::other("not a regular file")),
        _ => AtomicWriteFile::options().read(true).open(real),
    }
}
