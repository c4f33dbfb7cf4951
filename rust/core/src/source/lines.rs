//! Cuts a stream of UTF-8 into blocks of whole lines, and a block into its lines.

use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use memchr::{memchr, memchr_iter, memrchr2};

use super::cells::is_total;
use super::decode::{Bytes, decode};
use super::{Format, Layout, MAX_LINE, Row, Skip, may_be_total, too_long};
use crate::text::{BYTE_ORDER_MARK, Span, TextBuffer, as_text, line_ends};
use crate::{Error, Result};

/// Small enough to stay in the second-level cache while it is parsed.
const BLOCK: usize = 256 << 10;
/// Stands for a line that is skipped for its bytes. No valid line holds a NUL.
const BAD_LINE: &str = "\0";

#[derive(Default)]
struct Origin {
    name: String,
    layout: Layout,
    /// Queries from Python may hold a NUL. In any other file it means a wrong encoding.
    is_counts: bool,
    /// Set before any block is parsed.
    first_line: OnceLock<String>,
}

impl Origin {
    fn error(&self, number: u64, cause: String) -> Error {
        Error::Line { place: format!("{}, line", self.name), number, cause }
    }

    /// The system's errors have a code, and a decompressor's do not.
    fn read_error(&self, error: io::Error) -> Error {
        match error.raw_os_error() {
            Some(_) => Error::io("cannot read", Path::new(&self.name))(error),
            None => Error::Input(format!("{} is damaged or cut short: {error}", self.name)),
        }
    }
}

/// The lines of a text file. LF, CRLF and CR each end one, and so does the end of the file.
pub struct Lines {
    origin: Arc<Origin>,
    bytes: Bytes,
    /// The start of a line whose end has not been read.
    carry: Vec<u8>,
    lines_read: u64,
    /// Whether the last row so far that is no labelled sum is a bare "Total" and its count.
    may_end_in_sum: bool,
}

impl Lines {
    /// Reads a plain or compressed file. `name` is for messages.
    pub fn new(name: String, bytes: Box<dyn Read + Send>, layout: Layout) -> Result<Self> {
        let mut origin = Origin { name, layout, ..Origin::default() };
        let (bytes, encoding) =
            decode(bytes, layout.encoding).map_err(|error| origin.read_error(error))?;
        origin.layout.encoding = encoding;
        Ok(Self::start(origin, bytes))
    }

    /// Reads the text of a counts file.
    pub(crate) fn of_counts(name: String, bytes: Bytes) -> Self {
        let layout = Layout { format: Some(Format::CountsFirst), ..Layout::default() };
        Self::start(Origin { name, layout, is_counts: true, ..Origin::default() }, bytes)
    }

    fn start(origin: Origin, bytes: Bytes) -> Self {
        Self {
            origin: Arc::new(origin),
            bytes,
            carry: Vec::new(),
            lines_read: 0,
            may_end_in_sum: false,
        }
    }

    /// The queries and counts of the next lines, or `None` at the end. A line that is skipped
    /// is empty, with a count of zero.
    pub fn next_rows(&mut self) -> Result<Option<Vec<(String, u64)>>> {
        let (mut block, mut rows) = (Block::default(), Vec::new());
        if !self.read(&mut block)? {
            return Ok(None);
        }
        block.for_each(|row| {
            match row {
                Row::Query(text, count) => rows.push((text.into(), count)),
                Row::Skipped(..) => rows.push((String::new(), 0)),
            }
            Ok(())
        })?;
        Ok(Some(rows))
    }

    pub(crate) fn read_so_far(&self) -> u64 {
        self.lines_read
    }

    /// Returns as soon as it has a whole line, so that a pipe is answered without delay.
    pub(crate) fn read(&mut self, block: &mut Block) -> Result<bool> {
        let text = &mut block.text;
        text.truncate(0);
        text.push(&self.carry);
        let end = loop {
            let start = text.len();
            let read = match self.bytes.read(text.grow(BLOCK)) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => None,
                result => Some(result.map_err(|error| self.origin.read_error(error))?),
            };
            text.truncate(start + read.unwrap_or(0));
            let bytes = text.bytes();
            // A last CR may be half of a CRLF.
            let settled = bytes.strip_suffix(b"\r").unwrap_or(bytes);
            let from = start.saturating_sub(1);
            match memrchr2(b'\n', b'\r', &settled[from..]) {
                _ if read == Some(0) => break bytes.len(),
                Some(last) => break from + last + 1,
                None if settled.len() > MAX_LINE => {
                    return Err(self.origin.error(self.lines_read + 1, too_long()));
                }
                None => {}
            }
        };
        self.carry.clear();
        self.carry.extend_from_slice(&text.bytes()[end..]);
        text.truncate(end);
        self.origin.first_line.get_or_init(|| {
            let line = text.bytes().split(|byte| matches!(byte, b'\n' | b'\r')).next();
            let line = String::from_utf8_lossy(line.unwrap_or_default());
            line.trim_start_matches(BYTE_ORDER_MARK).into()
        });
        (block.origin, block.first_line) = (self.origin.clone(), self.lines_read + 1);
        self.lines_read += count_line_ends(text.bytes());
        if self.origin.layout.format == Some(Format::TsvLog) {
            self.check_end(block.bytes())?;
        }
        Ok(end > 0)
    }

    /// Takes each block, and then an empty one.
    fn check_end(&mut self, block: &[u8]) -> Result<()> {
        let lines =
            block.rsplit(|byte| b"\r\n".contains(byte)).filter(|it| !it.trim_ascii().is_empty());
        let mut texts =
            lines.map(|line| as_text(line.split(|&byte| byte == b'\t').next().unwrap_or(line)));
        if let Some(last) = texts.find(|text| !is_total(text)) {
            self.may_end_in_sum = may_be_total(&last);
        }
        if block.is_empty() && self.may_end_in_sum {
            return Err(Error::Input(format!(
                "{} ends in a row that may be its total. Set format to \"csv\" to leave out such a sum, or to \"counts-last\" if it is a query",
                self.origin.name
            )));
        }
        Ok(())
    }
}

fn is_text(bytes: &[u8]) -> bool {
    simdutf8::basic::from_utf8(bytes).is_ok() && memchr(0, bytes).is_none()
}

/// What to say of a file that starts with these bytes, if no encoding would make it text.
fn other_format(bytes: &[u8]) -> Option<&'static str> {
    let cause = match bytes {
        [b'P', b'A', b'R', b'1', ..] => "this is Parquet: set format to \"parquet\"",
        [b'P', b'K', 3, 4, ..] => "this is a zip archive: unpack it, or save a workbook as CSV",
        [b'A', b'R', b'R', b'O', b'W', b'1', ..] | [b'F', b'E', b'A', b'1', ..] => {
            "this is a Feather (Arrow) file: save it as Parquet, or pass it as a data frame"
        }
        _ if bytes.get(257..262) == Some(b"ustar") => "this is a tar archive: unpack it",
        _ => return None,
    };
    // Text may start with the same letters, but would have no NUL.
    memchr(0, bytes).map(|_| cause)
}

fn count_line_ends(bytes: &[u8]) -> u64 {
    let lone_returns = memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}

/// Whole lines, not yet checked.
#[derive(Default)]
pub struct Block {
    origin: Arc<Origin>,
    first_line: u64,
    text: TextBuffer,
    ends: Vec<u32>,
}

impl Block {
    pub fn first_line(&self) -> u64 {
        self.first_line
    }

    pub fn bytes(&self) -> &[u8] {
        self.text.bytes()
    }

    #[inline]
    pub fn for_each(&mut self, mut each: impl FnMut(Row) -> Result<(), String>) -> Result<()> {
        let skips_bad_bytes = self.origin.layout.skips_bad_bytes;
        if self.first_line == 1
            && let Some(cause) = other_format(self.text.bytes())
        {
            return Err(self.origin.error(1, cause.into()));
        }
        if skips_bad_bytes && !is_text(self.text.bytes()) {
            self.mark_bad_lines();
        }
        line_ends(self.text.get(Span::new(0, self.text.len())), &mut self.ends);
        let text = self.checked()?;
        let format = self.format(text)?;
        let (mut start, mut number, mut room) = (0, self.first_line, String::new());
        let first_line = self.origin.first_line.get().map_or("", String::as_str);
        let unended = (!text.ends_with(['\n', '\r'])).then_some(text.len());
        for end in self.ends.iter().map(|&end| end as usize).chain(unended) {
            if end < start {
                continue;
            }
            // Files joined by `cat` keep their byte order marks.
            let line = text[start..end].trim_start_matches(BYTE_ORDER_MARK);
            let row = if line.len() > MAX_LINE {
                Err(too_long())
            } else if skips_bad_bytes && line == BAD_LINE {
                Ok(Row::Skipped("", Skip::BadBytes))
            } else {
                format.parse(line, first_line, &mut room)
            };
            row.and_then(&mut each).map_err(|cause| self.origin.error(number, cause))?;
            start = end + 1 + usize::from(text.as_bytes()[end..].starts_with(b"\r\n"));
            number += 1;
        }
        Ok(())
    }

    #[cold]
    fn mark_bad_lines(&mut self) {
        let is_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        for line in std::mem::take(&mut self.text).bytes().split_inclusive(is_end) {
            if is_text(line) {
                self.text.push(line);
            } else {
                self.text.push(BAD_LINE.as_bytes());
                self.text.push(&[line.last().copied().filter(is_end).unwrap_or(b'\n')]);
            }
        }
    }

    fn checked(&self) -> Result<&str> {
        let (bytes, encoding) = (self.text.bytes(), self.origin.layout.encoding);
        let checked = simdutf8::compat::from_utf8(bytes).map_err(|error| error.valid_up_to());
        let nul = memchr(0, &bytes[..checked.err().unwrap_or(bytes.len())]);
        let allows_nul = self.origin.is_counts || self.origin.layout.skips_bad_bytes;
        let (at, found) = match (nul.filter(|_| !allows_nul), checked) {
            (None, Ok(text)) => return Ok(text),
            (Some(at), _) => (at, "a NUL byte".into()),
            (_, Err(at)) if encoding == encoding_rs::UTF_8 => {
                (at, format!("the byte {:#04x}", bytes[at]))
            }
            (_, Err(at)) => (at, "a byte".into()),
        };
        let cause = format!(
            "{found} is not valid {} text. If the file is text, set encoding to the one it was saved in. To leave such lines out, set skip_bad_bytes",
            encoding.name()
        );
        Err(self.origin.error(self.first_line + count_line_ends(&bytes[..at]), cause))
    }

    fn format(&self, text: &str) -> Result<Format> {
        let Origin { name, layout, .. } = &*self.origin;
        let lines = text.trim_start_matches(BYTE_ORDER_MARK).split(['\n', '\r']);
        if layout.format.is_none()
            && self.first_line == 1
            && let Some(doubt) = Format::doubt(lines.filter(|line| *line != BAD_LINE))
        {
            return Err(Error::Input(format!(
                "{name} {doubt}, or set format to \"lines\" if each whole line is a query"
            )));
        }
        Ok(layout.format.unwrap_or_default())
    }
}
