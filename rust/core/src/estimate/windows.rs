//! Turns each place in each query into a key.
//!
//! In: distinct queries in any order. Out: windows, partitioned by their first two words.

use super::plan::Plan;
use crate::count::Records;
use crate::sort::{Inlet, Key, Sorted, Sorter};
use crate::store::Finder;
use crate::text::UNK;
use crate::{Job, Result, WordId, parallel};

/// The words that are looked up together.
const WAVE: usize = 1024;

impl Plan {
    /// One for each word and for each `<s>`. A model of order 1 needs only the vocabulary.
    pub fn windows(&self) -> u64 {
        let Self { options, totals, .. } = self;
        if options.order == 1 { 0 } else { totals.distinct_queries + totals.distinct_queries_words }
    }
}

struct Worker<const K: usize> {
    inlet: Inlet<K>,
    finder: Finder,
    /// Each line, with both markers.
    ids: Vec<WordId>,
    /// Each line's length in `ids`, and its weight.
    lines: Vec<(usize, u64)>,
}

pub fn collect<'j, const K: usize>(
    plan: &Plan,
    queries: impl Iterator<Item = Result<Records>> + Send,
    job: &'j Job,
) -> Result<Sorted<'j, K>> {
    job.begin("collecting n-grams", "words", Some(plan.windows()));
    let sorter = Sorter::new(plan.windows(), plan.sorting_memory(job), job);
    let lexicon = plan.vocabulary.lexicon.view();
    let missing = |word: &[u8]| if word == UNK.as_bytes() { WordId::UNK } else { plan.cut_word() };
    let start = || Worker {
        inlet: sorter.inlet(),
        finder: Finder::default(),
        ids: Vec::new(),
        lines: Vec::new(),
    };
    let queries = queries.take_while(|_| plan.windows() > 0);
    let workers = parallel::for_each(job.threads(), queries, start, |worker, records| {
        let records = records?;
        let mut queries = records.iter().peekable();
        while queries.peek().is_some() {
            let Worker { finder, ids, lines, .. } = worker;
            while let Some((query, count)) = queries.next_if(|_| ids.len() < WAVE) {
                let start = ids.len();
                ids.push(WordId::BOS);
                finder.queue(lexicon, records.text(), query, ids);
                ids.push(WordId::EOS);
                lines.push((ids.len() - start, plan.options.weights.of(count)));
            }

            finder.resolve(lexicon, records.text(), ids, |_| (), missing);
            job.advance(ids.len() - lines.len())?;
            worker.push_lines(plan, &sorter)?;
        }
        Ok(())
    })?;
    for mut worker in workers {
        sorter.flush(&mut worker.inlet)?;
    }
    Ok(sorter.finish())
}

impl<const K: usize> Worker<K> {
    fn push_lines(&mut self, plan: &Plan, sorter: &Sorter<K>) -> Result<()> {
        let (packing, mask) = (plan.packing, plan.packing.words_mask());
        let mut rest = &self.ids[..];
        for (len, mut left) in self.lines.drain(..) {
            let line;
            (line, rest) = rest.split_at(len);
            while left > 0 {
                let weight = left.min(packing.max_weight);
                left -= weight;
                let mut words = packing.prepend(WordId::EOS, &Key::ZERO, &mask);
                for at in (0..len - 1).rev() {
                    words = packing.prepend(line[at], &words, &mask);
                    let window = packing.window(words, line[at.saturating_sub(1)], weight);
                    sorter.push(&mut self.inlet, plan.point(line[at], line[at + 1]), window)?;
                }
            }
        }
        self.ids.clear();
        Ok(())
    }
}
