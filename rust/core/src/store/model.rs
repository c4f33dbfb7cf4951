//! A model file, mapped and used in place.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::Path;

use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;
use serde::{Deserialize, Serialize};

use super::lexicon::Slot;
use super::{Block, Container, Keys, Kind, Lexicon, Node, Trie, WordId};
use crate::text::as_text;
use crate::{Job, MAX_ORDER, Result, Skipped, Smoothing, Tokenizer, Weights};

/// The names of a model's sections.
pub mod section {
    pub const TRIE: &str = "trie";
    pub const PREDECESSORS: &str = "predecessors";
    pub const PREDECESSOR_STARTS: &str = "predecessors.starts";
    pub const OPENERS: &str = "openers";
    pub const UNIGRAMS: &str = "unigrams";
    pub const UNIGRAM_COUNTS: &str = "unigrams.counts";
    pub const UNIGRAM_RANKS: &str = "unigrams.ranks";
    pub const WORD_TEXT: &str = "words.text";
    pub const WORD_STARTS: &str = "words.starts";
    pub const WORD_SLOTS: &str = "words.slots";
}

/// How a model was made. It holds nothing that depends on the machine or the time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Info {
    /// The length of the longest n-grams.
    pub order: usize,
    /// Applied to all text that the model is given.
    pub tokenizer: Tokenizer,
    /// The estimator.
    pub smoothing: Smoothing,
    /// What a query's count was worth.
    pub weights: Weights,
    /// The pruning threshold of each order.
    pub prune: Option<Vec<u64>>,
    /// The limit on the vocabulary, markers aside.
    pub max_vocab: Option<usize>,
    /// The total weight read, before `weights` applied.
    pub queries: u64,
    /// The number of different queries.
    pub distinct_queries: u64,
    /// The words trained on, after `weights` applied.
    pub words: u64,
    /// What was read and is no query.
    pub skipped: Skipped,
    /// The number of n-grams of each order.
    pub ngrams: Vec<u64>,
    /// The three discounts of each order.
    pub discounts: Vec<[f64; 3]>,
    /// The orders whose counts gave no usable discounts.
    pub fallback_orders: Vec<usize>,
    /// For each order, before pruning.
    pub counts_of_counts: Vec<CountsOfCounts>,
}

/// How many n-grams of one order have a count of 1, 2, 3 and 4.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct CountsOfCounts {
    pub adjusted: [u64; 4],
    pub raw: [u64; 4],
}

/// What scoring needs of a word.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Unigram {
    pub probability: f32,
    pub backoff: f32,
    pub block: Block,
}

/// An entry of a list that is sorted for filling.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Ranked {
    pub word: WordId,
    /// The probability of the word, together with any word that the list is for.
    pub joint: f32,
}

/// The words seen before one word, markers aside, by falling joint probability.
pub struct Predecessors<'a> {
    /// With no other context.
    pub anywhere: &'a [Ranked],
    /// After `<s>`. Only a long list has this second order.
    pub at_start: &'a [Ranked],
}

impl Predecessors<'_> {
    pub fn is_long(len: usize) -> bool {
        len > 24
    }
}

struct Array<T>(Range<usize>, PhantomData<T>);

impl<T: Pod> Array<T> {
    fn new(container: &Container, name: &str) -> Result<Self> {
        let range = container.section(name)?;
        if !range.len().is_multiple_of(size_of::<T>()) {
            return Err(container.damaged(format_args!("the section {name:?} has a wrong length")));
        }
        Ok(Self(range, PhantomData))
    }

    #[inline(always)]
    fn of<'a>(&self, map: &'a Mmap) -> &'a [T] {
        bytemuck::cast_slice(&map[self.0.clone()])
    }
}

/// A trained model. Any number of threads may use it at once.
pub struct Model {
    container: Container,
    map: Mmap,
    info: Info,
    cells: Array<u32>,
    predecessors: Array<Ranked>,
    predecessor_starts: Array<u64>,
    openers: Array<Ranked>,
    unigrams: Array<Unigram>,
    unigram_counts: Array<u64>,
    unigram_ranks: Array<Ranked>,
    word_text: Array<u8>,
    word_starts: Array<u32>,
    word_slots: Array<Slot>,
}

impl Model {
    /// Maps a model file. Unless `lazy`, this reads all of it to verify its checksums.
    pub fn load(path: &Path, lazy: bool, job: &Job) -> Result<Self> {
        let model = Self::new(Container::open(Kind::Model, path)?)?;
        if !lazy {
            model.container.verify(Some(&model.map), job)?;
        }
        Ok(model)
    }

    pub(crate) fn new(container: Container) -> Result<Self> {
        let model = Self {
            map: container.map()?,
            info: container.info()?,
            cells: Array::new(&container, section::TRIE)?,
            predecessors: Array::new(&container, section::PREDECESSORS)?,
            predecessor_starts: Array::new(&container, section::PREDECESSOR_STARTS)?,
            openers: Array::new(&container, section::OPENERS)?,
            unigrams: Array::new(&container, section::UNIGRAMS)?,
            unigram_counts: Array::new(&container, section::UNIGRAM_COUNTS)?,
            unigram_ranks: Array::new(&container, section::UNIGRAM_RANKS)?,
            word_text: Array::new(&container, section::WORD_TEXT)?,
            word_starts: Array::new(&container, section::WORD_STARTS)?,
            word_slots: Array::new(&container, section::WORD_SLOTS)?,
            container,
        };
        let Info { order, ngrams, prune, .. } = &model.info;
        let agrees = (1..=MAX_ORDER).contains(order)
            && ngrams.len() == *order
            && prune.as_ref().is_none_or(|prune| prune.len() == *order)
            && (WordId::MARKERS..1 << 31).contains(&model.vocabulary_size())
            && model.lexicon().len() == model.vocabulary_size();
        if agrees { Ok(model) } else { Err(model.container.damaged("its sections disagree")) }
    }

    /// Writes a copy. A failure leaves any old file as it was.
    pub fn save(&self, path: &Path, job: &Job) -> Result<()> {
        self.container.copy_to(path, job)
    }

    /// How the model was made.
    #[inline]
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// The version of the file's format.
    pub fn format_version(&self) -> u32 {
        self.container.version()
    }

    /// Tells this model's file from any other, without reading all of it.
    pub fn fingerprint(&self) -> Result<u64> {
        self.container.fingerprint()
    }

    /// The size of the file.
    pub fn bytes(&self) -> usize {
        self.container.len()
    }

    /// The number of words, the three markers included.
    #[inline]
    pub fn vocabulary_size(&self) -> usize {
        self.unigrams().len()
    }

    /// The word with this id. Empty if there is none.
    pub fn word(&self, id: WordId) -> Cow<'_, str> {
        as_text(self.lexicon().word(id))
    }

    #[inline]
    pub(crate) fn lexicon(&self) -> Lexicon<'_> {
        let map = &self.map;
        Lexicon {
            text: self.word_text.of(map),
            starts: self.word_starts.of(map),
            slots: self.word_slots.of(map),
        }
    }

    #[inline]
    pub(crate) fn trie(&self) -> Trie<'_> {
        Trie::new(self.cells.of(&self.map), Keys::new(self.vocabulary_size()))
    }

    #[inline]
    pub(crate) fn unigrams(&self) -> &[Unigram] {
        self.unigrams.of(&self.map)
    }

    pub(crate) fn unigram_count(&self, word: WordId) -> u64 {
        self.unigram_counts.of(&self.map).get(word.index()).copied().unwrap_or(0)
    }

    /// Every word but the markers, the likeliest first.
    pub(crate) fn likeliest_words(&self) -> &[Ranked] {
        self.unigram_ranks.of(&self.map)
    }

    /// The same words, by their probability after `<s>` times the back-offs that follow them there.
    pub(crate) fn openers(&self) -> &[Ranked] {
        self.openers.of(&self.map)
    }

    pub(crate) fn predecessors(&self, word: WordId) -> Predecessors<'_> {
        let both = match self.predecessor_starts.of(&self.map).get(word.index()..word.index() + 2) {
            Some(&[start, end]) => {
                self.predecessors.of(&self.map).get(start as usize..end as usize)
            }
            _ => None,
        };
        let both = both.unwrap_or_default();
        let (anywhere, at_start) =
            both.split_at(both.len() >> u8::from(Predecessors::is_long(both.len())));
        Predecessors { anywhere, at_start }
    }
}

impl Unigram {
    /// The word's node, whose share is its whole probability.
    #[inline(always)]
    pub fn node(unigrams: &[Self], word: WordId) -> Node {
        let node = |it: &Self| Node { share: it.probability, backoff: it.backoff, block: it.block };
        unigrams.get(word.index()).map_or(Node::ABSENT, node)
    }
}
