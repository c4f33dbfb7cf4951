//! Turns the rows of a table into queries, and leaves out those that are none.

use serde::Deserialize;

use super::cells::{is_total, may_be_total, parse_count, unquote};
use super::{Batch, MAX_LINE, too_long};

/// More bare "Total" rows than this are queries, in a log that repeats.
const MAX_DOUBTFUL: usize = 16;

/// What a table may hold beside its queries.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TableRules {
    /// Rows may start with "Total:". A lone column has only queries.
    pub has_totals: bool,
    /// The table is a whole report, in which a bare "Total" may be the sum of the other rows.
    pub is_report: bool,
    /// The cells were split at tabs alone, and may still be in a spreadsheet's quotes.
    pub has_quotes: bool,
    /// The text, count and label cells of the header, which files joined by `cat` repeat.
    pub header: Option<[String; 3]>,
}

/// A row's count, as its column holds it.
pub enum Count<'a> {
    /// From a column of numbers.
    Number(u64),
    /// From a column of text.
    Cell(&'a str),
}

/// The cells of a row that matter.
pub struct Cells<'a> {
    /// The query.
    pub text: &'a str,
    /// Its count.
    pub count: Count<'a>,
    /// The first of the row's other cells, where a report labels its sums.
    pub label: &'a str,
    /// What is wrong with the row's shape, which a row of sums is forgiven.
    pub fault: Option<&'a str>,
}

/// Collects one table's queries into batches.
#[derive(Default)]
pub struct Table {
    rules: TableRules,
    batch: Batch,
    room: String,
    /// Bare "Total" rows, which wait for the sum of the others, and whether each is the sum of
    /// the rows since the one before.
    doubtful: Vec<(String, u64, bool)>,
    since_header: Sum,
    since_total: Sum,
}

/// Of some rows' counts.
#[derive(Default)]
struct Sum {
    rows: u64,
    counts: u128,
    /// A report's sum leaves these out, and here they count once.
    empty_counts: u128,
}

impl Sum {
    fn add(&mut self, weight: u64, has_no_count: bool) {
        self.rows += 1;
        self.counts += u128::from(weight);
        self.empty_counts += u128::from(has_no_count);
    }

    fn is(&self, weight: u64) -> bool {
        self.rows > 1 && [self.counts, self.counts - self.empty_counts].contains(&weight.into())
    }
}

impl Table {
    /// A table with no rows yet.
    pub fn new(rules: TableRules) -> Self {
        Self { rules, ..Self::default() }
    }

    /// Adds a row, or says what is wrong with it.
    #[inline]
    pub fn push(&mut self, Cells { text, count, label, fault }: Cells) -> Result<(), String> {
        let (rules, skipped) = (&self.rules, &mut self.batch.intake.skipped);
        let (cell, number) = match count {
            Count::Cell(cell) => (cell, None),
            Count::Number(number) => ("", Some(number)),
        };
        let is_header = |names: &[String; 3]| {
            names.iter().zip([text, cell, label]).all(|(name, cell)| name == cell.trim_ascii())
        };
        if rules.header.as_ref().is_some_and(is_header) {
            skipped.header += 1;
            self.end_report();
            return Ok(());
        }
        // Beside a label in another column, a report leaves the query out or writes "--".
        let label =
            if label.is_empty() || text.contains(char::is_alphanumeric) { text } else { label };
        let has_no_count = matches!(count, Count::Cell(""));
        let is_bare_total = rules.is_report && may_be_total(label);
        if rules.has_totals && is_total(label) || is_bare_total && has_no_count {
            skipped.total += 1;
            return Ok(());
        }
        if let Some(fault) = fault {
            return Err(fault.into());
        }
        let (text, cell) =
            if rules.has_quotes { unquote(text, cell, &mut self.room) } else { (text, cell) };
        let weight = number.map_or_else(|| parse_count(cell), Ok)?;
        if text.len() > MAX_LINE {
            return Err(too_long());
        }
        if is_bare_total && self.doubtful.len() < MAX_DOUBTFUL {
            let is_sum = std::mem::take(&mut self.since_total).is(weight);
            self.doubtful.push((text.into(), weight, is_sum));
            return Ok(());
        }
        if rules.is_report && !text.is_empty() {
            self.since_header.add(weight, has_no_count);
            self.since_total.add(weight, has_no_count);
        }
        self.batch.push(text, weight);
        Ok(())
    }

    /// Counts a row that was left out for its bytes.
    pub fn skip_bad_bytes(&mut self) {
        self.batch.intake.skipped.bad_bytes += 1;
    }

    /// The queries added since the last call.
    pub fn take(&mut self) -> Batch {
        std::mem::take(&mut self.batch)
    }

    /// The last queries, once every row has been added.
    pub fn finish(mut self) -> Batch {
        self.end_report();
        self.batch
    }

    fn end_report(&mut self) {
        let (all, rest) =
            (std::mem::take(&mut self.since_header), std::mem::take(&mut self.since_total));
        // Reports may be joined without their headers, and then each ends in its own sum.
        let are_all_sums = rest.rows == 0 && self.doubtful.iter().all(|&(.., is_sum)| is_sum);
        for (text, weight, _) in self.doubtful.drain(..) {
            if are_all_sums || all.is(weight) {
                self.batch.intake.skipped.total += 1;
            } else {
                self.batch.push(&text, weight);
            }
        }
    }
}
