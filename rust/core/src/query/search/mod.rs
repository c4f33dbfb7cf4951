//! The exact best fills for any pattern.
//!
//! A pass goes left to right, and keeps each partial fill that could still reach a bar. Passes
//! lower the bar until `k` whole fills are above it.
//!
//! | File | Does |
//! |---|---|
//! | `template` | Works out what the given words contribute, whatever fills the gaps |
//! | `outlook`, `backward` | Bound what can follow each word of each gap, from right to left |
//! | `propose` | Finds the words that could extend one partial fill |
//! | `forward` | Scores them, a gap at a time |
//! | `total` | Sums over all the fills |

mod backward;
mod forward;
mod outlook;
mod propose;
mod template;
mod total;

use std::cell::RefCell;

use self::forward::{Forward, Sequel};
use self::outlook::{Marks, Outlook};
use self::template::Part;
pub use self::template::{Slot, Template};
pub use self::total::total;
use super::fill::FillOptions;
use super::fills::Placed;
use super::state::Walker;
use crate::{Error, Result};

/// The steps that a search may take. Each is about one lookup.
const WORK_LIMIT: usize = 30_000_000;
/// Covers the rounding of stored probabilities, so that no bound is ever too low.
const SLACK: f64 = 1.0 - 1e-5;
/// The most tokens that a completion adds.
const MAX_ENDING: usize = 1000;
const FEW_WORDS: usize = 128;

thread_local!(static MARKS: RefCell<Marks> = RefCell::default());

/// Counts a search's steps.
pub struct Work {
    done: usize,
    limit: usize,
    beam: Option<usize>,
}

impl Work {
    pub fn new(beam: Option<usize>) -> Self {
        // A beam holds less in memory, and is where a refused search is sent.
        Self { done: 0, limit: WORK_LIMIT * if beam.is_some() { 4 } else { 1 }, beam }
    }

    #[inline]
    fn spend(&mut self, steps: usize) -> Result<()> {
        self.done += steps;
        if self.done > self.limit { Err(self.refusal()) } else { Ok(()) }
    }

    #[cold]
    fn refusal(&self) -> Error {
        let limit = format!("more than the limit of {} million steps", self.limit / 1_000_000);
        Error::Limit(match self.beam {
            None => format!(
                "an exact answer would take {limit}: ask for less, or pass beam=100 for an approximate one"
            ),
            Some(beam) => {
                format!("a beam of {beam} would take {limit}: narrow it, or ask for less")
            }
        })
    }

    /// Work that no beam would save.
    pub fn require(&mut self, steps: usize) -> Result<()> {
        self.done += steps;
        if self.done > WORK_LIMIT {
            return Err(Error::Limit(
                "the pattern has too many ranges and unknown choices for its length: shorten it"
                    .into(),
            ));
        }
        Ok(())
    }
}

/// The least gain that is still of interest, and the best that was turned away.
struct Bar {
    least: f64,
    missed: f64,
}

impl Bar {
    /// Never zero, since what has no probability is no fill.
    fn over(gain: f64) -> Self {
        Self { least: (gain * SLACK).max(f64::MIN_POSITIVE), missed: 0.0 }
    }

    #[inline(always)]
    fn admits(&mut self, bound: f64) -> bool {
        let is_admitted = bound >= self.least;
        if !is_admitted && bound > self.missed {
            self.missed = bound;
        }
        is_admitted
    }

    fn raise(&mut self, gain: f64) {
        self.least = self.least.max(gain * SLACK);
    }
}

/// A whole fill.
pub struct Found {
    pub score: f64,
    pub placed: Vec<Placed>,
}

/// The best whole fills of a pass, and how it went.
struct Best {
    k: usize,
    found: Vec<Found>,
    /// The log10 of the bar, and of the best that was turned away.
    bar: f64,
    missed: f64,
}

impl Best {
    fn kth(&self) -> f64 {
        self.found.get(self.k - 1).map_or(f64::NEG_INFINITY, |last| last.score)
    }

    /// The bar as a gain over `base`.
    fn bar_over(&self, base: f64) -> Bar {
        Bar::over(10f64.powf(self.bar.max(self.kth()) - base))
    }

    fn add(&mut self, found: impl IntoIterator<Item = Found>) {
        let before = self.found.len();
        self.found.extend(found);
        if self.found.len() == before {
            return;
        }
        self.found
            .sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.placed.cmp(&b.placed)));
        self.found.truncate(self.k);
    }

    fn note(&mut self, forward: &Forward, base: f64) {
        self.missed = self.missed.max(base + forward.bar.missed.log10());
    }
}

/// Runs passes with ever lower bars, from `start`.
fn deepen(
    k: usize,
    start: f64,
    work: &mut Work,
    mut pass: impl FnMut(&mut Best, &mut Marks, &mut Work) -> Result<()>,
) -> Result<Vec<Found>> {
    let none = f64::NEG_INFINITY;
    let (mut bar, mut drop, mut last_cost) = (start, 0.0f64, 0);
    if work.beam.is_some() && k > 0 {
        // The beam is all that limits its one pass.
        let mut best = Best { k, found: Vec::new(), bar: none, missed: none };
        MARKS.with_borrow_mut(|marks| pass(&mut best, marks, work))?;
        return Ok(best.found);
    }
    while k > 0 && bar > none {
        let (mut best, before) = (Best { k, found: Vec::new(), bar, missed: none }, work.done);
        MARKS.with_borrow_mut(|marks| pass(&mut best, marks, work))?;

        if best.kth() >= bar
            || best.missed < best.kth()
            || best.missed == none
            || bar < start - 300.0
        {
            return Ok(best.found);
        }
        // About ten times as many fills are above a bar that is ten times as low.
        let above = best.found.partition_point(|found| found.score >= bar);
        let cost = work.done - before;
        drop = match above {
            // Where lowering the bar let little more in, it can fall faster.
            0 if cost < last_cost + last_cost / 2 => (drop + 0.5).min(2.5),
            0 => 1.3,
            _ => ((k as f64 / above as f64).log10() + 0.3).min(1.2),
        };
        last_cost = cost;
        bar = (bar - drop).min(best.missed).max(best.kth() - 1e-9);
    }
    Ok(Vec::new())
}

/// Finds the best way on from each stretch between gaps. Nearly every word of the gap before a
/// stretch leads to the same state, so a loose bound there would let the whole vocabulary in.
fn find_best_endings(walker: Walker, template: &mut Template, work: &mut Work) -> Result<()> {
    let (walker, mut start) = (walker.with_edge(None), template.slots.len());
    for index in (0..template.parts.len()).rev() {
        let (done, later) = template.parts.split_at_mut(index + 1);
        let Part::Words(stretch) = &mut done[index] else {
            start -= 1;
            continue;
        };
        start -= stretch.words.len();
        if later.is_empty() {
            continue;
        }
        work.spend(template.slots.len() - start)?;
        let mut rest = Template::new(walker, false, template.slots[start..].to_vec());
        for parts in rest.parts.iter_mut().zip(later) {
            if let (Part::Words(copy), Part::Words(original)) = parts {
                copy.best_ending = original.best_ending;
            }
        }
        let base = rest.base;
        let best = search(walker, &[rest], 1.into(), work)?;
        stretch.best_ending = Some(best.first().map_or(0.0, |best| 10f64.powf(best.score - base)));
    }
    Ok(())
}

/// The best fills of any of the templates, best first.
pub fn best_fills(
    walker: Walker,
    templates: &mut [Template],
    options: FillOptions,
    work: &mut Work,
) -> Result<Vec<Found>> {
    for template in templates.iter_mut().filter(|_| options.beam.is_none()) {
        find_best_endings(walker, template, work)?;
    }
    search(walker, templates, options, work)
}

fn search(
    walker: Walker,
    templates: &[Template],
    options: FillOptions,
    work: &mut Work,
) -> Result<Vec<Found>> {
    let usual = |template: &Template| template.base + template.promise();
    let start = templates.iter().map(usual).fold(f64::NEG_INFINITY, f64::max);
    let mut masses = vec![Vec::new(); templates.len()];
    deepen(options.k, start, work, |best, marks, work| {
        for (index, template) in templates.iter().enumerate() {
            if template.base == f64::NEG_INFINITY {
                continue;
            }
            let mut bar = best.bar_over(template.base);
            let outlooks =
                backward::outlooks(walker, template, &masses[index], &mut bar, marks, work)?;
            let mut forward = Forward::new(walker, template, options, bar);
            forward.run(template, &outlooks, marks, work)?;
            // Ranges can give one text in two ways, of which the first counts.
            let earlier = &templates[..index];
            let is_new = |found: &Found| {
                !earlier.iter().any(|other| other.admits_fill_of(template, &found.placed))
            };
            best.add(forward.best(template, best.k).into_iter().filter(is_new));
            best.note(&forward, template.base);
            masses[index] = forward.masses;
        }
        Ok(())
    })
}

/// The best whole queries that start as the template does.
pub fn best_endings(
    walker: Walker,
    template: &Template,
    options: FillOptions,
    work: &mut Work,
) -> Result<Vec<Found>> {
    if walker.model.info().max_probability > 1.0 && options.beam.is_none() {
        return Err(Error::Limit("this model does not sum to 1, and may give a word a probability above 1, so no completion is surely the best: pass beam=100 for an approximate answer".into()));
    }
    // No ending is likelier than certain.
    let (info, outlooks) = (walker.model.info(), [Outlook::default(), Outlook::flat(1.0)]);
    // A few first words are scored once. The best of them says where the bar should start.
    let (mut opened, mut start) = (None, -3.0);
    if matches!(template.parts[..], [Part::Gap(Some(set))] if set.members.len() <= FEW_WORDS) {
        let mut forward = Forward::new(walker, template, options, Bar::over(0.0));
        MARKS.with_borrow_mut(|marks| forward.run(template, &outlooks, marks, work))?;
        start = forward.largest_gain().log10() - 2.0;
        opened = Some(forward);
    }
    deepen(options.k, template.base + start, work, |best, marks, work| {
        let mut forward = Forward::new(walker, template, options, best.bar_over(template.base));
        match &opened {
            Some(opened) => forward.resume(opened),
            None => forward.run(template, &outlooks, marks, work)?,
        }
        for before in (template.tokens()..).take(MAX_ENDING) {
            // Under a beam, probabilities above 1 can make the gain grow without end.
            if !(f64::MIN_POSITIVE..1e100).contains(&forward.largest_gain()) {
                break;
            }
            forward.scale(info.refund(before));
            // An ending a little below the bar still says how far the bar must fall.
            let least = forward.bar.least / 30.0;
            best.add(forward.endings(template, best.k, least));
            forward.bar.raise(10f64.powf(best.kth() - template.base));
            forward.fill_gap(None, &outlooks, Sequel::More, marks, work)?;
            forward.merge();
        }
        let is_cut_off = template.base + (forward.largest_gain() * SLACK).log10() > best.kth();
        if is_cut_off && options.beam.is_none() {
            return Err(Error::Limit(format!(
                "the best completions may add more than the limit of {MAX_ENDING} words: pass beam=100 for an approximate answer"
            )));
        }
        best.note(&forward, template.base);
        Ok(())
    })
}
