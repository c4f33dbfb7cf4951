//! The answers of `fill`, `predict`, `complete` and `reorder`. Text is made only when asked for.

use std::borrow::Cow;

use crate::{Edges, Model, Tokenizer, WordId};

/// A word that the model chose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Placed {
    pub word: WordId,
    /// How many of the given words come before it.
    pub place: u32,
    /// It shows in the text, but is not one of the fill's words.
    pub is_context: bool,
}

impl Placed {
    #[inline]
    pub fn new(word: WordId, place: u32) -> Self {
        Self { word, place, is_context: false }
    }
}

#[derive(Debug)]
struct Row {
    /// In `placed`.
    end: usize,
    score: f64,
}

impl Row {
    #[inline]
    fn range(rows: &[Self], rank: usize) -> std::ops::Range<usize> {
        rank.checked_sub(1).map_or(0, |before| rows[before].end)..rows[rank].end
    }
}

/// Ways to complete one text, best first. Equal scores are in the order of the vocabulary.
#[derive(Debug)]
pub struct Fills {
    /// The words that were given, as canonical text.
    pub(super) given: String,
    /// Words that the model lacks. See `WordId::stranger`.
    pub(super) strangers: Vec<String>,
    pub(super) edges: Edges,
    /// The log10 of the sum over every possible fill, where that was worked out.
    pub(super) total: Option<f64>,
    placed: Vec<Placed>,
    rows: Vec<Row>,
}

impl Fills {
    pub(super) fn new(given: String, edges: Edges, room: usize) -> Self {
        let (placed, rows) = (Vec::with_capacity(room), Vec::with_capacity(room));
        Self { given, strangers: Vec::new(), edges, total: None, placed, rows }
    }

    #[inline]
    pub(super) fn push(&mut self, words: impl IntoIterator<Item = Placed>, score: f64) {
        self.placed.extend(words);
        self.rows.push(Row { end: self.placed.len(), score });
    }

    pub(super) fn set_scores(&mut self, scores: Vec<f64>) {
        self.rows.iter_mut().zip(scores).for_each(|(row, score)| row.score = score);
    }

    /// Orders the first ones by falling merit, and keeps `k`.
    pub(super) fn keep_best(&mut self, merits: &[f64], k: usize) {
        let mut ranks = Vec::from_iter(0..self.len());
        ranks[..merits.len()].sort_by(|&a, &b| merits[b].total_cmp(&merits[a]));
        let (placed, rows) = (std::mem::take(&mut self.placed), std::mem::take(&mut self.rows));
        for rank in ranks.into_iter().take(k) {
            self.push(placed[Row::range(&rows, rank)].iter().copied(), rows[rank].score);
        }
    }

    /// How many there are: `k`, unless fewer are possible.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// One of them, counted from 0. `model` must be the one that gave them.
    #[inline]
    pub fn get<'a>(&'a self, model: &'a Model, rank: usize) -> Fill<'a> {
        Fill {
            model,
            fills: self,
            placed: &self.placed[Row::range(&self.rows, rank)],
            score: self.rows[rank].score,
        }
    }
}

/// One way to complete a text.
#[derive(Clone, Copy)]
pub struct Fill<'a> {
    pub(super) model: &'a Model,
    pub(super) fills: &'a Fills,
    pub(super) placed: &'a [Placed],
    /// The log10 probability of the completed text. For `predict`, that of the one word.
    pub score: f64,
}

impl<'a> Fill<'a> {
    fn spelled(self, word: WordId) -> Cow<'a, str> {
        match word.as_stranger() {
            Some(index) => self.fills.strangers.get(index).map_or("", String::as_str).into(),
            None => self.model.word(word),
        }
    }

    /// The words in the gaps.
    pub fn words(self) -> impl Iterator<Item = Cow<'a, str>> {
        self.placed
            .iter()
            .filter(|placed| !placed.is_context)
            .map(move |placed| self.spelled(placed.word))
    }

    /// The same, joined as the tokenizer writes them.
    pub fn word(self) -> Cow<'a, str> {
        match self.placed {
            [only] => self.spelled(only.word),
            _ => self.model.info().tokenizer.join(&Vec::from_iter(self.words())).into(),
        }
    }

    /// Every word of the completed text, and whether it is one of [`words`](Self::words).
    pub(super) fn tokens(self) -> impl Iterator<Item = (Cow<'a, str>, bool)> {
        let (mut given, mut taken) = (self.fills.given.split_terminator(' '), 0);
        let mut placed = self.placed.iter().peekable();
        std::iter::from_fn(move || {
            if placed.peek().is_none_or(|next| next.place > taken)
                && let Some(word) = given.next()
            {
                taken += 1;
                return Some((word.into(), false));
            }
            placed.next().map(|it| (self.spelled(it.word), !it.is_context))
        })
    }

    /// The completed text, as the tokenizer writes it.
    pub fn text(self) -> String {
        let tokenizer = self.model.info().tokenizer;
        if tokenizer == Tokenizer::Chars {
            return tokenizer.join(&Vec::from_iter(self.tokens().map(|(word, _)| word)));
        }
        let mut text = String::with_capacity(self.fills.given.len() + 32);
        self.tokens().for_each(|(word, _)| text.extend([&*word, " "]));
        text.pop();
        text
    }

    /// Its share of all the possible fills, if that was worked out.
    pub fn probability(self) -> Option<f64> {
        self.fills.total.map(|total| 10f64.powf(self.score - total).min(1.0))
    }
}
