//! Hands banks of filters to a device on the network, feeds it blocks of samples, and checks every
//! result. It counts what that takes, beside doing the work here.

#![no_std]
#![no_main]

mod bank;
#[path = "../common/ethernet.rs"]
mod ethernet;
#[path = "../common/instructions.rs"]
mod instructions;
mod offload;

use core::hint::black_box;

use exacta_board::Board;
use exacta_core::offload::ClientError;
use exacta_core::offload::program::{Program, Step};
use exacta_core::{Dot, Rounding};

use crate::bank::{BANKS, Bank};
use crate::offload::Offload;

/// The blocks of samples in one job.
const BLOCKS: usize = 8;
const JOBS: usize = 2;
/// Room for a job's samples or results, in the largest bank.
const ROOM: usize = BLOCKS * 256;

/// Stands in for an ADC: 16-bit noise.
fn sample(state: &mut u32) -> f32 {
    *state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    f32::from((*state >> 16) as i16) / 32768.0
}

fn exact(taps: &[f32], block: &[f32]) -> f32 {
    let mut dot = Dot::new();
    defmt::unwrap!(dot.add_products(taps, block).and_then(|()| dot.finish()))
}

fn plain(taps: &[f32], block: &[f32]) -> f32 {
    taps.iter().zip(block).fold(0.0, |sum, (tap, sample)| sum + tap * sample)
}

/// Applies every filter to every block on this processor.
fn apply(bank: &Bank, samples: &[f32], results: &mut [f32], dot: impl Fn(&[f32], &[f32]) -> f32) {
    for (block, results) in samples.chunks(bank.taps).zip(results.chunks_mut(bank.filters)) {
        for (taps, result) in bank.rows.chunks(bank.taps).zip(results) {
            *result = dot(taps, block);
        }
    }
}

fn differences(a: &[f32], b: &[f32]) -> usize {
    a.iter().zip(b).filter(|(a, b)| a.to_bits() != b.to_bits()).count()
}

/// Returns whether all of the device's results were this processor's.
fn compare(
    board: &mut Board,
    device: &mut Offload,
    bank: &Bank,
    counted: bool,
) -> Result<bool, ClientError> {
    let &Bank { filters, taps, rows } = bank;
    let Ok(program) = Program::matrix(&device.lanes, [filters, taps], Rounding::Nearest) else {
        defmt::warn!("{} x {}: this device cannot hold the bank", filters, taps);
        return Ok(true);
    };
    let (write, load) = (|| Step::Write { address: 0, width: taps, rows }, || Step::Load(&program));
    let loading = device.execute(board, &mut [write(), load()], 0)?;

    let [samples, remote, local] = &mut [[0.0; ROOM]; 3];
    let samples = &mut samples[..BLOCKS * taps];
    let [remote, local] = [remote, local].map(|results| &mut results[..BLOCKS * filters]);
    let (mut noise, mut wrong, mut inexact) = (1, 0, 0);
    let [mut offloading, mut exactly, mut plainly] = [0; 3];
    for _ in 0..JOBS {
        samples.fill_with(|| sample(&mut noise));
        // The device holds the first two steps. They are sent again only if it has lost them.
        let run = Step::Run { passes: BLOCKS, input: samples, output: remote };
        offloading += device.execute(board, &mut [write(), load(), run], 2)?;

        let (clock, bank) = (&mut board.clock, black_box(bank));
        exactly += instructions::count(clock, &mut || apply(bank, samples, local, exact));
        wrong += differences(remote, local);
        plainly += instructions::count(clock, &mut || apply(bank, samples, local, plain));
        inexact += differences(remote, local);
    }

    defmt::info!(
        "{} x {}: {} results, {} wrong; the plain loop misses {}",
        filters,
        taps,
        JOBS * BLOCKS * filters,
        wrong,
        inexact
    );
    if counted {
        let [offloading, exactly, plainly] =
            [offloading, exactly, plainly].map(|all| all / (JOBS * BLOCKS) as u64);
        defmt::info!(
            "instructions: {} to load; for a block, {} offloaded, {} exact, {} plain",
            loading,
            offloading,
            exactly,
            plainly
        );
    }
    Ok(wrong == 0)
}

fn run(board: &mut Board, device: &mut Offload) -> Result<bool, ClientError> {
    let (counted, mut right) = (instructions::are_counted(&mut board.clock), true);
    for bank in &BANKS {
        right &= compare(board, device, bank, counted)?;
    }
    device.execute(board, &mut [Step::Close], 0)?;
    defmt::info!("{}", device.runner.counters());
    Ok(right)
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut board = Board::take();
    let Some(mut device) = Offload::find(&mut board) else {
        defmt::error!("no device with lanes answers; start `exacta device serve` on QEMU's tap");
        exacta_board::exit(false)
    };
    let outcome = run(&mut board, &mut device);
    exacta_board::exit(outcome.inspect_err(|why| defmt::error!("{}", why)) == Ok(true))
}
