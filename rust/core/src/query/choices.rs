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
        let mut known = (!gap.is_free()).then(|| WordSet::of_shapes(model, &gap.shapes));
        if let Some(set) = &mut known {
            for kind in &gap.kinds {
                let words =
                    model.words_of_kind(kind).map_err(|cause| pattern.error_at(gap, cause))?;
                words.into_iter().for_each(|word| set.insert(word));
            }
            set.is_context = gap.is_context;
        }
        Ok(Self { known, unknown })
    }

    /// Every one of them.
    pub fn words(self, model: &Model) -> Vec<WordId> {
        let all = || (WordId::MARKERS as u32..model.vocabulary_size() as u32).map(WordId).collect();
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
