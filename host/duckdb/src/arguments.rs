//! From DuckDB's vectors to the engine's terms, with no rounding and no NULL.

use std::borrow::Cow;
use std::slice;

use bytemuck::Pod;
use exacta_core::format::Value;
use exacta_engine::totals::Term;
use libduckdb_sys as ffi;

use crate::Result;

/// The values of one argument.
pub enum Column<'a> {
    Floats(Cow<'a, [f64]>),
    Integers(Cow<'a, [i64]>),
    /// Each value is to be divided by ten to the power of the scale.
    Scaled(Vec<Value>, u8),
}

impl Column<'_> {
    /// The form that every column has, with its scale.
    pub fn scaled(&self) -> (Cow<'_, [Value]>, u8) {
        match self {
            Self::Floats(terms) => (terms.iter().map(|term| term.value()).collect(), 0),
            Self::Integers(terms) => (terms.iter().map(|term| term.value()).collect(), 0),
            Self::Scaled(values, scale) => (values.into(), *scale),
        }
    }
}

/// The rows of a chunk in which no argument is NULL.
pub struct Rows {
    chunk: ffi::duckdb_data_chunk,
    len: usize,
    /// The rows that are left out, in rising order.
    nulls: Vec<usize>,
}

impl Rows {
    /// # Safety
    /// The chunk has this many flat vectors, and outlives the result.
    pub unsafe fn new(chunk: ffi::duckdb_data_chunk, arguments: usize) -> Self {
        // SAFETY: the chunk is valid.
        let len = unsafe { ffi::duckdb_data_chunk_get_size(chunk) } as usize;
        let masks = [0, arguments - 1].map(|index| {
            // SAFETY: the vector exists, and has either no mask or one with a bit for each row.
            unsafe {
                let vector = ffi::duckdb_data_chunk_get_vector(chunk, index as u64);
                let mask = ffi::duckdb_vector_get_validity(vector);
                (!mask.is_null()).then(|| slice::from_raw_parts(mask, len.div_ceil(64)))
            }
        });
        Self { chunk, len, nulls: null_rows(masks, len) }
    }

    /// The number of rows, with those that are left out.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Takes the rows that are kept, from something that every row has. Their order changes, in the
    /// same way for each call.
    pub fn keep<'a, T: Copy>(&self, all: Cow<'a, [T]>) -> Cow<'a, [T]> {
        if self.nulls.is_empty() {
            return all;
        }
        let mut kept = all.into_owned();
        for &row in self.nulls.iter().rev() {
            kept.swap_remove(row);
        }
        kept.into()
    }

    /// # Safety
    /// The chunk has a vector at this index.
    pub unsafe fn column(&self, index: usize) -> Result<Column<'_>> {
        // SAFETY: the vector exists, and its type is a copy that is destroyed after its last use.
        let (vector, stored, scale) = unsafe {
            let vector = ffi::duckdb_data_chunk_get_vector(self.chunk, index as u64);
            let mut logical = ffi::duckdb_vector_get_column_type(vector);
            let (stored, scale) = match ffi::duckdb_get_type_id(logical) {
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_DECIMAL => {
                    (ffi::duckdb_decimal_internal_type(logical), ffi::duckdb_decimal_scale(logical))
                }
                other => (other, 0),
            };
            ffi::duckdb_destroy_logical_type(&mut logical);
            (vector, stored, scale)
        };
        // SAFETY: each arm reads cells of the size that its type has in DuckDB.
        let column = unsafe {
            match stored {
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_DOUBLE => Column::Floats(self.cells(vector)),
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_FLOAT => widened::<f32>(&self.cells(vector)),
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_TINYINT => widened::<i8>(&self.cells(vector)),
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_SMALLINT => widened::<i16>(&self.cells(vector)),
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_INTEGER => widened::<i32>(&self.cells(vector)),
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_UTINYINT => widened::<u8>(&self.cells(vector)),
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_USMALLINT => widened::<u16>(&self.cells(vector)),
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_UINTEGER => widened::<u32>(&self.cells(vector)),
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_BIGINT => Column::Integers(self.cells(vector)),
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_UBIGINT => {
                    long(&self.cells(vector), |it: u64| (false, it.into()))
                }
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_UHUGEINT => {
                    long(&self.cells(vector), |it| (false, joined(it)))
                }
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_HUGEINT => long(&self.cells(vector), |it| {
                    let whole = joined(it).cast_signed();
                    (whole < 0, whole.unsigned_abs())
                }),
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_SQLNULL => Column::Floats(Cow::default()),
                _ => return Err(NOT_A_NUMBER.into()),
            }
        };
        Ok(if scale == 0 { column } else { Column::Scaled(column.scaled().0.into_owned(), scale) })
    }

    /// # Safety
    /// The vector is one of the chunk's, and its cells have the size of `T`.
    unsafe fn cells<T: Pod>(&self, vector: ffi::duckdb_vector) -> Cow<'_, [T]> {
        // SAFETY: a flat vector has a cell for each row.
        let bytes: &[u8] = unsafe {
            let cells = ffi::duckdb_vector_get_data(vector);
            slice::from_raw_parts(cells.cast(), self.len * size_of::<T>())
        };
        // DuckDB passes on the arrays of NumPy and Arrow where they lie, even if they are not aligned.
        self.keep(match bytemuck::try_cast_slice(bytes) {
            Ok(cells) => Cow::Borrowed(cells),
            Err(_) => Cow::Owned(bytemuck::pod_collect_to_vec(bytes)),
        })
    }
}

const NOT_A_NUMBER: &str = "an argument is not a DOUBLE, a FLOAT, a DECIMAL or an integer of up to \
    128 bits; cast it, as in x::DOUBLE";

fn null_rows(masks: [Option<&[u64]>; 2], len: usize) -> Vec<usize> {
    let most: u32 = masks.iter().flatten().flat_map(|it| *it).map(|it| it.count_zeros()).sum();
    let mut rows = Vec::with_capacity(most as usize);
    if most == 0 {
        return rows;
    }
    for first in (0..len).step_by(64) {
        let nulls = masks.iter().flatten().fold(0, |nulls, mask| nulls | !mask[first / 64]);
        let mut nulls = nulls & !0 >> (first + 64).saturating_sub(len);
        rows.extend((0..nulls.count_ones()).map(|_| {
            let row = first + nulls.trailing_zeros() as usize;
            nulls &= nulls - 1;
            row
        }));
    }
    rows
}

/// An f64 holds every value of these types, and the vector kernels take it.
fn widened<T: Copy + Into<f64>>(cells: &[T]) -> Column<'static> {
    Column::Floats(cells.iter().map(|&cell| cell.into()).collect())
}

fn long<T: Copy>(cells: &[T], sign_and_size: impl Fn(T) -> (bool, u128)) -> Column<'static> {
    let value = |(negative, significand)| Value::Finite { negative, significand, exponent: 0 };
    Column::Scaled(cells.iter().map(|&cell| value(sign_and_size(cell))).collect(), 0)
}

fn joined([low, high]: [u64; 2]) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}
