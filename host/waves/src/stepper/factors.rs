//! The propagator P(s) = exp(L·s) and its inverse at each node of a step.

use exacta_core::propagator::{Binary64, Complex, Form, Narrowed, Propagator};

use crate::Precision;
use crate::block::{Block, Real};

/// The factors that are computed at a time, so that they stay in the cache until they are packed.
const CHUNK: usize = 256;

/// Takes each x and θ, and writes exp(x + iθ) and its inverse.
type Write = fn(&[f64], &[f64], [&mut [Complex<f64>]; 2]);

/// A way to compute the propagator.
#[derive(Clone, Copy, Debug)]
pub struct Exponential {
    pub write: Write,
    /// Whether the factors have only the range of f32.
    pub is_narrow: bool,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the damping of {damping:.0} in one step is beyond ln({format}::MAX) = {limit:.2}, so the \
     inverse propagator overflows"
)]
pub struct DampingTooLarge {
    damping: f64,
    format: &'static str,
    limit: f64,
}

impl From<DampingTooLarge> for exacta_engine::Error {
    fn from(refusal: DampingTooLarge) -> Self {
        Self::input(refusal.to_string())
    }
}

impl Exponential {
    pub const WIDE: Self = Self {
        write: |x, theta, [out, inverse]| {
            let outcome =
                Propagator::<Binary64>::new().exp_and_inverse_into(x, theta, out, inverse);
            outcome.expect("the lengths are equal");
        },
        is_narrow: false,
    };

    /// One of the core's forms that give f32.
    pub fn narrow<F: Form<Part = f32>>() -> Self {
        let write: Write = |x, theta, wide| {
            let mut narrow = [(); 2].map(|()| vec![Complex::ZERO; x.len()]);
            let [out, inverse] = &mut narrow;
            let outcome = Propagator::<F>::new().exp_and_inverse_into(x, theta, out, inverse);
            outcome.expect("the lengths are equal");
            for (wide, narrow) in wide.into_iter().zip(narrow) {
                for (wide, narrow) in wide.iter_mut().zip(narrow) {
                    *wide = Complex::new(narrow.re.into(), narrow.im.into());
                }
            }
        };
        Self { write, is_narrow: true }
    }

    pub fn of(precision: Precision) -> Self {
        match precision {
            Precision::Double | Precision::Mixed => Self::WIDE,
            Precision::Single => Self::narrow::<Narrowed>(),
        }
    }

    /// exp(z) and exp(−z).
    pub fn at(self, z: Complex<f64>) -> [Complex<f64>; 2] {
        let (mut out, mut inverse) = ([Complex::ZERO], [Complex::ZERO]);
        (self.write)(&[z.re], &[z.im], [&mut out, &mut inverse]);
        [out[0], inverse[0]]
    }

    /// The most damping that a step may have.
    pub(crate) fn limit(self) -> f64 {
        if self.is_narrow { f64::from(f32::MAX) } else { f64::MAX }.ln()
    }

    pub(crate) fn admit(self, damping: f64) -> Result<(), DampingTooLarge> {
        let (format, limit) = (if self.is_narrow { "f32" } else { "f64" }, self.limit());
        if damping > limit { Err(DampingTooLarge { damping, format, limit }) } else { Ok(()) }
    }
}

pub struct Factors<T> {
    pub forward: Vec<Block<T>>,
    /// It is empty without damping, where the conjugate serves and keeps more of a step in cache.
    back: Vec<Block<T>>,
}

impl<T: Real> Factors<T> {
    pub fn empty() -> Self {
        Self { forward: Vec::new(), back: Vec::new() }
    }

    #[inline(always)]
    pub fn back(&self, at: usize) -> Block<T> {
        if self.back.is_empty() { self.forward[at].conjugate() } else { self.back[at] }
    }

    pub fn compute(&mut self, linear: &[Complex<f64>], distance: f64, exponential: Exponential) {
        let is_damped = linear.iter().any(|rate| rate.re != 0.0);
        self.forward.clear();
        self.back.clear();
        let [mut x, mut theta] = [[0.0; CHUNK]; 2];
        let [mut forward, mut back] = [[Complex::ZERO; CHUNK]; 2];
        for rates in linear.chunks(CHUNK) {
            for ((x, theta), rate) in x.iter_mut().zip(&mut theta).zip(rates) {
                (*x, *theta) = (rate.re * distance, rate.im * distance);
            }
            let len = rates.len();
            (exponential.write)(&x[..len], &theta[..len], [&mut forward[..len], &mut back[..len]]);
            self.forward.extend(Block::pack(&forward[..len]));
            if is_damped {
                self.back.extend(Block::pack(&back[..len]));
            }
        }
    }
}
