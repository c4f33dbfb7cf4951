//! No bytes may crash or hang a reader. Each target says whether its input was accepted.
//!
//! `python3 dev.py fuzz` searches for inputs that do. Keep each in `findings`, where the tests
//! replay it.

use std::io::Write;
use std::sync::LazyLock;

use ngramx::{
    Batch, Concept, Edges, Extras, FillOptions, Job, Model, Ngrams, Options, SampleOptions,
    Sampler, Smoothing, Tagging, Template, Tokenizer, WordId,
};
use tempfile::NamedTempFile;

const ARPA: &str = "\\data\\\nngram 1=5\nngram 2=3\nngram 3=1\n\n\\1-grams:\n-1\t<unk>\n-99\t<s>\t-0.3\n\
-0.7\t</s>\n-0.5\ta\t-0.2\n-0.6\tb\t0.1\n\n\\2-grams:\n-0.2\t<s> a\t-0.1\n-0.3\ta b\t-0.1\n-0.4\tb </s>\n\n\
\\3-grams:\n-0.1\t<s> a b\n\n\\end\\\n";
const PATTERNS: [&str; 7] =
    ["[a * c]", "… * b ...", "* a|zz *{0,2}", "a* \\* *b", "*:N,x|@one", ":@0 * :N", "Ёж * <s>"];

fn job() -> Job {
    Job::new(Some(1), Some(1 << 30), None).expect("the options are valid")
}

fn small_model(options: Options, templates: &[Template]) -> Model {
    let words = ["a", "b", "c", "ab", "ёж", "d", "e", "f", "g", "h", "i", "j"];
    let query =
        |n: usize| ([0, n % 12, n * n % 7].map(|at| words[at]).join(" "), 1 << (n % 14 * 3));
    let listed = Some(vec![("a".into(), vec!["N,x".into(), "V".into()])]);
    let extras = Extras {
        templates: templates.into(),
        tagging: Tagging { listed, language: None },
        concepts: vec![("one".into(), Concept::Words(vec!["b".into()]))],
    };
    let log = Batch::from_iter((0..40).map(query));
    ngramx::train_with(vec![log.into()], &options, &extras, None, &job()).expect("the log is valid")
}

static MODELS: LazyLock<[Model; 4]> = LazyLock::new(|| {
    let with =
        |order, tokenizer| Options { order, tokenizer: Some(tokenizer), ..Options::default() };
    [
        small_model(with(3, Tokenizer::Query), &[]),
        small_model(with(2, Tokenizer::Verbatim), &Template::ALL),
        small_model(with(4, Tokenizer::Chars), &[]),
        small_model(
            Options { smoothing: Smoothing::StupidBackoff, ..with(2, Tokenizer::Words) },
            &[],
        ),
    ]
});

fn file_of(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().expect("there is a temporary folder");
    file.write_all(bytes).expect("there is room");
    file
}

fn fill(model: &Model, pattern: &str, probabilities: bool) -> bool {
    let options = FillOptions { probabilities, beam: Some(4), ..3.into() };
    let Ok(fills) = model.fill(pattern, options) else { return false };
    for fill in (0..fills.len()).map(|rank| fills.get(model, rank)) {
        _ = (fill.word(), fill.text(), fill.evidence(), fill.count(), fill.is_attested());
    }
    true
}

/// Errors are allowed, since the model may be nonsense.
fn ask_everything(model: &Model) {
    for text in ["a b c", "zz a"] {
        _ = (model.explain(text, Edges::BOTH), model.count(text), model.reorder(text, 2));
        _ = (model.predict(text, 2, true), model.complete(text, 2, Some(3)));
        _ = model.distribution(text, false, &mut vec![0.0; model.vocabulary_size()]);
    }
    for (index, pattern) in PATTERNS.iter().enumerate() {
        fill(model, pattern, index < 2);
    }
    _ = Sampler::new(model, "a", SampleOptions { seed: 1, temperature: 1.0, max_words: 3 })
        .map(|mut it| it.query());
    _ = Ngrams::new(model, model.info().order).map(Iterator::count);
    _ = (model.classes(2), model.tags(WordId(3)));
}

pub fn arpa(bytes: &[u8]) -> bool {
    Model::from_arpa(file_of(bytes).path(), None, None, &job()).inspect(ask_everything).is_ok()
}

/// The directory is given its checksum, so that changes to it are reached too.
pub fn model(bytes: &[u8]) -> bool {
    let mut bytes = bytes.to_vec();
    if let Some((sealed, checksum)) = bytes.split_last_chunk_mut::<8>()
        && let Some(&len) = sealed.last_chunk()
        && let Some(start) =
            sealed.len().checked_sub((u64::from_le_bytes(len) as usize).saturating_add(16))
    {
        *checksum = twox_hash::XxHash3_64::oneshot(&sealed[start..]).to_le_bytes();
    }
    Model::load(file_of(&bytes).path(), true, &job()).inspect(ask_everything).is_ok()
}

pub fn pattern(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let escaped = format!("{} *", ngramx::escape(&text));
    assert!(fill(&MODELS[0], &escaped, false), "escaped text is never syntax");
    MODELS.iter().filter(|model| fill(model, &text, false)).count() > 0
}

pub type Target = (&'static str, fn(&[u8]) -> bool, Vec<Vec<u8>>);

/// Each with its name and some valid inputs.
pub fn targets() -> [Target; 3] {
    let imported = Model::from_arpa(file_of(ARPA.as_bytes()).path(), None, None, &job());
    let models = MODELS.iter().chain(&imported).map(|model| model.as_bytes().into());
    [
        ("arpa", arpa, vec![ARPA.into()]),
        ("model", model, models.collect()),
        ("pattern", pattern, PATTERNS.map(Into::into).into()),
    ]
}

#[cfg(test)]
mod tests {
    #[test]
    fn seeds_their_mutations_and_past_findings_do_no_harm() {
        let mut random = fastrand::Rng::with_seed(1);
        for (name, target, seeds) in super::targets() {
            for seed in seeds {
                assert!(target(&seed), "{name} refuses a seed");
                for _ in 0..100 {
                    let mut bytes = seed.clone();
                    bytes[random.usize(..seed.len())] ^= 1 << random.u8(..8);
                    target(&bytes);
                }
            }
            let findings =
                std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/findings")).unwrap();
            for entry in findings.map(Result::unwrap) {
                if entry.file_name().to_string_lossy().starts_with(name) {
                    target(&std::fs::read(entry.path()).unwrap());
                }
            }
        }
    }
}
