//! The `_native.grammar` module.

use pyo3::prelude::*;

#[pymodule(submodule, name = "grammar")]
pub mod module {}
