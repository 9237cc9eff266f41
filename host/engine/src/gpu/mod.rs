//! Work that a GPU takes whole, and rounds itself.

#[cfg(feature = "offload")]
pub mod check;

use exacta_array::ShapeError;
use exacta_array::gpu::{Elements, GpuWork};
use exacta_core::FormatId;
use exacta_cuda::Error::{OutOfMemory, TooLarge};
use exacta_cuda::arrays::{Format, Goal, Statistic};
pub use exacta_cuda::arrays::{Stream, Target};

use crate::finish::Finish;
use crate::placement::IfTooLarge;
use crate::placement::gpu::open_gpu;
use crate::{Operation, Place, Request, Result, refuse};

impl Request {
    /// Writes every result in this format, on the GPU that holds the operands or else the first.
    pub fn write_on_gpu(
        &self,
        work: &GpuWork<'_>,
        format: FormatId,
        stream: Stream,
        target: Target<'_>,
    ) -> Result<()> {
        Ok(self.send(work, self.goal(work, format)?, stream, target)?)
    }

    /// If the place is a GPU that takes terms and results of these formats, and there is such work,
    /// has it write the results. Says whether it did.
    pub(crate) fn offer_to_gpu<'a>(
        &self,
        formats: [FormatId; 2],
        work: impl FnOnce() -> Result<Option<GpuWork<'a>>, ShapeError>,
        out: &mut [u8],
        if_too_large: IfTooLarge,
    ) -> Result<bool> {
        let is_known = formats.iter().all(|&format| format.is_ieee()) && self.statistic().is_some();
        if !matches!(self.place, Place::Cuda) || !is_known {
            return Ok(false);
        }
        let Some(work) = work()? else { return Ok(false) };
        match self.send(&work, self.goal(&work, formats[1])?, Stream::LEGACY, Target::Host(out)) {
            Err(OutOfMemory { .. } | TooLarge(_)) if if_too_large == IfTooLarge::Decline => {
                Ok(false)
            }
            outcome => Ok(outcome.map(|()| true)?),
        }
    }

    fn send(
        &self,
        work: &GpuWork<'_>,
        goal: Goal,
        stream: Stream,
        target: Target<'_>,
    ) -> Result<(), exacta_cuda::Error> {
        let number = match work.parts().x.elements() {
            Elements::Resident { gpu, .. } => gpu,
            Elements::Host { .. } => 0,
        };
        open_gpu(number)?.write_results(work, goal, stream, target, self.interrupts.clone())
    }

    fn goal(&self, work: &GpuWork<'_>, format: FormatId) -> Result<Goal> {
        self.check_arrays(1 + usize::from(work.parts().y.is_some()))?;
        let Some((statistic, ddof)) = self.statistic() else {
            refuse!("a GPU's arrays have no {}; copy them to the host", self.operation.name());
        };
        let Finish { rounding, fewest, fill, .. } = Finish::new(self, format)?;
        Ok(Goal::new(statistic, ddof, Format::of(format)?, rounding).filling(fewest, fill))
    }

    fn statistic(&self) -> Option<(Statistic, u64)> {
        Some(match self.operation {
            Operation::Sum | Operation::Dot => (Statistic::Sum, 0),
            Operation::Mean => (Statistic::Mean, 0),
            Operation::Norm => (Statistic::Norm, 0),
            Operation::Variance { ddof } => (Statistic::Variance, ddof),
            Operation::StdDev { ddof } => (Statistic::Deviation, ddof),
            Operation::WeightedMean => (Statistic::WeightedMean, 0),
            Operation::Covariance { .. } | Operation::Correlation => return None,
        })
    }
}
