//! Reads the cells of an array, whichever of Arrow's layouts it has.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal32Type, Decimal64Type, Decimal128Type, Float32Type, Float64Type};
use arrow_array::{
    Array, ArrayAccessor, OffsetSizeTrait, downcast_dictionary_array, downcast_integer_array,
};
use arrow_schema::DataType;
use ngramx::{Batch, whole_count};

/// Gives the cell of a row, or `None` for a null.
pub type Getter<'a, T> = Box<dyn Fn(usize) -> Option<T> + 'a>;

fn getter<'a, A: ArrayAccessor + 'a, T>(
    array: A,
    convert: impl Fn(A::Item) -> Option<T> + 'a,
) -> Option<Getter<'a, T>> {
    Some(Box::new(move |row| array.is_valid(row).then(|| convert(array.value(row))).flatten()))
}

/// Looks through a dictionary, and takes an array of nulls for one of any type.
fn decoded<'a, T: 'a>(
    array: &'a dyn Array,
    plain: fn(&'a dyn Array) -> Option<Getter<'a, T>>,
) -> Option<Getter<'a, T>> {
    downcast_dictionary_array! {
        array => {
            let (values, size) = (decoded(array.values(), plain)?, array.values().len());
            Some(Box::new(move |row| values(array.key(row).filter(|&key| key < size)?)))
        }
        _ => plain(array).or_else(|| {
            let is_all_null = array.logical_null_count() == array.len();
            is_all_null.then(|| Box::new(|_| None) as Getter<T>)
        })
    }
}

/// For each row of a dictionary, the score of its value. A null is NaN.
pub fn look_up(dictionary: &dyn Array, scores: &[f64]) -> Vec<f64> {
    let score =
        |key: Option<usize>| key.and_then(|key| scores.get(key)).copied().unwrap_or(f64::NAN);
    downcast_dictionary_array! {
        dictionary => dictionary.keys_iter().map(score).collect(),
        _ => unreachable!("only a dictionary is looked up"),
    }
}

pub fn is_text(kind: &DataType) -> bool {
    match kind {
        DataType::Dictionary(_, values) => is_text(values),
        _ => kind.is_string() || kind.is_binary(),
    }
}

/// Bytes, because nobody has checked that another library's strings are UTF-8.
pub fn texts(array: &dyn Array) -> Option<Getter<'_, &[u8]>> {
    decoded(array, |array| match array.data_type() {
        DataType::Utf8 => getter(array.as_string::<i32>(), |text| Some(text.as_bytes())),
        DataType::LargeUtf8 => getter(array.as_string::<i64>(), |text| Some(text.as_bytes())),
        DataType::Utf8View => getter(array.as_string_view(), |text| Some(text.as_bytes())),
        DataType::Binary => getter(array.as_binary::<i32>(), Some),
        DataType::LargeBinary => getter(array.as_binary::<i64>(), Some),
        DataType::BinaryView => getter(array.as_binary_view(), Some),
        _ => None,
    })
}

/// Each count, or the number that is none. NaN is a null, as pandas means it.
pub fn counts(array: &dyn Array) -> Option<Getter<'_, Result<u64, f64>>> {
    fn float(count: f64) -> Option<Result<u64, f64>> {
        (!count.is_nan()).then(|| whole_count(count).ok_or(count))
    }
    fn scaled(count: impl Into<i128>, scale: i8) -> Option<Result<u64, f64>> {
        let (count, unit) = (count.into(), 10i128.saturating_pow(scale.unsigned_abs().into()));
        let whole = match scale {
            ..=0 => count.checked_mul(unit),
            _ => (count % unit == 0).then(|| count / unit),
        };
        let whole = whole.and_then(|whole| whole.try_into().ok());
        Some(whole.ok_or_else(|| count as f64 / 10f64.powi(scale.into())))
    }
    decoded(array, |array| match *array.data_type() {
        DataType::Float32 => getter(array.as_primitive::<Float32Type>(), |n| float(n.into())),
        DataType::Float64 => getter(array.as_primitive::<Float64Type>(), float),
        DataType::Decimal32(_, scale) => {
            getter(array.as_primitive::<Decimal32Type>(), move |n| scaled(n, scale))
        }
        DataType::Decimal64(_, scale) => {
            getter(array.as_primitive::<Decimal64Type>(), move |n| scaled(n, scale))
        }
        DataType::Decimal128(_, scale) => {
            getter(array.as_primitive::<Decimal128Type>(), move |n| scaled(n, scale))
        }
        _ => downcast_integer_array!(array => getter(array, |count| scaled(count, 0)), _ => None),
    })
}

/// Adds the first of `rows` to `part` in one copy, until it has `max_bytes` more, and returns how
/// many. `None` unless they lie end to end and are valid. A null has weight zero.
pub fn add_in_place(
    array: &dyn Array,
    rows: Range<usize>,
    max_bytes: usize,
    part: &mut Batch,
) -> Option<usize> {
    fn add<O: OffsetSizeTrait>(
        array: &dyn Array,
        rows: Range<usize>,
        max_bytes: usize,
        part: &mut Batch,
    ) -> Option<usize> {
        let array = array.as_string_opt::<O>()?;
        let offsets = &array.value_offsets()[rows.start..=rows.end];
        let start = offsets[0].as_usize();
        let taken = offsets[..rows.len()].partition_point(|at| at.as_usize() - start < max_bytes);
        let ends = offsets[1..=taken].iter().zip(rows);
        let ends = ends.map(|(end, row)| (end.as_usize() - start, array.is_valid(row).into()));
        part.extend(array.value_data().get(start..offsets[taken].as_usize())?, ends)
            .then_some(taken)
    }
    add::<i32>(array, rows.clone(), max_bytes, part)
        .or_else(|| add::<i64>(array, rows, max_bytes, part))
}

/// Some rows of a column of text, copied end to end so that one pass checks them all.
#[derive(Default)]
pub struct Texts {
    bytes: Vec<u8>,
    /// Where each row ends, and whether it has a value.
    ends: Vec<(usize, bool)>,
}

impl Texts {
    /// Copies the first of `cells` until it has `max_bytes`, and returns how many.
    pub fn gather<'a>(
        &mut self,
        cells: impl Iterator<Item = Option<&'a [u8]>>,
        max_bytes: usize,
    ) -> usize {
        self.bytes.clear();
        self.ends.clear();
        // Finding the cells before copying any lets their cache misses overlap.
        let (mut found, mut end) = (Vec::with_capacity(cells.size_hint().0), 0);
        for cell in cells {
            found.push(cell.unwrap_or_default());
            end += cell.map_or(0, <[u8]>::len);
            self.ends.push((end, cell.is_some()));
            if end >= max_bytes {
                break;
            }
        }
        found.into_iter().for_each(|cell| self.bytes.extend_from_slice(cell));
        self.ends.len()
    }

    /// Gives a null a weight of zero. False if any row is not valid UTF-8.
    pub fn add_to(&self, part: &mut Batch) -> bool {
        part.extend(&self.bytes, self.ends.iter().map(|&(end, has_value)| (end, has_value.into())))
    }

    /// Each row's text, `None` for a null, or what is wrong with it.
    pub fn iter(&self) -> impl Iterator<Item = Result<Option<&str>, &'static str>> {
        let (all, mut start) = (simdutf8::basic::from_utf8(&self.bytes).unwrap_or(""), 0);
        self.ends.iter().map(move |&(end, has_value)| {
            let range = std::mem::replace(&mut start, end)..end;
            let text = all.get(range.clone()).or_else(|| str::from_utf8(&self.bytes[range]).ok());
            Ok(has_value.then_some(text.ok_or("the text has bytes that are not valid UTF-8")?))
        })
    }
}
