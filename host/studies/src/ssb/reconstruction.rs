//! The specimen's phase at one frequency of the scan, from what the detector recorded.

use exacta_core::propagator::Complex;
use exacta_core::residual::Word;
use num_traits::Zero;

use super::correction::Pixel;
use super::optics::{self, Polynomial};

pub struct Detector {
    chi: Polynomial<f64>,
    pub pixels: Vec<Pixel>,
}

/// One Fourier coefficient of the phase, by each method.
pub struct Estimates {
    pub f64: Complex<f64>,
    pub subtraction: Complex<f32>,
    pub shifted: Complex<f32>,
}

/// The sums over pixels of a record turned back by γ's phase, and of |γ|.
#[derive(Default)]
struct Sums<T> {
    turned: Complex<T>,
    weight: T,
}

impl Detector {
    pub fn new() -> Self {
        let chi = optics::aberrations();
        Self { chi, pixels: optics::detector().into_iter().map(|k| Pixel::new(&chi, k)).collect() }
    }

    /// Simulates the records of a specimen that has this coefficient at q, and inverts them.
    pub fn reconstruct(&self, q: [f64; 2], coefficient: Complex<f64>) -> Estimates {
        let (mut wide, mut subtraction, mut shifted) =
            (Sums::default(), Sums::default(), Sums::default());
        for pixel in &self.pixels {
            let open = optics::open_sidebands(pixel.k, q);
            let record = coefficient * optics::response(&self.chi, pixel.k, q);
            let narrowed = Complex::new(record.re as f32, record.im as f32);
            wide.add(record, pixel.in_f64(q, open));
            subtraction.add(narrowed, pixel.by_subtraction(q, open));
            shifted.add(narrowed, pixel.by_shift(q, open));
        }
        Estimates { f64: wide.phase(), subtraction: subtraction.phase(), shifted: shifted.phase() }
    }
}

impl<T: Word> Sums<T> {
    fn add(&mut self, record: Complex<T>, correction: Complex<T>) {
        let modulus = correction.norm_sqr().sqrt();
        if !modulus.is_zero() {
            self.turned = self.turned + record * (correction.conj() / modulus);
            self.weight = self.weight + modulus;
        }
    }

    /// A record is iγ times the phase. Where γ is zero at every pixel, nothing is known of it.
    fn phase(self) -> Complex<T> {
        if self.weight.is_zero() {
            return Complex::zero();
        }
        Complex::new(self.turned.im, -self.turned.re) / self.weight
    }
}
