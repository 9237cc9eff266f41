//! Exact reductions of slices on rayon's threads.
//!
//! The bits are those of one thread, whatever the pool's size. A short slice stays on the caller's
//! thread; to choose a pool, call from inside [`rayon::ThreadPool::install`].
//!
//! ```
//! use exacta::parallel;
//! use exacta_core::Rounding;
//!
//! let tenths = vec![0.1; 1_000_000];
//! assert_eq!(parallel::sum(&tenths), 100_000.0);
//!
//! // A state can be merged, encoded, and rounded in any direction.
//! let state = parallel::sum_state(&tenths);
//! assert_eq!(state.round(Rounding::Up)?.value, 100_000.0_f64.next_up());
//! # Ok::<(), exacta_core::Error>(())
//! ```

use exacta_core::certified::{Estimate, Formula, suits_run};
use exacta_core::exact::{Accumulator, Kernel, Operation};
use exacta_core::format::Floating;
use exacta_core::{Dot, Error, Format, Rounding, Sum, is_default_float_mode};

/// Terms that take much longer to add than to hand to another thread.
const GRAIN: usize = 1 << 17;

/// The exact sum, rounded once to nearest.
pub fn sum<F: Floating>(terms: &[F]) -> F {
    certified(Formula::SUM, terms, terms).unwrap_or_else(|| {
        sum_state(terms).finish().expect("a slice's total has a nearest value in a floating format")
    })
}

/// The exact dot product, rounded once to nearest.
///
/// # Errors
/// As for [`exacta_core::dot`].
pub fn dot<F: Format>(x: &[F], y: &[F]) -> Result<F, Error> {
    certified(Formula::Dot, x, y).map_or_else(|| dot_state(x, y)?.finish(), Ok)
}

/// The result, unless it needs the exact path.
fn certified<F: Format>(formula: Formula, x: &[F], y: &[F]) -> Option<F> {
    if x.len() != y.len() || !suits_run(Kernel::detect(), formula, F::ID, x.len()) {
        return None;
    }
    estimate(formula, x, y)?.finish(formula, x.len() as u64).round(Rounding::Nearest)
}

fn estimate<F: Format>(formula: Formula, x: &[F], y: &[F]) -> Option<Estimate> {
    if x.len() <= GRAIN {
        // Each thread of the pool has a floating-point mode of its own.
        return is_default_float_mode().then(|| Estimate::of(Kernel::detect(), formula, x, y));
    }
    let half = x.len() / 2;
    let (left, right) = rayon::join(
        || estimate(formula, &x[..half], &y[..half]),
        || estimate(formula, &x[half..], &y[half..]),
    );
    Some(left?.merged(right?))
}

/// The exact sum, not yet rounded.
pub fn sum_state<F: Format>(terms: &[F]) -> Sum<F> {
    if terms.len() <= GRAIN {
        let mut total = Sum::new();
        total.add_slice(terms);
        return total;
    }
    let (left, right) = terms.split_at(terms.len() / 2);
    merged(rayon::join(|| sum_state(left), || sum_state(right)))
}

/// The exact dot product, not yet rounded.
///
/// # Errors
/// [`Error::LengthMismatch`].
pub fn dot_state<F: Format>(x: &[F], y: &[F]) -> Result<Dot<F>, Error> {
    if x.len() <= GRAIN || x.len() != y.len() {
        let mut total = Dot::new();
        return total.add_products(x, y).map(|()| total);
    }
    let half = x.len() / 2;
    let (left, right) =
        rayon::join(|| dot_state(&x[..half], &y[..half]), || dot_state(&x[half..], &y[half..]));
    Ok(merged((left?, right?)))
}

fn merged<F: Format, O: Operation>(
    (mut left, right): (Accumulator<F, O>, Accumulator<F, O>),
) -> Accumulator<F, O> {
    left.merge(&right).expect("a slice has fewer than 2^63 terms");
    left
}
