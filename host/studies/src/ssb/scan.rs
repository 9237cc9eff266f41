//! The square of probe positions: its frequencies, its transforms, and the specimen under it.

use std::f64::consts::TAU;

use exacta_core::propagator::Complex;
use rustfft::{FftDirection, FftNum, FftPlanner};

/// The width of the scan in ångströms: 512 steps of 0.525.
pub const WIDTH: f64 = 268.8;
pub const PARTICLES: usize = 14;

#[derive(Clone, Copy)]
pub struct Scan {
    /// Along each side. It is even.
    pub positions: usize,
}

impl Scan {
    /// The wave vector at an index into a spectrum.
    pub fn frequency(self, index: usize) -> [f64; 2] {
        let n = self.positions;
        [index % n, index / n]
            .map(|at| (at as f64 - if at > n / 2 { n as f64 } else { 0.0 }) / WIDTH)
    }

    /// The phase of round crystals on a film of uneven thickness, in radians and with a mean of 0.
    pub fn specimen(self) -> Vec<f64> {
        let mut rng = fastrand::Rng::with_seed(300);
        let mut particle = |_| {
            let [x, y, size, turn] = [(); 4].map(|()| rng.f64());
            let centre = [x, y].map(|at| WIDTH * (0.1 + 0.8 * at));
            (centre, 10.0 + 16.0 * size, libm::sincos(TAU * turn))
        };
        let particles: Vec<_> = (0..PARTICLES).map(&mut particle).collect();
        let n = self.positions;
        let phase = |index: usize| {
            let [x, y] = [index % n, index / n].map(|at| WIDTH * at as f64 / n as f64);
            let crystal = |&(centre, radius, (sin, cos)): &([f64; 2], f64, (f64, f64))| {
                let (x, y) = (x - centre[0], y - centre[1]);
                let thickness = (radius * radius - x * x - y * y).max(0.0).sqrt();
                0.002 * thickness * (1.0 + 0.3 * libm::cos(TAU * (x * cos + y * sin) / 6.0))
            };
            let film = libm::sin(TAU * x / WIDTH) + libm::sin(TAU * y / WIDTH);
            0.02 * film + particles.iter().map(crystal).sum::<f64>()
        };
        let phases: Vec<_> = (0..n * n).map(phase).collect();
        let mean = exacta_core::sum(&phases) / phases.len() as f64;
        phases.into_iter().map(|phase| phase - mean).collect()
    }

    /// The Fourier coefficients of an image. A real image needs only the rows from the first to
    /// the middle one, so those are all that is kept.
    pub fn spectrum(self, image: &[f64]) -> Vec<Complex<f64>> {
        let values = image.iter().map(|value| Complex::from(value / image.len() as f64));
        let mut spectrum = self.transform(values.collect(), FftDirection::Forward);
        spectrum.truncate(self.positions * (self.positions / 2 + 1));
        spectrum
    }

    /// The inverse of [`Self::spectrum`], computed in `T`.
    pub fn image<T: FftNum + Into<f64>>(self, spectrum: &[Complex<T>]) -> Vec<f64> {
        let n = self.positions;
        let mut values = spectrum.to_vec();
        // Each of these rows also stands for its mirror image.
        values[n..n * n / 2].iter_mut().for_each(|value| *value = *value + *value);
        values.resize(n * n, Complex::from(T::zero()));
        self.transform(values, FftDirection::Inverse).into_iter().map(|it| it.re.into()).collect()
    }

    fn transform<T: FftNum>(
        self,
        mut values: Vec<Complex<T>>,
        direction: FftDirection,
    ) -> Vec<Complex<T>> {
        let n = self.positions;
        let rows = FftPlanner::new().plan_fft(n, direction);
        for _ in 0..2 {
            rows.process(&mut values);
            values = (0..n * n).map(|index| values[index % n * n + index / n]).collect();
        }
        values
    }
}
