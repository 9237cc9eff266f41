//! The whole ensemble on a device, beside the same ensemble on the CPU.

mod lanes;
mod program;
mod remote;
mod streamed;
#[cfg(test)]
mod tests;

use std::time::Duration;

use crc32fast::Hasher;
use exacta_core::Dot;
use exacta_core::format::{BPosit32, Posit32};
use exacta_core::offload::program::LaneFormat;
use exacta_engine::{Endpoint, Error, Result, Route};
use serde::Serialize;

use self::program::StepProgram;
use self::remote::Remote;
pub use self::remote::Usage;
use super::cost::Basis;
use super::map::{Coordinates, Map, Orbit};
use super::number::Scalar;
use super::problem::OrbitProblem;
use super::variant::Variant;
use crate::ProgressCallback;

/// A simulated link gets the round trip of a USB adapter, which is how most hosts reach a board.
const ROUND_TRIP: Duration = Duration::from_millis(1);

#[derive(Serialize)]
pub struct PlacementResults {
    pub place: String,
    pub variants: Vec<Trajectory>,
}

#[derive(Serialize)]
pub struct Trajectory {
    pub variant: Variant,
    /// The CRC-32 of every position and momentum, from every start and after every step.
    pub crc32: String,
    /// How many states were compared with the CPU's. All were equal.
    pub states_compared: usize,
}

/// What the ensemble of one variant takes of a link.
#[derive(Serialize)]
pub struct LinkTraffic {
    pub variant: Variant,
    pub basis: Basis,
    /// Whether the device took whole steps, and not only sums of forces.
    pub on_lanes: bool,
    /// What a simulated link adds to the frames' own time.
    pub round_trip_seconds: Option<f64>,
    /// The steps of all starts together, over the time spent waiting.
    pub steps_per_second: f64,
    #[serde(flatten)]
    pub usage: Usage,
}

pub struct PlacementRun<'a> {
    problem: &'a OrbitProblem,
    place: String,
    /// Without a device, this is the software one, from which the estimates come.
    remote: Remote,
    basis: Basis,
    progress: ProgressCallback<'a>,
}

impl<'a> PlacementRun<'a> {
    pub fn open(
        problem: &'a OrbitProblem,
        route: Option<&Route>,
        progress: ProgressCallback<'a>,
    ) -> Result<Self> {
        let place = route.map_or("cpu".into(), Route::to_string);
        let basis = match route {
            Some(route) if route.is_wire() => Basis::Measured,
            Some(_) => Basis::Simulated,
            None => Basis::Estimated,
        };
        let mut route = route.cloned().unwrap_or_else(|| Route::new(Endpoint::Model));
        route.round_trip = Some(ROUND_TRIP);
        let remote =
            Remote::open(route.link()?, &route.options()).map_err(|it| route.explain(it))?;
        Ok(Self { problem, place, remote, basis, progress })
    }

    /// Runs the exact variants, since a device has no other construction.
    pub fn measure(mut self) -> Result<(PlacementResults, Vec<LinkTraffic>)> {
        let results = [
            self.streamed::<f64>(Variant::F64Exact)?,
            self.on_lanes::<f32>(Variant::F32Exact)?,
            self.on_lanes::<Posit32>(Variant::Posit32)?,
            self.on_lanes::<BPosit32>(Variant::BPosit32)?,
        ];
        let (variants, traffic) = results.into_iter().unzip();
        Ok((PlacementResults { place: self.place, variants }, traffic))
    }

    fn streamed<F: Scalar>(&mut self, variant: Variant) -> Result<(Trajectory, LinkTraffic)> {
        let ensemble = Ensemble::<F>::new(self.problem, variant, &self.place, self.progress);
        let outcome = match self.basis {
            Basis::Estimated => (0, streamed::estimate(&ensemble, &mut self.remote)?),
            Basis::Measured | Basis::Simulated => streamed::run(&ensemble, &mut self.remote)?,
        };
        Ok(ensemble.results(self.basis, false, outcome))
    }

    /// Streams instead if the device has no lanes that can run the steps.
    fn on_lanes<F: Scalar + LaneFormat>(
        &mut self,
        variant: Variant,
    ) -> Result<(Trajectory, LinkTraffic)> {
        let ensemble = Ensemble::<F>::new(self.problem, variant, &self.place, self.progress);
        let (systems, stride) = (self.problem.starts.len(), self.problem.stride);
        let build = |lanes| StepProgram::new(&ensemble.map, &lanes, systems, stride);
        let Some(program) = self.remote.lanes().and_then(build) else {
            return self.streamed::<F>(variant);
        };
        let outcome = match self.basis {
            Basis::Estimated => (0, lanes::estimate(&ensemble, &program, &mut self.remote)?),
            Basis::Measured | Basis::Simulated => {
                lanes::run(&ensemble, &program, &mut self.remote)?
            }
        };
        Ok(ensemble.results(self.basis, true, outcome))
    }
}

/// Every start of one variant.
struct Ensemble<'a, F: Scalar> {
    variant: Variant,
    map: Map<F>,
    starts: Vec<Orbit<Dot<F>>>,
    steps: usize,
    place: &'a str,
    progress: ProgressCallback<'a>,
}

impl<'a, F: Scalar> Ensemble<'a, F> {
    fn new(
        problem: &OrbitProblem,
        variant: Variant,
        place: &'a str,
        progress: ProgressCallback<'a>,
    ) -> Self {
        let orbit = |start: &Coordinates| Orbit::new(start.map(F::of));
        let starts = problem.starts.iter().map(orbit).collect();
        Self { variant, map: problem.map(1), starts, steps: problem.stated.steps, place, progress }
    }

    fn announce(&self, place: &str, step: usize) {
        let (name, steps) = (self.variant.name(), self.steps);
        (self.progress)(&format!("reproducibility: {name} on {place}, step {step} of {steps}"));
    }

    fn differs_at(&self, step: usize) -> Error {
        let (name, place) = (self.variant.name(), self.place);
        Error::check(format!(
            "the {name} trajectory on {place} differs from the CPU's at step {step}; examine the \
             device with `exacta device check`"
        ))
    }

    /// It is taken on the CPU, since lanes return only samples.
    fn checksum(&self) -> u32 {
        let (mut crc, mut orbits) = (Hasher::new(), self.starts.clone());
        for step in 1..=self.steps {
            self.announce("cpu", step);
            orbits.iter_mut().for_each(|orbit| self.map.advance(orbit, 1));
            for value in orbits.iter().flat_map(Orbit::values) {
                crc.update(&value.to_raw().to_le_bytes()[..size_of::<F>()]);
            }
        }
        crc.finalize()
    }

    fn results(
        &self,
        basis: Basis,
        on_lanes: bool,
        (states_compared, usage): (usize, Usage),
    ) -> (Trajectory, LinkTraffic) {
        let (variant, crc32) = (self.variant, format!("{:08x}", self.checksum()));
        let round_trip_seconds = (basis != Basis::Measured).then_some(ROUND_TRIP.as_secs_f64());
        let steps_per_second = (self.steps * self.starts.len()) as f64 / usage.seconds;
        (
            Trajectory { variant, crc32, states_compared },
            LinkTraffic { variant, basis, on_lanes, round_trip_seconds, steps_per_second, usage },
        )
    }
}
