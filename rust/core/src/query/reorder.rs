//! In which order do these words go?
//!
//! Orders that have used the same words and are in the same state share all their endings. So the
//! n! orders are the paths of a graph of about n 2^n nodes, which is scored once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::fills::{Fills, Placed};
use super::next::Opening;
use super::state::{Context, Walker};
use crate::{Edges, Error, Model, Result, WordId};

const MAX_WORDS: usize = 12;
/// All the orders of nine words.
const MAX_ORDERS: usize = 362_880;
/// A generalised model chooses among this many of the n-grams' best: all the orders of six words.
const POOL: usize = 720;
/// Scores are whole multiples of this, so that equal orders tie however their terms are added.
const UNIT: f64 = 1.0 / (1u64 << 40) as f64;

struct Arc {
    /// The index of the word.
    word: u8,
    to: u32,
    /// The negated log10 of its probability, in units.
    cost: i64,
}

struct Node {
    /// A bit for each word.
    used: u16,
    state: Range<usize>,
    arcs: Range<usize>,
    /// The cost of its best ending, and how many times as likely all its endings are together.
    best: Option<(i64, f64)>,
}

struct Graph {
    nodes: Vec<Node>,
    arcs: Vec<Arc>,
}

fn cost(probability: f64) -> Option<i64> {
    (probability > 0.0).then(|| (-probability.log10() / UNIT).round() as i64)
}

impl Graph {
    /// Equal words must be adjacent. Every arc leads to a later node.
    fn new(walker: Walker, words: &[WordId]) -> Self {
        let (mut states, owed) = walker.state_after(&[WordId::BOS]);
        let mut nodes = vec![Node { used: 0, state: 0..states.len(), arcs: 0..0, best: None }];
        let (mut arcs, mut known, mut next) = (Vec::new(), FxHashMap::default(), Vec::new());
        let mut at = 0;
        while let Some(&Node { used, ref state, .. }) = nodes.get(at) {
            let (state, first_arc, placed) =
                (state.clone(), arcs.len(), used.count_ones() as usize);
            let scale = walker.model.info().refund(placed + 1) * if at == 0 { owed } else { 1.0 };
            if placed == words.len() {
                let end = walker.step(&states[state.clone()], WordId::EOS, &mut next);
                nodes[at].best = cost(scale * end.probability).map(|cost| (cost, 1.0));
            }
            let is_free = |index: usize| used >> index & 1 == 0;
            let is_repeat =
                |index: usize| index > 0 && words[index - 1] == words[index] && is_free(index - 1);
            for index in (0..words.len()).filter(|&index| is_free(index) && !is_repeat(index)) {
                next.clear();
                let step = walker.step(&states[state.clone()], words[index].known(), &mut next);
                let Some(cost) = cost(scale * step.probability * Walker::settle(&mut next, 0))
                else {
                    continue;
                };
                let used = used | 1 << index;
                let to = *known.entry((used, Context::key(&next))).or_insert_with(|| {
                    let state = states.len()..states.len() + next.len();
                    states.extend_from_slice(&next);
                    nodes.push(Node { used, state, arcs: 0..0, best: None });
                    nodes.len() as u32 - 1
                });
                arcs.push(Arc { word: index as u8, to, cost });
            }
            nodes[at].arcs = first_arc..arcs.len();
            at += 1;
        }
        Self { nodes, arcs }
    }

    /// The arcs that lead to an end, each with the cost of its best ending and their multiple.
    fn ways(&self, node: usize) -> impl Iterator<Item = (&Arc, i64, f64)> + Clone {
        self.arcs[self.nodes[node].arcs.clone()].iter().filter_map(|arc| {
            self.nodes[arc.to as usize]
                .best
                .map(|(cost, multiple)| (arc, arc.cost + cost, multiple))
        })
    }

    fn weigh_endings(&mut self) {
        for at in (0..self.nodes.len()).rev() {
            if let Some(best) = self.ways(at).map(|(_, cost, _)| cost).min() {
                let share = |(_, cost, multiple): (_, i64, f64)| {
                    multiple * ((best - cost) as f64 * UNIT * std::f64::consts::LN_10).exp()
                };
                self.nodes[at].best = Some((best, self.ways(at).map(share).sum()));
            }
        }
    }
}

impl Model {
    /// The exact top `k` orders of the words of `text`, each with its share of all the orders.
    pub fn reorder(&self, text: &str, k: usize) -> Result<Fills> {
        let Opening { text, words: ids } = self.opening(text.trim_end(), false)?;
        if !(1..=MAX_WORDS).contains(&ids.len()) {
            return Err(Error::Input(format!(
                "reorder takes 1 to {MAX_WORDS} words, not {}",
                ids.len()
            )));
        }
        let mut fills = Fills::new(String::new(), Edges::BOTH, 0);
        let unknown = text.split(' ').zip(&ids).filter(|(_, id)| **id == WordId::UNK);
        fills.strangers = unknown.map(|(word, _)| word.into()).collect();
        fills.strangers.sort_unstable();
        let stranger = |word: &String| fills.strangers.partition_point(|other| other < word);
        let strangers = fills.strangers.iter().map(|word| WordId::stranger(stranger(word)));
        let mut words =
            Vec::from_iter(ids.into_iter().filter(|&id| id != WordId::UNK).chain(strangers));
        words.sort_unstable();
        if k > MAX_ORDERS && words.len() > 9 {
            return Err(Error::Option(format!(
                "reorder gives {MAX_ORDERS} orders at most, not {k}"
            )));
        }

        let mut graph = Graph::new(Walker::new(self), &words);
        graph.weigh_endings();
        let Some((best, multiple)) = graph.nodes[0].best else { return Ok(fills) };
        fills.total = Some(multiple.log10() - best as f64 * UNIT);
        // By the cost of the best whole order, and then by the words, four bits each from the top.
        let mut queue = BinaryHeap::from([Reverse((best, 0u64, 0, 0))]);
        let pool = if self.general.is_some() { k.max(POOL) } else { k };
        while fills.len() < pool
            && let Some(Reverse((whole, path, node, spent))) = queue.pop()
        {
            let placed = graph.nodes[node].used.count_ones() as usize;
            if placed == words.len() {
                let word = |at: usize| Placed::new(words[(path >> (60 - 4 * at) & 15) as usize], 0);
                fills.push((0..placed).map(word), -whole as f64 * UNIT);
            }
            for (arc, cost, _) in graph.ways(node) {
                let path = path | u64::from(arc.word) << (60 - 4 * placed);
                queue.push(Reverse((spent + cost, path, arc.to as usize, spent + arc.cost)));
            }
        }
        self.general.iter().try_for_each(|general| fills.keep_likeliest(self, general, k))?;
        Ok(fills)
    }
}
