//! Reads an array in C order, as blocks of 64-bit terms.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use exacta_core::certified::vectorized;
use exacta_core::exact::Kernel;
use exacta_core::format::{Floating, Value, widen};
use exacta_core::{FormatId, is_default_float_mode};

use super::odometer::{Odometer, Run};
use super::{Strided, Values, integer_format};
use crate::span::Span;
use crate::{AlignedBytes, Float, with_float};

/// The terms that are read at a time. A few such blocks fit the nearest cache.
pub const BLOCK: usize = 1024;

/// Neighbours this many are quicker to copy as a whole.
const LONG_RUN: usize = 32;

/// Some terms, each at its exact value. An f64 holds every floating format's.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the types say it")]
pub enum Terms<'a> {
    Floats(&'a [f64]),
    Signed(&'a [i64]),
    Unsigned(&'a [u64]),
}

/// Evaluates an expression with a name for the slice in some [`Terms`](crate::values::Terms).
#[macro_export]
macro_rules! with_terms {
    ($terms:expr, $slice:ident => $body:expr) => {
        match $terms {
            $crate::values::Terms::Floats($slice) => $body,
            $crate::values::Terms::Signed($slice) => $body,
            $crate::values::Terms::Unsigned($slice) => $body,
        }
    };
}

impl<'a> Terms<'a> {
    /// The format of their words.
    pub fn format(self) -> FormatId {
        match self {
            Self::Floats(_) => FormatId::F64,
            Self::Signed(_) => integer_format(true, 8),
            Self::Unsigned(_) => integer_format(false, 8),
        }
    }

    /// Their encodings.
    pub fn words(self) -> &'a [u64] {
        with_terms!(self, terms => cast_slice(terms))
    }

    /// Other terms of the same type.
    pub(super) fn with_words(self, words: &[u64]) -> Terms<'_> {
        match self {
            Self::Floats(_) => Terms::Floats(cast_slice(words)),
            Self::Signed(_) => Terms::Signed(cast_slice(words)),
            Self::Unsigned(_) => Terms::Unsigned(words),
        }
    }
}

/// The next elements of an array.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// A gap holds any value.
    pub terms: Terms<'a>,
    /// If there may be gaps, a 0 for each and a 1 for every other element.
    pub present: Option<&'a [u8]>,
}

/// Reads an array from its first element to its last.
#[derive(Debug)]
pub struct Reader<'a> {
    elements: Cursor<'a>,
    mask: Option<Cursor<'a>>,
    skips_nan: bool,
    widener: Widener,
    present: Vec<u8>,
}

impl<'a> Reader<'a> {
    /// A reader at the array's first element.
    pub fn new(values: &Values<'a>) -> Self {
        Self {
            elements: Cursor::new(&values.elements),
            mask: values.mask.as_ref().map(Cursor::new),
            skips_nan: values.skips_nan,
            widener: Widener::default(),
            present: Vec::new(),
        }
    }

    /// The next `len` elements, which the array must have. Neighbours of 64 bits are not copied.
    #[rustfmt::skip]
    pub fn read(&mut self, len: usize) -> Block<'_> {
        let (kernel, format) = (self.widener.kernel, self.elements.format);
        let terms = self.widener.widen(format, self.elements.read(len));
        if self.mask.is_none() && !self.skips_nan {
            return Block { terms, present: None };
        }
        self.present.clear();
        self.present.resize(len, 1);
        let (present, mask) = (&mut self.present[..], self.mask.as_mut().map(|it| it.read(len)));
        let has_gaps = vectorized(kernel, #[inline(always)] || {
            for (present, &flag) in present.iter_mut().zip(mask.unwrap_or_default()) {
                *present = u8::from(flag != 0);
            }
            if let (Terms::Floats(terms), true) = (terms, self.skips_nan) {
                for (present, term) in present.iter_mut().zip(terms) {
                    *present &= u8::from(!term.is_nan());
                }
            }
            present.iter().fold(1, |all, present| all & present) == 0
        });
        Block { terms, present: has_gaps.then_some(present) }
    }
}

#[derive(Debug)]
struct Cursor<'a> {
    format: FormatId,
    is_boolean: bool,
    span: Span<'a>,
    odometer: Odometer,
    copy: AlignedBytes,
}

impl<'a> Cursor<'a> {
    fn new(&Strided { format, is_boolean, span, first, ref axes }: &Strided<'a>) -> Self {
        Self {
            format,
            is_boolean,
            span,
            odometer: Odometer::new(first, axes),
            copy: AlignedBytes::default(),
        }
    }

    /// The next elements, packed.
    fn read(&mut self, len: usize) -> &[u8] {
        let ahead = self.odometer.ahead();
        if ahead.stride == 1 && ahead.len >= len && !self.is_boolean {
            return self.span.bytes(self.odometer.next(len).offset, len);
        }
        self.copy.resize(len * self.format.size());
        match self.format.size() {
            1 => self.gather::<u8>(),
            2 => self.gather::<u16>(),
            4 => self.gather::<u32>(),
            _ => self.gather::<u64>(),
        }
        if self.is_boolean {
            self.copy.bytes_mut().iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        self.copy.bytes()
    }

    fn gather<T: Pod>(&mut self) {
        let copy = cast_slice_mut::<_, T>(self.copy.bytes_mut());
        let gather = |run: Run, copy: &mut [T]| match run.stride {
            1 if run.len >= LONG_RUN => copy.copy_from_slice(self.span.slice(run.offset, run.len)),
            _ => self.span.gather(run.offset, run.stride, copy),
        };
        self.odometer.fill(copy, gather);
    }
}

/// Makes terms of packed values in any format.
#[derive(Debug)]
pub struct Widener {
    kernel: Kernel,
    words: Vec<u64>,
}

impl Default for Widener {
    fn default() -> Self {
        Self { kernel: Kernel::detect(), words: Vec::new() }
    }
}

impl Widener {
    /// The terms of some aligned values. Those of 64 bits are not copied.
    pub fn widen<'a>(&'a mut self, format: FormatId, bytes: &'a [u8]) -> Terms<'a> {
        let Some(float) = Float::from_id(format) else { return self.widen_integers(format, bytes) };
        if float == Float::F64 {
            return Terms::Floats(cast_slice(bytes));
        }
        self.words.resize(bytes.len() / format.size(), 0);
        let wide = cast_slice_mut::<_, f64>(&mut self.words);
        with_float!(float, F => if is_default_float_mode() {
            widen::slice::<F>(self.kernel, cast_slice(bytes), wide);
        } else {
            widen_in_any_mode::<F>(cast_slice(bytes), wide);
        });
        Terms::Floats(wide)
    }

    fn widen_integers<'a>(&'a mut self, format: FormatId, bytes: &'a [u8]) -> Terms<'a> {
        let is_signed = matches!(format.decode(u64::MAX), Value::Finite { negative: true, .. });
        match (is_signed, format.size()) {
            (true, 1) => self.extend::<i8>(bytes),
            (true, 2) => self.extend::<i16>(bytes),
            (true, 4) => self.extend::<i32>(bytes),
            (true, _) => Terms::Signed(cast_slice(bytes)),
            (false, 1) => self.extend::<u8>(bytes),
            (false, 2) => self.extend::<u16>(bytes),
            (false, 4) => self.extend::<u32>(bytes),
            (false, _) => Terms::Unsigned(cast_slice(bytes)),
        }
    }

    fn extend<I: Pod + Into<i64>>(&mut self, bytes: &[u8]) -> Terms<'_> {
        self.words.clear();
        self.words.extend(cast_slice::<_, I>(bytes).iter().map(|&it| it.into().cast_unsigned()));
        Terms::Signed(cast_slice(&self.words))
    }
}

/// The processor's own conversions would flush subnormals in some modes.
#[cold]
fn widen_in_any_mode<F: Floating>(values: &[F], wide: &mut [f64]) {
    wide.iter_mut().zip(values).for_each(|(wide, value)| *wide = f64::nearest(value.to_value()));
}
