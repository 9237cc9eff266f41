//! The microscope: its aberrations, its detector, and what a weak specimen leaves there.
//!
//! Lengths are in ångströms. A wave vector is `[along the rows, along the columns]`.

use std::f64::consts::PI;

use exacta_core::propagator::Complex;
use exacta_core::residual::Word;

/// That of an electron at 300 kV.
pub const WAVELENGTH: f64 = 0.019_687;
/// The aperture's half angle, in radians.
pub const HALF_ANGLE: f64 = 0.030;
pub const DEFOCUS: f64 = 250.0;
/// It cancels the defocus along the rows, and doubles it along the columns.
pub const ASTIGMATISM: f64 = -DEFOCUS;
/// The spherical aberrations of third and of fifth order.
pub const SPHERICAL: [f64; 2] = [1e4, 1e6];

const APERTURE: f64 = HALF_ANGLE / WAVELENGTH;
const PIXELS_ACROSS: i32 = 8;

/// The coefficients of uⁱvʲ.
pub type Polynomial<T> = [[T; 7]; 7];

/// The aberration phase χ, in radians.
pub fn aberrations() -> Polynomial<f64> {
    let mut chi = Polynomial::default();
    chi[2][0] = PI * WAVELENGTH * (DEFOCUS + ASTIGMATISM);
    chi[0][2] = PI * WAVELENGTH * (DEFOCUS - ASTIGMATISM);
    let binomials: [&[f64]; 2] = [&[1.0, 2.0, 1.0], &[1.0, 3.0, 3.0, 1.0]];
    for (aberration, binomial) in SPHERICAL.into_iter().zip(binomials) {
        // Each is a multiple of (u² + v²)ⁿ.
        let n = binomial.len() - 1;
        let factor = PI / n as f64 * aberration * WAVELENGTH.powi(2 * n as i32 - 1);
        for (i, count) in binomial.iter().enumerate() {
            chi[2 * i][2 * (n - i)] = factor * count;
        }
    }
    chi
}

pub fn evaluate<T: Word>(polynomial: &Polynomial<T>, [u, v]: [T; 2]) -> T {
    let in_v = |row: &[T; 7]| row.iter().rfold(T::zero(), |total, &c| total * v + c);
    polynomial.iter().rfold(T::zero(), |total, row| total * u + in_v(row))
}

/// The centres of the detector's pixels inside the bright disc.
pub fn detector() -> Vec<[f64; 2]> {
    let centre = |at| APERTURE * f64::from(2 * at + 1 - PIXELS_ACROSS) / f64::from(PIXELS_ACROSS);
    let all = (0..PIXELS_ACROSS).flat_map(|i| (0..PIXELS_ACROSS).map(move |j| [i, j].map(centre)));
    all.filter(|&k| is_open(k)).collect()
}

fn is_open([u, v]: [f64; 2]) -> bool {
    u * u + v * v < APERTURE * APERTURE
}

/// `k − q` and `k + q`.
pub fn sidebands<T: Word>(k: [T; 2], q: [T; 2]) -> [[T; 2]; 2] {
    [[k[0] - q[0], k[1] - q[1]], [k[0] + q[0], k[1] + q[1]]]
}

/// Whether each sideband passes the aperture.
pub fn open_sidebands(k: [f64; 2], q: [f64; 2]) -> [bool; 2] {
    sidebands(k, q).map(is_open)
}

/// What pixel k records at the scan frequency q, for each radian of the specimen's phase there.
///
/// It multiplies the probe's waves as they are, and so shares no formula for γ with the methods
/// that it is to test.
pub fn response(chi: &Polynomial<f64>, k: [f64; 2], q: [f64; 2]) -> Complex<f64> {
    let wave = |k| {
        let (sin, cos) = libm::sincos(evaluate(chi, k));
        Complex::new(cos, -sin) * f64::from(is_open(k))
    };
    let (direct, [behind, ahead]) = (wave(k), sidebands(k, q).map(wave));
    Complex::<f64>::I * (direct.conj() * behind - direct * ahead.conj())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The probe, from the aberrations in their usual polar form.
    fn probe([u, v]: [f64; 2]) -> Complex<f64> {
        let (angle, azimuth) = (WAVELENGTH * u.hypot(v), v.atan2(u));
        let path = (DEFOCUS + ASTIGMATISM * (2.0 * azimuth).cos()) * angle.powi(2) / 2.0
            + SPHERICAL[0] * angle.powi(4) / 4.0
            + SPHERICAL[1] * angle.powi(6) / 6.0;
        Complex::from_polar(f64::from(angle < HALF_ANGLE), -2.0 * PI * path / WAVELENGTH)
    }

    /// A weak grating exp(iε cos t) moves under the probe, and the intensity is taken at each place.
    #[test]
    fn the_response_is_the_first_harmonic_of_the_intensity() {
        let (strength, chi) = (1e-3, aberrations());
        for q in [[0.0037, 0.0], [0.02, -0.05], [0.9, 0.4]] {
            for k in detector() {
                let harmonic = |place: i32| {
                    let turn = Complex::cis(f64::from(place) * PI / 4.0);
                    let scattered = probe([k[0] - q[0], k[1] - q[1]]) * turn
                        + probe([k[0] + q[0], k[1] + q[1]]) / turn;
                    (probe(k) + Complex::new(0.0, strength / 2.0) * scattered).norm_sqr() / turn
                };
                let expected = (0..8).map(harmonic).sum::<Complex<f64>>() / (4.0 * strength);
                assert!((response(&chi, k, q) - expected).norm() < 1e-11, "{k:?} {q:?}");
            }
        }
    }
}
