//! The second scan: discounts every n-gram, and writes the subtree below each bigram.
//!
//! In: sorted partitions. Out: pieces of the trie, in order.

use bytemuck::{Pod, Zeroable};

use super::plan::Plan;
use super::smoothing::{Discounts, Purse};
use super::survey::Survey;
use super::walk::{Ngram, Visitor, Walker};
use crate::parallel::{self, Emit, Spares};
use crate::sort::{Partition, Sorted};
use crate::store::{Backlog, Block, Cells, Child, Factor, Keys};
use crate::{Job, Result, WordId};

const PIECE_BYTES: usize = 256 << 10;
/// Pieces end only after a multiple of this many windows, however those were spilled. A cluster
/// may mix the pieces of a task and of its retry, so both must cut at the same places.
const STRIDE: usize = 512;
/// The share of the budget for pieces that wait for earlier ones.
const WAITING_SHARE: usize = 6;

/// A bigram, whose siblings may be in other partitions.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Bigram {
    pub first: WordId,
    pub last: WordId,
    pub count: u64,
    pub adjusted: u64,
    /// How often it opened a query.
    pub openings: u64,
    /// What turned the masses of its continuations into shares.
    pub scale: f64,
    pub block: Block,
    pub backoff: Factor,
    /// Where its subtree ends in the piece's cells.
    pub end: u32,
}

/// Consecutive cells of one partition, and the bigrams whose subtrees end in them.
#[derive(Default)]
pub struct Piece {
    /// The position of the first cell within its partition.
    pub base: u64,
    /// The first word of the n-grams in any cells after the last bigram.
    pub open_word: WordId,
    pub bigrams: Vec<Bigram>,
    pub cells: Vec<u32>,
}

/// The continuations of one context, as they arrive.
pub struct Siblings {
    pub children: Vec<Child>,
    purse: Purse,
}

impl Siblings {
    pub fn new(discounts: Discounts) -> Self {
        Self { children: Vec::new(), purse: Purse::new(discounts) }
    }

    #[inline(always)]
    pub fn add(&mut self, ngram: &Ngram, backoff: Factor, block: Block) {
        let mass = self.purse.add(ngram.adjusted, ngram.is_kept);
        if ngram.is_kept {
            self.children.push(Child {
                word: ngram.last,
                count: ngram.count,
                mass,
                backoff,
                block,
            });
        }
    }

    /// Has `write` take the children, if there are any, and their scale. Starts afresh, and returns
    /// the context's back-off.
    #[inline(always)]
    pub fn finish(&mut self, write: impl FnOnce(&[Child], f64)) -> Factor {
        if self.children.is_empty() {
            self.purse.clear();
            return Factor::ONE;
        }
        let (scale, backoff) = self.purse.take();
        write(&self.children, scale);
        self.children.clear();
        // The budget allows for one very wide context at a time, not one for each order.
        self.children.shrink_to(1 << 12);
        Factor::new(backoff)
    }
}

struct Builder<'p> {
    plan: &'p Plan,
    /// By the length of the context. The longest has no continuations.
    continuations: Vec<Siblings>,
    out: Cells,
    bigrams: Vec<Bigram>,
    /// The words before the current bigram.
    predecessors: Vec<WordId>,
    openings: u64,
    /// By word, the count of that trigram. Empty unless trigrams are pruned.
    trigram_counts: Vec<u64>,
}

impl<'p> Builder<'p> {
    fn new(plan: &'p Plan, survey: &Survey) -> Self {
        let order = plan.options.order;
        let siblings =
            |context: usize| Siblings::new(survey.discounts(plan, order.min(context + 1)));
        Self {
            plan,
            continuations: (0..=order).map(siblings).collect(),
            out: Cells::new(Keys::new(plan.kept_words)),
            bigrams: Vec::new(),
            predecessors: Vec::new(),
            openings: 0,
            trigram_counts: if plan.keeps_count(3, 1) { Vec::new() } else { vec![0; plan.ids()] },
        }
    }

    #[inline(never)]
    fn bigram(&mut self, ngram: Ngram) {
        let Self { plan, trigram_counts, .. } = self;
        self.predecessors.retain(|word| {
            let count = trigram_counts.get_mut(word.index()).map_or(1, std::mem::take);
            !word.is_marker() && plan.keeps_word(*word) && plan.keeps_count(3, count)
        });
        let mut block = Block::NONE;
        if ngram.is_kept && plan.options.order > 2 {
            block = self.out.push_predecessors(&self.predecessors);
        }
        self.predecessors.clear();
        let mut scale = 0.0;
        let backoff = self.continuations[2].finish(|children, of_children| {
            (block, scale) = (self.out.push_block(children, of_children), of_children);
        });
        let Ngram { first, last, count, adjusted, .. } = ngram;
        let end = self.out.cells.len() as u32;
        let openings = std::mem::take(&mut self.openings);
        self.bigrams.push(Bigram {
            first,
            last,
            count,
            adjusted,
            openings,
            scale,
            block,
            backoff,
            end,
        });
    }

    fn is_full(&self) -> bool {
        size_of_val(&self.out.cells[..]) + size_of_val(&self.bigrams[..]) >= PIECE_BYTES
    }

    /// Goes on in the buffers of `spare`.
    fn take_piece(&mut self, open_word: WordId, spare: Piece) -> Piece {
        let mut piece = Piece { base: self.out.base, open_word, ..spare };
        self.out.base += self.out.cells.len() as u64;
        piece.bigrams.clear();
        piece.cells.clear();
        std::mem::swap(&mut piece.bigrams, &mut self.bigrams);
        std::mem::swap(&mut piece.cells, &mut self.out.cells);
        piece
    }
}

impl Visitor for Builder<'_> {
    #[inline(always)]
    fn ngram(&mut self, ngram: Ngram) {
        if ngram.len == 2 {
            return self.bigram(ngram);
        }
        let mut block = Block::NONE;
        let backoff = self.continuations[ngram.len]
            .finish(|children, scale| block = self.out.push_block(children, scale));
        self.continuations[ngram.len - 1].add(&ngram, backoff, block);
    }

    #[inline(always)]
    fn predecessor(&mut self, word: WordId, weight: u64, is_new: bool) {
        if let Some(count) = self.trigram_counts.get_mut(word.index()) {
            *count += weight;
        }
        self.openings += weight * u64::from(word == WordId::BOS);
        self.predecessors.push(word);
        self.predecessors.truncate(self.predecessors.len() - usize::from(!is_new));
    }
}

pub fn build<const K: usize>(
    plan: &Plan,
    survey: &Survey,
    windows: Sorted<K>,
    job: &Job,
    backlog: Option<Backlog>,
    mut consume: impl FnMut(&Piece) -> Result<()> + Send,
) -> Result<()> {
    job.begin("estimating", "words", Some(plan.windows()));
    let Sorted { partitions, backing } = windows;
    let spares = Spares::default();
    let work = |(walker, builder): &mut (Walker<K>, Builder),
                mut partition: Partition<K>,
                emit: Emit<Piece>| {
        builder.out.base = 0;
        let mut until_check = STRIDE;
        partition.scan(&backing, |mut keys| {
            job.advance(keys.len())?;
            while let Some(stride) = keys.split_off(..until_check) {
                walker.feed(stride, builder);
                if builder.is_full() {
                    emit(builder.take_piece(walker.first_word(), spares.take()))?;
                    backlog.iter().try_for_each(Backlog::help)?;
                }
                until_check = STRIDE;
            }
            walker.feed(keys, builder);
            until_check -= keys.len();
            Ok(())
        })?;
        walker.finish(builder);
        emit(builder.take_piece(walker.first_word(), spares.take()))
    };
    let start = || (Walker::new(plan), Builder::new(plan, survey));
    let room = (job.share(WAITING_SHARE) / (3 * PIECE_BYTES)).min(128 * job.threads());
    let consume = |piece: Piece| consume(&piece).map(|()| spares.give(piece));
    parallel::in_order(plan.threads(job), room, partitions.into_iter(), start, work, consume)
        .map(drop)
}
