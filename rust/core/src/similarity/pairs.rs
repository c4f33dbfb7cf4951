//! Counts the pairs one word's row at a time, so that no pair is held more than once.

use std::ops::Range;

use super::{Passages, Term, Window, check_room};
use crate::parallel::{self, Emit};
use crate::sort::{Counter, Groups};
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
    /// By term, each run and cell that has it.
    places: Groups<(u32, u32)>,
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

        let uses =
            (0..).zip(&runs).flat_map(|(run, (range, _))| range.clone().map(move |at| (run, at)));
        let uses = uses.map(|(run, at)| (cells[at as usize].term.index(), (run, at)));
        let places = Groups::new(terms, uses.filter(|&(term, _)| term < terms), job)?;
        let reach = match passages.window {
            Window::Words(words) => words,
            Window::Query => MAX_QUERY_WORDS,
        };
        Ok(Self { reach, cells, runs, places, bytes: passages.bytes() })
    }

    /// The pairs that were seen at least `least` times, with their counts if `with_counts`.
    pub fn pairs(&self, least: u64, with_counts: bool, job: &Job) -> Result<Table> {
        let (terms, mut table) = (self.places.len(), Table::new());
        job.begin("counting pairs", "words", Some(self.places.total() as u64));
        parallel::in_order(
            job.threads(),
            4 * job.threads(),
            (0..terms).step_by(PART),
            || Counter::new(terms),
            |counter, first, emit: Emit<Table>| {
                let mut part = Table::new();
                for term in first..terms.min(first + PART) {
                    self.add_row(term, counter, job)?;
                    for (other, count) in counter.drain().filter(|&(_, count)| count >= least) {
                        part.columns.push(Term(other));
                        part.values.extend(with_counts.then_some(count as f64));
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

    /// Counts a term's pairs, in whole numbers so that the order of the runs cannot matter.
    fn add_row(&self, term: usize, counter: &mut Counter, job: &Job) -> Result<()> {
        let places = self.places.get(term);
        for &(run, at) in places {
            let ((range, weight), at) = (&self.runs[run as usize], at as usize);
            let weight = weight.saturating_mul(self.cells[at].times.into());
            let first = at.saturating_sub(self.reach).max(range.start as usize);
            let end = (at + self.reach + 1).min(range.end as usize);
            for (place, other) in (first..).zip(&self.cells[first..end]) {
                let count = weight.saturating_mul((other.times - u32::from(place == at)).into());
                if count > 0 && other.term != Term::NONE {
                    counter.add(other.term.0, count);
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
