//! Matrix products on a device's lanes, a tile at a time.
//!
//! Some rows of the matrix stay in the lanes' memories while vectors stream past them. Nothing is
//! ever padded with terms, since even a product of zeros can change the sign of a zero.

mod long_rows;
mod programs;
mod tile;
mod whole_rows;

use std::ops::Range;
use std::time::Duration;

use exacta_core::offload::program::{LaneFormat, Step, Total};
use exacta_core::offload::wire::Lanes;
use exacta_core::{Dot, Rounding};

use self::tile::{Budget, Tile};
pub use self::tile::{Shape, can_multiply};
use self::whole_rows::Held;
use super::{Device, Error};
use crate::link::Link;

/// A job that has lost this many leases is given up for smaller ones.
const MOST_LOSSES: u32 = 3;

/// The operands of a product, and the place for its results. Each result is a row of the matrix
/// times a vector.
pub trait Factors<F> {
    /// None of its lengths is 0.
    fn shape(&self) -> Shape;

    /// Copies a row's values, from this one on.
    fn row(&self, row: usize, first: usize, into: &mut [F]);

    /// Copies a vector's values, from this one on.
    fn vector(&self, vector: usize, first: usize, into: &mut [F]);

    /// One more product of a result, if the shape has addends. The second factor is the same in all.
    fn addend(&self, row: usize, vector: usize) -> [F; 2];

    /// Takes the results of one vector, from this row on.
    ///
    /// # Errors
    /// If the work is to end.
    fn put(&mut self, first_row: usize, vector: usize, results: &[F]) -> Result<(), Error>;
}

/// Multiplies on one device, and remembers what it left there. No other job may run on that device.
#[derive(Debug, Default)]
pub struct Multiplier {
    budget: Budget,
    held: Option<Held>,
    busy: Option<Range<Duration>>,
}

/// The results of some rows and some vectors.
#[derive(Clone)]
struct Region {
    rows: Range<usize>,
    vectors: Range<usize>,
}

/// A product under way.
struct Work<'a, F, L: Link> {
    multiplier: &'a mut Multiplier,
    device: &'a mut Device<L>,
    lanes: Lanes,
    factors: &'a mut dyn Factors<F>,
    rounding: Rounding,
}

impl Multiplier {
    /// Writes every result. The device must be one that [`can_multiply`].
    ///
    /// # Errors
    /// A failure of the device.
    pub fn multiply<F: LaneFormat, L: Link>(
        &mut self,
        device: &mut Device<L>,
        factors: &mut dyn Factors<F>,
        rounding: Rounding,
    ) -> Result<(), Error> {
        let (lanes, shape) =
            (device.peer.description.lanes.expect("it has lanes"), factors.shape());
        let mut work = Work { multiplier: self, device, lanes, factors, rounding };
        let mut left = vec![Region { rows: 0..shape.rows, vectors: 0..shape.vectors }];
        while let Some(whole) = left.pop() {
            let Region { rows, vectors } = whole.clone();
            if rows.is_empty() || vectors.is_empty() {
                continue;
            }
            let shape = Shape { rows: rows.len(), vectors: vectors.len(), ..shape };
            let tile = Tile::first_of(shape, &lanes, work.multiplier.budget);
            let (row, vector) = (rows.start + tile.rows, vectors.start + tile.vectors);
            let region = Region { rows: rows.start..row, vectors: vectors.start..vector };
            let is_done = match tile.has_whole_rows {
                true => work.whole_rows(&region)?,
                false => work.long_rows(&region)?,
            };
            if is_done {
                // The same rows come next, since the device has them.
                left.push(Region { rows: row..rows.end, vectors: vectors.clone() });
                left.push(Region { rows: region.rows, vectors: vector..vectors.end });
            } else {
                left.push(whole);
            }
        }
        Ok(())
    }

    /// The link's time from the first frame of operands to the last of results.
    pub fn time(&self) -> Duration {
        self.busy.as_ref().map_or(Duration::ZERO, |busy| busy.end - busy.start)
    }
}

impl<F: LaneFormat, L: Link> Work<'_, F, L> {
    /// Does a job of about this many words, or lowers the budget and returns `false`.
    fn execute(&mut self, steps: &mut [Step<F>], held: usize, words: usize) -> Result<bool, Error> {
        let Multiplier { budget, busy, .. } = self.multiplier;
        if !self.device.session.client.is_settled() {
            self.device.settle()?;
        }
        let smaller = budget.below(words);
        let most_losses = if smaller.is_some() { MOST_LOSSES } else { u32::MAX };
        let attempt = self.device.session.attempt(steps, held, most_losses)?;
        *busy = Some(busy.as_ref().unwrap_or(&attempt.time).start..attempt.time.end);
        match smaller {
            Some(smaller) if !attempt.is_done => *budget = smaller,
            _ if attempt.losses == 0 => budget.grow(),
            _ => {}
        }
        Ok(attempt.is_done)
    }

    /// A total for each result, which starts with its addend. Each vector's start in the first lane.
    fn first_totals(&self, Region { rows, vectors }: &Region) -> Vec<Total<F>> {
        let each = rows.len().next_multiple_of(self.lanes.count);
        let mut totals = vec![Total::EMPTY; vectors.len() * each];
        if self.factors.shape().has_addends {
            for (vector, totals) in vectors.clone().zip(totals.chunks_mut(each)) {
                for (row, total) in rows.clone().zip(totals) {
                    let [value, factor] = self.factors.addend(row, vector);
                    total.add(&[(value, factor)].into_iter().collect::<Dot<F>>());
                }
            }
        }
        totals
    }
}

/// Pieces of this length, one after another.
fn gather<F: LaneFormat>(
    indices: &Range<usize>,
    len: usize,
    copy: impl Fn(usize, &mut [F]),
) -> Vec<F> {
    let mut values = vec![F::NAN; indices.len() * len];
    indices.clone().zip(values.chunks_mut(len)).for_each(|(index, into)| copy(index, into));
    values
}
