//! An accumulator whose format is a run-time value.

use core::fmt;

use super::encoding::{self, Encoded};
use super::layout::Layout;
use super::tally::LimbTally;
use super::term::EncodedTerm;
use super::{Accumulator, Flags, Kind, Operation};
use crate::{Error, Format, FormatId, Rounded, Rounding};

const F64_SUM: Layout = Layout { format: FormatId::F64, kind: Kind::Sum };
const WIDEST: Layout = Layout { format: FormatId::F64, kind: Kind::Dot };

type StateLimbs = heapless::Vec<i64, { WIDEST.words() }>;

/// An exact partial result of any format and kind, as devices and files exchange it.
///
/// It converts to and from [`Sum`](crate::Sum) and [`Dot`](crate::Dot), which are smaller and have
/// the vector kernels. Two states are equal when their encodings are.
///
/// ```
/// use exacta_core::{FormatId, Kind, State, Sum};
///
/// let mut state = State::new(FormatId::F32, Kind::Sum);
/// state.add_le_bytes(&1.5f32.to_le_bytes())?;
///
/// let mut buffer = [0; State::MAX_ENCODED_LEN];
/// assert_eq!(Sum::<f32>::decode(state.encode(&mut buffer)?)?.finish()?, 1.5);
/// # Ok::<(), exacta_core::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct State {
    pub(super) layout: Layout,
    pub(super) tally: LimbTally<StateLimbs>,
}

fn zeros(layout: Layout) -> StateLimbs {
    core::iter::repeat_n(0, layout.words()).collect()
}

impl State {
    /// The longest encoding of any state.
    pub const MAX_ENCODED_LEN: usize = encoding::encoded_len(WIDEST);

    /// A state with no terms.
    pub fn new(format: FormatId, kind: Kind) -> Self {
        let layout = Layout { format, kind };
        Self { layout, tally: LimbTally::new(zeros(layout)) }
    }

    /// A state from what [`count`](Self::count), [`flags`](Self::flags) and [`words`](Self::words)
    /// give. It takes only as many words as it has.
    ///
    /// # Errors
    /// [`Error::Decode`] if there are too few words, or if no terms give these parts.
    pub fn from_parts(
        format: FormatId,
        kind: Kind,
        count: u64,
        flags: Flags,
        words: impl IntoIterator<Item = u32>,
    ) -> Result<Self, Error> {
        let layout = Layout { format, kind };
        let tally = encoding::assemble(layout, count, flags, words.into_iter(), zeros(layout))?;
        Ok(Self { layout, tally })
    }

    /// The format of the terms.
    pub const fn format(&self) -> FormatId {
        self.layout.format
    }

    /// Whether the terms are values or products.
    pub const fn kind(&self) -> Kind {
        self.layout.kind
    }

    /// The number of terms.
    pub const fn count(&self) -> u64 {
        self.tally.count()
    }

    /// Which sorts of term there were.
    pub const fn flags(&self) -> Flags {
        self.tally.flags
    }

    /// The sum of the finite terms, in units of 2 to the [`quantum`](Self::quantum): the 32-bit
    /// words of an integer in two's complement, from the lowest.
    pub fn words(&self) -> impl Iterator<Item = u32> {
        self.tally.limbs.digits().map(|digit| digit as u32)
    }

    /// The exponent of the lowest bit that any term can have.
    pub const fn quantum(&self) -> i32 {
        self.layout.quantum()
    }

    /// Adds packed little-endian operands: values for a sum, and `a, b` pairs for a dot product.
    ///
    /// # Errors
    /// [`Error::PartialTerm`].
    pub fn add_le_bytes(&mut self, operands: &[u8]) -> Result<(), Error> {
        if !operands.len().is_multiple_of(self.format().size() * self.kind().arity()) {
            return Err(Error::PartialTerm);
        }
        let layout = self.layout;
        match layout.format.size() {
            // Passing the commonest layout as a constant folds its decoding.
            _ if layout == F64_SUM => self.add_operands::<8>(F64_SUM, operands),
            1 => self.add_operands::<1>(layout, operands),
            2 => self.add_operands::<2>(layout, operands),
            4 => self.add_operands::<4>(layout, operands),
            _ => self.add_operands::<8>(layout, operands),
        }
        Ok(())
    }

    #[inline(always)]
    fn add_operands<const SIZE: usize>(&mut self, layout: Layout, bytes: &[u8]) {
        let operands = bytes.as_chunks::<SIZE>().0;
        let raw = |bytes: &[u8; SIZE]| {
            let mut wide = [0; 8];
            wide[..SIZE].copy_from_slice(bytes);
            u64::from_le_bytes(wide)
        };
        match layout.kind {
            Kind::Sum => {
                self.tally.add_all(layout, operands.iter().map(|x| EncodedTerm::Single(raw(x))))
            }
            Kind::Dot => {
                let pairs = operands.as_chunks().0.iter();
                self.tally
                    .add_all(layout, pairs.map(|[a, b]| EncodedTerm::Product(raw(a), raw(b))));
            }
        }
    }

    /// Adds every term of another state.
    ///
    /// # Errors
    /// [`Error::Mismatch`] for another format or kind, or [`Error::Capacity`].
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        self.layout.require(other.layout)?;
        self.tally.merge(&other.tally)
    }

    /// The encoding of the total, rounded once to any format.
    ///
    /// # Errors
    /// [`Error::Capacity`] past 2^63 terms, and those of [`FormatId::round`].
    pub fn round_to(&self, format: FormatId, rounding: Rounding) -> Result<Rounded<u64>, Error> {
        self.tally.check_capacity()?;
        format.round(self.tally.value(self.layout, rounding), rounding)
    }

    /// The bytes that [`encode`](Self::encode) writes.
    pub const fn encoded_len(&self) -> usize {
        encoding::encoded_len(self.layout)
    }

    /// Writes the canonical, checksummed encoding at the start of `out`, and returns that part.
    ///
    /// # Errors
    /// [`Error::BufferTooSmall`] or [`Error::Capacity`].
    pub fn encode<'a>(&self, out: &'a mut [u8]) -> Result<&'a [u8], Error> {
        encoding::encode(&self.tally, self.layout, out)
    }

    /// Reads exactly one encoding.
    ///
    /// # Errors
    /// [`Error::Decode`].
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let encoded = Encoded::parse(bytes)?;
        Ok(Self { layout: encoded.layout, tally: encoded.read(zeros(encoded.layout))? })
    }
}

impl<F: Format, O: Operation> From<&Accumulator<F, O>> for State {
    fn from(accumulator: &Accumulator<F, O>) -> Self {
        let mut state = Self::new(F::ID, O::KIND);
        state.tally.merge_unchecked(&accumulator.tally);
        state
    }
}

impl<F: Format, O: Operation> TryFrom<&State> for Accumulator<F, O> {
    type Error = Error;

    fn try_from(state: &State) -> Result<Self, Error> {
        Self::LAYOUT.require(state.layout)?;
        let mut accumulator = Self::new();
        accumulator.tally.merge_unchecked(&state.tally);
        Ok(accumulator)
    }
}

impl Eq for State {}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tally.debug(self.layout, f.debug_struct("State"))
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for State {
    fn format(&self, f: defmt::Formatter<'_>) {
        self.tally.log(self.layout, defmt::intern!("State"), f);
    }
}
