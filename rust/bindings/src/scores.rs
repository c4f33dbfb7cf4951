//! Gathers a number for each text of a batch into one array.

use ngramx::Batch;
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;

use crate::arrow;
use crate::batch::{self, Texts};

/// The texts that one thread takes at a time.
const PART: usize = 512;

/// A null gets NaN.
pub fn measure_each<'py>(
    texts: &Bound<'py, PyAny>,
    threads: Option<usize>,
    measure: impl Fn(&Batch) -> ngramx::Result<Vec<f64>> + Sync,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (py, mut texts, mut parts) = (texts.py(), Texts::new(texts)?, Vec::new());
    let work = |part: &Batch| {
        let mut scores = measure(part)?;
        let nulls = part.iter().zip(&mut scores).filter(|((_, weight), _)| *weight == 0);
        nulls.for_each(|(_, score)| *score = f64::NAN);
        Ok(scores)
    };
    let score = |texts, parts: &mut Vec<Vec<f64>>| {
        batch::map(texts, PART, threads, work, |part| {
            parts.push(part);
            Ok(())
        })
    };
    while let Texts::Column(_, column) = &mut texts
        && let Some((values, dictionary)) = column.take_dictionary(py)?
    {
        let mut scores = Vec::new();
        score(Texts::Column(py, values), &mut scores)?;
        parts.push(arrow::look_up(&dictionary, &scores.concat()));
    }
    score(texts, &mut parts)?;
    if let [scores] = &parts[..] {
        return Ok(PyArray1::from_slice(py, scores));
    }
    let array = PyArray1::zeros(py, parts.iter().map(Vec::len).sum::<usize>(), false);
    array
        .readwrite()
        .as_slice_mut()?
        .iter_mut()
        .zip(parts.iter().flatten())
        .for_each(|(to, from)| *to = *from);
    Ok(array)
}
