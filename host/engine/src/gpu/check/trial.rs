//! One random piece of work, done at both places.

use std::fmt::Debug;

use exacta_array::{Float, Output, Product, View};
use exacta_core::format::Floating;
use fastrand::Rng;

use super::data::Data;
use crate::{Groups, Operation, Place, ROUNDINGS, Request, Result, Sink, Values};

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
pub type Discrepancy = Result<Option<String>>;

pub struct Trial {
    pub random: Rng,
    pub data: Data,
    /// The GPU's multiprocessors. Work is split, or takes the tensor cores, from a size in proportion.
    pub scale: usize,
}

/// An array whose axes lie in any order, some backwards and some with gaps.
pub struct Array<F> {
    values: Vec<F>,
    first: usize,
    pub axes: Vec<(usize, isize)>,
}

impl<F: Floating> Array<F> {
    pub fn view(&self) -> View<'_> {
        View::strided(&self.values, self.first, &self.axes).expect("it is within its values")
    }
}

impl Trial {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// One of the axes may be long.
    pub fn shape(&mut self) -> [usize; 3] {
        let mut shape = [(); 3].map(|()| self.pick(&[1, 2, 3, 9, 17]));
        if self.random.bool() {
            let others = self.pick(&[1, 3, 40]);
            shape = [1, others, self.random.usize(1..=(16_384 + 1024 * self.scale) / others)];
            self.random.shuffle(&mut shape);
        }
        shape
    }

    pub fn array<F: Floating>(&mut self, shape: &[usize], terms: usize) -> Array<F> {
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
    pub fn compare<F: Floating>(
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

    pub fn compare_groups<F: Floating>(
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
    pub fn compare_products<F: Floating>(
        &mut self,
        product: Product<'_>,
        terms: usize,
    ) -> Discrepancy {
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

    pub fn compare_matrices<F: Floating>(
        &mut self,
        batches: usize,
        [rows, terms, columns]: [usize; 3],
    ) -> Discrepancy {
        let a = self.array::<F>(&[batches, rows, terms], terms);
        let b = self.array::<F>(&[terms, columns], terms);
        self.compare_products::<F>(Product::matmul(a.view(), b.view())?, terms)
    }
}

pub fn values<F: Floating>(array: &Array<F>, skips_nan: bool) -> Values<'_> {
    let values = Values::from(array.view());
    if skips_nan { values.skipping_nan() } else { values }
}
