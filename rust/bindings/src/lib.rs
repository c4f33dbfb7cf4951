//! The `ngramx._native` module: glue between Python and the engine, and nothing else.
//!
//! `python/ngramx/_native.pyi` lists what it offers.

mod analysis;
mod arrow;
mod batch;
mod convert;
mod counts;
mod distributed;
mod evaluation;
mod extras;
mod fill;
mod grammar;
mod kenlm;
mod making;
mod model;
mod output;
mod pipe;
mod scores;
mod series;
mod similarity;
mod task;
mod text;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: ngramx::Allocator = ngramx::Allocator;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::arrow::{ArrowInput, ArrowStream, Part, TableReader, export_ngrams};
    #[pymodule_export]
    use crate::counts::{Counts, Rows, count, is_counts_file, load_counts};
    #[pymodule_export]
    use crate::distributed::{Plan, add_surveys, assemble, make_plan, run_step};
    #[pymodule_export]
    use crate::evaluation::evaluate;
    #[pymodule_export]
    use crate::extras::induce_classes;
    #[pymodule_export]
    use crate::fill::{Fill, escape};
    #[pymodule_export]
    use crate::kenlm::{FullScoreReturn, Scorer, State};
    #[pymodule_export]
    use crate::making::{
        fit_weights, load, load_arpa, load_bytes, load_lazily, may_be_arpa, mix, plain, prune,
        train, with_concepts,
    };
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::output::{check_output, write_file};
    #[pymodule_export]
    use crate::pipe::Pipe;
    #[pymodule_export]
    use crate::series::{Ngrams, Samples};
    #[pymodule_export]
    use crate::task::{Job, Settings, Task};
    #[pymodule_export]
    use crate::text::{copy_text, count_in, first_lines, may_be_total, parser_memory, temp_dir};
    #[pymodule_export]
    use crate::{
        analysis::module as analysis, grammar::module as grammar, similarity::module as similarity,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const QUERIES: i64 = ngramx::distributed::QUERIES;
}
