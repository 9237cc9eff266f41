//! The core's accumulators behind one type, so that each format's kernels are compiled once.

use std::mem;

use exacta_core::exact::Kernel;
use exacta_core::{Dot, Error, Format, FormatId, Kind, Rounding, State, Sum};

use crate::{Float, with_float};

/// Neighbouring terms of one total, as aligned bytes: the values of `x`, or their products with
/// `y`. The two are equally long, and a sum ignores `y`.
#[derive(Clone, Copy, Debug)]
pub struct PackedTerms<'a> {
    /// The values, or the first factors.
    pub x: &'a [u8],
    /// The second factors.
    pub y: &'a [u8],
}

impl<'a> PackedTerms<'a> {
    /// Both operands, in their own type.
    #[inline]
    pub fn typed<F: Format>(self) -> (&'a [F], &'a [F]) {
        (bytemuck::cast_slice(self.x), bytemuck::cast_slice(self.y))
    }
}

/// A [`Sum`] or a [`Dot`] of any format.
pub trait Accumulator: Send {
    /// Adds terms of its format.
    fn add(&mut self, kernel: Kernel, terms: PackedTerms<'_>);

    /// The state so far. The accumulator starts again.
    fn take(&mut self) -> State;

    /// The encoding of the total, rounded once. The accumulator starts again.
    fn take_rounded(&mut self, to: FormatId, rounding: Rounding) -> Result<u64, Error>;
}

/// An empty accumulator.
pub fn accumulator(format: Float, kind: Kind) -> Box<dyn Accumulator> {
    with_float!(format, F => match kind.arity() {
        1 => Box::new(Sum::<F>::new()),
        _ => Box::new(Dot::<F>::new()),
    })
}

macro_rules! accumulator {
    ($type:ident, |$total:ident, $kernel:ident, $x:ident, $y:pat_param| $add:expr) => {
        impl<F: Format> Accumulator for $type<F> {
            fn add(&mut self, $kernel: Kernel, terms: PackedTerms<'_>) {
                let ($total, ($x, $y)) = (self, terms.typed());
                $add
            }

            fn take(&mut self) -> State {
                State::from(&mem::take(self))
            }

            fn take_rounded(&mut self, to: FormatId, rounding: Rounding) -> Result<u64, Error> {
                if to != F::ID {
                    return Ok(self.take().round_to(to, rounding)?.value);
                }
                let rounded = self.round(rounding);
                *self = Self::new();
                Ok(rounded?.value.to_raw())
            }
        }
    };
}

accumulator!(Sum, |sum, kernel, x, _| sum.add_slice_with(kernel, x));
accumulator!(Dot, |dot, kernel, x, y| {
    dot.add_products_with(kernel, x, y).expect("packed operands are equally long");
});
