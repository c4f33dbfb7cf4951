//! Hands out an ARPA file's lines: one by one, or a section in blocks for threads to parse.

use std::collections::VecDeque;
use std::fs::File;
use std::path::Path;

use crate::parallel::Spares;
use crate::source::{Block, Row};
use crate::{Error, Format, Layout, Lines, Result};

pub const BAD_BYTES: &str = "the line is not valid text. If the file is an ARPA model, set encoding to the one it was saved in";

/// A line and its number. One that is not valid text is `None`.
pub type Line = (u64, Option<String>);

/// Some lines of one section.
pub enum Part {
    Block(Block),
    Lines(Vec<Line>),
}

impl Part {
    #[inline]
    pub fn for_each(
        &mut self,
        mut each: impl FnMut(u64, Option<&str>) -> Result<()>,
    ) -> Result<()> {
        let block = match self {
            Self::Lines(lines) => {
                return lines.iter().try_for_each(|it| each(it.0, it.1.as_deref()));
            }
            Self::Block(block) => block,
        };
        let (mut number, mut failure) = (block.first_line(), None);
        let result = block.for_each(|row| {
            number += 1;
            let text = if let Row::Query(text, _) = row { Some(text) } else { None };
            each(number - 1, text).map_err(|error| {
                failure = Some(error);
                String::new()
            })
        });
        failure.map_or(result, Err)
    }
}

pub struct Feed<'a> {
    pub name: String,
    lines: Lines,
    waiting: VecDeque<Line>,
    spares: &'a Spares<Block>,
}

pub fn error(name: &str, number: u64, cause: impl Into<String>) -> Error {
    Error::File { path: format!("{name}, line {number}").into(), cause: cause.into() }
}

/// A fault in the text is here a fault in a model. `near` is the line, unless the fault has its own.
fn in_model(name: &str, near: u64, fault: Error) -> Error {
    match fault {
        Error::Input(cause) => error(name, near, cause),
        Error::Line { number, cause, .. } => error(name, number, cause),
        other => other,
    }
}

pub fn is_title(line: &Line) -> bool {
    line.1.as_ref().is_some_and(|text| text.trim_ascii_start().starts_with('\\'))
}

impl<'a> Feed<'a> {
    pub fn open(path: &Path, encoding: Option<&str>, spares: &'a Spares<Block>) -> Result<Self> {
        let file = File::open(path).map_err(Error::io("cannot read", path))?;
        // The free text above a model may be in any encoding.
        let layout = Layout::new(Some(Format::Lines), encoding)?.skip_bad_bytes(true);
        let name = path.display().to_string();
        let lines = Lines::new(name.clone(), Box::new(file), layout)
            .map_err(|cause| in_model(&name, 1, cause))?;
        Ok(Self { name, lines, waiting: VecDeque::new(), spares })
    }

    fn read(&mut self) -> Result<Option<Block>> {
        let mut block = self.spares.take();
        let more = self.lines.read(&mut block);
        let more =
            more.map_err(|cause| in_model(&self.name, self.lines.read_so_far() + 1, cause))?;
        Ok(more.then_some(block))
    }

    fn split(&mut self, block: Block) -> Result<()> {
        Part::Block(block)
            .for_each(|number, text| {
                if text.is_none_or(|text| !text.trim_ascii().is_empty()) {
                    self.waiting.push_back((number, text.map(Into::into)));
                }
                Ok(())
            })
            .map_err(|cause| in_model(&self.name, 1, cause))
    }

    /// The next line that is not blank.
    pub fn peek(&mut self) -> Result<Option<&Line>> {
        while self.waiting.is_empty()
            && let Some(block) = self.read()?
        {
            self.split(block)?;
        }
        Ok(self.waiting.front())
    }

    pub fn next_line(&mut self) -> Result<Option<Line>> {
        self.peek()?;
        Ok(self.waiting.pop_front())
    }

    /// The number of the next line, or of the last if there is none.
    pub fn number(&self) -> u64 {
        self.waiting.front().map_or(self.lines.read_so_far().max(1), |line| line.0)
    }

    /// More lines, or `None` at a title or at the end.
    pub fn next_part(&mut self) -> Result<Option<Part>> {
        if self.waiting.is_empty() {
            let Some(block) = self.read()? else { return Ok(None) };
            let bytes = block.bytes();
            let starts_line = |at: usize| {
                let before = bytes[..at].iter().rev().find(|byte| !b" \t".contains(byte));
                before.is_none_or(|byte| b"\r\n".contains(byte))
            };
            if !memchr::memchr_iter(b'\\', bytes).any(starts_line) {
                return Ok(Some(Part::Block(block)));
            }
            self.split(block)?;
        }
        let len = self.waiting.iter().position(is_title).unwrap_or(self.waiting.len());
        let is_at_title = len == 0 && !self.waiting.is_empty();
        Ok((!is_at_title).then(|| Part::Lines(self.waiting.drain(..len).collect())))
    }
}
