//! The `_native.analysis` module.

use pyo3::prelude::*;

#[pymodule(submodule, name = "analysis")]
pub mod module {}
