//! Compares the results that a GPU rounds itself with the CPU's.

mod data;
mod trial;

use exacta_array::{Product, Sparse};
use exacta_core::format::{Floating, bf16, f16};
use exacta_offload::device::check::Finding;
use fastrand::Rng;

use self::data::Data;
use self::trial::{Discrepancy, Trial, values};
use crate::placement::gpu::open_gpu;
use crate::{Groups, Operation, Reach, Request, Result, Sink, Values};

type Test = fn(&mut Trial) -> Discrepancy;

/// Tries each kind of work in each format, on each kind of data. `progress` sees each finding as it
/// is made.
pub fn check(mut progress: impl FnMut(&Finding)) -> Result<Vec<Finding>> {
    let (scale, mut findings) = (open_gpu(0)?.multiprocessors(), Vec::new());
    for tests in [tests::<f64>(), tests::<f32>(), tests::<f16>(), tests::<bf16>()] {
        for (name, rounds, test) in tests {
            let attempt = |(seed, &data)| {
                test(&mut Trial { random: Rng::with_seed(seed), data, scale }).transpose()
            };
            let mut trials = (0..).zip(Data::ALL.iter().cycle()).take(rounds * Data::ALL.len());
            let finding = Finding::new(&name, trials.find_map(attempt).transpose()?);
            progress(&finding);
            findings.push(finding);
        }
    }
    Ok(findings)
}

/// The name of each, and how often it is tried on each kind of data.
fn tests<F: Floating>() -> [(String, usize, Test); 6] {
    let tests: [(&str, usize, Test); _] = [
        ("axes", 14, axes::<F>),
        ("groups", 7, groups::<F>),
        ("running totals", 4, running::<F>),
        ("small products", 3, small_products::<F>),
        ("large products", 1, large_products::<F>),
        ("sparse products", 2, sparse::<F>),
    ];
    tests.map(|(name, rounds, test)| (format!("{} {name}", F::ID), rounds, test))
}

fn axes<F: Floating>(trial: &mut Trial) -> Discrepancy {
    let shape = trial.shape();
    let (reduced, kept): (Vec<_>, Vec<_>) = (0..3).partition(|_| trial.random.usize(..3) > 0);
    let results = kept.iter().map(|&axis| shape[axis]).product();
    trial.compare_groups::<F>(shape, results, Groups::Axes(&reduced))
}

fn groups<F: Floating>(trial: &mut Trial) -> Discrepancy {
    let shape = trial.shape();
    let axis = (0..3).max_by_key(|&axis| shape[axis]).unwrap_or(0);
    let count = trial.pick(&[1, 7, shape[axis] / 4 + 2]);
    let keys: Vec<_> = (0..shape[axis]).map(|_| trial.random.i32(0..count as i32)).collect();
    let results = shape.iter().product::<usize>() / keys.len() * count;
    let keys = Values::integers(&keys, &[keys.len()])?;
    trial.compare_groups::<F>(shape, results, Groups::Keys { keys, count, axis })
}

fn running<F: Floating>(trial: &mut Trial) -> Discrepancy {
    let shape = trial.shape();
    let longest = (0..3).max_by_key(|&axis| shape[axis]).unwrap_or(0);
    let axis = trial.pick(&[0, 1, 2, longest, longest, longest]);
    let array = trial.array::<F>(&shape, shape[axis]);
    let (values, results) = (values(&array, trial.random.bool()), shape.iter().product());
    trial.compare::<F>(
        Request::new(Operation::Sum),
        results,
        (&array.axes, axis),
        |request, format, bytes| {
            request.write_running(&values, axis, &Reach::All, Sink::of_bytes(format.id(), bytes))
        },
    )
}

fn small_products<F: Floating>(trial: &mut Trial) -> Discrepancy {
    let (batches, shape) = (trial.pick(&[1, 1, 2]), trial.shape());
    trial.compare_matrices::<F>(batches, shape)
}

/// Each is large enough for the tensor cores. The last two take several steps, and several panels.
fn large_products<F: Floating>(trial: &mut Trial) -> Discrepancy {
    let (scale, side) = (trial.scale, 3 + ((trial.scale << 19) as f64).cbrt() as usize);
    let shape = trial.pick(&[
        [side; 3],
        [side; 3],
        [96, 65 * scale + 130, 90],
        [121, 110, 40 * scale + 480],
    ]);
    trial.compare_matrices::<F>(1, shape)
}

/// Most rows are short or empty, and a few are too long for the first tier.
fn sparse<F: Floating>(trial: &mut Trial) -> Discrepancy {
    let (rows, width, usual) = (trial.random.usize(1..300), 2000, trial.pick(&[3, 100]));
    let (mut offsets, mut columns) = (vec![0], Vec::new());
    for _ in 0..rows {
        let len = if trial.random.usize(..100) == 0 { width } else { trial.random.usize(..usual) };
        columns.extend((0..len).map(|_| trial.random.i64(0..width as i64)));
        offsets.push(columns.len() as i64);
    }
    let values = trial.data.values::<F>(&mut trial.random, columns.len(), usual);
    let shape = &[width, 3][..trial.random.usize(1..=2)];
    let dense = trial.array::<F>(shape, usual);
    let matrix = Sparse::csr([rows, width], &offsets[..], &columns[..], &values)?;
    trial.compare_products::<F>(Product::sparse(matrix, dense.view())?, usual)
}
