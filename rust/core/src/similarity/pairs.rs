//! Counts the pairs one word's row at a time, so that no pair is held more than once.

use std::ops::Range;

use super::{Passages, Term, Window, check_room};
use crate::parallel::{self, Emit};
use crate::{Error, Job, Result};

/// The different words of one query, under [`Window::Query`]. Its pairs are the square of this.
const MAX_QUERY_WORDS: usize = 10_000;
/// The rows that a thread takes at a time.
const PART: usize = 64;

/// A square sparse matrix, as compressed rows. The columns of a row ascend.
#[derive(Debug)]
pub struct Table {
    /// Where each row starts, and where the last ends.
    pub starts: Vec<usize>,
    /// The column of each entry.
    pub columns: Vec<Term>,
    /// The value of each entry. Empty where only the columns matter.
    pub values: Vec<f64>,
}

impl Table {
    fn new() -> Self {
        Self { starts: vec![0], columns: Vec::new(), values: Vec::new() }
    }

    #[inline]
    pub(super) fn row(&self, term: Term) -> Range<usize> {
        self.starts[term.index()]..self.starts[term.index() + 1]
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        self.starts.windows(2).map(|ends| ends[0]..ends[1])
    }

    fn append(&mut self, other: &Self) {
        self.starts.extend(other.starts[1..].iter().map(|end| self.columns.len() + end));
        self.columns.extend(&other.columns);
        self.values.extend(&other.values);
    }
}

/// A term in a run. Where order does not matter, one cell stands for all its repeats.
#[derive(Clone, Copy)]
struct Cell {
    term: Term,
    times: u32,
}

/// The folded text, and where in it each term stands.
pub(super) struct Concordance {
    reach: usize,
    cells: Vec<Cell>,
    /// The cells and the weight of each run.
    runs: Vec<(Range<u32>, u64)>,
    /// By term, where its `places` start.
    starts: Vec<usize>,
    /// A run and a cell.
    places: Vec<(u32, u32)>,
    bytes: usize,
}

impl Concordance {
    /// `term_of` gives each word of the passages one of `terms` terms, or none.
    pub fn new(passages: &Passages, term_of: &[Term], terms: usize, job: &Job) -> Result<Self> {
        let (mut cells, mut runs, mut bag) = (Vec::new(), Vec::new(), Vec::new());
        for (words, weight) in passages.runs() {
            let (start, run) = (cells.len(), words.iter().map(|&word| term_of[word as usize]));
            if passages.window == Window::Query {
                bag.clear();
                bag.extend(run.filter(|&term| term != Term::NONE));
                bag.sort_unstable();
                let cell = |same: &[Term]| Cell { term: same[0], times: same.len() as u32 };
                cells.extend(bag.chunk_by(Term::eq).map(cell));
                check_query(cells.len() - start)?;
            } else {
                cells.extend(run.map(|term| Cell { term, times: 1 }));
            }
            runs.push((start as u32..cells.len() as u32, weight));
            job.check()?;
        }

        // A counting sort. Filling each term's places from their end leaves its start behind.
        let mut starts = vec![0; terms + 1];
        for cell in cells.iter().filter(|cell| cell.term != Term::NONE) {
            starts[cell.term.index()] += 1;
        }
        (1..=terms).for_each(|term| starts[term] += starts[term - 1]);
        let mut places = vec![(0, 0); starts[terms]];
        for (run, (range, _)) in runs.iter().enumerate().rev() {
            for at in range.clone() {
                if let Some(start) = starts.get_mut(cells[at as usize].term.index()) {
                    *start -= 1;
                    places[*start] = (run as u32, at);
                }
            }
            job.check()?;
        }
        let reach = match passages.window {
            Window::Words(words) => words,
            Window::Query => MAX_QUERY_WORDS,
        };
        Ok(Self { reach, cells, runs, starts, places, bytes: passages.bytes() })
    }

    /// The pairs that were seen at least `least` times, with their counts if `with_counts`.
    pub fn pairs(&self, least: u64, with_counts: bool, job: &Job) -> Result<Table> {
        let (terms, mut table) = (self.starts.len() - 1, Table::new());
        job.begin("counting pairs", "words", Some(self.places.len() as u64));
        parallel::in_order(
            job.threads(),
            4 * job.threads(),
            (0..terms).step_by(PART),
            || (vec![0; terms], Vec::new()),
            |(sums, seen), first, emit: Emit<Table>| {
                let mut part = Table::new();
                for term in first..terms.min(first + PART) {
                    self.add_row(term, sums, seen, job)?;
                    seen.sort_unstable();
                    for other in seen.drain(..) {
                        let count = std::mem::take(&mut sums[other.index()]);
                        if count >= least {
                            part.columns.push(other);
                            part.values.extend(with_counts.then_some(count as f64));
                        }
                    }
                    part.starts.push(part.columns.len());
                }
                emit(part)
            },
            |part| {
                table.append(&part);
                let held = size_of_val(&table.columns[..]) + size_of_val(&table.values[..]);
                check_room(self.bytes + held, job)
            },
        )?;
        Ok(table)
    }

    /// Adds a term's pairs to `sums`, and lists in `seen` the sums that left zero.
    ///
    /// The sums are whole numbers, so that they do not depend on the order of the runs.
    fn add_row(
        &self,
        term: usize,
        sums: &mut [u64],
        seen: &mut Vec<Term>,
        job: &Job,
    ) -> Result<()> {
        let places = &self.places[self.starts[term]..self.starts[term + 1]];
        for &(run, at) in places {
            let ((range, weight), at) = (&self.runs[run as usize], at as usize);
            let weight = weight.saturating_mul(self.cells[at].times.into());
            let first = at.saturating_sub(self.reach).max(range.start as usize);
            let end = (at + self.reach + 1).min(range.end as usize);
            for (place, other) in (first..).zip(&self.cells[first..end]) {
                let count = weight.saturating_mul((other.times - u32::from(place == at)).into());
                if let Some(sum) = sums.get_mut(other.term.index()).filter(|_| count > 0) {
                    if *sum == 0 {
                        seen.push(other.term);
                    }
                    *sum = sum.saturating_add(count);
                }
            }
            job.check()?;
        }
        job.advance(places.len())
    }
}

fn check_query(words: usize) -> Result<()> {
    if words <= MAX_QUERY_WORDS {
        return Ok(());
    }
    Err(Error::Limit(format!(
        "a query has {words} different words, and a window of \"query\" takes up to {MAX_QUERY_WORDS}: use a window of a few words, or a higher min_count"
    )))
}
