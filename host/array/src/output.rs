//! Where rounded results go.

use exacta_core::format::Floating;
use exacta_core::{Format, FormatId};

use crate::{Float, with_float};

/// An array of results in C order, in any floating format.
#[derive(Debug)]
pub struct Output<'a> {
    pub(crate) format: Float,
    bytes: &'a mut [u8],
}

impl<'a> Output<'a> {
    /// Results that are written to a slice.
    pub fn new<G: Floating>(results: &'a mut [G]) -> Self {
        Self { format: Float::of::<G>(), bytes: bytemuck::cast_slice_mut(results) }
    }

    /// Results that are written to bytes, which are aligned for their format.
    pub fn of_bytes(format: Float, bytes: &'a mut [u8]) -> Self {
        Self { format, bytes }
    }

    /// The format of the results.
    pub fn format(&self) -> FormatId {
        self.format.id()
    }

    /// Fails unless there is room for exactly this many results.
    pub fn require_len(&self, results: usize) -> Result<(), exacta_core::Error> {
        match self.len() {
            len if len == results => Ok(()),
            len => Err(exacta_core::Error::LengthMismatch(len, results)),
        }
    }

    /// Takes the first results, and keeps the rest.
    pub fn split_off(&mut self, results: usize) -> Self {
        let bytes = self.bytes.split_off_mut(..results * self.format.size());
        Self { format: self.format, bytes: bytes.expect("there is room for every result") }
    }

    /// The memory of all the results.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.bytes
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len() / self.format.size()
    }

    /// Writes the result that has this encoding.
    #[inline]
    pub fn put(&mut self, index: usize, raw: u64) {
        with_float!(self.format, G => self.typed()[index] = G::from_raw(raw));
    }

    #[inline]
    pub(crate) fn typed<G: Format>(&mut self) -> &mut [G] {
        bytemuck::cast_slice_mut(self.bytes)
    }
}
