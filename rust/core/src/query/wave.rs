//! Scores many tokens together, one order at a time.
//!
//! Scoring waits on memory. All the lookups of one order are independent, so each wave
//! prefetches them all before it reads any.

use crate::platform::prefetch;
use crate::store::{Block, Finder, Lookup, Rule, Unigram};
use crate::text::{Span, TextBuffer};
use crate::{Edges, Model, Tokenizer, WordId};

/// With fewer, the wait for each load matters more than the number of loads.
const FEW_TOKENS: usize = 32;
/// Several back-offs of 10^-99, which ARPA files write for zero, would underflow.
pub const LEAST: f64 = 1e-300;

/// An n-gram with continuations, which ends just before the token `next`.
#[derive(Clone, Copy, Default)]
struct Context {
    lookup: Lookup,
    word: WordId,
    next: u32,
}

impl Context {
    #[inline(always)]
    fn new(block: Block, ids: &[WordId], next: usize) -> Self {
        Self { lookup: Lookup::of(block), word: ids[next], next: next as u32 }
    }
}

/// Lines of tokens, end to end.
///
/// A line starts with `<s>`, or with `WordId::NOTHING` if it has no context. Neither is ever
/// found as a continuation, so no n-gram crosses into the next line.
#[derive(Default)]
pub struct Wave {
    text: TextBuffer,
    finder: Finder,
    pub ids: Vec<WordId>,
    /// Where each line ends in `ids`.
    ends: Vec<usize>,
    /// For each token, once `run` has returned. A line's first token has no meaningful one.
    pub probabilities: Vec<f64>,
    /// The length of the longest known n-gram that ends at each token.
    pub lengths: Vec<u8>,
    contexts: Vec<Context>,
    /// For the same lines as classes.
    pub inner: Option<Box<Self>>,
}

impl Wave {
    /// Enough to overlap their cache misses, and few enough to stay in the first-level cache.
    pub const TOKENS: usize = 256;

    pub fn clear(&mut self) {
        self.text.truncate(0);
        self.ids.clear();
        self.ends.clear();
    }

    pub fn is_full(&self) -> bool {
        self.ids.len() >= Self::TOKENS
    }

    pub fn text(&self, span: Span) -> &[u8] {
        self.text.get(span).bytes()
    }

    /// Adds a line, and returns its canonical text.
    #[inline]
    pub fn push(&mut self, model: &Model, tokenizer: Tokenizer, text: &str, edges: Edges) -> Span {
        let span = tokenizer.append(text, &mut self.text);
        self.ids.push(edges.opener());
        self.finder.queue(model.lexicon(), &self.text, span, &mut self.ids);
        if edges.eos {
            self.ids.push(WordId::EOS);
        }
        self.ends.push(self.ids.len());
        span
    }

    /// Adds a line with no context.
    #[inline]
    pub fn push_ids(&mut self, model: &Model, ids: &[WordId]) {
        let unigrams = model.unigrams();
        self.ids.push(WordId::NOTHING);
        self.push_line(ids.iter().copied().inspect(|id| prefetch(unigrams, id.index())));
    }

    /// Adds a line that has its first token already.
    #[inline]
    pub fn push_line(&mut self, ids: impl IntoIterator<Item = WordId>) {
        self.ids.extend(ids);
        self.ends.push(self.ids.len());
    }

    /// The places of each line's scored tokens.
    pub fn lines(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let mut start = 0;
        self.ends.iter().map(move |&end| std::mem::replace(&mut start, end) + 1..end)
    }

    /// Gives the words their ids, and does no more.
    #[inline]
    pub fn find_words(&mut self, model: &Model) {
        let (lexicon, unigrams) = (model.lexicon(), model.unigrams());
        let likely = |word: WordId| prefetch(unigrams, word.index());
        self.finder.resolve(lexicon, &self.text, &mut self.ids, likely, |_| WordId::UNK);
    }

    /// Works out every token's probability, with any classes mixed in.
    #[inline]
    pub fn score(&mut self, model: &Model) {
        self.run(model);
        if let Some(general) = &model.general {
            general.mix(self, |_, _| ());
        }
    }

    /// The same from the n-grams alone.
    #[inline]
    pub fn run(&mut self, model: &Model) {
        self.find_words(model);
        if model.info().rule == Rule::Interpolate {
            return self.look_up::<false>(model);
        }
        self.look_up::<true>(model);
        let mut first = 0;
        for &end in &self.ends {
            let before = usize::from(self.ids[first] == WordId::BOS)..;
            for (probability, before) in self.probabilities[first + 1..end].iter_mut().zip(before) {
                *probability = (*probability * model.info().refund(before)).max(LEAST);
            }
            first = end;
        }
    }

    /// The rule is taken in two steps: a context applies its back-off as soon as it is found, and
    /// the next wave adds the share.
    fn look_up<const BACKS_OFF: bool>(&mut self, model: &Model) {
        let rule = if BACKS_OFF { Rule::BackOff } else { Rule::Interpolate };
        let (trie, unigrams, len) = (model.trie(), model.unigrams(), self.ids.len());
        self.ids.push(WordId::BOS);
        if self.contexts.len() <= len {
            self.contexts.resize(len + 1, Context::default());
            self.probabilities.resize(len + 1, 0.0);
            self.lengths.resize(len + 1, 0);
        }
        let (ids, contexts) = (&self.ids[..=len], &mut self.contexts[..=len]);
        let (probabilities, lengths) = (&mut self.probabilities[..=len], &mut self.lengths[..=len]);
        lengths.fill(1);
        probabilities[len] = 0.0;

        // Going backward, a token has its share before the token to its left applies a back-off.
        // The list is filtered by writing every entry and counting only the wanted ones.
        let mut first = len + 1;
        for at in (0..len).rev() {
            let node = Unigram::node(unigrams, ids[at]);
            probabilities[at] = node.share.get();
            probabilities[at + 1] *= node.backoff.get();
            contexts[first - 1] = Context::new(node.block, ids, at + 1);
            first -= usize::from(!node.block.is_empty() & (ids[at + 1] != WordId::BOS));
        }
        for length in 2..=model.info().order as u8 {
            if first > len {
                break;
            }
            contexts[first..].iter_mut().for_each(|it| trie.start(&mut it.lookup, it.word));
            if len < FEW_TOKENS {
                contexts[first..].iter().for_each(|it| trie.prefetch_ahead(it.lookup));
            }
            contexts[first..].iter_mut().for_each(|it| trie.locate(&mut it.lookup, it.word));
            for index in (std::mem::replace(&mut first, len + 1)..len + 1).rev() {
                let Context { lookup, next, .. } = contexts[index];
                let (node, at) = (trie.read(lookup), next as usize);
                probabilities[at] = rule.add(node.share, probabilities[at]);
                lengths[at] += u8::from(lookup.is_found());
                // A lookup of the last `<s>` is never wanted, so this is in range.
                probabilities[at + 1] *= node.backoff.get();
                contexts[first - 1] = Context::new(node.block, ids, at + 1);
                // An n-gram cannot be there if its suffix was not.
                first -= usize::from(!node.block.is_empty() & (lengths[at + 1] == length));
            }
        }
        self.ids.pop();
    }
}

/// The log10 of the sum of the numbers that have these logs.
pub fn log10_sum(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    largest + logs.map(|log| ((log - largest) * std::f64::consts::LN_10).exp()).sum::<f64>().log10()
}

/// The log10 of a product, with one logarithm for a line of ordinary length.
#[inline]
pub fn log10_product(probabilities: &[f64]) -> f64 {
    let (mut sum, mut product) = (0.0, 1.0);
    for &probability in probabilities {
        let next = product * probability;
        if (1e-100..1e100).contains(&next) {
            product = next;
        } else {
            sum += std::mem::replace(&mut product, 1.0).ln() + probability.ln();
        }
    }
    (sum + product.ln()) * std::f64::consts::LOG10_E
}
