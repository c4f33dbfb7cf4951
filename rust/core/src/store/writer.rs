//! Writes a container from start to end, holding one chunk at a time.

use std::path::Path;

use bytemuck::Pod;
use serde::Serialize;
use twox_hash::XxHash3_64;

use super::container::{ALIGN, CHUNK, Directory, FORMAT_VERSION, Section};
use super::{Container, Kind, Output};
use crate::{Job, Result};

pub struct Writer<'j> {
    kind: Kind,
    output: Output<'j>,
    chunk: Vec<u8>,
    checksums: Vec<u64>,
    sections: Vec<Section>,
}

impl<'j> Writer<'j> {
    pub fn create(kind: Kind, path: Option<&Path>, job: &'j Job) -> Result<Self> {
        let chunk = [&kind.magic()[..], &FORMAT_VERSION.to_le_bytes()].concat();
        Ok(Self {
            kind,
            output: Output::create(path, job)?,
            chunk,
            checksums: Vec::new(),
            sections: Vec::new(),
        })
    }

    fn position(&self) -> usize {
        self.checksums.len() * CHUNK + self.chunk.len()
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
        self.checksums.push(XxHash3_64::oneshot(&self.chunk));
        self.output.write(&self.chunk)?;
        self.chunk.clear();
        Ok(())
    }

    pub fn finish(mut self, info: &impl Serialize) -> Result<Container> {
        self.end_section()?;
        let body = self.position();
        if !self.chunk.is_empty() {
            self.flush()?;
        }
        let info = serde_json::to_value(info).expect("info is plain data");
        let mut footer = serde_json::to_vec(&Directory { sections: self.sections, info })
            .expect("it is plain data");
        footer.extend((body as u64).to_le_bytes());
        footer.extend((footer.len() as u64 - 8).to_le_bytes());
        footer.extend(XxHash3_64::oneshot(&footer).to_le_bytes());
        self.output.write(&[bytemuck::cast_slice(&self.checksums), &footer[..]].concat())?;
        let (file, path) = self.output.commit()?;
        Container::new(self.kind, file, path)
    }
}
