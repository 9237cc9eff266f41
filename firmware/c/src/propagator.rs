//! `exp(x + iθ)` in its three forms.

use exacta_core::is_default_float_mode;
use exacta_core::propagator::{Binary32, Binary64, Complex, Form, Narrowed, Propagator};

use crate::codes::Status;
use crate::pointers::{apart, array, array_mut};

/// exp(x[i] + i·theta[i]) for i below len, evaluated in double precision and rounded once to float.
///
/// `out` takes 2·len values: real and imaginary parts in turn, as in an array of `float _Complex`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exacta_exp(
    x: *const f64,
    theta: *const f64,
    out: *mut f32,
    len: usize,
) -> Status {
    // SAFETY: the caller's promise.
    Status::of(|| unsafe { exp::<Narrowed>(x, theta, out.cast(), len) })
}

/// The same in float arithmetic after the reduction, for a single-precision FPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exacta_exp_binary32(
    x: *const f64,
    theta: *const f64,
    out: *mut f32,
    len: usize,
) -> Status {
    // SAFETY: the caller's promise.
    Status::of(|| unsafe { exp::<Binary32>(x, theta, out.cast(), len) })
}

/// The same with results in double precision.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn exacta_exp_binary64(
    x: *const f64,
    theta: *const f64,
    out: *mut f64,
    len: usize,
) -> Status {
    // SAFETY: the caller's promise.
    Status::of(|| unsafe { exp::<Binary64>(x, theta, out.cast(), len) })
}

unsafe fn exp<F: Form>(
    x: *const f64,
    theta: *const f64,
    out: *mut Complex<F::Part>,
    len: usize,
) -> Result<(), Status> {
    if !is_default_float_mode() {
        return Err(Status::EXACTA_FLOAT_MODE);
    }
    apart(x, out, len)?;
    apart(theta, out, len)?;
    // SAFETY: the caller promises that each is null or holds `len` values. A `Complex` is laid out
    // as two parts, and `apart` has shown that `out` overlaps neither input.
    let (x, theta, out) = unsafe { (array(x, len)?, array(theta, len)?, array_mut(out, len)?) };
    Ok(Propagator::<F>::new().exp_into(x, theta, out)?)
}
