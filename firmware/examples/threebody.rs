//! Counts the instructions of a step of `exacta study threebody` in posit32, with the same
//! operations, on Burrau's problem.

#![no_std]
#![no_main]

#[path = "common/instructions.rs"]
mod instructions;

use core::array::from_fn;

use exacta_board::Board;
use exacta_core::Dot;
use exacta_core::format::Posit32;

const MASSES: [f64; 3] = [3.0, 4.0, 5.0];
const START: [f64; 6] = [1.0, 3.0, -2.0, -1.0, 1.0, -1.0];
const SOFTENING: f64 = 0.75;
const STEP: f64 = 1.0 / 16.0;
const STEPS: u64 = 128;

/// The first halves of the weights of Blanes and Moan's SRKN₁₄ᵃ, which read the same backwards.
const DRIFTS: [f64; 8] = [
    0.0378593198406116,
    0.102635633102435,
    -0.0258678882665587,
    0.314241403071447,
    -0.130144459517415,
    0.106417700369543,
    -0.00879424312851058,
    0.2073050690568954,
];
const KICKS: [f64; 7] = [
    0.09171915262446165,
    0.183983170005006,
    -0.05653436583288827,
    0.004914688774712854,
    0.143761127168358,
    0.328567693746804,
    -0.19641146648645423,
];

struct Orbit {
    positions: [Dot<Posit32>; 6],
    momenta: [Dot<Posit32>; 6],
    couplings: [Posit32; 3],
    softening_squared: Posit32,
    drifts: [[Posit32; 3]; 15],
    kicks: [Posit32; 14],
}

fn rounded(total: &Dot<Posit32>) -> Posit32 {
    defmt::unwrap!(total.finish())
}

impl Orbit {
    fn new() -> Self {
        let of = Posit32::from_f64;
        let mut positions = from_fn(|_| Dot::new());
        positions.iter_mut().zip(START).for_each(|(total, start)| total.add(of(start)));
        Self {
            positions,
            momenta: Default::default(),
            couplings: from_fn(|body| of(MASSES[body] * MASSES[(body + 1) % 3])),
            softening_squared: of(SOFTENING * SOFTENING),
            drifts: from_fn(|at| MASSES.map(|mass| of(DRIFTS[at.min(14 - at)] * STEP / mass))),
            kicks: from_fn(|at| of(KICKS[at.min(13 - at)] * STEP)),
        }
    }

    fn step(&mut self) {
        self.drift(0);
        for stage in 0..self.kicks.len() {
            self.kick(stage);
            self.drift(stage + 1);
        }
    }

    fn drift(&mut self, stage: usize) {
        for (index, (q, p)) in self.positions.iter_mut().zip(&self.momenta).enumerate() {
            q.add_product(self.drifts[stage][index / 2], rounded(p));
        }
    }

    fn kick(&mut self, stage: usize) {
        let q = self.positions.each_ref().map(rounded);
        let to_next: [_; 6] = from_fn(|index| q[(index + 2) % 6] - q[index]);
        let weights: [_; 3] = from_fn(|body| {
            let (x, y) = (to_next[2 * body], to_next[2 * body + 1]);
            let square = x * x + y * y + self.softening_squared;
            self.couplings[body] / (square.sqrt() * square)
        });
        for (index, p) in self.momenta.iter_mut().enumerate() {
            let (mut force, before) = (Dot::new(), (index + 4) % 6);
            force.add_product(weights[index / 2], to_next[index]);
            force.add_product(weights[before / 2], -to_next[before]);
            p.add_product(self.kicks[stage], rounded(&force));
        }
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut clock, mut orbit) = (Board::take().clock, Orbit::new());
    let all = instructions::count(&mut clock, &mut || (0..STEPS).for_each(|_| orbit.step()));
    let positions = orbit.positions.each_ref().map(|total| rounded(total).to_f64());
    defmt::info!("positions: {}", positions);
    if instructions::are_counted(&mut clock) {
        defmt::info!("instructions a step: {}", all / STEPS);
    }
    exacta_board::exit(true)
}
