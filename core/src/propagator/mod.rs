//! `exp(x + iθ)` from f64 arguments: the factor by which a wave solver advances its state.
//!
//! Narrowing the arguments first would lose what no routine can win back: 50 ulps at
//! x = −80.000003, and the whole phase at large θ. Here they are reduced in f64, and only then does
//! the precision drop. Every processor and kernel gives the same bits, in the default
//! floating-point mode.
//!
//! ```
//! use exacta_core::propagator::{self, Binary64, Complex, Propagator};
//!
//! let factor: Complex<f32> = propagator::exp(-80.000003, 1e9);
//! assert_eq!(factor.re, ((-80.000003f64).exp() * 1e9f64.cos()) as f32);
//!
//! let mut state = [Complex::new(2.0, 0.0); 2];
//! Propagator::<Binary64>::new().multiply(&[0.0, -0.5], &[0.0, 3.0], &mut state)?;
//! assert_eq!(state[0], Complex::new(2.0, 0.0));
//! # Ok::<(), exacta_core::Error>(())
//! ```
//!
//! | Arguments | Result |
//! |---|---|
//! | a NaN, or an infinite θ | the canonical NaN in both components |
//! | θ = 0 | an imaginary part of zero, whatever x |
//! | a modulus too large, or x = +∞ | each component that does not fit is an infinity of its sign |
//! | a modulus too small, or x = −∞ | subnormals, then zeros; the error bound grows by their spacing |

mod form;
mod phase;
mod polar;
mod reduce;
mod scale;
mod series;
mod slices;

use core::marker::PhantomData;

pub use form::{Binary32, Binary64, Form, Narrowed};
pub use num_complex::Complex;
pub use phase::{Differences, Phase, Phase2};
pub use scale::Scale;

use num_traits::Zero;

use self::slices::{MULTIPLY, STORE, STORE_BOTH, SliceJob};
use crate::Error;
use crate::exact::Kernel;

/// `exp(x + iθ)` in the default form, [`Narrowed`].
#[inline]
pub fn exp(x: f64, theta: f64) -> Complex<f32> {
    Propagator::<Narrowed>::new().exp(x, theta)
}

/// [`exp`] of each pair, on the fastest kernel.
///
/// # Errors
/// [`Error::LengthMismatch`], with nothing written.
pub fn exp_into(x: &[f64], theta: &[f64], out: &mut [Complex<f32>]) -> Result<(), Error> {
    Propagator::<Narrowed>::new().exp_into(x, theta, out)
}

/// The propagator in any [`Form`].
///
/// The slice methods fail with [`Error::LengthMismatch`], and write nothing, unless all their
/// slices have one length.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Propagator<F: Form = Narrowed> {
    kernel: Kernel,
    form: PhantomData<F>,
}

impl<F: Form> Propagator<F> {
    /// On the fastest kernel.
    #[inline]
    pub fn new() -> Self {
        Self::with_kernel(Kernel::detect())
    }

    /// On a given kernel.
    pub const fn with_kernel(kernel: Kernel) -> Self {
        Self { kernel, form: PhantomData }
    }

    /// `exp(x + iθ)`.
    #[inline]
    pub fn exp(self, x: f64, theta: f64) -> Complex<F::Part> {
        let mut out = [Complex::zero()];
        SliceJob::<F, STORE> { x: &[x], theta: &[theta], out: &mut out, inverse: &mut [] }
            .run(self.kernel);
        out[0]
    }

    /// `exp(x + iθ)` and `exp(−x − iθ)`, from one sine and cosine. Each is as accurate as the
    /// other.
    #[inline]
    pub fn exp_and_inverse(self, x: f64, theta: f64) -> (Complex<F::Part>, Complex<F::Part>) {
        let (mut out, mut inverse) = ([Complex::zero()], [Complex::zero()]);
        SliceJob::<F, STORE_BOTH> {
            x: &[x],
            theta: &[theta],
            out: &mut out,
            inverse: &mut inverse,
        }
        .run(self.kernel);
        (out[0], inverse[0])
    }

    /// [`exp`](Self::exp) of each pair.
    pub fn exp_into(
        self,
        x: &[f64],
        theta: &[f64],
        out: &mut [Complex<F::Part>],
    ) -> Result<(), Error> {
        SliceJob::<F, STORE> { x, theta, out, inverse: &mut [] }.checked(self.kernel)
    }

    /// [`exp_and_inverse`](Self::exp_and_inverse) of each pair.
    pub fn exp_and_inverse_into(
        self,
        x: &[f64],
        theta: &[f64],
        out: &mut [Complex<F::Part>],
        inverse: &mut [Complex<F::Part>],
    ) -> Result<(), Error> {
        SliceJob::<F, STORE_BOTH> { x, theta, out, inverse }.checked(self.kernel)
    }

    /// `state[i] *= exp(x[i], θ[i])`, with no buffer for the factors.
    pub fn multiply(
        self,
        x: &[f64],
        theta: &[f64],
        state: &mut [Complex<F::Part>],
    ) -> Result<(), Error> {
        SliceJob::<F, MULTIPLY> { x, theta, out: state, inverse: &mut [] }.checked(self.kernel)
    }

    /// `a·e^(iα) − b·e^(iβ)`, from `(α + β)/2` and `(α − β)/2`.
    ///
    /// The error is relative to `|a − b| + |a + b|·|sin δ|`, where δ is the half difference, so two
    /// waves that nearly cancel keep their digits. [`Phase`] gives δ without cancellation.
    pub fn difference(
        self,
        a: impl Into<Complex<F::Part>>,
        b: impl Into<Complex<F::Part>>,
        half_sum: f64,
        half_difference: f64,
    ) -> Complex<F::Part> {
        let (a, b) = (a.into(), b.into());
        let Complex { re: cos, im: sin } = self.exp(0.0, half_difference);
        let across = (a + b) * sin;
        self.exp(0.0, half_sum) * ((a - b) * cos + Complex::new(-across.im, across.re))
    }
}

impl<F: Form> Default for Propagator<F> {
    fn default() -> Self {
        Self::new()
    }
}
