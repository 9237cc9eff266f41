//! The standard case of Dudley, Genty and Coen (2006), in picoseconds, metres and watts.

use std::f64::consts::TAU;
use std::ops::Range;

use exacta_waves::{Complex, Noise, NoiseModel, Propagation, frequencies};

use crate::pulse::problem::energy;

/// The speed of light in nm/ps, and ħ in W·ps².
const LIGHT: f64 = 299_792.458;
const HBAR: f64 = 1.054_571_817e-10;
const CARRIER: f64 = TAU * LIGHT / 835.0;
#[rustfmt::skip]
const BETAS: [f64; 9] = [
    -11.830e-3, 8.1038e-5, -9.5205e-8, 2.0737e-10, -5.3943e-13, 1.3486e-15, -2.5495e-18,
    3.0524e-21, -1.7140e-24,
];

/// The spectrum is judged in this many equal bands.
pub const BANDS: usize = 32;
/// The plots have this many bins over this range, in nm.
pub const BINS: usize = 100;
pub const WAVELENGTHS: Range<f64> = 400.0..1400.0;

pub struct Case {
    launch: Vec<Complex<f64>>,
    pub window: f64,
    pub length: f64,
}

impl Case {
    pub fn new(points: usize, window: f64, length: f64) -> Self {
        let width = 0.05 / (2.0 * 1f64.asinh());
        let time = |index| (index as f64 / points as f64 - 0.5) * window;
        let launch = (0..points).map(|index| (100.0 / (time(index) / width).cosh()).into());
        Self { launch: launch.collect(), window, length }
    }

    pub fn propagation(&self) -> Propagation<'_> {
        Propagation::new(&self.launch, self.window, self.length)
            .betas(&BETAS)
            .gamma(0.11)
            .raman(0.18, 0.0122, 0.032)
            .shock(1.0 / CARRIER)
    }

    /// The ends of this many equal parts of the fibre.
    pub fn planes(&self, count: usize) -> Vec<f64> {
        (1..=count).map(|plane| plane as f64 / count as f64 * self.length).collect()
    }

    /// The mean of the values in each bin of wavelength.
    pub fn binned(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut bins = [(0.0, 0.0); BINS];
        for (value, omega) in values.zip(frequencies(self.launch.len(), self.window)) {
            let wavelength = TAU * LIGHT / (CARRIER + omega);
            if WAVELENGTHS.contains(&wavelength) {
                let (total, count) = &mut bins[((wavelength - WAVELENGTHS.start) / bin()) as usize];
                (*total, *count) = (*total + value, *count + 1.0);
            }
        }
        bins.map(|(total, count)| total / count).into()
    }
}

/// The width of a bin, in nm.
pub fn bin() -> f64 {
    (WAVELENGTHS.end - WAVELENGTHS.start) / BINS as f64
}

pub fn noise(model: NoiseModel, seed: u64) -> Noise {
    Noise::new(model, CARRIER, HBAR * CARRIER, seed)
}

pub fn decibels(ratio: f64) -> f64 {
    10.0 * ratio.log10()
}

pub fn minus(a: &[Complex<f64>], b: &[Complex<f64>]) -> Vec<Complex<f64>> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// The indices of each band whose energy is above this level, in dB of the strongest band's.
pub fn bands_above(spectrum: &[Complex<f64>], level: f64) -> Vec<Range<usize>> {
    let width = spectrum.len() / BANDS;
    let energies: Vec<_> = spectrum.chunks(width).map(energy).collect();
    let strongest = energies.iter().copied().fold(0.0, f64::max);
    let bands = (0..BANDS).filter(|&band| decibels(energies[band] / strongest) > level);
    bands.map(|band| band * width..(band + 1) * width).collect()
}
