//! Builds the lists of the words seen before each word, which bound the search for a fill.
//!
//! In: bigrams by their first word. Out: by their last word, and then the likeliest first.

use super::{Child, Factor, Predecessors, Ranked, Rule, Unigram, Writer, section};
use crate::parallel::{self, Emit};
use crate::sort::{Inlet, Key, Partition, Sorted, Sorter, Spread};
use crate::{Job, Result, WordId};

const TRANSPOSER_SHARE: usize = 10;
const PIECE: usize = 4096;

/// The bigram of `<s>` and one word.
#[derive(Clone, Copy)]
struct Opening {
    share: Factor,
    backoff: Factor,
}

pub struct Transposer<'j> {
    job: &'j Job,
    /// Keys are the last word and the first, then the shares of the bigram after `<s>` and alone.
    sorter: Sorter<'j, 2>,
    inlet: Inlet<2>,
    /// By word, the number of its predecessors.
    lens: Vec<u32>,
    /// By word.
    openings: Vec<Opening>,
    spread: Spread,
}

impl<'j> Transposer<'j> {
    pub fn new(words: usize, bigrams: u64, job: &'j Job) -> Self {
        let sorter = Sorter::new(bigrams, job.share(TRANSPOSER_SHARE), job);
        Self {
            job,
            inlet: sorter.inlet(),
            sorter,
            lens: vec![0; words],
            openings: vec![Opening { share: Factor::ZERO, backoff: Factor::ONE }; words],
            spread: Spread::new(words),
        }
    }

    /// Takes all the bigrams of one word.
    pub fn add(
        &mut self,
        first: WordId,
        children: &[Child],
        scale: f64,
        openings: &[Factor],
    ) -> Result<()> {
        for (child, opening) in children.iter().zip(openings) {
            let share = child.share(scale);
            if first == WordId::BOS {
                self.openings[child.word.index()] = Opening { share, backoff: child.backoff };
            } else if !first.is_marker() {
                let key = Key([join(child.word.0, first.0), join(opening.0, share.0)]);
                self.sorter.push(&mut self.inlet, self.spread.word(child.word), key)?;
                self.lens[child.word.index()] += 1;
            }
        }
        Ok(())
    }

    pub fn write(
        self,
        unigrams: &[Unigram],
        rule: Rule,
        threads: usize,
        writer: &mut Writer,
    ) -> Result<()> {
        let Self { job, sorter, mut inlet, lens, openings, .. } = self;
        job.begin("indexing", "bigrams", Some(lens.iter().map(|&len| u64::from(len)).sum()));
        sorter.flush(&mut inlet)?;
        let Sorted { partitions, backing } = sorter.finish();
        let joints = Joints { unigrams, rule, openings: &openings };
        let backlog = writer.backlog();

        let work = |lists: &mut Lists, mut partition: Partition<2>, emit: Emit<Vec<Ranked>>| {
            partition.scan(&backing, |keys| {
                for &Key([words, shares]) in keys {
                    let (first, last) = (WordId(words as u32), (words >> 32) as usize);
                    let [share, opening] = [shares as u32, (shares >> 32) as u32].map(Factor);
                    let after = joints.after(first, share, unigrams[last].probability.get());
                    lists.anywhere.push(joints.anywhere(first, after));
                    if Predecessors::is_long(lens[last] as usize) {
                        lists.at_start.push(joints.at_start(first, opening, after));
                    }
                    if lists.anywhere.len() == lens[last] as usize {
                        lists.finish_word(emit)?;
                        backlog.help()?;
                    }
                }
                job.advance(keys.len())
            })?;
            emit(std::mem::take(&mut lists.piece))
        };
        writer.begin(section::PREDECESSORS)?;
        let room = job.share(TRANSPOSER_SHARE) / (2 * PIECE * size_of::<Ranked>());
        parallel::in_order(threads, room, partitions.into_iter(), Lists::default, work, |piece| {
            writer.write(&piece)
        })?;

        let mut end = 0u64;
        writer.section(section::PREDECESSOR_STARTS, &[end])?;
        for &len in &lens {
            end += u64::from(len) << u8::from(Predecessors::is_long(len as usize));
            writer.write(&[end])?;
        }

        let mut write_words = |name, entry: &dyn Fn(WordId) -> Ranked| {
            let mut list = Vec::from_iter(
                (WordId::MARKERS..unigrams.len()).map(|id| entry(WordId(id as u32))),
            );
            parallel::sort_by(&mut list, job, |a, b| rank(a).cmp(&rank(b)))?;
            writer.section(name, &list)
        };
        write_words(section::OPENERS, &|word| {
            joints.at_start(word, Factor::ZERO, joints.after(word, Factor::ZERO, 1.0))
        })?;
        write_words(section::UNIGRAM_RANKS, &|word| joints.anywhere(word, 1.0))
    }
}

fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn rank(entry: &Ranked) -> u64 {
    join(!entry.joint.0, entry.word.0)
}

/// The probability of a word and the one after it.
struct Joints<'a> {
    unigrams: &'a [Unigram],
    rule: Rule,
    openings: &'a [Opening],
}

impl Joints<'_> {
    fn after(&self, word: WordId, share: Factor, lower: f64) -> f64 {
        self.rule.apply(share, self.unigrams[word.index()].backoff, lower)
    }

    fn anywhere(&self, word: WordId, after: f64) -> Ranked {
        Ranked { word, joint: Factor::new(self.unigrams[word.index()].probability.get() * after) }
    }

    fn at_start(&self, word: WordId, share: Factor, after: f64) -> Ranked {
        let opening = self.openings[word.index()];
        let alone = self.unigrams[word.index()].probability.get();
        let first = self.after(WordId::BOS, opening.share, alone);
        Ranked { word, joint: Factor::new(first * self.rule.apply(share, opening.backoff, after)) }
    }
}

#[derive(Default)]
struct Lists {
    anywhere: Vec<Ranked>,
    at_start: Vec<Ranked>,
    piece: Vec<Ranked>,
}

impl Lists {
    fn finish_word(&mut self, emit: Emit<Vec<Ranked>>) -> Result<()> {
        for list in [&mut self.anywhere, &mut self.at_start] {
            list.sort_unstable_by_key(rank);
            for part in list.chunks(PIECE) {
                self.piece.extend_from_slice(part);
                if self.piece.len() >= PIECE {
                    emit(std::mem::take(&mut self.piece))?;
                }
            }
            list.clear();
        }
        Ok(())
    }
}
