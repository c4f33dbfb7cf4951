//! Texts with weights, packed end to end, in memory or spilled.

use std::sync::Mutex;

use crate::parallel::{lock, unwrap};
use crate::spill::{Extent, Spill};
use crate::text::{Span, TextBuffer};
use crate::{Job, Result};

/// A weight and a length come before each text.
const HEAD: usize = 12;
/// Spilled records come back in pieces of about this size.
const PIECE: usize = 512 << 10;

#[derive(Default)]
pub struct Records(TextBuffer);

impl Records {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut records = Self::default();
        records.0.push(bytes);
        records
    }

    pub fn read(spill: &Spill, extent: Extent) -> Result<Self> {
        let mut records = Self::default();
        spill.read(extent, records.0.grow(extent.len))?;
        Ok(records)
    }

    pub fn text(&self) -> &TextBuffer {
        &self.0
    }

    /// Returns the new record's offset.
    #[inline]
    pub fn push(&mut self, text: &[u8], weight: u64) -> usize {
        let offset = self.0.len();
        let record = self.0.grow(HEAD + text.len());
        record[..8].copy_from_slice(&weight.to_le_bytes());
        record[8..HEAD].copy_from_slice(&(text.len() as u32).to_le_bytes());
        record[HEAD..].copy_from_slice(text);
        offset
    }

    #[inline]
    pub fn get(&self, offset: usize) -> (Span, u64) {
        let head = &self.0.bytes()[offset..offset + HEAD];
        let len = bytemuck::pod_read_unaligned(&head[8..]);
        (Span { start: (offset + HEAD) as u32, len }, bytemuck::pod_read_unaligned(&head[..8]))
    }

    #[inline]
    pub fn set_weight(&mut self, offset: usize, weight: u64) {
        self.0.bytes_mut()[offset..offset + 8].copy_from_slice(&weight.to_le_bytes());
    }

    pub fn iter(&self) -> impl Iterator<Item = (Span, u64)> {
        let mut offset = 0;
        std::iter::from_fn(move || {
            let record = (offset < self.0.len()).then(|| self.get(offset))?;
            offset = (record.0.start + record.0.len) as usize;
            Some(record)
        })
    }

    /// The bytes, cut between records.
    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        let (bytes, mut start) = (self.0.bytes(), 0);
        self.iter().filter_map(move |(span, _)| {
            let end = (span.start + span.len) as usize;
            (end - start >= PIECE || end == bytes.len())
                .then(|| &bytes[std::mem::replace(&mut start, end)..end])
        })
    }

    pub fn write(&self, spill: &Spill) -> Result<Vec<Extent>> {
        self.pieces().map(|piece| spill.write(piece)).collect()
    }
}

/// Records set aside for a later stage: in memory up to a limit, then on disk.
pub struct Pile<'j> {
    spill: Spill<'j>,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    room: usize,
    held: Vec<Records>,
    spilled: Vec<Extent>,
}

impl<'j> Pile<'j> {
    pub fn new(room: usize, job: &'j Job) -> Self {
        Self {
            spill: Spill::new(job),
            contents: Mutex::new(Contents { room, ..Contents::default() }),
        }
    }

    pub fn put(&self, records: Records) -> Result<()> {
        let mut contents = lock(&self.contents);
        if let Some(room) = contents.room.checked_sub(records.0.capacity()) {
            contents.room = room;
            contents.held.push(records);
            return Ok(());
        }
        drop(contents);
        let extents = records.write(&self.spill)?;
        lock(&self.contents).spilled.extend(extents);
        Ok(())
    }

    /// Gives everything back in no particular order, what is in memory first.
    pub fn into_iter(self) -> impl Iterator<Item = Result<Records>> + Send {
        let (Contents { held, spilled, .. }, spill) = (unwrap(self.contents), self.spill);
        held.into_iter()
            .map(Ok)
            .chain(spilled.into_iter().map(move |extent| Records::read(&spill, extent)))
    }
}
