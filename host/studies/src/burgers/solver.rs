//! u_t + u·u_x = ν·u_xx on a periodic interval, forward in time and centred in space.

use std::f64::consts::TAU;
use std::mem;
use std::ops::{Add, Mul, Sub};

use exacta_core::Format;
use exacta_core::format::{Floating, bf16, f16};
use exacta_core::residual::two_sum;
use serde::Serialize;

pub const VISCOSITY: f64 = 0.1;
pub const DURATION: f64 = 1.0;
/// The nearer this is to 1, the steeper the front is.
pub const OFFSET: f64 = 1.1;

/// The Cole–Hopf transform u = −2ν·φ_x/φ of φ = OFFSET + e^(−νt)·cos x, which solves φ_t = ν·φ_xx.
pub fn cole_hopf(x: f64, t: f64) -> f64 {
    let (decay, (sin, cos)) = (libm::exp(-VISCOSITY * t), libm::sincos(x));
    2.0 * VISCOSITY * decay * sin / (OFFSET + decay * cos)
}

#[derive(Clone, Copy, Serialize)]
pub struct Grid {
    pub points: usize,
    pub steps: usize,
}

impl Grid {
    /// The step shrinks with Δx², and leaves the scheme stable when Δx alone is halved.
    pub fn new(points: usize) -> Self {
        Self { points, steps: points * points / 32 }
    }

    /// ν·Δt/Δx², which must not pass ½.
    pub fn diffusion_number(self) -> f64 {
        VISCOSITY * self.dt() / (self.dx() * self.dx())
    }

    pub fn positions(self) -> impl Iterator<Item = f64> {
        (0..self.points).map(move |index| index as f64 * self.dx())
    }

    pub fn exact(self, t: f64) -> Vec<f64> {
        self.positions().map(|x| cole_hopf(x, t)).collect()
    }

    fn dx(self) -> f64 {
        TAU / self.points as f64
    }

    fn dt(self) -> f64 {
        DURATION / self.steps as f64
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SolverArithmetic {
    F64,
    F32,
    F32Compensated,
    F16,
    Bf16,
}

impl SolverArithmetic {
    /// The field at the end, with every operation rounded to this format.
    pub fn solve(self, grid: Grid) -> Vec<f64> {
        match self {
            Self::F64 => march::<f64>(grid, |u, change, _| u + change),
            Self::F32 => march::<f32>(grid, |u, change, _| u + change),
            Self::F16 => march::<f16>(grid, |u, change, _| u + change),
            Self::Bf16 => march::<bf16>(grid, |u, change, _| u + change),
            Self::F32Compensated => march::<f32>(grid, |u, change, residual| {
                let sum;
                (sum, *residual) = two_sum(u, change + *residual);
                sum
            }),
        }
    }
}

/// `update` adds a change to a value, and may keep a residual for that point between steps.
fn march<F>(grid: Grid, update: impl Fn(F, F, &mut F) -> F) -> Vec<f64>
where
    F: Floating + Add<Output = F> + Sub<Output = F> + Mul<Output = F>,
{
    let narrow = |x: f64| F::nearest(x.to_value());
    let diffusion = narrow(grid.diffusion_number());
    let advection = narrow(grid.dt() / (2.0 * grid.dx()));
    let n = grid.points;
    // A ghost point at each end holds the value from the other.
    let mut u: Vec<F> =
        [vec![0.0], grid.exact(0.0), vec![0.0]].concat().into_iter().map(narrow).collect();
    let (mut next, mut residuals) = (u.clone(), vec![narrow(0.0); n]);
    for _ in 0..grid.steps {
        (u[0], u[n + 1]) = (u[n], u[1]);
        let stencils = u.iter().zip(&u[1..]).zip(&u[2..]);
        for (((&left, &here), &right), (next, residual)) in
            stencils.zip(next[1..].iter_mut().zip(&mut residuals))
        {
            // Neighbours are close, so their differences are mostly exact.
            let curvature = (right - here) - (here - left);
            let change = diffusion * curvature - advection * here * (right - left);
            *next = update(here, change, residual);
        }
        mem::swap(&mut u, &mut next);
    }
    u[1..=n].iter().map(|x| f64::nearest(x.to_value())).collect()
}
