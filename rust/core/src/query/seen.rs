//! Which words were really seen in this gap?

use super::pattern::Pattern;
use crate::error::excerpt;
use crate::{Error, Model, Result, WordId};

impl Model {
    /// The words seen at least `least` times in a pattern's one gap.
    pub(crate) fn seen_in(&self, context: &str, least: u64) -> Result<Vec<WordId>> {
        let (pattern, info) = (Pattern::parse(context, self.info().tokenizer)?, self.info());
        let refuse =
            |why: &str| Err(Error::Option(format!("the context {:?} {why}", excerpt(context))));
        if !pattern.has_one_free_gap() {
            return refuse("must have one *, and no other gap");
        }
        let (stretches, _) = self.stretches(&pattern);
        let left = [pattern.edges.bos.then_some(WordId::BOS).as_slice(), &stretches[0]].concat();
        let tokens = left.iter().chain([&WordId::UNK]).chain(&stretches[1]);
        let mut tokens = Vec::from_iter(tokens.map(|&it| (it != WordId::UNK).then_some(it)));
        if tokens.len() > info.order {
            return refuse(&format!(
                "has {} tokens with its markers, and the order is {}: shorten it, or open an edge with ...",
                tokens.len(),
                info.order
            ));
        }
        if least > 1 && info.training.is_none() {
            return refuse("cannot have a least count in a model without counts");
        }
        let mut found: Vec<_> = match (self.node(&left), stretches[1].first()) {
            (_, Some(next)) if !next.is_marker() => {
                self.predecessors(*next).anywhere.iter().map(|it| it.word).collect()
            }
            (Some(node), _) => self.trie().children(node.block).map(|it| it.1).collect(),
            _ => self.likeliest_words().iter().map(|it| it.word).collect(),
        };
        let is_enough = |count: u64| count >= least || info.training.is_none();
        found.retain(|&word| {
            tokens[left.len()] = Some(word);
            !word.is_marker() && self.listed_count(&tokens).is_some_and(is_enough)
        });
        Ok(found)
    }
}
