//! The loop under every call. It is the scalar code, which the compiler vectorizes, so every
//! instruction set gives the scalar bits.

use num_complex::Complex;
use num_traits::Zero;

use super::Form;
use super::polar;
use crate::Error;
use crate::error::same_length;
use crate::exact::Kernel;

pub(super) const STORE: u8 = 0;
pub(super) const STORE_BOTH: u8 = 1;
pub(super) const MULTIPLY: u8 = 2;

pub(super) struct SliceJob<'a, F: Form, const ACTION: u8> {
    pub x: &'a [f64],
    pub theta: &'a [f64],
    pub out: &'a mut [Complex<F::Part>],
    /// Empty unless the action is [`STORE_BOTH`].
    pub inverse: &'a mut [Complex<F::Part>],
}

impl<F: Form, const ACTION: u8> SliceJob<'_, F, ACTION> {
    pub fn checked(self, kernel: Kernel) -> Result<(), Error> {
        same_length(self.x.len(), self.theta.len())?;
        same_length(self.x.len(), self.out.len())?;
        if ACTION == STORE_BOTH {
            same_length(self.x.len(), self.inverse.len())?;
        }
        self.run(kernel);
        Ok(())
    }

    #[inline]
    pub fn run(self, _kernel: Kernel) {
        #[cfg(vector)]
        if let Some(isa) = _kernel.isa {
            return isa.run(self);
        }
        self.both_passes();
    }

    #[inline(always)]
    fn both_passes(mut self) {
        if !self.pass::<true>() {
            self.pass::<false>();
        }
    }

    /// Does either the ordinary arguments or the others, and says whether all were ordinary.
    ///
    /// Finding that out in the same loop also leads the compiler to interleave several vectors,
    /// which hides the latency of the series.
    #[inline(always)]
    fn pass<const ORDINARY: bool>(&mut self) -> bool {
        let mut all = true;
        let arguments = self.x.iter().zip(self.theta).zip(&mut *self.out);
        if ACTION == STORE_BOTH {
            for (((&x, &theta), out), inverse) in arguments.zip(&mut *self.inverse) {
                all &= Self::element::<ORDINARY>(x, theta, out, inverse);
            }
        } else {
            for ((&x, &theta), out) in arguments {
                all &= Self::element::<ORDINARY>(x, theta, out, &mut Complex::zero());
            }
        }
        all
    }

    #[inline(always)]
    fn element<const ORDINARY: bool>(
        x: f64,
        theta: f64,
        out: &mut Complex<F::Part>,
        inverse: &mut Complex<F::Part>,
    ) -> bool {
        let ordinary = polar::is_ordinary(x, theta);
        if ORDINARY || !ordinary {
            let [factor, undo] = if ORDINARY {
                polar::ordinary::<F>(x, theta)
            } else {
                polar::extraordinary::<F>(x, theta)
            };
            // The second pass overwrites a wrong factor from the first. It could not undo a wrong
            // product, so the first pass leaves that element alone.
            *out = match ACTION {
                MULTIPLY if ordinary != ORDINARY => *out,
                MULTIPLY => *out * factor,
                _ => factor,
            };
            *inverse = undo;
        }
        ordinary
    }
}

#[cfg(vector)]
impl<F: Form, const ACTION: u8> pulp::WithSimd for SliceJob<'_, F, ACTION> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        self.both_passes();
    }
}
