//! The parse trees of a corpus, with edits that are priced and then kept or undone.
//!
//! The grammar is whatever rules the trees use, so it always derives the corpus.

use rustc_hash::FxHashMap;

use super::code::{Code, Rule, Symbol};

pub type NodeId = u32;
const NONE: NodeId = NodeId::MAX;

/// What an edit may change.
#[derive(Clone, Copy)]
struct Shape {
    /// Its left side is null once the node has been inlined.
    rule: Rule,
    children: [NodeId; 2],
}

#[derive(Clone)]
struct Node {
    shape: Shape,
    parent: NodeId,
    /// Its place among the users of its rule.
    slot: u32,
    is_touched: bool,
    weight: i64,
}

#[derive(Clone, Default)]
struct Users {
    lists: Vec<(Rule, Vec<NodeId>)>,
    places: FxHashMap<Rule, usize>,
}

impl Users {
    fn join(&mut self, nodes: &mut [Node], id: NodeId) {
        let node = &mut nodes[id as usize];
        let place = *self.places.entry(node.shape.rule).or_insert_with(|| {
            self.lists.push((node.shape.rule, Vec::new()));
            self.lists.len() - 1
        });
        node.slot = self.lists[place].1.len() as u32;
        self.lists[place].1.push(id);
    }

    fn leave(&mut self, nodes: &mut [Node], id: NodeId, rule: Rule) {
        let (place, slot) = (self.places[&rule], nodes[id as usize].slot);
        let list = &mut self.lists[place].1;
        list.swap_remove(slot as usize);
        if let Some(&moved) = list.get(slot as usize) {
            nodes[moved as usize].slot = slot;
        } else if list.is_empty() {
            self.places.remove(&rule);
            self.lists.swap_remove(place);
            if let Some((moved, _)) = self.lists.get(place) {
                self.places.insert(*moved, place);
            }
        }
    }
}

#[derive(Clone)]
pub struct Forest {
    nodes: Vec<Node>,
    users: Users,
    pub code: Code,
    /// The nodes that the open edit has touched, as they were.
    journal: Vec<(NodeId, Shape)>,
    changes: FxHashMap<Rule, i64>,
}

impl Forest {
    /// The trees of `S -> X S`, `S -> X` and `X ->` each terminal.
    pub fn flat(strings: &[(Vec<Symbol>, u64)]) -> Self {
        let (s, x, null) = (Symbol::START, Symbol::label(1), Symbol::NULL);
        let trees = strings.iter().map(|(string, count)| {
            let rules = string.iter().enumerate().flat_map(move |(at, &word)| {
                [Rule(s, x, if at + 1 < string.len() { s } else { null }), Rule(x, word, null)]
            });
            (rules.collect(), *count)
        });
        Self::new(trees)
    }

    /// Each tree is its rules in preorder, with its count.
    pub fn new(trees: impl IntoIterator<Item = (Vec<Rule>, u64)>) -> Self {
        let (mut nodes, mut users, mut code) =
            (Vec::<Node>::new(), Users::default(), Code::new([]));
        let mut open: Vec<(NodeId, usize)> = Vec::new();
        for (rules, count) in trees {
            for rule in rules {
                let (id, weight) = (nodes.len() as NodeId, count as i64);
                let parent = open.pop().map_or(NONE, |(parent, side)| {
                    nodes[parent as usize].shape.children[side] = id;
                    parent
                });
                let shape = Shape { rule, children: [NONE; 2] };
                nodes.push(Node { shape, parent, slot: 0, is_touched: false, weight });
                users.join(&mut nodes, id);
                code.add(rule, weight);
                open.extend(
                    [1, 0]
                        .map(|side| (id, side))
                        .into_iter()
                        .filter(|&(_, side)| [rule.1, rule.2][side].as_label().is_some()),
                );
            }
        }
        Self { nodes, users, code, journal: Vec::new(), changes: FxHashMap::default() }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Each rule, with the nodes that use it.
    pub fn users(&self) -> &[(Rule, Vec<NodeId>)] {
        &self.users.lists
    }

    pub fn rule(&self, id: NodeId) -> Rule {
        self.shape(id).rule
    }

    pub fn child(&self, id: NodeId, side: usize) -> NodeId {
        self.shape(id).children[side]
    }

    fn shape(&self, id: NodeId) -> Shape {
        self.nodes[id as usize].shape
    }

    fn touch(&mut self, id: NodeId) -> &mut Shape {
        let node = &mut self.nodes[id as usize];
        if !std::mem::replace(&mut node.is_touched, true) {
            self.journal.push((id, node.shape));
        }
        &mut node.shape
    }

    fn set_branch(&mut self, id: NodeId, label: Symbol, children: [NodeId; 2]) {
        let [left, right] = children.map(|child| self.rule(child).0);
        *self.touch(id) = Shape { rule: Rule(label, left, right), children };
    }

    /// A root keeps the start symbol.
    pub fn relabel(&mut self, id: NodeId, label: Symbol) {
        let parent = self.nodes[id as usize].parent;
        if parent != NONE {
            self.touch(id).rule.0 = label;
            let Shape { rule, children } = self.touch(parent);
            *if children[0] == id { &mut rule.1 } else { &mut rule.2 } = label;
        }
    }

    /// Gives a node the children of its only child.
    pub fn inline(&mut self, id: NodeId) {
        let (label, child) = (self.rule(id).0, self.child(id, 0));
        if !self.either_is_touched(id, child) {
            let mut shape = self.shape(child);
            shape.rule.0 = label;
            *self.touch(id) = shape;
            self.touch(child).rule.0 = Symbol::NULL;
        }
    }

    /// Turns `(a (b c))` into `((a b) c)` if `side` is 1, and back if it is 0.
    pub fn rotate(&mut self, id: NodeId, side: usize, label: Symbol) {
        let (inner, other) = (self.child(id, side), self.child(id, 1 - side));
        if !self.either_is_touched(id, inner) {
            let [first, second] = self.shape(inner).children;
            let (below, above) = match side {
                0 => ([second, other], [first, inner]),
                _ => ([other, first], [inner, second]),
            };
            self.set_branch(inner, label, below);
            self.set_branch(id, self.rule(id).0, above);
        }
    }

    /// Where a pattern overlaps itself, only the first match is rebuilt.
    fn either_is_touched(&self, one: NodeId, other: NodeId) -> bool {
        self.nodes[one as usize].is_touched || self.nodes[other as usize].is_touched
    }

    /// Keeps the open edit if it adds less than `allowance` bits. Gives the steps that took.
    pub fn settle(&mut self, allowance: f64) -> usize {
        let Self { nodes, users, code, journal, changes } = self;
        for (id, old) in journal.iter() {
            let node = &mut nodes[*id as usize];
            node.is_touched = false;
            *changes.entry(old.rule).or_default() -= node.weight;
            if node.shape.rule.0 != Symbol::NULL {
                *changes.entry(node.shape.rule).or_default() += node.weight;
            }
        }
        let (before, work) = (code.bits().total(), journal.len() + 4 * changes.len());
        changes.iter().for_each(|(&rule, &change)| code.add(rule, change));
        let is_kept = code.bits().total() - before < allowance;
        for (rule, change) in changes.drain().filter(|_| !is_kept) {
            code.add(rule, -change);
        }
        for (id, old) in journal.drain(..) {
            if !is_kept {
                nodes[id as usize].shape = old;
                continue;
            }
            users.leave(nodes, id, old.rule);
            let new = nodes[id as usize].shape;
            if new.rule.0 != Symbol::NULL {
                users.join(nodes, id);
                for child in new.children.into_iter().filter(|&child| child != NONE) {
                    nodes[child as usize].parent = id;
                }
            }
        }
        work
    }
}
