//! Writes a table as a model file.

use std::ops::Range;

use super::{Level, Table};
use crate::parallel::{self, Emit, Spares};
use crate::sort::Groups;
use crate::store::{Block, Cells, Child, Draft, Factor, Keys, Writer};
use crate::{Info, Job, Model, Origin, Result, Rule, Tokenizer, Training, WordId};

/// The bigrams that a thread takes at a time.
const PIECE: usize = 2048;

/// The part of a model's `Info` that its table does not show.
pub struct History {
    pub tokenizer: Tokenizer,
    pub origin: Origin,
    /// For a table that has counts.
    pub training: Option<Training>,
    pub mix_weights: Vec<f64>,
}

impl History {
    pub fn new(tokenizer: Tokenizer, origin: Origin) -> Self {
        Self { tokenizer, origin, training: None, mix_weights: Vec::new() }
    }
}

/// The subtrees below some bigrams.
#[derive(Default)]
struct Piece {
    first: usize,
    cells: Vec<u32>,
    /// Each bigram, and where its subtree ends.
    bigrams: Vec<(Child, usize)>,
}

/// What the trigrams say of each bigram.
struct Predecessors {
    words: Groups<WordId>,
    /// The probability of its last word when it opens a query, or zero.
    openings: Vec<Factor>,
}

impl Level {
    fn count(&self, place: usize) -> u64 {
        let is_listed = || self.unlisted.binary_search(&(place as u32)).is_err();
        self.counts.get(place).copied().unwrap_or_else(|| is_listed().into())
    }

    #[inline]
    fn child(&self, place: usize, block: Block) -> Child {
        let entry = self.entries[place];
        Child {
            word: entry.word,
            count: self.count(place),
            mass: entry.probability.get(),
            backoff: entry.backoff,
            block,
        }
    }
}

impl Table {
    /// `None` below order 3.
    fn predecessors(&self, job: &Job) -> Result<Option<Predecessors>> {
        let [_, bigrams, trigrams, ..] = &self.levels[..] else { return Ok(None) };
        let after = |word: usize| {
            let Range { start, end } = bigrams.children(word);
            &trigrams.entries[trigrams.starts[start] as usize..trigrams.starts[end] as usize]
        };
        let mut openings = vec![Factor::ZERO; bigrams.entries.len()];
        after(WordId::BOS.index())
            .iter()
            .for_each(|it| openings[it.suffix as usize] = it.probability);

        let entries = (WordId::MARKERS..self.lexicon().len()).flat_map(|word| {
            after(word).iter().map(move |trigram| (trigram.suffix as usize, WordId(word as u32)))
        });
        Ok(Some(Predecessors {
            words: Groups::new(bigrams.entries.len(), entries, job)?,
            openings,
        }))
    }

    /// Writes the continuations of an n-gram of `length` words, after all that is below them.
    fn write_subtree(
        &self,
        length: usize,
        place: usize,
        out: &mut Cells,
        stack: &mut Vec<Child>,
        before: Option<&[WordId]>,
    ) -> Block {
        let start = stack.len();
        if let Some(level) = self.levels.get(length) {
            let has_children = |child: usize| {
                self.levels.get(length + 1).is_some_and(|above| !above.children(child).is_empty())
            };
            for child in level.children(place) {
                let block = if has_children(child) {
                    self.write_subtree(length + 1, child, out, stack, None)
                } else {
                    Block::NONE
                };
                stack.push(level.child(child, block));
            }
        }
        let mut block = before.map_or(Block::NONE, |words| out.push_predecessors(words));
        if stack.len() > start {
            block = out.push_block(&stack[start..], 1.0);
        }
        stack.truncate(start);
        block
    }

    fn write_trie(&self, bigrams: &Level, draft: &mut Draft, job: &Job) -> Result<()> {
        let (before, spares, backlog) =
            (self.predecessors(job)?, Spares::<Piece>::default(), draft.backlog());
        let start = || (Cells::new(Keys::new(self.lexicon().len())), Vec::new());
        let work = |(out, stack): &mut (Cells, Vec<Child>), first: usize, emit: Emit<Piece>| {
            let mut piece = Piece { first, ..spares.take() };
            piece.bigrams.clear();
            out.cells.clear();
            for place in first..bigrams.entries.len().min(first + PIECE) {
                let words = before.as_ref().map(|before| before.words.get(place));
                let block = self.write_subtree(2, place, out, stack, words);
                piece.bigrams.push((bigrams.child(place, block), out.cells.len()));
            }
            std::mem::swap(&mut piece.cells, &mut out.cells);
            job.advance(piece.bigrams.len())?;
            emit(piece)?;
            backlog.help()
        };
        let (mut word, mut children, none) =
            (0, Vec::new(), vec![Factor::ZERO; self.lexicon().len()]);
        let keep = |piece: Piece| {
            let mut copied = 0;
            for (place, &(child, end)) in (piece.first..).zip(&piece.bigrams) {
                children.push(Child {
                    block: child.block.moved(copied as u64, draft.position()),
                    ..child
                });
                word += bigrams.starts[word + 1..]
                    .iter()
                    .take_while(|&&start| start as usize <= place)
                    .count();
                let siblings = bigrams.children(word);
                if place + 1 == siblings.end {
                    draft.push_subtrees(&piece.cells[std::mem::replace(&mut copied, end)..end])?;
                    draft.push_bigrams(
                        WordId(word as u32),
                        &children,
                        1.0,
                        before.as_ref().map_or(&none, |before| &before.openings[siblings]),
                    )?;
                    children.clear();
                }
            }
            draft.push_subtrees(&piece.cells[copied..])?;
            spares.give(piece);
            Ok(())
        };
        let firsts = (0..bigrams.entries.len()).step_by(PIECE);
        parallel::in_order(job.threads(), 16 * job.threads(), firsts, start, work, keep).map(drop)
    }

    pub fn write<'j>(&self, history: History, writer: Writer<'j>, job: &'j Job) -> Result<Model> {
        let ngrams = Vec::from_iter(self.levels.iter().map(|level| level.entries.len() as u64));
        let (unigrams, bigrams) = (&self.levels[0], ngrams.get(1).copied().unwrap_or(0));
        job.begin("building", "bigrams", Some(bigrams));
        let mut draft = Draft::new(unigrams.entries.len(), bigrams, writer, job)?;
        for (unigram, entry) in draft.unigrams.iter_mut().zip(&unigrams.entries) {
            (unigram.probability, unigram.backoff) = (entry.probability, entry.backoff);
        }
        if let Some(bigrams) = self.levels.get(1) {
            self.write_trie(bigrams, &mut draft, job)?;
        }
        let (order, rule, max_backoff) = (ngrams.len(), Rule::BackOff, self.max_backoff());
        let max_probability = if max_backoff > 1.0 { self.max_probability() } else { 1.0 };
        let History { tokenizer, origin, training, mix_weights } = history;
        let info = Info {
            order,
            tokenizer,
            origin,
            ngrams,
            training,
            mix_weights,
            rule,
            max_backoff,
            max_probability,
            generalization: None,
            labels: Default::default(),
        };
        draft.finish(self.lexicon(), &unigrams.counts, &info, job.threads())
    }
}
