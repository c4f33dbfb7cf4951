//! Takes a column or a table from any library that offers Arrow.

use std::ffi::CStr;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::{Array, ArrayReader, ArrayRef, StructArray, make_array};
use arrow_schema::{ArrowError, DataType};
use ngramx::Batch;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::cells::{self, Getter, Texts};
use crate::convert::{InputError, bad_item};

pub const STREAM: &CStr = c"arrow_array_stream";

type Arrays = Box<dyn Iterator<Item = Result<ArrayRef, ArrowError>> + Send>;

fn unreadable(error: ArrowError) -> PyErr {
    let message = error.to_string();
    let cause = message.split_once("Producer error: ").map_or(&*message, |(_, cause)| cause);
    InputError::new_err(format!("the data cannot be read: {cause}"))
}

/// A column or a table that has been opened, to be read once.
#[pyclass(frozen)]
pub struct ArrowInput {
    kind: DataType,
    arrays: Mutex<Option<Arrays>>,
}

#[pymethods]
impl ArrowInput {
    #[new]
    fn new(data: &Bound<PyAny>) -> PyResult<Self> {
        let (kind, arrays): (_, Arrays) = if data.hasattr("__arrow_c_stream__")? {
            let capsule = data.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
            let stream = capsule.pointer_checked(Some(STREAM))?.cast().as_ptr();
            // SAFETY: a capsule of this name holds a stream, which its reader may move out.
            let reader = unsafe { ArrayStreamReader::from_raw(stream) }.map_err(unreadable)?;
            (reader.field().data_type().clone(), Box::new(reader))
        } else {
            let (schema, array): (Bound<PyCapsule>, Bound<PyCapsule>) =
                data.call_method0("__arrow_c_array__")?.extract()?;
            let schema = schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
            let array = array.pointer_checked(Some(c"arrow_array"))?.cast().as_ptr();
            // SAFETY: capsules of these names hold an array and its schema, and are still alive.
            let array = unsafe { from_ffi(FFI_ArrowArray::from_raw(array), schema.as_ref()) };
            let array = make_array(array.map_err(unreadable)?);
            (array.data_type().clone(), Box::new([Ok(array)].into_iter()))
        };
        Ok(Self { kind, arrays: Mutex::new(Some(arrays)) })
    }

    /// Each column's name, and whether it holds text. A lone column has no name.
    fn columns(&self) -> Vec<(String, bool)> {
        let DataType::Struct(fields) = &self.kind else {
            return vec![(String::new(), cells::is_text(&self.kind))];
        };
        fields.iter().map(|it| (it.name().clone(), cells::is_text(it.data_type()))).collect()
    }
}

/// A place in an input: the rows of one chunk that are still to be read.
pub struct Cursor {
    arrays: Arrays,
    chunk: Option<ArrayRef>,
    pub rows: Range<usize>,
    /// In the chunks before this one.
    pub rows_before: usize,
}

impl Cursor {
    pub fn new(input: &ArrowInput) -> PyResult<Self> {
        let arrays = input.arrays.lock().unwrap_or_else(PoisonError::into_inner).take();
        let arrays = arrays.ok_or_else(|| InputError::new_err("the data was read already"))?;
        Ok(Self::over(arrays))
    }

    fn over(arrays: Arrays) -> Self {
        Self { arrays, chunk: None, rows: 0..0, rows_before: 0 }
    }

    /// Moves on to a chunk that has rows left. False at the end.
    pub fn advance(&mut self, py: Python) -> PyResult<bool> {
        while self.rows.is_empty() {
            self.chunk = None;
            // The producer's own threads may need the GIL.
            let next = py.detach(|| self.arrays.next());
            py.check_signals()?;
            let Some(chunk) = next.transpose().map_err(unreadable)? else { return Ok(false) };
            self.rows_before += self.rows.end;
            (self.rows, self.chunk) = (0..chunk.len(), Some(chunk));
        }
        Ok(true)
    }

    /// One of the chunk's columns, and the chunk itself if some of its whole rows are null.
    fn array(&self, index: usize) -> (&dyn Array, Option<&StructArray>) {
        let chunk = self.chunk.as_ref().expect("`advance` found a chunk");
        let table = chunk.as_struct_opt();
        (table.map_or(chunk, |it| it.column(index)), table.filter(|it| it.null_count() > 0))
    }

    /// The cells of one of the chunk's columns, if `read` takes its type.
    pub fn column<'a, T: 'a>(
        &'a self,
        index: usize,
        read: impl Fn(&'a dyn Array) -> Option<Getter<'a, T>>,
    ) -> Result<Getter<'a, T>, &'a DataType> {
        let (column, with_nulls) = self.array(index);
        let cells = read(column).ok_or(column.data_type())?;
        Ok(match with_nulls {
            Some(rows) => Box::new(move |row| rows.is_valid(row).then(|| cells(row)).flatten()),
            None => cells,
        })
    }

    pub fn texts(&self, index: usize) -> PyResult<Getter<'_, &[u8]>> {
        self.column(index, cells::texts).map_err(|kind| {
            InputError::new_err(format!("expected a column of strings, found one of {kind}"))
        })
    }
}

/// The texts of a batch call.
pub struct TextColumn(Cursor, Texts);

impl TextColumn {
    /// `None` unless `data` offers Arrow.
    pub fn open(data: &Bound<PyAny>) -> PyResult<Option<Self>> {
        if !data.hasattr("__arrow_c_stream__")? && !data.hasattr("__arrow_c_array__")? {
            return Ok(None);
        }
        let input = ArrowInput::new(data)?;
        let names: Vec<_> = input.columns().into_iter().map(|(name, _)| name).collect();
        if names.len() != 1 {
            return Err(InputError::new_err(format!(
                "expected a column of strings, found a table: pass one of its columns {names:?}"
            )));
        }
        Ok(Some(Self(Cursor::new(&input)?, Texts::default())))
    }

    /// Takes the next chunk if it is a dictionary with fewer values than rows. Gives those values
    /// as a column, and the chunk.
    pub fn take_dictionary(&mut self, py: Python) -> PyResult<Option<(Self, ArrayRef)>> {
        let cursor = &mut self.0;
        if !cursor.advance(py)? {
            return Ok(None);
        }
        let (array, null_rows) = cursor.array(0);
        let is_worthwhile =
            |values: &&ArrayRef| null_rows.is_none() && (1..array.len()).contains(&values.len());
        let Some(values) =
            array.as_any_dictionary_opt().map(|it| it.values()).filter(is_worthwhile)
        else {
            return Ok(None);
        };
        let taken = (
            Self(Cursor::over(Box::new([Ok(values.clone())].into_iter())), Texts::default()),
            array.slice(0, array.len()),
        );
        cursor.rows.start = cursor.rows.end;
        Ok(Some(taken))
    }

    /// Adds texts until `part` has `size` or `max_bytes`. A null has weight zero. False at the end.
    pub fn read(
        &mut self,
        py: Python,
        part: &mut Batch,
        size: usize,
        max_bytes: usize,
    ) -> PyResult<bool> {
        let Self(cursor, texts) = self;
        while part.len() < size && part.bytes() < max_bytes {
            if !cursor.advance(py)? {
                return Ok(false);
            }
            let first = cursor.rows.start;
            let rows = first..cursor.rows.end.min(first + size - part.len());
            let room = max_bytes - part.bytes();
            let in_place = match cursor.array(0) {
                (array, None) => cells::add_in_place(array, rows.clone(), room, part),
                _ => None,
            };
            let taken = match in_place {
                Some(taken) => taken,
                None => {
                    let taken = texts.gather(rows.map(cursor.texts(0)?), room);
                    if !texts.add_to(part) {
                        for (text, number) in texts.iter().zip(cursor.rows_before + first + 1..) {
                            text.map_err(|cause| bad_item(number, cause.into()))?;
                        }
                    }
                    taken
                }
            };
            cursor.rows.start += taken;
        }
        Ok(true)
    }
}
