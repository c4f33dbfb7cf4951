//! Which whole queries start with these characters?

use super::fill::FillOptions;
use super::fills::Fills;
use super::next::Opening;
use super::search::{self, Slot, Template, Work};
use super::shape::WordSet;
use super::state::Walker;
use crate::{Edges, Model, Result, Tokenizer};

/// An unfinished word ends in a mark, which is a token of its own until more follows.
const MAX_PIECES: usize = 2;
/// A generalised model chooses among this many more of the n-grams' best.
const SPARE: usize = 20;

impl Model {
    /// The words that start with canonical text.
    fn endings(&self, start: &str) -> WordSet {
        // A capital sigma is lowered as a final one where it may not be.
        let inner = start.strip_suffix('ς').map(|stem| format!("{stem}σ"));
        let others = inner.map_or(&[][..], |start| self.words_starting(&start));
        WordSet::new(self, self.words_starting(start).iter().chain(others).copied())
    }

    /// The exact top `k` whole queries that start with `prefix`, as a search box offers them.
    ///
    /// If no known word starts as the last one does, that word is taken to be finished.
    pub fn complete(&self, prefix: &str, k: usize, beam: Option<usize>) -> Result<Fills> {
        search::check_answers(self, k, f64::INFINITY)?;
        let pool = if self.general.is_some() { k.saturating_add(SPARE) } else { k };
        let options = FillOptions { beam, ..pool.into() }.checked()?;
        let (tokenizer, walker) = (self.info().tokenizer, Walker::new(self));
        let Opening { mut text, mut words } = self.opening(prefix, true)?;
        let is_finished = text.is_empty() || prefix.ends_with(|last| tokenizer.is_space(last));

        let last = prefix.rsplit(|character| tokenizer.is_space(character)).next().unwrap_or("");
        let mut endings = None;
        if !is_finished && tokenizer != Tokenizer::Chars {
            // Under `words`, what has been typed of a word such as "don't" can be several tokens.
            let tokens = if tokenizer == Tokenizer::Words {
                self.opening(last, false)?.words.len()
            } else {
                1
            };
            let starts = text.rmatch_indices(' ').map(|(at, _)| at + 1).chain([0]);
            let starts = Vec::from_iter((1..=tokens.min(MAX_PIECES)).zip(starts));
            for (pieces, start) in starts.into_iter().rev() {
                let set = self.endings(&text[start..].replace(' ', ""));
                if !set.members.is_empty() {
                    text.truncate(start);
                    words.truncate(words.len() - pieces);
                    endings = Some(set);
                    break;
                }
            }
        }
        let first = (endings.is_some() || is_finished).then_some(Slot::Gap(endings.as_ref()));
        let given = words[1..].iter().map(|&word| Slot::Word(word));
        let template = Template::unfinished(walker, given.chain(first).collect());
        let mut work = Work::new(options.beam);
        let best = search::best_endings(walker, &template, options, &mut work)?;

        let mut fills = Fills::new(text, Edges::BOTH, best.len());
        best.into_iter().for_each(|found| fills.push(found.placed, found.score));
        self.general.iter().try_for_each(|general| fills.keep_likeliest(self, general, k))?;
        Ok(fills)
    }
}
