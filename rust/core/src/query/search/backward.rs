//! Works out the outlooks from right to left, through the lists of predecessors.
//!
//! A lower floor takes more work here and less on the way forward, so each floor is set where the
//! sum is least.

use super::WAVE;
use super::bar::Bar;
use super::outlook::{Lead, Marks, Outlook, Reach};
use super::template::{Part, Slot, Stretch, Template};
use super::work::{WORK_LIMIT, Work};
use crate::query::next::backoffs;
use crate::query::shape::WordSet;
use crate::query::state::{Context, Walker};
use crate::store::{Block, Lookup};
use crate::{Result, WordId};

/// About this many steps forward for each time that a floor is as high as the bar.
const FORWARD_STEPS: f64 = 1.5;
/// The steps to find a bigram and the words seen before it.
const BIGRAM_STEPS: usize = 10;
/// What one gap may take here, for each partial fill of a beam.
const BEAM_STEPS: usize = 30;

/// The outlook after the opening, and then after each part. `masses` has the sum of the gains after
/// each part in an earlier pass, if there was one.
pub fn outlooks(
    walker: Walker,
    template: &Template,
    masses: &[f64],
    bar: &mut Bar,
    marks: &mut Marks,
    work: &mut Work,
) -> Result<Vec<Outlook>> {
    marks.make_room(walker.unigrams.len());
    let mut backward =
        Backward { walker, bar, mass: 1.0, slack: walker.model.info().max_backoff, marks, work };
    let mut outlooks = vec![Outlook::flat(1.0)];
    for (index, part) in template.parts.iter().enumerate().rev() {
        let after = outlooks.last_mut().expect("there is one for the end");
        let previous = index.checked_sub(1).map(|previous| &template.parts[previous]);
        let run = template.parts[..index].iter().rposition(|part| matches!(part, Part::Words(_)));
        let mass = run.and_then(|words| masses.get(words)).map_or(1.0, |mass| mass.max(0.01));
        let gaps = template.parts[run.map_or(0, |words| words + 1)..]
            .iter()
            .take_while(|part| matches!(part, Part::Gap(_)));
        backward.mass = mass * if gaps.count() > 1 { 1.0 } else { 0.3 };
        let opening = (index == 1 && !template.starts_at_edge() && backward.work.beam.is_none())
            .then_some(template);
        let before = match (previous, part) {
            (Some(Part::Gap(set)), Part::Words(stretch)) => {
                backward.before_words(Slot::Gap(*set), stretch, opening, after)?
            }
            (Some(Part::Gap(set)), Part::Gap(own)) => {
                backward.between_gaps(Slot::Gap(*set), *own, opening, after)?
            }
            (Some(Part::Words(stretch)), Part::Gap(own)) => {
                backward.after_words(stretch, *own, after, true)?
            }
            (None, Part::Gap(own)) => {
                backward.after_words(&template.opening, *own, after, false)?
            }
            (_, Part::Words(_)) => unreachable!("stretches lie between gaps"),
        };
        outlooks.push(before);
    }
    outlooks.reverse();
    Ok(outlooks)
}

/// What is known of the ways into a gap. Only for the first is that anything.
enum Arrival {
    Unknown,
    /// After `<s>` alone, for which long lists of predecessors have an order of their own.
    AtStart,
    /// Any word but these has its probability with no context, times this.
    After(WordSet, f64),
}

struct Backward<'a, 'b> {
    walker: Walker<'a>,
    bar: &'b mut Bar,
    /// About the sum of the gains that will arrive at the current gaps.
    mass: f64,
    /// The most that back-offs can raise one word's probability.
    slack: f64,
    marks: &'b mut Marks,
    work: &'b mut Work,
}

impl Backward<'_, '_> {
    /// The best floor of `least` or more, when each bound above it costs some steps.
    fn choose_floor(&self, least: f64, bounds: impl Iterator<Item = (f64, usize)>) -> f64 {
        const OCTAVES: usize = 64;
        let least = least.max(f64::MIN_POSITIVE);
        let mut octaves = [(0.0f64, 0); OCTAVES];
        for (bound, steps) in bounds.filter(|(bound, _)| *bound > least) {
            let octave = ((bound.to_bits() - least.to_bits()) >> 52).min(OCTAVES as u64 - 1);
            let (highest, sum) = &mut octaves[octave as usize];
            (*highest, *sum) = (highest.max(bound), *sum + steps);
        }
        let (mut steps, mut best) = (0, (least, f64::INFINITY));
        for (floor, more) in
            octaves.into_iter().filter(|(_, more)| *more > 0).rev().chain([(least, 0)])
        {
            let cost = steps as f64 + FORWARD_STEPS * self.mass * floor / self.bar.least;
            if steps <= self.work.beam.map_or(WORK_LIMIT / 16, |beam| BEAM_STEPS * beam.max(200))
                && cost <= best.1
            {
                best = (floor, cost);
            }
            steps += more;
        }
        best.0
    }

    /// Adds an exit to `word` from each word seen before it, if that could reach the bar.
    /// `bound` is on the gain after `word`, times the slack.
    fn add_predecessors(
        &mut self,
        outlook: &mut Outlook,
        slot: Slot,
        arrival: &Arrival,
        word: WordId,
        bound: f64,
    ) -> Result<()> {
        let (walker, lists) = (self.walker, self.walker.model.predecessors(word));
        if matches!(arrival, Arrival::AtStart) && !lists.at_start.is_empty() {
            let mut taken = 0;
            for entry in
                lists.at_start.iter().take_while(|entry| self.bar.admits(entry.joint.get() * bound))
            {
                if slot.admits(entry.word) {
                    outlook.add_exit(
                        self.marks,
                        entry.word,
                        word,
                        Reach { near: bound, far: bound },
                    );
                }
                taken += 1;
            }
            return self.work.spend(taken);
        }
        let (linked, weight) = match arrival {
            Arrival::After(linked, weight) => (Some(linked), weight * bound),
            _ => (None, f64::INFINITY),
        };
        let cut = match linked {
            Some(_) => lists
                .anywhere
                .iter()
                .take_while(|entry| self.bar.admits(entry.joint.get() * weight))
                .count(),
            None => lists.anywhere.len(),
        };
        let (likely, rest) = lists.anywhere.split_at(cut);
        let rest = linked
            .filter(|linked| !linked.members.is_empty())
            .into_iter()
            .flat_map(|linked| rest.iter().filter(|entry| linked.contains(entry.word)));
        likely.iter().chain(rest).filter(|entry| slot.admits(entry.word)).for_each(|entry| {
            let probability = entry.joint.get() / walker.unigram(entry.word).share.get();
            outlook.add_exit(
                self.marks,
                entry.word,
                word,
                Reach { near: probability * bound, far: bound },
            );
        });
        self.work.spend(cut + lists.anywhere.len() / 8)
    }

    /// The block that leads to the words seen before a bigram.
    fn bigram(&self, first: WordId, second: WordId) -> Block {
        let node = (self.walker.reach > 1).then(|| self.walker.model.node(&[first, second]));
        node.flatten().map_or(Block::NONE, |node| node.block)
    }

    /// For each bigram and its bound, each word seen before it, the bigram's first, and the bound.
    fn trigrams(
        &mut self,
        slot: Slot,
        bigrams: &[(WordId, WordId, f64)],
    ) -> Result<Vec<(WordId, WordId, f64)>> {
        let (mut blocks, mut found, trie) = ([Block::NONE; WAVE], Vec::new(), self.walker.trie);
        for bigrams in bigrams.chunks(WAVE) {
            for &(first, second, _) in bigrams {
                trie.start(&mut Lookup::of(self.walker.unigram(first).block), second);
            }
            for (block, &(first, second, _)) in blocks.iter_mut().zip(bigrams) {
                *block = self.bigram(first, second);
                trie.prefetch_predecessors(*block);
            }
            for (&block, &(first, _, bound)) in blocks.iter().zip(bigrams) {
                self.work.spend(BIGRAM_STEPS + trie.predecessors(block).len())?;
                let words = trie.predecessors(block).filter(|&word| slot.admits(word));
                found.extend(words.map(|word| (word, first, bound)));
            }
        }
        Ok(found)
    }

    /// The outlook of a gap that given words follow.
    fn before_words(
        &mut self,
        slot: Slot,
        stretch: &Stretch,
        opening: Option<&Template>,
        after: &Outlook,
    ) -> Result<Outlook> {
        let (Stretch { words, alone, attested, .. }, walker) = (stretch, self.walker);
        let slack = self.slack.powi((attested + 1).min(words.len()) as i32);
        // Once no n-gram reaches back to the gap, the state is known.
        let bound = || after.leads.first().map_or(after.floor, |last| last.reach.near);
        let known = slack * stretch.best_sequel.unwrap_or_else(bound);
        let is_bridged = words.len() < walker.reach;
        let through = |bound: f64| if is_bridged { known.max(slack * bound) } else { known };
        let ratios =
            |reached: usize| alone[..reached].iter().map(|it| 1.0 / it.min(1.0)).product::<f64>();
        let one = ratios(1) * if words.len() == 1 { through(after.floor) } else { known };

        // Only a word seen before one of these can do better than the first word's predecessors.
        let mut bigrams = Vec::new();
        if words.len() == 1 {
            bigrams.extend(
                after.exits.iter().map(|exit| (words[0], exit.word, through(exit.reach.far))),
            );
        } else if *attested > 1 {
            bigrams.push((
                words[0],
                words[1],
                if *attested == words.len() { through(after.ceiling()) } else { known },
            ));
        }
        let most = ratios(*attested);
        bigrams.retain(|bigram| most * bigram.2 > one);
        let steps = |&(first, second, _): &(WordId, WordId, f64)| match words.len() {
            1 => 3 * BIGRAM_STEPS,
            _ => BIGRAM_STEPS * walker.trie.predecessors(self.bigram(first, second)).len(),
        };
        let costs = bigrams.iter().map(|bigram| (most * bigram.2, steps(bigram)));
        let first = (one, self.listing_steps(words[0], opening));
        let mut outlook = Outlook::flat(self.choose_floor(known, costs.chain([first])));
        if one > outlook.floor {
            let opening =
                opening.filter(|_| walker.model.predecessors(words[0]).anywhere.len() > 24);
            self.add_predecessors(&mut outlook, slot, &self.arrival(opening), words[0], one)?;
        }

        bigrams.retain(|bigram| most * bigram.2 > outlook.floor);
        let (mut state, mut spare) = (Vec::new(), Vec::new());
        for trigrams in self.trigrams(slot, &bigrams)?.chunks(WAVE) {
            let start = |word: WordId| [Context::of(walker.unigram(word))];
            trigrams.iter().for_each(|trigram| walker.prefetch(&start(trigram.0), words[0]));
            for &(word, _, bound) in trigrams {
                let (gain, reached) = stretch.follow(walker, &start(word), &mut state, &mut spare);
                let rest = if reached == words.len() { bound } else { known };
                // An n-gram of the top order reaches one word further than its state.
                let far =
                    ratios((reached + usize::from(reached + 1 == walker.reach)).min(*attested))
                        * rest;
                outlook.add_exit(
                    self.marks,
                    word,
                    words[0],
                    Reach { near: gain * rest, far: far.max(gain * rest) },
                );
            }
            self.work.spend(BIGRAM_STEPS * trigrams.len())?;
        }
        Ok(outlook)
    }

    /// Makes a lead of every word of a small set, so that the floor need not cover them.
    fn list_members(&mut self, own: Option<&WordSet>, after: &mut Outlook) {
        let steps = FORWARD_STEPS * self.mass * after.floor / self.bar.least;
        if let Some(set) = own.filter(|set| ((4 * set.members.len()) as f64) < steps) {
            self.marks.look_at(after);
            let floor = after.floor;
            (after.floor, after.others) = (0.0, 0.0);
            for &word in &set.members {
                let lead = after.lead(self.marks, word);
                lead.into_iter()
                    .for_each(|lead| lead.reach.widen(Reach { near: floor, far: floor }));
            }
        }
    }

    /// Lists the leads for a word before them that they were never seen after. Returns the best.
    fn rank_leads(&self, after: &mut Outlook) -> f64 {
        let entry =
            |lead: &Lead| (self.walker.unigram(lead.word).share.get() * lead.reach.near, lead.word);
        let leads = after.leads.iter().filter(|lead| lead.reach.near > after.floor);
        after.likeliest = leads.map(entry).collect();
        after.likeliest.sort_unstable_by_key(|&(joint, word)| (!joint.to_bits(), word));
        after.likeliest.first().map_or(0.0, |best| best.0)
    }

    /// What [`add_predecessors`](Self::add_predecessors) will cost.
    fn listing_steps(&self, word: WordId, opening: Option<&Template>) -> usize {
        match self.walker.model.predecessors(word).anywhere.len() {
            len if opening.is_some() => 2 + len.min(24) + len / 16,
            len => 2 + len,
        }
    }

    fn arrival(&self, opening: Option<&Template>) -> Arrival {
        let Some(Template { opening: Stretch { words, state, owed, .. }, .. }) = opening else {
            return Arrival::Unknown;
        };
        if words.is_empty() && *owed == 1.0 {
            return Arrival::AtStart;
        }
        let linked =
            state.first().into_iter().flat_map(|last| self.walker.trie.children(last.block));
        Arrival::After(
            WordSet::new(self.walker.model, linked.map(|child| child.1)),
            owed * backoffs(state),
        )
    }

    /// The outlook of a gap that another follows. `opening` is given if it is the first.
    fn between_gaps(
        &mut self,
        slot: Slot,
        own: Option<&WordSet>,
        opening: Option<&Template>,
        after: &mut Outlook,
    ) -> Result<Outlook> {
        self.list_members(own, after);
        let (model, slack) = (self.walker.model, self.slack);

        let words = after
            .leads
            .iter()
            .map(|lead| (lead.reach.near, self.listing_steps(lead.word, opening)));
        let pairs = after.exits.iter().map(|exit| (exit.reach.far, BIGRAM_STEPS));
        after.floor = self.choose_floor(after.floor, words.chain(pairs));
        let mut outlook = Outlook::flat(slack * after.floor.max(self.rank_leads(after)));

        let opening = opening.filter(|_| !after.likeliest.is_empty());
        let arrival = self.arrival(opening);
        let mut bigrams = Vec::new();
        for (index, lead) in after.leads.iter().enumerate() {
            after
                .leads
                .get(index + 4)
                .into_iter()
                .for_each(|later| model.prefetch_predecessors(later.word));
            if lead.reach.near > after.floor {
                self.add_predecessors(
                    &mut outlook,
                    slot,
                    &arrival,
                    lead.word,
                    slack * lead.reach.near,
                )?;
            }
            let better = after
                .exits_of(lead)
                .filter(|exit| exit.reach.far > after.floor.max(lead.reach.near));
            bigrams.extend(better.map(|exit| (lead.word, exit.word, slack * exit.reach.far)));
        }
        let (walker, mut spare) = (self.walker, Vec::new());
        for trigrams in self.trigrams(slot, &bigrams)?.chunks(WAVE) {
            let start = |word: WordId| [Context::of(walker.unigram(word))];
            trigrams.iter().for_each(|&(word, lead, _)| walker.prefetch(&start(word), lead));
            for &(word, lead, far) in trigrams {
                let near = far * walker.step(&start(word), lead, &mut spare).probability;
                outlook.add_exit(self.marks, word, lead, Reach { near, far });
                spare.clear();
            }
            self.work.spend(2 * trigrams.len())?;
        }
        Ok(outlook)
    }

    /// The outlook of given words that a gap follows. Many partial fills may share it, or only one.
    fn after_words(
        &mut self,
        stretch: &Stretch,
        own: Option<&WordSet>,
        after: &mut Outlook,
        is_shared: bool,
    ) -> Result<Outlook> {
        self.list_members(own, after);
        let (walker, state, unseen) = (self.walker, &stretch.state, self.rank_leads(after));
        let (trie, block) =
            (walker.trie, state.first().map_or(Block::NONE, |context| context.block));
        let mut linked = Vec::new();
        if block.capacity() < 3 * after.leads.len() {
            self.marks.look_at(after);
            let lead = |(slot, word)| Some((&after.leads[self.marks.lead(after, word)?], slot));
            linked.extend(trie.children(block).filter_map(lead));
        } else {
            for leads in after.leads.chunks(WAVE) {
                leads.iter().for_each(|lead| trie.start(&mut Lookup::of(block), lead.word));
                linked.extend(
                    leads.iter().filter_map(|lead| Some((lead, trie.find(block, lead.word)?))),
                );
            }
        }
        self.work.spend(after.leads.len() + BIGRAM_STEPS * linked.len() / 4)?;

        let mut known = (after.floor * walker.likeliest(state)).max(backoffs(state) * unseen);
        let (mut exits, mut spare) = (Vec::with_capacity(linked.len()), Vec::new());
        for (lead, slot) in linked {
            let node = trie.node(block, slot);
            let (probability, bound) = if is_shared {
                let continued =
                    after.exits_of(lead).filter(|exit| trie.find(node.block, exit.word).is_some());
                spare.clear();
                let probability = walker.step(state, lead.word, &mut spare).probability;
                (
                    probability,
                    continued.fold(lead.reach.near, |most, exit| most.max(exit.reach.far)),
                )
            } else {
                let lower = walker.unigram(lead.word).share.get();
                (walker.rule.apply(node.share, state[0].backoff, lower), lead.reach.far)
            };
            known = known.max(probability * bound);
            exits.push((
                lead.word,
                Reach { near: self.slack * probability * bound, far: self.slack * bound },
            ));
        }
        let depth = if is_shared { state.len().saturating_sub(1) } else { 0 };
        let floor = self.slack * after.floor.max(unseen);
        Ok(Outlook { depth, ..Outlook::of_one_word(floor, stretch.owed * known, exits, is_shared) })
    }
}
