//! Counts the words, characters and lengths of a log in one pass.

use std::collections::{BTreeMap, HashMap};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::ranking::{Commonest, ranked};
use crate::count::check_total;
use crate::text::UNK;
use crate::{Counts, Error, Job, Result};

/// A log's frequencies. A query with a count of 3 is three copies.
#[derive(Debug, Serialize)]
pub struct Census {
    /// Every word and its count, the commonest first.
    pub words: Vec<(String, u64)>,
    /// The same for the characters of those words.
    pub characters: Vec<(char, u64)>,
    /// The commonest whole queries.
    pub queries: Vec<(String, u64)>,
    /// Each length in words, and the queries that have it.
    pub lengths: Vec<(usize, u64)>,
    /// Each number of queries, and how many words occur in exactly so many.
    pub spectrum: Vec<(u64, u64)>,
}

#[derive(Default)]
struct Uses {
    count: u64,
    queries: u64,
    /// Tells a word's repeat within a query from its use in another.
    last_query: u64,
}

/// Keeps the `k` commonest whole queries. The vocabulary is held in memory.
pub fn census(counts: &Counts, k: usize, job: &Job) -> Result<Census> {
    // The standard hasher is keyed, so that nobody can submit words that collide.
    let mut words = HashMap::<String, Uses>::new();
    let (mut lengths, mut commonest) = (BTreeMap::new(), Commonest::new(k, 1));
    let (mut number, mut total) = (0, 0u64);
    counts.for_each("counting words", job, |text, count| {
        number += 1;
        let mut length = 0;
        for word in text.split(' ') {
            let uses = match words.get_mut(word) {
                Some(uses) => uses,
                None => words.entry(word.into()).or_default(),
            };
            uses.count = uses.count.saturating_add(count);
            if std::mem::replace(&mut uses.last_query, number) != number {
                uses.queries += count;
            }
            length += 1;
        }
        *lengths.entry(length).or_default() += count;
        // Bytes outnumber words and characters, so their sum bounds every other.
        total = total.saturating_add(count.saturating_mul(text.len() as u64));
        commonest.offer(text, count);
    })?;
    if check_total(total)? == 0 {
        return Err(Error::Input("there is nothing to analyse: the input has no words".into()));
    }

    let (mut characters, mut spectrum) = (FxHashMap::default(), BTreeMap::new());
    for (word, uses) in &words {
        *spectrum.entry(uses.queries).or_default() += 1;
        // The tokenizer wrote this one, and no user did.
        if word != UNK {
            word.chars().for_each(|each| *characters.entry(each).or_default() += uses.count);
        }
        job.check()?;
    }
    let readable = |(text, count): (String, u64)| (counts.info().tokenizer.readable(&text), count);
    Ok(Census {
        words: ranked(words.into_iter().map(|(word, uses)| (word, uses.count))),
        characters: ranked(characters),
        queries: commonest.take().into_iter().map(readable).collect(),
        lengths: Vec::from_iter(lengths),
        spectrum: Vec::from_iter(spectrum),
    })
}
