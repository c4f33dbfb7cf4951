//! Carries what only Python can read to the engine's threads.
//!
//! Iterators such as database cursors belong to the thread that made them, so that thread does
//! all the reading.

use std::io::{self, Cursor, Read};
use std::path::PathBuf;

use crossbeam_channel::{Receiver, SendTimeoutError, Sender, bounded};
use ngramx::{Batch, Error, Layout, Source};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyIterator;

use crate::arrow::Part;
use crate::convert::{bad_item, choice, query, raise};
use crate::counts::Counts;
use crate::task::TICK;

pub const BATCH_BYTES: usize = 192 << 10;
pub const BATCH_ITEMS: usize = 8192;

enum Message {
    Bytes(Vec<u8>),
    Batch(Box<Batch>),
    /// Without this, a pipe that closes is an error, so that half a log never makes a model.
    End,
}

/// What a pipe's iterator gives.
#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Cargo {
    Bytes,
    /// Queries, or pairs of a query and its count.
    Queries,
    /// The parts of tables.
    Parts,
}

#[pyclass]
pub struct Pipe {
    cargo: Cargo,
    items: Option<Py<PyIterator>>,
    sender: Option<Sender<Message>>,
    receiver: Option<Receiver<Message>>,
}

#[pymethods]
impl Pipe {
    #[new]
    fn new(cargo: &str, items: &Bound<PyAny>) -> PyResult<Self> {
        let (sender, receiver) = bounded(2);
        let (cargo, items) = (choice("cargo", cargo)?, items.try_iter()?.unbind());
        Ok(Self { cargo, items: Some(items), sender: Some(sender), receiver: Some(receiver) })
    }

    /// Sends everything, and calls `tick` now and then. False if the engine stopped reading,
    /// which its task will explain.
    fn pump(&mut self, tick: Bound<PyAny>) -> PyResult<bool> {
        let items = self.items.take().ok_or_else(used)?.into_bound(tick.py());
        let mut pump = Pump {
            sender: self.sender.take().ok_or_else(used)?,
            tick,
            batch: Batch::default(),
            is_open: true,
        };
        for (index, item) in items.enumerate() {
            let item = item?;
            match self.cargo {
                Cargo::Bytes => pump.send(Message::Bytes(item.extract::<&[u8]>()?.into()))?,
                Cargo::Queries => query(&item, |text, weight| pump.push(text, weight))
                    .map_err(|cause| bad_item(index + 1, cause))??,
                Cargo::Parts => {
                    let batch = std::mem::take(&mut item.cast::<Part>()?.try_borrow_mut()?.0);
                    pump.send(Message::Batch(batch.into()))?;
                }
            }
            if !pump.is_open {
                return Ok(false);
            }
        }
        pump.flush()?;
        pump.send(Message::End)?;
        Ok(pump.is_open)
    }

    /// Frees any thread that waits for a pipe that will never be pumped.
    fn close(&mut self) {
        self.sender = None;
    }
}

fn used() -> PyErr {
    PyRuntimeError::new_err("a pipe is used once")
}

struct Pump<'py> {
    sender: Sender<Message>,
    tick: Bound<'py, PyAny>,
    batch: Batch,
    is_open: bool,
}

impl Pump<'_> {
    fn send(&mut self, mut message: Message) -> PyResult<()> {
        let (py, sender) = (self.tick.py(), &self.sender);
        loop {
            py.check_signals()?;
            self.tick.call0()?;
            match py.detach(|| sender.send_timeout(message, TICK)) {
                Err(SendTimeoutError::Timeout(unsent)) => message = unsent,
                result => {
                    self.is_open = result.is_ok();
                    // The next item may be a long wait away, and only a new signal would end that.
                    return py.check_signals();
                }
            }
        }
    }

    fn push(&mut self, text: &str, weight: u64) -> PyResult<()> {
        self.batch.push(text, weight);
        if self.batch.bytes() >= BATCH_BYTES || self.batch.len() >= BATCH_ITEMS {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> PyResult<()> {
        let batch = std::mem::take(&mut self.batch);
        if batch.is_empty() { Ok(()) } else { self.send(Message::Batch(batch.into())) }
    }
}

fn messages(
    pipe: &Bound<Pipe>,
) -> PyResult<impl Iterator<Item = ngramx::Result<Message>> + Send + use<>> {
    let receiver = pipe.try_borrow_mut()?.receiver.take().ok_or_else(used)?;
    let next = move || match receiver.recv() {
        Ok(Message::End) => None,
        message => Some(message.map_err(|_| Error::Cancelled)),
    };
    Ok(std::iter::from_fn(next).fuse())
}

pub fn blocks(
    pipe: &Bound<Pipe>,
) -> PyResult<impl Iterator<Item = ngramx::Result<Vec<u8>>> + Send + use<>> {
    Ok(messages(pipe)?.map(|message| match message? {
        Message::Bytes(bytes) => Ok(bytes),
        _ => Err(Error::Cancelled),
    }))
}

pub fn batches(pipe: &Bound<Pipe>) -> PyResult<Source> {
    Ok(Source::Batches(Box::new(messages(pipe)?.map(|message| match message? {
        Message::Batch(batch) => Ok(*batch),
        _ => Err(Error::Cancelled),
    }))))
}

struct BlockReader<I> {
    blocks: I,
    current: Cursor<Vec<u8>>,
}

impl<I: Iterator<Item = ngramx::Result<Vec<u8>>>> Read for BlockReader<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.position() == self.current.get_ref().len() as u64 {
            let Some(block) = self.blocks.next() else { break };
            self.current = Cursor::new(block.map_err(io::Error::other)?);
        }
        self.current.read(buffer)
    }
}

/// A source, as `python/ngramx/_sources` describes it.
#[derive(FromPyObject)]
pub enum SourceSpec<'py> {
    Counts(Bound<'py, Counts>),
    Queries(Bound<'py, Pipe>),
    File(PathBuf, LayoutSpec),
    Stream(String, Bound<'py, Pipe>, LayoutSpec),
}

/// The format, the encoding, and whether to skip the lines with bad bytes.
#[derive(FromPyObject)]
pub struct LayoutSpec(pub Option<String>, pub Option<String>, pub bool);

impl LayoutSpec {
    pub fn parse(self) -> PyResult<Layout> {
        let format = self.0.map(|name| choice("format", &name)).transpose()?;
        Ok(Layout::new(format, self.1.as_deref()).map_err(raise)?.skip_bad_bytes(self.2))
    }
}

pub fn sources(specs: Vec<SourceSpec>) -> PyResult<Vec<Source>> {
    let source = |spec| match spec {
        SourceSpec::Counts(counts) => Ok(Source::Counts(counts.get().0.clone())),
        SourceSpec::Queries(pipe) => batches(&pipe),
        SourceSpec::File(path, layout) => Ok(Source::File(path, layout.parse()?)),
        SourceSpec::Stream(name, pipe, layout) => {
            let reader = BlockReader { blocks: blocks(&pipe)?, current: Cursor::default() };
            Ok(Source::Stream(name, Box::new(reader), layout.parse()?))
        }
    };
    specs.into_iter().map(source).collect()
}
