//! What a table's cells mean, whoever split the row into them.

use std::borrow::Cow;

use crate::error::excerpt;

/// A point or a comma, or one of the spaces and apostrophes that locales put between thousands.
const GROUP_MARKS: [char; 8] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
/// Words that open a row of sums, and may also be queries.
const TOTAL_WORDS: [&str; 14] = [
    "Total",
    "TOTAL",
    "Totals",
    "Totale",
    "Totali",
    "Totaal",
    "Totalt",
    "Totales",
    "Totaux",
    "Итого",
    "ИТОГО",
    "Всего",
    "Gesamt",
    "Summe",
];
/// What pivot tables and reports call their sums, and nobody searches for with these capitals.
const TOTAL_PHRASES: [&str; 10] = [
    "Grand Total",
    "Grand total",
    "Total général",
    "Total general",
    "Total Geral",
    "Totale complessivo",
    "Gesamtergebnis",
    "Gesamtsumme",
    "Общий итог",
    "Итого и средние",
];
const TOTAL_INITIALS: [char; 6] = ['T', 'G', 'S', 'И', 'В', 'О'];

/// The number in a cell, which may group its digits in threes. An empty cell counts once.
#[inline]
pub fn parse_count(cell: &str) -> Result<u64, String> {
    cell.parse().or_else(|_| parse_spelled(cell.trim()))
}

fn parse_spelled(cell: &str) -> Result<u64, String> {
    if cell.is_empty() {
        return Ok(1);
    }
    // A data frame with any missing value writes its counts as floats. Groups go first, since
    // "2.000" is two thousand.
    let without_zeros = || {
        let at = cell.rfind(['.', ','])?;
        let (whole, mark, zeros) = (&cell[..at], &cell[at..=at], &cell[at + 1..]);
        let is_whole = is_number(zeros) && zeros.bytes().all(|digit| digit == b'0');
        digits(whole).filter(|_| is_whole && !whole.contains(mark))
    };
    if let Some(digits) = digits(cell).or_else(without_zeros) {
        return digits
            .parse()
            .map_err(|_| format!("the count {} is above 2^64 - 1", excerpt(cell)));
    }
    // R and Excel write 1e+05.
    let float = cell.parse().ok().filter(|_| cell.contains(['e', 'E']));
    float
        .and_then(whole_count)
        .ok_or_else(|| format!("the count {:?} is not a whole number of 0 or more", excerpt(cell)))
}

/// The digits of a number, without the marks between its groups.
fn digits(cell: &str) -> Option<Cow<'_, str>> {
    let Some(mark) = cell.chars().find(|mark| GROUP_MARKS.contains(mark)) else {
        return is_number(cell).then_some(cell.into());
    };
    let mut groups = cell.split(mark);
    let first = groups.next().filter(|first| first.len() <= 3 && !first.starts_with('0'))?;
    (is_number(first) && groups.all(|group| group.len() == 3 && is_number(group)))
        .then(|| cell.replace(mark, "").into())
}

/// The count that a float stands for, if it is whole and in range.
pub fn whole_count(count: f64) -> Option<u64> {
    (count.fract() == 0.0 && (0.0..u64::MAX as f64).contains(&count)).then_some(count as u64)
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a cell opens a report's row of sums, as "Total: Account" does. The capital and the
/// punctuation tell it from queries such as "total war" and "Total-Gym".
#[inline]
pub fn is_total(cell: &str) -> bool {
    let is_marked = |rest: &str| {
        rest.trim_start().starts_with(':')
            || [" (", " - ", " – ", " — "].iter().any(|mark| rest.starts_with(mark))
    };
    after(&TOTAL_WORDS, cell).any(is_marked)
        || after(&TOTAL_PHRASES, cell).any(|rest| rest.trim().is_empty() || is_marked(rest))
}

/// Whether a cell is a bare "Total", which only its count can tell from a query.
#[inline]
pub fn may_be_total(cell: &str) -> bool {
    after(&TOTAL_WORDS, cell).any(|rest| rest.trim().is_empty())
}

#[inline]
fn after<'a>(labels: &'a [&str], cell: &'a str) -> impl Iterator<Item = &'a str> {
    let cell = cell.trim_ascii_start();
    let labels = if cell.starts_with(TOTAL_INITIALS) { labels } else { &[] };
    labels.iter().filter_map(move |label| cell.strip_prefix(label))
}

/// Undoes a writer's quoting in a tab-separated row. Quotes around a phrase are also search
/// syntax, so they go only if a writer had cause to add them, or the count is quoted too.
#[inline]
pub fn unquote<'a>(text: &'a str, count: &'a str, room: &'a mut String) -> (&'a str, &'a str) {
    let inside = |cell: &'a str| cell.strip_prefix('"')?.strip_suffix('"');
    let bare_count = inside(count);
    let count = bare_count.unwrap_or(count);
    let Some(bare) = inside(text) else { return (text, count) };
    // DuckDB quotes a cell that has a `#`, which might be taken for a comment.
    let has_cause = bare.is_empty() || bare.contains(['"', '\t', '#']) || bare_count.is_some();
    let escapes_all = |escape: &&str| bare.split(escape).all(|part| !part.contains('"'));
    match ["\"\"", "\\\""].into_iter().find(escapes_all) {
        Some(escape) if has_cause => {
            *room = bare.replace(escape, "\"");
            (room, count)
        }
        _ => (text, count),
    }
}
