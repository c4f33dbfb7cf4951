//! The envelope of model and counts files: a version, named sections and checksums.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::Output;
use crate::{Error, Job, Result, parallel, platform};

pub const FORMAT_VERSION: u32 = 1;
/// Each has its own checksum. Writing whole huge pages also lets the kernel cache them as such.
pub const CHUNK: usize = 2 << 20;
pub const ALIGN: usize = 64;
const HEADER: usize = 12;
const TRAILER: usize = 24;
const MAX_DIRECTORY: u64 = 16 << 20;
const KENLM: &[u8] = b"mmap lm http";
const CANNOT_READ: &str = "cannot read";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Model,
    Counts,
}

impl Kind {
    /// The first byte and the line end show when a transfer has treated the file as text.
    pub fn magic(self) -> [u8; 8] {
        match self {
            Self::Model => *b"\x89NGX\r\n\x1a\n",
            Self::Counts => *b"\x89NGC\r\n\x1a\n",
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Counts => "counts",
        }
    }

    fn of(start: &[u8]) -> Option<Self> {
        [Self::Model, Self::Counts].into_iter().find(|kind| start.starts_with(&kind.magic()))
    }

    pub fn of_file(path: &Path) -> Option<Self> {
        Self::of(&first_bytes(path)?)
    }

    pub fn is_foreign(path: &Path) -> bool {
        // A file whose first byte alone is ours is a damaged one.
        first_bytes(path).is_some_and(|start| {
            start.first().is_some_and(|&first| first != 0x89) && !start.starts_with(KENLM)
        })
    }
}

fn first_bytes(path: &Path) -> Option<Vec<u8>> {
    // Opening a pipe would wait for its writer, and then use up its data.
    let mut start = Vec::with_capacity(HEADER);
    path.is_file()
        .then(|| File::open(path))?
        .ok()?
        .take(HEADER as u64)
        .read_to_end(&mut start)
        .ok()?;
    Some(start)
}

#[derive(Serialize, Deserialize)]
pub struct Section {
    pub name: String,
    pub offset: usize,
    pub len: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Directory {
    pub sections: Vec<Section>,
    pub info: serde_json::Value,
}

pub struct Container {
    kind: Kind,
    file: Arc<File>,
    path: PathBuf,
    /// Where it starts in the file. Only a container that is a section of another is not at 0.
    base: usize,
    len: usize,
    version: u32,
    /// The bytes before the checksums.
    body: usize,
    directory: Directory,
}

impl Container {
    /// Checks the header and the directory, in a time that does not depend on the file's size.
    pub fn open(kind: Kind, path: &Path) -> Result<Self> {
        let fail = || Error::io(CANNOT_READ, path);
        match path.metadata().map_err(fail())? {
            facts if facts.is_dir() => Err(fail()(io::ErrorKind::IsADirectory.into())),
            facts if !facts.is_file() => Err(fail()(io::Error::other("not a regular file"))),
            _ => Self::new(kind, File::open(path).map_err(fail())?, path.into()),
        }
    }

    pub fn new(kind: Kind, file: File, path: PathBuf) -> Result<Self> {
        let len = file.metadata().map_err(Error::io(CANNOT_READ, &path))?.len() as usize;
        Self::within(kind, Arc::new(file), path, 0..len)
    }

    /// A section that is itself a container.
    pub fn nested(&self, name: &str) -> Result<Self> {
        Self::within(
            self.kind,
            self.file.clone(),
            self.path.clone(),
            self.in_file(self.section(name)?),
        )
    }

    fn within(kind: Kind, file: Arc<File>, path: PathBuf, range: Range<usize>) -> Result<Self> {
        let (base, len, directory) = (range.start, range.len(), Directory::default());
        let mut container = Self { kind, file, path, base, len, version: 0, body: 0, directory };
        container.version = container.read_header()?;
        (container.body, container.directory) = container.read_footer()?;
        Ok(container)
    }

    fn read(&self, range: Range<usize>, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.resize(range.len(), 0);
        platform::read_at(&self.file, bytes, (self.base + range.start) as u64)
            .map_err(Error::io(CANNOT_READ, &self.path))
    }

    fn read_header(&self) -> Result<u32> {
        let (mut start, wanted) = (Vec::new(), self.kind.name());
        self.read(0..self.len.min(ALIGN), &mut start)?;
        let cause = match Kind::of(&start) {
            None if start.is_empty() => format!("the file is empty, not an ngramx {wanted} file"),
            None if start.starts_with(KENLM) => {
                "this is a KenLM binary, which only KenLM can read: load the ARPA file that it was built from, or train from its text".into()
            }
            None => format!("not an ngramx {wanted} file"),
            Some(kind) if kind != self.kind => {
                format!("this is a {} file, not a {wanted} file", kind.name())
            }
            Some(_) if self.len < HEADER + TRAILER => return Err(self.damaged("it is cut short")),
            Some(_) => match bytemuck::pod_read_unaligned(&start[8..HEADER]) {
                0 => return Err(self.damaged("its format version is 0")),
                version @ 1..=FORMAT_VERSION => return Ok(version),
                version => format!(
                    "format version {version} is newer than the {FORMAT_VERSION} that this ngramx reads: upgrade ngramx"
                ),
            },
        };
        Err(Error::File { path: self.path.clone(), cause })
    }

    fn read_footer(&self) -> Result<(usize, Directory)> {
        let mut footer = Vec::new();
        self.read(self.len - TRAILER..self.len, &mut footer)?;
        let [body, directory, checksum]: [u64; 3] = bytemuck::pod_read_unaligned(&footer);
        let (body, directory) = (body as usize, directory.min(MAX_DIRECTORY) as usize);
        if body > self.len || body + 8 * body.div_ceil(CHUNK) + directory + TRAILER != self.len {
            return Err(self.damaged("it is cut short, or its end has been changed"));
        }
        self.read(self.len - TRAILER - directory..self.len - 8, &mut footer)?;
        if XxHash3_64::oneshot(&footer) != checksum {
            return Err(self.damaged("its directory fails the checksum"));
        }
        Ok((
            body,
            serde_json::from_slice(&footer[..directory]).map_err(|error| self.damaged(error))?,
        ))
    }

    pub fn damaged(&self, how: impl Display) -> Error {
        Error::File {
            path: self.path.clone(),
            cause: format!("the {} file is damaged: {how}", self.kind.name()),
        }
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn version(&self) -> u32 {
        self.version
    }

    pub fn info<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.directory.info).map_err(|error| self.damaged(error))
    }

    /// An aligned range within the file.
    pub fn section(&self, name: &str) -> Result<Range<usize>> {
        let section = self.directory.sections.iter().find(|section| section.name == name);
        section
            .and_then(|section| Some(section.offset..section.offset.checked_add(section.len)?))
            .filter(|range| range.start.is_multiple_of(ALIGN) && range.end <= self.body)
            .ok_or_else(|| self.damaged(format_args!("it lacks the section {name:?}")))
    }

    fn in_file(&self, range: Range<usize>) -> Range<usize> {
        self.base + range.start..self.base + range.end
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.directory.sections.iter().map(|section| section.name.as_str())
    }

    pub fn has(&self, name: &str) -> bool {
        self.names().any(|other| other == name)
    }

    /// The same range, if it holds a whole number of `T`.
    pub fn array<T>(&self, name: &str) -> Result<Range<usize>> {
        let range = self.section(name)?;
        if !range.len().is_multiple_of(size_of::<T>()) {
            return Err(self.damaged(format_args!("the section {name:?} has a wrong length")));
        }
        Ok(range)
    }

    fn map_range(&self, range: Range<usize>) -> Result<Mmap> {
        platform::map(&self.file, self.in_file(range)).map_err(Error::io("cannot map", &self.path))
    }

    pub fn map(&self) -> Result<Mmap> {
        // A mapping past the file's end would crash its reader. The outermost container checks for all.
        let len = self.file.metadata().map_err(Error::io(CANNOT_READ, &self.path))?.len() as usize;
        if self.base == 0 && len != self.len {
            return Err(self.damaged("it is being changed"));
        }
        self.map_range(0..self.len)
    }

    pub fn mapped<T: Pod>(&self, name: &str) -> Result<Mapped<T>> {
        Ok(Mapped(self.map_range(self.array::<T>(name)?)?, PhantomData))
    }

    /// Reads a section without mapping it, since mapped pages count against a budget.
    pub fn reader(&self, name: &str) -> Result<impl Read + Send + use<>> {
        Ok(SectionReader { file: self.file.clone(), rest: self.in_file(self.section(name)?) })
    }

    /// Gives `each` these bytes a chunk at a time, without mapping them.
    pub fn stream(
        &self,
        range: Range<usize>,
        mut each: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut buffer = Vec::new();
        chunks(range)
            .try_for_each(|chunk| self.read(chunk, &mut buffer).and_then(|()| each(&buffer)))
    }

    /// Checks every byte, through the mapping if there is one.
    pub fn verify(&self, map: Option<&[u8]>, job: &Job) -> Result<()> {
        job.begin("checking", "B", Some(self.body as u64));
        let mut checksums = Vec::new();
        self.read(self.body..self.body + 8 * self.body.div_ceil(CHUNK), &mut checksums)?;
        let chunks = chunks(0..self.body).zip(checksums.chunks(8));
        parallel::for_each(job.threads(), chunks, Vec::new, |buffer, (range, checksum)| {
            let bytes = match map {
                Some(map) => &map[range.clone()],
                None => self.read(range.clone(), buffer).map(|()| &buffer[..])?,
            };
            if XxHash3_64::oneshot(bytes).to_le_bytes() != checksum {
                return Err(self.damaged(format_args!(
                    "bytes {} to {} fail their checksum",
                    range.start, range.end
                )));
            }
            job.advance(range.len())
        })?;
        Ok(())
    }

    /// A hash of all the checksums and the directory, and so of the whole file.
    pub fn fingerprint(&self) -> Result<u64> {
        let mut footer = Vec::new();
        self.read(self.body..self.len, &mut footer)?;
        Ok(XxHash3_64::oneshot(&footer))
    }

    pub fn copy_to(&self, path: &Path, job: &Job) -> Result<()> {
        job.begin("saving", "B", Some(self.len as u64));
        let mut output = Output::create(Some(path), job)?;
        self.stream(0..self.len, |bytes| {
            output.write(bytes).and_then(|()| job.advance(bytes.len()))
        })?;
        output.commit().map(drop)
    }
}

fn chunks(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(CHUNK).map(move |start| start..range.end.min(start + CHUNK))
}

/// One section, as an array.
pub struct Mapped<T>(Mmap, PhantomData<T>);

impl<T: Pod> Deref for Mapped<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.0)
    }
}

struct SectionReader {
    file: Arc<File>,
    rest: Range<usize>,
}

impl Read for SectionReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(self.rest.len());
        platform::read_at(&self.file, &mut buffer[..len], self.rest.start as u64)?;
        self.rest.start += len;
        Ok(len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Writer;

    #[test]
    fn a_file_cut_after_it_was_opened_is_not_mapped() {
        let job = Job::default();
        let container = Writer::create(Kind::Model, None, &job).unwrap().finish(&()).unwrap();
        assert!(container.map().is_ok());
        container.file().set_len(1).unwrap();
        assert!(container.map().is_err_and(|error| error.to_string().contains("being changed")));
    }
}
