use crate::exact::DecodeError;
use crate::{FormatId, Kind};

/// Why a reduction gave no number. An operation that fails leaves its accumulator as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// Two slices that go element by element have different lengths.
    #[error("the operands differ in length: {0} and {1}")]
    LengthMismatch(usize, usize),
    /// The count is past [`CAPACITY`](crate::exact::CAPACITY).
    #[error("more than 2^63 terms")]
    Capacity,
    /// A posit was asked for in a directed rounding.
    #[error("posits define only their own rounding, to nearest")]
    DirectedRounding,
    /// The value is too large for a fixed-point format or a quire, or is not finite.
    #[error("the value is outside the range of the format")]
    OutOfRange,
    /// A state of one format or kind was used as another.
    #[error("expected a state of {} {}, found {} {}", expected.0, expected.1, found.0, found.1)]
    Mismatch {
        /// What the operation needed.
        expected: (FormatId, Kind),
        /// What it was given.
        found: (FormatId, Kind),
    },
    /// A sum and a sum of squares cannot have come from the same terms.
    #[error("the sum and the sum of squares are not of the same terms")]
    Unrelated,
    /// A [`Tree`](crate::rounded::Tree) was appended where its subtrees are not the whole's.
    #[error("a part of a tree must start at a multiple of the largest power of two in its length")]
    Misaligned,
    /// Raw operands end in the middle of a term.
    #[error("the bytes end in the middle of a term")]
    PartialTerm,
    /// An output buffer is too short.
    #[error("the buffer must hold {needed} bytes")]
    BufferTooSmall {
        /// The length that would do.
        needed: usize,
    },
    /// The bytes are not a state that this version can read.
    #[error(transparent)]
    Decode(#[from] DecodeError),
}

/// Checks the lengths of two arrays that go element by element.
#[inline]
pub fn same_length(x: usize, y: usize) -> Result<(), Error> {
    if x == y { Ok(()) } else { Err(Error::LengthMismatch(x, y)) }
}
