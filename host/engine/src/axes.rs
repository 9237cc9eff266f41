//! Reduces arrays along axes at any place, a few neighbouring results at a time.

use exacta_array::{Feeder, Groups, Neighbours, Operands, Output, Piece, Values, View, Workers};
use exacta_core::format::Floating;
use exacta_core::{FormatId, State};

use crate::notation::Notation;
use crate::placement::{self, Goal, IfTooLarge, Placement, ShortGroups, TotalId};
use crate::{Error, Need, Operation, Request, Result, refuse};

type Visit<'a> = &'a mut dyn FnMut(usize, &[State]) -> Result<()>;

impl Request {
    /// Reduces some axes of one array, or for an operation on pairs, of two that broadcast as in
    /// NumPy.
    ///
    /// The results are in the C order of the axes that remain. Each is rounded straight to `G`,
    /// which need not be the format of the terms.
    ///
    /// # Errors
    /// If the arrays do not suit the operation, the axes or each other, or if the place fails.
    pub fn along<G: Floating>(&self, arrays: &[View<'_>], axes: &[usize]) -> Result<Vec<G>> {
        if self.operation.quantity().is_none() {
            let arrays: Vec<_> = arrays.iter().cloned().map(Values::from).collect();
            return self.grouped(&arrays, &Groups::Axes(axes));
        }
        let operands = self.operands(arrays, axes)?;
        let mut results = room_for(operands.results())?;
        self.write_results(&operands, Output::new(&mut results))?;
        Ok(results)
    }

    #[doc(hidden)]
    pub fn operands<'a>(&self, arrays: &[View<'a>], axes: &[usize]) -> Result<Operands<'a>> {
        self.contract.permit(Need::Axes)?;
        self.check_arrays(arrays.len())?;
        Ok(match self.operation {
            // A sum takes the first operand, and a weighted mean needs that of its weights.
            Operation::WeightedMean => Operands::new(&arrays[1], Some(&arrays[0]), axes),
            _ => Operands::new(&arrays[0], arrays.get(1), axes),
        }?)
    }

    /// Writes every result, and returns how many of them needed the exact path.
    #[doc(hidden)]
    pub fn write_results(&self, operands: &Operands<'_>, mut out: Output<'_>) -> Result<usize> {
        if let Some(placed) = self.placed(operands, out.format())? {
            return placed.write_results(operands, out);
        }
        out.require_len(operands.results())?;
        operands.require_feedable()?;
        let (formats, is_on_host) =
            ([operands.format().id(), out.format()], operands.gpu().is_none());
        let work = || is_on_host.then(|| operands.for_gpu()).transpose();
        if self.offer_to_gpu(formats, work, out.bytes_mut(), IfTooLarge::Decline)? {
            return Ok(0);
        }
        self.workers(operands).share_results(operands, out, |operands, mut out, workers| {
            let placement = self.open_for(operands, &workers)?;
            if let Some(quantity) = self.operation.quantity()
                && let Some(shortcut) = placement.shortcut(quantity, operands, workers.clone())
            {
                let mut sweep = Sweep::new(self, placement, shortcut.redo_width(), workers)?;
                let redo = &mut |results: Neighbours<'_>, out: &mut Output<'_>| {
                    sweep.write_results(results, out)
                };
                return shortcut.run(self.rounding, &mut out, redo);
            }
            self.write_exactly(placement, operands, workers, &mut out)?;
            Ok(operands.results())
        })
    }

    /// Writes every result from its exact total, and gives the placement back.
    pub(crate) fn write_exactly(
        &self,
        mut placement: Box<dyn Placement>,
        operands: &Operands<'_>,
        workers: Workers,
        out: &mut Output<'_>,
    ) -> Result<Box<dyn Placement>> {
        if let Some(short) = self.short_groups(&*placement, operands, out.format()) {
            write_short(&mut *placement, short, operands, workers, out)?;
            return Ok(placement);
        }
        let width = width(&*placement, operands);
        let mut sweep = Sweep::new(self, placement, width, workers)?;
        for results in operands.neighbours(width) {
            sweep.write_results(results, out)?;
        }
        Ok(sweep.placement)
    }

    /// Gives `visit` the index of each result, and the states that it would be rounded from.
    pub(crate) fn visit_states(&self, operands: &Operands<'_>, visit: Visit<'_>) -> Result<()> {
        operands.require_feedable()?;
        let workers = self.workers(operands);
        let placement = self.open_for(operands, &workers)?;
        let width = width(&*placement, operands);
        let mut sweep = Sweep::new(self, placement, width, workers)?;
        operands.neighbours(width).try_for_each(|results| sweep.visit_states(results, visit))
    }

    /// Room for the terms of results, if they are short and the place rounds many at a time.
    fn short_groups(
        &self,
        placement: &dyn Placement,
        operands: &Operands<'_>,
        to: FormatId,
    ) -> Option<ShortGroups> {
        let goal = Goal { kind: self.operation.plain_kind()?, to, rounding: self.rounding };
        let short = ShortGroups::new(placement, operands.format().id(), goal)?;
        let terms = operands.terms().checked_div(operands.results())?;
        (terms <= short.most_terms() && operands.gpu().is_none()).then_some(short)
    }

    pub(crate) fn workers(&self, operands: &Operands<'_>) -> Workers {
        self.workers_for(operands.terms())
    }

    pub(crate) fn workers_for(&self, terms: usize) -> Workers {
        let most = if self.place.is_cpu() { self.threads } else { 1 };
        Workers::new(most, terms, self.interrupts.clone())
    }

    fn open_for(&self, operands: &Operands<'_>, workers: &Workers) -> Result<Box<dyn Placement>> {
        let terms = Notation::Binary(operands.format().id());
        placement::open(&self.place, terms, operands.gpu(), workers.interrupts.clone())
    }
}

/// A vector for this many results, or a refusal before any work is done.
pub(crate) fn room_for<G: Floating>(results: usize) -> Result<Vec<G>> {
    match bytemuck::allocation::try_zeroed_vec(results) {
        Ok(room) => Ok(room),
        Err(()) => refuse!("there is no room in memory for {results} results"),
    }
}

/// How many results to work on at a time.
fn width(placement: &dyn Placement, operands: &Operands<'_>) -> usize {
    placement.results_in_flight().min(operands.most_neighbours()).max(operands.best_width())
}

/// Writes every result as a short group. Results need not be neighbours to share a frame.
fn write_short(
    placement: &mut dyn Placement,
    mut short: ShortGroups,
    operands: &Operands<'_>,
    workers: Workers,
    out: &mut Output<'_>,
) -> Result<()> {
    let (mut feeder, mut indices) = (Feeder::new(workers.interrupts), Vec::new());
    let mut runs = operands.neighbours(width(placement, operands)).peekable();
    while let Some(results) = runs.next() {
        let first = indices.len();
        indices.extend(results.indices());
        short.resize(indices.len());
        feeder.feed::<Error>(results, &mut |result, piece| {
            let Piece::Host(terms) = piece else { unreachable!("the arrays are on the host") };
            short.add(first + result, terms);
            Ok(())
        })?;
        if short.are_many() || runs.peek().is_none() {
            short.round(placement, |group, _, result| out.put(indices[group], result.value))?;
            indices.clear();
        }
    }
    Ok(())
}

/// A placement's totals, which serve one run of results after another.
struct Sweep<'a> {
    request: &'a Request,
    placement: Box<dyn Placement>,
    workers: Workers,
    feeder: Feeder,
    /// For each result in flight, a total of each kind that the operation needs.
    totals: Vec<TotalId>,
    kinds: usize,
    /// This is kept only to save an allocation for each result.
    states: Vec<State>,
}

impl<'a> Sweep<'a> {
    fn new(
        request: &'a Request,
        mut placement: Box<dyn Placement>,
        width: usize,
        workers: Workers,
    ) -> Result<Self> {
        let (feeder, kinds) = (Feeder::new(workers.interrupts.clone()), request.operation.kinds());
        let totals = kinds.iter().cycle().take(width * kinds.len());
        let totals = totals.map(|&kind| placement.open(kind)).collect::<Result<_>>()?;
        let (kinds, states) = (kinds.len(), Vec::new());
        Ok(Self { request, placement, workers, feeder, totals, kinds, states })
    }

    fn write_results(&mut self, results: Neighbours<'_>, out: &mut Output<'_>) -> Result<()> {
        let (&Request { operation, rounding, .. }, to) = (self.request, out.format());
        if !matches!(operation, Operation::Sum | Operation::Dot) || !self.workers.is_alone() {
            return self.visit_states(results, &mut |index, states| {
                out.put(index, operation.round(states, to, rounding)?);
                Ok(())
            });
        }
        // Copying out a state would take longer than adding a short row.
        self.add(results)?;
        for (index, &total) in results.indices().zip(&self.totals) {
            out.put(index, self.placement.take_rounded(total, to, rounding)?);
        }
        Ok(())
    }

    fn visit_states(&mut self, results: Neighbours<'_>, visit: Visit<'_>) -> Result<()> {
        let mut parts = self.add_on_threads(results)?;
        for (index, totals) in results.indices().zip(self.totals.chunks(self.kinds)) {
            self.states.clear();
            for &total in totals {
                self.states.push(self.placement.take(total)?);
            }
            // Every sweep numbers its totals alike.
            for part in &mut parts {
                for (state, &total) in self.states.iter_mut().zip(totals) {
                    state.merge(&part.placement.take(total)?)?;
                }
            }
            visit(index, &self.states)?;
        }
        Ok(())
    }

    /// Adds the terms to this sweep, or if they are many, to the sweeps that it returns.
    fn add_on_threads(&mut self, results: Neighbours<'_>) -> Result<Vec<Self>> {
        let request = self.request;
        let start = |interrupts| {
            let workers = Workers::alone(interrupts);
            Self::new(
                request,
                request.open_for(results.operands(), &workers)?,
                results.len(),
                workers,
            )
        };
        match self.workers.share_terms(results, start, Self::add)? {
            Some(parts) => Ok(parts),
            None => self.add(results).map(|()| Vec::new()),
        }
    }

    fn add(&mut self, results: Neighbours<'_>) -> Result<()> {
        self.feeder.feed(results, &mut |result, piece| {
            self.totals[result * self.kinds..][..self.kinds].iter().try_for_each(|&total| {
                match piece {
                    Piece::Host(terms) => self.placement.add(total, terms),
                    Piece::Gpu(terms) => self.placement.add_resident(total, terms),
                }
            })
        })
    }
}
