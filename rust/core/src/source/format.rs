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
    #[inline]
    pub(super) fn parse(self, line: &str, is_first: bool) -> Result<Row<'_>, String> {
        if self == Self::Lines {
            Ok(Row::Query(line, 1))
        } else {
            self.parse_counted(line, is_first)
        }
    }

    fn parse_counted(self, line: &str, is_first: bool) -> Result<Row<'_>, String> {
        let trimmed = line.trim_ascii();
        if trimmed.is_empty() {
            return Ok(Row::Query("", 1));
        }
        let (text, count) = if self == Self::CountsFirst {
            trimmed.split_once([' ', '\t']).map_or(("", trimmed), |(count, text)| (text, count))
        } else {
            match line.trim_ascii_end().split_once('\t') {
                Some((text, count)) if !count.contains('\t') => (text, count.trim_ascii()),
                Some(_) => return Err("expected a query, a tab and a count, but found more columns".into()),
                None => return Err("expected a tab and a count after the query. For a file without counts, set format to \"lines\"".into()),
            }
        };
        match count.parse() {
            Ok(weight) => Ok(Row::Query(text, weight)),
            Err(_) if is_first && count.starts_with(char::is_alphabetic) && !is_number(text) => {
                Ok(Row::Header(line))
            }
            Err(_) if is_number(count) => {
                Err(format!("the count {} is above 2^64 - 1", excerpt(count)))
            }
            Err(_) => {
                Err(format!("the count {:?} is not a whole number of 0 or more", excerpt(count)))
            }
        }
    }

    /// The counted format that all these lines fit, which makes reading them as queries a mistake.
    pub(super) fn suspected<'a>(lines: impl Iterator<Item = &'a str>) -> Option<&'static str> {
        let lines: Vec<_> = lines.filter(|line| !line.trim_ascii().is_empty()).take(100).collect();
        // The first line may be a header.
        let rows = lines.get(usize::from(lines.len() > 2)..).filter(|rows| !rows.is_empty())?;
        let ends_with_count =
            |line: &&str| line.rsplit_once('\t').is_some_and(|(_, end)| is_number(end));
        let starts_with_count = |line: &&str| {
            // `uniq -c` aligns its counts, which "2024 tax forms" does not.
            let aligned = line
                .trim_ascii_start()
                .split_once(' ')
                .filter(|(count, _)| line.starts_with(' ') || count.len() >= 7);
            aligned.or(line.split_once('\t')).is_some_and(|(start, _)| is_number(start))
        };
        if rows.iter().all(ends_with_count) {
            Some("counts-last")
        } else {
            (rows.iter().all(starts_with_count)
                && rows.iter().any(|line| line.starts_with(' ') || line.contains('\t')))
            .then_some("counts-first")
        }
    }
}

fn is_number(text: &str) -> bool {
    let text = text.trim_ascii();
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
