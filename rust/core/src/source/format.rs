//! Finds the query and the count in a line.

use encoding_rs::Encoding;
use serde::Deserialize;

use super::Skip;
use super::cells::{is_number, is_total, parse_count, unquote};
use crate::{Error, Result};

/// What each line of a text file holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// A query.
    #[default]
    Lines,
    /// A count, white space and a query, as from `uniq -c`.
    CountsFirst,
    /// A query, a tab and a count.
    CountsLast,
    /// The same in a file that was taken for a log by its first lines. If its last line may be a
    /// report's sum, that is an error.
    TsvLog,
}

/// How to read a text file.
#[derive(Clone, Copy)]
pub struct Layout {
    pub(super) format: Option<Format>,
    pub(super) encoding: &'static Encoding,
    pub(super) skips_bad_bytes: bool,
}

impl Default for Layout {
    fn default() -> Self {
        Self { format: None, encoding: encoding_rs::UTF_8, skips_bad_bytes: false }
    }
}

impl Layout {
    /// With no `format`, lines are queries, and a file that seems to hold counts is refused.
    /// `encoding` is a WHATWG label, and UTF-8 by default.
    pub fn new(format: Option<Format>, encoding: Option<&str>) -> Result<Self> {
        let find = |label: &str| {
            Encoding::for_label_no_replacement(label.as_bytes())
                .ok_or_else(|| Error::Option(format!("encoding {label:?} is not supported")))
        };
        Ok(Self {
            format,
            encoding: encoding.map_or(Ok(encoding_rs::UTF_8), find)?,
            ..Self::default()
        })
    }

    /// Leaves out the lines that are not valid text, which are otherwise an error.
    pub fn skip_bad_bytes(self, skips_bad_bytes: bool) -> Self {
        Self { skips_bad_bytes, ..self }
    }
}

/// One line or item of a source.
pub enum Row<'a> {
    Query(&'a str, u64),
    /// The text of a line that is no query.
    Skipped(&'a str, Skip),
}

impl Format {
    /// `room` holds a query that is not in the line as it stands. The file's `first_line` may
    /// be a header, which files joined by `cat` repeat.
    #[inline]
    pub(super) fn parse<'a>(
        self,
        line: &'a str,
        first_line: &str,
        room: &'a mut String,
    ) -> Result<Row<'a>, String> {
        if self == Self::Lines {
            Ok(Row::Query(line, 1))
        } else {
            self.parse_counted(line, first_line, room)
        }
    }

    fn parse_counted<'a>(
        self,
        line: &'a str,
        first_line: &str,
        room: &'a mut String,
    ) -> Result<Row<'a>, String> {
        let trimmed = line.trim_ascii();
        if trimmed.is_empty() {
            return Ok(Row::Query("", 1));
        }
        let (text, count) = if self == Self::CountsFirst {
            trimmed
                .split_once([' ', '\t'])
                .map_or(("", trimmed), |(count, text)| (text.trim_ascii(), count))
        } else {
            let missing = "expected a tab and a count after the query. For a file without counts, set format to \"lines\", and for quotes around line breaks, to \"csv\"";
            // A last tab comes before an empty count, or else before an empty column.
            let cells = line.trim_ascii_end().rsplit_once('\t').or_else(|| line.split_once('\t'));
            match cells {
                Some((text, count)) => (text, count.trim_ascii()),
                None if is_total(line) => (line, ""),
                None => return Err(missing.into()),
            }
        };
        if text.contains('\t') {
            return Err("expected a query and a count, but found more columns. For a table, or for quotes around tabs, set format to \"csv\"".into());
        }
        let is_table = self != Self::CountsFirst;
        let (text, count) = if is_table { unquote(text, count, room) } else { (text, count) };
        if is_table && is_total(text) {
            return Ok(Row::Skipped(text, Skip::Total));
        }
        match parse_count(count) {
            Ok(weight) => Ok(Row::Query(text, weight)),
            Err(_) if line == first_line && is_name(count) && !is_number(text.trim_ascii()) => {
                Ok(Row::Skipped(line, Skip::Header))
            }
            Err(cause) => Err(cause),
        }
    }

    /// What to say if these first lines of a file seem to hold more than queries.
    pub(super) fn doubt<'a>(lines: impl Iterator<Item = &'a str>) -> Option<&'static str> {
        let lines: Vec<_> = lines.filter(|line| !line.trim_ascii().is_empty()).take(100).collect();
        // The first line may be a header.
        let rows = lines.get(usize::from(lines.len() > 2)..).filter(|rows| !rows.is_empty())?;
        let first_number =
            |line: &&str| line.trim_ascii().split_once([' ', '\t'])?.0.parse::<u64>().ok();
        let has_columns = rows.iter().all(|line| line.trim_ascii().contains('\t'));
        let has_two_columns =
            has_columns && rows.iter().all(|line| line.trim_ascii().matches('\t').count() == 1);
        // `uniq -c` aligns its counts, and a ranking sorts them. "2024 tax forms" does neither.
        let is_counted = |numbers: Vec<u64>| {
            let is_aligned =
                |(line, number): (&&str, &u64)| line.starts_with(' ') || *number >= 1_000_000;
            let is_ranked = numbers.len() > 2
                && numbers.is_sorted_by(|a, b| a >= b)
                && numbers.first() != numbers.last();
            has_two_columns
                || !has_columns && (is_ranked || rows.iter().zip(&numbers).all(is_aligned))
        };
        if has_two_columns
            && rows
                .iter()
                .filter_map(|line| line.trim_ascii().rsplit('\t').next())
                .all(|cell| is_number(cell.trim_ascii()))
        {
            Some(
                "seems to have a count on each line. Set format to \"counts-last\" to use the counts",
            )
        } else if rows.iter().map(first_number).collect::<Option<_>>().is_some_and(is_counted) {
            Some(
                "seems to have a count on each line. Set format to \"counts-first\" to use the counts",
            )
        } else {
            table_doubt(&lines, has_columns)
        }
    }
}

/// What to say if these lines seem to be those of a table, whose first few may be titles.
fn table_doubt(lines: &[&str], has_columns: bool) -> Option<&'static str> {
    let most = |test: fn(&str) -> bool| {
        let found = lines.iter().filter(|line| test(line.trim_ascii())).count();
        found > 2 && 3 * found >= 2 * lines.len()
    };
    // In prose a space follows a comma.
    let has_cells = |line: &str| {
        let mut cells = line.split([',', ';']).skip(1).map(|cell| cell.trim_start_matches('"'));
        cells.any(|cell| cell.starts_with(char::is_alphanumeric))
    };
    if lines.iter().all(|line| line.starts_with("{\"") && line.trim_ascii_end().ends_with('}')) {
        Some("seems to hold JSON. Set format to \"jsonl\" to read it as a table")
    } else if has_columns || most(|line| line.contains('\t')) {
        Some("has columns. Set format to \"tsv\" to read it as a table")
    } else {
        most(has_cells)
            .then_some("seems to have columns. Set format to \"csv\" to read it as a table")
    }
}

/// Whether a cell could be a column's name, and is not a missing value.
fn is_name(cell: &str) -> bool {
    let is_missing =
        ["nan", "inf", "infinity", "n/a", "na", "null", "none"].contains(&&*cell.to_lowercase());
    cell.starts_with(char::is_alphabetic) && !is_missing
}
