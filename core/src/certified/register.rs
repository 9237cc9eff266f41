//! A [`Vector`] in a register of AVX-512, AVX2 or NEON.

use core::ops::{Add, Div, Mul, Neg, Sub};
use core::slice;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

use super::vector::{Job, Vector};

/// Runs a job on the instruction set's registers.
pub struct InRegisters<J>(pub J);

impl<J: Job> WithSimd for InRegisters<J> {
    type Output = J::Output;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> J::Output {
        self.0.run(Register(simd, simd.splat_f64s(0.0)))
    }
}

#[derive(Clone, Copy)]
struct Register<S: Simd>(S, S::f64s);

/// Methods that are one of pulp's, lane by lane.
macro_rules! forward {
    ($($name:ident($($argument:ident),*) = $pulp:ident;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $argument: Self)*) -> Self {
            Self(self.0, self.0.$pulp(self.1 $(, $argument.1)*))
        }
    )*};
}

macro_rules! operators {
    ($($trait:ident::$name:ident($($argument:ident)?) = $pulp:ident;)*) => {$(
        impl<S: Simd> $trait for Register<S> {
            type Output = Self;

            forward! { $name($($argument)?) = $pulp; }
        }
    )*};
}

operators! {
    Add::add(other) = add_f64s;
    Sub::sub(other) = sub_f64s;
    Mul::mul(other) = mul_f64s;
    Div::div(other) = div_f64s;
    Neg::neg() = neg_f64s;
}

impl<S: Simd> Vector for Register<S> {
    const LANES: usize = S::F64_LANES;

    forward! {
        fused(factor, addend) = mul_add_f64s;
        root() = sqrt_f64s;
        greater(other) = max_f64s;
        and(other) = and_f64s;
        or(other) = or_f64s;
        xor(other) = xor_f64s;
    }

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        Self(self.0, self.0.splat_f64s(value))
    }

    #[inline(always)]
    fn with_lanes(mut self, lane: impl Fn(usize) -> f64) -> Self {
        let lanes: &mut [f64] = cast_slice_mut(slice::from_mut(&mut self.1));
        for (index, slot) in lanes.iter_mut().enumerate() {
            *slot = lane(index);
        }
        self
    }

    #[inline(always)]
    fn lanes(&self) -> &[f64] {
        cast_slice(slice::from_ref(&self.1))
    }

    #[inline(always)]
    fn if_zero(self, then: Self, otherwise: Self) -> Self {
        let Self(simd, lanes) = self;
        let mask = simd.equal_f64s(lanes, simd.splat_f64s(0.0));
        Self(simd, simd.select_f64s(mask, then.1, otherwise.1))
    }

    #[inline(always)]
    fn if_less(self, limit: Self, then: Self, otherwise: Self) -> Self {
        let Self(simd, lanes) = self;
        Self(simd, simd.select_f64s(simd.less_than_f64s(lanes, limit.1), then.1, otherwise.1))
    }

    #[inline(always)]
    #[rustfmt::skip]
    fn spread(mut self, combine: impl Fn(Self, Self) -> Self) -> Self {
        for half in [4, 2, 1] {
            if half < Self::LANES {
                let swapped = self.with_lanes(#[inline(always)] |lane| self.lanes()[lane ^ half]);
                self = combine(self, swapped);
            }
        }
        self
    }
}
