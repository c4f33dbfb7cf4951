//! What fits where nothing was seen? Classes and templates, and the weights that combine them.
//!
//! | File | Does |
//! |---|---|
//! | `sample` | Chooses the queries to learn from, and those to hold out |
//! | `cluster` | Induces word classes |
//! | `layer` | N-grams over classes |
//! | `pairs` | Words seen near each other |
//! | `topics` | Word vectors |
//! | `mixture` | Mixes the layers into each word's probability |
//! | `next` | Lists, ranks and draws the next word under that mixture |
//! | `total` | Sums that mixture over the fills of a gap |
//! | `pool`, `features`, `network` | Choose the candidates for a gap, describe them, and rank them |
//! | `fit` | Fits the mixture and the ranker to held-out queries |
//! | `learn` | Runs all of that |

mod cluster;
mod features;
mod fit;
mod layer;
mod learn;
mod math;
mod mixture;
mod network;
mod next;
mod pairs;
mod pool;
mod sample;
mod topics;
mod total;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

pub use self::layer::{Layer, Role};
pub use self::learn::{check, induce_classes, learn};
use self::mixture::Mixture;
use self::network::Ranker;
pub use self::next::Next;
use self::pairs::{Pairs, Reach};
pub use self::pool::with_pool;
use self::topics::Topics;
use crate::query::Wave;
use crate::query::gap::Sides;
use crate::store::Container;
use crate::{Model, Result, WordId};

/// Words further from a gap than this say nothing about it.
pub const WINDOW: usize = 12;
const WEIGHTS: &str = "general.weights";

/// A kind of template that a model can learn beyond its n-grams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Template {
    /// N-grams over induced classes.
    Classes,
    /// Words anywhere in the same query.
    Cooccurrence,
    /// The word two places before, and the word two places after.
    Skips,
    /// A vector for each word, which links words that were never seen together.
    Topics,
    /// N-grams over grammatical tags, if the model has tags.
    Tags,
    /// N-grams with each query counted once, if the source is a list of popular ones.
    Phrases,
}

impl Template {
    /// Every kind.
    pub const ALL: [Self; 6] =
        [Self::Classes, Self::Cooccurrence, Self::Skips, Self::Topics, Self::Tags, Self::Phrases];
}

/// What a model learnt beyond its n-grams, and from how much.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Generalization {
    /// The kinds that were asked for and that the source could support.
    pub templates: Vec<Template>,
    /// The distinct queries that they were learnt from.
    pub sample_queries: u64,
    /// The share of future queries that it expects never to have seen.
    pub new_share: f64,
    /// The gaps that the ranker was fitted to.
    pub fitted_gaps: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Weights {
    mixture: Mixture,
    ranker: Ranker,
}

pub struct General {
    layers: Vec<Layer>,
    pairs: Vec<Pairs>,
    topics: Option<Topics>,
    weights: Box<Weights>,
}

impl General {
    pub fn open(container: &Container) -> Result<Self> {
        let layers = Role::ALL.into_iter().filter_map(|role| Layer::open(container, role));
        let pairs = Reach::ALL.into_iter().filter_map(|reach| Pairs::open(container, reach));
        let &[weights] = &container.mapped::<Weights>(WEIGHTS)?[..] else {
            return Err(container.damaged("it has no weights"));
        };
        Ok(Self {
            layers: layers.collect::<Result<_>>()?,
            pairs: pairs.collect::<Result<_>>()?,
            topics: Topics::open(container).transpose()?,
            weights: Box::new(weights),
        })
    }

    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    pub fn layer(&self, role: Role) -> Option<&Layer> {
        self.layers.iter().find(|layer| layer.role == role)
    }
}

/// The tokens on each side of a missing word. Neither side is empty, as each has its marker.
#[derive(Clone, Copy)]
pub struct Gap<'a> {
    pub left: &'a [WordId],
    pub right: &'a [WordId],
}

impl<'a> Gap<'a> {
    pub fn within(line: &'a [WordId], at: usize) -> Self {
        Self { left: &line[..at], right: &line[at + 1..] }
    }

    fn before(self) -> WordId {
        self.left[self.left.len() - 1]
    }

    fn after(self) -> WordId {
        self.right[0]
    }

    /// The known words within the window, each with its distance. Those before are negative.
    #[inline]
    fn near(self) -> impl Iterator<Item = (WordId, isize)> + use<'a> {
        let before = self.left.iter().rev().zip((1..=WINDOW as isize).map(|it| -it));
        let all = before.chain(self.right.iter().zip(1..=WINDOW as isize));
        all.map(|(&word, distance)| (word, distance)).filter(|it| !it.0.is_marker())
    }

    /// For a model whose words are what `class` gives.
    #[inline]
    fn sides(self, model: &Model, wave: &mut Wave, class: impl Fn(WordId) -> WordId) -> Sides {
        let reach = model.info().order - 1;
        let cut = self.left.len().saturating_sub(reach.max(1));
        let left = self.left[cut..].iter().map(|&word| class(word));
        let right = self.right.iter().take(reach).map(|&word| class(word));
        Sides::between(
            model,
            wave,
            (cut > 0).then_some(WordId::NOTHING).into_iter().chain(left),
            right,
        )
    }
}
