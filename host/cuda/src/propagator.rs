//! `exp(x + iθ)` for arrays on the GPU.

use exacta_core::propagator::{self, Complex};
use exacta_core::same_length;

use super::kernel::PROPAGATOR;
use super::{Error, Gpu, View, ViewMut};

impl Gpu {
    /// The bits of [`exacta_core::propagator::exp_into`], as each result's real and imaginary part.
    ///
    /// If a finite θ is beyond 2^30, the arrays are copied and the CPU does the work.
    ///
    /// # Errors
    /// [`Error::Misplaced`], [`Error::Driver`], and [`Error::Core`] if the lengths differ.
    #[expect(unsafe_code)]
    pub fn exp_into(
        &self,
        x: View<'_, f64>,
        theta: View<'_, f64>,
        out: ViewMut<'_, [f32; 2]>,
    ) -> Result<(), Error> {
        same_length(x.len, theta.len)?;
        same_length(x.len, out.0.len)?;
        let arguments =
            [self.address(x)?, self.address(theta)?, self.address(out.0)?, x.len as u64];
        let kernel = self.kernel(PROPAGATOR, "exp_narrowed")?;
        // SAFETY: the kernel reads two views and writes the third, which is exclusive. Each has
        // `len` values, and `address` has checked that it is aligned and on this GPU.
        let unfinished = unsafe { self.launch(kernel, 1, &arguments) }?[0] != 0;
        if unfinished {
            self.overwrite(out, &on_cpu(&self.download(x)?, &self.download(theta)?)?)?;
        }
        Ok(())
    }
}

pub(super) fn on_cpu(x: &[f64], theta: &[f64]) -> Result<Vec<[f32; 2]>, Error> {
    let mut factors = vec![Complex::default(); x.len()];
    propagator::exp_into(x, theta, &mut factors)?;
    Ok(factors.into_iter().map(|z| [z.re, z.im]).collect())
}
