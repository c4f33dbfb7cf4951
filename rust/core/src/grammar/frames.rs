//! Groups words by the frames that they take, with rules `S -> Class Frame` and `Class -> word`.
//!
//! Moving one word never pays for a new class. So each round splits a class by one frame or merges
//! two, lets the words settle, and keeps the result if it is shorter. Words with the same counts
//! move as one, since most words are rare and much alike.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde::Serialize;

use super::clock::Clock;
use super::code::{Bits, Code, EPSILON, Rule, Symbol, check_weights};
use crate::{Error, Job, Result, parallel};

/// On English verbs one run in ten misses a class.
const RUNS: usize = 6;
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

/// All the words that have the same frames with the same counts.
struct Profile {
    /// Summed over the words.
    frames: Vec<(Symbol, i64)>,
    words: i64,
    uses: i64,
}

impl Profile {
    fn share(&self, frame: Symbol) -> f64 {
        self.frames.iter().find(|it| it.0 == frame).map_or(0, |it| it.1) as f64 / self.uses as f64
    }
}

#[derive(Clone)]
struct Grouping<'a> {
    profiles: &'a [Profile],
    /// By profile.
    classes: Vec<Symbol>,
    code: Code,
    /// A bit for each class that has gained or lost words since the last pass began.
    changed: u64,
}

impl Grouping<'_> {
    /// Adds a profile's words to a class if `sign` is 1, and takes them away if it is -1.
    fn add(&mut self, profile: usize, class: Symbol, sign: i64) {
        let Profile { frames, words, uses } = &self.profiles[profile];
        for &(frame, count) in frames {
            self.code.add(Rule(Symbol::START, class, frame), sign * count);
        }
        self.code.lend(class, sign * words, sign * uses);
    }

    /// The same classes as `other`, without the rounding that its search has gathered.
    fn regrouped_as(&self, other: &Self) -> Self {
        let mut copy = self.clone();
        other.classes.iter().enumerate().for_each(|(profile, &class)| copy.put(profile, class));
        Self { changed: 0, ..copy }
    }

    fn put(&mut self, profile: usize, class: Symbol) {
        self.add(profile, self.classes[profile], -1);
        self.join(profile, class);
    }

    /// For a profile that has been taken out of its class.
    fn join(&mut self, profile: usize, class: Symbol) {
        self.add(profile, class, 1);
        let home = std::mem::replace(&mut self.classes[profile], class);
        if home != class {
            self.changed |= 1 << home.index() | 1 << class.index();
        }
    }

    fn in_use(&self) -> Vec<Symbol> {
        self.code.labels(true).filter(|&label| label != Symbol::START).collect()
    }

    /// Moves a profile to the best of these classes, if that is better than its own.
    fn improve(&mut self, profile: usize, classes: &[Symbol]) {
        let home = self.classes[profile];
        let mut best = (self.code.bits().total(), home);
        self.add(profile, home, -1);
        for &class in classes.iter().filter(|&&class| class != home) {
            self.add(profile, class, 1);
            let bits = self.code.bits().total();
            // The margin grows with the sum, as its rounding does.
            if bits < best.0 - EPSILON.max(bits * 1e-12) {
                best = (bits, class);
            }
            self.add(profile, class, -1);
        }
        self.join(profile, best.1);
    }

    fn settle(&mut self, rng: &mut Rng, clock: &Clock, job: &Job) -> Result<()> {
        let mut order = Vec::from_iter(0..self.classes.len());
        while let changed @ 1.. = std::mem::take(&mut self.changed) {
            rng.shuffle(&mut order);
            // Between two classes that are as they were, a word has nothing new to gain.
            let (all, is_changed) =
                (self.in_use(), |class: &Symbol| changed >> class.index() & 1 == 1);
            let few = Vec::from_iter(all.iter().copied().filter(is_changed));
            for members in order.chunks(256).take_while(|_| !clock.is_up()) {
                for &profile in members {
                    self.improve(
                        profile,
                        if is_changed(&self.classes[profile]) { &all } else { &few },
                    );
                }
                job.check()?;
            }
        }
        Ok(())
    }

    fn search(&self, rng: &mut Rng, clock: &Clock, job: &Job) -> Result<Self> {
        let (mut best, mut stale) = (self.clone(), 0);
        while stale < PATIENCE && !clock.is_up() {
            let mut trial = best.clone();
            (0..rng.u8(1..=2)).for_each(|_| trial.shake(rng));
            trial.settle(rng, clock, job)?;
            stale += 1;
            let trial = self.regrouped_as(&trial);
            if trial.code.is_shorter_than(&best.code) {
                (best, stale) = (trial, 0);
            }
            job.advance(1)?;
        }
        Ok(best)
    }

    fn shake(&mut self, rng: &mut Rng) {
        let in_use = self.in_use();
        let [class, other] = [(); 2].map(|()| in_use[rng.usize(..in_use.len())]);
        let mut members =
            Vec::from_iter((0..self.classes.len()).filter(|&at| self.classes[at] == class));
        let target = match self.code.labels(false).next() {
            Some(fresh) if class == other || rng.u8(..4) > 0 => {
                // Drawn through a word, a frame is as likely as it is widespread.
                let all: i64 = members.iter().map(|&at| self.profiles[at].words).sum();
                let mut left = rng.i64(0..all);
                let drawn = members.iter().map(|&at| &self.profiles[at]).find(|it| {
                    left -= it.words;
                    left < 0
                });
                let frames = &drawn.expect("the point is within the sum").frames;
                let (frame, least) = (frames[rng.usize(..frames.len())].0, rng.f64() / 2.0);
                members.retain(|&profile| self.profiles[profile].share(frame) > least);
                fresh
            }
            _ => other,
        };
        members.into_iter().for_each(|profile| self.put(profile, target));
    }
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
    let mut copies = BTreeMap::<_, i64>::new();
    words.iter().for_each(|frames| *copies.entry(frames).or_default() += 1);
    let total = |frames: &BTreeMap<u32, u64>| frames.values().sum::<u64>() as i64;
    let profile = |(frames, &copies): (&&BTreeMap<u32, u64>, &i64)| {
        let entry = |(&frame, &count): (&u32, &u64)| {
            (Symbol::terminal(words.len() + frame as usize), copies * count as i64)
        };
        Profile {
            frames: frames.iter().map(entry).collect(),
            words: copies,
            uses: copies * total(frames),
        }
    };
    let (profiles, class) = (Vec::from_iter(copies.iter().map(profile)), Symbol::label(1));
    let of_frames = profiles
        .iter()
        .flat_map(|it| &it.frames)
        .map(|&(frame, count)| (Rule(Symbol::START, class, frame), count));
    let of_words = words
        .iter()
        .enumerate()
        .map(|(word, frames)| (Rule(class, Symbol::terminal(word), Symbol::NULL), total(frames)));
    let code = Code::new(of_frames.chain(of_words));
    let flat =
        Grouping { profiles: &profiles, classes: vec![class; profiles.len()], code, changed: 0 };

    job.begin("grouping", "rounds", None);
    let (mut best, seeds) = (flat.clone(), Vec::from_iter((0..RUNS).map(|_| rng.fork())));
    parallel::in_order(
        job.threads(),
        RUNS,
        seeds.into_iter(),
        || (),
        |(), mut rng, emit| emit(flat.search(&mut rng, &clock, job)?),
        |found| {
            if found.code.is_shorter_than(&best.code) {
                best = found;
            }
            Ok(())
        },
    )?;
    let class_of = BTreeMap::from_iter(copies.keys().copied().zip(&best.classes));
    let classes = words.iter().map(|frames| class_of[frames].index()).collect();
    Ok(FrameClasses {
        classes,
        bits: best.code.bits(),
        flat_bits: flat.code.bits(),
        timed_out: clock.interfered(),
    })
}
