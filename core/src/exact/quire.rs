//! The posit standard's own quire, for exchange with other posit software and hardware.

use super::flags::Flags;
use super::limbs::Limbs;
use super::tally::LimbTally;
use crate::format::{Format, Posit32};
use crate::{Dot, Error};

const WORDS: usize = 16;

/// The sign bit alone.
const NAR: [u8; 64] = {
    let mut bytes = [0; 64];
    bytes[63] = 0x80;
    bytes
};

impl Dot<Posit32> {
    /// The total as the standard's quire: a 512-bit two's-complement integer in units of 2^−240,
    /// lowest byte first.
    ///
    /// ```
    /// use exacta_core::{Dot, format::Posit32};
    ///
    /// let total = Dot::from_iter([(Posit32::ONE, Posit32::ONE)]);
    /// let quire = total.to_quire()?;
    /// assert_eq!(quire[240 / 8], 1);
    /// assert_eq!(Dot::from_quire(&quire).finish()?, Posit32::ONE);
    /// # Ok::<(), exacta_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::OutOfRange`] for a magnitude of 2^271 or more, which takes at least 2^31 products,
    /// and [`Error::Capacity`].
    pub fn to_quire(&self) -> Result<[u8; 64], Error> {
        self.tally.check_capacity()?;
        if self.tally.flags.non_finite().is_some() {
            return Ok(NAR);
        }
        let mut digits = self.tally.limbs.digits().map(|digit| digit as u32);
        let words: [u32; WORDS] = core::array::from_fn(|_| digits.next().unwrap_or(0));
        let sign = (words[WORDS - 1].cast_signed() >> 31).cast_unsigned();
        let quire = bytemuck::must_cast(words.map(u32::to_le_bytes));
        if digits.all(|digit| digit == sign) && quire != NAR {
            Ok(quire)
        } else {
            Err(Error::OutOfRange)
        }
    }

    /// An accumulator that holds the value of a quire, given as by [`to_quire`](Self::to_quire).
    ///
    /// A quire has no count, so this one's is made up: enough products to have reached the value.
    pub fn from_quire(quire: &[u8; 64]) -> Self {
        let mut total = Self::new();
        if *quire == NAR {
            total.add(Posit32::NAR);
            return total;
        }
        let words = bytemuck::must_cast::<_, [[u8; 4]; WORDS]>(*quire).map(u32::from_le_bytes);
        // The top word counts units of maxpos².
        let top = words[WORDS - 1].cast_signed();
        let limbs = Limbs::new(core::array::from_fn(|index| match words.get(index) {
            Some(_) if index == WORDS - 1 => top.into(),
            word => word.map_or(0, |&word| word.into()),
        }));
        let flags = Flags::of(limbs.value(0).unwrap_or(Posit32::ZERO.to_value()));
        total.tally = LimbTally::from_parts(u64::from(top.unsigned_abs()) + 1, flags, limbs);
        total
    }
}
