//! Carries what only Python can read to the engine's threads.
//!
//! Iterators such as database cursors belong to the thread that made them, so that thread does
//! all the reading.

use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::sync::Mutex;

use crossbeam_channel::{Receiver, SendTimeoutError, Sender, bounded};
use ngramx::{Batch, Error, Layout, Source};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyIterator;

use crate::convert::{bad_item, choice, query, raise};
use crate::counts::Counts;
use crate::task::TICK;

const BATCH_BYTES: usize = 192 << 10;
const BATCH_ITEMS: usize = 8192;

enum Message {
    Bytes(Vec<u8>),
    Batch(Batch),
    /// Without this, a pipe that closes is an error, so that half a log never makes a model.
    End,
}

#[pyclass(frozen)]
pub struct Pipe {
    sender: Sender<Message>,
    receiver: Mutex<Option<Receiver<Message>>>,
}

impl Pipe {
    /// False if the engine has stopped reading, which its task will explain.
    fn send(&self, mut message: Message, tick: &Bound<PyAny>) -> PyResult<bool> {
        loop {
            tick.py().check_signals()?;
            tick.call0()?;
            match tick.py().detach(|| self.sender.send_timeout(message, TICK)) {
                Err(SendTimeoutError::Timeout(unsent)) => message = unsent,
                result => return Ok(result.is_ok()),
            }
        }
    }

    fn messages(&self) -> PyResult<impl Iterator<Item = ngramx::Result<Message>> + Send + use<>> {
        let receiver = self.receiver.lock().ok().and_then(|mut receiver| receiver.take());
        let receiver = receiver.ok_or_else(|| PyRuntimeError::new_err("a pipe is read once"))?;
        let next = move || match receiver.recv() {
            Ok(Message::End) => None,
            message => Some(message.map_err(|_| Error::Cancelled)),
        };
        Ok(std::iter::from_fn(next).fuse())
    }

    pub fn blocks(&self) -> PyResult<impl Iterator<Item = ngramx::Result<Vec<u8>>> + Send + use<>> {
        Ok(self.messages()?.map(|message| match message? {
            Message::Bytes(bytes) => Ok(bytes),
            _ => Err(Error::Cancelled),
        }))
    }

    pub fn batches(&self) -> PyResult<Source> {
        Ok(Source::Batches(Box::new(self.messages()?.map(|message| match message? {
            Message::Batch(batch) => Ok(batch),
            _ => Err(Error::Cancelled),
        }))))
    }
}

#[pymethods]
impl Pipe {
    #[new]
    fn new() -> Self {
        let (sender, receiver) = bounded(2);
        Self { sender, receiver: Mutex::new(Some(receiver)) }
    }

    /// Sends every `bytes` object, and ends the pipe. `tick` is called now and then.
    fn send_blocks(&self, blocks: Bound<PyIterator>, tick: &Bound<PyAny>) -> PyResult<bool> {
        for block in blocks {
            if !self.send(Message::Bytes(block?.extract::<&[u8]>()?.into()), tick)? {
                return Ok(false);
            }
        }
        self.send(Message::End, tick)
    }

    /// The same for queries, or pairs of a query and its count.
    fn send_items(&self, items: Bound<PyIterator>, tick: &Bound<PyAny>) -> PyResult<bool> {
        let mut batch = Batch::default();
        for (index, item) in items.enumerate() {
            query(&item?, |text, weight| batch.push(text, weight))
                .map_err(|cause| bad_item(index + 1, cause))?;
            if is_full(&batch) && !self.send(Message::Batch(std::mem::take(&mut batch)), tick)? {
                return Ok(false);
            }
        }
        Ok(self.send(Message::Batch(batch), tick)? && self.send(Message::End, tick)?)
    }

    /// The same for Arrow columns, each given as 64-bit offsets, UTF-8 and counts.
    fn send_columns(&self, columns: Bound<PyIterator>, tick: &Bound<PyAny>) -> PyResult<bool> {
        let mut batch = Batch::default();
        for column in columns {
            let column: crate::batch::Column = column?.extract()?;
            for row in column.rows()? {
                let (text, weight) = row?;
                batch.push(text, weight);
                if is_full(&batch)
                    && !self.send(Message::Batch(std::mem::take(&mut batch)), tick)?
                {
                    return Ok(false);
                }
            }
        }
        Ok(self.send(Message::Batch(batch), tick)? && self.send(Message::End, tick)?)
    }
}

fn is_full(batch: &Batch) -> bool {
    batch.bytes() >= BATCH_BYTES || batch.len() >= BATCH_ITEMS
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

/// A source, as `python/ngramx/_sources.py` describes it.
#[derive(FromPyObject)]
pub enum SourceSpec<'py> {
    Counts(Bound<'py, Counts>),
    Items(Bound<'py, Pipe>),
    File(PathBuf, Option<String>, Option<String>),
    Stream(String, Bound<'py, Pipe>, Option<String>, Option<String>),
}

pub fn layout(format: Option<String>, encoding: Option<String>) -> PyResult<Layout> {
    let format = format.map(|name| choice("format", &name)).transpose()?;
    Layout::new(format, encoding.as_deref()).map_err(raise)
}

pub fn sources(specs: Vec<SourceSpec>) -> PyResult<Vec<Source>> {
    let source = |spec| match spec {
        SourceSpec::Counts(counts) => Ok(Source::Counts(counts.get().0.clone())),
        SourceSpec::Items(pipe) => pipe.get().batches(),
        SourceSpec::File(path, format, encoding) => {
            Ok(Source::File(path, layout(format, encoding)?))
        }
        SourceSpec::Stream(name, pipe, format, encoding) => {
            let reader = BlockReader { blocks: pipe.get().blocks()?, current: Cursor::default() };
            Ok(Source::Stream(name, Box::new(reader), layout(format, encoding)?))
        }
    };
    specs.into_iter().map(source).collect()
}
