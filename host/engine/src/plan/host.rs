//! The time of work on arrays in the host's memory, on the CPU or a GPU.

use exacta_core::Kind;

use super::Planner;
use super::probe::Operands;
use super::time::Time;
use super::work::Work;
use crate::{Contract, Operation, Place, Request, Result};

fn request(planner: &Planner, place: Place) -> Request {
    let operation = if planner.work.kind() == Kind::Sum { Operation::Sum } else { Operation::Dot };
    let request = Request::new(operation).on(place).threads(planner.threads);
    Request { interrupts: planner.interrupts.clone(), ..request }
}

pub fn on_cpu(planner: &Planner, contract: Contract, operands: &mut Operands) -> Result<Time> {
    let probe = operands.probe(&request(planner, Place::Cpu).under(contract), planner.work)?;
    Ok(Time::of_arithmetic(probe.scaled(probe.seconds, planner.work, Work::terms)))
}

/// A call is timed whole. Its arithmetic is what a copy of as many bytes, and a call with one term,
/// leave unexplained.
#[cfg(feature = "cuda")]
pub fn on_gpu(planner: &Planner, operands: &mut Operands) -> Result<Time> {
    use std::time::Instant;

    use super::probe::best_of;
    use super::time::{Basis, Figure};

    let (work, format, request) = (planner.work, operands.format, request(planner, Place::Cuda));
    crate::placement::gpu::open(0, format)?;
    let waiting = operands.probe(&request, work.map(|_| 1))?.seconds;
    let probe = operands.probe(&request, work)?;

    let (gpu, words) = (crate::open_gpu(0)?, probe.part.values() as usize * format.size() / 2);
    let bytes = &operands.at_least(probe.part.values() as usize)[..2 * words];
    let copying = best_of(|| {
        let start = Instant::now();
        gpu.upload::<exacta_core::format::f16>(bytemuck::cast_slice(bytes))?;
        Ok(start.elapsed().as_secs_f64())
    })?;
    let busy = (probe.seconds - waiting).max(0.0);
    let transfer = copying.min(busy);
    Ok(Time::in_turn([
        probe.scaled(busy - transfer, work, Work::terms),
        probe.scaled(transfer, work, Work::values),
        Figure::new(waiting, Basis::Measured),
    ]))
}

#[cfg(not(feature = "cuda"))]
pub fn on_gpu(_: &Planner, _: &mut Operands) -> Result<Time> {
    Err(crate::Error::placement("this build lacks the feature cuda"))
}
