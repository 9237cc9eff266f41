//! Reductions by keys, by segments or along axes, of values that may be integers and have gaps.

mod states;
mod table;

use exacta_array::gpu::GpuWork;
use exacta_array::values::{Grouping, keys_of_segments};
use exacta_array::{Groups, Interrupts, Values, Workers};
use exacta_core::format::Floating;

pub use self::states::PartStates;
use self::table::{Adder, Table};
pub use self::table::{filled, result_of};
use crate::axes::room_for;
use crate::finish::Sink;
use crate::message::counted;
use crate::placement::IfTooLarge;
use crate::totals::Tally;
use crate::{Operation, Request, Result, refuse};

/// The totals of this many results stay in the second cache.
const RESULTS_AT_ONCE: usize = 4096;
/// As that, for results that each get an accumulator.
const LONG_RESULTS_AT_ONCE: usize = 128;
/// The terms of a result that pay for merging its totals from several threads.
const TERMS_TO_SHARE: usize = 512;

impl Request {
    /// One result for each group, rounded once to `G`.
    ///
    /// There is one array, or for an operation on pairs two that broadcast. A pair with a gap on
    /// either side is left out. A group with no terms has a sum of 0, and a mean of NaN.
    ///
    /// ```
    /// use exacta_engine::{Groups, Operation, Request, Values, View};
    ///
    /// let values = Values::from(View::from(&[1e16, 1.0, f64::NAN, 0.5, -1e16][..])).skipping_nan();
    /// let keys = Values::integers(&[0, 0, 1, 1, 0], &[5])?;
    /// let groups = Groups::Keys { keys, count: 2, axis: 0 };
    /// assert_eq!(Request::new(Operation::Sum).grouped::<f64>(&[values], &groups)?, [1.0, 0.5]);
    /// # Ok::<(), exacta_engine::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the arrays do not suit the operation, the groups or each other, or if the place fails.
    /// Only the CPU takes integers that f64 does not hold.
    pub fn grouped<G: Floating>(
        &self,
        arrays: &[Values<'_>],
        groups: &Groups<'_>,
    ) -> Result<Vec<G>> {
        if let &Groups::Segments { offsets, axis } = groups {
            let len = self.grouping(arrays, &Groups::Axes(&[axis]))?.shape()[axis];
            let keys = keys_of_segments(offsets, len)?;
            let keys = Values::integers(&keys, &[len])?;
            return self.grouped(arrays, &Groups::Keys { keys, count: offsets.len() - 1, axis });
        }
        let grouping = self.grouping(arrays, groups)?;
        let mut results = room_for(grouping.results())?;
        self.write_groups(grouping, Sink::new(&mut results))?;
        Ok(results)
    }

    /// Segments must have been turned into keys.
    #[doc(hidden)]
    pub fn grouping<'a>(&self, arrays: &[Values<'a>], groups: &Groups<'a>) -> Result<Grouping<'a>> {
        self.check_arrays(arrays.len())?;
        Ok(match groups {
            Groups::Axes(axes) => Grouping::along(arrays, axes),
            Groups::Keys { keys, count, axis } => Grouping::by_keys(arrays, keys, *count, *axis),
            _ => unreachable!("segments become keys first"),
        }?)
    }

    pub(crate) fn check_arrays(&self, given: usize) -> Result<()> {
        let (name, needed) = (self.operation.name(), self.operation.reduction().operands());
        if given != needed {
            refuse!("{name} takes {}, not {given}", counted(needed, "array"));
        }
        Ok(())
    }

    #[doc(hidden)]
    pub fn write_groups(&self, grouping: Grouping<'_>, mut out: Sink<'_>) -> Result<()> {
        let finish = out.finish(self, grouping.results())?;
        let formats = [grouping.arrays()[0].format(), out.format()];
        let work = || grouping.for_gpu().map(|work| work.map(|work| self.weights_first(work)));
        if self.offer_to_gpu(formats, work, out.bytes_mut(), IfTooLarge::Decline)? {
            return Ok(());
        }
        let workers = self.workers_for(grouping.terms());
        let (terms_each, tasks) = (grouping.terms() / grouping.results().max(1), workers.tasks());
        let tiles = tiles(grouping).into_iter().map(|tile| (out.split_off(tile.results()), tile));
        let tiles: Vec<_> = tiles.collect();
        if tiles.len() < tasks && terms_each >= TERMS_TO_SHARE {
            return tiles.into_iter().try_for_each(|(out, tile)| {
                Table::Tallies(self.shared_tallies(&tile, &workers)?).write(&finish, out)
            });
        }
        let start = |interrupts| Ok(Adder::new(self, interrupts));
        let write = |adder: &mut Adder<'_>, (out, tile)| adder.totals(&tile)?.write(&finish, out);
        workers.share_states(tiles, start, write).map(drop)
    }

    /// A sum takes the first operand, and a weighted mean needs that of its weights.
    #[doc(hidden)]
    pub fn weights_first<'a>(&self, work: GpuWork<'a>) -> GpuWork<'a> {
        if self.operation == Operation::WeightedMean { work.swapped() } else { work }
    }

    /// The tallies of every result, from threads that each take some of the terms.
    fn shared_tallies(&self, tile: &Grouping<'_>, workers: &Workers) -> Result<Vec<Tally>> {
        let start = |interrupts| Ok((Adder::new(self, interrupts), Vec::new()));
        let parts =
            workers.share_states(tile.split_terms(workers.tasks()), start, |state, part| {
                let (adder, tallies) = state;
                table::merge(tallies, adder.totals(&part)?.into_tallies())
            })?;
        let mut whole = Vec::new();
        parts.into_iter().try_for_each(|(_, part)| table::merge(&mut whole, part))?;
        Ok(whole)
    }

    /// Gives `visit` the tallies of each result in turn, on the calling thread.
    pub(crate) fn visit_tallies<'a>(
        &self,
        groupings: impl IntoIterator<Item = Result<Grouping<'a>>>,
        mut visit: impl FnMut(&[Tally]) -> Result<()>,
    ) -> Result<()> {
        let (mut adder, mut interrupts) =
            (Adder::new(self, self.interrupts.clone()), self.interrupts.clone());
        for grouping in groupings {
            for tile in tiles(grouping?) {
                let tallies = adder.totals(&tile)?.into_tallies();
                tallies.chunks(self.operation.reduction().kinds().len()).try_for_each(|total| {
                    interrupts.after(Interrupts::RESULT)?;
                    visit(total)
                })?;
            }
        }
        Ok(())
    }
}

fn tiles(grouping: Grouping<'_>) -> Vec<Grouping<'_>> {
    let most = if grouping.has_long_runs() { LONG_RESULTS_AT_ONCE } else { RESULTS_AT_ONCE };
    grouping.split_results(most)
}
