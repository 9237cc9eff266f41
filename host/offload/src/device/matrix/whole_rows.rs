//! A tile whose rows fit in the lanes' memories.

use bytemuck::cast_slice;
use exacta_core::offload::program::{LaneFormat, Program, Step};
use exacta_core::{FormatId, Rounding};

use super::programs::{self, FITS};
use super::{Error, Region, Shape, Work, gather};
use crate::link::Link;

/// What the latest job left on the device.
#[derive(Debug)]
pub(super) struct Held {
    /// Comparing the values is far faster than sending them, and no change to them goes unnoticed.
    matrix: Vec<u8>,
    /// With one vector, if the program serves any number of them.
    shape: Shape,
    target: (FormatId, Rounding),
}

impl Held {
    /// How many of the write and the load the device can do without.
    fn steps_in_common(&self, next: &Self) -> usize {
        match self.shape.inner == next.shape.inner && self.matrix == next.matrix {
            true => 1 + usize::from((self.shape, self.target) == (next.shape, next.target)),
            false => 0,
        }
    }
}

impl<F: LaneFormat, L: Link> Work<'_, F, L> {
    /// Writes the region's results in one job, or returns `false` if that was given up.
    pub(super) fn whole_rows(&mut self, region: &Region) -> Result<bool, Error> {
        let Region { rows, vectors } = region;
        let (factors, lanes, rounding) = (&*self.factors, &self.lanes, self.rounding);
        let mut shape = Shape { rows: rows.len(), vectors: vectors.len(), ..factors.shape() };
        let matrix = gather(rows, shape.inner, |row, into| factors.row(row, 0, into));
        let mut input = gather(vectors, shape.inner, |it, into| factors.vector(it, 0, into));
        let mut output = vec![F::NAN; rows.len() * vectors.len()];
        let words = matrix.len() + input.len() + output.len();

        let (program, addends, totals);
        let mut steps = vec![Step::Write { address: 0, width: shape.inner, rows: &matrix }];
        let address = programs::addends_at(lanes, shape);
        if shape.has_addends && address + rows.len().div_ceil(lanes.count) > lanes.memory {
            // The memories are full, so the addends go in as totals.
            program = programs::with_totals(lanes, shape, rounding);
            totals = self.first_totals(region);
            steps.extend([Step::Load(&program), Step::Restore(&totals)]);
        } else if shape.has_addends {
            program = programs::with_addends(lanes, shape, rounding);
            addends = gather(rows, shape.vectors, |row, into| {
                vectors.clone().zip(into).for_each(|(it, to)| *to = factors.addend(row, it)[0]);
            });
            input.push(factors.addend(rows.start, vectors.start)[1]);
            steps.push(Step::Load(&program));
            steps.push(Step::Write { address, width: shape.vectors, rows: &addends });
        } else {
            program = Program::matrix(lanes, [shape.rows, shape.inner], rounding).expect(FITS);
            steps.push(Step::Load(&program));
            shape.vectors = 1;
        }
        let passes = vectors.len() / shape.vectors;
        steps.push(Step::Run { passes, input: &input, output: &mut output });

        let next = Held { matrix: cast_slice(&matrix).to_vec(), shape, target: (F::ID, rounding) };
        let held = self.multiplier.held.take().map_or(0, |held| held.steps_in_common(&next));
        if !self.execute(&mut steps, held, words)? {
            return Ok(false);
        }
        self.multiplier.held = Some(next);
        for (vector, results) in vectors.clone().zip(output.chunks(rows.len())) {
            self.factors.put(rows.start, vector, results)?;
        }
        Ok(true)
    }
}
