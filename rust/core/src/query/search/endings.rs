//! Completes a query, which is a gap of any length and then `</s>`.

use super::bar::{Bar, Found, MARKS, deepen};
use super::forward::{Forward, Sequel};
use super::outlook::Outlook;
use super::template::{Part, Template};
use super::work::Work;
use crate::query::fill::FillOptions;
use crate::query::state::Walker;
use crate::store::Factor;
use crate::{Error, Result};

/// The most tokens that a completion adds.
const MAX_ENDING: usize = 1000;
const FEW_WORDS: usize = 128;
const REMEDY: &str = "pass beam=100 for an approximate answer";

/// The best whole queries that start as the template does.
pub fn best_endings(
    walker: Walker,
    template: &Template,
    options: FillOptions,
    work: &mut Work,
) -> Result<Vec<Found>> {
    if walker.model.info().max_probability > 1.0 && options.beam.is_none() {
        return Err(Error::Limit(format!(
            "this model does not sum to 1, and may give a word a probability above 1: {REMEDY}"
        )));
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
        let is_cut_off =
            template.base + (forward.largest_gain() * Factor::SLACK).log10() > best.kth();
        if is_cut_off && options.beam.is_none() {
            return Err(Error::Limit(format!(
                "the best completions may add more than the limit of {MAX_ENDING} words: {REMEDY}"
            )));
        }
        best.note(&forward.bar, template.base);
        Ok(())
    })
}
