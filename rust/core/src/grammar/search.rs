//! Simulated annealing over parse trees. Each move changes every use of one rule.

use fastrand::Rng;

use super::clock::Clock;
use super::code::{Code, EPSILON, Symbol};
use super::forest::{Forest, NodeId};
use super::parser::Parser;
use crate::{Job, Result, parallel};

fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |it| it.parse().unwrap())
}

/// The shortest code that several runs from the flat trees reach, which may be the flat one.
pub fn search(
    flat: &Forest,
    strings: &[(Vec<Symbol>, u64)],
    seed: u64,
    clock: &Clock,
    job: &Job,
) -> Result<Code> {
    let all = knob("ALL", 3e8) as usize;
    let work = (flat.len() * knob("PER", 5000.0) as usize).min(all);
    let runs = (all / work).min(knob("RUNS", 8.0) as usize);
    job.begin("searching", "steps", Some((runs * work) as u64));
    let mut rng = Rng::with_seed(seed);
    let seeds = Vec::from_iter((0..runs).map(|run| (run, rng.fork())));
    let found = parallel::for_each(job.threads(), seeds.into_iter(), Vec::new, |found, (run, rng)| {
        let mut annealer = Annealer { forest: flat.clone(), rng, chosen: Vec::new(), rot: knob("ROT", 0.1), fresh: knob("FRESH", 0.15) };
        annealer.run(strings, work, clock, job)?;
        found.push((run, annealer.forest.code.afresh()));
        Ok(())
    })?;
    let mut found = Vec::from_iter(found.into_iter().flatten());
    found.sort_by_key(|it| it.0);
    Ok(found.into_iter().fold(flat.code.afresh(), |best, (_, code)| {
        if code.bits().total() < best.bits().total() - EPSILON { code } else { best }
    }))
}

struct Annealer {
    forest: Forest,
    rng: Rng,
    chosen: Vec<NodeId>,
    rot: f64,
    fresh: f64,
}

/// The work between two looks at the clock.
const STRETCH: usize = 10_000;

impl Annealer {
    fn run(&mut self, strings: &[(Vec<Symbol>, u64)], work: usize, clock: &Clock, job: &Job) -> Result<()> {
        // What a move gains or loses grows with the data, and so must the heat.
        let hot = knob("HOT", 8.0) + self.forest.code.bits().data * knob("SCALE", 1e-4);
        let cold = knob("COLD", 1.0);
        let reparses = knob("REP", 8.0);
        let (mut done, mut reparsed) = (0, 0.0);
        while let progress @ ..1.0 = clock.pace(done as f64 / work as f64) {
            if (progress * reparses).floor() > reparsed {
                reparsed = (progress * reparses).floor();
                self.reparse(strings, clock, job)?;
            }
            // The last tenth only descends.
            let heat = if progress < 0.9 { hot * (cold / hot).powf(progress / 0.9) } else { 0.0 };
            let start = done;
            while done < start + STRETCH {
                done += self.propose();
                done += self.forest.settle(-heat * (1.0 - self.rng.f64()).ln() - EPSILON);
            }
            job.advance(done - start)?;
        }
        Ok(())
    }

    /// Gives each sentence its cheapest tree, which no move on all of a rule's uses can do.
    fn reparse(&mut self, strings: &[(Vec<Symbol>, u64)], clock: &Clock, job: &Job) -> Result<()> {
        let (parser, mut trees) = (Parser::new(&self.forest.code), Vec::new());
        for (string, count) in strings {
            job.check()?;
            match parser.parse(string) {
                Some((_, rules)) if !clock.is_up() => trees.push((rules, *count)),
                _ => return Ok(()),
            }
        }
        self.forest = Forest::new(trees);
        Ok(())
    }

    fn label(&mut self) -> Symbol {
        let code = &self.forest.code;
        let fresh = code.labels(false).next().filter(|_| self.rng.f64() < self.fresh);
        let at = self.rng.usize(..code.labels(true).count());
        fresh.or_else(|| code.labels(true).nth(at)).unwrap_or(Symbol::START)
    }

    /// Opens a random edit. Gives the work that took.
    fn propose(&mut self) -> usize {
        let label = self.label();
        let Self { forest, rng, chosen, rot, .. } = self;
        let (rule, users) = &forest.users()[rng.usize(..forest.users().len())];
        let rule = *rule;
        chosen.clone_from(users);
        let sides = [rule.1, rule.2].iter().filter(|it| it.as_label().is_some()).count();
        let side = rng.usize(..sides.max(1));
        if sides == 2 && rng.f64() < *rot {
            let inner = forest.rule(forest.child(chosen[rng.usize(..chosen.len())], side));
            if inner.2 != Symbol::NULL {
                chosen.retain(|&id| forest.rule(forest.child(id, side)) == inner);
                chosen.iter().for_each(|&id| forest.rotate(id, side, label));
            }
        } else if sides == 1 && rng.u8(..4) == 0 {
            chosen.iter().for_each(|&id| forest.inline(id));
        } else if sides > 0 && rng.bool() {
            chosen.iter().for_each(|&id| forest.relabel(forest.child(id, side), label));
        } else {
            chosen.iter().for_each(|&id| forest.relabel(id, label));
        }
        4 + chosen.len() / 4
    }
}
