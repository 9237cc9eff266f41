//! Makes terms and keys of the floats and integers that typed files store.

use std::hash::Hash;

use bytemuck::{Pod, cast_slice, try_cast_slice};
use exacta_array::AlignedBytes;
use exacta_array::values::integer_format;
use exacta_core::format::Value;
use exacta_core::{FormatId, Rounding};
use num_bigint::{BigInt, Sign};
use num_traits::{AsPrimitive, ToPrimitive};

use super::block::Changes;
use super::keys::KeyColumn;
use super::{InputOptions, MISSING, too_large};
use crate::column::TermColumn;
use crate::digits::Digits;
use crate::number_format;

/// On failure, the index of the bad value, and a message that starts with its text.
pub type PushResult = Result<(), (usize, String)>;

pub const fn integer(signed: bool, bits: u8) -> FormatId {
    integer_format(signed, bits as usize / 8)
}

const I8: FormatId = integer(true, 8);
const I16: FormatId = integer(true, 16);
const I32: FormatId = integer(true, 32);
const I64: FormatId = integer(true, 64);
const U8: FormatId = integer(false, 8);
const U16: FormatId = integer(false, 16);
const U32: FormatId = integer(false, 32);
const U64: FormatId = integer(false, 64);

pub fn is_integer(stored: FormatId) -> bool {
    matches!(stored, FormatId::Fixed(_))
}

/// The format of the terms unless `--as` names another.
pub fn own_format(stored: FormatId) -> FormatId {
    if is_integer(stored) { FormatId::F64 } else { stored }
}

/// The notes for the user about columns that are stored in these formats.
pub fn notes(stored: impl IntoIterator<Item = FormatId>, options: &InputOptions) -> Vec<String> {
    const NOTE: &str = "it stores binary floats, which are taken at their exact values: 0.1 was \
                        rounded when the file was written";
    let has_floats = !stored.into_iter().all(is_integer);
    (options.decimal && has_floats).then(|| NOTE.into()).into_iter().collect()
}

/// Adds a gap to the column, if a missing value may be skipped.
pub fn push_missing(
    column: &mut TermColumn,
    to: FormatId,
    options: &InputOptions,
) -> Result<(), String> {
    column.push_gap(options.term_size(to));
    if options.skip_missing { Ok(()) } else { Err(MISSING.into()) }
}

/// The fill values that are whole multiples of `10^-scale`, as those multiples. They are not parsed
/// as f64, since a long fill value would then match its neighbours too.
pub fn scaled_fills(options: &InputOptions, scale: i8) -> impl Iterator<Item = BigInt> {
    options.missing.iter().filter_map(move |fill| {
        let (negative, digits, exponent) = Digits::parse(fill.trim().as_bytes())?.normalized();
        let sign = if negative { Sign::Minus } else { Sign::Plus };
        let zeros = if digits.is_empty() { 0 } else { exponent + i32::from(scale) };
        let power = BigInt::from(10).pow(u8::try_from(zeros).ok()?.into());
        Some(BigInt::from_radix_be(sign, &digits, 10)? * power)
    })
}

/// The nearest encoding, and whether it is exact.
pub fn nearest(value: Value, to: FormatId) -> Result<(u64, bool), String> {
    let nearest = to.round(value, Rounding::Nearest).map_err(|error| error.to_string())?;
    if !nearest.exact && matches!(to.decode(nearest.value), Value::Infinite { .. }) {
        return Err(too_large(to));
    }
    Ok((nearest.value, nearest.exact))
}

pub struct Converter {
    from: FormatId,
    to: FormatId,
    /// The fill values as the file would store them: `1e20` in an f32 file is the f32 nearest to
    /// it.
    fills: Vec<u64>,
    nan_is_fill: bool,
    options: InputOptions,
}

impl Converter {
    pub fn new(from: FormatId, to: FormatId, options: &InputOptions) -> Self {
        let fills = if is_integer(from) {
            let encode = |fill: BigInt| {
                let (negative, significand) = (fill.sign() == Sign::Minus, fill.magnitude());
                let value =
                    Value::Finite { negative, significand: significand.to_u128()?, exponent: 0 };
                Some(from.round(value, Rounding::Nearest).ok()?.value)
            };
            scaled_fills(options, 0).filter_map(encode).collect()
        } else {
            // A fill of zero matches both zeros. A fill that merely rounds to zero matches nothing.
            let encode = |fill: f64| {
                let (raw, _) = nearest(FormatId::F64.decode(fill.to_bits()), from).ok()?;
                (fill == 0.0 || number_format::to_f64(from, raw) != 0.0).then_some(raw)
            };
            let signed = |fill: f64| [fill, if fill == 0.0 { -fill } else { fill }];
            options.fills().flat_map(signed).filter_map(encode).collect()
        };
        let nan_is_fill = !is_integer(from) && options.fills().any(f64::is_nan);
        Self { from, to, fills, nan_is_fill, options: options.clone() }
    }

    /// Whether the stored bytes are the terms.
    pub fn is_verbatim(&self) -> bool {
        self.from == self.to && self.fills.is_empty() && !self.options.decimal
    }

    /// Adds a term or a gap for each of some packed, aligned, little-endian values.
    pub fn push(&self, cells: &[u8], column: &mut TermColumn, changes: &mut Changes) -> PushResult {
        match self.from.size() {
            1 => self.push_cells::<u8>(cast_slice(cells), column, changes),
            2 => self.push_cells::<u16>(cast_slice(cells), column, changes),
            4 => self.push_cells::<u32>(cast_slice(cells), column, changes),
            _ => self.push_cells::<u64>(cast_slice(cells), column, changes),
        }
    }

    fn push_cells<T: Pod + Into<u64>>(
        &self,
        cells: &[T],
        column: &mut TermColumn,
        changes: &mut Changes,
    ) -> PushResult {
        let fault =
            |row: usize, why| (row, format!("{} {why}", to_text(self.from, cells[row].into())));
        let mut start = 0;
        loop {
            let rest = &cells[start..];
            let run = &rest[..self.first_fill(rest).unwrap_or(rest.len())];
            let is_done =
                column.integers.is_none() && self.push_exact(cast_slice(run), &mut column.values);
            if !is_done && self.keeps_integers() {
                column.hold_integers(self.from);
                column.values.extend(cast_slice(run));
            } else if !is_done {
                for (row, &cell) in (start..).zip(run) {
                    self.push_one(cell.into(), column, changes).map_err(|why| fault(row, why))?;
                }
            }
            start += run.len();
            if start == cells.len() {
                return Ok(());
            }
            push_missing(column, self.to, &self.options).map_err(|why| fault(start, why))?;
            start += 1;
        }
    }

    /// Whether integers that f64 does not hold stay as they are.
    fn keeps_integers(&self) -> bool {
        let InputOptions { keeps_integers, format, decimal, .. } = self.options;
        keeps_integers
            && format.is_none()
            && !decimal
            && self.to == FormatId::F64
            && matches!(self.from, I64 | U64)
    }

    fn first_fill<T: Copy + Into<u64>>(&self, cells: &[T]) -> Option<usize> {
        if self.fills.is_empty() {
            return None;
        }
        cells.iter().map(|&cell| cell.into()).position(|raw| {
            self.fills.contains(&raw) || self.nan_is_fill && self.from.decode(raw) == Value::NaN
        })
    }

    /// Converts all at once, if the processor can do that without rounding, and says whether it
    /// did.
    fn push_exact(&self, cells: &[u8], terms: &mut AlignedBytes) -> bool {
        fn widen<T: Pod + AsPrimitive<f64>>(cells: &[u8], terms: &mut AlignedBytes) {
            terms.extend_from(cast_slice::<_, T>(cells).iter().map(|cell| cell.as_()));
        }
        // Whether every value is among the 2^bits integers from `-offset` on.
        let within = |offset: u64, bits: u32| {
            let cells = cast_slice::<_, u64>(cells).iter();
            cells.fold(0, |seen, cell| seen | cell.wrapping_add(offset)) >> bits == 0
        };
        match self.from {
            _ if self.options.decimal => return false,
            from if from == self.to => terms.extend(cells),
            _ if self.to != FormatId::F64 => return false,
            FormatId::F32 => widen::<f32>(cells, terms),
            I8 => widen::<i8>(cells, terms),
            I16 => widen::<i16>(cells, terms),
            I32 => widen::<i32>(cells, terms),
            I64 if within(1 << 51, 52) => {
                terms.extend_from(cast_slice(cells).iter().map(small_integer_to_f64))
            }
            I64 if within(1 << 53, 54) => widen::<i64>(cells, terms),
            U8 => widen::<u8>(cells, terms),
            U16 => widen::<u16>(cells, terms),
            U32 => widen::<u32>(cells, terms),
            U64 if within(0, 53) => widen::<i64>(cells, terms),
            _ => return false,
        }
        true
    }

    #[inline(always)]
    fn push_one(
        &self,
        raw: u64,
        column: &mut TermColumn,
        changes: &mut Changes,
    ) -> Result<(), String> {
        let (value, to) = (self.from.decode(raw), self.to);
        if self.options.decimal {
            return Ok(match whole(self.from, value) {
                Some(whole) => column.push_decimal(whole, 0),
                None => column.push_binary_as_decimal(value),
            }?);
        }
        let (term, exact) = nearest(value, to)?;
        if !exact && self.options.format.is_none() {
            return Err(format!(
                "is not exact in {to}; pass --as decimal to keep such integers, or --as {to} to \
                 round them"
            ));
        }
        if !exact {
            changes.rounded += 1;
            changes.note_underflow(term, to);
        }
        column.values.push(term, to.size());
        Ok(())
    }
}

/// Converts an integer of up to 52 bits by adding it to the bits of a double whose last place is 1.
/// Unlike `as`, that vectorizes without AVX-512.
#[inline(always)]
fn small_integer_to_f64(integer: &i64) -> f64 {
    const BIAS: f64 = (3u64 << 51) as f64;
    f64::from_bits(BIAS.to_bits().wrapping_add_signed(*integer)) - BIAS
}

#[inline(always)]
fn whole(stored: FormatId, value: Value) -> Option<i128> {
    match value {
        Value::Finite { negative, significand, .. } if is_integer(stored) => {
            Some(if negative { -(significand as i128) } else { significand as i128 })
        }
        _ => None,
    }
}

fn to_text(stored: FormatId, raw: u64) -> String {
    whole(stored, stored.decode(raw))
        .map_or_else(|| number_format::shortest(stored, raw), |whole| whole.to_string())
}

/// The text of a little-endian value. The two zeros are one key.
pub fn key_text(stored: FormatId, cell: &[u8]) -> String {
    let raw = number_format::raw_from_le(cell);
    let is_zero = matches!(stored.decode(raw), Value::Finite { significand: 0, .. });
    to_text(stored, if is_zero { 0 } else { raw })
}

/// The code of the key of each of some packed cells. A null is the empty key.
pub fn key_codes(
    (cells, width): (&[u8], usize),
    is_null: impl Fn(usize) -> bool,
    keys: &mut KeyColumn,
    to_text: impl Fn(&[u8]) -> String,
) -> Vec<u32> {
    /// Asks for the code of each distinct cell once, by its row.
    fn cached<T: Hash + Eq>(
        cells: impl IntoIterator<Item = T>,
        is_null: impl Fn(usize) -> bool,
        mut code: impl FnMut(usize) -> u32,
    ) -> Vec<u32> {
        let mut known = foldhash::HashMap::default();
        let cells =
            cells.into_iter().enumerate().map(|(row, it)| (row, (!is_null(row)).then_some(it)));
        cells.map(|(row, cell)| *known.entry(cell).or_insert_with(|| code(row))).collect()
    }
    let code = |row: usize| match is_null(row) {
        true => keys.code(b""),
        false => keys.code(to_text(&cells[row * width..][..width]).as_bytes()),
    };
    match (try_cast_slice::<_, u32>(cells), try_cast_slice::<_, u64>(cells)) {
        (Ok(words), _) if width == 4 => cached(words.iter().copied(), &is_null, code),
        (_, Ok(words)) if width == 8 => cached(words.iter().copied(), &is_null, code),
        _ => cached(cells.chunks_exact(width), &is_null, code),
    }
}
