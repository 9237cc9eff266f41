//! `exp(x + iθ)` of packed arrays. A complex array comes as its parts, whose type picks the form.

use bytemuck::{Pod, cast_slice_mut};
use exacta_array::Float;
use exacta_core::propagator::{Binary64, Complex, Narrowed, Propagator};
use exacta_cuda::{View, ViewMut};
use exacta_engine::open_gpu;
use pyo3::prelude::*;

use crate::array::Array;
use crate::error::{detached, invalid};
use crate::resident::Resident;

/// Calls a slice method of the form that suits the outputs, without the GIL.
macro_rules! propagate {
    ($py:ident, $format:expr, $method:ident($x:ident, $theta:ident, $($out:expr),+)) => {{
        let (x, theta) = ($x.packed()?, $theta.packed()?);
        let outcome = match $format {
            Float::F32 => $py.detach(|| Propagator::<Narrowed>::new().$method(x, theta, $(complex($out)),+)),
            Float::F64 => $py.detach(|| Propagator::<Binary64>::new().$method(x, theta, $(complex($out)),+)),
            Float::F16 | Float::BF16 | Float::Posit32 | Float::BPosit32 => {
                return Err(invalid("the result must be complex64 or complex128"));
            }
        };
        outcome.map_err(invalid)
    }};
}

fn complex<T: Pod>(bytes: &mut [u8]) -> &mut [Complex<T>] {
    cast_slice_mut(bytes)
}

#[pyfunction]
pub fn exp(py: Python<'_>, x: Array, theta: Array, mut out: Array) -> PyResult<()> {
    let (format, out) = (out.format, out.bytes_mut(&[&x, &theta])?);
    propagate!(py, format, exp_into(x, theta, out))
}

#[pyfunction]
pub fn exp_and_inverse(
    py: Python<'_>,
    x: Array,
    theta: Array,
    mut out: Array,
    mut inverse: Array,
) -> PyResult<()> {
    let inverse = inverse.bytes_mut(&[&x, &theta, &out])?;
    let (format, out) = (out.format, out.bytes_mut(&[&x, &theta])?);
    propagate!(py, format, exp_and_inverse_into(x, theta, out, inverse))
}

#[pyfunction]
pub fn multiply(py: Python<'_>, x: Array, theta: Array, mut state: Array) -> PyResult<()> {
    let (format, state) = (state.format, state.bytes_mut(&[&x, &theta])?);
    propagate!(py, format, multiply(x, theta, state))
}

/// Of two packed float64 arrays, into a new complex64 one.
#[pyfunction]
#[expect(unsafe_code)]
pub fn exp_on_gpu(py: Python<'_>, x: Resident, theta: Resident, out: Resident) -> PyResult<()> {
    // SAFETY: `propagator.py` has checked that the arrays have those types and no gaps, and nothing
    // else has the new one yet.
    let (x_view, theta, out) = unsafe {
        let [x, theta] = [&x, &theta].map(|array| View::from_raw(array.address, array.len()));
        (x, theta, ViewMut::from_raw(out.address, out.len()))
    };
    detached(py, || Ok(open_gpu(x.gpu)?.exp_into(x_view, theta, out)?))
}
