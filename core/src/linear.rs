//! Matrix × vector and FIR filters, with each result rounded once and nothing allocated.
//!
//! They take every format, fixed point included, and round to any other. A host has faster and more
//! general products in the crate `exacta`.
//!
//! ```
//! use exacta_core::{Rounding, linear};
//!
//! let matrix = [1e100, 1.0, -1e100, 0.5, 0.25, 0.0];
//! let mut out = [0f32; 2];
//! linear::matvec(&matrix, &[1.0, 2.0, 1.0], Rounding::Nearest, &mut out)?;
//! assert_eq!(out, [2.0, 1.0]);
//!
//! linear::fir(&[1.0, -1.0], &[1.0, 4.0, 9.0], Rounding::Nearest, &mut out)?;
//! assert_eq!(out, [3.0, 5.0]);
//! # Ok::<(), exacta_core::Error>(())
//! ```

use crate::certified::{Estimate, Formula, suits_run};
use crate::exact::Kernel;
use crate::{Dot, Error, Format, Rounding, same_length};

/// Multiplies a matrix, which is stored row after row, by `x`. It has a row for each result.
///
/// # Errors
/// [`Error::LengthMismatch`], before anything is written. Those of [`Dot::round_to`] leave the
/// earlier results written, and the others as they were.
pub fn matvec<F: Format, G: Format>(
    matrix: &[F],
    x: &[F],
    rounding: Rounding,
    out: &mut [G],
) -> Result<(), Error> {
    same_length(matrix.len(), x.len().saturating_mul(out.len()))?;
    let (kernel, mut rest) = (Kernel::detect(), matrix);
    for result in out {
        let row = rest.split_off(..x.len()).unwrap_or_default();
        let certified = suits_run(kernel, Formula::Dot, F::ID, x.len()).then(|| {
            let estimate = Estimate::of(kernel, Formula::Dot, row, x);
            estimate.finish(Formula::Dot, x.len() as u64).round(rounding)
        });
        *result = match certified.flatten() {
            Some(value) => value,
            None => {
                let mut total = Dot::new();
                total.add_products_with(kernel, row, x)?;
                total.round_to(rounding)?.value
            }
        };
    }
    Ok(())
}

/// Filters a signal, wherever all the taps meet a sample.
///
/// With `n` taps, `out[i]` is the sum of `taps[k]·signal[i + n − 1 − k]`. So the signal has `n − 1`
/// more samples than there are results. To filter a stream, start each block with the last `n − 1`
/// samples of the one before.
///
/// # Errors
/// As for [`matvec`]. There must be at least one tap.
pub fn fir<F: Format, G: Format>(
    taps: &[F],
    signal: &[F],
    rounding: Rounding,
    out: &mut [G],
) -> Result<(), Error> {
    let history = taps.len().checked_sub(1).ok_or(Error::LengthMismatch(0, 1))?;
    same_length(signal.len(), history + out.len())?;
    for (window, result) in signal.windows(taps.len()).zip(out) {
        let mut total = Dot::new();
        total.extend(taps.iter().rev().copied().zip(window.iter().copied()));
        *result = total.round_to(rounding)?.value;
    }
    Ok(())
}
