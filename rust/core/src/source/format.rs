//! Finds the query and the count in a line.

use encoding_rs::Encoding;
use serde::Deserialize;

use crate::error::excerpt;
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
}

/// How to read a text file.
#[derive(Clone, Copy)]
pub struct Layout {
    pub(super) format: Option<Format>,
    pub(super) encoding: &'static Encoding,
}

impl Default for Layout {
    fn default() -> Self {
        Self { format: None, encoding: encoding_rs::UTF_8 }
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
        Ok(Self { format, encoding: encoding.map_or(Ok(encoding_rs::UTF_8), find)? })
    }
}

/// One line or item of a source.
pub enum Row<'a> {
    Query(&'a str, u64),
    /// The first line of a file of counts, when it names the columns.
    Header(&'a str),
}

impl Format {
    /// `room` holds a query that is not in the line as it stands.
    #[inline]
    pub(super) fn parse<'a>(
        self,
        line: &'a str,
        is_first: bool,
        room: &'a mut String,
    ) -> Result<Row<'a>, String> {
        if self == Self::Lines {
            Ok(Row::Query(line, 1))
        } else {
            self.parse_counted(line, is_first, room)
        }
    }

    fn parse_counted<'a>(
        self,
        line: &'a str,
        is_first: bool,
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
            let missing = "expected a tab and a count after the query. For a file without counts, set format to \"lines\"";
            line.trim_ascii_end()
                .rsplit_once('\t')
                .map(|(text, count)| (text, count.trim_ascii()))
                .ok_or(missing)?
        };
        if text.contains('\t') {
            return Err("expected a query and a count, but found more columns".into());
        }
        let (text, count) =
            if self == Self::CountsLast { unquote(text, count, room) } else { (text, count) };
        // A data frame with any missing value writes its counts as floats.
        match count.strip_suffix(".0").unwrap_or(count).parse() {
            Ok(weight) => Ok(Row::Query(text, weight)),
            Err(_) if is_first && is_name(count) && !is_number(text) => Ok(Row::Header(line)),
            Err(_) if is_number(count) => {
                Err(format!("the count {} is above 2^64 - 1", excerpt(count)))
            }
            Err(_) => {
                Err(format!("the count {:?} is not a whole number of 0 or more", excerpt(count)))
            }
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
            && rows.iter().all(|line| line.trim_ascii().rsplit('\t').next().is_some_and(is_number))
        {
            Some(
                "seems to have a count on each line. Set format to \"counts-last\" to use the counts",
            )
        } else if rows.iter().map(first_number).collect::<Option<_>>().is_some_and(is_counted) {
            Some(
                "seems to have a count on each line. Set format to \"counts-first\" to use the counts",
            )
        } else {
            has_columns
                .then_some("has columns that are not a query and a whole count. Keep only those")
        }
    }
}

/// Undoes a spreadsheet's quoting. Quotes around a phrase are also search syntax, so they go only
/// if the query has doubled quotes inside or the count is quoted too.
fn unquote<'a>(text: &'a str, count: &'a str, room: &'a mut String) -> (&'a str, &'a str) {
    let inside = |cell: &'a str| cell.strip_prefix('"')?.strip_suffix('"');
    let is_cell = |text: &&str| {
        text.split("\"\"").all(|part| !part.contains('"'))
            && (text.contains('"') || inside(count).is_some())
    };
    let Some(text) = inside(text).filter(is_cell) else { return (text, count) };
    *room = text.replace("\"\"", "\"");
    (room, inside(count).unwrap_or(count))
}

/// Whether a cell could be a column's name, and is not a missing value.
fn is_name(cell: &str) -> bool {
    let is_missing =
        ["nan", "inf", "infinity", "n/a", "na", "null", "none"].contains(&&*cell.to_lowercase());
    cell.starts_with(char::is_alphabetic) && !is_missing
}

fn is_number(text: &str) -> bool {
    let text = text.trim_ascii();
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
