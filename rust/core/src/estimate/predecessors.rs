//! Builds the lists of the words seen before each word, which bound the search for a fill.
//!
//! In: bigrams by their first word. Out: by their last word, and then the likeliest first.

use super::build::{Bigram, Siblings};
use super::key::Key;
use super::plan::Plan;
use super::sorter::{Inlet, Partition, Sorted, Sorter};
use super::survey::{Discounts, Survey};
use crate::parallel::{self, Emit};
use crate::store::{Node, Predecessors, Ranked, Unigram, Writer, section};
use crate::{Job, Result, WordId};

const TRANSPOSER_SHARE: usize = 10;
const PIECE: usize = 4096;

/// The bigram of `<s>` and one word.
#[derive(Clone, Copy)]
struct Opening {
    count: u64,
    share: f32,
    backoff: f32,
}

pub struct Transposer<'a, 'j> {
    plan: &'a Plan,
    job: &'j Job,
    trigram_discounts: Discounts,
    /// Keys are the last word and the first, then the shares of the bigram after `<s>` and alone.
    sorter: Sorter<'j, 2>,
    inlet: Inlet<2>,
    /// By word, the number of its predecessors.
    lens: Vec<u32>,
    /// By word.
    openings: Vec<Opening>,
    /// For each bigram of the current word, the share of the trigram that puts `<s>` before it.
    opening_shares: Vec<f32>,
}

impl<'a, 'j> Transposer<'a, 'j> {
    pub fn new(plan: &'a Plan, survey: &Survey, job: &'j Job) -> Self {
        let sorter = Sorter::new(survey.of_length(2).kept, job.share(TRANSPOSER_SHARE), job);
        Self {
            plan,
            job,
            trigram_discounts: survey.of_length(3).discounts(),
            inlet: sorter.inlet(),
            sorter,
            lens: vec![0; plan.kept_words],
            openings: vec![Opening { count: 0, share: 0.0, backoff: 1.0 }; plan.kept_words],
            opening_shares: Vec::new(),
        }
    }

    /// Takes each kept bigram. Those of `<s>` come before those of any ordinary word.
    pub fn note(&mut self, bigram: &Bigram) {
        let (count, total) = (bigram.openings, self.openings[bigram.first.index()].count);
        let is_kept = self.plan.options.order > 2 && self.plan.keeps_count(3, count);
        let mass = count as f64 - self.trigram_discounts.freed(count, is_kept);
        self.opening_shares.push((mass / total.max(1) as f64) as f32);
    }

    /// Takes all the bigrams of one word, once they have been noted.
    pub fn add(&mut self, first: WordId, continuations: &Siblings) -> Result<()> {
        let scale = continuations.scale();
        for (child, opening) in continuations.children.iter().zip(self.opening_shares.drain(..)) {
            let share = child.share(scale);
            if first == WordId::BOS {
                self.openings[child.word.index()] =
                    Opening { count: child.count, share, backoff: child.backoff };
            } else if !first.is_marker() {
                let key =
                    Key([join(child.word.0, first.0), join(opening.to_bits(), share.to_bits())]);
                self.sorter.push(&mut self.inlet, self.plan.point(child.word, WordId::UNK), key)?;
                self.lens[child.word.index()] += 1;
            }
        }
        Ok(())
    }

    pub fn write(self, unigrams: &[Unigram], writer: &mut Writer) -> Result<()> {
        let Self { plan, job, sorter, mut inlet, lens, openings, .. } = self;
        job.begin("indexing", "bigrams", Some(lens.iter().map(|&len| u64::from(len)).sum()));
        sorter.flush(&mut inlet)?;
        let Sorted { partitions, backing } = sorter.finish();
        let joints = Joints { unigrams, openings: &openings };

        let work = |lists: &mut Lists, mut partition: Partition<2>, emit: Emit<Vec<Ranked>>| {
            partition.scan(&backing, |keys| {
                for &Key([words, shares]) in keys {
                    let (first, last) = (WordId(words as u32), (words >> 32) as usize);
                    let [share, opening] =
                        [shares as u32, (shares >> 32) as u32].map(f32::from_bits);
                    let after = joints.after(first, share, unigrams[last].probability.into());
                    lists.anywhere.push(joints.anywhere(first, after));
                    if Predecessors::is_long(lens[last] as usize) {
                        lists.at_start.push(joints.at_start(first, opening, after));
                    }
                    if lists.anywhere.len() == lens[last] as usize {
                        lists.finish_word(emit)?;
                    }
                }
                job.advance(keys.len())
            })?;
            emit(std::mem::take(&mut lists.piece))
        };
        writer.begin(section::PREDECESSORS)?;
        let room = job.share(TRANSPOSER_SHARE) / (2 * PIECE * size_of::<Ranked>());
        parallel::in_order(
            plan.threads(job),
            room,
            partitions.into_iter(),
            Lists::default,
            work,
            |piece| writer.write(&piece),
        )?;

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
            joints.at_start(word, 0.0, joints.after(word, 0.0, 1.0))
        })?;
        write_words(section::UNIGRAM_RANKS, &|word| joints.anywhere(word, 1.0))
    }
}

fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn rank(entry: &Ranked) -> u64 {
    join(!entry.joint.to_bits(), entry.word.0)
}

/// The probability of a word and the one after it.
struct Joints<'a> {
    unigrams: &'a [Unigram],
    openings: &'a [Opening],
}

impl Joints<'_> {
    fn after(&self, word: WordId, share: f32, lower: f64) -> f64 {
        Node { share, ..Node::ABSENT }.interpolate(self.unigrams[word.index()].backoff, lower)
    }

    fn anywhere(&self, word: WordId, after: f64) -> Ranked {
        Ranked { word, joint: (f64::from(self.unigrams[word.index()].probability) * after) as f32 }
    }

    fn at_start(&self, word: WordId, share: f32, after: f64) -> Ranked {
        let opening = self.openings[word.index()];
        let first =
            self.after(WordId::BOS, opening.share, self.unigrams[word.index()].probability.into());
        let second = Node { share, ..Node::ABSENT }.interpolate(opening.backoff, after);
        Ranked { word, joint: (first * second) as f32 }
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
                    emit(self.piece.drain(..).collect())?;
                }
            }
            list.clear();
        }
        Ok(())
    }
}
