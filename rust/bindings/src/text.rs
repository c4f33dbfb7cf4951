//! Gives Python the engine's reading of text files, for the tables that DuckDB parses.

use std::fs::File;
use std::path::PathBuf;

use pyo3::prelude::*;

use crate::convert::raise;
use crate::pipe::{LayoutSpec, SourceSpec, sources};
use crate::task::{Job, Task};

/// Writes the sources to `path` as UTF-8 with LF. Its result is the number of lines skipped.
#[pyfunction]
pub fn copy_text(path: PathBuf, specs: Vec<SourceSpec>, job: &Job) -> PyResult<Task> {
    let sources = sources(specs)?;
    Task::spawn(job, move |job, _| Ok(ngramx::copy_text(sources, &path, job)?.bad_bytes))
}

/// A file's first lines, as far as the one that passes `size` bytes.
#[pyfunction]
pub fn first_lines(path: PathBuf, layout: LayoutSpec, size: usize) -> PyResult<Vec<String>> {
    let fail =
        |source| raise(ngramx::Error::Io { action: "cannot read", path: path.clone(), source });
    let (file, name) = (File::open(&path).map_err(fail)?, path.display().to_string());
    let mut lines = ngramx::Lines::new(name, Box::new(file), layout.parse()?).map_err(raise)?;
    let (mut first, mut bytes) = (Vec::new(), 0);
    while let Some(rows) = lines.next_rows().map_err(raise)? {
        for (line, _) in rows {
            bytes += line.len() + 1;
            first.push(line);
            if bytes > size {
                return Ok(first);
            }
        }
    }
    Ok(first)
}

/// Whether a cell holds a count.
#[pyfunction]
pub fn count_in(cell: &str) -> Option<u64> {
    ngramx::parse_count(cell).ok().filter(|_| !cell.trim().is_empty())
}

#[pyfunction]
pub fn may_be_total(cell: &str) -> bool {
    ngramx::may_be_total(cell)
}

#[pyfunction]
pub fn parser_memory(job: &Job) -> usize {
    ngramx::parser_memory(&job.0)
}

#[pyfunction]
pub fn temp_dir(job: &Job) -> PathBuf {
    job.0.temp_dir()
}
