//! Tallies to and from the core's states.

use exacta_core::exact::DecodeError;
use exacta_core::{FormatId, Kind, State};
use num_bigint::{BigInt, Sign};

use super::{Base, LongNumber, Tally};
use crate::Result;

impl From<&State> for LongNumber {
    /// The sum of the finite terms.
    fn from(state: &State) -> Self {
        let bytes: Vec<u8> = state.words().flat_map(u32::to_le_bytes).collect();
        Self { coefficient: BigInt::from_signed_bytes_le(&bytes), exponent: state.quantum() }.odd()
    }
}

impl From<&State> for Tally {
    fn from(state: &State) -> Self {
        Self::new(Base::Two, state.count(), state.flags(), state.into())
    }
}

impl Tally {
    /// A tally from a file may have bits that no terms of the format can give.
    pub fn to_state(&self, format: FormatId, kind: Kind) -> Result<State> {
        let (empty, finite) = (State::new(format, kind), self.finite(Base::Two).odd());
        let len = 4 * empty.words().count();
        let shift =
            if finite.is_zero() { Ok(0) } else { u32::try_from(finite.exponent - empty.quantum()) };
        let integer = shift.ok().map(|shift| finite.coefficient << shift);
        let Some(integer) = integer.filter(|integer| integer.bits() < 8 * len as u64) else {
            return Err(exacta_core::Error::from(DecodeError::Damaged).into());
        };
        let mut bytes = integer.to_signed_bytes_le();
        bytes.resize(len, if integer.sign() == Sign::Minus { 0xFF } else { 0 });
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        Ok(State::from_parts(format, kind, self.count(), self.flags(), words)?)
    }
}
