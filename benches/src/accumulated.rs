//! Totals by way of an accumulator, which `exacta_core::sum` and `dot` avoid where they can.

use exacta_core::exact::Kernel;
use exacta_core::{Dot, Format, Sum};

/// The time includes setting up the accumulator and rounding it.
pub fn accumulated_sum<F: Format>(kernel: Kernel, x: &[F]) -> F {
    let mut total = Sum::new();
    total.add_slice_with(kernel, x);
    total.finish().unwrap()
}

/// As [`accumulated_sum`], for slices of one length.
pub fn accumulated_dot<F: Format>(kernel: Kernel, (x, y): (&[F], &[F])) -> F {
    let mut total = Dot::new();
    total.add_products_with(kernel, x, y).unwrap();
    total.finish().unwrap()
}
