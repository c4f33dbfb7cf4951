//! Scores many tokens together, one order at a time.
//!
//! Scoring waits on memory. All the lookups of one order are independent, so each wave
//! prefetches them all before it reads any.

use crate::platform::prefetch;
use crate::store::{Block, Finder, Unigram};
use crate::text::{Span, TextBuffer};
use crate::{Edges, Model, Tokenizer, WordId};

/// Enough tokens to overlap their cache misses, and few enough to stay in the first-level cache.
const TOKENS: usize = 256;

/// An n-gram with continuations, which ends just before the token `next`.
#[derive(Clone, Copy, Default)]
struct Context {
    block: Block,
    backoff: f32,
    next: u32,
}

/// Lines of tokens, end to end.
///
/// A line starts with `<s>`, or with `</s>` if it has no context. Nothing continues `</s>` and
/// `<s>` continues nothing, so no n-gram crosses into the next line.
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
}

impl Wave {
    pub fn clear(&mut self) {
        self.text.truncate(0);
        self.ids.clear();
        self.ends.clear();
    }

    pub fn is_full(&self) -> bool {
        self.ids.len() >= TOKENS
    }

    pub fn text(&self, span: Span) -> &[u8] {
        self.text.get(span).bytes()
    }

    /// Adds a line, and returns its canonical text.
    #[inline]
    pub fn push(&mut self, model: &Model, tokenizer: Tokenizer, text: &str, edges: Edges) -> Span {
        let span = tokenizer.append(text, &mut self.text);
        self.ids.push(if edges.bos { WordId::BOS } else { WordId::EOS });
        self.finder.queue(model.lexicon(), &self.text, span, &mut self.ids);
        if edges.eos {
            self.ids.push(WordId::EOS);
        }
        self.ends.push(self.ids.len());
        span
    }

    /// Adds a line with no context.
    #[inline]
    pub fn push_ids(&mut self, ids: &[WordId]) {
        self.ids.push(WordId::EOS);
        self.ids.extend_from_slice(ids);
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
        self.finder.resolve(model.lexicon(), &self.text, &mut self.ids, |_| WordId::UNK);
    }

    pub fn run(&mut self, model: &Model) {
        self.find_words(model);
        let (trie, unigrams, len) = (model.trie(), model.unigrams(), self.ids.len());
        self.ids.iter().for_each(|id| prefetch(unigrams, id.index()));
        self.ids.push(WordId::BOS);
        if self.contexts.len() <= len {
            self.contexts.resize(len + 1, Context::default());
            self.probabilities.resize(len + 1, 0.0);
            self.lengths.resize(len + 1, 0);
        }
        let (ids, contexts) = (&self.ids[..=len], &mut self.contexts[..=len]);
        let (probabilities, lengths) = (&mut self.probabilities[..=len], &mut self.lengths[..=len]);

        // Lists are filtered by writing every entry and counting only the wanted ones.
        let mut live = 0;
        for at in 0..len {
            let node = Unigram::node(unigrams, ids[at]);
            (probabilities[at], lengths[at]) = (node.share.into(), 1);
            trie.prefetch(node.block, ids[at + 1]);
            contexts[live] =
                Context { block: node.block, backoff: node.backoff, next: at as u32 + 1 };
            live += usize::from(!node.block.is_empty() & (ids[at + 1] != WordId::BOS));
        }
        for length in 2..=model.info().order as u8 {
            for index in 0..std::mem::take(&mut live) {
                let Context { block, backoff, next } = contexts[index];
                let at = next as usize;
                let (node, found) = trie.child(block, ids[at]);
                probabilities[at] = node.interpolate(backoff, probabilities[at]);
                lengths[at] += u8::from(found);
                contexts[live] =
                    Context { block: node.block, backoff: node.backoff, next: next + 1 };
                live += usize::from(!node.block.is_empty() & (ids[at + 1] != WordId::BOS));
            }
            // An n-gram cannot be there if its suffix was not, so only the back-off applies.
            for index in 0..std::mem::take(&mut live) {
                let context = contexts[index];
                let (at, has_suffix) =
                    (context.next as usize, lengths[context.next as usize] == length);
                probabilities[at] *=
                    f64::from(std::hint::select_unpredictable(has_suffix, 1.0, context.backoff));
                contexts[live] = context;
                live += usize::from(has_suffix);
            }
            if live == 0 {
                break;
            }
            contexts[..live]
                .iter()
                .for_each(|context| trie.prefetch(context.block, ids[context.next as usize]));
        }
        self.ids.pop();
    }
}

/// The log10 of a product, with one logarithm for a line of ordinary length.
#[inline]
pub fn log10_product(probabilities: &[f64]) -> f64 {
    let (mut sum, mut product) = (0.0, 1.0);
    for probability in probabilities {
        product *= probability;
        if product < 1e-100 {
            sum += std::mem::replace(&mut product, 1.0).ln();
        }
    }
    (sum + product.ln()) * std::f64::consts::LOG10_E
}
