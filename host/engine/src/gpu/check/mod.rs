//! Compares the results that a GPU rounds itself with the CPU's.

mod data;

use std::fmt::Debug;

use exacta_array::{Float, Output, Product, Sparse, View};
use exacta_core::format::Floating;
use exacta_core::format::{bf16, f16};
use exacta_offload::device::check::Finding;
use fastrand::Rng;

use self::data::Data;
use crate::placement::gpu::open_gpu;
use crate::{Groups, Operation, Place, ROUNDINGS, Reach, Request, Result, Sink, Values};

const FORMATS: [Float; 4] = [Float::F64, Float::F32, Float::F16, Float::BF16];
const OPERATIONS: [Operation; 7] = [
    Operation::Sum,
    Operation::Dot,
    Operation::Mean,
    Operation::Norm,
    Operation::Variance { ddof: 0 },
    Operation::StdDev { ddof: 1 },
    Operation::WeightedMean,
];

/// How the GPU differs from the CPU, if it does.
type Discrepancy = Result<Option<String>>;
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

struct Trial {
    random: Rng,
    data: Data,
    /// The GPU's multiprocessors. Work is split, or takes the tensor cores, from a size in proportion.
    scale: usize,
}

/// An array whose axes lie in any order, some backwards and some with gaps.
struct Array<F> {
    values: Vec<F>,
    first: usize,
    axes: Vec<(usize, isize)>,
}

impl<F: Floating> Array<F> {
    fn view(&self) -> View<'_> {
        View::strided(&self.values, self.first, &self.axes).expect("it is within its values")
    }
}

impl Trial {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// One of the axes may be long.
    fn shape(&mut self) -> [usize; 3] {
        let mut shape = [(); 3].map(|()| self.pick(&[1, 2, 3, 9, 17]));
        if self.random.bool() {
            let others = self.pick(&[1, 3, 40]);
            shape = [1, others, self.random.usize(1..=(16_384 + 1024 * self.scale) / others)];
            self.random.shuffle(&mut shape);
        }
        shape
    }

    fn array<F: Floating>(&mut self, shape: &[usize], terms: usize) -> Array<F> {
        let (mut axes, mut order) = (vec![(0, 0); shape.len()], Vec::from_iter(0..shape.len()));
        self.random.shuffle(&mut order);
        let (mut len, mut first) = (1, 0);
        for axis in order {
            let stride = len as isize * self.pick(&[1, 1, 1, 1, 1, -1, 2]);
            axes[axis] = (shape[axis], stride);
            first += if stride < 0 { len * (shape[axis] - 1) } else { 0 };
            len = shape[axis] * stride.unsigned_abs();
        }
        Array { values: self.data.values(&mut self.random, len, terms), first, axes }
    }

    /// The operands of an operation, and whether they skip NaN.
    fn operands<F: Floating>(
        &mut self,
        shape: &[usize],
        terms: usize,
    ) -> (Operation, Vec<Array<F>>, bool) {
        let operation = self.pick(&OPERATIONS);
        let count = 1 + usize::from(matches!(operation, Operation::Dot | Operation::WeightedMean));
        (operation, (0..count).map(|_| self.array(shape, terms)).collect(), self.random.bool())
    }

    /// Has `write` give the results at both places, in one format and rounding.
    fn compare<F: Floating>(
        &mut self,
        request: Request,
        results: usize,
        about: impl Debug,
        write: impl Fn(&Request, Float, &mut [u8]) -> Result<()>,
    ) -> Discrepancy {
        let (mut format, mut rounding) = (Float::of::<F>(), ROUNDINGS[0].1);
        if self.random.bool() {
            (format, rounding) =
                (self.pick(&[&FORMATS[..], &[format; 4]].concat()), self.pick(&ROUNDINGS).1);
        }
        let (operation, data) = (request.operation, self.data);
        let [found, expected] = [Place::Cuda, Place::Cpu].map(|place| -> Result<Vec<u64>> {
            // Words are aligned for every format.
            let mut words = vec![0u64; results];
            let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..results * format.size()];
            write(&request.clone().rounding(rounding).threads(0).on(place), format, bytes)?;
            let raw =
                |bytes: &[u8]| bytes.iter().rev().fold(0, |raw, &byte| raw << 8 | u64::from(byte));
            Ok(bytes.chunks(format.size()).map(raw).collect())
        });
        let (found, expected) = (found?, expected?);
        Ok((0..results).find(|&at| found[at] != expected[at]).map(|at| {
            let (format, found, expected) = (format.id(), found[at], expected[at]);
            let work =
                format!("{operation:?} of {data:?} data, {about:?}, to {format} by {rounding:?}");
            format!("{work}: result {at} is {found:#x}, not {expected:#x}")
        }))
    }

    fn compare_groups<F: Floating>(
        &mut self,
        shape: [usize; 3],
        results: usize,
        groups: Groups<'_>,
    ) -> Discrepancy {
        let terms = shape.iter().product::<usize>() / results;
        let (operation, arrays, skips_nan) = self.operands::<F>(&shape, terms);
        let values: Vec<_> = arrays.iter().map(|array| values(array, skips_nan)).collect();
        let request = Request::new(operation).filling(self.pick(&[0, 0, 0, 2]), 7.0);
        self.compare::<F>(request, results, (&arrays[0].axes, results), |request, format, bytes| {
            request.write_groups(
                request.grouping(&values, &groups)?,
                Sink::of_bytes(format.id(), bytes),
            )
        })
    }

    /// With no addend, with one, or as a residual that nearly cancels.
    fn compare_products<F: Floating>(&mut self, product: Product<'_>, terms: usize) -> Discrepancy {
        let (request, shape) = (Request::new(Operation::Dot).threads(0), product.shape().to_vec());
        let (addend, rounded): (Array<F>, Vec<F>);
        let product = match self.random.usize(..4) {
            0 => {
                addend = self.array(&shape, terms);
                product.plus(addend.view())?
            }
            1 => {
                rounded = request.product(&product)?;
                product.subtracted_from(View::new(&rounded, &shape)?)?
            }
            _ => product,
        };
        self.compare::<F>(
            request,
            shape.iter().product(),
            (&shape, terms),
            |request, format, bytes| {
                request.write_product(&product, Output::of_bytes(format, bytes)).map(drop)
            },
        )
    }

    fn compare_matrices<F: Floating>(
        &mut self,
        batches: usize,
        [rows, terms, columns]: [usize; 3],
    ) -> Discrepancy {
        let a = self.array::<F>(&[batches, rows, terms], terms);
        let b = self.array::<F>(&[terms, columns], terms);
        self.compare_products::<F>(Product::matmul(a.view(), b.view())?, terms)
    }
}

fn values<F: Floating>(array: &Array<F>, skips_nan: bool) -> Values<'_> {
    let values = Values::from(array.view());
    if skips_nan { values.skipping_nan() } else { values }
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
