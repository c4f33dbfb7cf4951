//! Finds a string's cheapest derivation, by the Cocke-Younger-Kasami algorithm.

use rustc_hash::FxHashMap;

use super::code::{Code, LABELS, Rule, Symbol};

/// One node of a tree that is listed in preorder.
pub enum Branch {
    /// A nonterminal over one word.
    Word(usize, String),
    /// A nonterminal over this many subtrees.
    Phrase(usize, usize),
}

/// The cheapest way found to derive a span from one nonterminal.
#[derive(Clone, Copy)]
struct Best {
    bits: f64,
    rule: Rule,
    /// Where the first child ends.
    middle: usize,
}

/// A span's derivations, at most one for each nonterminal.
struct Cell {
    /// By nonterminal, one more than its place in `found`, or zero.
    places: [u8; LABELS],
    found: Vec<Best>,
}

impl Cell {
    fn get(&self, label: Symbol) -> Option<&Best> {
        self.found.get(usize::from(self.places[label.index()]).wrapping_sub(1))
    }

    fn offer(&mut self, best: Best) -> bool {
        let place = &mut self.places[best.rule.0.index()];
        match self.found.get_mut(usize::from(*place).wrapping_sub(1)) {
            Some(held) if held.bits <= best.bits => return false,
            Some(held) => *held = best,
            None => {
                self.found.push(best);
                *place = self.found.len() as u8;
            }
        }
        true
    }
}

pub struct Parser {
    lexical: FxHashMap<Symbol, Vec<(Rule, f64)>>,
    unary: Vec<(Rule, f64)>,
    /// By first child.
    binary: Vec<Vec<(Rule, f64)>>,
}

impl Parser {
    pub fn new(code: &Code) -> Self {
        let binary = vec![Vec::new(); LABELS];
        let mut parser = Self { lexical: FxHashMap::default(), unary: Vec::new(), binary };
        for (rule, count) in code.rules() {
            let list = match rule.1.as_label() {
                None => parser.lexical.entry(rule.1).or_default(),
                Some(_) if rule.2 == Symbol::NULL => &mut parser.unary,
                Some(first) => &mut parser.binary[first],
            };
            list.push((rule, code.price(rule, count)));
        }
        parser
    }

    /// The bits of the cheapest derivation, and its rules in preorder.
    pub fn parse(&self, string: &[Symbol]) -> Option<(f64, Vec<Rule>)> {
        // Cells are filled by end, and then from the shortest span to the longest.
        let at = |start: usize, end: usize| end * (end - 1) / 2 + (end - 1 - start);
        let mut chart: Vec<Cell> = Vec::new();
        for (end, word) in (1..).zip(string) {
            for start in (0..end).rev() {
                let mut cell = Cell { places: [0; LABELS], found: Vec::new() };
                if start + 1 == end {
                    for &(rule, bits) in self.lexical.get(word)? {
                        cell.offer(Best { bits, rule, middle: end });
                    }
                }
                for middle in start + 1..end {
                    self.join(
                        &chart[at(start, middle)],
                        &chart[at(middle, end)],
                        middle,
                        &mut cell,
                    );
                }
                self.close(&mut cell, end);
                chart.push(cell);
            }
        }
        let bits = chart.last()?.get(Symbol::START)?.bits;
        let (mut rules, mut open) = (Vec::new(), vec![(Symbol::START, 0, string.len())]);
        while let Some((label, start, end)) = open.pop() {
            let &Best { rule, middle, .. } = chart[at(start, end)].get(label)?;
            rules.push(rule);
            let children = [(rule.2, middle, end), (rule.1, start, middle)];
            open.extend(children.into_iter().filter(|it| it.0.as_label().is_some()));
        }
        Some((bits, rules))
    }

    fn join(&self, left: &Cell, right: &Cell, middle: usize, cell: &mut Cell) {
        for first in &left.found {
            for &(rule, price) in &self.binary[first.rule.0.index()] {
                if let Some(second) = right.get(rule.2) {
                    cell.offer(Best { bits: price + first.bits + second.bits, rule, middle });
                }
            }
        }
    }

    /// No price is negative and only gains are taken, so a cycle of unary rules cannot loop.
    fn close(&self, cell: &mut Cell, end: usize) {
        let mut has_gained = true;
        while std::mem::take(&mut has_gained) {
            for &(rule, price) in &self.unary {
                if let Some(bits) = cell.get(rule.1).map(|child| child.bits + price) {
                    has_gained |= cell.offer(Best { bits, rule, middle: end });
                }
            }
        }
    }
}
