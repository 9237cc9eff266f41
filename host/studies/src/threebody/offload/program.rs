//! [`Map::advance`] with exact totals, as a program for a device's lanes.
//!
//! A lane only sums products, so a sum of two values is two products by one. That gives IEEE's
//! result, the sign of a zero included. A rounded value is ready only after about three more
//! roundings have begun, so each operation is done for all components before the next.

use exacta_core::Rounding;
use exacta_core::offload::program::Index::{X, Y, Z};
use exacta_core::offload::program::{Builder, LaneFormat, Memory, Output, Program, Totals};
use exacta_core::offload::wire::Lanes;

use crate::threebody::map::Map;
use crate::threebody::number::Scalar;

// Addresses in each lane's memory. The coordinates are the rounded totals of the same numbers.
pub const COORDINATES: usize = 0;
const POSITIONS: usize = COORDINATES;
const MOMENTA: usize = POSITIONS + 6;
/// Each body's displacement to the next.
const TO_NEXT: usize = MOMENTA + 6;
const SQUARES: usize = TO_NEXT + 6;
/// For each pair: the squared distance, which is then softened.
const DISTANCES: usize = SQUARES + 6;
/// For each pair: the softened distance, then its cube, and then the coupling over that.
const WEIGHTS: usize = DISTANCES + 3;
const FORCES: usize = WEIGHTS + 3;
pub const CONSTANTS: usize = FORCES + 6;
const ONE: Memory = Memory::at(CONSTANTS).stride(0);
const SOFTENING: usize = CONSTANTS + 1;
const COUPLINGS: usize = SOFTENING + 1;
const FIRST_DRIFT: usize = COUPLINGS + 3;
/// For each stage: its kick, and then its drift for each body.
const STAGES: usize = FIRST_DRIFT + 3;
const STAGE_WORDS: usize = 4;

/// No device accepts a pass of more steps than this.
const MOST_STEPS: usize = 64;

/// A pass takes some steps, and gives each coordinate of every system in turn.
pub struct StepProgram<F> {
    pub program: Program<F>,
    /// The same row for each system, to be written at [`CONSTANTS`].
    pub constants: Vec<F>,
    /// The steps in a pass. They reach the next sample, or divide the way there if that is too far.
    pub steps: usize,
    /// The systems that run at once.
    pub systems: usize,
    /// The device's lanes, some of which may be idle.
    pub lanes: usize,
}

impl<F: Scalar + LaneFormat> StepProgram<F> {
    /// Samples are `stride` steps apart. Returns `None` if these lanes cannot run a step.
    pub fn new(map: &Map<F>, lanes: &Lanes, systems: usize, stride: usize) -> Option<Self> {
        let systems = systems.min(lanes.count);
        let build = |steps| {
            let mut pass = Builder::new(lanes, 0);
            pass.repeat(steps, [0; 3], |it| step(it, map.kicks.len()));
            pass.repeat(12, [0, 1, 0], |it| {
                it.add(1, y(COORDINATES), ONE).round(Output(systems));
            });
            Some((steps, pass.finish(Rounding::Nearest).ok()?))
        };
        let (steps, program) =
            (1..=MOST_STEPS).rev().filter(|&steps| stride.is_multiple_of(steps)).find_map(build)?;

        let mut row =
            [&[F::of(1.0), map.softening_squared][..], &map.couplings, &map.drifts[0]].concat();
        for (&kick, &[a, b, c]) in map.kicks.iter().zip(&map.drifts[1..]) {
            row.extend([kick, a, b, c]);
        }
        Some(Self { program, constants: row.repeat(systems), steps, systems, lanes: lanes.count })
    }
}

/// X picks a stage's coefficients.
const fn x(address: usize) -> Memory {
    Memory::at(address).plus(X)
}

/// Y picks a component, or a pair of bodies.
const fn y(address: usize) -> Memory {
    Memory::at(address).plus(Y)
}

/// Z picks a body's two components.
const fn z(address: usize) -> Memory {
    Memory::at(address).plus(Z)
}

fn step<F: LaneFormat>(it: &mut Builder<F>, stages: usize) {
    drift(it, FIRST_DRIFT);
    it.repeat(stages, [STAGE_WORDS, 0, 0], |it| {
        displacements(it);
        weights(it);
        forces(it);
        it.repeat(6, [0, 1, 0], |it| {
            it.add(1, x(STAGES), y(FORCES)).round_total(y(MOMENTA), Totals::at(MOMENTA).plus(Y));
        });
        drift(it, STAGES + 1);
    });
}

fn drift<F: LaneFormat>(it: &mut Builder<F>, by: usize) {
    it.repeat(3, [1, 0, 2], |it| {
        for axis in 0..2 {
            it.add(1, x(by), z(MOMENTA + axis));
            it.round_total(z(POSITIONS + axis), Totals::at(POSITIONS + axis).plus(Z));
        }
    });
}

fn displacements<F: LaneFormat>(it: &mut Builder<F>) {
    // The body after the last is the first.
    for (components, own, next) in [(4, 0, 2), (2, 4, 0)] {
        it.repeat(components, [0, 1, 0], |it| {
            it.add(1, y(POSITIONS + next), ONE).subtract(1, y(POSITIONS + own), ONE);
            it.round(y(TO_NEXT + own));
        });
    }
}

fn weights<F: LaneFormat>(it: &mut Builder<F>) {
    it.repeat(6, [0, 1, 0], |it| _ = it.add(1, y(TO_NEXT), y(TO_NEXT)).round(y(SQUARES)));
    let (distance, weight, pair) = (y(DISTANCES), y(WEIGHTS), [0, 1, 2]);
    it.repeat(3, pair, |it| _ = it.add(2, z(SQUARES), ONE).round(distance));
    it.repeat(3, pair, |it| {
        it.add(1, Memory::at(SOFTENING), ONE).add(1, distance, ONE).round(distance);
    });
    it.repeat(3, pair, |it| _ = it.root(weight, distance));
    it.repeat(3, pair, |it| _ = it.add(1, weight, distance).round(weight));
    it.repeat(3, pair, |it| _ = it.divide(weight, y(COUPLINGS), weight));
}

fn forces<F: LaneFormat>(it: &mut Builder<F>) {
    // The body before the first is the last.
    for (bodies, own, before) in [(1, 0, 2), (2, 1, 0)] {
        it.repeat(bodies, [0, 1, 2], |it| {
            for axis in 0..2 {
                it.add(1, y(WEIGHTS + own), z(TO_NEXT + 2 * own + axis));
                it.subtract(1, y(WEIGHTS + before), z(TO_NEXT + 2 * before + axis));
                it.round(z(FORCES + 2 * own + axis));
            }
        });
    }
}
