//! Trains a model that has more than n-grams.

use std::path::Path;
use std::sync::Arc;

use crate::count::choose_tokenizer;
use crate::labels::write_concepts;
use crate::source::nothing_in;
use crate::store::{Kind, Writer};
use crate::{
    Batch, Concept, Job, Model, Options, Result, Source, Tagging, Template, general, train,
};

/// What to add to a model's n-grams. The default is nothing.
#[derive(Default)]
pub struct Extras {
    /// What to generalise by.
    pub templates: Vec<Template>,
    /// Tags for patterns to name, and for [`Template::Tags`].
    pub tagging: Tagging,
    /// Named classes for patterns.
    pub concepts: Vec<(String, Concept)>,
}

impl Extras {
    /// A mistake should show now, not after hours of counting.
    fn check(&self, options: &Options, job: &Job) -> Result<()> {
        self.tagging.check()?;
        if !self.templates.is_empty() {
            general::check(options, job)?;
        }
        if !self.concepts.is_empty() {
            let trial = train(vec![Batch::from_iter([("x", 1)]).into()], options, None, job)?;
            trial.with_concepts(&self.concepts, None, job)?;
        }
        Ok(())
    }
}

/// As [`train`], whose n-grams the model has unchanged.
///
/// With templates, the file also depends on a memory budget that is too small for the usual sample.
pub fn train_with(
    mut sources: Vec<Source>,
    options: &Options,
    extras: &Extras,
    output: Option<&Path>,
    job: &Job,
) -> Result<Model> {
    let Extras { templates, tagging, concepts } = extras;
    if templates.is_empty() && tagging.is_empty() && concepts.is_empty() {
        return train(sources, options, output, job);
    }
    let tokenizer = Some(choose_tokenizer(options.tokenizer, &sources)?);
    let options = &Options { tokenizer, ..options.checked()? };
    extras.check(options, job)?;
    let mut writer = Writer::create(Kind::Model, output, job)?;

    // Generalising reads the queries several times, and a source can be read once.
    let mut counts = None;
    if !templates.is_empty() {
        let empty = nothing_in(&sources, "train on");
        let counted = counts.insert(Arc::new(crate::count(sources, tokenizer, None, job)?));
        if counted.info().queries == 0 {
            return Err(empty);
        }
        sources = vec![Source::Counts(counted.clone())];
    }
    let model = train(sources, options, None, job)?;
    let mut info = model.info().clone();
    model.copy_sections(&[], &mut writer, job)?;
    info.labels.concepts = write_concepts(&model, concepts, &mut writer, job)?;
    let tags = (!tagging.is_empty())
        .then(|| tagging.write(&model, &mut info.labels, &mut writer, job))
        .transpose()?;
    if let Some(counts) = counts {
        info.generalization = Some(general::learn(
            &model,
            counts,
            options,
            templates,
            tags.as_deref(),
            &mut writer,
            job,
        )?);
    }
    Model::new(writer.finish(&info)?)
}
