//! The best words for a pattern's gaps, by the probability of the completed query.

use super::edge::RawEdge;
use super::fills::{Fills, Placed};
use super::gap::{self, Sides};
use super::pattern::Pattern;
use super::score::with_wave;
use super::search::{self, Slot, Template, Work};
use super::shape::{Shape, WordSet};
use super::state::Walker;
use super::wave::Wave;
use crate::text::{Span, as_text};
use crate::{Edges, Error, Model, Result, Tokenizer, WordId};

/// The widest beam.
const MAX_BEAM: usize = 100_000;
/// What a variant of a pattern costs, apart from its words.
const VARIANT_STEPS: usize = 2000;

/// What to ask of a search.
#[derive(Clone, Copy, Debug)]
pub struct FillOptions {
    /// How many fills to find.
    pub k: usize,
    /// Whether to work out each fill's share of all the possible ones.
    pub probabilities: bool,
    /// Keeps only this many partial fills at each word, and at least `k`. The result may then miss
    /// some of the best.
    pub beam: Option<usize>,
}

impl From<usize> for FillOptions {
    /// The exact best `k`.
    fn from(k: usize) -> Self {
        Self { k, probabilities: false, beam: None }
    }
}

impl FillOptions {
    pub(super) fn checked(self) -> Result<Self> {
        match self.beam {
            Some(beam) if !(1..=MAX_BEAM).contains(&beam.max(self.k)) || beam == 0 => {
                Err(Error::Option(format!(
                    "beam must be from 1 to {MAX_BEAM}, and k no larger with it, not {beam} and {}",
                    self.k
                )))
            }
            beam => Ok(Self { beam: beam.map(|beam| beam.max(self.k)), ..self }),
        }
    }
}

impl Model {
    /// The exact top `k` for a pattern such as `[download without *]`. Fills that have no
    /// probability are left out.
    ///
    /// One plain gap takes microseconds. Other patterns fail with [`Error::Limit`] if they would take
    /// more than a few seconds.
    pub fn fill(&self, pattern: &str, options: impl Into<FillOptions>) -> Result<Fills> {
        self.fill_as(self.info().tokenizer, pattern, options.into())
    }

    pub(super) fn fill_as(
        &self,
        tokenizer: Tokenizer,
        pattern: &str,
        options: FillOptions,
    ) -> Result<Fills> {
        let (options, info) = (options.checked()?, self.info());
        let pattern = Pattern::parse(pattern, tokenizer)?;
        let has_tight_lists = info.max_backoff == 1.0 && info.is_distribution();
        let is_plain = matches!(&pattern.gaps[..], [gap] if gap.words == (1..=1) && gap.shapes.is_empty())
            && pattern.edges.bos;
        if is_plain && has_tight_lists && !options.probabilities {
            return Ok(self.fill_one_gap(&pattern, options.k));
        }
        self.fill_gaps(&pattern, options)
    }

    /// Adds the pattern's stretches to the wave as lines, and returns their words as one text.
    #[inline]
    fn push_stretches(&self, pattern: &Pattern, wave: &mut Wave) -> String {
        let mut given = String::with_capacity(64);
        for index in 0..=pattern.gaps.len() {
            let (is_first, is_last) = (index == 0, index == pattern.gaps.len());
            let edges =
                Edges { bos: is_first && pattern.edges.bos, eos: is_last && pattern.edges.eos };
            let Span { start, len } =
                wave.push(self, pattern.tokenizer, pattern.stretch(index), edges);
            // Leaves out each `*` and the space after it, so that one space is between stretches.
            let (start, end) =
                (start + 2 * u32::from(!is_first), start + len - u32::from(!is_last));
            given.push_str(&as_text(wave.text(Span::new(start.min(end) as usize, end as usize))));
        }
        wave.find_words(self);
        given
    }

    fn fill_one_gap(&self, pattern: &Pattern, k: usize) -> Fills {
        let (sides, given) = with_wave(|wave| {
            let given = self.push_stretches(pattern, wave);
            (Sides::new(self, wave), given)
        });
        let mut fills = Fills::new(given, pattern.edges, k.min(self.vocabulary_size()));
        gap::best_words(self, &sides, k, |word, gain| {
            fills.push([Placed { word, place: sides.place }], sides.score(gain));
        });
        fills
    }

    fn fill_gaps(&self, pattern: &Pattern, options: FillOptions) -> Result<Fills> {
        let (stretches, given) = with_wave(|wave| {
            let given = self.push_stretches(pattern, wave);
            let words = |(index, line): (usize, std::ops::Range<usize>)| {
                let placeholders =
                    (usize::from(index > 0), usize::from(index < pattern.gaps.len()));
                wave.ids[line.start + placeholders.0..line.end - placeholders.1].to_vec()
            };
            (Vec::from_iter(wave.lines().enumerate().map(words)), given)
        });
        let mut strangers = Vec::new();
        let choices = Vec::from_iter(
            pattern.gaps.iter().map(|gap| Choices::new(self, &gap.shapes, &mut strangers)),
        );
        let walker =
            Walker::new(self).with_edge((!pattern.edges.bos).then(|| RawEdge::of(self)).flatten());

        let mut work = Work::new(options.beam);
        let mut templates = Vec::new();
        for slots in variants(pattern, &stretches, &choices, &mut work)? {
            templates.push(Template::new(walker, pattern.edges.bos, slots));
        }
        let best = search::best_fills(walker, &mut templates, options, &mut work)?;
        let mut fills = Fills::new(given, pattern.edges, best.len());
        fills.strangers = strangers;
        best.into_iter().for_each(|found| fills.push(found.placed, found.score));
        if options.probabilities && !fills.is_empty() {
            fills.total = Some(search::total(walker, &templates)?);
        }
        Ok(fills)
    }
}

/// What may stand in one gap.
struct Choices {
    /// `None` is any word.
    known: Option<WordSet>,
    unknown: Vec<WordId>,
}

impl Choices {
    fn new(model: &Model, shapes: &[Shape], strangers: &mut Vec<String>) -> Self {
        let mut words = Vec::from_iter(shapes.iter().filter_map(|shape| shape.stranger(model)));
        words.sort_unstable();
        words.dedup();
        let unknown = (strangers.len()..).take(words.len()).map(WordId::stranger).collect();
        strangers.extend(words.into_iter().map(Into::into));
        Self { known: (!shapes.is_empty()).then(|| WordSet::of_shapes(model, shapes)), unknown }
    }
}

/// The pattern's slots, for each way to choose the lengths of its ranges and its unknown words.
fn variants<'a>(
    pattern: &Pattern,
    stretches: &[Vec<WordId>],
    choices: &'a [Choices],
    work: &mut Work,
) -> Result<Vec<Vec<Slot<'a>>>> {
    let words = |index: usize| stretches[index].iter().map(|&word| Slot::Word(word));
    let mut variants = vec![Vec::from_iter(words(0))];
    for (index, (gap, choices)) in pattern.gaps.iter().zip(choices).enumerate() {
        let known = gap.words.clone().map(|length| (Slot::Gap(choices.known.as_ref()), length));
        let ways = known.chain(choices.unknown.iter().map(|&word| (Slot::Word(word), 1)));
        for shorter in std::mem::take(&mut variants) {
            for (slot, length) in ways.clone() {
                work.require(VARIANT_STEPS + 4 * (shorter.len() + stretches[index + 1].len()))?;
                let gaps = std::iter::repeat_n(slot, length);
                variants
                    .push(shorter.iter().copied().chain(gaps).chain(words(index + 1)).collect());
            }
        }
    }
    Ok(variants)
}
