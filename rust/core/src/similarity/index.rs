//! Each word's contexts, weighed for one measure.

use serde::Deserialize;

use super::pairs::Concordance;
use super::search::Scratch;
use super::terms::Terms;
use super::{Passages, Table, Term};
use crate::parallel::Spares;
use crate::{Error, Job, Result};

/// How two words' contexts are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Measure {
    /// The contexts that both have, over those that either has.
    Jaccard,
    /// The cosine of their positive pointwise mutual information (Bullinaria and Levy, 2007).
    Cosine,
}

/// The settings of [`Index::new`].
#[derive(Clone, Copy, Debug)]
pub struct IndexOptions {
    /// How words are compared.
    pub measure: Measure,
    /// A word that is rarer, once folded, is neither a neighbour nor a context.
    pub min_count: u64,
    /// Two words that were together less often are not each other's contexts.
    pub min_pair_count: u64,
}

/// An inverted index of contexts. It takes 4 bytes for each context of each word, or 12 for cosine.
pub struct Index {
    terms: Terms,
    pub(super) measure: Measure,
    pub(super) table: Table,
    /// By term: the number of its contexts, or for cosine the length of its vector.
    pub(super) sizes: Vec<f64>,
    pub(super) scratch: Spares<Scratch>,
}

impl Index {
    /// `folds` gives the name that each of [`Passages::words`] is counted under.
    pub fn new(
        passages: &Passages,
        folds: Option<&[String]>,
        options: IndexOptions,
        job: &Job,
    ) -> Result<Self> {
        let IndexOptions { measure, min_count, min_pair_count } = options;
        let folds = folds.unwrap_or(passages.words());
        if folds.len() != passages.words().len() {
            return Err(Error::Option("there must be one fold for each word".into()));
        }
        let terms = Terms::new(folds, &passages.counts, min_count, job)?;
        let term_of =
            Vec::from_iter(folds.iter().zip(&passages.counts).map(|(fold, &count)| {
                terms.find(fold).filter(|_| count > 0).unwrap_or(Term::NONE)
            }));
        let is_weighed = measure == Measure::Cosine;
        let mut table = Concordance::new(passages, &term_of, terms.names.len(), job)?.pairs(
            min_pair_count,
            is_weighed,
            job,
        )?;
        if is_weighed {
            weigh(&mut table, job)?;
        }
        table.columns.shrink_to_fit();
        table.values.shrink_to_fit();
        let sizes = Vec::from_iter(table.rows().map(|row| match measure {
            Measure::Jaccard => row.len() as f64,
            Measure::Cosine => table.values[row].iter().map(|it| it * it).sum::<f64>().sqrt(),
        }));
        Ok(Self { terms, measure, table, sizes, scratch: Spares::default() })
    }

    /// The name of each term.
    pub fn words(&self) -> &[String] {
        &self.terms.names
    }

    /// The term that has exactly this name.
    pub fn find(&self, name: &str) -> Option<Term> {
        self.terms.find(name)
    }

    /// The contexts of every term. It is symmetric, and has values only for cosine.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// A term's contexts, the commonest words first.
    #[inline]
    pub fn contexts(&self, term: Term) -> &[Term] {
        &self.table.columns[self.table.row(term)]
    }
}

/// Turns counts into bits of mutual information, and keeps the positive ones.
fn weigh(table: &mut Table, job: &Job) -> Result<()> {
    let totals = Vec::from_iter(table.rows().map(|row| table.values[row].iter().sum::<f64>()));
    let total: f64 = totals.iter().sum();
    let (mut start, mut kept) = (0, 0);
    for (own, end) in totals.iter().zip(&mut table.starts[1..]) {
        for at in start..*end {
            let other = table.columns[at];
            let ratio = table.values[at] * total / (own * totals[other.index()]);
            if ratio > 1.0 {
                (table.columns[kept], table.values[kept]) = (other, ratio.log2());
                kept += 1;
            }
        }
        start = std::mem::replace(end, kept);
        job.check()?;
    }
    table.columns.truncate(kept);
    table.values.truncate(kept);
    Ok(())
}
