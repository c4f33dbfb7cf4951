//! What a pattern's own words contribute, whatever fills the gap.
//!
//! A word's *gain* is the completed query's probability over that of the two sides scored
//! apart. It is the word's probability after the left side, times a ratio for each word on the
//! right: that word's probability with the gap in its context, over its probability without.

use crate::query::state::{Context, Walker};
use crate::query::wave::{Wave, log10_product};
use crate::store::{Block, Node};
use crate::{Model, WordId};

/// A word right of the gap, near enough to feel it.
#[derive(Clone)]
pub struct Follower {
    pub word: WordId,
    /// Its probability when the context stops at the gap.
    pub alone: f64,
    /// The most that the ratios of the later followers can multiply to.
    pub later: f64,
}

#[derive(Clone)]
pub struct Sides {
    /// The contexts that end at the gap and have continuations, the shortest first.
    pub contexts: Vec<Context>,
    pub followers: Vec<Follower>,
    /// Whether only `<s>` is on the left, in a model that can tell.
    pub is_at_start: bool,
    /// The block of the first two followers, which leads to the words seen before them.
    pub pair: Option<Block>,
    /// The number of words before the gap.
    pub place: u32,
    /// The log10 probability of the two sides apart.
    sides: f64,
}

impl Sides {
    /// `wave` has the left side and a placeholder, then a placeholder and the right side.
    pub fn new(model: &Model, wave: &mut Wave) -> Self {
        let gap = wave.lines().next().map_or(0, |left| left.end - 1);
        // In place of the placeholders, nothing gives the right side any context.
        wave.ids[gap..gap + 3].fill(WordId::NOTHING);
        wave.run(model);
        let (reach, right) = (model.info().order - 1, gap + 3..wave.ids.len());

        let (contexts, owed) = Walker::new(model).state_after(&wave.ids[..gap]);

        let follower =
            |at: usize| Follower { word: wave.ids[at], alone: wave.probabilities[at], later: 1.0 };
        let mut followers: Vec<Follower> = right.clone().take(reach).map(follower).collect();
        // Back-offs are at most 1, so a ratio passes 1 only through an n-gram from the gap to the
        // follower. The model then has the n-gram from the first follower too.
        let attested = (0..followers.len())
            .take_while(|&index| usize::from(wave.lengths[right.start + index]) > index)
            .count();
        for index in (1..attested).rev() {
            followers[index - 1].later = followers[index].later / followers[index].alone;
        }
        // The gap and an unattested n-gram make no context, so later words feel nothing.
        followers.truncate(attested + 1);
        let pair = (attested >= 2)
            .then(|| model.node(&wave.ids[right.start..][..2]))
            .flatten()
            .map(|node| node.block);

        let sides = log10_product(&wave.probabilities[1..gap])
            + log10_product(&wave.probabilities[right])
            + owed.log10();
        // The lists for the start of a query assume a follower, and a first word that owes nothing.
        let is_at_start = gap == 1 && !followers.is_empty() && owed == 1.0;
        Self { contexts, followers, is_at_start, pair, place: gap as u32 - 1, sides }
    }

    /// The same for tokens. `left` starts with `<s>` or with `WordId::NOTHING`.
    #[inline]
    pub fn between(
        model: &Model,
        wave: &mut Wave,
        left: impl Iterator<Item = WordId>,
        right: impl Iterator<Item = WordId>,
    ) -> Self {
        wave.clear();
        wave.push_line(left.chain([WordId::NOTHING]));
        wave.push_line([WordId::NOTHING; 2].into_iter().chain(right));
        Self::new(model, wave)
    }

    /// With nothing on the right, a word's gain is its probability after the state.
    pub fn after(contexts: Vec<Context>) -> Self {
        Self {
            contexts,
            followers: Vec::new(),
            is_at_start: false,
            pair: None,
            place: 0,
            sides: 0.0,
        }
    }

    /// The longest context, or one with no continuations.
    pub fn longest(&self) -> Context {
        self.contexts.last().copied().unwrap_or(Context::of(Node::ABSENT))
    }

    pub fn is_possible(&self) -> bool {
        self.sides > f64::NEG_INFINITY
    }

    pub fn score(&self, gain: f64) -> f64 {
        self.sides + log10_product(&[gain])
    }
}
