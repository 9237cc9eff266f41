//! The one trait for places. A placement keeps running totals, and gives back their exact states.

pub mod cpu;
#[cfg(feature = "offload")]
mod device;
#[cfg(feature = "cuda")]
pub mod gpu;
#[cfg(feature = "offload")]
pub mod interruptible;
#[cfg(feature = "offload")]
pub mod lanes;
mod short;

use std::time::Duration;

use exacta_array::certified::{Quantity, Shortcut};
use exacta_array::{Interrupts, Operands, Output, PackedTerms, ResidentTerms, Workers};
use exacta_core::{FormatId, Kind, Rounded, Rounding, State};

use self::cpu::Cpu;
pub use self::short::{Goal, ShortGroups};
use crate::batch::{Batch, Feed};
use crate::notation::Notation;
use crate::totals::Tally;
use crate::{Place, Result, refuse};

/// Names one of a placement's totals. They are numbered from 0 as they are opened.
pub type TotalId = usize;

/// A place that is open for terms of one format.
///
/// The first three methods serve every operation. The others let a place do better.
pub trait Placement: Send {
    /// Starts a total with no terms.
    fn open(&mut self, kind: Kind) -> Result<TotalId>;

    /// The terms may be held back until a total is taken.
    fn add(&mut self, total: TotalId, terms: PackedTerms<'_>) -> Result<()>;

    /// The exact state of a total, which then starts again.
    fn take(&mut self, total: TotalId) -> Result<State>;

    /// As [`take`](Self::take), when only the rounded total is wanted.
    fn take_rounded(&mut self, total: TotalId, to: FormatId, rounding: Rounding) -> Result<u64> {
        Ok(self.take(total)?.round_to(to, rounding)?.value)
    }

    /// Adds terms that are in a GPU's memory already.
    fn add_resident(&mut self, _: TotalId, _: ResidentTerms<'_>) -> Result<()> {
        refuse!("the array is on a GPU; copy it to the host to reduce it anywhere else")
    }

    /// How many results to fill before any is taken, so that they share the wait.
    fn results_in_flight(&self) -> usize {
        1
    }

    /// The most terms of a group that is worth giving to [`round_groups`](Self::round_groups), if
    /// the place has that for this goal.
    fn longest_short_group(&self, _: Goal) -> Option<usize> {
        None
    }

    /// The result of each of many whole groups. The factors of a product lie side by side.
    fn round_groups(&mut self, _: Goal, _: &[&[u8]]) -> Result<Vec<Rounded<u64>>> {
        unreachable!("the place takes no short groups")
    }

    /// A faster way to round results, if it has one that suits them.
    fn shortcut<'a>(&self, _: Quantity, _: &'a Operands<'a>, _: Workers) -> Option<Shortcut<'a>> {
        None
    }

    /// Adds a batch straight to its groups' tallies, and says whether it could.
    fn scatter(&mut self, _: &Batch<'_>, _: &[Feed], _: &mut [Tally]) -> bool {
        false
    }

    /// Writes every result of a dense product with one factor resident, or says why it wrote none.
    fn multiply(
        &mut self,
        _: &Operands<'_>,
        _: &mut LaneTask,
        _: &mut Output<'_>,
    ) -> Result<Option<Streamed>> {
        Ok(Some(Streamed::NoLanes))
    }

    /// Lets [`open`](Self::open) give out the totals again. All must have been taken.
    fn reuse_totals(&mut self) {}

    /// What has gone over its link, if it has one.
    fn traffic(&self) -> Option<Traffic> {
        None
    }
}

/// How to multiply on a device's lanes.
#[cfg_attr(not(feature = "offload"), expect(dead_code))]
pub struct LaneTask {
    pub rounding: Rounding,
    /// Whether more products with the same first factor are to come.
    pub keeps_first: bool,
    pub interrupts: Interrupts,
}

/// Why a product's terms were streamed to a device, and not multiplied on its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Streamed {
    NoLanes,
    Format,
    ResultFormat,
    Sparse,
    Convolution,
    NoTerms,
    Faster,
}

/// What went over a link.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Traffic {
    pub backend: &'static str,
    pub frames: u64,
    pub retransmits: u64,
    pub duplicates: u64,
    pub recoveries: u64,
    /// The bytes of the terms, each counted once.
    pub operands: u64,
    /// The products of matrices' elements that the lanes made.
    pub resident_products: u64,
    /// The link's time from the first frame of their operands to the last of their results.
    pub resident_time: Duration,
    /// The link's clock. A simulated one started when the link was opened.
    pub clock: Duration,
}

/// What becomes of work on the host's arrays that a GPU cannot take whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfTooLarge {
    /// The caller streams the terms instead.
    Decline,
    Fail,
}

#[cfg(not(feature = "cuda"))]
impl crate::Request {
    /// Opening the place then says that this build lacks it.
    pub(crate) fn offer_to_gpu<W>(
        &self,
        _: [FormatId; 2],
        _: W,
        _: &mut [u8],
        _: IfTooLarge,
    ) -> Result<bool> {
        Ok(false)
    }
}

/// Opens a place. `gpu` is the number of the GPU that holds the operands, if one does.
#[cfg_attr(not(all(feature = "cuda", feature = "offload")), expect(unused_variables))]
pub fn open(
    place: &Place,
    terms: Notation,
    gpu: Option<usize>,
    interrupts: Interrupts,
) -> Result<Box<dyn Placement>> {
    place.permit(terms)?;
    match place {
        Place::Cpu | Place::Auto => Ok(Box::new(Cpu::fastest(terms.float()?))),
        #[cfg(feature = "cuda")]
        Place::Cuda => gpu::open(gpu.unwrap_or(0), terms.binary()?),
        #[cfg(not(feature = "cuda"))]
        Place::Cuda => Err(crate::Error::placement("this build lacks the feature cuda")),
        #[cfg(feature = "offload")]
        Place::Device(route) => device::open(route, terms.binary()?, interrupts),
    }
}

/// A placement to check another by. It adds in another way, since the same way twice would confirm
/// nothing.
pub fn verifier(place: &Place, terms: Notation) -> Result<Box<dyn Placement>> {
    let format = terms.float()?;
    Ok(Box::new(if place.is_cpu() { Cpu::plainest(format) } else { Cpu::fastest(format) }))
}
