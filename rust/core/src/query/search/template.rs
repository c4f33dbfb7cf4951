//! What the given words contribute, whatever fills the gaps.
//!
//! A fill's *gain* is its probability over that of the given stretches, each scored alone. It
//! stays within an `f64` however long they are.

use crate::WordId;
use crate::query::fills::Placed;
use crate::query::shape::WordSet;
use crate::query::state::{Context, Walker};
use crate::query::wave::log10_product;

/// One token of a pattern.
#[derive(Clone, Copy)]
pub enum Slot<'a> {
    /// A given word, or a choice that the model lacks.
    Word(WordId),
    /// One of these words, or else any but a marker.
    Gap(Option<&'a WordSet>),
}

impl Slot<'_> {
    #[inline]
    pub fn admits(self, word: WordId) -> bool {
        match self {
            Self::Word(given) => given == word,
            Self::Gap(Some(set)) => set.contains(word),
            Self::Gap(None) => !word.is_marker() && word.as_stranger().is_none(),
        }
    }
}

/// Given words in a row, scored without the gap before them.
#[derive(Default)]
pub struct Stretch {
    pub words: Vec<WordId>,
    pub alone: Vec<f64>,
    /// How many of the first words are an n-gram that a longer one could end with.
    pub attested: usize,
    /// The settled state after them, and what the next word owes.
    pub state: Vec<Context>,
    pub owed: f64,
    /// The gain of the best way to go on from that state, if that has been found.
    pub best_sequel: Option<f64>,
}

impl Stretch {
    fn new(walker: Walker, state: Vec<Context>, words: Vec<WordId>, is_at_edge: bool) -> Self {
        let (mut stretch, mut next) = (Self { state, words, ..Self::default() }, Vec::new());
        for (index, &word) in stretch.words.iter().enumerate() {
            next.clear();
            let step = match index {
                0 if is_at_edge => walker.first_step(word, &mut next),
                _ => walker.step(&stretch.state, word, &mut next),
            };
            stretch.alone.push(step.probability);
            stretch.attested += usize::from(step.length > index && index < walker.reach);
            std::mem::swap(&mut stretch.state, &mut next);
        }
        stretch.owed = Walker::settle(&mut stretch.state, 0);
        stretch
    }

    /// The words' gain after `from`, and after how many of them the state still reaches into it.
    /// If that is all of them, `state` is left as the state after them.
    #[inline]
    pub fn follow(
        &self,
        walker: Walker,
        from: &[Context],
        state: &mut Vec<Context>,
        spare: &mut Vec<Context>,
    ) -> (f64, usize) {
        let mut gain = 1.0;
        for (at, (&word, alone)) in self.words.iter().zip(&self.alone).enumerate() {
            spare.clear();
            gain *=
                walker.step(if at == 0 { from } else { state }, word, spare).probability / alone;
            std::mem::swap(state, spare);
            // From here on, the words score as they do alone.
            if state.len() <= at + 1 {
                return (gain, at);
            }
        }
        (gain, self.words.len())
    }
}

pub enum Part<'a> {
    Gap(Option<&'a WordSet>),
    Words(Stretch),
}

/// A pattern whose ranges have been given lengths.
pub struct Template<'a> {
    /// Whether `<s>` comes before the slots.
    pub bos: bool,
    pub slots: Vec<Slot<'a>>,
    /// The words before the first gap.
    pub opening: Stretch,
    /// The rest.
    pub parts: Vec<Part<'a>>,
    /// Whether more tokens follow the slots.
    pub goes_on: bool,
    /// A fill's score is this plus the log10 of its gain.
    pub base: f64,
}

impl<'a> Template<'a> {
    pub fn new(walker: Walker, bos: bool, slots: Vec<Slot<'a>>) -> Self {
        let word =
            |slot: &Slot| if let Slot::Word(word) = slot { Some(word.known()) } else { None };
        let words = |slots: &[Slot]| Vec::from_iter(slots.iter().map_while(word));
        let mut start = Vec::new();
        if bos {
            walker.step(&[], WordId::BOS, &mut start);
        }
        let opening = Stretch::new(walker, start, words(&slots), !bos);
        let (mut rest, mut parts) = (&slots[opening.words.len()..], Vec::new());
        let mut base = log10_product(&opening.alone);
        while let Some(&next) = rest.first() {
            let (part, len) = match next {
                Slot::Gap(set) => (Part::Gap(set), 1),
                Slot::Word(_) => {
                    let stretch = Stretch::new(walker, Vec::new(), words(rest), false);
                    base += log10_product(&stretch.alone);
                    let len = stretch.words.len();
                    (Part::Words(stretch), len)
                }
            };
            parts.push(part);
            rest = &rest[len..];
        }
        let mut template = Self { bos, slots, opening, parts, goes_on: false, base };
        template.base += template.refunds(walker).product::<f64>().log10();
        template
    }

    /// What the first slots get back for having fewer words before them than the order allows.
    pub fn refunds(&self, walker: Walker) -> impl Iterator<Item = f64> {
        let info = walker.model.info();
        let befores = (usize::from(self.bos)..).take(self.slots.len().min(info.order));
        befores.map(|before| info.refund(before))
    }

    /// The start of a query.
    pub fn unfinished(walker: Walker, slots: Vec<Slot<'a>>) -> Self {
        Self { goes_on: true, ..Self::new(walker, true, slots) }
    }

    pub fn tokens(&self) -> usize {
        usize::from(self.bos) + self.slots.len()
    }

    /// A guess at the log10 of the gain of a good fill, which long attested stretches raise.
    pub fn promise(&self) -> f64 {
        let boost = |part: &Part| match part {
            Part::Gap(_) => 0.0,
            Part::Words(s) => -log10_product(&s.alone[..s.attested]),
        };
        self.parts.iter().map(boost).sum::<f64>() * 0.2 - 2.0
    }

    /// Whether the first gap is at an open left edge.
    pub fn starts_at_edge(&self) -> bool {
        !self.bos && self.opening.words.is_empty()
    }

    /// Puts the words in the gaps. Any more go at the end.
    pub fn place(&self, mut words: impl Iterator<Item = WordId>) -> Vec<Placed> {
        let (mut placed, mut place) = (Vec::new(), 0);
        for slot in &self.slots {
            match *slot {
                Slot::Word(word) if word.as_stranger().is_none() => place += 1,
                Slot::Word(word) => placed.push(Placed::new(word, place)),
                Slot::Gap(set) => {
                    let is_context = set.is_some_and(|set| set.is_context);
                    placed.extend(words.next().map(|word| Placed { word, place, is_context }));
                }
            }
        }
        placed.extend(words.map(|word| Placed::new(word, place)));
        placed
    }

    /// Whether this template also gives the text that `other` does with these words.
    pub fn admits_fill_of(&self, other: &Self, placed: &[Placed]) -> bool {
        let mut chosen =
            placed.iter().map(|placed| placed.word).filter(|word| word.as_stranger().is_none());
        let word =
            |slot: &Slot| if let Slot::Word(word) = slot { Some(*word) } else { chosen.next() };
        self.slots.len() == other.slots.len()
            && self
                .slots
                .iter()
                .zip(other.slots.iter().filter_map(word))
                .all(|(slot, word)| slot.admits(word))
    }
}
