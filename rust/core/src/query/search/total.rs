//! The sum of the probabilities of all the fills, by the forward algorithm.
//!
//! A state hands its mass on to its shorter state, for every word at once. For each word that it
//! does continue, it then takes that part back and sends it the right way. So the work is the
//! number of n-grams reached, and not the states times the vocabulary.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::template::{Slot, Template};
use super::work::{WORK_LIMIT, Work};
use crate::query::shape::WordSet;
use crate::query::state::{Context, Walker};
use crate::store::Block;
use crate::{Error, Result, WordId};

/// A set of this size is tried word by word.
const FEW: usize = 8;
/// What it costs to send mass to a state, in steps.
const SENDING_STEPS: usize = 3;

/// The mass in each state, after some slots. It can be negative on the way.
#[derive(Default)]
struct Masses {
    places: FxHashMap<Block, usize>,
    masses: Vec<(f64, Range<usize>)>,
    states: Vec<Context>,
}

impl Masses {
    fn add(&mut self, state: &[Context], mass: f64) {
        let place = *self.places.entry(Context::key(state)).or_insert_with(|| {
            self.masses.push((0.0, self.states.len()..self.states.len() + state.len()));
            self.states.extend_from_slice(state);
            self.masses.len() - 1
        });
        self.masses[place].0 += mass;
    }

    fn iter(&self) -> impl Iterator<Item = (f64, &[Context])> {
        self.masses.iter().map(|(mass, state)| (*mass, &self.states[state.clone()]))
    }

    /// Adds to each state the mass that backs off to it.
    fn back_off(&mut self, reach: usize) {
        let mut shorter = Vec::new();
        for length in (1..=reach).rev() {
            for place in 0..self.masses.len() {
                let (mass, state) = self.masses[place].clone();
                if state.len() == length {
                    shorter.clear();
                    shorter.extend_from_slice(&self.states[state.start..state.end - 1]);
                    self.add(&shorter, mass * self.states[state.end - 1].backoff.get());
                }
            }
        }
    }
}

/// Takes mass through one slot.
struct Mover<'a> {
    walker: Walker<'a>,
    is_at_edge: bool,
    /// A given word after the slot is taken with it, since most states then merge.
    given: Option<WordId>,
    goes_on: bool,
    to: Masses,
    state: Vec<Context>,
    spare: Vec<Context>,
    work: &'a mut Work,
}

impl Mover<'_> {
    fn send(&mut self, mass: f64, state: &[Context], word: WordId) -> Result<()> {
        self.state.clear();
        let step = match self.is_at_edge {
            true => self.walker.first_step(word, &mut self.state),
            false => self.walker.step(state, word, &mut self.state),
        };
        let mut mass = mass * step.probability;
        if let Some(next) = self.given {
            std::mem::swap(&mut self.state, &mut self.spare);
            self.state.clear();
            mass *= self.walker.step(&self.spare, next, &mut self.state).probability;
        }
        self.arrive(mass)
    }

    #[inline]
    fn arrive(&mut self, mut mass: f64) -> Result<()> {
        match self.goes_on {
            true => mass *= Walker::settle(&mut self.state, 0),
            false => self.state.clear(),
        }
        self.to.add(&self.state, mass);
        self.work.spend(SENDING_STEPS)
    }

    /// From no context, to every word that the slot admits.
    fn spread(&mut self, mass: f64, slot: Slot) -> Result<()> {
        let walker = self.walker;
        let mut words =
            (0..walker.unigrams.len() as u32).map(WordId).filter(|&word| slot.admits(word));
        let (Some(next), false) = (self.given, self.is_at_edge) else {
            return words.try_for_each(|word| self.send(mass, &[], word));
        };
        // Before a given word, only its predecessors need a state of their own.
        let passed = |word| walker.unigram(word).share.get() * walker.unigram(word).backoff.get();
        let mut others: f64 = words.map(passed).sum();
        let before = walker.model.predecessors(next).anywhere;
        for (index, entry) in before.iter().enumerate().filter(|it| slot.admits(it.1.word)) {
            if let Some(later) = before.get(index + 8) {
                walker.prefetch(&[Context::of(walker.unigram(later.word))], next);
            }
            others -= passed(entry.word);
            self.send(mass, &[], entry.word)?;
        }
        self.state.clear();
        let step = walker.step(&[], next, &mut self.state);
        self.arrive(mass * others * step.probability)
    }

    fn take(&mut self, mut from: Masses, slot: Slot) -> Result<()> {
        let few = match &slot {
            Slot::Word(word) => Some(std::slice::from_ref(word)),
            Slot::Gap(set) => set.map(|set| &set.members[..]).filter(|words| words.len() <= FEW),
        };
        if let Some(words) = few {
            let mut sends =
                from.iter().flat_map(|from| words.iter().map(move |&word| (from, word)));
            return sends
                .try_for_each(|((mass, state), word)| self.send(mass, state, word.known()));
        }
        from.back_off(self.walker.reach);
        for (mass, state) in from.iter() {
            let Some((longest, shorter)) = state.split_last() else {
                self.spread(mass, slot)?;
                continue;
            };
            let Walker { trie, .. } = self.walker;
            let block = longest.block;
            for (at, word) in trie.children(block).filter(|child| slot.admits(child.1)) {
                if let (Some(next), Some(later)) =
                    (self.given, trie.word(block, at + 8).filter(|_| at + 8 < block.capacity()))
                {
                    let contexts = [self.walker.unigram(later), trie.node(block, at + 8)];
                    self.walker.prefetch(&contexts.map(Context::of), next);
                }
                self.send(mass, state, word)?;
                self.send(-mass * longest.backoff.get(), shorter, word)?;
            }
        }
        Ok(())
    }
}

/// The log10 of the sum over one template's fills.
fn sum(walker: Walker, template: &Template, work: &mut Work) -> Result<f64> {
    let (mut masses, opening) = (Masses::default(), &template.opening);
    let rest = &template.slots[opening.words.len()..];
    masses.add(&opening.state, if rest.is_empty() { 1.0 } else { opening.owed });
    let refunds = template.refunds(walker);

    let mut log: f64 = opening.alone.iter().copied().chain(refunds).map(f64::log10).sum();
    let (mut rest, mut is_at_edge) = (rest, template.starts_at_edge());
    while let Some(&slot) = rest.split_off_first() {
        let given = match (slot, rest.first()) {
            (Slot::Gap(_), Some(&Slot::Word(word))) => Some(word.known()),
            _ => None,
        };
        rest = &rest[usize::from(given.is_some())..];
        let (goes_on, to, [state, spare]) =
            (!rest.is_empty(), Masses::default(), Default::default());
        let is_at_edge = std::mem::take(&mut is_at_edge);
        let mut mover = Mover { walker, is_at_edge, given, goes_on, to, state, spare, work };
        mover.take(masses, slot)?;
        masses = mover.to;
        let scale: f64 = masses.iter().map(|(mass, _)| mass.abs()).sum();
        if scale == 0.0 {
            return Ok(f64::NEG_INFINITY);
        }
        masses.masses.iter_mut().for_each(|(mass, _)| *mass /= scale);
        log += scale.log10();
    }
    Ok(log + masses.iter().map(|(mass, _)| mass).sum::<f64>().max(0.0).log10())
}

/// Adds the terms for the texts that `template` gives and no template of `later` does, by inclusion
/// and exclusion.
fn add_terms(
    walker: Walker,
    template: &Template,
    later: &[Template],
    sign: f64,
    terms: &mut Vec<(f64, f64)>,
    work: &mut Work,
) -> Result<()> {
    terms.push((sign, sum(walker, template, work)?));
    for (index, other) in later.iter().enumerate() {
        work.spend(template.slots.len())?;
        let pairs = || template.slots.iter().copied().zip(other.slots.iter().copied());
        let both = |pair| match pair {
            (Slot::Gap(Some(set)), other @ Slot::Gap(Some(_))) => Some(WordSet::new(
                walker.model,
                set.members.iter().copied().filter(|&word| other.admits(word)),
            )),
            _ => None,
        };
        if other.slots.len() != template.slots.len() {
            continue;
        }
        let sets = Vec::from_iter(pairs().map(both));
        let shared = pairs().zip(&sets).map(|(pair, both)| match pair {
            (Slot::Word(word), other) | (other, Slot::Word(word)) => {
                other.admits(word).then_some(Slot::Word(word))
            }
            (Slot::Gap(one), Slot::Gap(other)) => Some(Slot::Gap(both.as_ref().or(one).or(other))),
        });
        if let Some(slots) = shared.collect() {
            let shared = Template::new(walker, template.bos, slots);
            add_terms(walker, &shared, &later[index + 1..], -sign, terms, work)?;
        }
    }
    Ok(())
}

/// The log10 of the sum over every text that any of the templates gives.
pub fn total(walker: Walker, templates: &[Template]) -> Result<f64> {
    let (mut terms, mut work) = (Vec::new(), Work::new(None));
    for (index, template) in templates.iter().enumerate() {
        add_terms(walker, template, &templates[index + 1..], 1.0, &mut terms, &mut work).map_err(|_| {
            Error::Limit(format!(
                "summing over all the fills would take more than the limit of {} million steps: use fewer gaps, or do without probabilities",
                WORK_LIMIT / 1_000_000
            ))
        })?;
    }
    let largest = terms.iter().map(|term| term.1).fold(f64::NEG_INFINITY, f64::max);
    Ok(largest
        + terms.iter().map(|(sign, log)| sign * 10f64.powf(log - largest)).sum::<f64>().log10())
}
