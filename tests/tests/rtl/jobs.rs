//! Jobs from the real client to the design, over a link that spoils frames and resets the device.

use exacta::device::{Device, Options};
use exacta::link::{Faulty, Rtl};
use exacta_core::Format;
use exacta_core::Rounding::Nearest;
use exacta_core::format::{BPosit32, Posit32};
use exacta_core::offload::program::{Builder, Input, LaneFormat, Memory, Output, Program};
use exacta_core::offload::program::{Step, Total, Totals};
use exacta_tests::oracle;
use exacta_tests::terms::band;

fn open(seed: u64) -> Device<Faulty<Rtl>> {
    let faults = format!("loss=0.04,dup=0.05,reorder=0.05,corrupt=0.02,reset=0.02,seed={seed}");
    let link = Faulty::new(Rtl::with_seed(seed), faults.parse().unwrap());
    Device::open(link, &Options::default()).unwrap()
}

fn assert_faults_were_met(device: &Device<Faulty<Rtl>>) {
    let counters = device.counters();
    assert!(counters.retransmits > 0 && counters.recoveries > 0, "{counters:?}");
}

fn dot<F: LaneFormat>(x: &[F], y: &[F]) -> u64 {
    oracle::dot(x, y, F::ID, Nearest).unwrap().value
}

fn multiply<F: LaneFormat>(device: &mut Device<Faulty<Rtl>>) {
    let (lanes, rows, columns, passes) = (device.peer().description.lanes.unwrap(), 19, 24, 60);
    let (matrix, input) = (band::<F>(1, rows * columns, 9, 30), band(2, passes * columns, 9, 30));
    let program = Program::matrix(&lanes, [rows, columns], Nearest).unwrap();
    let mut output = vec![F::from_raw(0); passes * rows];
    let mut steps = [
        Step::Write { address: 0, width: columns, rows: &matrix },
        Step::Load(&program),
        Step::Run { passes, input: &input, output: &mut output },
    ];
    device.execute(&mut steps, 0).unwrap();
    let expected =
        input.chunks(columns).flat_map(|x| matrix.chunks(columns).map(|row| dot(row, x)));
    assert!(output.iter().map(|y| y.to_raw()).eq(expected), "{}", F::ID);
}

#[test]
fn matrix_products_are_exact() {
    let mut device = open(140);
    multiply::<f32>(&mut device);
    multiply::<Posit32>(&mut device);
    multiply::<BPosit32>(&mut device);
    assert_faults_were_met(&device);
}

/// A pass that ran twice, or not at all, would stay in the totals.
#[test]
fn totals_carried_from_job_to_job_count_each_pass_once() {
    let mut device = open(141);
    let lanes = device.peer().description.lanes.unwrap();
    let program = Builder::<Posit32>::new(&lanes, 1)
        .add(1, Memory::at(0), Input::at(0))
        .round_total(Output(1), Totals::at(0))
        .finish(Nearest)
        .unwrap();
    let (weights, input) = (band(3, lanes.count, 2, 4), band::<Posit32>(4, 6 * 50, 2, 4));
    let mut totals = vec![Total::EMPTY; lanes.count];
    for (job, chunk) in input.chunks(50).enumerate() {
        let (before, mut output) = (totals.clone(), chunk.to_vec());
        let mut steps = [
            Step::Write { address: 0, width: 1, rows: &weights },
            Step::Restore(&before),
            Step::Load(&program),
            Step::Run { passes: chunk.len(), input: chunk, output: &mut output },
            Step::Save(&mut totals),
        ];
        device.execute(&mut steps, 0).unwrap();
        let so_far = |lane: usize, count| dot(&vec![weights[lane]; count], &input[..count]);
        for (pass, found) in output.iter().enumerate() {
            assert_eq!(found.to_raw(), so_far(0, 50 * job + pass + 1), "job {job}, pass {pass}");
        }
        for (lane, total) in totals.iter().enumerate() {
            assert_eq!(total.finish().to_raw(), so_far(lane, 50 * (job + 1)), "job {job}");
        }
    }
    assert_faults_were_met(&device);
}
