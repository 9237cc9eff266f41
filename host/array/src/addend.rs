//! One more term for each result of a dot product.

use bytemuck::{bytes_of, cast_slice};
use exacta_core::format::widen;

use crate::{Float, PackedTerms, with_float};

/// The term of each result is its value times a common factor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Addend<'a> {
    pub format: Float,
    /// Packed and aligned, in the order of the results.
    pub values: &'a [u8],
    /// An encoding, in the low bytes.
    pub factor: &'a u64,
}

impl<'a> Addend<'a> {
    /// The addends of the results from this one on.
    pub fn skip(self, results: usize) -> Self {
        Self { values: &self.values[results * self.format.size()..], ..self }
    }

    pub fn term(self, result: usize) -> PackedTerms<'a> {
        let size = self.format.size();
        let low = if cfg!(target_endian = "little") { 0 } else { 8 - size };
        PackedTerms {
            x: &self.skip(result).values[..size],
            y: &bytes_of(self.factor)[low..][..size],
        }
    }

    #[inline]
    pub fn value(self, result: usize) -> f64 {
        with_float!(self.format, F => widen::value(cast_slice::<_, F>(self.values)[result]))
    }

    #[inline]
    pub fn factor(self) -> f64 {
        self.format.widened(*self.factor)
    }
}
