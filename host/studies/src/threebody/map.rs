//! The equations and the integrator, written once for every arithmetic and for the references.

use std::array::from_fn;

use super::number::{Big, OrbitNumber, RunningTotal, big};

/// x and y of each body's position, then of each body's momentum.
pub type Coordinates<N = f64> = [N; 12];

/// One component of one body's force, as the operands of a dot product: a weight and a
/// displacement for each other body.
pub type ForceOperands<N> = ([N; 2], [N; 2]);

#[derive(Clone, Copy)]
pub struct System {
    pub masses: [f64; 3],
    pub gravity: f64,
    /// Plummer's ε: the potential of a pair is −G·m·m′/√(r² + ε²).
    pub softening: f64,
}

/// The weights of a step's drifts, and of the kicks between them. Both read the same backwards.
pub struct Scheme {
    drifts: Vec<f64>,
    kicks: Vec<f64>,
}

impl Scheme {
    pub const ORDER: u32 = 6;
    pub const FORCES: usize = 14;

    /// The Runge–Kutta–Nyström method SRKN₁₄ᵃ of Blanes and Moan.
    pub fn sixth_order() -> Self {
        let drifts = [
            0.0378593198406116,
            0.102635633102435,
            -0.0258678882665587,
            0.314241403071447,
            -0.130144459517415,
            0.106417700369543,
            -0.00879424312851058,
        ];
        let kicks = [
            0.09171915262446165,
            0.183983170005006,
            -0.05653436583288827,
            0.004914688774712854,
            0.143761127168358,
            0.328567693746804,
        ];
        // The weights in the middle make each list add up to one.
        let mirrored = |side: &[f64], middle: usize| {
            let rest = (1.0 - 2.0 * exacta_core::sum(side)) / middle as f64;
            side.iter().chain(&vec![rest; middle]).chain(side.iter().rev()).copied().collect()
        };
        Self { drifts: mirrored(&drifts, 1), kicks: mirrored(&kicks, 2) }
    }

    /// So many whole steps of the leapfrog, with the half drifts between them joined.
    pub fn leapfrog(steps: usize) -> Self {
        let drift = |index| if index == 0 || index == steps { 0.5 } else { 1.0 };
        Self { drifts: (0..=steps).map(drift).collect(), kicks: vec![1.0; steps] }
    }
}

/// One step, as the coefficients that it multiplies by.
pub struct Map<N> {
    /// G·m·m′ for each body and the next.
    pub couplings: [N; 3],
    pub softening_squared: N,
    /// A weight times the step, over each body's mass.
    pub drifts: Vec<[N; 3]>,
    /// A weight times the step.
    pub kicks: Vec<N>,
}

impl Map<Big> {
    /// The coefficients have the precision of `step`.
    pub fn new(system: &System, scheme: &Scheme, step: &Big) -> Self {
        let of = |x| big(x, step.precision());
        let masses = system.masses.map(of);
        Self {
            couplings: from_fn(|body| of(system.gravity) * &masses[body] * &masses[(body + 1) % 3]),
            softening_squared: of(system.softening) * of(system.softening),
            drifts: (scheme.drifts.iter())
                .map(|&weight| from_fn(|body| of(weight) * step / &masses[body]))
                .collect(),
            kicks: scheme.kicks.iter().map(|&weight| of(weight) * step).collect(),
        }
    }
}

impl<N: OrbitNumber> Map<N> {
    pub fn convert<M>(&self, to: impl Fn(&N) -> M) -> Map<M> {
        Map {
            couplings: self.couplings.each_ref().map(&to),
            softening_squared: to(&self.softening_squared),
            drifts: self.drifts.iter().map(|drift| drift.each_ref().map(&to)).collect(),
            kicks: self.kicks.iter().map(&to).collect(),
        }
    }

    /// The step back in time. Rounding is symmetric about zero, so this is the same as stepping
    /// forward with the momenta negated.
    pub fn reversed(&self) -> Self {
        let Self { drifts, kicks, .. } = self.convert(|it| -it.clone());
        Self { drifts, kicks, ..self.convert(N::clone) }
    }

    /// `offload/program.rs` repeats these operations for a device's lanes, rounding for rounding.
    pub fn advance<T: RunningTotal<Number = N>>(&self, orbit: &mut Orbit<T>, steps: usize) {
        for _ in 0..steps {
            orbit.drift(&self.drifts[0]);
            for (kick, drift) in self.kicks.iter().zip(&self.drifts[1..]) {
                orbit.kick(kick, &self.force_operands(orbit).map(force::<T>));
                orbit.drift(drift);
            }
        }
    }

    /// One step of every orbit, with each stage's forces left to one call of `reduce`.
    pub fn step_together<T: RunningTotal<Number = N>, E>(
        &self,
        orbits: &mut [Orbit<T>],
        mut reduce: impl FnMut(Vec<ForceOperands<N>>) -> Result<Vec<N>, E>,
    ) -> Result<(), E> {
        orbits.iter_mut().for_each(|orbit| orbit.drift(&self.drifts[0]));
        for (kick, drift) in self.kicks.iter().zip(&self.drifts[1..]) {
            let forces =
                reduce(orbits.iter().flat_map(|orbit| self.force_operands(orbit)).collect())?;
            for (orbit, forces) in orbits.iter_mut().zip(forces.as_chunks().0) {
                orbit.kick(kick, forces);
                orbit.drift(drift);
            }
        }
        Ok(())
    }

    #[inline]
    fn force_operands<T: RunningTotal<Number = N>>(
        &self,
        orbit: &Orbit<T>,
    ) -> [ForceOperands<N>; 6] {
        let q: [N; 6] = from_fn(|index| orbit.0[index].value());
        let to_next: [N; 6] = from_fn(|index| q[(index + 2) % 6].clone() - q[index].clone());
        let weights: [N; 3] = from_fn(|body| {
            let [x, y] = [0, 1].map(|axis| &to_next[2 * body + axis]);
            let square = x.clone() * x.clone() + y.clone() * y.clone();
            self.couplings[body].clone().over_cube(square + self.softening_squared.clone())
        });
        from_fn(|index| {
            let before = (index + 4) % 6;
            (
                [weights[index / 2].clone(), weights[before / 2].clone()],
                [to_next[index].clone(), -to_next[before].clone()],
            )
        })
    }
}

#[inline]
fn force<T: RunningTotal>(([v, w], [a, b]): ForceOperands<T::Number>) -> T::Number {
    let mut total = T::of_product(v, a);
    total.add_product(w, b);
    total.value()
}

/// Coordinates that are each a running total, kept from the first step to the last.
#[derive(Clone, Debug, PartialEq)]
pub struct Orbit<T>(Coordinates<T>);

impl<T: RunningTotal> Orbit<T> {
    pub fn new(phase: Coordinates<T::Number>) -> Self {
        Self(phase.map(T::of))
    }

    pub fn totals(&self) -> &Coordinates<T> {
        &self.0
    }

    pub fn values(&self) -> Coordinates<T::Number> {
        self.0.each_ref().map(T::value)
    }

    pub fn phase(&self) -> Coordinates {
        self.0.each_ref().map(|total| total.value().wide())
    }

    #[inline]
    fn drift(&mut self, by: &[T::Number; 3]) {
        let (positions, momenta) = self.0.split_at_mut(6);
        for (index, (q, p)) in positions.iter_mut().zip(momenta).enumerate() {
            q.add_product(by[index / 2].clone(), p.value());
        }
    }

    #[inline]
    fn kick(&mut self, by: &T::Number, forces: &[T::Number; 6]) {
        for (p, force) in self.0[6..].iter_mut().zip(forces) {
            p.add_product(by.clone(), force.clone());
        }
    }
}
