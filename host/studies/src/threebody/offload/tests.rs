use std::io;
use std::time::Duration;

use exacta_core::format::{BPosit32, Posit32};
use exacta_core::offload::program::LaneFormat;
use exacta_core::offload::wire::{Frame, MAX_FRAME_LEN, Operation};
use exacta_engine::{ErrorKind, Result};
use exacta_offload::device::Options;
use exacta_offload::link::{Faulty, Link, Model};

use super::{
    Ensemble, LinkTraffic, PlacementRun, ROUND_TRIP, Remote, StepProgram, Trajectory, lanes,
};
use crate::Size;
use crate::threebody::cost::Basis;
use crate::threebody::map::Coordinates;
use crate::threebody::number::Scalar;
use crate::threebody::problem::{OrbitProblem, ThreeBodySettings};
use crate::threebody::scenario::Scenario;
use crate::threebody::variant::Variant;

fn burrau(systems: usize, stride: usize, samples: usize) -> OrbitProblem {
    let (scenario, duration) = (Scenario::burrau(), Some((stride * samples) as f64 / 16.0));
    let settings =
        ThreeBodySettings { scenario, tolerance: 1e-3, duration, ensemble: Some(systems) };
    OrbitProblem { stride, samples, ..OrbitProblem::new(settings, Size::Full).unwrap() }
}

fn model(lanes: usize) -> Model {
    Model::new().with_lanes(lanes).paced(100_000_000, ROUND_TRIP)
}

fn open(problem: &OrbitProblem, link: impl Link + Send + 'static) -> PlacementRun<'_> {
    let mut options = Options::default();
    options.timeout = Duration::from_millis(500);
    let remote = Remote::open(Box::new(link), &options).unwrap();
    PlacementRun {
        problem,
        place: "test".into(),
        remote,
        basis: Basis::Simulated,
        progress: &|_| {},
    }
}

/// It fails unless the device's states are the CPU's.
fn run<F: Scalar + LaneFormat>(
    problem: &OrbitProblem,
    link: impl Link + Send + 'static,
) -> Result<(Trajectory, LinkTraffic)> {
    open(problem, link).on_lanes::<F>(Variant::Posit32)
}

#[test]
fn systems_take_turns_on_any_number_of_lanes_and_stream_on_none() {
    let problem = burrau(5, 2, 3);
    let checksums = [0, 1, 4, 16].map(|lanes| {
        let (placement, traffic) = open(&problem, model(lanes)).measure().unwrap();
        for (index, (trajectory, traffic)) in placement.variants.iter().zip(traffic).enumerate() {
            assert_eq!(traffic.on_lanes, lanes > 0 && index > 0);
            let (states, batches) =
                if traffic.on_lanes { (3, 5usize.div_ceil(lanes)) } else { (6, 6 * 14) };
            assert_eq!(trajectory.states_compared, 5 * states);
            assert_eq!(traffic.usage.round_trips, batches as u64);
        }
        placement.variants.into_iter().map(|it| it.crc32).collect::<Vec<_>>()
    });
    assert!(checksums.iter().all(|it| *it == checksums[0]));
}

#[test]
fn samples_too_far_apart_for_one_pass_take_several() {
    let (trajectory, _) = run::<f32>(&burrau(1, 75, 2), model(1)).unwrap();
    assert_eq!(trajectory.states_compared, 150 / 25);
}

/// Bodies on the x axis, with these values of y and this in every momentum.
fn on_line([a, b, c]: [f64; 3], p: f64) -> Coordinates {
    [-1.0, a, 0.0, b, 1.0, c, p, p, p, p, p, p]
}

#[test]
fn zeros_keep_the_cpus_signs() {
    let zero = |signs: u8, bit: u8| if signs >> bit & 1 == 0 { 0.0 } else { -0.0 };
    let start = |signs| on_line([0, 1, 2].map(|bit| zero(signs, bit)), zero(signs, 3));
    let problem = OrbitProblem { starts: (0..16).map(start).collect(), ..burrau(1, 1, 2) };
    let mut ensemble = Ensemble::<f32>::new(&problem, Variant::F32Exact, "test", &|_| {});
    // A second stage would make every zero positive, and so hide a wrong sign.
    ensemble.map.kicks.truncate(1);
    ensemble.map.drifts.truncate(2);
    let mut remote = open(&problem, model(16)).remote;
    let program = StepProgram::new(&ensemble.map, &remote.lanes().unwrap(), 16, 1).unwrap();
    lanes::run(&ensemble, &program, &mut remote).unwrap();
}

#[test]
fn collisions_underflow_and_overflow_are_the_cpus() {
    let mut problem = burrau(1, 1, 2);
    problem.system.softening = 0.0;
    let scaled = |scale: f64| on_line([0.5, 1.0, -0.25], 1.0).map(|it| it * scale);
    problem.starts = [0.0, 1e-40, 1e-23, 1e-14, 1e13, 1e20, 3e38].map(scaled).into();
    run::<f32>(&problem, model(8)).unwrap();
    run::<Posit32>(&problem, model(8)).unwrap();
    run::<BPosit32>(&problem, model(8)).unwrap();
}

#[test]
fn faults_and_resets_change_no_state() {
    let problem = burrau(3, 1, 40);
    let rough = "loss=0.05,dup=0.1,reorder=0.1,delay=0.01,corrupt=0.05,reset=0.02";
    for seed in 0..4 {
        let link = Faulty::new(model(2), format!("{rough},seed={seed}").parse().unwrap());
        let (trajectory, traffic) = run::<Posit32>(&problem, link).unwrap();
        assert_eq!(trajectory.states_compared, 3 * 40);
        assert!(traffic.usage.retransmits > 0);
    }
}

/// The software device, with a hand on each reply.
struct Meddler<M> {
    link: Model,
    meddle: M,
}

impl<M: FnMut(&mut Model, Operation, &mut Vec<u8>)> Link for Meddler<M> {
    exacta_offload::describe_as_inner_link!();

    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.link.send(frame)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.link.flush()
    }

    fn receive(&mut self, deadline: Duration, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()> {
        let mut replies = Vec::new();
        self.link.receive(deadline, &mut |frame| replies.push(frame.to_vec()))?;
        for reply in replies {
            let Frame { header, payload, .. } = Frame::parse(&reply).unwrap();
            let mut payload = payload.to_vec();
            (self.meddle)(&mut self.link, header.operation, &mut payload);
            deliver(header.emit(&payload, &mut [0; MAX_FRAME_LEN]).unwrap());
        }
        Ok(())
    }
}

#[test]
fn a_device_that_is_reset_more_often_than_a_job_ends_still_gets_there() {
    let mut next = Duration::ZERO;
    let meddle = move |device: &mut Model, _, _: &mut Vec<u8>| {
        if device.now() > next {
            next = device.now() + Duration::from_millis(20);
            device.reset_peer();
        }
    };
    let (_, traffic) = run::<f32>(&burrau(1, 1, 130), Meddler { link: model(1), meddle }).unwrap();
    assert!(traffic.usage.round_trips > 3);
}

#[test]
fn one_wrong_bit_in_a_sample_or_a_checkpoint_is_found() {
    // One system's three samples are 144 bytes, and a frame of its totals is full.
    for (lengths, step) in [(1..=144, "step 1;"), (1000..=1500, "step 3;")] {
        let meddle = move |_: &mut Model, operation, payload: &mut Vec<u8>| {
            if operation == Operation::FETCH.reply() && lengths.contains(&payload.len()) {
                payload[0] ^= 1;
            }
        };
        let error = run::<f32>(&burrau(1, 1, 3), Meddler { link: model(1), meddle }).err().unwrap();
        assert!(error.kind() == ErrorKind::Check && error.to_string().contains(step), "{error}");
    }
}

#[test]
fn the_estimate_is_near_a_whole_run_and_sixteen_systems_are_fast() {
    let problem = burrau(16, 4, 40);
    let [estimated, simulated] = [Basis::Estimated, Basis::Simulated].map(|basis| {
        let mut run = PlacementRun { basis, ..open(&problem, model(16)) };
        run.on_lanes::<Posit32>(Variant::Posit32).unwrap().1
    });
    assert!(simulated.steps_per_second > 40_000.0, "{}", simulated.steps_per_second);
    assert_eq!([estimated.usage.round_trips, simulated.usage.round_trips], [2, 2]);
    let figures = |it: &LinkTraffic| [it.usage.seconds, it.usage.bytes_received as f64];
    for (estimated, simulated) in figures(&estimated).into_iter().zip(figures(&simulated)) {
        assert!((estimated / simulated - 1.0).abs() < 0.05, "{estimated} for {simulated}");
    }
}
