//! Long runs through the real client.

use std::time::Duration;

use exacta_core::offload::Batch;
use exacta_core::offload::wire::Operation;
use exacta_core::{FormatId, Kind, State};

use super::conformance_run::{Checked, ConformanceRun, same_state};
use super::{Throughput, ensure};
use crate::device::batch::SortedReductions;
use crate::device::{Device, Options};
use crate::link::{Faults, Faulty, Link};

fn options(run: &ConformanceRun) -> Options {
    Options { address: Some(run.peer.address), timeout: run.timeout }
}

/// Sums `block` so many times, and compares the state.
fn stream(device: &mut Device<impl Link>, format: FormatId, block: &[u8], times: usize) -> Checked {
    let total = device.total(format, Kind::Sum)?;
    (0..times).try_for_each(|_| device.add_le_bytes(total, block))?;
    let found = device.read(total)?;
    let [mut once, mut expected] = [(); 2].map(|()| State::new(format, Kind::Sum));
    once.add_le_bytes(block)?;
    (0..times).try_for_each(|_| expected.merge(&once))?;
    same_state("a long sum", Ok(found), &expected)
}

const BLOCK_BYTES: usize = 1 << 14;

pub(super) fn faulty(run: &mut ConformanceRun) -> Checked {
    let mut faults = Faults::default();
    [faults.loss, faults.dup, faults.reorder, faults.corrupt] = [0.03; 4];
    let (block, options) =
        (run.operands(run.format, BLOCK_BYTES / run.format.size()), options(run));
    let mut device = Device::open(Faulty::new(&mut *run.link, faults), &options)?;
    stream(&mut device, run.format, &block, 8)
}

pub(super) fn throughput(run: &mut ConformanceRun) -> Checked<Throughput> {
    let mut round_trip = Duration::MAX;
    for _ in 0..16 {
        let start = run.link.now();
        run.ask(run.request(Operation::HELLO), &[])?;
        round_trip = round_trip.min(run.link.now() - start);
    }

    // A simulated second can take minutes, and has no noise to average out.
    let blocks = if run.link.is_simulated() { 64 } else { 512 };
    let (format, target, options) = (run.format, run.target(), options(run));
    let block = run.operands(format, BLOCK_BYTES / format.size());
    let mut device = Device::open(&mut *run.link, &options)?;
    // The wait for the lease is not the device's speed.
    stream(&mut device, format, &block[..format.size()], 1)?;

    let (start, before) = (device.link().now(), device.counters().retransmits);
    stream(&mut device, format, &block, blocks)?;
    let seconds = (device.link().now() - start).as_secs_f64();
    let terms_per_second = (blocks * BLOCK_BYTES / format.size()) as f64 / seconds;
    let retransmits = device.counters().retransmits - before;

    let sums: Vec<&[u8]> =
        block.chunks_exact(3 * format.size()).cycle().take(100 * blocks).collect();
    let sorted =
        SortedReductions::new(&sums, |sum| sum.len(), |sum, out| out.extend_from_slice(sum));
    let start = device.link().now();
    let results =
        device.reduce_sorted(Batch { format, kind: Kind::Sum, terms: 3, target }, &sorted)?;
    let reductions_per_second = sums.len() as f64 / (device.link().now() - start).as_secs_f64();
    for (found, sum) in results.into_iter().zip(sums) {
        let mut state = State::new(format, Kind::Sum);
        state.add_le_bytes(sum)?;
        let expected = state.round_to(target.format, target.rounding);
        ensure!(found == expected, "a sum in a long batch is {found:x?}, not {expected:x?}");
    }
    Ok(Throughput { format, terms_per_second, retransmits, reductions_per_second, round_trip })
}
