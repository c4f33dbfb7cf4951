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
//! | `bar`, `work` | Lower the bar between passes, and count the steps |
//! | `endings` | Goes on until `</s>`, for `complete` |
//! | `total` | Sums over all the fills |

mod backward;
mod bar;
mod endings;
mod forward;
mod outlook;
mod propose;
mod template;
mod total;
mod work;

use self::bar::{Found, deepen};
pub use self::endings::best_endings;
use self::forward::Forward;
use self::template::Part;
pub use self::template::{Slot, Template};
pub use self::total::total;
pub use self::work::{Work, check_answers};
use super::fill::FillOptions;
use super::state::Walker;
use crate::Result;

/// The lookups that are started before any is read.
const WAVE: usize = 32;

/// Finds the best way on from each stretch between gaps. Nearly every word of the gap before a
/// stretch leads to the same state, so a loose bound there would let the whole vocabulary in.
fn find_best_sequels(walker: Walker, template: &mut Template, work: &mut Work) -> Result<()> {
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
                copy.best_sequel = original.best_sequel;
            }
        }
        let base = rest.base;
        let best = search(walker, &[rest], 1.into(), work)?;
        stretch.best_sequel = Some(best.first().map_or(0.0, |best| 10f64.powf(best.score - base)));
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
        find_best_sequels(walker, template, work)?;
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
            best.note(&forward.bar, template.base);
            masses[index] = forward.masses;
        }
        Ok(())
    })
}
