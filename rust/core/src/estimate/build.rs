//! The second scan: discounts every n-gram, and writes the subtree below each bigram.
//!
//! In: sorted partitions. Out: pieces of the trie, in order.

use bytemuck::{Pod, Zeroable};

use super::plan::Plan;
use super::sorter::{Partition, Sorted};
use super::survey::{Discounts, Survey};
use super::walk::{Ngram, Visitor, Walker};
use crate::parallel::{self, Emit, Spares};
use crate::store::{Block, Cells, Child, Keys};
use crate::{Job, Result, WordId};

const PIECE_BYTES: usize = 256 << 10;
/// Pieces end only after a multiple of this many windows, however those were spilled. A cluster
/// may mix the pieces of a task and of its retry, so both must cut at the same places.
const STRIDE: usize = 512;
/// The share of the budget for pieces that wait for earlier ones.
const WAITING_SHARE: usize = 7;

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
    pub block: Block,
    pub backoff: f32,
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
    discounts: Discounts,
    pub children: Vec<Child>,
    total: u64,
    freed: f64,
}

impl Siblings {
    pub fn new(discounts: Discounts) -> Self {
        Self { discounts, children: Vec::new(), total: 0, freed: 0.0 }
    }

    #[inline(always)]
    pub fn add(&mut self, ngram: &Ngram, backoff: f32, block: Block) {
        let freed = self.discounts.freed(ngram.adjusted, ngram.is_kept);
        self.total += ngram.adjusted;
        self.freed += freed;
        if ngram.is_kept {
            self.children.push(Child {
                word: ngram.last,
                count: ngram.count,
                mass: ngram.adjusted as f64 - freed,
                backoff,
                block,
            });
        }
    }

    /// What turns a mass into a share of the context's probability.
    #[inline(always)]
    pub fn scale(&self) -> f64 {
        1.0 / self.total as f64
    }

    /// Writes the block and starts afresh. Returns the context's back-off, and the block.
    #[inline(always)]
    pub fn write(&mut self, out: &mut Cells) -> (f32, Block) {
        let mut context = (1.0, Block::NONE);
        if !self.children.is_empty() {
            let scale = self.scale();
            context = ((self.freed * scale) as f32, out.push_block(&self.children, scale));
            self.children.clear();
            // The budget allows for one very wide context at a time, not one for each order.
            self.children.shrink_to(1 << 12);
        }
        (self.total, self.freed) = (0, 0.0);
        context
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
            |context: usize| Siblings::new(survey.of_length(order.min(context + 1)).discounts());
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
        let mut list = Block::NONE;
        if ngram.is_kept && plan.options.order > 2 {
            list = self.out.push_predecessors(&self.predecessors);
        }
        self.predecessors.clear();
        let (backoff, block) = self.continuations[2].write(&mut self.out);
        let Ngram { first, last, count, adjusted, .. } = ngram;
        let (block, end) =
            (if block.is_empty() { list } else { block }, self.out.cells.len() as u32);
        let openings = std::mem::take(&mut self.openings);
        self.bigrams.push(Bigram { first, last, count, adjusted, openings, block, backoff, end });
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
        let (backoff, block) = self.continuations[ngram.len].write(&mut self.out);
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
