//! A tile whose rows pass through the lanes' memories in pieces, while its totals stay exact.

use std::ops::Range;

use exacta_core::offload::program::{LaneFormat, Step, Total};

use super::{Error, Region, Shape, Tile, Work, gather, programs};
use crate::link::Link;

impl<F: LaneFormat, L: Link> Work<'_, F, L> {
    /// Writes the region's results, or returns `false` if its totals are too many for a job.
    pub(super) fn long_rows(&mut self, region: &Region) -> Result<bool, Error> {
        let Region { rows, vectors } = region;
        let shape = Shape { rows: rows.len(), vectors: vectors.len(), ..self.factors.shape() };
        let (mut totals, mut results, mut done) = (self.first_totals(region), Vec::new(), 0);
        self.multiplier.held = None;
        while done < shape.inner {
            let len = self.multiplier.budget.half_in(self.lanes.count + shape.vectors);
            let terms = done..shape.inner.min(done + len);
            if let Some(rounded) = self.add_terms(region, terms.clone(), &mut totals)? {
                (results, done) = (rounded, terms.end);
            } else if Tile::first_of(shape, &self.lanes, self.multiplier.budget).vectors
                < shape.vectors
            {
                return Ok(false);
            }
        }
        for (vector, results) in vectors.clone().zip(results.chunks(rows.len())) {
            self.factors.put(rows.start, vector, results)?;
        }
        Ok(true)
    }

    /// Adds some terms of each result in one job, and gives the results so far. If the job is given
    /// up, the totals stay as they were.
    fn add_terms(
        &mut self,
        Region { rows, vectors }: &Region,
        terms: Range<usize>,
        totals: &mut Vec<Total<F>>,
    ) -> Result<Option<Vec<F>>, Error> {
        let (factors, lanes) = (&*self.factors, &self.lanes);
        let shape = Shape { rows: rows.len(), vectors: vectors.len(), ..factors.shape() };
        let width = terms.len().min(lanes.memory).min(lanes.input / shape.vectors);
        let piece = |first: usize| {
            let width = width.min(terms.end - first);
            let matrix = gather(rows, width, |row, into| factors.row(row, first, into));
            let input = gather(vectors, width, |it, into| factors.vector(it, first, into));
            (width, matrix, input, vec![F::NAN; shape.rows * shape.vectors])
        };
        let mut pieces: Vec<_> = terms.clone().step_by(width).map(piece).collect();
        let [full, short] = [width, (terms.len() - 1) % width + 1]
            .map(|inner| programs::with_totals(lanes, Shape { inner, ..shape }, self.rounding));

        let mut saved = totals.clone();
        let mut steps = vec![Step::Restore(totals), Step::Load(&full)];
        for (own, matrix, input, output) in &mut pieces {
            steps.extend((*own < width).then_some(Step::Load(&short)));
            steps.push(Step::Write { address: 0, width: *own, rows: matrix });
            steps.push(Step::Run { passes: 1, input, output });
        }
        // The copy is needed only after a reset, which then costs no more than one job.
        steps.extend((terms.end < shape.inner).then_some(Step::Save(&mut saved)));

        let words = 2 * terms.len() * (lanes.count + shape.vectors);
        if !self.execute(&mut steps, usize::from(terms.start > 0), words)? {
            return Ok(None);
        }
        *totals = saved;
        Ok(pieces.pop().map(|(.., output)| output))
    }
}
