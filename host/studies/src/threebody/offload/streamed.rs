//! Steps whose forces are summed on a device, while the host does the rest.

use exacta_core::{Dot, Rounding};
use exacta_engine::Result;

use super::Ensemble;
use super::remote::{Remote, Usage};
use crate::threebody::map::{Map, Orbit};
use crate::threebody::number::Scalar;

/// Returns how many states were compared with the CPU's, and what the link carried.
pub fn run<F: Scalar>(ensemble: &Ensemble<F>, remote: &mut Remote) -> Result<(usize, Usage)> {
    let (mut here, mut there) = (ensemble.starts.clone(), ensemble.starts.clone());
    for at in 1..=ensemble.steps {
        ensemble.announce(ensemble.place, at);
        here.iter_mut().for_each(|orbit| ensemble.map.advance(orbit, 1));
        step(&ensemble.map, &mut there, remote)?;
        if there != here {
            return Err(ensemble.differs_at(at));
        }
    }
    Ok((ensemble.steps * there.len(), remote.take_usage()))
}

/// The first step also claims the device. Every later one takes as much as the second.
pub fn estimate<F: Scalar>(ensemble: &Ensemble<F>, remote: &mut Remote) -> Result<Usage> {
    let mut orbits = ensemble.starts.clone();
    let mut next = || step(&ensemble.map, &mut orbits, remote).map(|()| remote.take_usage());
    Ok(Usage::weighted(&[(1.0, next()?), ((ensemble.steps - 1) as f64, next()?)]))
}

fn step<F: Scalar>(map: &Map<F>, orbits: &mut [Orbit<Dot<F>>], remote: &mut Remote) -> Result<()> {
    map.step_together(orbits, |operands| {
        let forces = remote.batch(|device| device.dots::<F, F>(operands, Rounding::Nearest))?;
        Ok(forces.into_iter().map(|force| force.value).collect())
    })
}
