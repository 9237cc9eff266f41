//! Sums and dot products: from a kernel's digits to the core's state.

use exacta_core::exact::{Accumulator, Flags, Operation};
use exacta_core::format::{bf16, f16};
use exacta_core::{Dot, Format, State, Sum, same_length};

use super::kernel::STATES;
use super::{Error, Gpu, THREADS, View};

/// The most terms for one thread, so that no word of a block's integer overflows.
/// `kernels/states.cu` has the reasoning.
const TERMS_A_THREAD: usize = 2000;

/// A format that the GPU reduces: `f64`, `f32`, `f16` or `bf16`.
pub trait Term: Format + sealed::Sealed {}

impl Term for f64 {}
impl Term for f32 {}
impl Term for f16 {}
impl Term for bf16 {}

mod sealed {
    pub trait Sealed {}

    impl Sealed for f64 {}
    impl Sealed for f32 {}
    impl Sealed for super::f16 {}
    impl Sealed for super::bf16 {}
}

impl Gpu {
    /// The exact sum, to round or to merge with any other.
    ///
    /// # Errors
    /// [`Error::Misplaced`] or [`Error::Driver`].
    pub fn sum<F: Term>(&self, x: View<'_, F>) -> Result<Sum<F>, Error> {
        self.reduce(x, x)
    }

    /// The exact dot product.
    ///
    /// # Errors
    /// As for [`sum`](Self::sum), and [`Error::Core`] if the lengths differ.
    pub fn dot<F: Term>(&self, x: View<'_, F>, y: View<'_, F>) -> Result<Dot<F>, Error> {
        same_length(x.len, y.len)?;
        self.reduce(x, y)
    }

    #[expect(unsafe_code)]
    fn reduce<F: Term, O: Operation>(
        &self,
        x: View<'_, F>,
        y: View<'_, F>,
    ) -> Result<Accumulator<F, O>, Error> {
        let blocks = x.len.div_ceil(TERMS_A_THREAD * THREADS as usize);
        let arguments = [self.address(x)?, self.address(y)?, x.len as u64];
        let kernel = self.kernel(STATES, &format!("{}_{}", O::KIND, F::ID))?;
        // SAFETY: the kernel named for `F` reads `len` values of `F` from each view. Both callers
        // pass views of that length, and `address` has checked that each is aligned and on this
        // GPU.
        let reply = unsafe { self.launch(kernel, blocks, &arguments) }?;
        Ok(accumulator(x.len as u64, reply[0] as u8, &reply[1..])?)
    }
}

/// Propagates the carries between the kernel's 16-bit digits. The core refuses a total that `count`
/// terms cannot have.
fn accumulator<F: Format, O: Operation>(
    count: u64,
    flags: u8,
    digits: &[i64],
) -> Result<Accumulator<F, O>, exacta_core::Error> {
    let mut carry = 0;
    let mut half_word = |digit: i64| {
        let total = carry + digit;
        carry = total >> 16;
        u32::from(total as u16)
    };
    let words =
        digits.as_chunks().0.iter().map(|&[low, high]| half_word(low) | half_word(high) << 16);
    Accumulator::try_from(&State::from_parts(F::ID, O::KIND, count, Flags(flags), words)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::LONGEST_REPLY;

    #[test]
    fn digits_of_either_sign_and_any_size_make_the_state() {
        // −1 + 3·2^−149, as −2^37 in the digit of 2^−37 and 3 spread over two.
        let mut digits = [0; LONGEST_REPLY];
        (digits[0], digits[1], digits[7]) = (3 - (5 << 16), 5, -1 << 37);
        let expected = Sum::from_iter([-1.0, f32::from_bits(3)]);
        assert_eq!(accumulator(2, 0b11000, &digits), Ok(expected));
    }

    #[test]
    fn a_total_that_the_count_rules_out_is_refused() {
        let digits: [i64; LONGEST_REPLY] = std::array::from_fn(|index| (index == 19).into());
        assert!(accumulator::<f32, exacta_core::exact::Terms>(2, 0b11000, &digits).is_err());
    }
}
