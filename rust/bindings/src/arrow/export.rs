//! Offers record batches to any library that reads Arrow.

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchIterator};
use arrow_schema::{ArrowError, Field, Schema, SchemaRef};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::import::STREAM;
use crate::convert::raise;

type Batches = Box<dyn Iterator<Item = ngramx::Result<Vec<ArrayRef>>> + Send>;

/// A table for `pyarrow.table`, `polars.DataFrame` or DuckDB to read.
#[pyclass(frozen, module = "ngramx._native")]
pub struct ArrowStream {
    schema: SchemaRef,
    start: Box<dyn Fn() -> ngramx::Result<Batches> + Send + Sync>,
}

impl ArrowStream {
    /// `start` gives the batches, each as one array for each field. It is called for every
    /// reader, since DuckDB opens a stream once for its schema and again for its rows. The
    /// batches may be drawn on any thread, without the GIL.
    pub fn new<I>(
        fields: Vec<Field>,
        start: impl Fn() -> ngramx::Result<I> + Send + Sync + 'static,
    ) -> Self
    where
        I: Iterator<Item = ngramx::Result<Vec<ArrayRef>>> + Send + 'static,
    {
        let start = Box::new(move || Ok(Box::new(start()?) as Batches));
        Self { schema: Schema::new(fields).into(), start }
    }
}

#[pymethods]
impl ArrowStream {
    /// The interface lets a producer keep its own schema, and the reader then casts.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let (_, schema) = (requested_schema, self.schema.clone());
        // The message becomes a C string, and may quote a text that holds a NUL.
        let fail = |error: ngramx::Error| {
            ArrowError::ExternalError(error.to_string().replace('\0', "\\0").into())
        };
        let batches = (self.start)()
            .map_err(raise)?
            .map(move |arrays| RecordBatch::try_new(schema.clone(), arrays.map_err(fail)?));
        let reader = RecordBatchIterator::new(batches, self.schema.clone());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), STREAM)
    }
}
