//! Which whole queries start with these characters?

use super::fill::FillOptions;
use super::fills::Fills;
use super::next::Opening;
use super::search::{self, Slot, Template, Work};
use super::shape::WordSet;
use super::state::Walker;
use crate::{Edges, Model, Result, Tokenizer};

impl Model {
    /// The exact top `k` whole queries that start with `prefix`, as a search box offers them.
    ///
    /// If no known word starts as the last one does, that word is taken to be finished.
    pub fn complete(&self, prefix: &str, k: usize, beam: Option<usize>) -> Result<Fills> {
        let options = FillOptions { beam, ..k.into() }.checked()?;
        let (tokenizer, walker) = (self.info().tokenizer, Walker::new(self));
        let Opening { mut text, mut words } = self.opening(prefix, true)?;
        let is_finished = text.is_empty() || prefix.ends_with(|last| tokenizer.is_space(last));

        let start = text.rfind(' ').map_or(0, |space| space + 1);
        let endings = (!is_finished && tokenizer != Tokenizer::Chars).then(|| {
            // A capital sigma is lowered as a final one where it may not be.
            let inner = text[start..].strip_suffix('ς').map(|stem| format!("{stem}σ"));
            let starts = [&text[start..]].into_iter().chain(inner.as_deref());
            let known = starts.map(|start| self.words_starting(start)).collect::<Vec<_>>();
            WordSet::new(self, known.into_iter().flatten().copied())
        });
        let first = match endings.as_ref().filter(|endings| !endings.members.is_empty()) {
            Some(endings) => {
                text.truncate(start);
                words.pop();
                Some(Slot::Gap(Some(endings)))
            }
            None => is_finished.then_some(Slot::Gap(None)),
        };
        let given = words[1..].iter().map(|&word| Slot::Word(word));
        let template = Template::unfinished(walker, given.chain(first).collect());
        let mut work = Work::new(beam.is_none());
        let best = search::best_endings(walker, &template, options, &mut work)?;

        let mut fills = Fills::new(text, Edges::BOTH, best.len());
        best.into_iter().for_each(|found| fills.push(found.placed, found.score));
        Ok(fills)
    }
}
