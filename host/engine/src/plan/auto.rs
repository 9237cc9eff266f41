//! Turns the place `auto` into the one that a plan chooses.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use exacta_array::{Float, Operands, Product};
use exacta_core::FormatId;

use super::Planner;
use super::work::Work;
use crate::notation::Notation;
use crate::{Operation, Place, Request, Result, placement};

/// The CPU is done with fewer terms than this before a GPU could be opened and timed.
const FEWEST_TERMS: f64 = (1 << 26) as f64;

/// The places that a name stands for. `auto` has only real ones that need no network.
pub fn choices(place: Place) -> Vec<Place> {
    if matches!(place, Place::Auto) { vec![Place::Cpu, Place::Cuda] } else { vec![place] }
}

impl Request {
    /// The request at its planned place, if it is on `auto`. Only sums and dot products are planned.
    pub(crate) fn placed(&self, operands: &Operands<'_>, to: FormatId) -> Result<Option<Self>> {
        if !matches!(self.place, Place::Auto) {
            return Ok(None);
        }
        let place = match self.operation {
            _ if operands.gpu().is_some() => Place::Cuda,
            Operation::Sum => self.cheapest(Work::Sum(operands.terms()), operands.format(), to)?,
            Operation::Dot => self.cheapest(Work::Dot(operands.terms()), operands.format(), to)?,
            _ => Place::Cpu,
        };
        Ok(Some(self.clone().on(place)))
    }

    /// As [`placed`](Self::placed), for some entries of a product. Convolutions are not planned.
    pub(crate) fn placed_product(
        &self,
        product: &Product<'_>,
        entries: &Operands<'_>,
        to: FormatId,
    ) -> Result<Option<Self>> {
        if !matches!(self.place, Place::Auto) {
            return Ok(None);
        }
        let place = match entries.terms().checked_div(entries.results()) {
            Some(inner) if !product.is_convolution() => {
                let columns = if let [.., _, columns] = *product.shape() { columns } else { 1 };
                let rows = entries.results().div_ceil(columns);
                self.cheapest(Work::Matmul([rows, inner, columns]), product.format(), to)?
            }
            _ => Place::Cpu,
        };
        Ok(Some(self.clone().on(place)))
    }

    fn cheapest(&self, work: Work, format: Float, to: FormatId) -> Result<Place> {
        type Key = (Work, usize, usize);
        static CHOSEN: Mutex<BTreeMap<Key, Place>> = Mutex::new(BTreeMap::new());
        let chosen = || CHOSEN.lock().unwrap_or_else(PoisonError::into_inner);

        let (terms, interrupts) = (Notation::Binary(format.id()), self.interrupts.clone());
        let has_gpu = || placement::open(&Place::Cuda, terms, None, interrupts.clone()).is_ok();
        if work.terms() < FEWEST_TERMS || !to.is_ieee() || !has_gpu() {
            return Ok(Place::Cpu);
        }
        // Work of about the same size shares one plan, so that a loop pays for the probes once.
        let key = (work.map(|len| len.ilog2() as usize), format as usize, self.threads);
        if let Some(place) = chosen().get(&key) {
            return Ok(place.clone());
        }
        // The probes' terms must not count as the caller's progress.
        let interrupts = interrupts.counting(Default::default());
        let planner = Planner { interrupts, ..Planner::new(work) };
        let plan = planner.format(format.id()).threads(self.threads).on([Place::Auto]).plan()?;
        let place = plan.chosen().map_or(Place::Cpu, |candidate| candidate.place.clone());
        chosen().insert(key, place.clone());
        Ok(place)
    }
}
