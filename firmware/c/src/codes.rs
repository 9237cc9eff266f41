//! The numbers that cross the interface. They never change.

use exacta_core::exact::DecodeError;
use exacta_core::{Error, Rounding};

/// What every function returns.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Status {
    EXACTA_OK = 0,
    /// A pointer is null or misaligned, arrays overlap, or a rounding, size or step is not valid.
    EXACTA_BAD_ARGUMENT = 1,
    /// The accumulator did not come from `init` or `decode` of its type.
    EXACTA_UNINITIALIZED = 2,
    /// There are more than 2^63 terms.
    EXACTA_CAPACITY = 3,
    /// An integer cannot hold the result: it is too large, an infinity or a NaN.
    EXACTA_OUT_OF_RANGE = 4,
    /// The buffer is shorter than the encoding.
    EXACTA_BUFFER_TOO_SMALL = 5,
    /// The bytes are not a whole, undamaged state.
    EXACTA_DAMAGED = 6,
    /// The state is of another type of accumulator, or processes differ in the type or the count.
    EXACTA_MISMATCH = 7,
    /// A later release wrote the state.
    EXACTA_NEWER_VERSION = 8,
    /// The propagator needs rounding to nearest, subnormals kept, and no traps.
    EXACTA_FLOAT_MODE = 9,
    /// There is no room for the entries of a matrix product, a copy of an operand, or packets.
    #[cfg_attr(target_os = "none", expect(dead_code))]
    EXACTA_NO_MEMORY = 10,
    /// The transport between processes, such as MPI, reported an error.
    #[cfg_attr(target_os = "none", expect(dead_code))]
    EXACTA_EXCHANGE_FAILED = 11,
}

impl Status {
    #[inline(always)]
    pub fn of(call: impl FnOnce() -> Result<(), Self>) -> Self {
        call().err().unwrap_or(Self::EXACTA_OK)
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::Capacity => Self::EXACTA_CAPACITY,
            Error::OutOfRange => Self::EXACTA_OUT_OF_RANGE,
            Error::BufferTooSmall { .. } => Self::EXACTA_BUFFER_TOO_SMALL,
            Error::Mismatch { .. } | Error::Decode(DecodeError::UnknownFormat) => {
                Self::EXACTA_MISMATCH
            }
            Error::Decode(DecodeError::NewerVersion(_)) => Self::EXACTA_NEWER_VERSION,
            Error::Decode(_) => Self::EXACTA_DAMAGED,
            _ => Self::EXACTA_BAD_ARGUMENT,
        }
    }
}

/// The direction of the one rounding.
// Not an enum, since C may pass any integer.
pub type exacta_rounding = i32;

/// To nearest, and ties to even.
pub const EXACTA_NEAREST: exacta_rounding = 0;
pub const EXACTA_DOWN: exacta_rounding = 1;
pub const EXACTA_UP: exacta_rounding = 2;
pub const EXACTA_TOWARD_ZERO: exacta_rounding = 3;

pub fn rounding(code: exacta_rounding) -> Result<Rounding, Status> {
    match code {
        EXACTA_NEAREST => Ok(Rounding::Nearest),
        EXACTA_DOWN => Ok(Rounding::Down),
        EXACTA_UP => Ok(Rounding::Up),
        EXACTA_TOWARD_ZERO => Ok(Rounding::TowardZero),
        _ => Err(Status::EXACTA_BAD_ARGUMENT),
    }
}
