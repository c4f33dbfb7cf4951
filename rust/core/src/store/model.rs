//! A model file, mapped and used in place.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;

use super::lexicon::Slot;
use super::{
    Block, Container, Factor, Info, Keys, Kind, Lexicon, Node, Output, Trie, WordId, Writer,
};
use crate::general::General;
use crate::labels::Labels;
use crate::query::RawEdge;
use crate::query::gap::Sums;
use crate::text::{UNK, as_text};
use crate::{Job, Result};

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
    /// Starts the name of each section that generalising adds.
    pub const GENERAL: &str = "general.";
    /// The same for tags and concepts.
    pub const LABELS: &str = "labels.";
}

/// What scoring needs of a word.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Unigram {
    pub probability: Factor,
    pub backoff: Factor,
    pub block: Block,
}

/// An entry of a list that is sorted for filling.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Ranked {
    pub word: WordId,
    /// The probability of the word, together with any word that the list is for.
    pub joint: Factor,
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
        Ok(Self(container.array::<T>(name)?, PhantomData))
    }

    #[inline(always)]
    fn of<'a>(&self, map: &'a Mmap) -> &'a [T] {
        bytemuck::cast_slice(&map[self.0.clone()])
    }
}

/// An n-gram model. Any number of threads may use it at once.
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
    /// The words by their bytes, sorted when first needed.
    alphabetical: OnceLock<Vec<WordId>>,
    /// Made for the first pattern with an open left edge.
    pub(crate) raw_edge: OnceLock<Option<RawEdge>>,
    pub(crate) sums: Sums,
    pub(crate) general: Option<General>,
    pub(crate) labels: Labels,
}

impl Model {
    /// Whether a file has some content, and does not start as any binary file that is known.
    pub fn may_be_arpa(path: &Path) -> bool {
        Kind::is_foreign(path)
    }

    /// A model with a temporary file of these bytes, which are checked.
    pub fn from_bytes(bytes: &[u8], job: &Job) -> Result<Self> {
        let mut output = Output::create(None, job)?;
        output.write(bytes)?;
        let (file, path) = output.commit()?;
        let model = Self::new(Container::new(Kind::Model, file, path)?)?;
        model.container.verify(Some(&model.map), job)?;
        Ok(model)
    }

    /// The bytes of the file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.map
    }

    /// The descriptor of the open file, which may have no name.
    pub fn descriptor(&self) -> Option<i32> {
        crate::platform::descriptor(self.container.file())
    }

    /// Maps a model file. Unless `lazy`, this reads all of it to verify its checksums.
    pub fn load(path: &Path, lazy: bool, job: &Job) -> Result<Self> {
        let model = Self::new(Container::open(Kind::Model, path)?)?;
        if !lazy {
            model.container.verify(Some(&model.map), job)?;
        }
        Ok(model)
    }

    pub(crate) fn new(container: Container) -> Result<Self> {
        let mut model = Self::of_ngrams(container)?;
        model.labels = Labels::open(&model.container, &model.info)?;
        if model.info.generalization.is_some() {
            model.general = Some(General::open(&model.container)?);
        }
        Ok(model)
    }

    /// Opens the n-grams, and nothing that was added to them.
    pub(crate) fn of_ngrams(container: Container) -> Result<Self> {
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
            alphabetical: OnceLock::new(),
            raw_edge: OnceLock::new(),
            sums: Sums::default(),
            general: None,
            labels: Labels::default(),
            container,
        };
        let agrees = model.info.is_consistent()
            && (WordId::MARKERS..1 << 31).contains(&model.vocabulary_size())
            && model.lexicon().len() == model.vocabulary_size();
        if agrees { Ok(model) } else { Err(model.container.damaged("its sections disagree")) }
    }

    /// Writes a copy. A failure leaves any old file as it was.
    pub fn save(&self, path: &Path, job: &Job) -> Result<()> {
        self.container.copy_to(path, job)
    }

    /// The same n-grams, without anything generalised, tags or concepts. It is a copy, in `output`
    /// or else in a temporary file.
    pub fn plain(&self, output: Option<&Path>, job: &Job) -> Result<Self> {
        let mut writer = Writer::create(Kind::Model, output, job)?;
        self.copy_sections(&[section::GENERAL, section::LABELS], &mut writer, job)?;
        Self::new(writer.finish(&Info {
            generalization: None,
            labels: Default::default(),
            ..self.info.clone()
        })?)
    }

    /// Copies every section whose name starts with none of `except`.
    pub(crate) fn copy_sections(
        &self,
        except: &[&str],
        writer: &mut Writer,
        job: &Job,
    ) -> Result<()> {
        job.begin("saving", "", None);
        let mut names =
            self.container.names().filter(|name| !except.iter().any(|it| name.starts_with(it)));
        names.try_for_each(|name| writer.copy(name, &self.container, self.container.section(name)?))
    }

    /// Writes the whole file as one section of another.
    pub(crate) fn nest(&self, name: &str, writer: &mut Writer) -> Result<()> {
        writer.copy(name, &self.container, 0..self.bytes())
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

    /// Every id but the markers'.
    pub(crate) fn ordinary_words(&self) -> impl Iterator<Item = WordId> + use<> {
        (WordId::MARKERS as u32..self.vocabulary_size() as u32).map(WordId)
    }

    /// Whether `max_vocab` may have dropped some words.
    pub(crate) fn is_cut(&self) -> bool {
        self.info
            .training
            .as_ref()
            .is_some_and(|it| it.max_vocab == Some(self.vocabulary_size() - WordId::MARKERS))
    }

    /// The word with this id. Empty if there is none.
    pub fn word(&self, id: WordId) -> Cow<'_, str> {
        as_text(self.lexicon().word(id))
    }

    /// The id of a canonical word.
    pub(crate) fn find_word(&self, word: &str) -> Option<WordId> {
        Some(self.lexicon().id_of(word.as_bytes())).filter(|&id| id != WordId::UNK || word == UNK)
    }

    /// The words that start with `prefix`. The first call sorts the vocabulary.
    pub(crate) fn words_starting(&self, prefix: &str) -> &[WordId] {
        let (lexicon, prefix) = (self.lexicon(), prefix.as_bytes());
        let words = self.alphabetical.get_or_init(|| lexicon.alphabetical());
        let rest = &words[words.partition_point(|&word| lexicon.word(word) < prefix)..];
        &rest[..rest.partition_point(|&word| lexicon.word(word).starts_with(prefix))]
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

    /// By id. Empty in a model without counts.
    pub(crate) fn unigram_counts(&self) -> &[u64] {
        self.unigram_counts.of(&self.map)
    }

    pub(crate) fn unigram_count(&self, word: WordId) -> u64 {
        self.unigram_counts().get(word.index()).copied().unwrap_or(0)
    }

    /// Every word but the markers, the likeliest first.
    pub(crate) fn likeliest_words(&self) -> &[Ranked] {
        self.unigram_ranks.of(&self.map)
    }

    /// The same words, by their probability after `<s>` times the back-offs that follow them there.
    pub(crate) fn openers(&self) -> &[Ranked] {
        self.openers.of(&self.map)
    }

    #[inline]
    pub(crate) fn prefetch_predecessors(&self, word: WordId) {
        let start = self.predecessor_starts.of(&self.map).get(word.index());
        start.into_iter().for_each(|&start| {
            crate::platform::prefetch(self.predecessors.of(&self.map), start as usize)
        });
    }

    #[inline]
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
