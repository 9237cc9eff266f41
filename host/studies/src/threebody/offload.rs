//! The whole ensemble with its forces reduced on a device, beside the same ensemble on the CPU.

use std::io;
use std::time::Duration;

use crc32fast::Hasher;
use exacta_core::format::{BPosit32, Posit32};
use exacta_core::{Dot, Rounding};
use exacta_engine::{Error, Result, Route};
use exacta_offload::device::{self, Device, Options};
use exacta_offload::link::{Link, Model};
use serde::Serialize;

use super::cost::Basis;
use super::map::{Coordinates, Map, Orbit};
use super::number::Scalar;
use super::problem::OrbitProblem;
use super::variant::Variant;
use crate::ProgressCallback;

type DeviceResult<T> = std::result::Result<T, device::Error>;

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
    #[serde(flatten)]
    pub usage: Usage,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Usage {
    /// Batches, each of which is waited for before the next can be formed.
    pub round_trips: u64,
    pub frames: u64,
    pub retransmits: u64,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    /// Spent waiting for batches, by the link's clock.
    pub seconds: f64,
}

pub struct PlacementRun<'a> {
    problem: &'a OrbitProblem,
    place: String,
    remote: Option<Remote>,
    progress: ProgressCallback<'a>,
}

impl<'a> PlacementRun<'a> {
    pub fn open(
        problem: &'a OrbitProblem,
        route: Option<&Route>,
        progress: ProgressCallback<'a>,
    ) -> Result<Self> {
        let open = |route: &Route| {
            Remote::open(route.link()?, &route.options()).map_err(|error| route.explain(error))
        };
        let place = route.map_or("cpu".into(), Route::to_string);
        Ok(Self { problem, place, remote: route.map(open).transpose()?, progress })
    }

    /// Runs the exact variants, since a device has no other construction.
    pub fn measure(mut self) -> Result<(PlacementResults, Vec<LinkTraffic>)> {
        let results = [
            self.ensemble::<f64>(Variant::F64Exact)?,
            self.ensemble::<f32>(Variant::F32Exact)?,
            self.ensemble::<Posit32>(Variant::Posit32)?,
            self.ensemble::<BPosit32>(Variant::BPosit32)?,
        ];
        let (variants, traffic) = results.into_iter().unzip();
        Ok((PlacementResults { place: self.place, variants }, traffic))
    }

    fn ensemble<F: Scalar>(&mut self, variant: Variant) -> Result<(Trajectory, LinkTraffic)> {
        let (problem, place, name) = (self.problem, &self.place, variant.name());
        let (map, steps) = (problem.map::<F>(1), problem.stated.steps);
        let orbit = |start: &Coordinates| Orbit::<Dot<F>>::new(start.map(F::of));
        let mut here: Vec<_> = problem.starts.iter().map(orbit).collect();
        let mut there = here.clone();

        let (mut crc, mut usage, mut states_compared) = (Hasher::new(), Usage::default(), 0);
        for step in 1..=steps {
            (self.progress)(&format!("reproducibility: {name} on {place}, step {step} of {steps}"));
            here.iter_mut().for_each(|orbit| map.advance(orbit, 1));
            if let Some(remote) = &mut self.remote {
                remote.step(&map, &mut there, &mut usage)?;
                if there != here {
                    return Err(Error::check(format!(
                        "the {name} trajectory on {place} differs from the CPU's at step {step}; \
                         examine the device with `exacta device check`"
                    )));
                }
                states_compared += there.len();
            }
            let placed = if self.remote.is_some() { &there } else { &here };
            for value in placed.iter().flat_map(Orbit::values) {
                crc.update(&value.to_raw().to_le_bytes()[..size_of::<F>()]);
            }
        }

        let (basis, usage) = match &self.remote {
            Some(Remote(device)) if device.link().is_simulated() => (Basis::Simulated, usage),
            Some(_) => (Basis::Measured, usage),
            None => {
                let mut model = Remote::open(Box::new(Model::new()), &Options::default())?;
                model.step(&map, &mut there, &mut usage)?;
                (Basis::Estimated, usage.times(steps as u64))
            }
        };
        let crc32 = format!("{:08x}", crc.finalize());
        Ok((Trajectory { variant, crc32, states_compared }, LinkTraffic { variant, basis, usage }))
    }
}

struct Remote(Device<Metered>);

impl Remote {
    fn open(link: Box<dyn Link + Send>, options: &Options) -> DeviceResult<Self> {
        Device::open(Metered { link, sent: 0, received: 0 }, options).map(Self)
    }

    /// One step of every orbit, whose use of the link is added to `usage`.
    fn step<F: Scalar>(
        &mut self,
        map: &Map<F>,
        orbits: &mut [Orbit<Dot<F>>],
        usage: &mut Usage,
    ) -> DeviceResult<()> {
        let Self(device) = self;
        let (before, &Metered { sent, received, .. }) = (device.counters(), device.link());
        map.step_together(orbits, |force_operands| {
            let start = device.link().now();
            let forces = device.dots::<F, F>(force_operands, Rounding::Nearest)?;
            usage.round_trips += 1;
            usage.seconds += (device.link().now() - start).as_secs_f64();
            DeviceResult::Ok(forces.into_iter().map(|force| force.value).collect())
        })?;
        usage.frames += device.counters().frames - before.frames;
        usage.retransmits += device.counters().retransmits - before.retransmits;
        usage.bytes_sent += device.link().sent - sent;
        usage.bytes_received += device.link().received - received;
        Ok(())
    }
}

impl Usage {
    fn times(self, count: u64) -> Self {
        Self {
            round_trips: count * self.round_trips,
            frames: count * self.frames,
            retransmits: count * self.retransmits,
            bytes_sent: count * self.bytes_sent,
            bytes_received: count * self.bytes_received,
            seconds: count as f64 * self.seconds,
        }
    }
}

/// Counts the bytes of another link's frames.
struct Metered {
    link: Box<dyn Link + Send>,
    sent: u64,
    received: u64,
}

impl Link for Metered {
    exacta_offload::describe_as_inner_link!();

    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.sent += frame.len() as u64;
        self.link.send(frame)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.link.flush()
    }

    fn receive(&mut self, deadline: Duration, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        self.link.receive(deadline, &mut |frame| {
            self.received += frame.len() as u64;
            deliver(frame);
        })
    }
}
