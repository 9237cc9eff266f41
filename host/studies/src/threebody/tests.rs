use std::array::from_fn;

use exacta_core::Dot;
use exacta_core::format::{BPosit32, Posit32};
use exacta_engine::{ErrorKind, Result};
use exacta_tests::seeded;
use proptest::array::uniform12;
use proptest::prelude::*;

use super::diagnostics::InvariantDrift;
use super::map::{Coordinates, Map, Orbit, Scheme};
use super::number::{
    Big, Fixed, Mergeable, OrbitNumber, Plain, Scalar, big, round_for_all_formats,
};
use super::problem::{OrbitProblem, ThreeBodySettings};
use super::quality::Horizon;
use super::reference::{self, BITS, Point, Truth};
use super::scenario::{Body, Scenario};
use super::variant::{Variant, with_total};
use crate::Size;

const PERIOD: f64 = 6.32591398292621;

fn problem(scenario: Scenario, duration: f64, tolerance: f64) -> OrbitProblem {
    let settings =
        ThreeBodySettings { scenario, tolerance, duration: Some(duration), ensemble: Some(4) };
    OrbitProblem::new(settings, Size::Full).unwrap()
}

fn truth_at_end(problem: &OrbitProblem) -> Result<Point> {
    let mut truth = Truth::new(problem, problem.starts[0]);
    (0..problem.samples).try_fold(Point::of(problem.starts[0]), |_, _| truth.sample())
}

/// Unit masses on the x axis, with these positions and velocities along y.
fn in_line(bodies: [(f64, f64); 3]) -> Scenario {
    let rows = bodies.map(|(x, vy)| [1.0, x, 0.0, 0.0, vy]);
    Scenario { bodies: Body::numbered(rows), ..Scenario::figure_eight() }
}

#[test]
fn the_figure_eight_closes_after_a_period() {
    // Its own units are the study's, so the published start needs no scaling or rounding.
    let scenario = Scenario::figure_eight();
    let start: Coordinates = from_fn(|index| {
        let body = &scenario.bodies[index % 6 / 2];
        if index < 6 { body.position[index % 2] } else { body.velocity[index % 2] }
    });
    let problem = problem(scenario, PERIOD, 1e-3);
    assert!(problem.length == problem.stated.length && problem.system.gravity == 1.0);
    let map = Map::new(&problem.system, &Scheme::sixth_order(), &big(PERIOD / 512.0, BITS));
    let (map, mut orbit) = (map.convert(OrbitNumber::wide), Orbit::<Dot<f64>>::new(start));
    let mut after = |steps| {
        map.advance(&mut orbit, steps);
        Point::of(orbit.phase()).distance(&Point::of(start), &problem)
    };
    assert!(after(511) > 1e-3);
    let gap = after(1);
    assert!(gap < 1e-12, "{gap:e}");
}

#[test]
fn every_variant_closes_the_figure_eight_from_the_shared_start() {
    fn gap<T: Mergeable>(problem: &OrbitProblem) -> f64 {
        let mut orbit = Orbit::<T>::new(problem.starts[0].map(Scalar::of));
        problem.map(1).advance(&mut orbit, problem.stated.steps);
        Point::of(orbit.phase()).distance(&Point::of(problem.starts[0]), problem)
    }
    let scenario = Scenario { step: Some(PERIOD / 128.0), ..Scenario::figure_eight() };
    let problem = problem(scenario, PERIOD, 1e-3);
    for variant in Variant::ALL {
        let gap = with_total!(variant, gap(&problem));
        assert!(gap < 1e-4, "{variant:?}: {gap:e}");
    }
}

#[test]
fn the_integrator_has_order_six_and_the_leapfrog_two() {
    let problem = problem(Scenario { step: Some(0.125), ..Scenario::figure_eight() }, 2.0, 1e-3);
    let truth = truth_at_end(&problem).unwrap();
    let error = |scheme: &Scheme, division: usize| {
        let map = Map::new(&problem.system, scheme, &big(problem.step / division as f64, BITS));
        let steps = problem.stated.steps * division;
        reference::same_map(&map.convert(OrbitNumber::wide), problem.starts[0], steps)()
            .distance(&truth, &problem)
    };
    for (scheme, order) in [(Scheme::sixth_order(), Scheme::ORDER), (Scheme::leapfrog(1), 2)] {
        let observed = (error(&scheme, 2) / error(&scheme, 4)).log2();
        assert!((observed - f64::from(order)).abs() < 0.2, "{observed} for {order}");
    }
}

#[test]
fn the_true_trajectory_follows_eulers_rotating_line() {
    // The outer bodies feel G·(1 + 1/4), so they circle at ω² = 5G/4.
    let scenario = Scenario { gravity: 0.8, ..in_line([(1.0, 1.0), (0.0, 0.0), (-1.0, -1.0)]) };
    let problem = problem(scenario, 2.0, 1e-3);
    let end = truth_at_end(&problem).unwrap().high;
    assert!((end[0] - 2f64.cos()).hypot(end[1] - 2f64.sin()) < 1e-15, "{end:?}");
}

#[test]
fn the_true_trajectory_of_burraus_problem_is_that_of_a_taylor_solver() {
    // The positions at t = 8, from mpmath's `odefun` at 22 digits.
    let expected = [
        [-1.3962037309624533, -1.557695071823721],
        [0.14112111575880842, -1.118549748223832],
        [0.7248253459704251, 1.8294568416732981],
    ];
    let problem = problem(Scenario::burrau(), 8.0, 1e-3);
    let unit = problem.stated.length / problem.length;
    let end = truth_at_end(&problem).unwrap().high.map(|q| q * unit);
    assert_eq!(&end[..6], expected.as_flattened());
}

#[test]
fn the_map_gains_nothing_from_twice_the_bits() {
    let problem = problem(Scenario::burrau(), 8.0, 1e-3);
    let (map, steps) = (problem.map::<f32>(1), problem.stated.steps);
    let mut finer = Orbit::<Plain<Big>>::new(problem.starts[0].map(|x| big(x, 2 * BITS)));
    map.convert(|it| big(it.wide(), 2 * BITS)).advance(&mut finer, steps);
    let end = reference::same_map(&map, problem.starts[0], steps)();
    let gap = end.distance(&Point::near(&finer.values()), &problem);
    assert!(gap < 1e-30, "{gap:e}");
}

#[test]
fn an_unconverged_reference_is_refused() {
    let refusal = |scenario, tolerance| match truth_at_end(&problem(scenario, 4.0, tolerance)) {
        Err(error) if error.kind() == ErrorKind::Check => error.to_string(),
        _ => panic!("it was not refused"),
    };
    assert!(refusal(Scenario::burrau(), 1e-24).contains("half the step and more bits move it"));
    // They fall onto the middle body at t = π/√10 = 0.9935.
    let falling = refusal(in_line([(1.0, 0.0), (0.0, 0.0), (-1.0, 0.0)]), 1e-3);
    assert!(falling.contains("after t = 0.9375, since two bodies collide"), "{falling}");
}

#[test]
fn a_horizon_is_the_first_excess_or_else_a_bound() {
    let problem = problem(Scenario::burrau(), 0.25, 1e-3);
    let horizon = |errors: [f64; 5]| Horizon::of(&errors, &problem);
    assert_eq!(horizon([0.0, 1e-3, 2e-3, 0.0, 1.0]), Horizon { time: 0.125, lower_bound: false });
    assert_eq!(horizon([1e-3; 5]), Horizon { time: 0.25, lower_bound: true });
    assert_eq!(problem.error(|index| if index == 7 { f64::NAN } else { 0.0 }), f64::INFINITY);
}

#[test]
fn drifts_are_those_of_the_invariants() {
    let problem = problem(in_line([(1.0, 0.0), (0.0, 0.0), (-1.0, 0.0)]), 1.0, 1e-3);
    let start = problem.starts[0];
    let pushed = from_fn(|index| if index == 7 { 0.5 } else { start[index] });
    let drift = InvariantDrift::along(&[start, pushed, start].map(Point::of), &problem);
    // The potential is −5/2, L is 1 and P is √3.
    let expected = [0.125 / 2.5, 0.5 / 3f64.sqrt(), 0.5 / 3f64.sqrt()];
    for (drift, expected) in
        [drift.energy, drift.momentum, drift.angular_momentum].iter().zip(expected)
    {
        assert!(drift[0].0 == 0.0 && (drift[2].0 - expected).abs() < 1e-15);
    }
}

#[test]
fn the_starts_differ_and_every_format_holds_them() {
    let problem = problem(Scenario::figure_eight(), 1.0, 1e-3);
    assert!(problem.starts.windows(2).all(|pair| pair[0] != pair[1]));
    assert!(problem.starts.as_flattened().iter().all(|&x| is_held(x)));
}

fn is_held(x: f64) -> bool {
    [f64::from(x as f32), Posit32::from_f64(x).to_f64(), BPosit32::from_f64(x).to_f64()] == [x; 3]
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_shared_value_is_held_by_every_format(digits in -2.0..2f64, exponent in -60..12) {
        let x = digits * 2f64.powi(exponent);
        let held = round_for_all_formats(x);
        prop_assert!(is_held(held) && (held - x).abs() <= 1e-14 + 1e-4 * x.abs());
    }

    /// Unsoftened, and with momenta large enough to wrap positions around.
    #[test]
    fn fixed_point_reverses_exactly(start in uniform12(-2.0..2f64), scale in 0..14) {
        let start: Coordinates =
            from_fn(|at| start[at] * if at < 6 { 1.0 } else { f64::from(1 << scale) });
        let map = problem(Scenario::figure_eight(), 1.0, 1e-3).leapfrog();
        let mut orbit = Orbit::<Fixed>::new(start);
        let mut plain = Orbit::<Plain<f64>>::new(start);
        for (map, is_back) in [(&map, false), (&map.reversed(), true)] {
            map.advance(&mut orbit, 200);
            map.advance(&mut plain, 200);
            prop_assert_eq!(orbit == Orbit::new(start), is_back);
        }
        prop_assert_ne!(plain.phase(), start);
    }
}
