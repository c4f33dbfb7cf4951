//! What may stand in each gap, and the ways to choose among a pattern's ranges.

use super::pattern::{Gap, Pattern};
use super::search::{Slot, Work};
use super::shape::WordSet;
use crate::{Model, Result, WordId};

/// What a variant of a pattern costs, apart from its words.
const VARIANT_STEPS: usize = 2000;

/// What may stand in one gap.
pub struct Choices {
    /// `None` is any word.
    pub known: Option<WordSet>,
    unknown: Vec<WordId>,
}

impl Model {
    /// The words of the model that may stand in a gap. `None` is any.
    #[inline]
    pub(super) fn known_choices(&self, pattern: &Pattern, gap: &Gap) -> Result<Option<WordSet>> {
        if gap.is_free() {
            return Ok(None);
        }
        let mut set = WordSet::of_shapes(self, &gap.shapes);
        for kind in &gap.kinds {
            let words = self.words_of_kind(kind).map_err(|cause| pattern.error_at(gap, cause))?;
            words.into_iter().for_each(|word| set.insert(word));
        }
        set.is_context = gap.is_context;
        Ok(Some(set))
    }
}

impl Choices {
    pub fn new(
        model: &Model,
        pattern: &Pattern,
        gap: &Gap,
        strangers: &mut Vec<String>,
    ) -> Result<Self> {
        let mut words = Vec::from_iter(gap.shapes.iter().filter_map(|shape| shape.stranger(model)));
        words.sort_unstable();
        words.dedup();
        let unknown = (strangers.len()..).take(words.len()).map(WordId::stranger).collect();
        strangers.extend(words.into_iter().map(Into::into));
        Ok(Self { known: model.known_choices(pattern, gap)?, unknown })
    }

    /// The number of ways to fill the gap.
    pub fn ways(&self, model: &Model, gap: &Gap) -> f64 {
        let known =
            self.known.as_ref().map_or(model.likeliest_words().len(), |set| set.members.len());
        let words = (known + self.unknown.len()) as f64;
        gap.words.clone().map(|length| words.powi(length as i32)).sum()
    }

    /// Every one of them.
    pub fn words(self, model: &Model) -> Vec<WordId> {
        let all = || model.ordinary_words().collect();
        [self.known.map_or_else(all, |set| set.members), self.unknown].concat()
    }

    pub fn without(self, model: &Model, unwanted: &[WordId]) -> Self {
        let known = WordSet::new(model, unwanted.iter().copied());
        let mut words = self.words(model);
        let strangers = words.extract_if(.., |word| word.as_stranger().is_some());
        let unknown = strangers.filter(|word| !unwanted.contains(word)).collect();
        words.retain(|&word| !known.contains(word));
        Self { known: Some(WordSet::new(model, words)), unknown }
    }
}

/// The pattern's slots, for each way to choose the lengths of its ranges and its unknown words.
pub fn variants<'a>(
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
