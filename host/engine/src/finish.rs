//! The one rounding of each result of a grouped or a running reduction, and where it goes.

use bytemuck::cast_slice_mut;
use exacta_core::format::{Floating, Value};
use exacta_core::{Format, FormatId, Rounding};

use crate::totals::Rounder;
use crate::{Error, Need, Operation, Request, Result, refuse};

/// How an exact total becomes an encoding.
#[derive(Clone, Copy, Debug)]
pub struct Finish {
    pub operation: Operation,
    pub rounding: Rounding,
    /// A result of fewer terms is `fill`.
    pub fewest: u64,
    pub fill: u64,
    pub format: FormatId,
}

impl Finish {
    pub fn new(request: &Request, format: FormatId) -> Result<Self> {
        let &Request { operation, rounding, fewest, fill, contract, .. } = request;
        contract.permit(Need::Axes)?;
        format.round(0f64.to_value(), rounding)?;
        let fill = match format.round(fill.to_value(), rounding) {
            Ok(fill) => fill.value,
            Err(_) if fewest == 0 => 0,
            Err(_) => refuse!("an integer result cannot be {fill}"),
        };
        Ok(Self { operation, rounding, fewest, fill, format })
    }

    /// It is `None` for a value that an integer format cannot hold.
    pub fn encode(&self, value: Value) -> Option<u64> {
        self.format.round(value, self.rounding).ok().map(|rounded| rounded.value)
    }
}

pub fn out_of_range() -> Error {
    Error::input(OUT_OF_RANGE)
}

/// The message for a result that an integer format cannot hold.
pub const OUT_OF_RANGE: &str = "a result is beyond the range of its integer type";

/// Room for results in C order, in a floating format or an integer's.
#[derive(Debug)]
pub struct Sink<'a> {
    format: FormatId,
    bytes: &'a mut [u8],
}

impl<'a> Sink<'a> {
    pub(crate) fn new<G: Floating>(results: &'a mut [G]) -> Self {
        Self { format: G::ID, bytes: cast_slice_mut(results) }
    }

    /// The bytes are aligned for the format.
    pub fn of_bytes(format: FormatId, bytes: &'a mut [u8]) -> Self {
        Self { format, bytes }
    }

    /// How a request's results are rounded for it, if it has room for exactly this many.
    pub(crate) fn finish(&self, request: &Request, results: usize) -> Result<Finish> {
        match self.bytes.len() / self.format.size() {
            room if room == results => Finish::new(request, self.format),
            room => Err(exacta_core::Error::LengthMismatch(room, results).into()),
        }
    }

    pub(crate) fn format(&self) -> FormatId {
        self.format
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        self.bytes
    }

    /// Takes the room of the first results, and keeps the rest.
    pub(crate) fn split_off(&mut self, results: usize) -> Self {
        let bytes = self.bytes.split_off_mut(..results * self.format.size());
        Self { format: self.format, bytes: bytes.expect("there is room for every result") }
    }

    /// Has `write` give the encodings of the next results, which are at most [`Rounder::ROOM`].
    pub(crate) fn write_block(
        &mut self,
        len: usize,
        write: impl FnOnce(&mut [u64]) -> Option<()>,
    ) -> Result<()> {
        let mut room = self.split_off(len);
        if room.format.size() == 8 {
            return write(cast_slice_mut(room.bytes)).ok_or_else(out_of_range);
        }
        let encodings = &mut [0; Rounder::ROOM][..len];
        write(encodings).ok_or_else(out_of_range)?;
        if room.format.size() == 4 {
            let narrow = cast_slice_mut::<_, u32>(room.bytes).iter_mut();
            narrow.zip(encodings).for_each(|(to, raw)| *to = *raw as u32);
        } else {
            encodings.iter().enumerate().for_each(|(index, &raw)| room.put(index, raw));
        }
        Ok(())
    }

    /// Writes one result, wherever it lies.
    #[inline]
    pub(crate) fn put(&mut self, index: usize, raw: u64) {
        match self.format.size() {
            1 => self.bytes[index] = raw as u8,
            2 => cast_slice_mut(self.bytes)[index] = raw as u16,
            4 => cast_slice_mut(self.bytes)[index] = raw as u32,
            _ => cast_slice_mut(self.bytes)[index] = raw,
        }
    }
}
