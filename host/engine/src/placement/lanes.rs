//! Chooses how a dense product goes to a device's lanes.

use std::io;

use exacta_array::products::MatrixPair;
use exacta_array::{Interrupts, Operands, Output};
use exacta_core::offload::program::LaneFormat;
use exacta_core::offload::wire::Lanes;
use exacta_offload::device::matrix::{Factors, Multiplier, Shape};
use exacta_offload::device::{Device, Error};

use super::interruptible::Interruptible;
use super::{LaneTask, Streamed};
use crate::Result;

/// Costs that differ by no more words than this, about a dozen frames, count as equal.
const SLACK: f64 = 4096.0;

/// The lanes of a device, and what they have done.
#[derive(Default)]
pub struct MatrixLanes {
    pub multiplier: Multiplier,
    /// Those of addends do not count.
    pub products: u64,
}

/// How the addends reach the lanes. Where they repeat, they lengthen the rows and the vectors by one
/// element, and so need no pauses to be written in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Addends {
    Absent,
    InRows,
    InVectors,
    Apart,
}

/// A pair whose first factor stays on the device.
#[derive(Clone, Copy)]
struct Layout<'a> {
    pair: MatrixPair<'a>,
    addends: Addends,
    is_kept: bool,
}

impl MatrixLanes {
    /// Writes every result, or none.
    pub fn multiply<F: LaneFormat>(
        &mut self,
        device: &mut Device<Interruptible>,
        lanes: &Lanes,
        operands: &Operands<'_>,
        task: &mut LaneTask,
        out: &mut Output<'_>,
    ) -> Result<Option<Streamed>> {
        if operands.terms() == 0 {
            return Ok(Some(Streamed::NoTerms));
        }
        let LaneTask { rounding, keeps_first, ref mut interrupts } = *task;
        for (index, pair) in operands.matrix_pairs().enumerate() {
            let kept = Layout { is_kept: true, ..Layout::apart::<F>(pair) };
            // With its addends apart, the matrix is the same from one product to the next.
            let is_kept = keeps_first && kept.shape().fits(lanes);
            let layout = if is_kept { kept } else { Layout::cheapest::<F>(pair, lanes) };
            let products = pair.factors[0].count * pair.factors[1].count * pair.inner;
            let words = layout.shape().cost(lanes);
            if index == 0 && !is_kept && is_better_streamed(words, products as f64) {
                return Ok(Some(Streamed::Faster));
            }
            let factors = &mut Progress { layout, out, interrupts };
            self.multiplier.multiply::<F, _>(device, factors, rounding)?;
            self.products += products as u64;
        }
        Ok(None)
    }
}

/// Whether to stream this many products, which would cost these words on the lanes.
pub fn is_better_streamed(words: f64, products: f64) -> bool {
    // Every lane is written even for one row, so a lone dot product is better streamed. The
    // estimate of streaming leaves out its waits, so it must win by a factor of two.
    let streaming = 2.0 * products;
    words > 2.0 * streaming + SLACK
}

impl<'a> Layout<'a> {
    fn apart<F: LaneFormat>(pair: MatrixPair<'a>) -> Self {
        let addends = pair.addend::<F>(0, 0).map_or(Addends::Absent, |_| Addends::Apart);
        Self { pair, addends, is_kept: false }
    }

    fn cheapest<F: LaneFormat>(pair: MatrixPair<'a>, lanes: &Lanes) -> Self {
        let mut layouts = vec![Self::apart::<F>(pair), Self::apart::<F>(pair.swapped())];
        for pair in [pair, pair.swapped()] {
            if has_one_addend_a_row::<F>(&pair) {
                layouts.push(Self { pair, addends: Addends::InRows, is_kept: false });
                layouts.push(Self {
                    pair: pair.swapped(),
                    addends: Addends::InVectors,
                    is_kept: false,
                });
            }
        }
        let cost = |layout: &Self| layout.shape().cost(lanes);
        layouts.into_iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("there are two")
    }

    fn shape(&self) -> Shape {
        let [rows, vectors] = self.pair.factors.map(|it| it.count);
        let more = usize::from(matches!(self.addends, Addends::InRows | Addends::InVectors));
        let has_addends = self.addends == Addends::Apart;
        Shape { rows, inner: self.pair.inner + more, vectors, has_addends, is_kept: self.is_kept }
    }

    /// Copies part of a vector of one factor. An element past its end comes from the addends.
    fn copy<F: LaneFormat>(&self, factor: usize, index: usize, first: usize, into: &mut [F]) {
        let (own, more) = into.split_at_mut(into.len().min(self.pair.inner - first));
        self.pair.factors[factor].copy(index, first, own);
        if let [last] = more {
            *last = match (self.addends, factor) {
                (Addends::InRows, 0) => self.addend(index, 0)[0],
                (Addends::InVectors, 1) => self.addend(0, index)[0],
                _ => self.addend(0, 0)[1],
            };
        }
    }

    fn addend<F: LaneFormat>(&self, row: usize, vector: usize) -> [F; 2] {
        self.pair.addend(row, vector).expect("there are addends")
    }
}

fn has_one_addend_a_row<F: LaneFormat>(pair: &MatrixPair<'_>) -> bool {
    let [rows, vectors] = pair.factors.map(|it| it.count);
    let bits = |row, vector| pair.addend::<F>(row, vector).map(|[value, _]| value.to_raw());
    bits(0, 0).is_some()
        && (0..rows).all(|row| (1..vectors).all(|it| bits(row, it) == bits(row, 0)))
}

/// A pair on its way through the lanes.
struct Progress<'a, 'o> {
    layout: Layout<'a>,
    out: &'a mut Output<'o>,
    interrupts: &'a mut Interrupts,
}

impl<F: LaneFormat> Factors<F> for Progress<'_, '_> {
    fn shape(&self) -> Shape {
        self.layout.shape()
    }

    fn row(&self, row: usize, first: usize, into: &mut [F]) {
        self.layout.copy(0, row, first, into);
    }

    fn vector(&self, vector: usize, first: usize, into: &mut [F]) {
        self.layout.copy(1, vector, first, into);
    }

    fn addend(&self, row: usize, vector: usize) -> [F; 2] {
        self.layout.addend(row, vector)
    }

    fn put(&mut self, first_row: usize, vector: usize, results: &[F]) -> Result<(), Error> {
        let pair = &self.layout.pair;
        for (row, result) in (first_row..).zip(results) {
            self.out.put(pair.result(row, vector), result.to_raw());
        }
        let counted = self.interrupts.after(results.len() * pair.inner);
        counted.map_err(|_| Error::Link(io::ErrorKind::Interrupted.into()))
    }
}
