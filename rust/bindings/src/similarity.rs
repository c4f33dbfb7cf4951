//! The `_native.similarity` module.

use pyo3::prelude::*;

#[pymodule(submodule, name = "similarity")]
pub mod module {}
