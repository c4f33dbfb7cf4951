//! For each word, the words seen near it, beyond what n-grams reach or in any order.
//!
//! With `n` the count of the pair and `T` the number of the first word's partners, a partner's
//! share is `(n - D) / (D T)`. Absolute discounting then makes it `1 + share / P(partner)` times as
//! likely as a word that was never seen there would be.

use bytemuck::{Pod, Zeroable};

use super::sample::Index;
use super::{Gap, General, Template, WINDOW};
use crate::parallel::{self, Emit};
use crate::sort::Counter;
use crate::store::{
    Block, Cells, Child, Container, Factor, Keys, Lookup, Mapped, Trie, Unigram, Writer,
};
use crate::{Job, Model, Result, WordId};

const DISCOUNT: f64 = 0.85;
/// A word with more partners is common, and says little about them. The commonest are kept.
const MAX_PARTNERS: usize = 4096;
/// The words that a thread takes at a time.
const PART: usize = 32;

/// Which words are a word's partners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Any in the query, within the window.
    Query,

    /// The word after the next.
    Ahead,
    /// The word before the last.
    Behind,
}

impl Reach {
    pub const ALL: [Self; 3] = [Self::Query, Self::Ahead, Self::Behind];

    pub fn template(self) -> Template {
        match self {
            Self::Query => Template::Cooccurrence,
            Self::Ahead | Self::Behind => Template::Skips,
        }
    }

    fn section(self, part: &str) -> String {
        format!("general.{}.{part}", ["near", "ahead", "behind"][self as usize])
    }

    /// Gives `each` the partners among the tokens on a word's two sides.
    #[inline]
    fn partners(self, before: &[WordId], after: &[WordId], mut each: impl FnMut(WordId)) {
        let is_inside = |word: &&WordId| **word != WordId::BOS && **word != WordId::EOS;
        let before = before.iter().rev().take(WINDOW).take_while(is_inside);
        let after = after.iter().take(WINDOW).take_while(is_inside);
        let offer = |&word: &WordId| {
            if word != WordId::UNK {
                each(word);
            }
        };
        match self {
            Self::Query => before.chain(after).for_each(offer),
            Self::Ahead => after.skip(1).take(1).for_each(offer),
            Self::Behind => before.skip(1).take(1).for_each(offer),
        }
    }
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Head {
    pub block: Block,
    /// The probability that is left for new partners.
    pub backoff: f32,
    /// How often the word occurred.
    pub count: f32,
}

pub struct Pairs {
    pub reach: Reach,
    heads: Mapped<Head>,
    cells: Mapped<u32>,
}

impl Pairs {
    pub fn open(container: &Container, reach: Reach) -> Option<Result<Self>> {
        let open = || {
            let (heads, cells) = (reach.section("heads"), reach.section("blocks"));
            Ok(Self { reach, heads: container.mapped(&heads)?, cells: container.mapped(&cells)? })
        };
        container.has(&reach.section("heads")).then(open)
    }

    #[inline]
    pub fn trie(&self) -> Trie<'_> {
        Trie::new(&self.cells, Keys::new(self.heads.len()))
    }

    /// The words around a gap that have partners here, and whether each is beside the gap.
    #[inline]
    pub fn heads<'a>(&'a self, gap: Gap<'a>) -> impl Iterator<Item = (Head, bool)> {
        let is_wanted = |distance: isize| match self.reach {
            Reach::Query => true,
            Reach::Ahead => distance == -2,
            Reach::Behind => distance == 2,
        };
        let head = |(word, distance): (WordId, isize)| {
            Some((*self.heads.get(word.index())?, distance.abs() == 1))
        };
        gap.near()
            .filter(move |it| is_wanted(it.1))
            .filter_map(head)
            .filter(|it| !it.0.block.is_empty())
    }
}

/// What the words around a gap say of one candidate.
#[derive(Clone, Copy)]
pub struct Company {
    /// The products of how many times likelier it is made by the distant words, and by the adjacent ones.
    pub distant: f64,
    pub adjacent: f64,
    /// The sum of its probability given each distant word, over its own.
    pub lift: f32,
    rarity: f32,
}

impl General {
    /// Writes the company of each of these words.
    pub fn meet(
        &self,
        reach: Reach,
        model: &Model,
        gap: Gap,
        words: &[WordId],
        companies: &mut Vec<Company>,
    ) {
        const WAVE: usize = 64;
        let rarity = |word: WordId| {
            (Unigram::node(model.unigrams(), word).share.get() as f32).max(1e-20).recip()
        };
        companies.clear();
        companies.extend(words.iter().map(|&word| Company {
            distant: 1.0,
            adjacent: 1.0,
            lift: 0.0,
            rarity: rarity(word),
        }));
        let Some(pairs) = self.pairs.iter().find(|pairs| pairs.reach == reach) else { return };
        let trie = pairs.trie();
        for (head, is_adjacent) in pairs.heads(gap) {
            for (words, companies) in words.chunks(WAVE).zip(companies.chunks_mut(WAVE)) {
                let mut lookups = [Lookup::of(head.block); WAVE];
                lookups.iter_mut().zip(words).for_each(|(lookup, &word)| trie.start(lookup, word));
                lookups.iter_mut().zip(words).for_each(|(lookup, &word)| trie.locate(lookup, word));
                for (company, &lookup) in companies.iter_mut().zip(&lookups) {
                    let ratio = 1.0 + trie.read(lookup).share.get() as f32 * company.rarity;
                    if is_adjacent {
                        company.adjacent *= f64::from(ratio);
                    } else {
                        company.distant *= f64::from(ratio);
                        company.lift += ratio * head.backoff;
                    }
                }
            }
        }
    }

    /// The ranker's linear score for a line, from its log10 probabilities under the n-grams and
    /// under the mixture, and from the company of the words at the places `chosen`.
    pub fn merit(&self, model: &Model, scores: [f64; 2], line: &[WordId], chosen: &[usize]) -> f64 {
        // A chosen word is no evidence for another, or more words would always win.
        let (mut given, mut company) = (line.to_vec(), Vec::new());
        chosen.iter().for_each(|&at| given[at] = WordId::UNK);
        let mut association = 0.0;
        for &at in chosen {
            self.meet(Reach::Query, model, Gap::within(&given, at), &line[at..=at], &mut company);
            association += company[0].distant.log10();
        }
        self.weights.ranker.linear.of([scores[0], scores[1], association])
    }
}

/// Writes the pairs that were seen more than `threshold` times.
pub fn write(
    reach: Reach,
    index: &Index,
    threshold: u64,
    writer: &mut Writer,
    job: &Job,
) -> Result<()> {
    let words = index.words().len();
    job.begin("pairing words", "words", Some(words as u64));
    writer.begin(&reach.section("blocks"))?;
    let work = |(counter, children): &mut (Counter, Vec<Child>), first: usize, emit: Emit<_>| {
        let (mut out, mut heads) = (Cells::new(Keys::new(words)), Vec::new());
        for word in index.words().skip(first).take(PART) {
            let mut total = 0.0;
            for (before, after) in index.uses(word).take_while(|_| !word.is_marker()) {
                reach.partners(before, after, |other| {
                    counter.add(other.0, 1);
                    total += 1.0;
                });
            }
            children.clear();
            children.extend(counter.drain().map(|(other, count)| Child {
                word: WordId(other),
                count,
                mass: count as f64 - DISCOUNT,
                backoff: Factor::ONE,
                block: Block::NONE,
            }));
            let freed = DISCOUNT * children.len() as f64;
            let mut least = threshold;
            children.retain(|child| child.count > least);
            while children.len() > MAX_PARTNERS {
                least += 1 + least / 8;
                children.retain(|child| child.count > least);
            }
            heads.push(match &children[..] {
                [] => Head::default(),
                children => Head {
                    block: out.push_block(children, 1.0 / freed),
                    backoff: (freed / total) as f32,
                    count: index.count(word) as f32,
                },
            });
        }
        job.advance(heads.len())?;
        emit((out.cells, heads))
    };
    let (mut all, mut position) = (Vec::with_capacity(words), 0);
    let consume = |(cells, heads): (Vec<u32>, Vec<Head>)| {
        all.extend(
            heads.into_iter().map(|head| Head { block: head.block.moved(0, position), ..head }),
        );
        position += cells.len() as u64;
        writer.write(&cells)
    };
    let start = || (Counter::new(words), Vec::new());
    parallel::in_order(
        job.threads(),
        4 * job.threads(),
        (0..words).step_by(PART),
        start,
        work,
        consume,
    )?;
    writer.write(&[0u32; Trie::PADDING])?;
    writer.section(&reach.section("heads"), &all)
}
