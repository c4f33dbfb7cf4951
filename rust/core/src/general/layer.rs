//! An n-gram model over classes (Brown and others, 1992): a word's probability is that of its
//! class after the classes before it, times its share of that class.

use std::fmt::Write;
use std::sync::OnceLock;

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashSet;

use super::Template;
use super::sample::{Index, lines};
use crate::store::{Container, Mapped, Writer};
use crate::text::UNK;
use crate::{Batch, Job, Model, Options, Result, Source, WordId};

/// The class of every word that has no other, and of unknown words.
pub const RARE: u32 = u32::MAX;
/// What a word that is not in the sample counts as.
const UNSEEN: f64 = 0.5;
const BATCH_TOKENS: usize = 1 << 14;

/// What a layer's classes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Coarse,
    Middle,
    Fine,
    Tags,
    /// Each word is its own class.
    Phrases,
}

impl Role {
    pub const ALL: [Self; 5] = [Self::Coarse, Self::Middle, Self::Fine, Self::Tags, Self::Phrases];

    /// Of the induced classes, from coarse to fine.
    pub fn of_level(level: usize) -> Option<Self> {
        Self::ALL[..3].get(level).copied()
    }

    pub fn template(self) -> Template {
        match self {
            Self::Tags => Template::Tags,
            Self::Phrases => Template::Phrases,
            _ => Template::Classes,
        }
    }

    fn section(self, part: &str) -> String {
        let name = ["coarse", "middle", "fine", "tags", "phrases"][self as usize];
        format!("general.{name}.{part}")
    }
}

/// A word's place in a layer.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Member {
    /// A word of the layer's own model.
    pub class: WordId,
    pub share: f32,
}

impl Member {
    /// Its part of its class's entry.
    #[inline(always)]
    pub fn part_of(self, classes: &[f64]) -> f64 {
        classes.get(self.class.index()).map_or(0.0, |class| class * f64::from(self.share))
    }
}

pub struct Layer {
    pub role: Role,
    pub model: Model,
    pub members: Mapped<Member>,
    classes: OnceLock<Vec<Vec<(WordId, f32)>>>,
}

impl Layer {
    pub fn open(container: &Container, role: Role) -> Option<Result<Self>> {
        let open = || {
            let model = Model::of_ngrams(container.nested(&role.section("model"))?)?;
            let members = container.mapped(&role.section("members"))?;
            Ok(Self { role, model, members, classes: OnceLock::new() })
        };
        container.has(&role.section("model")).then(open)
    }

    #[inline(always)]
    pub fn member(&self, word: WordId) -> Member {
        *self.members.get(word.index()).unwrap_or(&Member { class: WordId::NOTHING, share: 0.0 })
    }

    /// By class, its words by falling share, each with the sum of the shares so far. The first call makes them.
    pub fn classes(&self) -> &[Vec<(WordId, f32)>] {
        self.classes.get_or_init(|| {
            let mut classes = vec![(0.0, Vec::new()); self.model.vocabulary_size()];
            let mut members = Vec::from_iter((0..).map(WordId).zip(self.members.iter()));
            members.sort_by(|a, b| b.1.share.total_cmp(&a.1.share));
            for (word, member) in members {
                if let Some((sum, words)) = classes.get_mut(member.class.index()) {
                    *sum += f64::from(member.share);
                    words.push((word, *sum as f32));
                }
            }
            classes.into_iter().map(|(_, words)| words).collect()
        })
    }
}

fn spell(class: u32, text: &mut String) {
    let written = if class == RARE { text.write_str(UNK) } else { write!(text, "{class}") };
    written.expect("a string takes any text");
}

/// Trains a layer whose classes are numbered by word, and writes it, unless no word has a class.
pub fn write(
    role: Role,
    mut classes: Vec<u32>,
    index: &Index,
    options: Options,
    writer: &mut Writer,
    job: &Job,
) -> Result<bool> {
    // Alone in its class, `<unk>` would outscore rare words. So the rarest hundredth always joins it.
    let common = classes.len() - classes.len().div_ceil(100);
    classes[common..].fill(RARE);
    // A word that the model has cut must not lend its uses to `<unk>`. Each use gets a name of its
    // own, which is rarer than any class, and so is cut here too.
    let used =
        index.words().filter(|&word| index.count(word) > 0).map(|word| classes[word.index()]);
    let max_vocab = used.filter(|&class| class != RARE).collect::<FxHashSet<_>>().len();
    if max_vocab == 0 {
        return Ok(false);
    }
    let options = &Options { max_vocab: Some(max_vocab), ..options };
    let (corpus, numbers) = (index.corpus.clone(), classes.clone());
    let (mut done, mut text) = (0, String::new());
    let batches = std::iter::from_fn(move || {
        let (mut batch, start) = (Batch::default(), done);
        for line in lines(&corpus.tokens[done..]) {
            text.clear();
            for (place, &word) in (done..).zip(&line[1..line.len() - 1]) {
                match word {
                    WordId::UNK => write!(text, "~{place}").expect("a string takes any text"),
                    _ => spell(numbers[word.index()], &mut text),
                }
                text.push(' ');
            }
            batch.push(&text, 1);
            done += line.len();
            if done - start >= BATCH_TOKENS {
                break;
            }
        }
        (!batch.is_empty()).then_some(Ok(batch))
    });
    let model =
        crate::estimate::train(vec![Source::Batches(Box::new(batches))], options, None, job)?;

    let (mut name, mut totals) = (String::new(), vec![0.0; model.vocabulary_size()]);
    let count = |word: WordId| {
        if word == WordId::UNK { UNSEEN } else { (index.count(word) as f64).max(UNSEEN) }
    };
    let member = |word: WordId| {
        name.clear();
        spell(classes[word.index()], &mut name);
        let class = if word.is_marker() { word } else { model.id_of(name.as_bytes()) };
        totals[class.index()] += count(word);
        Member { class, share: 0.0 }
    };
    let mut members = Vec::from_iter(index.words().map(member));
    for (word, member) in index.words().zip(&mut members) {
        member.share = (count(word) / totals[member.class.index()]) as f32;
    }
    model.nest(&role.section("model"), writer)?;
    writer.section(&role.section("members"), &members)?;
    Ok(true)
}
