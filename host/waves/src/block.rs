//! Complex numbers in blocks that keep real and imaginary parts apart, so that their products
//! vectorize without shuffles.

use std::array::from_fn;

use exacta_core::propagator::Complex;
use num_traits::Float;
use rustfft::FftNum;

pub const LANES: usize = 8;

pub trait Real: FftNum + Float + Into<f64> {
    fn nearest(x: f64) -> Self;
}

impl Real for f32 {
    #[inline(always)]
    fn nearest(x: f64) -> Self {
        x as f32
    }
}

impl Real for f64 {
    #[inline(always)]
    fn nearest(x: f64) -> Self {
        x
    }
}

#[inline(always)]
pub fn cast<T: Real, U: Real>(z: Complex<T>) -> Complex<U> {
    Complex::new(U::nearest(z.re.into()), U::nearest(z.im.into()))
}

/// Runs inlined loops on the widest vectors that the processor has.
#[inline(always)]
pub fn vectorized<R>(loops: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(loops)
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Block<T> {
    re: [T; LANES],
    im: [T; LANES],
}

impl<T: Real> Block<T> {
    #[inline(always)]
    pub fn zero() -> Self {
        Self { re: [T::zero(); LANES], im: [T::zero(); LANES] }
    }

    /// The last block is filled with zeros.
    pub fn pack(values: &[Complex<f64>]) -> impl Iterator<Item = Self> {
        values.chunks(LANES).map(|chunk| match chunk.try_into() {
            Ok(whole) => Self::load(whole),
            Err(_) => Self::load(&from_fn(|lane| chunk.get(lane).copied().unwrap_or_default())),
        })
    }

    pub fn unpack(blocks: &[Self]) -> impl Iterator<Item = Complex<f64>> {
        blocks.iter().flat_map(|block| {
            let mut values = [Complex::ZERO; LANES];
            block.store(&mut values);
            values
        })
    }

    #[inline(always)]
    pub fn load<S: Real>(values: &[Complex<S>; LANES]) -> Self {
        let mut block = Self::zero();
        for (lane, value) in values.iter().enumerate() {
            Complex { re: block.re[lane], im: block.im[lane] } = cast(*value);
        }
        block
    }

    #[inline(always)]
    pub fn store<S: Real>(&self, values: &mut [Complex<S>; LANES]) {
        for (lane, value) in values.iter_mut().enumerate() {
            *value = cast(Complex::new(self.re[lane], self.im[lane]));
        }
    }

    #[inline(always)]
    pub fn times(mut self, other: &Self) -> Self {
        for lane in 0..LANES {
            let (re, im) = (self.re[lane], self.im[lane]);
            self.re[lane] = re * other.re[lane] - im * other.im[lane];
            self.im[lane] = re * other.im[lane] + im * other.re[lane];
        }
        self
    }

    #[inline(always)]
    pub fn conjugate(mut self) -> Self {
        for im in &mut self.im {
            *im = -*im;
        }
        self
    }

    #[inline(always)]
    pub fn scaled(mut self, factors: &[T; LANES]) -> Self {
        for (lane, &factor) in factors.iter().enumerate() {
            self.re[lane] = self.re[lane] * factor;
            self.im[lane] = self.im[lane] * factor;
        }
        self
    }

    /// `self + weight · other`.
    #[inline(always)]
    pub fn plus(mut self, weight: T, other: &Self) -> Self {
        for lane in 0..LANES {
            self.re[lane] = self.re[lane] + weight * other.re[lane];
            self.im[lane] = self.im[lane] + weight * other.im[lane];
        }
        self
    }

    /// Adds each squared modulus to its lane's total.
    #[inline(always)]
    pub fn add_squares(&self, totals: &mut [f64; LANES]) {
        for (lane, total) in totals.iter_mut().enumerate() {
            *total += cast::<T, f64>(Complex::new(self.re[lane], self.im[lane])).norm_sqr();
        }
    }
}
