//! The length of a grammar and of the data under it, kept up to date as rules gain and lose uses.
//!
//! With `g(n) = 2 floor(log2 n) + 1`, `K` nonterminals and `R` rules, the code spends `g(K)`;
//! `g(f + 1) + f log2(3R / f)` on a symbol that stands `f` times in the rules; `g(c)` on a rule
//! used `c` times; and `log2(uses of the left side / c)` on each of those uses.

use std::collections::hash_map::Entry;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::{Error, Result};

/// The most nonterminals that a grammar may have.
pub const LABELS: usize = 64;
/// Smaller gains are rounding.
pub const EPSILON: f64 = 1e-6;
/// Beyond this many uses, an `f64` would round away whole bits.
const MAX_WEIGHT: u64 = 1 << 40;

/// A nonterminal, the null that pads a unary rule, or a terminal, numbered in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

impl Symbol {
    pub(super) const START: Self = Self(0);
    pub(super) const NULL: Self = Self(LABELS as u32);

    pub(super) fn label(number: usize) -> Self {
        Self(number as u32)
    }

    pub(super) fn terminal(number: usize) -> Self {
        Self((LABELS + 1 + number) as u32)
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }

    /// Its number among the nonterminals, where the start symbol is 0.
    pub fn as_label(self) -> Option<usize> {
        (self < Self::NULL).then_some(self.index())
    }

    /// Its number among the terminals.
    pub fn as_terminal(self) -> Option<usize> {
        self.index().checked_sub(LABELS + 1)
    }
}

/// A left side and two right symbols, of which the second may be null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rule(pub Symbol, pub Symbol, pub Symbol);

/// The two parts of a description.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Bits {
    /// Of the rules and their counts.
    pub grammar: f64,
    /// Of the data, given those.
    pub data: f64,
}

impl Bits {
    pub(super) fn total(self) -> f64 {
        self.grammar + self.data
    }
}

/// Refuses counts that cannot be priced exactly.
pub fn check_weights(weights: impl Iterator<Item = u64>) -> Result<()> {
    if weights.fold(0, u64::saturating_add) > MAX_WEIGHT {
        return Err(Error::Limit("the counts add up to more than 2^40: scale them down".into()));
    }
    Ok(())
}

/// The length of Elias's gamma code, and nothing for what is absent.
fn gamma(number: i64) -> f64 {
    number.checked_ilog2().map_or(0.0, |log| f64::from(2 * log + 1))
}

fn n_log_n(number: i64) -> f64 {
    fn exact(number: i64) -> f64 {
        number as f64 * (number.max(1) as f64).log2()
    }
    static SMALL: LazyLock<Vec<f64>> = LazyLock::new(|| (0..1 << 13).map(exact).collect());
    SMALL.get(number as usize).copied().unwrap_or_else(|| exact(number))
}

fn symbol_bits(times: i64) -> f64 {
    if times == 0 { 0.0 } else { gamma(times + 1) - n_log_n(times) }
}

#[derive(Clone)]
pub struct Code {
    counts: FxHashMap<Rule, i64>,
    /// By symbol, how often it stands in the rules.
    mentions: Vec<i64>,
    /// By nonterminal, the uses of its rules.
    uses: [i64; LABELS],
    labels: i64,
    /// All but the terms in `K` and `R`.
    sums: Bits,
}

impl Code {
    pub fn new(rules: impl IntoIterator<Item = (Rule, i64)>) -> Self {
        let (counts, sums) = Default::default();
        let mut code = Self { counts, mentions: Vec::new(), uses: [0; LABELS], labels: 0, sums };
        rules.into_iter().for_each(|(rule, count)| code.add(rule, count));
        code
    }

    /// Changes a rule's count, which must not fall below zero.
    pub fn add(&mut self, rule: Rule, change: i64) {
        let old = match self.counts.entry(rule) {
            _ if change == 0 => return,
            Entry::Occupied(entry) if *entry.get() == -change => entry.remove(),
            entry => {
                let count = entry.or_default();
                std::mem::replace(count, *count + change)
            }
        };
        let new = old + change;
        if old == 0 || new == 0 {
            for symbol in [rule.0, rule.1, rule.2] {
                self.mention(symbol, change.signum());
            }
        }
        self.use_label(rule.0, change);
        self.sums.grammar += gamma(new) - gamma(old);
        self.sums.data -= n_log_n(new) - n_log_n(old);
    }

    /// Prices some rules, which have these uses in all, as if a nonterminal gained them as its own,
    /// or lost them. They are not listed so, and what one gains another must lose.
    pub fn lend(&mut self, label: Symbol, rules: i64, uses: i64) {
        self.mention(label, rules);
        self.use_label(label, uses);
    }

    fn use_label(&mut self, label: Symbol, change: i64) {
        let uses = &mut self.uses[label.index()];
        let before = std::mem::replace(uses, *uses + change);
        self.labels += i64::from(before == 0) - i64::from(*uses == 0);
        self.sums.data += n_log_n(*uses) - n_log_n(before);
    }

    fn mention(&mut self, symbol: Symbol, change: i64) {
        if self.mentions.len() <= symbol.index() {
            self.mentions.resize(symbol.index() + 1, 0);
        }
        let times = &mut self.mentions[symbol.index()];
        self.sums.grammar += symbol_bits(*times + change) - symbol_bits(*times);
        *times += change;
    }

    pub fn bits(&self) -> Bits {
        let whole = gamma(self.labels) + n_log_n(3 * self.counts.len() as i64);
        Bits { grammar: self.sums.grammar + whole, data: self.sums.data }
    }

    pub fn is_shorter_than(&self, other: &Self) -> bool {
        self.bits().total() < other.bits().total() - EPSILON
    }

    /// The data's bits for one use of a rule that has this count.
    pub fn price(&self, rule: Rule, count: i64) -> f64 {
        (self.uses[rule.0.index()] as f64 / count as f64).log2()
    }

    /// The nonterminals that have rules, or those that have none.
    pub fn labels(&self, in_use: bool) -> impl Iterator<Item = Symbol> {
        (0..LABELS).filter(move |&at| (self.uses[at] > 0) == in_use).map(Symbol::label)
    }

    /// The rules with their counts, sorted.
    pub fn rules(&self) -> Vec<(Rule, i64)> {
        let mut rules = Vec::from_iter(self.counts.iter().map(|(&rule, &count)| (rule, count)));
        rules.sort_unstable();
        rules
    }

    /// The same, without the rounding that a search has gathered.
    pub fn afresh(&self) -> Self {
        Self::new(self.rules())
    }
}
