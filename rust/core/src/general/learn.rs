//! Learns the templates twice: without a slice of the queries, to fit weights to that slice, and
//! then from them all.

use std::sync::Arc;

use bytemuck::Zeroable;
use rustc_hash::FxHashMap;

use super::cluster::{Graph, cluster};
use super::features::Features;
use super::fit::Evidence;
use super::layer::{self, RARE};
use super::mixture::Mixture;
use super::network::Ranker;
use super::pairs::{self, Reach};
use super::pool::SHORTLIST;
use super::sample::{FOLDS, Index, Log, Split};
use super::topics::{self, Vectors};
use super::{General, Generalization, Role, Template, WEIGHTS, Weights};
use crate::store::{Kind, Writer};
use crate::{
    Counts, Error, Job, Model, Options, Result, Smoothing, Source, Tokenizer, WordId, parallel,
};

const MIN_MEMORY: usize = 256_000_000;
/// The most tokens that templates are learnt from. Counts in `f32` stay exact up to 2^24.
const MAX_SAMPLE: usize = 4_000_000;
/// What the vectors may take for each token, and what they and the sample, its index and its graph do.
const VECTOR_BYTES: usize = 32;
const SAMPLE_BYTES: usize = VECTOR_BYTES + 28;
/// About what the templates take in the file for each token.
const TEMPLATE_BYTES: f64 = 80.0;
/// The most words that weights are fitted to.
const MAX_TRIALS: usize = 90_000;
/// What the examples take for each word, at most.
const TRIAL_BYTES: usize = SHORTLIST * size_of::<Features>() / 2;
/// The shares of the budget for the sample, the examples and the model that is tried.
const SHARES: [usize; 3] = [20, 28, 35];
/// With less, the ranker would fall behind the n-grams on the queries that they hold.
const MIN_SEEN: f64 = 0.12;
const CLASS_ORDER: usize = 4;
/// The commonest words are their own tags, as they are mostly function words.
const OWN_TAGS: usize = 200;

/// Refuses what cannot be generalised, before anything is read.
pub fn check(options: &Options, job: &Job) -> Result<()> {
    let cause = if matches!(options.smoothing, Smoothing::StupidBackoff | Smoothing::Mle) {
        "generalize needs a probability for every word: use kneser-ney or witten-bell smoothing"
            .into()
    } else if job.memory() < MIN_MEMORY {
        format!(
            "generalize needs at least {}MB of memory, not {} bytes",
            MIN_MEMORY / 1_000_000,
            job.memory()
        )
    } else {
        return Ok(());
    };
    Err(Error::Option(cause))
}

fn sample_tokens(job: &Job) -> usize {
    (job.memory() / 100 * SHARES[0] / SAMPLE_BYTES).min(MAX_SAMPLE)
}

/// Induces the classes of level 0, 1 or 2, from coarse to fine, and learns nothing else. The
/// commonest words and classes come first. A small source has no coarse levels.
pub fn induce_classes(counts: Arc<Counts>, level: usize, job: &Job) -> Result<Vec<Vec<String>>> {
    let options = Options { order: 1, weights: crate::Weights::Once, ..Options::default() };
    let model = crate::train(vec![Source::Counts(counts.clone())], &options, None, job)?;
    let log = Log::new(counts, options.weights, job)?;
    let sample = log.sample(&model, sample_tokens(job) as f64 / log.tokens(), None)?;
    let graph = Graph::new(&Index::new(sample, model.vocabulary_size(), job)?);
    let found = Role::of_level(level).map(|role| cluster(&graph, role, job)).transpose()?.flatten();
    let (mut places, mut classes) = (FxHashMap::default(), Vec::new());
    for (&word, class) in graph.words.iter().zip(found.unwrap_or_default()) {
        let place = *places.entry(class).or_insert_with(|| {
            classes.push(Vec::new());
            classes.len() - 1
        });
        classes[place].push(model.word(word).into());
    }
    Ok(classes)
}

struct Learner<'a> {
    log: Log<'a>,
    options: &'a Options,
    templates: &'a [Template],
    /// The model that the tags are numbered by.
    whole: &'a Model,
    tags: Option<&'a [Option<u32>]>,
    sample_tokens: usize,
    job: &'a Job,
}

/// What was written.
#[derive(Default)]
struct Learnt {
    roles: Vec<Role>,
    templates: Vec<Template>,
    queries: u64,
}

impl Learner<'_> {
    /// The class of each word in this role, unless the sample cannot support it.
    fn classes(
        &self,
        role: Role,
        model: &Model,
        index: &Index,
        graph: &Graph,
    ) -> Result<Option<Vec<u32>>> {
        let mut classes = vec![RARE; model.vocabulary_size()];
        let words = || index.words().filter(|word| !word.is_marker());
        match (role, self.tags) {
            (Role::Phrases, _) if self.log.is_cut_off => {
                words().for_each(|word| classes[word.index()] = word.0)
            }
            (Role::Tags, Some(tags)) => {
                for word in words() {
                    let tag = tags[self.whole.id_of(model.lexicon().word(word)).index()];
                    classes[word.index()] = tag.map_or(RARE, |tag| OWN_TAGS as u32 + tag);
                }
                let common = graph.words.iter().take(OWN_TAGS.min(graph.words.len() / 20));
                (0..).zip(common).for_each(|(class, word)| classes[word.index()] = class);
            }
            (Role::Phrases | Role::Tags, _) => return Ok(None),
            _ => {
                let Some(found) = cluster(graph, role, self.job)? else { return Ok(None) };
                for (word, class) in graph.words.iter().zip(found) {
                    classes[word.index()] = class.into();
                }
            }
        }
        Ok(Some(classes))
    }

    /// Writes the layers and the pairs of the queries to train on, by the ids of `model`.
    fn write_templates(
        &self,
        model: &Model,
        split: Option<Split>,
        writer: &mut Writer,
    ) -> Result<Learnt> {
        let Self { options, job, .. } = *self;
        // A smaller trial keeps the templates as strong beside the n-grams as they will be.
        let share = (self.sample_tokens as f64 / self.log.tokens()).min(1.0)
            * split.map_or(1.0, |it| it.share);
        let index = Index::new(
            self.log.sample(model, share, split.map(|it| it.fold))?,
            model.vocabulary_size(),
            job,
        )?;
        let mut learnt = Learnt { queries: index.count(WordId::EOS) as u64, ..Learnt::default() };
        // What pruning hides in the n-grams must not show in a template. Every class keeps its place.
        let threshold = options.prune.iter().flatten().copied().max().unwrap_or(0);
        let graph = Graph::new(&index);
        let wanted =
            |template: Template| self.templates.contains(&template) && index.count(WordId::EOS) > 0;
        let common = &graph.words
            [..graph.words.len().min(self.sample_tokens * VECTOR_BYTES / topics::WORD_BYTES)];
        let vectors =
            || wanted(Template::Topics).then(|| Vectors::learn(&index, common, job)).transpose();
        // Vectors take one thread, and about as long as all the rest.
        let (vectors, rest) = parallel::both(job.threads(), vectors, || {
            for role in Role::ALL.into_iter().filter(|role| wanted(role.template())) {
                let Some(classes) = self.classes(role, model, &index, &graph)? else { continue };
                let order = if role == Role::Phrases { options.order.max(2) } else { CLASS_ORDER };
                let options = Options {
                    order,
                    tokenizer: Some(Tokenizer::Verbatim),
                    prune: Some(vec![0, threshold]),
                    ..Options::default()
                };
                if layer::write(role, classes, &index, options, writer, job)? {
                    learnt.roles.push(role);
                    learnt.templates.push(role.template());
                }
            }
            Reach::ALL.into_iter().filter(|reach| wanted(reach.template())).try_for_each(|reach| {
                learnt.templates.push(reach.template());
                pairs::write(reach, &index, threshold, writer, job)
            })
        });
        if let Some(vectors) = rest.and(vectors)? {
            vectors.write(writer)?;
            learnt.templates.push(Template::Topics);
        }
        learnt.templates.sort_unstable();
        learnt.templates.dedup();
        Ok(learnt)
    }

    /// A model that has not seen the queries of the fold. `None` if there are no others.
    fn model_without(&self, split: Split) -> Result<Option<Model>> {
        let options = Options { tokenizer: Some(Tokenizer::Verbatim), ..self.options.clone() };
        let mut model = match crate::estimate::train(
            vec![self.log.without(split)?],
            &options,
            None,
            self.job,
        ) {
            Err(Error::Input(_)) => return Ok(None),
            trained => trained?,
        };
        let mut writer = Writer::create(Kind::Model, None, self.job)?;
        self.write_templates(&model, Some(split), &mut writer)?;
        writer.section(WEIGHTS, &[Weights::zeroed()])?;
        let templates = writer.finish(&())?;
        model.general = Some(General::open(&templates)?);
        Ok(Some(model))
    }
}

/// Writes the templates of `counts`, whose n-grams are `model`, and the weights that combine them.
pub fn learn(
    model: &Model,
    counts: Arc<Counts>,
    options: &Options,
    templates: &[Template],
    tags: Option<&[Option<u32>]>,
    writer: &mut Writer,
    job: &Job,
) -> Result<Generalization> {
    let [_, for_trials, for_pages] = SHARES.map(|share| job.memory() / 100 * share);
    let sample_tokens = sample_tokens(job);
    let trial_words = (for_trials / TRIAL_BYTES).min(MAX_TRIALS);
    job.reserve(sample_tokens * SAMPLE_BYTES + trial_words * TRIAL_BYTES);
    let log = Log::new(counts, options.weights, job)?;
    // Mapped pages count against the budget, and trying a model touches most of them.
    let bytes = model.bytes() as f64 + TEMPLATE_BYTES * log.tokens().min(sample_tokens as f64);
    let share = (for_pages as f64 / bytes).min(1.0);
    let learner = Learner { log, options, templates, whole: model, tags, sample_tokens, job };

    // The ranker must see enough of both kinds of query, however rare one will be.
    let new_share = learner.log.new_share;
    let seen_share = (1.4 * (1.0 - new_share)).clamp(MIN_SEEN, 0.7);
    let token_weights =
        [(1.0 - new_share) / seen_share, new_share / (1.0 - seen_share)].map(|it| it as f32);
    let (mut evidence, mut left) = (Evidence::default(), trial_words);
    for fold in 0..FOLDS {
        let split = Split { fold, share };
        let Some(model) = learner.model_without(split)? else { continue };
        let trials = learner.log.trials(&model, left, split, seen_share)?;
        evidence.gather(&model, &trials, token_weights, job)?;
        left = left.saturating_sub(trials.iter().map(|it| it.copies * (it.line.len() - 2)).sum());
        if left < trial_words / 2 {
            break;
        }
    }
    let ranker = Ranker::fit(&evidence.examples, job)?;
    drop(evidence.examples);

    let Learnt { roles, templates, queries } = learner.write_templates(model, None, writer)?;
    writer
        .section(WEIGHTS, &[Weights { mixture: Mixture::fit(&evidence.tokens, &roles), ranker }])?;
    job.reserve(0);
    Ok(Generalization {
        templates,
        sample_queries: queries,
        new_share,
        fitted_gaps: evidence.gaps as u64,
    })
}
