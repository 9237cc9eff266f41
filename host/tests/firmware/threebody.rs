//! The three-body step whose instructions the manual counts.

use crate::emulator::{COUNTING, Program};

#[test]
#[ignore = "needs QEMU"]
fn the_counted_steps_solve_burraus_problem() {
    // The positions at t = 8, from mpmath's `odefun`.
    let expected = [-1.3962037, -1.5576951, 0.1411211, -1.1185497, 0.7248253, 1.8294568];
    let outcome = Program::cortex_m4f("examples/threebody").run(&COUNTING);
    let log = outcome.output();
    let (list, _) = log.split_once("positions: [").unwrap().1.split_once(']').unwrap();
    let found: Vec<f64> = list.split(", ").map(|it| it.parse().unwrap()).collect();
    assert!((0..6).all(|at| (found[at] - expected[at]).abs() < 1e-5), "{log}");
    assert!(log.contains("instructions a step: "), "{log}");
}
