//! Induces word classes by the exchange algorithm (Kneser and Ney, 1993): each word moves to the
//! class under which a bigram model of classes best predicts the corpus.
//!
//! The words of one batch choose against the same counts, so threads cannot change the result.

use super::Role;
use super::math::lg;
use super::sample::Index;
use crate::platform::vectorised;
use crate::sort::Counter;
use crate::{Job, Result, WordId, parallel};

/// Rarer words share one class with unknown ones.
const MIN_COUNT: usize = 3;
const MAX_CLASSES: usize = 1024;
const PASSES: u64 = 8;
/// With `1 / e`, gains would be those of the likelihood. Less is nearer to leaving the word out, and
/// predicts new text better.
const OWN_PART: f32 = 0.05;
/// The words that a thread takes at a time.
const PART: usize = 64;

/// The words that are common enough to cluster, and their neighbours.
pub struct Graph {
    /// The commonest first.
    pub words: Vec<WordId>,
    counts: Vec<f32>,
    /// For each word, those before it and then those after it, as places in `words` with counts.
    /// The two places after the last stand for all rare words, and for the markers.
    edges: Vec<(u32, u32)>,
    starts: Vec<usize>,
}

impl Graph {
    pub fn new(index: &Index) -> Self {
        let mut words = Vec::from_iter(
            index.words().filter(|&it| !it.is_marker() && index.count(it) >= MIN_COUNT),
        );
        words.sort_by_key(|&word| std::cmp::Reverse(index.count(word)));
        let rare = words.len() as u32;
        let mut places = vec![rare; index.words().len()];
        (0..).zip(&words).for_each(|(place, word)| places[word.index()] = place);
        places[WordId::BOS.index()..=WordId::EOS.index()].fill(rare + 1);

        let (mut edges, mut starts) = (Vec::new(), vec![0]);
        let mut counters = [(); 2].map(|()| Counter::new(words.len() + 2));
        for &word in &words {
            for (before, after) in index.uses(word) {
                for (counter, other) in
                    counters.iter_mut().zip([before[before.len() - 1], after[0]])
                {
                    if other != word {
                        counter.add(places[other.index()], 1);
                    }
                }
            }
            for counter in &mut counters {
                edges.extend(counter.drain().map(|(place, count)| (place, count as u32)));
                starts.push(edges.len());
            }
        }
        let counts = words.iter().map(|&word| index.count(word) as f32).collect();
        Self { words, counts, edges, starts }
    }

    fn neighbours(&self, word: usize, side: usize) -> &[(u32, u32)] {
        &self.edges[self.starts[2 * word + side]..self.starts[2 * word + side + 1]]
    }
}

struct Exchange<'a> {
    graph: &'a Graph,
    /// Not counting the two fixed ones, for rare words and for the markers.
    classes: usize,
    /// By place in the graph.
    class_of: Vec<u16>,
    sizes: Vec<f32>,
    /// For each side, and each class on that side, how often it stands beside each class.
    beside: [Vec<f32>; 2],
}

impl Exchange<'_> {
    fn row(&self, side: usize, class: usize) -> &[f32] {
        &self.beside[side][class * (self.classes + 2)..][..self.classes]
    }

    /// Adds a word's bigrams to the counts of its class, or with `sign` of -1 takes them away.
    fn count(&mut self, word: usize, sign: f32) {
        let (own, width) = (usize::from(self.class_of[word]), self.classes + 2);
        self.sizes[own] += sign * self.graph.counts[word];
        for side in 0..2 {
            for &(other, count) in self.graph.neighbours(word, side) {
                let other = usize::from(self.class_of[other as usize]);
                self.beside[side][other * width + own] += sign * count as f32;
                self.beside[1 - side][own * width + other] += sign * count as f32;
            }
        }
    }

    /// A count that rises from `N` by `n` gains `n log(N + OWN_PART * n)`.
    fn best_class(&self, word: usize, counter: &mut Counter, gains: &mut Vec<f32>) -> u16 {
        let own = usize::from(self.class_of[word]);

        gains.clear();
        gains.resize(self.classes, 0.0);
        let mut add = |row: &[f32], count: f32, weight: f32| {
            let (rise, before) = (OWN_PART * count, gains.get(own).copied());
            vectorised(
                #[inline(always)]
                || {
                    for (gain, &old) in gains.iter_mut().zip(row) {
                        *gain += weight * lg(old + rise);
                    }
                },
            );
            if let Some(before) = before {
                gains[own] = before + weight * lg(row[own] - count + rise);
            }
        };
        let mut uses = 0.0;
        for side in 0..2 {
            for &(other, count) in self.graph.neighbours(word, side) {
                counter.add(self.class_of[other as usize].into(), count.into());
            }
            for (class, count) in counter.drain() {
                add(self.row(side, class as usize), count as f32, count as f32);
                uses += count as f32;
            }
        }
        add(&self.sizes[..self.classes], self.graph.counts[word], -uses);
        let best = gains.iter().fold(f32::MIN, |best, &gain| if gain > best { gain } else { best });
        let is_best = |&class: &usize| gains.get(class) == Some(&best);
        [own].into_iter().chain(0..self.classes).find(is_best).unwrap_or(own) as u16
    }

    /// Offers every word a move, and returns how many took it.
    fn pass(&mut self, job: &Job) -> Result<usize> {
        let (len, mut start, mut moved) = (self.graph.words.len(), 0, 0);
        while start < len {
            // Common words sway the counts most, so fewer of them move at once.
            let mut chosen = vec![0; (start / 8).clamp(1, 64 * PART).min(len - start)];
            let parts = chosen.chunks_mut(PART).zip((start..len).step_by(PART));
            let scratch = || (Counter::new(self.classes + 2), Vec::new());
            parallel::for_each(
                job.threads(),
                parts,
                scratch,
                |(counter, gains), (part, first)| {
                    (first..)
                        .zip(part)
                        .for_each(|(word, class)| *class = self.best_class(word, counter, gains));
                    job.check()
                },
            )?;
            for (word, &class) in (start..).zip(&chosen) {
                if class != self.class_of[word] {
                    self.count(word, -1.0);
                    self.class_of[word] = class;
                    self.count(word, 1.0);
                    moved += 1;
                }
            }
            start += chosen.len();
        }
        Ok(moved)
    }
}

/// The class of each of the graph's words at one level, unless they are too few for it.
pub fn cluster(graph: &Graph, level: Role, job: &Job) -> Result<Option<Vec<u16>>> {
    // Each level has a quarter of the classes of the next, and a class has a few words.
    let finest = (graph.words.len() / 3).min(MAX_CLASSES);
    let classes = finest >> (2 * (Role::Fine as usize - level as usize));
    if classes < 2 {
        return Ok(None);
    }
    let (len, width) = (graph.words.len(), classes + 2);
    // The commonest words found the classes, and the rest start among the rare ones.
    let first = (0..len).map(|word| word.min(classes)).chain([classes, classes + 1]);
    let mut exchange = Exchange {
        graph,
        classes,
        class_of: first.map(|class| class as u16).collect(),
        sizes: vec![0.0; width],
        beside: [(); 2].map(|()| vec![0.0; width * width]),
    };
    for word in 0..len {
        let own = usize::from(exchange.class_of[word]);
        exchange.sizes[own] += graph.counts[word];
        for side in 0..2 {
            for &(other, count) in graph.neighbours(word, side) {
                let class = usize::from(exchange.class_of[other as usize]);
                exchange.beside[side][class * width + own] += count as f32;
            }
        }
    }

    job.begin("clustering", "passes", Some(PASSES));
    for _ in 0..PASSES {
        if exchange.pass(job)? <= len / 100 {
            break;
        }
        job.advance(1)?;
    }
    exchange.class_of.truncate(len);
    Ok(Some(exchange.class_of))
}
