//! The sizes of a scenario, and the limits within which every format can take part.

use exacta_engine::{Result, refuse};

use super::scenario::{Body, Scenario};

/// How far a distance or a speed may exceed the problem's own. It keeps them within fixed point.
pub const REACH: f64 = 1e3;
/// A mass or a step this much below the problem's own still has 18 bits in every format.
pub const LEAST: f64 = 1e-9;

/// The length of a vector. This avoids `hypot`, whose last bit depends on the platform.
pub fn norm(x: f64, y: f64) -> f64 {
    (x * x + y * y).sqrt()
}

/// The measures of a scenario, in its own units.
pub struct Scales {
    /// The mean mass.
    pub mass: f64,
    /// From the centre of mass to the farthest body.
    pub length: f64,
    /// The speed of a circular orbit around all the mass, at that distance.
    pub speed: f64,
    /// The least distance between two bodies, softened.
    pub closest: f64,
    /// The least time in which a pair can fall together or fly past.
    pub quickest: f64,
}

impl Scales {
    pub fn of(&Scenario { ref bodies, gravity, softening, .. }: &Scenario) -> Result<Self> {
        let total: f64 = bodies.iter().map(|body| body.mass).sum();
        for (number, &Body { mass, position, velocity, .. }) in (1..).zip(bodies) {
            if ![mass].iter().chain(&position).chain(&velocity).all(|x| x.abs() <= 1e60) {
                refuse!("body {number} has a value that is not a number between -1e60 and 1e60");
            }
            if mass < 1e-60 {
                refuse!("body {number} has the mass {mass:?}; a mass is positive, from 1e-60 up");
            }
        }
        let centre = [0, 1].map(|axis| {
            bodies.iter().map(|body| body.mass * body.position[axis]).sum::<f64>() / total
        });
        let apart = |a: [f64; 2], b: [f64; 2]| norm(a[0] - b[0], a[1] - b[1]);
        let length = bodies.iter().map(|body| apart(body.position, centre)).fold(0.0, f64::max);
        if length < 1e-60 {
            refuse!("the three bodies start at one point");
        }
        let speed = (gravity * total / length).sqrt();
        let (mut closest, mut quickest) = (f64::INFINITY, f64::INFINITY);
        for (index, body) in bodies.iter().enumerate() {
            let (number, other) = (index + 1, &bodies[(index + 1) % 3]);
            let offset = apart(body.position, [0.0; 2]);
            let distance = norm(apart(body.position, other.position), softening);
            if body.mass < LEAST * total {
                refuse!(
                    "body {number} has less than {LEAST:e} of the total mass, which is the limit"
                );
            } else if offset > REACH * length {
                refuse!(
                    "body {number} is over {REACH} times as far from the origin as any is from the \
                     centre of mass; move the origin there"
                );
            } else if apart(body.velocity, [0.0; 2]) > REACH * speed {
                refuse!(
                    "body {number} has over {REACH} times the speed of an orbit, {speed:.1e}; check \
                     the units, and --gravity, which is {gravity:?}"
                );
            } else if distance < 1e-5 * offset.max(length) {
                refuse!(
                    "bodies {number} and {} start too close for 32 bits to tell them apart; move \
                     one, or give --softening",
                    number % 3 + 1
                );
            }
            let falling = (gravity * (body.mass + other.mass) / distance).sqrt();
            closest = closest.min(distance);
            quickest = quickest.min(distance / falling.max(apart(body.velocity, other.velocity)));
        }
        if softening > REACH * length {
            refuse!("--softening is over {REACH} times the size of the system, {length:.1e}");
        }
        Ok(Self { mass: total / 3.0, length, speed, closest, quickest })
    }
}
