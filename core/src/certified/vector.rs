//! The arithmetic that the certified kernels are written in, for one f64 or a register of them.

use core::ops::{Add, Div, Mul, Neg, Sub};

use num_traits::Float;

use crate::exact::Kernel;

/// A format that converts to f64 as it is loaded. The others are widened first.
pub trait Element: crate::Format + Into<f64> {}

impl Element for f64 {}

impl Element for f32 {}

/// Some f64 lanes. Holding one proves that the processor has its instructions, so new ones are made
/// from an old one.
pub trait Vector:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    const LANES: usize;

    fn splat(self, value: f64) -> Self;
    fn with_lanes(self, lane: impl Fn(usize) -> f64) -> Self;
    fn lanes(&self) -> &[f64];

    /// `self·factor + addend`, rounded once.
    fn fused(self, factor: Self, addend: Self) -> Self;
    fn root(self) -> Self;
    /// The greater of two values, neither of which is a NaN.
    fn greater(self, other: Self) -> Self;
    fn if_zero(self, then: Self, otherwise: Self) -> Self;
    fn if_less(self, limit: Self, then: Self, otherwise: Self) -> Self;

    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;

    /// Combines the lanes in any order, and gives every lane the result.
    fn spread(self, combine: impl Fn(Self, Self) -> Self) -> Self;

    #[inline(always)]
    fn first(self) -> f64 {
        self.lanes()[0]
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.and(self.splat(f64::from_bits(u64::MAX >> 1)))
    }

    /// The first values, of which there must be enough.
    #[inline(always)]
    #[rustfmt::skip]
    fn load<T: Element>(self, values: &[T]) -> Self {
        let values = &values[..Self::LANES];
        self.with_lanes(#[inline(always)] |lane| values[lane].into())
    }

    /// The first values, with zeros for any that are missing.
    #[inline(always)]
    #[rustfmt::skip]
    fn load_some<T: Element>(self, values: &[T]) -> Self {
        if values.len() >= Self::LANES {
            return self.load(values);
        }
        self.with_lanes(#[inline(always)] |lane| values.get(lane).map_or(0.0, |&x| x.into()))
    }

    #[inline(always)]
    fn store(self, out: &mut [f64]) {
        out[..Self::LANES].copy_from_slice(self.lanes());
    }
}

/// Work that is compiled for each instruction set. Only what is inlined into `run` benefits.
pub trait Job {
    type Output;

    fn run<V: Vector>(self, zero: V) -> Self::Output;
}

#[inline]
#[cfg_attr(not(vector), expect(unused_variables))]
pub fn dispatch<J: Job>(kernel: Kernel, job: J) -> J::Output {
    #[cfg(vector)]
    if let Some(isa) = kernel.isa {
        return isa.run(super::register::InRegisters(job));
    }
    in_scalars(job)
}

/// Compiles a closure for each instruction set, so that its plain loops can use the widest vectors.
/// It must be marked `#[inline(always)]`.
#[inline]
pub fn vectorized<R>(kernel: Kernel, work: impl FnOnce() -> R) -> R {
    struct Closure<W>(W);

    impl<R, W: FnOnce() -> R> Job for Closure<W> {
        type Output = R;

        #[inline(always)]
        fn run<V: Vector>(self, _: V) -> R {
            self.0()
        }
    }
    dispatch(kernel, Closure(work))
}

/// This stays out of line, so that its large frame costs the vector kernels nothing.
#[inline(never)]
fn in_scalars<J: Job>(job: J) -> J::Output {
    job.run(0.0)
}

impl Vector for f64 {
    const LANES: usize = 1;

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn with_lanes(self, lane: impl Fn(usize) -> f64) -> Self {
        lane(0)
    }

    #[inline(always)]
    fn lanes(&self) -> &[f64] {
        core::slice::from_ref(self)
    }

    #[inline(always)]
    fn fused(self, factor: Self, addend: Self) -> Self {
        Float::mul_add(self, factor, addend)
    }

    #[inline(always)]
    fn root(self) -> Self {
        Float::sqrt(self)
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        self.if_less(other, other, self)
    }

    #[inline(always)]
    fn if_zero(self, then: Self, otherwise: Self) -> Self {
        if self == 0.0 { then } else { otherwise }
    }

    #[inline(always)]
    fn if_less(self, limit: Self, then: Self, otherwise: Self) -> Self {
        if self < limit { then } else { otherwise }
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self::from_bits(self.to_bits() & other.to_bits())
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self::from_bits(self.to_bits() | other.to_bits())
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self::from_bits(self.to_bits() ^ other.to_bits())
    }

    #[inline(always)]
    fn spread(self, _: impl Fn(Self, Self) -> Self) -> Self {
        self
    }
}
