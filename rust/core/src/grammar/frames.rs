//! Groups words by the frames that they take, with rules `S -> Class Frame` and `Class -> word`.
//!
//! Moving one word never pays for a new class. So each round splits a class by one frame or merges
//! two, lets the words settle, and keeps the result if it is shorter.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde::Serialize;

use super::clock::Clock;
use super::code::{Bits, Code, EPSILON, Rule, Symbol, check_weights};
use crate::{Error, Job, Result};

/// On English verbs one run in ten misses a class.
const RUNS: usize = 5;
/// A run ends after this many rounds without a gain.
const PATIENCE: usize = 150;

/// The shortest grouping found.
#[derive(Serialize)]
pub struct FrameClasses {
    /// By word, a number that the words of its class share.
    classes: Vec<usize>,
    bits: Bits,
    /// With every word in one class.
    flat_bits: Bits,
    timed_out: bool,
}

/// A word's frames with their counts.
type Profile = Vec<(Symbol, i64)>;

#[derive(Clone)]
struct Grouping<'a> {
    profiles: &'a [Profile],
    classes: Vec<Symbol>,
    code: Code,
}

impl Grouping<'_> {
    /// Adds a word's uses to a class if `sign` is 1, and takes them away if it is -1.
    fn add(&mut self, word: usize, class: Symbol, sign: i64) {
        let mut total = 0;
        for &(frame, count) in &self.profiles[word] {
            self.code.add(Rule(Symbol::START, class, frame), sign * count);
            total += count;
        }
        self.code.add(Rule(class, Symbol::terminal(word), Symbol::NULL), sign * total);
    }

    fn put(&mut self, word: usize, class: Symbol) {
        self.add(word, self.classes[word], -1);
        self.add(word, class, 1);
        self.classes[word] = class;
    }

    fn in_use(&self) -> Vec<Symbol> {
        self.code.labels(true).filter(|&label| label != Symbol::START).collect()
    }

    /// Moves a word to its best class, and says whether that is another.
    fn improve(&mut self, word: usize, classes: &[Symbol]) -> bool {
        let home = self.classes[word];
        let mut best = (self.code.bits().total(), home);
        self.add(word, home, -1);
        for &class in classes.iter().filter(|&&class| class != home) {
            self.add(word, class, 1);
            let bits = self.code.bits().total();
            // The margin grows with the sum, as its rounding does.
            if bits < best.0 - EPSILON.max(bits * 1e-12) {
                best = (bits, class);
            }
            self.add(word, class, -1);
        }
        self.add(word, best.1, 1);
        self.classes[word] = best.1;
        best.1 != home
    }

    fn settle(&mut self, rng: &mut Rng, clock: &Clock, job: &Job) -> Result<()> {
        let mut order = Vec::from_iter(0..self.classes.len());
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) {
            rng.shuffle(&mut order);
            let classes = self.in_use();
            for words in order.chunks(256).take_while(|_| !clock.is_up()) {
                words.iter().for_each(|&word| has_moved |= self.improve(word, &classes));
                job.check()?;
            }
        }
        self.code = self.code.afresh();
        Ok(())
    }

    fn search(mut self, rng: &mut Rng, clock: &Clock, job: &Job) -> Result<Self> {
        let mut stale = 0;
        while stale < PATIENCE && !clock.is_up() {
            let mut trial = self.clone();
            (0..rng.u8(1..=2)).for_each(|_| trial.shake(rng));
            trial.settle(rng, clock, job)?;
            stale += 1;
            if trial.code.is_shorter_than(&self.code) {
                (self, stale) = (trial, 0);
            }
            job.advance(1)?;
        }
        Ok(self)
    }

    fn shake(&mut self, rng: &mut Rng) {
        let in_use = self.in_use();
        let [class, other] = [(); 2].map(|()| in_use[rng.usize(..in_use.len())]);
        let mut words =
            Vec::from_iter((0..self.classes.len()).filter(|&at| self.classes[at] == class));
        let target = match self.code.labels(false).next() {
            Some(fresh) if class == other || rng.u8(..4) > 0 => {
                // Drawn through a word, a frame is as likely as it is widespread.
                let profile = &self.profiles[words[rng.usize(..words.len())]];
                let (frame, least) = (profile[rng.usize(..profile.len())].0, rng.f64() / 2.0);
                words.retain(|&word| share(&self.profiles[word], frame) > least);
                fresh
            }
            _ => other,
        };
        words.into_iter().for_each(|word| self.put(word, target));
    }
}

fn share(profile: &Profile, frame: Symbol) -> f64 {
    let own = profile.iter().find(|it| it.0 == frame).map_or(0, |it| it.1);
    own as f64 / profile.iter().map(|it| it.1).sum::<i64>() as f64
}

/// Takes, for each word, its frames' numbers with their counts. Finds up to 63 classes.
pub fn frame_classes(
    words: &[BTreeMap<u32, u64>],
    seed: u64,
    seconds: f64,
    job: &Job,
) -> Result<FrameClasses> {
    let counts = || words.iter().flat_map(|frames| frames.values().copied());
    if words.is_empty() || words.iter().any(BTreeMap::is_empty) || counts().any(|it| it == 0) {
        return Err(Error::Input("there is no pair of a word and a frame".into()));
    }
    check_weights(counts())?;
    let (clock, mut rng) = (Clock::start(seconds)?, Rng::with_seed(seed));
    let entry = |(&frame, &count): (&u32, &u64)| {
        (Symbol::terminal(words.len() + frame as usize), count as i64)
    };
    let profiles = Vec::from_iter(words.iter().map(|it| Profile::from_iter(it.iter().map(entry))));
    let classes = vec![Symbol::label(1); words.len()];
    let mut flat = Grouping { profiles: &profiles, classes, code: Code::new([]) };
    (0..words.len()).for_each(|word| flat.add(word, Symbol::label(1), 1));
    flat.code = flat.code.afresh();
    let (flat_bits, mut best) = (flat.code.bits(), flat.clone());
    job.begin("grouping", "rounds", None);
    for _ in 0..RUNS {
        let found = flat.clone().search(&mut rng, &clock, job)?;
        if found.code.is_shorter_than(&best.code) {
            best = found;
        }
    }
    let classes = best.classes.iter().map(|class| class.index()).collect();
    Ok(FrameClasses { classes, bits: best.code.bits(), flat_bits, timed_out: clock.interfered() })
}
