//! Values and errors, between the two languages.

use ngramx::Error;
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyList, PyString, PyTuple};
use serde::de::{DeserializeOwned, value::StrDeserializer};

pyo3::import_exception!(ngramx.errors, OptionError);
pyo3::import_exception!(ngramx.errors, InputError);
pyo3::import_exception!(ngramx.errors, PatternError);
pyo3::import_exception!(ngramx.errors, ModelError);
pyo3::import_exception!(ngramx.errors, UnknownCountError);
pyo3::import_exception!(ngramx.errors, BudgetError);
pyo3::import_exception!(ngramx.errors, LimitError);

#[cold]
pub fn raise(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Option(_) => OptionError::new_err(message),
        Error::Input(_) | Error::Line { .. } => InputError::new_err(message),
        Error::Pattern { position, .. } => PatternError::new_err((message, position)),
        Error::File { .. } => ModelError::new_err(message),
        Error::UnknownCount(_) => UnknownCountError::new_err(message),
        Error::Limit(_) => LimitError::new_err(message),
        Error::Budget(_) => BudgetError::new_err(message),
        // Given a code, `OSError` picks its own subclass.
        Error::Io { source, .. } => match ngramx::errno(&source) {
            Some(code) => {
                PyOSError::new_err((code, message.replace(&format!(" (os error {code})"), "")))
            }
            None => std::io::Error::new(source.kind(), message).into(),
        },
        Error::Cancelled => PyKeyboardInterrupt::new_err(message),
    }
}

/// The variant of an option that has this name.
pub fn choice<T: DeserializeOwned>(option: &str, name: &str) -> PyResult<T> {
    T::deserialize(StrDeserializer::<serde::de::value::Error>::new(name)).map_err(|error| {
        let cause = error.to_string().replace('`', "\"");
        OptionError::new_err(cause.replacen("variant", option, 1))
    })
}

pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("the engine's reports are plain data")
}

pub fn from_json<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    serde_json::from_str(json).map_err(|error| PyValueError::new_err(error.to_string()))
}

#[cold]
fn type_name(value: &Bound<PyAny>) -> String {
    value.get_type().name().map_or_else(|_| "?".into(), |name| name.to_string())
}

/// A string's text, or why there is none.
#[inline(always)]
pub fn text<'a>(value: &'a Bound<PyAny>) -> Result<&'a str, String> {
    let string = value.cast_exact::<PyString>().or_else(|_| value.cast::<PyString>());
    let string = string.map_err(|_| format!("expected a string, found {}", type_name(value)))?;
    string.to_str().map_err(|_| {
        "the string has a lone surrogate, as from bytes that were not valid text".into()
    })
}

/// The same, as an error to raise.
#[inline]
pub fn string<'a>(value: &'a Bound<PyAny>) -> PyResult<&'a str> {
    text(value).map_err(InputError::new_err)
}

/// As [`text`], with `None` for a null: `None`, NaN or `pandas.NA`.
#[inline(always)]
pub fn text_or_null<'a>(value: &'a Bound<PyAny>) -> Result<Option<&'a str>, String> {
    text(value).map(Some).or_else(|cause| {
        let is_nan = value.cast::<PyFloat>().is_ok_and(|float| float.value().is_nan());
        if value.is_none() || is_nan || type_name(value) == "NAType" {
            Ok(None)
        } else {
            Err(cause)
        }
    })
}

/// Passes on a query, or a query and its count. A null is an empty query.
pub fn query<T>(item: &Bound<PyAny>, each: impl FnOnce(&str, u64) -> T) -> Result<T, String> {
    let is_pair = !item.is_exact_instance_of::<PyString>()
        && (item.is_instance_of::<PyTuple>() || item.is_instance_of::<PyList>());
    if !is_pair {
        return Ok(each(text_or_null(item)?.unwrap_or(""), 1));
    }
    let [text, count]: [Bound<PyAny>; 2] =
        item.extract().map_err(|_| "expected a query, or a pair of a query and its count")?;
    let weight = count.extract().ok().or_else(|| ngramx::whole_count(count.extract().ok()?));
    let weight = weight.filter(|_| !count.is_instance_of::<PyBool>());
    let weight = weight.ok_or_else(|| not_a_count(&count))?;
    Ok(each(text_or_null(&text)?.unwrap_or(""), weight))
}

#[cold]
pub fn not_a_count(count: impl std::fmt::Debug) -> String {
    format!("the count {count:?} is not a whole number from 0 to 2^64 - 1")
}

#[cold]
pub fn bad_item(number: usize, cause: String) -> PyErr {
    raise(Error::Line { place: "item".into(), number: number as u64, cause })
}
