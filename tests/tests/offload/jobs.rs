//! Jobs on the lanes, through the host's API and a link that spoils frames.

use std::time::Duration;

use exacta::device::{Device, Error, Options};
use exacta::link::{Faulty, Link, Model};
use exacta_core::format::{BPosit32, Posit32};
use exacta_core::offload::program::{
    Builder, Index, Input, LaneFormat, Memory, Output, Program, Step, Total, Totals,
};
use exacta_core::offload::{ClientError, wire::Lanes};
use exacta_core::{Dot, FormatId, Kind, Rounding, Sum};
use exacta_tests::oracle;
use exacta_tests::terms::band;

const ROUGH: &str = "loss=0.05,dup=0.1,reorder=0.1,delay=0.01,corrupt=0.05,reset=0.005";

fn open(model: Model, faults: &str) -> (Device<Faulty<Model>>, Lanes) {
    let link = Faulty::new(model, faults.parse().unwrap());
    let device = Device::open(link, &Options::default()).unwrap();
    let lanes = device.peer().description.lanes.unwrap();
    (device, lanes)
}

fn bits<F: LaneFormat>(values: &[F]) -> Vec<u64> {
    values.iter().map(|value| value.to_raw()).collect()
}

fn dot<F: LaneFormat>(x: &[F], y: &[F]) -> u64 {
    oracle::dot(x, y, F::ID, Rounding::Nearest).unwrap().value
}

/// Multiplies in two jobs, of which the second counts on the matrix being there still.
fn multiply<F: LaneFormat>(
    model: Model,
    faults: &str,
    [rows, columns, vectors]: [usize; 3],
) -> u64 {
    let (mut device, lanes) = open(model, faults);
    let (matrix, input) = (band::<F>(1, rows * columns, 9, 30), band(2, vectors * columns, 9, 30));
    let program = Program::matrix(&lanes, [rows, columns], Rounding::Nearest).unwrap();
    let mut output = vec![F::NAN; vectors * rows];
    let half = vectors.div_ceil(2);
    for (job, parts) in input.chunks(half * columns).zip(output.chunks_mut(half * rows)).enumerate()
    {
        let mut steps = [
            Step::Write { address: 0, width: columns, rows: &matrix },
            Step::Load(&program),
            Step::Run { passes: parts.0.len() / columns, input: parts.0, output: parts.1 },
        ];
        device.execute(&mut steps, 2 * job).unwrap();
    }
    let times = |x| matrix.chunks(columns).map(move |row| dot(row, x));
    assert_eq!(bits(&output), input.chunks(columns).flat_map(times).collect::<Vec<_>>());
    device.counters().recoveries
}

#[test]
fn a_matrix_of_any_shape_gives_the_oracle_s_bits_on_any_number_of_lanes() {
    multiply::<f32>(Model::new(), "seed=0", [37, 19, 30]);
    multiply::<Posit32>(Model::new().with_lanes(4), "seed=0", [3, 4096, 3]);
    multiply::<BPosit32>(Model::new().with_lanes(1), "seed=0", [1, 1, 9000]);
    // One pass gives nearly as much as the output queue holds.
    multiply::<f32>(Model::new(), "seed=0", [8000, 1, 3]);
}

#[test]
fn a_matrix_gives_the_oracle_s_bits_through_every_fault() {
    let recoveries: u64 = (0..8)
        .map(|seed| multiply::<f32>(Model::new(), &format!("{ROUGH},seed={seed}"), [40, 9, 400]))
        .sum();
    assert!(recoveries > 0);
}

#[test]
fn a_run_that_is_longer_than_the_time_between_resets_is_resumed() {
    assert!(multiply::<f32>(Model::new(), "reset=0.1,seed=1", [2, 8, 6000]) > 10);
}

#[test]
fn running_totals_count_each_pass_once_through_every_fault() {
    let (passes, width) = (150, 40);
    let (weights, input) =
        (band::<Posit32>(3, 16 * width, 9, 30), band(4, 4 * passes * width, 9, 30));
    let mut recoveries = 0;
    for seed in 0..6 {
        let (mut device, lanes) = open(Model::new(), &format!("{ROUGH},seed={seed}"));
        let program = Builder::new(&lanes, width)
            .add(width, Memory::at(0), Input::at(0))
            .round_total(Memory::at(width), Totals::at(0))
            .finish(Rounding::Nearest)
            .unwrap();
        let (mut totals, mut rounded) = ([Total::EMPTY; 16], [Posit32::ZERO; 16]);
        for (job, input) in input.chunks(passes * width).enumerate() {
            let before = totals;
            let mut steps = [
                Step::Write { address: 0, width, rows: &weights },
                Step::Restore(&before),
                Step::Load(&program),
                Step::Run { passes, input, output: &mut [] },
                Step::Save(&mut totals),
                Step::Fetch { address: width, width: 1, rows: &mut rounded },
            ];
            device.execute(&mut steps, if job == 0 { 0 } else { 3 }).unwrap();
        }
        recoveries += device.counters().recoveries;
        assert_eq!(totals.map(|total| total.finish()), rounded);
        let lane = seed * 3;
        let weights = weights[lane * width..][..width].repeat(4 * passes);
        assert_eq!(bits(&rounded)[lane], dot(&weights, &input));
    }
    assert!(recoveries > 0);
}

#[test]
fn a_total_made_on_the_host_goes_on_exactly_on_the_device() {
    let (mut device, lanes) = open(Model::new(), "seed=0");
    let (mut dot, mut total, mut output) = (Dot::new(), Total::EMPTY, [0.0]);
    dot.add_products(&[-1e30f32, 1e-30], &[1e30, 3.0]).unwrap();
    total.add(&dot);
    let program = Builder::new(&lanes, 0)
        .add(1, Memory::at(0), Memory::at(0))
        .round_total(Output(1), Totals::at(0))
        .finish(Rounding::Nearest)
        .unwrap();
    let mut steps = [
        Step::Write { address: 0, width: 1, rows: &[1e30] },
        Step::Restore(&[total]),
        Step::Load(&program),
        Step::Run { passes: 1, input: &[], output: &mut output },
    ];
    device.execute(&mut steps, 0).unwrap();
    assert_eq!(output, [3.0 * 1e-30]);
}

#[test]
fn jobs_and_streams_take_turns_on_one_device_without_waiting_for_a_lease() {
    let (mut device, lanes) = open(Model::new(), "seed=0");
    let program = Program::matrix(&lanes, [1, 1], Rounding::Nearest).unwrap();
    let total = device.total(FormatId::F64, Kind::Sum).unwrap();
    for turn in 1..=3 {
        device.add(total, &vec![1.0; 40_000]).unwrap();
        let mut output = [0.0f32];
        let mut steps = [
            Step::Write { address: 0, width: 1, rows: &[3.0] },
            Step::Load(&program),
            Step::Run { passes: 1, input: &[turn as f32], output: &mut output },
        ];
        device.execute(&mut steps, 2).unwrap();
        assert_eq!(output, [3.0 * turn as f32]);
    }
    let sum = Sum::<f64>::try_from(&device.read(total).unwrap()).unwrap();
    assert_eq!(sum.finish(), Ok(120_000.0));
    assert!(device.link().now() < Duration::from_secs(1));
}

#[test]
fn an_impossible_job_is_refused_before_any_frame() {
    let (mut device, lanes) = open(Model::new(), "seed=0");
    let program = Program::<f32>::matrix(&lanes, [2, 2], Rounding::Nearest).unwrap();
    let (_, fewer) = open(Model::new().with_lanes(8), "seed=0");
    let foreign = Program::matrix(&fewer, [2, 2], Rounding::Nearest).unwrap();
    let (mut two, mut three, totals) = ([0.0; 2], [0.0; 3], [Total::EMPTY; 257]);
    let jobs = [
        vec![Step::Write { address: 4095, width: 2, rows: &[0.0; 2] }],
        vec![Step::Write { address: usize::MAX, width: 1, rows: &[0.0] }],
        vec![Step::Write { address: 0, width: 0, rows: &[] }],
        vec![Step::Write { address: 0, width: 2, rows: &[0.0; 3] }],
        vec![Step::Restore(&totals)],
        vec![Step::Load(&foreign)],
        vec![Step::Run { passes: 1, input: &[0.0; 2], output: &mut two }],
        vec![Step::Load(&program), Step::Run { passes: 1, input: &[0.0; 2], output: &mut three }],
    ];
    for mut steps in jobs {
        let error = device.execute(&mut steps, 0).unwrap_err();
        assert!(matches!(error, Error::Job(ClientError::Step(at)) if at + 1 == steps.len()));
    }
    assert_eq!(device.counters().frames, 0);

    let mut streaming = Device::open(Model::new().with_lanes(0), &Options::default()).unwrap();
    let error = streaming.execute(&mut [Step::Load(&program)], 0).unwrap_err();
    assert!(matches!(error, Error::Job(ClientError::Lanes)));
}

#[test]
fn a_program_s_mistakes_are_named() {
    use exacta_core::offload::program::ProgramError::*;
    let (_, lanes) = open(Model::new(), "seed=0");
    let (m, out) = (Memory::at, Output(1));
    let error = |inputs, write: &dyn Fn(&mut Builder<Posit32>) -> &mut Builder<Posit32>| {
        write(&mut Builder::new(&lanes, inputs)).finish(Rounding::Nearest).err()
    };
    assert_eq!(error(0, &|it| it), Some(Length));
    assert_eq!(error(0, &|it| (0..122).fold(it, |it, _| it.round(out))), Some(Length));
    assert_eq!(error(0, &|it| it.round(out).round(Output(17))), Some(Instruction(1)));
    assert_eq!(error(0, &|it| it.add(65_537, m(0), m(0)).round(out)), Some(Instruction(0)));
    assert_eq!(error(0, &|it| it.round(m(4095)).round(m(4096))), Some(Address(1)));
    assert_eq!(error(0, &|it| it.round(m(8192))), Some(Address(0)));
    assert_eq!(error(2, &|it| it.add(3, m(0), Input::at(0)).round(out)), Some(Address(0)));
    assert_eq!(error(1, &|it| it.round(out).add(1, m(0), Input::at(0))), Some(Unrounded));
    assert_eq!(error(8193, &|it| it.round(out)), Some(Queue));
    let repeated = |count, step| {
        let to = m(0).plus(Index::Z);
        error(0, &move |it| it.repeat(count, [0, 0, step], |it| _ = it.round(to)))
    };
    assert_eq!([repeated(4096, 1), repeated(4097, 1)], [None, Some(Address(1))]);
    assert_eq!([repeated(32_263, 0), repeated(32_264, 0)], [None, Some(Cost)]);
    let down = Builder::<Posit32>::new(&lanes, 0).round(out).finish(Rounding::Down);
    assert_eq!(down.err(), Some(Format));
}
