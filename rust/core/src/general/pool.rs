//! The candidates for one gap: the n-grams' best words, and the commonest partners of the query's
//! rarest words. The most hopeful of those go to the ranker.

use std::cell::RefCell;

use super::features::{Describer, Features, log};
use super::pairs::{Company, Head, Pairs, Reach};
use super::{Gap, General};
use crate::query::Wave;
use crate::query::gap::{self, Fit, Sides};
use crate::{Model, WordId};

const FROM_NGRAMS: usize = 56;
/// The words of the query that propose partners, and how many each proposes.
const PROPOSERS: usize = 4;
const PARTNERS: usize = 44;
const SKIP_PARTNERS: usize = 8;
pub const SHORTLIST: usize = 88;

#[derive(Default)]
pub struct Pool {
    pub words: Vec<WordId>,
    wave: Wave,
    fits: Vec<Fit>,
    companies: Vec<Company>,
    /// A score and a place, which sort with the best first.
    order: Vec<u64>,
    describer: Describer,
}

/// Lends the thread's pool, so that a call allocates little.
pub fn with_pool<T>(work: impl FnOnce(&mut Pool) -> T) -> T {
    thread_local!(static POOL: RefCell<Pool> = RefCell::default());
    POOL.with_borrow_mut(work)
}

#[inline]
fn entry(score: f32, place: usize) -> u64 {
    let bits = score.to_bits();
    u64::from(if bits >> 31 == 0 { !bits & u32::MAX >> 1 } else { bits }) << 32 | place as u64
}

/// Keeps the items at these places, which must rise.
fn keep<T: Copy>(items: &mut Vec<T>, order: &[u64]) {
    order.iter().enumerate().for_each(|(to, &from)| items[to] = items[from as u32 as usize]);
    items.truncate(order.len());
}

impl Pool {
    fn add_partners(&mut self, pairs: &Pairs, gap: Gap) {
        let mut heads = smallvec::SmallVec::<_, 16>::from_iter(pairs.heads(gap).map(|it| it.0));
        heads.sort_by(|a, b| a.count.total_cmp(&b.count));
        let (trie, most) =
            (pairs.trie(), if pairs.reach == Reach::Query { PARTNERS } else { SKIP_PARTNERS });
        let slots = |&Head { block, .. }: &Head| {
            (0..trie.len(block).min(most)).map(move |rank| (block, trie.ranked(block, rank)))
        };
        let slots = || heads.iter().take(PROPOSERS).flat_map(slots);
        slots().for_each(|(block, slot)| trie.prefetch_slot(block, slot));
        self.words.extend(slots().filter_map(|(block, slot)| trie.word(block, slot)));
    }

    fn choose(&mut self, model: &Model, general: &General, gap: Gap, sides: &Sides) {
        self.words.clear();
        gap::best_words(model, sides, FROM_NGRAMS, |word, _| self.words.push(word));
        general.pairs.iter().for_each(|pairs| self.add_partners(pairs, gap));
        let Self { words, fits, companies, order, .. } = self;
        words.sort_unstable();
        words.dedup();
        words.retain(|word| !word.is_marker() && word.index() < model.vocabulary_size());
        gap::assess(model, sides, words, fits);
        general.meet(Reach::Query, model, gap, words, companies);

        if words.len() > SHORTLIST {
            let hope =
                |(fit, it): (&Fit, &Company)| log(fit.gain) + 0.3 * log(it.distant * it.adjacent);
            order.clear();
            order.extend(
                fits.iter().zip(&*companies).map(hope).zip(0..).map(|(hope, at)| entry(hope, at)),
            );
            order.select_nth_unstable(SHORTLIST);
            order.truncate(SHORTLIST);
            order.sort_unstable_by_key(|&entry| entry as u32);
            keep(words, order);
            keep(fits, order);
            keep(companies, order);
        }
    }

    /// Chooses `words`, and returns them with the features of each.
    pub fn describe(
        &mut self,
        model: &Model,
        general: &General,
        gap: Gap,
    ) -> (&[WordId], &[Features], Sides) {
        let sides = gap.sides(model, &mut self.wave, |word| word);
        self.choose(model, general, gap, &sides);
        let Self { words, wave, fits, companies, describer, .. } = self;
        describer.start(model, gap, &sides, wave, words, fits, companies);
        (words, describer.finish(model, general, gap, wave, words), sides)
    }

    /// Leaves `words` best first.
    pub fn rank(&mut self, model: &Model, general: &General, gap: Gap) -> Sides {
        let mut order = std::mem::take(&mut self.order);
        let (words, rows, sides) = self.describe(model, general, gap);
        order.clear();
        let scores = rows.iter().map(|row| general.weights.ranker.score(row));
        order.extend(scores.zip(words).map(|(score, word)| entry(score, word.index())));
        order.sort_unstable();
        self.words.clear();
        self.words.extend(order.iter().map(|&entry| WordId(entry as u32)));
        self.order = order;
        sides
    }
}
