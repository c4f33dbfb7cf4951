//! Writes a source as plain text, for a parser that knows no compression or encodings.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use super::{Chunk, Reader, Row, Skipped, Source};
use crate::{Error, Job, Result};

/// Writes the queries of `sources` to `path` as UTF-8, each ended by LF. A line that is skipped
/// comes out empty, so that the others keep their numbers.
pub fn copy_text(sources: Vec<Source>, path: &Path, job: &Job) -> Result<Skipped> {
    let folder = job.temp_dir();
    let fail = || Error::io("cannot write a temporary file in", &folder);
    let mut file = BufWriter::new(File::create(path).map_err(fail())?);
    let reader = Reader::new(sources, "decoding", job)?;
    let (mut chunk, mut lines, mut skipped) = (Chunk::default(), Vec::new(), Skipped::default());
    while reader.read(&mut chunk)? {
        lines.clear();
        chunk.for_each(|row| {
            match row {
                Row::Query(text, _) => lines.extend_from_slice(text.as_bytes()),
                Row::Skipped(_, skip) => skipped.note(skip),
            }
            lines.push(b'\n');
            Ok(())
        })?;
        file.write_all(&lines).map_err(fail())?;
    }
    file.flush().map_err(fail())?;
    Ok(skipped)
}
