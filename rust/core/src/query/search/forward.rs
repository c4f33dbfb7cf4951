//! Extends partial fills from left to right, and keeps those that could still reach the bar.

use std::cmp::Ordering;

use super::WAVE;
use super::bar::{Bar, Found};
use super::outlook::{Marks, Outlook};
use super::propose::Proposer;
use super::template::{Part, Stretch, Template};
use super::work::Work;
use crate::query::fill::FillOptions;
use crate::query::shape::WordSet;
use crate::query::state::{Context, Walker};
use crate::store::Lookup;
use crate::{Result, WordId};

/// What it costs to keep a partial fill, in steps. This also bounds the memory.
const KEEPING_STEPS: usize = 6;
const NOWHERE: u32 = u32::MAX;
/// Where the bar can rise, words this likely are tried first, and ever less likely ones in stages.
const FIRST_STAGE: f64 = 1e-3;
const LAST_STAGE: f64 = 1e-20;

/// What comes after a gap.
#[derive(Clone, Copy)]
pub enum Sequel<'a> {
    More,
    /// No other gap, but perhaps some given words.
    End(Option<&'a Stretch>),
}

/// A partial fill.
#[derive(Clone, Copy)]
struct Partial {
    gain: f64,
    /// The most that the gain of a whole fill from it can be.
    hope: f64,
    /// Its last chosen word, in `Forward::chosen`.
    last: u32,
    /// That word's place among the leads.
    lead: u32,
    state_start: u32,
    state_len: u32,
}

/// The partial fills of one length, and their states.
#[derive(Default)]
struct Level {
    partials: Vec<Partial>,
    states: Vec<Context>,
}

impl Level {
    fn with_room() -> Self {
        Self { partials: Vec::with_capacity(128), states: Vec::with_capacity(256) }
    }

    #[inline(always)]
    fn state(&self, partial: &Partial) -> &[Context] {
        &self.states[partial.state_start as usize..][..partial.state_len as usize]
    }
}

pub struct Forward<'a> {
    walker: Walker<'a>,
    options: FillOptions,
    pub bar: Bar,
    level: Level,
    spare: Level,
    scratch: [Vec<Context>; 2],
    is_at_edge: bool,
    /// The sum of the gains after each part.
    pub masses: Vec<f64>,
    /// Each chosen word, and the one before it.
    chosen: Vec<(WordId, u32)>,
}

impl<'a> Forward<'a> {
    pub fn new(walker: Walker<'a>, template: &Template, options: FillOptions, bar: Bar) -> Self {
        let Stretch { state, owed, .. } = &template.opening;
        let gain = if template.parts.is_empty() && !template.goes_on { 1.0 } else { *owed };
        let root = Partial {
            gain,
            hope: gain,
            last: NOWHERE,
            lead: 0,
            state_start: 0,
            state_len: state.len() as u32,
        };
        let mut level = Level::with_room();
        level.partials.push(root);
        level.states.extend(state);
        Self {
            walker,
            options,
            bar,
            level,
            spare: Level::with_room(),
            scratch: Default::default(),
            is_at_edge: template.starts_at_edge() && walker.edge().is_some(),
            masses: Vec::new(),
            chosen: Vec::with_capacity(256),
        }
    }

    /// Takes those of another's partial fills that reach the bar.
    pub fn resume(&mut self, other: &Self) {
        self.chosen.clone_from(&other.chosen);
        self.level.states.clone_from(&other.level.states);
        self.level.partials =
            other.level.partials.iter().copied().filter(|it| self.bar.admits(it.hope)).collect();
    }

    pub fn largest_gain(&self) -> f64 {
        self.level.partials.iter().fold(0.0, |largest, partial| partial.gain.max(largest))
    }

    pub fn scale(&mut self, factor: f64) {
        self.level.partials.iter_mut().for_each(|partial| partial.gain *= factor);
    }

    /// `outlooks` has one for the opening, and one for each part.
    pub fn run(
        &mut self,
        template: &Template,
        outlooks: &[Outlook],
        marks: &mut Marks,
        work: &mut Work,
    ) -> Result<()> {
        let parts = template.parts.iter().zip(outlooks.array_windows());
        for (index, (part, outlooks)) in parts.enumerate() {
            let sequel = match &template.parts[index + 1..] {
                _ if template.goes_on => Sequel::More,
                [] => Sequel::End(None),
                [Part::Words(last)] => Sequel::End(Some(last)),
                _ => Sequel::More,
            };
            match part {
                Part::Gap(set) => self.fill_gap(*set, outlooks, sequel, marks, work)?,
                Part::Words(stretch) => self.follow(stretch, work)?,
            }
            if matches!(sequel, Sequel::End(_)) {
                break;
            }
            self.masses.push(self.level.partials.iter().map(|partial| partial.gain).sum());
            if matches!(part, Part::Words(_)) || self.level.partials.len() > 4096 {
                self.merge();
            }
        }
        Ok(())
    }

    /// The outlooks are those before the gap and after it.
    pub fn fill_gap(
        &mut self,
        set: Option<&WordSet>,
        [before, outlook]: &[Outlook; 2],
        sequel: Sequel,
        marks: &mut Marks,
        work: &mut Work,
    ) -> Result<()> {
        let (walker, least, is_last) =
            (self.walker, self.bar.least, matches!(sequel, Sequel::End(_)));
        marks.make_room(walker.unigrams.len());
        marks.look_at(outlook);
        let mut proposer =
            Proposer { walker, set, before, outlook, marks, words: Vec::new(), steps: 0 };
        let mut from = self.next_level();
        let raises_bar = is_last || self.options.beam.is_some();
        if raises_bar && from.partials.len() > WAVE {
            // The most hopeful go first, to raise the bar for the rest.
            from.partials.select_nth_unstable_by_key(WAVE, |partial| !partial.hope.to_bits());
        }
        let first = from.partials.iter().take(3).flat_map(|partial| from.state(partial));
        first.for_each(|context| walker.trie.prefetch_best(context.block));
        let (mut queue, ceiling) =
            (Vec::with_capacity(WAVE), self.options.beam.map_or(0.0, |_| outlook.ceiling()));
        for (index, partial) in from.partials.iter().enumerate() {
            for context in from.partials.get(index + 3).map_or(&[][..], |it| from.state(it)) {
                walker.trie.prefetch_best(context.block);
            }
            for context in from.partials.get(index + 8).map_or(&[][..], |it| from.state(it)) {
                walker.trie.prefetch_ranks(context.block);
            }
            let (state, lead) = (from.state(partial), before.leads.get(partial.lead as usize));
            // One partial fill could propose every word, unless its best ones raise the bar first.
            let scale =
                partial.gain * if self.options.beam.is_some() { ceiling } else { outlook.floor };
            let (mut stage, lowest) =
                (scale * FIRST_STAGE * f64::from(raises_bar), scale * LAST_STAGE);
            proposer.marks.forget_proposals();
            loop {
                let (is_final, kept) =
                    (stage < lowest.max(8.0 * self.bar.least), self.chosen.len());
                let mut staged = Bar { least: stage, missed: 0.0 };
                let bar = if is_final { &mut self.bar } else { &mut staged };
                match self.is_at_edge {
                    true => proposer.propose_at_edge(bar),
                    false => proposer.propose(partial.gain, state, lead, bar),
                }
                for (index, &word) in proposer.words.iter().enumerate() {
                    walker.prefetch(state, word);
                    queue.push((partial, word));
                    if queue.len() == WAVE || !is_final && index + 1 == proposer.words.len() {
                        self.judge(&from, &mut queue, outlook, proposer.marks, sequel);
                    }
                }

                let kept = KEEPING_STEPS * (self.chosen.len() - kept);
                work.spend(std::mem::take(&mut proposer.steps) + proposer.words.len() + kept + 2)?;
                if is_final {
                    break;
                }
                stage /= 16.0;
            }
        }
        self.judge(&from, &mut queue, outlook, proposer.marks, sequel);
        if !is_last {
            self.apply_beam(0);
            self.bar.least = least;
        }
        (self.spare, self.is_at_edge) = (from, false);
        Ok(())
    }

    /// Starts an empty level, and returns the last.
    fn next_level(&mut self) -> Level {
        self.spare.partials.clear();
        self.spare.states.clear();
        std::mem::replace(&mut self.level, std::mem::take(&mut self.spare))
    }

    #[inline]
    fn judge(
        &mut self,
        from: &Level,
        queue: &mut Vec<(&Partial, WordId)>,
        outlook: &Outlook,
        marks: &Marks,
        sequel: Sequel,
    ) {
        let Level { partials, states } = &mut self.level;
        let (old, goes_on) = (partials.len(), !matches!(sequel, Sequel::End(None)));
        for (partial, word) in queue.drain(..) {
            let start = states.len();
            let step = match self.is_at_edge {
                true => self.walker.first_step(word, states),
                false => self.walker.step(from.state(partial), word, states),
            };
            let owed = if goes_on { Walker::settle(states, start) } else { 1.0 };
            let gain = partial.gain * step.probability;
            let lead = marks.lead(outlook, word);
            let is_far = states.len() > start + 1 || self.is_at_edge;
            let reach = lead.map_or(0.0, |lead| {
                let reach = outlook.leads[lead].reach;
                if is_far { reach.far } else { reach.near }
            });
            let hope = gain * owed.min(1.0) * reach.max(outlook.others);
            if !self.bar.admits(hope) {
                states.truncate(start);
                continue;
            }
            if matches!(sequel, Sequel::More) {
                states[start..]
                    .iter()
                    .for_each(|context| self.walker.trie.prefetch_ranks(context.block));
            }
            self.chosen.push((word, partial.last));
            partials.push(Partial {
                gain: gain * owed,
                hope,
                last: self.chosen.len() as u32 - 1,
                lead: lead.map_or(NOWHERE, |lead| lead as u32),
                state_start: start as u32,
                state_len: (states.len() - start) as u32,
            });
        }
        match sequel {
            Sequel::More => self.apply_beam(self.options.beam.unwrap_or(0)),
            Sequel::End(last) => self.finish(old, last),
        }
    }

    /// Makes whole fills of the level's partial ones from `first` on. The best raise the bar.
    #[inline]
    fn finish(&mut self, first: usize, last: Option<&Stretch>) {
        let (mut level, k) = (std::mem::take(&mut self.level), self.options.k);
        if let Some(last) = last {
            let [state, spare] = &mut self.scratch;
            level.partials[first..]
                .iter()
                .for_each(|partial| self.walker.prefetch(level.state(partial), last.words[0]));
            for index in first..level.partials.len() {
                let gain =
                    last.follow(self.walker, level.state(&level.partials[index]), state, spare).0;
                level.partials[index].gain *= gain;
            }
        }
        level.states.clear();
        if level.partials.len() >= k.saturating_mul(2) {
            self.top(&mut level.partials, k);
            self.bar
                .raise(level.partials[..k].iter().fold(f64::MAX, |least, it| it.gain.min(least)));
            level.partials.truncate(k);
        }
        self.level = level;
    }

    /// Cuts the level to the beam, once it is `margin` over it.
    fn apply_beam(&mut self, margin: usize) {
        if let Some(beam) =
            self.options.beam.filter(|beam| self.level.partials.len() > beam + margin)
        {
            let partials = &mut self.level.partials;
            partials.select_nth_unstable_by_key(beam - 1, |partial| {
                (!partial.hope.to_bits(), partial.last)
            });
            partials.truncate(beam);
            self.bar.least = self.bar.least.max(partials[beam - 1].hope);
        }
    }

    /// Takes every partial fill through some given words, which a gap follows.
    fn follow(&mut self, stretch: &Stretch, work: &mut Work) -> Result<()> {
        let (walker, from) = (self.walker, self.next_level());
        let Level { partials, states } = &mut self.level;
        states.extend_from_slice(&stretch.state);
        let (mut state, mut next) = (Vec::new(), Vec::new());
        for (index, partial) in from.partials.iter().enumerate() {
            for context in from.partials.get(index + 8).map_or(&[][..], |later| from.state(later)) {
                walker.trie.start(&mut Lookup::of(context.block), stretch.words[0]);
            }
            let (mut gain, reached) =
                stretch.follow(walker, from.state(partial), &mut state, &mut next);
            let (mut start, mut len, mut owed) = (0, stretch.state.len(), stretch.owed);
            if reached == stretch.words.len() {
                owed = Walker::settle(&mut state, 0);
                (start, len) = (states.len(), state.len());
                states.extend_from_slice(&state);
            }
            gain *= partial.gain * owed;
            if gain > 0.0 {
                partials.push(Partial {
                    gain,
                    hope: gain,
                    lead: 0,
                    state_start: start as u32,
                    state_len: len as u32,
                    ..*partial
                });
            }
        }
        work.spend(2 * from.partials.len())?;
        self.spare = from;
        Ok(())
    }

    fn words(&self, last: u32) -> impl Iterator<Item = WordId> + use<> {
        let chosen = |place: u32| self.chosen.get(place as usize);
        let mut words = Vec::from_iter(
            std::iter::successors(chosen(last), |link| chosen(link.1)).map(|link| link.0),
        );
        words.reverse();
        words.into_iter()
    }

    /// Best first, and then by their words. They must have the same number of them.
    fn compare(&self, a: &Partial, b: &Partial) -> Ordering {
        b.gain.total_cmp(&a.gain).then_with(|| {
            let (mut a, mut b, mut order) = (a.last, b.last, Ordering::Equal);
            while a != b {
                let (left, right) = (self.chosen[a as usize], self.chosen[b as usize]);
                (a, b, order) = (left.1, right.1, left.0.cmp(&right.0).then(order));
            }
            order
        })
    }

    /// Keeps only the best `k` of the partial fills in each state, since they share their endings.
    pub fn merge(&mut self) {
        if self.level.partials.len() <= 2 * self.options.k.min(1 << 30) {
            return;
        }
        let mut partials = std::mem::take(&mut self.level.partials);
        let key = |partial: &Partial| Context::key(self.level.state(partial));
        partials.sort_unstable_by_key(key);
        let mut kept = Vec::with_capacity(partials.len());
        for group in partials.chunk_by_mut(|a, b| key(a) == key(b)) {
            kept.extend_from_slice(self.top(group, self.options.k));
        }
        self.level.partials = kept;
    }

    fn top<'p>(&self, partials: &'p mut [Partial], k: usize) -> &'p [Partial] {
        if partials.len() > k {
            partials.select_nth_unstable_by(k, |a, b| self.compare(a, b));
        }
        &partials[..k.min(partials.len())]
    }

    fn found(&self, template: &Template, mut partials: Vec<Partial>, k: usize) -> Vec<Found> {
        let found = |partial: &Partial| Found {
            score: template.base + partial.gain.log10(),
            placed: template.place(self.words(partial.last)),
        };
        self.top(&mut partials, k).iter().filter(|partial| partial.gain > 0.0).map(found).collect()
    }

    /// The best fills, once the template has been run.
    pub fn best(&mut self, template: &Template, k: usize) -> Vec<Found> {
        let partials = std::mem::take(&mut self.level.partials);
        self.found(template, partials, k)
    }

    /// The best fills that end the query now, if they gain more than `least`.
    pub fn endings(&mut self, template: &Template, k: usize, least: f64) -> Vec<Found> {
        let (level, mut ended, mut state) = (&self.level, Vec::new(), Vec::new());
        for partials in level.partials.chunks(WAVE) {
            partials
                .iter()
                .for_each(|partial| self.walker.prefetch(level.state(partial), WordId::EOS));
            for partial in partials {
                state.clear();
                let gain = partial.gain
                    * self.walker.step(level.state(partial), WordId::EOS, &mut state).probability;
                if self.bar.admits(gain) || gain > least {
                    ended.push(Partial { gain, ..*partial });
                }
            }
        }
        self.found(template, ended, k)
    }
}
