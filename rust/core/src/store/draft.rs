//! A model on its way into its file, whether it is trained, imported, mixed or pruned.
//!
//! In: for each word in turn, the subtrees below its bigrams, and then those bigrams.

use super::predecessors::Transposer;
use super::{
    Backlog, Block, Cells, Child, Factor, Info, Keys, Lexicon, Model, Trie, Unigram, WordId,
    Writer, section,
};
use crate::{Job, Result};

pub struct Draft<'j> {
    job: &'j Job,
    writer: Writer<'j>,
    /// Empty between calls, when its base is the length of the trie so far.
    out: Cells,
    /// By id. The caller sets the probabilities and the back-offs.
    pub unigrams: Vec<Unigram>,
    transposer: Transposer<'j>,
}

impl<'j> Draft<'j> {
    pub fn new(words: usize, bigrams: u64, mut writer: Writer<'j>, job: &'j Job) -> Result<Self> {
        writer.begin(section::TRIE)?;
        let blank = Unigram { probability: Factor::ZERO, backoff: Factor::ONE, block: Block::NONE };
        Ok(Self {
            job,
            writer,
            out: Cells::new(Keys::new(words)),
            unigrams: vec![blank; words],
            transposer: Transposer::new(words, bigrams, job),
        })
    }

    pub fn backlog(&self) -> Backlog<'j> {
        self.writer.backlog()
    }

    /// Where the next cell goes.
    pub fn position(&self) -> u64 {
        self.out.base
    }

    pub fn push_subtrees(&mut self, cells: &[u32]) -> Result<()> {
        self.out.base += cells.len() as u64;
        self.writer.write(cells)
    }

    /// Ends a word. `openings` has, for each bigram, the share of the trigram with `<s>` before it.
    pub fn push_bigrams(
        &mut self,
        word: WordId,
        children: &[Child],
        scale: f64,
        openings: &[Factor],
    ) -> Result<()> {
        if children.is_empty() {
            return Ok(());
        }
        self.transposer.add(word, children, scale, openings)?;
        self.unigrams[word.index()].block = self.out.push_block(children, scale);
        self.writer.write(&self.out.cells)?;
        self.out.base += self.out.cells.len() as u64;
        self.out.cells.clear();
        Ok(())
    }

    /// `counts` is empty for a model that has none.
    pub fn finish(
        self,
        lexicon: Lexicon,
        counts: &[u64],
        info: &Info,
        threads: usize,
    ) -> Result<Model> {
        let Self { job, mut writer, out, unigrams, transposer } = self;
        drop(out);
        writer.write(&[0u32; Trie::PADDING])?;

        transposer.write(&unigrams, info.rule, threads, &mut writer)?;
        job.begin("saving", "", None);
        writer.section(section::UNIGRAMS, &unigrams)?;
        writer.section(section::UNIGRAM_COUNTS, counts)?;
        writer.section(section::WORD_TEXT, lexicon.text)?;
        writer.section(section::WORD_STARTS, lexicon.starts)?;
        writer.section(section::WORD_SLOTS, lexicon.slots)?;
        Model::new(writer.finish(info)?)
    }
}
