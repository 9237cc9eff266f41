//! Seeded inputs.

use exacta_core::Format;
use exacta_core::format::Floating;

/// Terms in the races that stay in cache.
pub const IN_CACHE: usize = 32_768;
/// Terms in the races that no cache holds.
pub const IN_MEMORY: usize = 1 << 25;

/// Standard normal values, each scaled by a power of two up to `2^±spread`, in any format.
pub fn normal<F: Floating>(seed: u64, len: usize, spread: i32) -> Vec<F> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let term = |_| {
        let radius = (-2.0 * (1.0 - rng.f64()).ln()).sqrt();
        let x = radius * (std::f64::consts::TAU * rng.f64()).cos();
        F::nearest((x * 2f64.powi(rng.i32(-spread..=spread))).to_value())
    };
    (0..len).map(term).collect()
}

/// Data whose total an error bound alone cannot round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hard {
    /// Normal values and their negations.
    TotalZero,
    /// Values up to 10^30 and their negations, beside two normal values.
    IllConditioned,
    /// Normal values and their negations, beside 1 and 2^−53.
    Tie,
    /// Integers from −9 to 9.
    SmallIntegers,
}

impl Hard {
    /// Every kind.
    pub const ALL: [Self; 4] =
        [Self::TotalZero, Self::IllConditioned, Self::Tie, Self::SmallIntegers];

    /// The name in a table.
    pub fn name(self) -> &'static str {
        match self {
            Self::TotalZero => "total zero",
            Self::IllConditioned => "condition 10^30",
            Self::Tie => "a tie",
            Self::SmallIntegers => "small integers",
        }
    }

    /// An even number of terms, in a random order.
    pub fn terms(self, len: usize) -> Vec<f64> {
        let [x, _] = self.factors(len);
        x
    }

    /// The terms, and factors that leave their products as hard.
    pub fn factors(self, len: usize) -> [Vec<f64>; 2] {
        let mut rng = fastrand::Rng::with_seed(3);
        let (scale, spread, left) = match self {
            Self::TotalZero => (1.0, 0, [0.0; 2]),
            Self::IllConditioned => (1e17 / len as f64 * 100.0, 43, [0.1, 0.7]),
            Self::Tie => (1.0, 0, [1.0, f64::EPSILON / 2.0]),
            Self::SmallIntegers => {
                return [(); 2].map(|()| (0..len).map(|_| f64::from(rng.i32(-9..=9))).collect());
            }
        };
        let halves = normal::<f64>(1, len / 2 - 1, spread).into_iter().zip(normal(2, len / 2, 0));
        let cancelling = halves.flat_map(|(x, y)| [(x * scale, y), (-x * scale, y)]);
        let mut pairs: Vec<_> = cancelling.chain(left.map(|x| (x, 1.0))).collect();
        rng.shuffle(&mut pairs);
        <(Vec<_>, Vec<_>)>::from_iter(pairs).into()
    }
}
