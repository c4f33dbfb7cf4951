//! Builds the index of the words seen before each word, which bounds the search for a fill.
//!
//! In: bigrams by their first word. Out: by their last word, and then the likeliest first.

use super::build::Siblings;
use super::key::Key;
use super::plan::Plan;
use super::sorter::{Inlet, Partition, Sorted, Sorter};
use crate::parallel::{self, Emit};
use crate::store::{Node, Predecessor, Unigram, Writer, section};
use crate::{Job, Result, WordId};

const TRANSPOSER_SHARE: usize = 10;
const PIECE: usize = 4096;

pub struct Transposer<'a, 'j> {
    plan: &'a Plan,
    job: &'j Job,
    /// Keys are the last word and the first, then the bigram's share.
    sorter: Sorter<'j, 2>,
    inlet: Inlet<2>,
    /// The number of predecessors of each word, one place to the right.
    starts: Vec<u64>,
}

impl<'a, 'j> Transposer<'a, 'j> {
    pub fn new(plan: &'a Plan, bigrams: u64, job: &'j Job) -> Self {
        let sorter = Sorter::new(bigrams, job.share(TRANSPOSER_SHARE), job);
        Self { plan, job, inlet: sorter.inlet(), sorter, starts: vec![0; plan.kept_words + 1] }
    }

    pub fn add(&mut self, first: WordId, continuations: &Siblings) -> Result<()> {
        if first.is_marker() {
            return Ok(());
        }
        let scale = continuations.scale();
        for child in &continuations.children {
            let key = Key([
                u64::from(child.word.0) << 32 | u64::from(first.0),
                child.share(scale).to_bits().into(),
            ]);
            self.sorter.push(&mut self.inlet, self.plan.point(child.word, WordId::UNK), key)?;
            self.starts[child.word.index() + 1] += 1;
        }
        Ok(())
    }

    pub fn write(self, unigrams: &[Unigram], writer: &mut Writer) -> Result<()> {
        let Self { plan, job, sorter, mut inlet, mut starts } = self;
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        job.begin("indexing", "bigrams", starts.last().copied());
        sorter.flush(&mut inlet)?;
        let Sorted { partitions, backing } = sorter.finish();

        let work = |list: &mut Vec<Predecessor>,
                    mut partition: Partition<2>,
                    emit: Emit<Vec<Predecessor>>| {
            let mut sorted = 0;
            partition.scan(&backing, |keys| {
                for &Key([words, share]) in keys {
                    let (first, last) = (WordId(words as u32), (words >> 32) as usize);
                    let (context, bigram) = (
                        unigrams[first.index()],
                        Node { share: f32::from_bits(share as u32), ..Node::ABSENT },
                    );
                    let after =
                        bigram.interpolate(context.backoff, unigrams[last].probability.into());
                    list.push(Predecessor {
                        word: first,
                        joint: (f64::from(context.probability) * after) as f32,
                    });
                    if (list.len() - sorted) as u64 == starts[last + 1] - starts[last] {
                        list[sorted..].sort_unstable_by_key(|entry| {
                            u64::from(!entry.joint.to_bits()) << 32 | u64::from(entry.word.0)
                        });
                        if list.len() >= PIECE {
                            list.chunks(PIECE).try_for_each(|piece| emit(piece.into()))?;
                            list.clear();
                        }
                        sorted = list.len();
                    }
                }
                job.advance(keys.len())
            })?;
            emit(list.drain(..).collect())
        };
        writer.begin(section::PREDECESSORS)?;
        let room = job.share(TRANSPOSER_SHARE) / (PIECE * size_of::<Predecessor>());
        parallel::in_order(
            plan.threads(job),
            room,
            partitions.into_iter(),
            Vec::new,
            work,
            |piece| writer.write(&piece),
        )?;
        writer.section(section::PREDECESSOR_STARTS, &starts)
    }
}
