//! Error-free transformations, and the double-word arithmetic built on them.
//!
//! Each returns `(rounded, residual)`: the result of one floating-point operation, and what its
//! rounding lost. Where the function's premises hold, the two add up to the exact result. Where
//! they fail the residual may be silently wrong, so each has a `checked_` form that gives `None`
//! instead. All need the default floating-point mode: rounding to nearest, and subnormals kept.
//!
//! ```
//! use exacta_core::residual::{checked_two_product, two_sum};
//!
//! assert_eq!(two_sum(1e100, 1.0), (1e100, 1.0));
//! // The product is a normal number, but its residual is below the least subnormal.
//! assert_eq!(checked_two_product(1e-150, 1e-150), None);
//! ```

mod double_word;

use core::ops::{Add, Sub};

pub use double_word::DoubleWord;

use crate::format::{Floating, Value};

/// `f32` or `f64`.
pub trait Word: Floating + num_traits::Float + sealed::Parts {}

mod sealed {
    pub trait Parts {
        /// `2^⌈p/2⌉ + 1`, for a precision of `p` bits.
        const SPLITTER: Self;

        /// `a·b − product`, rounded once.
        fn fused_residual(a: Self, b: Self, product: Self) -> Self;
    }
}

impl Word for f64 {}

impl sealed::Parts for f64 {
    const SPLITTER: Self = ((1 << 27) + 1) as f64;

    #[inline(always)]
    fn fused_residual(a: Self, b: Self, product: Self) -> Self {
        num_traits::Float::mul_add(a, b, -product)
    }
}

impl Word for f32 {}

impl sealed::Parts for f32 {
    const SPLITTER: Self = ((1 << 12) + 1) as f32;

    /// The product is exact in `f64`. A software `fmaf` is slower, and libm's misrounds some
    /// subnormal results.
    #[inline(always)]
    fn fused_residual(a: Self, b: Self, product: Self) -> Self {
        (f64::from(a) * f64::from(b) - f64::from(product)) as f32
    }
}

/// TwoSum, in six operations.
///
/// Premise: the sum is finite and `|a|` is not the largest finite value, which can overflow an
/// inner step. Underflow does no harm.
#[inline(always)]
pub fn two_sum<T: Word>(a: T, b: T) -> (T, T) {
    unordered_sum(a, b)
}

/// FastTwoSum, in three operations.
///
/// Premises: the sum is finite, and `|a| ≥ |b|` or `a` is zero. Underflow does no harm.
#[inline(always)]
pub fn fast_two_sum<T: Word>(a: T, b: T) -> (T, T) {
    ordered_sum(a, b)
}

/// The steps of [`two_sum`], in any arithmetic.
#[inline(always)]
pub(crate) fn unordered_sum<T: Copy + Add<Output = T> + Sub<Output = T>>(a: T, b: T) -> (T, T) {
    let sum = a + b;
    let from_a = sum - b;
    let from_b = sum - from_a;
    (sum, (a - from_a) + (b - from_b))
}

/// The steps of [`fast_two_sum`], in any arithmetic.
#[inline(always)]
pub(crate) fn ordered_sum<T: Copy + Add<Output = T> + Sub<Output = T>>(a: T, b: T) -> (T, T) {
    let sum = a + b;
    (sum, b - (sum - a))
}

/// TwoProduct by a fused multiply-add. It gives the same bits without that instruction, slowly.
///
/// Premises: the product is finite, and the residual does not underflow. The second holds when the
/// product is at least 2^−968 in magnitude (2^−101 in `f32`), or a factor is zero.
#[inline(always)]
pub fn two_product<T: Word>(a: T, b: T) -> (T, T) {
    let product = a * b;
    (product, T::fused_residual(a, b, product))
}

/// TwoProduct by splitting each factor in halves: 17 operations, none of them fused.
///
/// Premises: those of [`two_product`], and no inner step overflows. None does when each factor is
/// below 2^996 in magnitude and the product below 2^1023 (2^115 and 2^127 in `f32`).
#[inline(always)]
pub fn split_two_product<T: Word>(a: T, b: T) -> (T, T) {
    let ((a_high, a_low), (b_high, b_low)) = (split(a), split(b));
    let product = a * b;
    (product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low)
}

/// Veltkamp's splitting, into two halves short enough that their products are exact.
#[inline(always)]
fn split<T: Word>(x: T) -> (T, T) {
    let scaled = x * T::SPLITTER;
    let high = scaled + (x - scaled);
    (high, x - high)
}

/// [`two_sum`], or `None` if the sum is not finite. Either operand may be the largest value.
#[inline]
pub fn checked_two_sum<T: Word>(a: T, b: T) -> Option<(T, T)> {
    checked_fast_two_sum(a, b).or_else(|| checked_fast_two_sum(b, a))
}

/// [`fast_two_sum`], or `None` if a premise fails.
#[inline]
pub fn checked_fast_two_sum<T: Word>(a: T, b: T) -> Option<(T, T)> {
    finite(fast_two_sum(a, b)).filter(|_| a.abs() >= b.abs() || a.is_zero())
}

/// [`two_product`], or `None` if the product is not finite or the residual underflows.
#[inline]
pub fn checked_two_product<T: Word>(a: T, b: T) -> Option<(T, T)> {
    finite(two_product(a, b)).filter(|_| residual_fits(a, b))
}

/// [`split_two_product`], or `None` if a step is not finite or the residual underflows.
#[inline]
pub fn checked_split_two_product<T: Word>(a: T, b: T) -> Option<(T, T)> {
    finite(split_two_product(a, b)).filter(|_| residual_fits(a, b))
}

/// An overflow in any step reaches the residual.
#[inline]
fn finite<T: Word>(pair: (T, T)) -> Option<(T, T)> {
    pair.1.is_finite().then_some(pair)
}

/// Whether the exact product has no bit below the least subnormal.
#[inline]
fn residual_fits<T: Word>(a: T, b: T) -> bool {
    match a.to_value().times(b.to_value()) {
        Value::Finite { significand: significand @ 1.., exponent, .. } => {
            exponent + significand.trailing_zeros() as i32 >= T::ID.range().quantum
        }
        _ => true,
    }
}
