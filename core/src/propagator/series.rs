//! The polynomials for exp, sine and cosine, derived at compile time from Taylor's series.

use core::f64::consts::{FRAC_PI_4, LN_2};

/// Coefficients by power. 17! is still exact in f64.
type Polynomial = [f64; 18];

/// For an f32 result, each within 2^−33 on its interval: e^r in r; cos ρ and sin ρ / ρ in ρ².
pub(super) const EXP: [f64; 8] = pick(economize(TAYLOR_EXP, 7, LN_2 / 2.0), 0, 1);
pub(super) const COS: [f64; 5] = pick(economize(TAYLOR_COS_SIN, 9, FRAC_PI_4), 0, 2);
pub(super) const SIN: [f64; 5] = pick(economize(TAYLOR_COS_SIN, 9, FRAC_PI_4), 1, 2);

/// For an f64 result: Taylor's series from r², ρ⁴ and ρ³ on, until a term is below 2^−57.
pub(super) const EXP_TAIL: [f64; 12] = pick(TAYLOR_EXP, 2, 1);
pub(super) const COS_TAIL: [f64; 7] = pick(TAYLOR_COS_SIN, 4, 2);
pub(super) const SIN_TAIL: [f64; 8] = pick(TAYLOR_COS_SIN, 3, 2);

const TAYLOR_EXP: Polynomial = taylor([1.0; 4]);
/// cos + sin, whose even and odd powers never mix.
const TAYLOR_COS_SIN: Polynomial = taylor([1.0, 1.0, -1.0, -1.0]);

/// Taylor's series of a function whose derivatives at 0 repeat these four.
const fn taylor(derivatives: [f64; 4]) -> Polynomial {
    let (mut series, mut factorial, mut k) = ([0.0; _], 1.0, 0);
    while k < series.len() {
        series[k] = derivatives[k % 4] / factorial;
        k += 1;
        factorial *= k as f64;
    }
    series
}

/// Lowers the degree by subtracting Chebyshev polynomials, which changes the values on ±`radius`
/// nearly as little as is possible.
const fn economize(mut series: Polynomial, degree: usize, radius: f64) -> Polynomial {
    let mut n = series.len() - 1;
    while n > degree {
        // The coefficients of T_n(x / radius) from the top, scaled to cancel the power n.
        let (mut term, mut j) = (series[n], 0);
        while 2 * j <= n {
            let power = n - 2 * j;
            series[power] -= term;
            let ratio =
                (power * power.saturating_sub(1)) as f64 / (4 * (j + 1) * (n - j - 1)) as f64;
            term *= -ratio * radius * radius;
            j += 1;
        }
        n -= 1;
    }
    series
}

const fn pick<const N: usize>(series: Polynomial, first: usize, step: usize) -> [f64; N] {
    let (mut picked, mut index) = ([0.0; N], 0);
    while index < N {
        picked[index] = series[first + index * step];
        index += 1;
    }
    picked
}
