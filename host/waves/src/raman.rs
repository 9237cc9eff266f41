//! The delayed part of the nonlinear response: the convolution of the power with f·h.

use std::f64::consts::TAU;

use exacta_core::propagator::Complex;

use crate::block::{Real, cast, vectorized};
use crate::grid::{Transform, frequencies, in_transform_order};

/// A damped oscillator's response, h(t) ∝ e^(−t/τ₂)·sin(t/τ₁).
#[derive(Clone, Copy, Debug)]
pub struct Raman {
    pub fraction: f64,
    pub tau1: f64,
    pub tau2: f64,
}

impl Raman {
    /// ∫ f·h(t)·e^(−iΩt) dt. Samples of h would miss this by much on a coarse grid.
    fn transform(self, omega: f64) -> Complex<f64> {
        let ratio = (self.tau2 / self.tau1).powi(2);
        self.fraction * (1.0 + ratio) / (Complex::new(1.0, omega * self.tau2).powi(2) + ratio)
    }
}

/// The power is real, so on an even grid two samples share a complex number, and the transforms
/// are half as long. The filter then mixes each coefficient with the conjugate of its mirror image.
pub struct Convolution<T> {
    transform: Transform<T>,
    /// The filter's factors for a coefficient, and for the conjugate of its mirror image.
    direct: Vec<Complex<T>>,
    mirrored: Vec<Complex<T>>,
    power: Vec<Complex<T>>,
    delayed: Vec<Complex<T>>,
    /// 1 − f.
    instant: T,
}

impl<T: Real> Convolution<T> {
    pub fn new(raman: Raman, points: usize, window: f64) -> Self {
        let omega = in_transform_order(frequencies(points, window));
        let mut response: Vec<_> = omega.into_iter().map(|it| raman.transform(it)).collect();
        let (is_paired, half) = (points.is_multiple_of(2), points / 2);
        let len = if is_paired { half } else { points };
        if is_paired {
            // The highest frequency stands for both of its signs.
            response[half].im = 0.0;
        }
        let factors = |index: usize| {
            if !is_paired {
                return [response[index], Complex::ZERO];
            }
            let (low, high) = (response[index] / 2.0, response[index + half] / 2.0);
            let (sin, cos) = (TAU * index as f64 / points as f64).sin_cos();
            [low + high - (low - high) * sin, Complex::<f64>::I * (low - high) * cos]
        };
        let (direct, mirrored) =
            (0..len).map(|index| factors(index).map(|it| cast(it / len as f64)).into()).unzip();
        let zeros = vec![Complex::from(T::zero()); len];
        Self {
            transform: Transform::plan(len),
            direct,
            mirrored,
            power: zeros.clone(),
            delayed: zeros,
            instant: T::nearest(1.0 - raman.fraction),
        }
    }

    /// Replaces A by i·A·(R ∗ |A|²).
    pub fn respond(&mut self, field: &mut [Complex<T>]) {
        let is_paired = self.power.len() < field.len();
        if is_paired {
            vectorized(
                #[inline(always)]
                || {
                    for (power, [even, odd]) in self.power.iter_mut().zip(field.as_chunks().0) {
                        *power = Complex::new(even.norm_sqr(), odd.norm_sqr());
                    }
                },
            );
        } else {
            for (power, a) in self.power.iter_mut().zip(&*field) {
                *power = Complex::new(a.norm_sqr(), T::zero());
            }
        }
        self.filter();
        let instant = self.instant;
        let turned = |a: Complex<T>, delayed: T| turn(a, instant * a.norm_sqr() + delayed);
        if is_paired {
            vectorized(
                #[inline(always)]
                || {
                    for ([even, odd], it) in field.as_chunks_mut().0.iter_mut().zip(&self.delayed) {
                        (*even, *odd) = (turned(*even, it.re), turned(*odd, it.im));
                    }
                },
            );
        } else {
            field.iter_mut().zip(&self.delayed).for_each(|(a, it)| *a = turned(*a, it.re));
        }
    }

    fn filter(&mut self) {
        let Self { transform, direct, mirrored, power, delayed, .. } = self;
        transform.forward(power);
        // The first coefficient is its own mirror image.
        delayed[0] = direct[0] * power[0] + mirrored[0] * power[0].conj();
        vectorized(
            #[inline(always)]
            || {
                let factors = direct[1..].iter().zip(&mirrored[1..]);
                let values = power[1..].iter().zip(power[1..].iter().rev());
                for (to, ((direct, mirrored), (value, image))) in
                    delayed[1..].iter_mut().zip(factors.zip(values))
                {
                    *to = direct * value + mirrored * image.conj();
                }
            },
        );
        transform.inverse(delayed);
    }
}

/// i·a·rate.
#[inline(always)]
pub fn turn<T: Real>(a: Complex<T>, rate: T) -> Complex<T> {
    Complex::new(-a.im * rate, a.re * rate)
}
