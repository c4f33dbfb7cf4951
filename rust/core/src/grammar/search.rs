//! Simulated annealing over parse trees. Each move changes every use of one rule.

use fastrand::Rng;

use super::clock::Clock;
use super::code::{Code, EPSILON, Symbol};
use super::forest::{Forest, NodeId};
use super::parser::Parser;
use crate::{Job, Result, parallel};

/// Work is counted in steps, each about one visit to a node, so that a seed repeats its search.
const STEPS: usize = 400_000_000;
const STEPS_FOR_A_NODE: usize = 5_000;
/// The steps between two looks at the clock.
const STRETCH: usize = 10_000;
/// On Dowman's example one run in three misses the best grammar, so small corpora get many.
const MAX_RUNS: usize = 24;
const REPARSES: usize = 24;
/// Temperatures, in bits. A rule costs about the same in any corpus, so they need no scaling.
const HOT: f64 = 8.0;
const COLD: f64 = 1.0;
/// The share of a run after which it only descends.
const COOLING: f64 = 0.9;
const CHANCE_OF_NEW_LABEL: f64 = 0.15;
const CHANCE_OF_ROTATING: f64 = 0.1;
const CHANCE_OF_INLINING: f64 = 0.25;

/// A search from the flat trees of some strings.
pub struct Search<'a> {
    pub flat: &'a Forest,
    pub strings: &'a [(Vec<Symbol>, u64)],
    pub clock: &'a Clock,
    pub job: &'a Job,
}

impl Search<'_> {
    /// The shortest code that the runs reach, which may be the flat one.
    pub fn run(&self, seed: u64) -> Result<Code> {
        let steps = (self.flat.len() * STEPS_FOR_A_NODE).min(STEPS);
        let (runs, mut rng) = ((STEPS / steps).min(MAX_RUNS), Rng::with_seed(seed));
        let flat = self.flat.code.afresh();
        let mut best = flat.clone();
        // Heat can scatter many rare words beyond repair. Then a cold run may still gain.
        for (hot, runs) in [(HOT, runs), (COLD, 1)] {
            self.job.begin("searching", "steps", Some((runs * steps) as u64));
            let seeds = Vec::from_iter((0..runs).map(|_| rng.fork()));
            parallel::in_order(
                self.job.threads(),
                runs,
                seeds.into_iter(),
                || (),
                |(), rng, emit| emit(self.anneal(rng, hot, steps)?),
                |code| {
                    if code.is_shorter_than(&best) {
                        best = code;
                    }
                    Ok(())
                },
            )?;
            if best.is_shorter_than(&flat) {
                break;
            }
        }
        Ok(best)
    }

    fn anneal(&self, rng: Rng, hot: f64, steps: usize) -> Result<Code> {
        let mut walk = Walk { forest: self.flat.clone(), rng, chosen: Vec::new() };
        let splits: usize = self.strings.iter().map(|it| it.0.len().pow(3) / 6).sum();
        let (mut done, mut reparsed) = (0, 0);
        loop {
            let own = done as f64 / steps as f64;
            let progress = self.clock.pace(own);
            if progress >= 1.0 {
                return Ok(walk.forest.code.afresh());
            }
            // Parsing is cubic, and must not crowd out the moves or a hurried cooling.
            let wait = (steps / REPARSES).max(splits * walk.forest.users().len() / 8);
            if done - reparsed >= wait && progress == own {
                reparsed = done;
                self.reparse(&mut walk.forest)?;
            }
            let heat =
                if progress < COOLING { hot * (COLD / hot).powf(progress / COOLING) } else { 0.0 };
            let start = done;
            while done < start + STRETCH {
                done += walk.propose();
                done += walk.forest.settle(-heat * (1.0 - walk.rng.f64()).ln() - EPSILON);
            }
            self.job.advance(done - start)?;
        }
    }

    /// Gives each sentence its cheapest tree, which no move on all of a rule's uses can do.
    fn reparse(&self, forest: &mut Forest) -> Result<()> {
        let (parser, mut trees) = (Parser::new(&forest.code), Vec::new());
        for (string, count) in self.strings {
            self.job.check()?;
            match parser.parse(string) {
                Some((_, rules)) if !self.clock.is_up() => trees.push((rules, *count)),
                _ => return Ok(()),
            }
        }
        *forest = Forest::new(trees);
        Ok(())
    }
}

struct Walk {
    forest: Forest,
    rng: Rng,
    chosen: Vec<NodeId>,
}

impl Walk {
    fn label(&mut self) -> Symbol {
        let code = &self.forest.code;
        let fresh = code.labels(false).next().filter(|_| self.rng.f64() < CHANCE_OF_NEW_LABEL);
        let at = self.rng.usize(..code.labels(true).count());
        fresh.or_else(|| code.labels(true).nth(at)).unwrap_or(Symbol::START)
    }

    /// Opens a random edit. Gives the steps that took.
    fn propose(&mut self) -> usize {
        let label = self.label();
        let Self { forest, rng, chosen } = self;
        let (rule, users) = &forest.users()[rng.usize(..forest.users().len())];
        let rule = *rule;
        chosen.clone_from(users);
        let sides = [rule.1, rule.2].iter().filter(|it| it.as_label().is_some()).count();
        let side = rng.usize(..sides.max(1));
        if sides == 2 && rng.f64() < CHANCE_OF_ROTATING {
            let inner = forest.rule(forest.child(chosen[rng.usize(..chosen.len())], side));
            if inner.2 != Symbol::NULL {
                chosen.retain(|&id| forest.rule(forest.child(id, side)) == inner);
                chosen.iter().for_each(|&id| forest.rotate(id, side, label));
            }
        } else if sides == 1 && rng.f64() < CHANCE_OF_INLINING {
            chosen.iter().for_each(|&id| forest.inline(id));
        } else if sides > 0 && rng.bool() {
            chosen.iter().for_each(|&id| forest.relabel(forest.child(id, side), label));
        } else {
            chosen.iter().for_each(|&id| forest.relabel(id, label));
        }
        4 + chosen.len() / 4
    }
}
