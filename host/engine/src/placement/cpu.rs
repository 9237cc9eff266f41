//! The calling thread.

use exacta_array::certified::{Quantity, Shortcut};
use exacta_array::{Accumulator, Float, Operands, PackedTerms, Workers, accumulator};
use exacta_core::exact::Kernel;
use exacta_core::{FormatId, Kind, Rounding, State};

use super::{Placement, TotalId};
use crate::Result;
use crate::batch::{Batch, Feed, scatter};
use crate::totals::Tally;

pub struct Cpu {
    /// Decimals have none. They go straight to their tallies, and never to a total here.
    format: Option<Float>,
    kernel: Kernel,
    takes_shortcuts: bool,
    totals: Vec<Box<dyn Accumulator>>,
}

impl Cpu {
    pub fn fastest(format: Option<Float>) -> Self {
        Self { format, kernel: Kernel::detect(), takes_shortcuts: true, totals: Vec::new() }
    }

    /// Adds on the core's integer path, and decimals as long integers.
    pub fn plainest(format: Option<Float>) -> Self {
        Self { format, kernel: Kernel::PORTABLE, takes_shortcuts: false, totals: Vec::new() }
    }
}

impl Placement for Cpu {
    fn open(&mut self, kind: Kind) -> Result<TotalId> {
        self.totals.push(accumulator(self.format.expect("decimals are scattered"), kind));
        Ok(self.totals.len() - 1)
    }

    fn add(&mut self, total: TotalId, terms: PackedTerms<'_>) -> Result<()> {
        self.totals[total].add(self.kernel, terms);
        Ok(())
    }

    fn take(&mut self, total: TotalId) -> Result<State> {
        Ok(self.totals[total].take())
    }

    fn take_rounded(&mut self, total: TotalId, to: FormatId, rounding: Rounding) -> Result<u64> {
        Ok(self.totals[total].take_rounded(to, rounding)?)
    }

    fn shortcut<'a>(
        &self,
        quantity: Quantity,
        operands: &'a Operands<'a>,
        workers: Workers,
    ) -> Option<Shortcut<'a>> {
        Shortcut::new(self.kernel, quantity, operands, workers)
    }

    fn scatter(&mut self, batch: &Batch<'_>, feeds: &[Feed], tallies: &mut [Tally]) -> bool {
        match self.format {
            None => scatter::decimals(batch, feeds, tallies, self.takes_shortcuts),
            Some(_) if !batch.formats.is_empty() => scatter::mixed(batch, feeds, tallies),
            // Unsorted groups have no runs that would pay for a vector kernel.
            Some(format) if self.takes_shortcuts && batch.is_grouped() => {
                scatter::floats(format, batch, feeds, tallies);
            }
            Some(_) => return false,
        }
        true
    }
}
