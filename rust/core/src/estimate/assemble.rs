//! Streams the pieces into the file, and adds what needs all of them: the blocks of bigrams,
//! the unigrams and the vocabulary.
//!
//! In: pieces in order. A word's block of bigrams follows its last subtree, so the file does
//! not show where the pieces were cut.

use super::build::{Bigram, Piece, Siblings};
use super::plan::Plan;
use super::smoothing::{Discounts, Purse};
use super::survey::{Census, Survey};
use super::walk::Ngram;
use crate::store::{Backlog, Draft, Factor, Origin, Training, Writer};
use crate::{Info, Job, Model, Result, Smoothing, WordId};

pub struct Assembler<'a, 'j> {
    plan: &'a Plan,
    survey: &'a Survey,
    threads: usize,
    draft: Draft<'j>,
    word: WordId,
    continuations: Siblings,
    /// By word, the number of distinct words seen before it.
    adjusted: Vec<u32>,
    trigram_discounts: Discounts,
    /// By word, what turns the mass of a trigram that starts with `<s>` and that word into a share.
    opening_scales: Vec<f64>,
    /// For each bigram of the current word, the share of the trigram that puts `<s>` before it.
    openings: Vec<Factor>,
}

impl<'a, 'j> Assembler<'a, 'j> {
    pub fn new(
        plan: &'a Plan,
        survey: &'a Survey,
        writer: Writer<'j>,
        job: &'j Job,
    ) -> Result<Self> {
        Ok(Self {
            plan,
            survey,
            threads: plan.threads(job),
            draft: Draft::new(plan.kept_words, survey.of_length(2).kept, writer, job)?,
            word: WordId::UNK,
            continuations: Siblings::new(survey.discounts(plan, 2)),
            adjusted: vec![0; plan.ids()],
            trigram_discounts: survey.discounts(plan, 3),
            opening_scales: vec![0.0; plan.kept_words],
            openings: Vec::new(),
        })
    }

    pub fn backlog(&self) -> Backlog<'j> {
        self.draft.backlog()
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
                let block = bigram.block.moved(piece.base + copied as u64, self.draft.position());
                self.continuations.add(&ngram, bigram.backoff, block);
                self.adjusted[last.index()] += 1;
                if is_kept {
                    self.note_opening(bigram);
                }
            }
            let end = group[group.len() - 1].end as usize;
            self.draft.push_subtrees(&piece.cells[copied..end])?;
            copied = end;
        }
        if copied < piece.cells.len() {
            self.move_to(piece.open_word)?;
            self.draft.push_subtrees(&piece.cells[copied..])?;
        }
        Ok(())
    }

    /// Takes each kept bigram. Those of `<s>` come before those of any ordinary word.
    fn note_opening(&mut self, bigram: &Bigram) {
        if bigram.first == WordId::BOS {
            self.opening_scales[bigram.last.index()] = bigram.scale;
        }
        let is_kept = self.plan.options.order > 2 && self.plan.keeps_count(3, bigram.openings);
        let mass = Purse::new(self.trigram_discounts).add(bigram.openings, is_kept);
        self.openings.push(Factor::new(mass * self.opening_scales[bigram.first.index()]));
    }

    fn move_to(&mut self, word: WordId) -> Result<()> {
        if word != self.word {
            self.finish_word()?;
            self.word = word;
        }
        Ok(())
    }

    fn finish_word(&mut self) -> Result<()> {
        let mut written = Ok(());
        let backoff = self.continuations.finish(|children, scale| {
            written = self.draft.push_bigrams(self.word, children, scale, &self.openings);
        });
        self.openings.clear();
        if let Some(unigram) = self.draft.unigrams.get_mut(self.word.index()) {
            unigram.backoff = backoff;
        }
        written
    }

    /// Unigrams interpolate with the uniform distribution over every word but `<s>`.
    fn estimate_unigrams(&mut self) -> Census {
        let (plan, counts) = (self.plan, &self.plan.vocabulary.counts);
        let listed = counts[WordId::UNK.index()] + counts[WordId::MARKERS..].iter().sum::<u64>();
        let raw =
            |id: usize| counts.get(id).copied().unwrap_or(plan.totals.weighted_words - listed);
        let is_raw = plan.options.order == 1 || plan.options.smoothing != Smoothing::KneserNey;
        let adjusted = |id: usize| if is_raw { raw(id) } else { self.adjusted[id].into() };
        let predicted = || (0..plan.ids()).filter(|&id| id != WordId::BOS.index());

        let mut census = Census::default();
        let seen = predicted().filter(|&id| adjusted(id) > 0);
        seen.for_each(|id| census.add(raw(id), adjusted(id), false));
        census.kept = plan.kept_words as u64;
        let discounts = census.discounts(&plan.options, 1);
        let mass = |purse: &mut Purse, id: usize| match adjusted(id) {
            0 => 0.0,
            count => purse.add(count, id < plan.kept_words),
        };
        let mut purse = Purse::new(discounts);
        predicted().for_each(|id| _ = mass(&mut purse, id));
        let (scale, backoff) = purse.take();
        let uniform = backoff / (plan.kept_words - 1) as f64;
        for id in predicted().take(plan.kept_words - 1) {
            let probability = match (mass(&mut purse, id), discounts.fixed_scale) {
                (mass, None) => mass * scale + uniform,
                // An unknown word falls once more, to the score of a word that was seen once.
                (mass, Some(_)) => mass.max(Smoothing::STUPID_BACKOFF) * scale,
            };
            self.draft.unigrams[id].probability = Factor::new(probability);
        }
        census
    }

    pub fn finish(mut self) -> Result<Model> {
        self.finish_word()?;
        let unigram_census = self.estimate_unigrams();
        let Self { plan, survey, threads, draft, .. } = self;
        drop((self.continuations, self.adjusted, self.opening_scales, self.openings));
        let longer = (2..=plan.options.order).map(|len| *survey.of_length(len));
        let info = info(plan, &Vec::from_iter([unigram_census].into_iter().chain(longer)));
        let (all, kept) = (&plan.vocabulary, plan.kept_words);
        let shorter = (kept < all.counts.len()).then(|| all.lexicon.view().first(kept, threads));
        let lexicon = shorter.as_ref().unwrap_or(&all.lexicon);
        draft.finish(lexicon.view(), &all.counts[..kept], &info, threads)
    }
}

fn info(plan: &Plan, orders: &[Census]) -> Info {
    let Plan { options, totals, .. } = plan;
    let discounts = || {
        let lengths = (1..=orders.len()).filter(|_| options.smoothing == Smoothing::KneserNey);
        lengths.map(|length| (length, orders[length - 1].discounts(options, length)))
    };
    let training = Training {
        smoothing: options.smoothing,
        weights: options.weights,
        prune: options.prune.clone(),
        max_vocab: options.max_vocab,
        queries: totals.queries,
        distinct_queries: totals.distinct_queries,
        words: totals.weighted_words,
        intake: totals.intake.clone(),
        discounts: discounts().map(|(_, it)| it.amounts).collect(),
        fallback_orders: discounts().filter(|(_, it)| it.is_fallback).map(|it| it.0).collect(),
        counts_of_counts: orders.iter().map(Census::counts_of_counts).collect(),
    };
    Info {
        order: options.order,
        tokenizer: options.tokenizer.unwrap_or_default(),
        origin: Origin::Trained,
        ngrams: orders.iter().map(|census| census.kept).collect(),
        training: Some(training),
        mix_weights: Vec::new(),
        rule: options.smoothing.rule(),
        max_backoff: 1.0,
        max_probability: 1.0,
        generalization: None,
        labels: Default::default(),
    }
}
