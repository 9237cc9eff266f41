//! Fills a panel with the terms of some results.

use exacta_core::certified::{BLOCK, DEPTH, Element, Formula, Panel, Precision, Tile};
use exacta_core::exact::Kernel;

use super::stage::Stage;
use crate::operands::HostArrays;
use crate::plan::{Axis, Offsets};
use crate::{Float, Interrupted, Interrupts, Neighbours, Workers};

/// The most runs that are handed over at a time.
const RUNS: usize = 64;
/// The most terms in a run that is read in place, so that an interrupt is seen soon.
const LONGEST_RUN: usize = 1 << 20;

/// A way to estimate results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// The fast pass, along each result's terms.
    Along,
    /// With a lane for each result.
    Across(Precision),
}

#[derive(Debug)]
pub struct Loader {
    kernel: Kernel,
    formula: Formula,
    format: Float,
    panel: Box<Panel>,
    stages: [Stage; 2],
    interrupts: Interrupts,
}

impl Loader {
    pub fn new(kernel: Kernel, formula: Formula, format: Float, interrupts: Interrupts) -> Self {
        let panel = Box::new(Panel::new(kernel, formula, format.id()));
        let stages = [(); 2].map(|()| Stage::new(kernel, format));
        Self { kernel, formula, format, panel, stages, interrupts }
    }

    /// The finished panel of some results. Threads share their terms, if those are many.
    pub fn estimate(
        &mut self,
        tier: Tier,
        results: Neighbours<'_>,
        workers: &Workers,
    ) -> Result<&mut Panel, Interrupted> {
        self.panel.start(results.len());
        let parts = workers.share_terms(
            results,
            |interrupts| {
                let mut loader = Self::new(self.kernel, self.formula, self.format, interrupts);
                loader.panel.start(results.len());
                Ok(loader)
            },
            |loader, part| loader.add(tier, part),
        )?;
        match parts {
            Some(parts) => parts.iter().for_each(|part| self.panel.merge(&part.panel)),
            None => self.add(tier, results)?,
        }
        self.panel.finish(results.operands.plan.terms.len() as u64);
        Ok(&mut self.panel)
    }

    fn add(&mut self, tier: Tier, results: Neighbours<'_>) -> Result<(), Interrupted> {
        let arrays = results.operands.host_arrays();
        match (tier, self.format == Float::F32) {
            (Tier::Along, true) => self.add_runs::<f32>(arrays, results),
            (Tier::Along, false) => self.add_runs::<f64>(arrays, results),
            (Tier::Across(precision), true) => self.add_tiles::<f32>(arrays, results, precision),
            (Tier::Across(precision), false) => self.add_tiles::<f64>(arrays, results, precision),
        }?;
        if let Some(addend) = results.operands.addend {
            for (lane, result) in results.indices().enumerate() {
                self.panel.add_product(lane, addend.value(result), addend.factor());
            }
        }
        Ok(())
    }

    fn add_runs<T: Element>(
        &mut self,
        arrays: HostArrays<'_>,
        results: Neighbours<'_>,
    ) -> Result<(), Interrupted> {
        let (terms, across) = (&results.operands.plan.terms, results.across);
        let step = terms.inner.step;
        let in_place = self.stages[0].is_in_place(step.x) && self.stages[1].is_in_place(step.y);
        // The first copy brings lines into the nearest cache for any columns that share them.
        let sharing = results.operands.plan.best_width(across);
        let (longest, room) = match in_place {
            true => (LONGEST_RUN, LONGEST_RUN),
            false => (BLOCK >> sharing.ilog2(), 2 * BLOCK),
        };
        for (at, len) in terms.pieces(results.first, longest) {
            let batch = (room / len).clamp(1, RUNS);
            for (index, (first, runs)) in across.pieces(at, batch).enumerate() {
                let starts = Axis { len: runs, ..across }.positions(first);
                let mut rows = [[&[][..]; RUNS]; 2];
                let (x, y) = read::<T>(&mut self.stages, arrays, starts, step, [len; 2], &mut rows);
                self.panel.add_runs(index * batch, x, y);
                self.interrupts.after(runs * len)?;
            }
        }
        Ok(())
    }

    fn add_tiles<T: Element>(
        &mut self,
        arrays: HostArrays<'_>,
        results: Neighbours<'_>,
        precision: Precision,
    ) -> Result<(), Interrupted> {
        let (terms, across) = (&results.operands.plan.terms, results.across);
        // If every result has the same factor from one operand, that operand goes second.
        let is_swapped = arrays.y.is_some() && across.step.x == 0;
        let order = |at: Offsets| if is_swapped { Offsets { x: at.y, y: at.x, ..at } } else { at };
        let arrays = match arrays {
            HostArrays { x, y: Some(y) } if is_swapped => HostArrays { x: y, y: Some(x) },
            _ => arrays,
        };
        let (step, along) = (order(across.step), order(terms.inner.step));
        let is_shared = arrays.y.is_some() && step.y == 0;
        let lens = [across.len, if is_shared { 1 } else { across.len }];
        // A copy is in cache already.
        let strides = [(step.x, along.x), (step.y, along.y)]
            .map(|(across, along)| if self.stages[0].is_in_place(across) { along } else { 0 });
        // Rows that start a multiple of a page apart compete for one set of the cache.
        let is_aliased = strides[0] != 0 && (strides[0] * size_of::<T>() as isize) % 4096 == 0;
        let depth = if is_aliased { DEPTH / 2 } else { DEPTH };
        for (first, len) in terms.pieces(results.first, depth) {
            let starts = Axis { len, ..terms.inner }.positions(first).map(order);
            let mut rows = [[&[][..]; DEPTH]; 2];
            let (x, y) = read::<T>(&mut self.stages, arrays, starts, step, lens, &mut rows);
            self.panel.add_tile(Tile { x, y, is_shared, strides }, precision);
            self.interrupts.after(len * across.len)?;
        }
        Ok(())
    }
}

/// A row of each operand from each start. Without a second operand, the first serves twice.
#[inline(always)]
fn read<'a, 'rows, T: Element>(
    [x_stage, y_stage]: &'a mut [Stage; 2],
    HostArrays { x, y }: HostArrays<'a>,
    starts: impl ExactSizeIterator<Item = Offsets> + Clone,
    step: Offsets,
    [x_len, y_len]: [usize; 2],
    [x_rows, y_rows]: &'rows mut [impl AsMut<[&'a [T]]>; 2],
) -> (&'rows [&'a [T]], &'rows [&'a [T]]) {
    let (x_rows, y_rows) =
        (&mut x_rows.as_mut()[..starts.len()], &mut y_rows.as_mut()[..starts.len()]);
    x_stage.read(x, starts.clone().map(|start| start.x), step.x, x_len, x_rows);
    let Some(y) = y else { return (x_rows, x_rows) };
    y_stage.read(y, starts.map(|start| start.y), step.y, y_len, y_rows);
    (x_rows, y_rows)
}
