//! Certified results, a panel at a time.
//!
//! Results go through up to three tiers: the fast pass, a pass with care, and an accumulator. Each
//! takes what the one before left in doubt, and a tier that keeps failing is skipped for a while.

use std::ops::Range;

use exacta_core::Rounding;
use exacta_core::certified::{Formula, Precision, WIDTH};
use exacta_core::exact::Kernel;

use super::Redo;
use super::layout::Layout;
use super::loader::{Loader, Tier};
use super::patience::Patience;
use crate::plan::Axis;
use crate::{Float, Interrupted, Neighbours, Operands, Output, Workers, with_float};

/// The results whose terms share a cache line.
const GAP: usize = 8;

#[derive(Debug)]
pub struct Panels<'a> {
    operands: &'a Operands<'a>,
    layout: Layout,
    loader: Loader,
    /// If each result is divided by a sum, the terms of those sums and their loader.
    divisors: Option<Box<(Operands<'a>, Loader)>>,
    workers: Workers,
    /// Which results of the current panel have not been written.
    doubts: [bool; WIDTH],
}

impl<'a> Panels<'a> {
    /// `None` if accumulators alone are faster.
    pub fn new(
        kernel: Kernel,
        formula: Formula,
        operands: &'a Operands<'a>,
        workers: Workers,
    ) -> Option<Self> {
        let layout = Layout::choose(formula, operands, workers.is_alone())?;
        let loader = Loader::new(kernel, formula, operands.format, workers.interrupts.clone());
        Some(Self { operands, layout, loader, divisors: None, workers, doubts: [true; WIDTH] })
    }

    /// Divides each result by the sum of its terms in the first operand.
    pub fn over_first_sums(self, kernel: Kernel) -> Self {
        let (format, interrupts) = (self.operands.format, self.workers.interrupts.clone());
        let loader = Loader::new(kernel, Formula::SUM, format, interrupts);
        Self { divisors: Some(Box::new((self.operands.first_alone(), loader))), ..self }
    }

    /// The most results that are redone at a time.
    pub fn redo_width(&self) -> usize {
        self.layout.redo_width
    }

    /// Writes every result. Those in doubt go to `redo`, and their number is returned.
    pub fn run<E: From<Interrupted>>(
        mut self,
        rounding: Rounding,
        out: &mut Output<'_>,
        redo: Redo<'_, E>,
    ) -> Result<usize, E> {
        let (operands, nest) = (self.operands, self.layout.results.clone());
        let ([mut fast, mut careful], mut redone) = (<[Patience; 2]>::default(), 0);
        let is_narrow = operands.format != Float::F64 && out.format != Float::F64;
        let first_tier = match self.layout.first_tier {
            Tier::Across(_) if is_narrow => Tier::Across(Precision::Rough),
            tier => tier,
        };
        let (start, width) = (operands.plan.start, self.layout.width);
        let pieces: &mut dyn Iterator<Item = _> = match self.layout.is_reordered {
            true => &mut nest.pieces_across_runs(start, width),
            false => &mut nest.pieces(start, width),
        };
        for (first, len) in pieces {
            let panel = Neighbours { operands, first, across: Axis { len, ..nest.inner } };
            self.doubts[..len].fill(true);
            if fast.tries() {
                let left = self.attempt(first_tier, panel, 0..len, rounding, out)?;
                // Redoing a result with care costs about as much as redoing its neighbours too.
                fast.note(if self.layout.fewest_with_care == 1 { left * GAP } else { left }, len);
                if left == 0 {
                    continue;
                }
            }
            if self.layout.fewest_with_care <= len && careful.tries() {
                let (mut tried, mut left) = (0, 0);
                while let Some(lanes) = next_doubts(&self.doubts[..len], tried) {
                    tried = lanes.end;
                    if lanes.len() >= self.layout.fewest_with_care {
                        left += self.attempt(
                            Tier::Across(Precision::WithCare),
                            panel,
                            lanes,
                            rounding,
                            out,
                        )?;
                    }
                }
                careful.note(left, len);
            }
            let width = self.layout.redo_width;
            for (index, doubts) in self.doubts[..len].chunks(width).enumerate() {
                if doubts.contains(&true) {
                    redo(panel.part(index * width..index * width + doubts.len()), out)?;
                    redone += doubts.len();
                }
            }
        }
        Ok(redone)
    }

    /// Writes those of some results that a tier settles, and counts the ones still in doubt.
    fn attempt(
        &mut self,
        tier: Tier,
        panel: Neighbours<'_>,
        lanes: Range<usize>,
        rounding: Rounding,
        out: &mut Output<'_>,
    ) -> Result<usize, Interrupted> {
        let (results, doubts) = (panel.part(lanes.clone()), &mut self.doubts[lanes]);
        let panel = self.loader.estimate(tier, results, &self.workers)?;
        if let Some((operands, loader)) = self.divisors.as_deref_mut() {
            panel.divide(loader.estimate(tier, results.within(operands), &self.workers)?);
        }
        let (first, step) = (results.first.result as usize, results.across.step.result as usize);
        let mut left = 0;
        doubts.fill(false);
        with_float!(out.format, G => panel.round_into::<G>(rounding, &mut out.typed()[first..], step, |lane| {
            (doubts[lane], left) = (true, left + 1);
        }));
        Ok(left)
    }
}

/// The next stretch of doubts from `start` on. It bridges gaps of less than a cache line, since the
/// results in them come free.
fn next_doubts(doubts: &[bool], start: usize) -> Option<Range<usize>> {
    let first = start + doubts[start..].iter().position(|&doubt| doubt)?;
    let mut end = first + 1;
    while let Some(gap) = doubts[end..].iter().take(GAP).position(|&doubt| doubt) {
        end += gap + 1;
    }
    Some(first..end)
}
