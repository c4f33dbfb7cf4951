//! Streams the pieces into the file, and adds what needs all of them: the blocks of bigrams,
//! the unigrams and the vocabulary.
//!
//! In: pieces in order. A word's block of bigrams follows its last subtree, so the file does
//! not show where the pieces were cut.

use super::build::{Piece, Siblings};
use super::plan::Plan;
use super::predecessors::Transposer;
use super::survey::{Census, Survey};
use super::walk::Ngram;
use crate::store::{Block, Cells, Keys, Trie, Unigram, Writer, section};
use crate::{Info, Job, Model, Result, WordId};

pub struct Assembler<'a, 'j> {
    plan: &'a Plan,
    survey: &'a Survey,
    job: &'j Job,
    writer: Writer<'j>,
    /// Empty between calls, when its base is the length of the trie so far.
    out: Cells,
    word: WordId,
    continuations: Siblings,
    unigrams: Vec<Unigram>,
    /// By word, the number of distinct words seen before it.
    adjusted: Vec<u32>,
    transposer: Transposer<'a, 'j>,
}

impl<'a, 'j> Assembler<'a, 'j> {
    pub fn new(
        plan: &'a Plan,
        survey: &'a Survey,
        mut writer: Writer<'j>,
        job: &'j Job,
    ) -> Result<Self> {
        writer.begin(section::TRIE)?;

        Ok(Self {
            plan,
            survey,
            job,
            writer,
            out: Cells::new(Keys::new(plan.kept_words)),
            word: WordId::UNK,
            continuations: Siblings::new(survey.of_length(2).discounts()),
            unigrams: vec![
                Unigram { probability: 0.0, backoff: 1.0, block: Block::NONE };
                plan.kept_words
            ],
            adjusted: vec![0; plan.ids()],
            transposer: Transposer::new(plan, survey, job),
        })
    }

    pub fn add(&mut self, piece: &Piece) -> Result<()> {
        let (plan, mut copied) = (self.plan, 0);
        for group in piece.bigrams.chunk_by(|a, b| a.first == b.first) {
            self.move_to(group[0].first)?;
            for bigram in group {
                let (first, last, count) = (bigram.first, bigram.last, bigram.count);
                let is_kept =
                    plan.keeps_word(first) && plan.keeps_word(last) && plan.keeps_count(2, count);
                let ngram =
                    Ngram { len: 2, first, last, count, adjusted: bigram.adjusted, is_kept };
                let block = bigram.block.moved(piece.base + copied as u64, self.out.base);
                self.continuations.add(&ngram, bigram.backoff, block);
                self.adjusted[last.index()] += 1;
                if is_kept {
                    self.transposer.note(bigram);
                }
            }
            let end = group[group.len() - 1].end as usize;
            self.copy(&piece.cells[copied..end])?;
            copied = end;
        }
        if copied < piece.cells.len() {
            self.move_to(piece.open_word)?;
            self.copy(&piece.cells[copied..])?;
        }
        Ok(())
    }

    fn copy(&mut self, cells: &[u32]) -> Result<()> {
        self.out.base += cells.len() as u64;
        self.writer.write(cells)
    }

    fn move_to(&mut self, word: WordId) -> Result<()> {
        if word != self.word {
            self.finish_word()?;
            self.word = word;
        }
        Ok(())
    }

    fn finish_word(&mut self) -> Result<()> {
        self.transposer.add(self.word, &self.continuations)?;
        let (backoff, block) = self.continuations.write(&mut self.out);
        if let Some(unigram) = self.unigrams.get_mut(self.word.index()) {
            (unigram.backoff, unigram.block) = (backoff, block);
        }
        self.writer.write(&self.out.cells)?;
        self.out.base += self.out.cells.len() as u64;
        self.out.cells.clear();
        Ok(())
    }

    /// Unigrams interpolate with the uniform distribution over every word but `<s>`.
    fn estimate_unigrams(&mut self) -> Census {
        let (plan, counts) = (self.plan, &self.plan.vocabulary.counts);
        let listed = counts[WordId::UNK.index()] + counts[WordId::MARKERS..].iter().sum::<u64>();
        let raw =
            |id: usize| counts.get(id).copied().unwrap_or(plan.totals.weighted_words - listed);
        let adjusted =
            |id: usize| if plan.options.order == 1 { raw(id) } else { self.adjusted[id].into() };
        let predicted = || (0..plan.ids()).filter(|&id| id != WordId::BOS.index());
        let seen = || predicted().filter(|&id| adjusted(id) > 0);

        let mut census = Census::default();
        seen().for_each(|id| census.add(raw(id), adjusted(id), false));
        census.kept = plan.kept_words as u64;
        let discounts = census.discounts();
        let freed = |id| {
            if adjusted(id) == 0 {
                0.0
            } else {
                discounts.freed(adjusted(id), id < plan.kept_words)
            }
        };
        let total = seen().map(adjusted).sum::<u64>() as f64;
        let uniform = seen().map(freed).sum::<f64>() / (plan.kept_words - 1) as f64;
        for id in predicted().take(plan.kept_words - 1) {
            self.unigrams[id].probability =
                ((adjusted(id) as f64 - freed(id) + uniform) / total) as f32;
        }
        census
    }

    pub fn finish(mut self) -> Result<Model> {
        self.finish_word()?;
        self.writer.write(&[0u32; Trie::PADDING])?;
        let unigram_census = self.estimate_unigrams();
        let Self { plan, survey, job, mut writer, unigrams, transposer, .. } = self;
        drop((self.out, self.continuations, self.adjusted));
        transposer.write(&unigrams, &mut writer)?;

        job.begin("saving", "", None);
        writer.section(section::UNIGRAMS, &unigrams)?;
        writer.section(section::UNIGRAM_COUNTS, &plan.vocabulary.counts[..plan.kept_words])?;

        let shorter = (plan.kept_words < plan.vocabulary.counts.len())
            .then(|| plan.vocabulary.lexicon.first(plan.kept_words));
        let lexicon = shorter.as_ref().unwrap_or(&plan.vocabulary.lexicon).view();
        writer.section(section::WORD_TEXT, lexicon.text)?;
        writer.section(section::WORD_STARTS, lexicon.starts)?;
        writer.section(section::WORD_SLOTS, lexicon.slots)?;

        let longer = (2..=plan.options.order).map(|len| *survey.of_length(len));
        Model::new(
            writer
                .finish(&info(plan, &Vec::from_iter([unigram_census].into_iter().chain(longer))))?,
        )
    }
}

fn info(plan: &Plan, orders: &[Census]) -> Info {
    let Plan { options, totals, .. } = plan;
    Info {
        order: options.order,
        tokenizer: options.tokenizer.unwrap_or_default(),
        smoothing: options.smoothing,
        weights: options.weights,
        prune: options.prune.clone(),
        max_vocab: options.max_vocab,
        queries: totals.queries,
        distinct_queries: totals.distinct_queries,
        words: totals.weighted_words,
        skipped: totals.skipped,
        ngrams: orders.iter().map(|census| census.kept).collect(),
        discounts: orders.iter().map(|census| census.discounts().amounts).collect(),
        fallback_orders: (1..=orders.len())
            .filter(|len| orders[len - 1].discounts().is_fallback)
            .collect(),
        counts_of_counts: orders.iter().map(Census::counts_of_counts).collect(),
    }
}
