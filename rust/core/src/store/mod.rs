//! How is a model laid out in its file? `docs/file-format.md` has the bytes.

mod block;
mod container;
mod draft;
mod factor;
mod info;
mod lexicon;
mod model;
mod output;
mod predecessors;
mod trie;
mod writer;

pub use block::{Block, Cells, Child, Keys};
use bytemuck::{Pod, Zeroable};
pub use container::{Container, Kind, Mapped};
pub use draft::Draft;
pub use factor::{Factor, Rule};
pub use info::{CountsOfCounts, Info, Origin, Training};
pub use lexicon::{Finder, Lexicon, LexiconBuf};
pub use model::{Model, Predecessors, Ranked, Unigram, section};
pub use output::{Output, check_output, write_file};
pub use trie::{Lookup, Node, Trie};
pub use writer::{Backlog, Writer};

/// A word's place in the vocabulary: the three markers, then the commonest word first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct WordId(pub u32);

impl WordId {
    /// `<unk>`, which stands for any word that the model lacks.
    pub const UNK: Self = Self(0);
    /// `<s>`, before the first word.
    pub const BOS: Self = Self(1);
    /// `</s>`, after the last word.
    pub const EOS: Self = Self(2);
    /// In no n-gram, so it leaves the next word with no context.
    pub(crate) const NOTHING: Self = Self(u32::MAX);
    pub(crate) const MARKERS: usize = 3;
    const FIRST_STRANGER: u32 = 1 << 31;

    /// Numbers a word that a question has and the model lacks.
    pub(crate) fn stranger(index: usize) -> Self {
        Self(Self::FIRST_STRANGER + index as u32)
    }

    #[inline]
    pub(crate) fn as_stranger(self) -> Option<usize> {
        self.0.checked_sub(Self::FIRST_STRANGER).map(|index| index as usize)
    }

    /// The id that it is scored as.
    #[inline]
    pub(crate) fn known(self) -> Self {
        if self.as_stranger().is_some() { Self::UNK } else { self }
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub(crate) fn is_marker(self) -> bool {
        self.index() < Self::MARKERS
    }
}
