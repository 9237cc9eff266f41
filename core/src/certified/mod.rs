//! Certified rounding: the exact path's results, at about the cost of inexact ones.
//!
//! A caller who wants a rounded result and no state does not need the exact total. A close value
//! with a rigorous bound is enough whenever both ends of the interval round alike. Any other result
//! is left in doubt, and the caller takes it to an accumulator.
//!
//! `pass` has the method and its proof. `along` applies it to the neighbouring terms of one result,
//! and `across` to many results side by side. `matrix`, `small` and `sparse` serve matrix products.
//! `ball` carries the bound through a statistic to the rounding, and `pairs` through a covariance.
//! `fractions` rounds totals that are exact already.
//!
//! This module is for Exacta's crates, and may change in any release.

mod across;
mod along;
mod ball;
mod balls;
mod estimate;
mod formula;
mod fractions;
mod largest;
mod matrix;
mod pairs;
mod panel;
mod pass;
#[cfg(vector)]
mod register;
mod slices;
mod small;
mod sparse;
mod total;
mod vector;

pub use across::{DEPTH, Precision, Tile};
pub use along::BLOCK;
pub use ball::Ball;
pub use balls::WIDTH;
pub use estimate::{Enclosure, Estimate};
pub use formula::Formula;
pub use fractions::{FRACTIONS, Form, Fractions};
pub use largest::largest_binade;
pub use matrix::{Entries, STEPS, STRIP, Strip};
pub use pairs::Variable;
pub use panel::Panel;
pub use slices::{dot, sum};
pub use small::{SMALL_ENTRIES, SMALL_STEPS, SmallProducts};
pub use sparse::{Index, SparseRows};
pub use vector::{Element, vectorized};

use crate::exact::Kernel;
pub use crate::prefetch::prefetch;
use crate::{FormatId, is_default_float_mode};

/// On a microcontroller, f64 arithmetic is slower than the integer path, and takes much flash.
const HAS_F64: bool = cfg!(any(vector, target_pointer_width = "64", target_family = "wasm"));
/// Whether scalar code has a fused multiply-add, which is very slow in software.
const HAS_SCALAR_FMA: bool = !cfg!(any(target_arch = "x86_64", target_family = "wasm"));
/// The fewest terms that are worth widening into a buffer.
const FEWEST_WIDENED: usize = 256;

/// Whether the bounds hold for a result of this many terms, on this thread.
#[inline]
pub fn is_sound(formula: Formula, format: FormatId, count: u64) -> bool {
    HAS_F64
        && !matches!(format, FormatId::Fixed(_))
        && formula.ddof() < count
        && count <= ball::MOST_TERMS
        && is_default_float_mode()
}

/// Whether the kernel has the instructions that make the formula faster than an accumulator.
#[inline]
pub fn is_fast(kernel: Kernel, formula: Formula) -> bool {
    kernel.is_vector() || HAS_SCALAR_FMA || !formula.needs_products()
}

/// Whether an accumulator is faster on a run of this many neighbouring terms. It is for long sums
/// in the narrow IEEE formats, whose bits usually fit one f64.
#[inline]
pub fn is_run_better_exact(formula: Formula, format: FormatId, count: usize) -> bool {
    !formula.needs_products() && format.is_ieee() && format != FormatId::F64 && count > BLOCK
}

/// Whether to try [`Estimate::of`] on a run of this many terms, before an accumulator.
#[inline]
pub fn suits_run(kernel: Kernel, formula: Formula, format: FormatId, count: usize) -> bool {
    let pays = matches!(format, FormatId::F64 | FormatId::F32)
        || formula.needs_products() && count >= FEWEST_WIDENED;
    pays && !is_run_better_exact(formula, format, count)
        && is_fast(kernel, formula)
        && is_sound(formula, format, count as u64)
}
