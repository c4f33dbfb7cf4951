//! What reading found beside the queries.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// Which columns were read, and what was left out. It does not depend on the sources' order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Intake {
    /// Each different choice that was made among a table's columns.
    pub columns: BTreeSet<Columns>,
    /// What was read and is no query.
    pub skipped: Skipped,
}

/// The names of the columns that were read from a table.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Columns {
    /// Of the queries.
    pub text: String,
    /// `None` if each row counted once.
    pub count: Option<String>,
}

/// What was read and is no query.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Skipped {
    /// Lines with no words, by their counts.
    pub empty: u64,
    /// Lines whose count is zero.
    pub zero_count: u64,
    /// Lines that name the columns.
    pub header: u64,
    /// Lines above a header.
    pub title: u64,
    /// Rows of sums.
    pub total: u64,
    /// Lines with bytes that are not valid text.
    pub bad_bytes: u64,
}

/// Why a line is no query, whatever its words.
#[derive(Clone, Copy)]
pub enum Skip {
    Header,
    Total,
    BadBytes,
}

impl Intake {
    pub(crate) fn add(&mut self, other: &Self) {
        self.columns.extend(other.columns.iter().cloned());
        self.skipped.add(other.skipped);
    }
}

impl Skipped {
    pub(crate) fn add(&mut self, other: Self) {
        let Self { empty, zero_count, header, title, total, bad_bytes } = other;
        self.empty = self.empty.saturating_add(empty);
        self.zero_count = self.zero_count.saturating_add(zero_count);
        self.header = self.header.saturating_add(header);
        self.title = self.title.saturating_add(title);
        self.total = self.total.saturating_add(total);
        self.bad_bytes = self.bad_bytes.saturating_add(bad_bytes);
    }

    pub(crate) fn note(&mut self, skip: Skip) {
        *match skip {
            Skip::Header => &mut self.header,
            Skip::Total => &mut self.total,
            Skip::BadBytes => &mut self.bad_bytes,
        } += 1;
    }
}
