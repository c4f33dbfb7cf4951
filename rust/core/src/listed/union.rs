//! Lists every n-gram of some models, with the weighted sum of its probabilities in them.

use super::{Entry, Level, Table};
use crate::parallel::{self, Emit};
use crate::store::{Factor, LexiconBuf, Node, Unigram};
use crate::{Job, Model, Result, WordId};

/// The contexts that a thread takes at a time.
const PIECE: usize = 1024;

/// A model and its part in a union.
pub struct Member<'a> {
    pub model: &'a Model,
    pub weight: f64,
    /// By its own ids, those of the union.
    pub ids: Vec<WordId>,
}

/// An n-gram in one member, which reads any word that it lacks as `<unk>`.
#[derive(Clone, Copy)]
struct View {
    /// Its share is the whole probability.
    node: Node,
    /// Whether the member has all its words.
    is_own: bool,
}

/// New n-grams, each with a view for each member.
#[derive(Default)]
struct Piece {
    entries: Vec<Entry>,
    parents: Vec<u32>,
    counts: Vec<u64>,
    views: Vec<View>,
}

struct Union<'a> {
    members: &'a [Member<'a>],
    /// For each member, its own ids by those of the union. `None` where it lacks the word.
    own_ids: Vec<Vec<Option<WordId>>>,
    has_counts: bool,
}

impl Union<'_> {
    fn unigrams(&self, words: usize) -> Piece {
        let mut piece = Piece::default();
        for word in (0..words as u32).map(WordId) {
            let view = |member: &Member, own: Option<WordId>| View {
                node: Unigram::node(member.model.unigrams(), own.unwrap_or(WordId::UNK)),
                is_own: own.is_some(),
            };
            piece.views.extend(
                self.members
                    .iter()
                    .zip(&self.own_ids)
                    .map(|(member, ids)| view(member, ids[word.index()])),
            );
            self.add_entry(&mut piece, word, 0, 0);
            piece.counts.extend(self.has_counts.then(|| self.members[0].model.unigram_count(word)));
        }
        piece
    }

    /// For the views that were added last.
    #[inline]
    fn add_entry(&self, piece: &mut Piece, word: WordId, parent: usize, suffix: usize) {
        let views = &piece.views[piece.views.len() - self.members.len()..];
        let terms = self.members.iter().zip(&self.own_ids).zip(views);
        let known = terms.filter(|((_, ids), _)| ids[word.index()].is_some());
        let sum = known.map(|((member, _), view)| member.weight * view.node.share.get()).sum();
        piece.entries.push(Entry {
            word,
            suffix: suffix as u32,
            probability: Factor::new(sum),
            backoff: views[0].node.backoff,
        });
        piece.parents.push(parent as u32);
    }

    /// Adds the continuations of one n-gram of the table's top level, whose views are `views`.
    fn continue_one(
        &self,
        table: &Table,
        views: &[View],
        parent: usize,
        words: &mut Vec<WordId>,
        piece: &mut Piece,
    ) {
        let (below, width) = (table.top(), self.members.len());
        let contexts = &views[parent * width..][..width];
        words.clear();
        for (member, context) in
            self.members.iter().zip(contexts).filter(|(_, context)| context.is_own)
        {
            let children = member.model.trie().children(context.node.block);
            words.extend(children.filter_map(|(_, word)| member.ids.get(word.index())));
        }
        words.sort_unstable();
        words.dedup();
        for &word in words.iter() {
            let suffix = if table.levels.len() == 1 {
                Some(word.index())
            } else {
                below.find(below.entries[parent].suffix as usize, word)
            };
            // Only a damaged model lacks the suffix.
            let Some(suffix) = suffix else { continue };
            for (index, (member, context)) in self.members.iter().zip(contexts).enumerate() {
                let (own, trie, block) =
                    (self.own_ids[index][word.index()], member.model.trie(), context.node.block);
                let slot = trie.find(block, own.unwrap_or(WordId::UNK));
                let node = slot.map_or(Node::ABSENT, |slot| trie.node(block, slot));
                let lower = views[suffix * width + index].node.share.get();
                let share = Factor::new(member.model.info().rule.apply(
                    node.share,
                    context.node.backoff,
                    lower,
                ));
                piece.views.push(View {
                    node: Node { share, ..node },
                    is_own: context.is_own && own.is_some(),
                });
                piece.counts.extend(
                    self.has_counts.then(|| slot.map_or(0, |slot| trie.count(block, slot))),
                );
            }
            self.add_entry(piece, word, parent, suffix);
        }
    }
}

impl Table {
    /// Its back-offs are those of the first member. With `has_counts`, that must be the only one.
    pub(super) fn of_union(
        members: &[Member],
        lexicon: LexiconBuf,
        has_counts: bool,
        job: &Job,
    ) -> Result<Self> {
        let words = lexicon.view().len();
        let own_ids = |member: &Member| {
            let mut own_ids = vec![None; words];
            (0..).zip(&member.ids).for_each(|(own, id)| own_ids[id.index()] = Some(WordId(own)));
            own_ids
        };
        let union = Union { members, own_ids: members.iter().map(own_ids).collect(), has_counts };
        let order = members.iter().map(|member| member.model.info().order).max().unwrap_or(1);
        let Piece { entries, counts, mut views, .. } = union.unigrams(words);
        let mut table = Self::new(lexicon, entries);
        table.levels[0].counts = counts;

        job.begin("listing", "n-grams", None);
        for length in 2..=order {
            let (mut level, mut next_views, parents) =
                (Level::default(), Vec::new(), table.top().entries.len());
            let work = |words: &mut Vec<WordId>, first: usize, emit: Emit<Piece>| {
                let mut piece = Piece::default();
                for parent in first..parents.min(first + PIECE) {
                    let later = views.iter().skip((parent + 8) * members.len()).zip(members);
                    later.for_each(|(view, member)| {
                        member.model.trie().prefetch_ranks(view.node.block)
                    });
                    union.continue_one(&table, &views, parent, words, &mut piece);
                }
                job.advance(piece.entries.len())?;
                emit(piece)
            };
            let keep = |piece: Piece| {
                level.counts.extend(piece.counts);
                next_views.extend(piece.views.into_iter().filter(|_| length < order));
                level.extend(&piece.entries, &piece.parents)
            };
            parallel::in_order(
                job.threads(),
                16 * job.threads(),
                (0..parents).step_by(PIECE),
                Vec::new,
                work,
                keep,
            )?;
            level.close(parents);
            table.levels.push(level);
            views = next_views;
        }
        Ok(table)
    }
}
