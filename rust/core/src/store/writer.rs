//! Writes a container from start to end. Any thread may checksum and write its full chunks.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use serde::Serialize;
use twox_hash::XxHash3_64;

use super::container::{ALIGN, CHUNK, Directory, FORMAT_VERSION, Section};
use super::{Container, Kind, Output};
use crate::parallel::{self, Spares, lock};
use crate::{Job, Result};

/// The share of the budget for full chunks that wait for a thread.
const BACKLOG_SHARE: usize = 3;

struct Chunks<'j> {
    /// File systems take one write at a time, and a second would spin in the kernel.
    output: Mutex<Output<'j>>,
    /// Each with its number.
    waiting: Mutex<VecDeque<(usize, Vec<u8>)>>,
    spares: Spares<Vec<u8>>,
    checksums: Mutex<Vec<u64>>,
}

/// Lets other threads take the system calls off the one that is writing.
pub struct Backlog<'j>(Arc<Chunks<'j>>);

impl Backlog<'_> {
    /// Writes the chunks that are waiting, unless another thread is doing so.
    pub fn help(&self) -> Result<()> {
        while self.0.output.try_lock().is_ok() && self.write_one()? {}
        Ok(())
    }

    fn write_one(&self) -> Result<bool> {
        let Chunks { output, waiting, spares, checksums } = &*self.0;
        let Some((number, mut chunk)) = lock(waiting).pop_front() else { return Ok(false) };
        let checksum = XxHash3_64::oneshot(&chunk);
        lock(checksums)[number] = checksum;
        lock(output).write_at(&chunk, (number * CHUNK) as u64)?;
        chunk.clear();
        spares.give(chunk);
        Ok(true)
    }
}

pub struct Writer<'j> {
    kind: Kind,
    job: &'j Job,
    backlog: Backlog<'j>,
    /// The number of full chunks so far.
    full: usize,
    chunk: Vec<u8>,
    sections: Vec<Section>,
}

impl<'j> Writer<'j> {
    pub fn create(kind: Kind, path: Option<&Path>, job: &'j Job) -> Result<Self> {
        let chunks = Chunks {
            output: Mutex::new(Output::create(path, job)?),
            waiting: Mutex::default(),
            spares: Spares::default(),
            checksums: Mutex::default(),
        };
        Ok(Self {
            kind,
            job,
            backlog: Backlog(Arc::new(chunks)),
            full: 0,
            chunk: [&kind.magic()[..], &FORMAT_VERSION.to_le_bytes()].concat(),
            sections: Vec::new(),
        })
    }

    /// It must be dropped before [`finish`](Self::finish).
    pub fn backlog(&self) -> Backlog<'j> {
        Backlog(self.backlog.0.clone())
    }

    fn position(&self) -> usize {
        self.full * CHUNK + self.chunk.len()
    }

    fn end_section(&mut self) -> Result<()> {
        let position = self.position();
        if let Some(last) = self.sections.last_mut() {
            last.len = position - last.offset;
        }
        self.write(&[0u8; ALIGN][..position.next_multiple_of(ALIGN) - position])
    }

    /// Ends the current section and starts another.
    pub fn begin(&mut self, name: &str) -> Result<()> {
        self.end_section()?;
        self.sections.push(Section { name: name.into(), offset: self.position(), len: 0 });
        Ok(())
    }

    pub fn section<T: Pod>(&mut self, name: &str, items: &[T]) -> Result<()> {
        self.begin(name)?;
        self.write(items)
    }

    /// Writes a section from some bytes of another file.
    pub fn copy(&mut self, name: &str, from: &Container, range: Range<usize>) -> Result<()> {
        self.begin(name)?;
        from.stream(range, |bytes| self.write(bytes))
    }

    #[inline]
    pub fn write<T: Pod>(&mut self, items: &[T]) -> Result<()> {
        let mut bytes: &[u8] = bytemuck::cast_slice(items);
        while let Some((first, rest)) = bytes.split_at_checked(CHUNK - self.chunk.len()) {
            self.chunk.extend_from_slice(first);
            self.flush()?;
            bytes = rest;
        }
        self.chunk.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let Chunks { waiting, spares, checksums, .. } = &*self.backlog.0;
        lock(checksums).push(0);
        let mut waiting = lock(waiting);
        waiting.push_back((self.full, std::mem::take(&mut self.chunk)));
        self.full += 1;
        let room = (self.job.share(BACKLOG_SHARE) / CHUNK).min(2 * (self.job.threads() - 1));
        let is_crowded = waiting.len() > room;
        drop(waiting);
        if is_crowded {
            self.backlog.write_one()?;
        }
        self.chunk = spares.take();
        self.chunk.reserve_exact(CHUNK);
        Ok(())
    }

    pub fn finish(mut self, info: &impl Serialize) -> Result<Container> {
        self.end_section()?;
        let body = self.position();
        if !self.chunk.is_empty() {
            self.flush()?;
        }
        let threads = self.job.threads().min(lock(&self.backlog.0.waiting).len());
        parallel::repeat(threads, || (), |()| self.backlog.write_one())?;
        let Chunks { output, checksums, .. } =
            Arc::into_inner(self.backlog.0).expect("the helpers have ended");
        let info = serde_json::to_value(info).expect("info is plain data");
        let mut footer = serde_json::to_vec(&Directory { sections: self.sections, info })
            .expect("it is plain data");
        footer.extend((body as u64).to_le_bytes());
        footer.extend((footer.len() as u64 - 8).to_le_bytes());
        footer.extend(XxHash3_64::oneshot(&footer).to_le_bytes());
        let rest = [bytemuck::cast_slice(&parallel::unwrap(checksums)), &footer[..]].concat();
        let output = parallel::unwrap(output);
        output.write_at(&rest, body as u64)?;
        let (file, path) = output.commit()?;
        Container::new(self.kind, file, path)
    }
}
