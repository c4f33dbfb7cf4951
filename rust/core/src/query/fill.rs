//! The best words for a pattern's gaps, by the probability of the completed query.

use rustc_hash::FxHashSet;

use super::choices::{Choices, variants};
use super::edge::RawEdge;
use super::fills::{Fills, Placed};
use super::gap::{self, Sides};
use super::pattern::Pattern;
use super::score::with_wave;
use super::search::{self, Template, Work};
use super::shape::WordSet;
use super::state::Walker;
use super::wave::Wave;
use crate::text::{Span, as_text};
use crate::{Edges, Error, Model, Result, Tokenizer, WordId};

/// The widest beam.
const MAX_BEAM: usize = 100_000;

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
    /// Whether a generalised model uses what it learnt beyond its n-grams.
    pub generalize: bool,
}

impl From<usize> for FillOptions {
    /// The exact best `k`.
    fn from(k: usize) -> Self {
        Self { k, probabilities: false, beam: None, generalize: true }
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
    /// probability are left out. A generalised model gives its ranker's order instead.
    ///
    /// One gap takes microseconds. Other patterns fail with [`Error::Limit`] if they would take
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
        let (options, pattern) = (options.checked()?, Pattern::parse(pattern, tokenizer)?);
        match &self.general {
            Some(general) if options.generalize => self.fill_ranked(general, &pattern, options),
            _ => self.fill_exactly(&pattern, options),
        }
    }

    #[inline]
    pub(super) fn fill_exactly(&self, pattern: &Pattern, options: FillOptions) -> Result<Fills> {
        let has_tight_lists = self.info().max_backoff == 1.0 && self.info().is_distribution();
        if let Some(gap) = pattern.lone_gap().filter(|_| pattern.edges.bos && has_tight_lists)
            && gap.shapes.iter().all(|shape| shape.stranger(self).is_none())
        {
            return Ok(self.fill_one_gap(
                pattern,
                self.known_choices(pattern, gap)?.as_ref(),
                options,
            ));
        }
        self.fill_gaps(pattern, options)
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

    fn fill_one_gap(
        &self,
        pattern: &Pattern,
        set: Option<&WordSet>,
        options: FillOptions,
    ) -> Fills {
        let (sides, given) = with_wave(|wave| {
            let given = self.push_stretches(pattern, wave);
            (Sides::new(self, wave), given)
        });
        let mut fills = Fills::new(given, pattern.edges, options.k.min(self.vocabulary_size()));
        gap::best_among(self, &sides, set, options.k, |word, gain| {
            fills.push([Placed::new(word, sides.place)], sides.score(gain));
        });
        if options.probabilities && !fills.is_empty() {
            let total = match set {
                Some(set) => gap::total_of(self, &sides, &set.members),
                None => gap::total(self, &sides),
            };
            fills.total = Some(sides.score(total));
        }
        fills
    }

    /// The given words before each gap and after the last, with any `</s>`, and their text.
    pub(super) fn stretches(&self, pattern: &Pattern) -> (Vec<Vec<WordId>>, String) {
        with_wave(|wave| {
            let given = self.push_stretches(pattern, wave);
            let words = |(index, line): (usize, std::ops::Range<usize>)| {
                let placeholders =
                    (usize::from(index > 0), usize::from(index < pattern.gaps.len()));
                wave.ids[line.start + placeholders.0..line.end - placeholders.1].to_vec()
            };
            (Vec::from_iter(wave.lines().enumerate().map(words)), given)
        })
    }

    fn fill_gaps(&self, pattern: &Pattern, options: FillOptions) -> Result<Fills> {
        let (stretches, given) = self.stretches(pattern);
        let mut fills = Fills::new(given, pattern.edges, 0);
        let choices =
            pattern.gaps.iter().map(|gap| Choices::new(self, pattern, gap, &mut fills.strangers));
        let mut choices = choices.collect::<Result<Vec<_>>>()?;
        let ways = pattern.gaps.iter().zip(&choices).map(|(gap, choices)| choices.ways(self, gap));
        search::check_answers(self, options.k, ways.product())?;
        let walker =
            Walker::new(self).with_edge((!pattern.edges.bos).then(|| RawEdge::of(self)).flatten());
        let shown = Vec::from_iter((0..choices.len()).filter(|&at| !pattern.gaps[at].is_context));
        let (has_context, mut known) = (shown.len() < choices.len(), FxHashSet::default());

        // Fills that differ only in their context are one, so a search may need repeating.
        let (mut work, mut asked) = (Work::new(options.beam), options);
        loop {
            let variants = variants(pattern, &stretches, &choices, &mut work)?.into_iter();
            let mut templates = Vec::from_iter(
                variants.map(|slots| Template::new(walker, pattern.edges.bos, slots)),
            );
            let best = search::best_fills(walker, &mut templates, asked, &mut work)?;
            if options.probabilities && fills.is_empty() && !best.is_empty() {
                fills.total = Some(search::total(walker, &templates)?);
            }
            let is_last = best.len() < asked.k;
            for found in best {
                let words = found.placed.iter().filter(|it| !it.is_context).map(|it| it.word);
                if fills.len() < options.k && (!has_context || known.insert(Vec::from_iter(words)))
                {
                    fills.push(found.placed, found.score);
                }
            }
            if is_last || fills.len() == options.k {
                return Ok(fills);
            }
            match shown[..] {
                [at] if pattern.gaps[at].words == (1..=1) => {
                    let rest = choices
                        .remove(at)
                        .without(self, &Vec::from_iter(known.iter().map(|it| it[0])));
                    choices.insert(at, rest);
                    work.spend(self.vocabulary_size() / 16)?;
                }
                _ => asked.k *= 4,
            }
        }
    }
}
