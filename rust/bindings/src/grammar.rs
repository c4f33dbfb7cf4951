//! The `_native.grammar` module. Summaries cross as JSON.

use pyo3::prelude::*;

#[pymodule(submodule, name = "grammar")]
pub mod module {
    use std::collections::BTreeMap;
    use std::sync::Arc;

    use ngramx::grammar::{self as engine, Branch, InduceOptions, Rule};
    use pyo3::prelude::*;

    use crate::convert::{raise, string, to_json};
    use crate::counts::Counts;
    use crate::task::{Job, Task};

    #[pyclass(frozen)]
    struct Grammar(Arc<engine::Grammar>);

    /// A left side, the nonterminals on the right or else a terminal, and a count.
    type RuleRow = (Option<usize>, Vec<usize>, Option<usize>, i64);
    /// A nonterminal, its number of subtrees, and its word if it has none.
    type BranchRow = (usize, usize, String);

    #[pymethods]
    impl Grammar {
        fn summary(&self) -> String {
            to_json(&self.0.summary)
        }

        fn words(&self) -> Vec<String> {
            self.0.words.clone()
        }

        fn rules(&self) -> Vec<RuleRow> {
            let row = |&(Rule(left, first, second), count): &(Rule, i64)| {
                let labels = first.as_label().into_iter().chain(second.as_label()).collect();
                (left.as_label(), labels, first.as_terminal(), count)
            };
            self.0.rules.iter().map(row).collect()
        }

        fn parse(&self, py: Python, text: &Bound<PyAny>) -> PyResult<Option<Vec<BranchRow>>> {
            let text = string(text)?;
            let row = |branch| match branch {
                Branch::Word(label, word) => (label, 0, word),
                Branch::Phrase(label, subtrees) => (label, subtrees, String::new()),
            };
            let tree = py.detach(|| self.0.parse(text)).map_err(raise)?;
            Ok(tree.map(|tree| tree.into_iter().map(row).collect()))
        }

        fn coverage(&self, counts: &Counts, job: &Job) -> PyResult<Task> {
            let (grammar, counts) = (self.0.clone(), counts.0.clone());
            Task::spawn(job, move |job, _| Ok(to_json(&grammar.coverage(&counts, job)?)))
        }
    }

    #[pyfunction]
    fn induce(
        counts: &Counts,
        classes: Option<Vec<Vec<String>>>,
        sample: usize,
        seed: u64,
        seconds: f64,
        job: &Job,
    ) -> PyResult<Task> {
        let (counts, options) =
            (counts.0.clone(), InduceOptions { classes, sample, seed, seconds });
        Task::spawn(job, move |job, _| {
            Ok(Grammar(Arc::new(engine::induce(&counts, &options, job)?)))
        })
    }

    #[pyfunction]
    fn frame_classes(
        words: Vec<BTreeMap<u32, u64>>,
        seed: u64,
        seconds: f64,
        job: &Job,
    ) -> PyResult<Task> {
        Task::spawn(job, move |job, _| {
            Ok(to_json(&engine::frame_classes(&words, seed, seconds, job)?))
        })
    }
}
