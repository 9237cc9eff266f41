//! Reductions along axes, sparse products, and the later tiers of any dot products.
#![expect(unsafe_code)]

use exacta_array::gpu::{Axis, Nest, Offsets, Plan};

use super::Call;
use super::job::{BATCH, Format, Indices, Results, Sparse, Terms, Tiling};
use super::queue::Room;
use super::scratch::Scratch;
use crate::kernel::{AXES, Kernel};
use crate::{Error, THREADS};

/// The most bytes in the bounds of one result.
const MOMENTS_BYTES: usize = 104;
/// A run shorter than this is better walked along another axis.
const SHORT_RUN: usize = 32;
/// The most batches that a lane takes of a sparse row, while the rest of its block waits.
const SPARSE_BATCHES: usize = 64;

/// As in `axes.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reduction {
    terms: Terms,
    results: Results,
    tiling: Tiling,
    list: u64,
    count: usize,
    longest: usize,
    tickets: u64,
    long_totals: u64,
    partials: u64,
}

/// As in `axes.cu`.
#[repr(C)]
struct Listing {
    terms: Terms,
    results: Results,
    found: u64,
    list: u64,
    room: usize,
}

/// The results that a first tier has left in doubt.
pub struct Doubts<'a> {
    pub count: usize,
    /// Their count, and then their indices, if they are few.
    list: Option<Room<'a>>,
}

impl Reduction {
    /// For the results of a first tier. The terms have their loops.
    pub fn new(call: &Call<'_>, terms: Terms, results: Results) -> Self {
        let (scratch, count) = (call.queue.scratch, terms.results.len);
        Self {
            terms,
            results,
            tiling: Tiling::along(count, 1),
            list: 0,
            count,
            longest: isize::MAX as usize,
            tickets: scratch.tickets(),
            long_totals: scratch.long_totals(),
            partials: scratch.partials(),
        }
    }

    pub fn first_tier(call: &Call<'_>, terms: Terms, plan: &Plan) -> Result<Self, Error> {
        let plan = &with_long_runs(plan);
        let (job, kernel) =
            (Self::new(call, terms.over(plan)?, call.first_results()), fast(call, &terms)?);
        let tiling = Tiling::new(plan, kernel);
        job.launch(call, kernel, tiling, usize::MAX).map(|()| job)
    }

    /// Each of these kernels returns at once if the one before left it nothing.
    pub fn later_tiers(self, call: &Call<'_>, plan: &Plan) -> Result<(), Error> {
        let careful = self.careful(call)?;
        self.finish(call, careful, Tiling::new(&with_long_runs(plan), careful))
    }

    /// Waits for the first tier, and finds its doubts.
    pub fn doubts<'a>(&self, call: &Call<'a>) -> Result<Doubts<'a>, Error> {
        let (kernel, room) = (call.queue.gpu.kernel(AXES, "list_doubts")?, self.count / 64 + 1024);
        let list = call.queue.zeros(8 * (1 + room))?;
        let (terms, results, found) = (self.terms, self.results.next_tier(), list.address);
        let job = Listing { terms, results, found, list: found + 8, room };
        // SAFETY: the loops reach only results, and the list has this much room.
        unsafe { call.queue.launch(kernel, kernel.wave, &job) }?;
        let count = list.first()?;
        Ok(Doubts { count, list: (count <= room).then_some(list) })
    }

    /// As [`later_tiers`](Self::later_tiers), with more lanes for each doubt if they are few.
    pub fn redo(self, call: &Call<'_>, plan: &Plan, doubts: Doubts<'_>) -> Result<(), Error> {
        match &doubts.list {
            _ if doubts.count == 0 => Ok(()),
            None => self.later_tiers(call, plan),
            Some(list) => {
                let careful = self.careful(call)?;
                let lanes = if doubts.count <= 16 * careful.wave { THREADS as usize } else { 32 };
                let listed = Self { list: list.address + 8, count: doubts.count, ..self };
                listed.finish(call, careful, Tiling::along(doubts.count, lanes))
            }
        }
    }

    fn careful(&self, call: &Call<'_>) -> Result<Kernel, Error> {
        call.queue.gpu.kernel(AXES, &self.terms.kind.kernel("careful"))
    }

    fn finish(mut self, call: &Call<'_>, careful: Kernel, tiling: Tiling) -> Result<(), Error> {
        self.results = self.results.next_tier();
        self.launch(call, careful, tiling, careful.wave)?;

        self.results = self.results.next_tier();
        let exact = call.queue.gpu.kernel(AXES, "exact_reduction")?;
        let (warps, spans) =
            (exact.wave * 8, self.terms.run.len.div_ceil(32 * BATCH) * self.terms.runs.len);
        let splits = if self.count <= Scratch::LONG_TOTALS { warps / self.count } else { 1 };
        self.tiling.splits = splits.min(spans).max(1);
        let blocks = (self.count * self.tiling.splits).div_ceil(8).min(exact.wave);
        // SAFETY: as in `launch`. Results are split only if each has a long total and a ticket.
        unsafe { call.queue.launch(exact, blocks, &self) }
    }

    fn launch(
        mut self,
        call: &Call<'_>,
        kernel: Kernel,
        mut tiling: Tiling,
        most_blocks: usize,
    ) -> Result<(), Error> {
        let room = Scratch::PARTIAL_BYTES / MOMENTS_BYTES / self.count;
        tiling.splits =
            if tiling.tiles <= Scratch::TICKETS { tiling.splits.min(room).max(1) } else { 1 };
        self.tiling = tiling;
        // SAFETY: the loops are those of a checked plan, and the kernel checks a sparse matrix's
        // indices. The scratch has a ticket and room for every split.
        unsafe { call.queue.launch(kernel, tiling.blocks().min(most_blocks), &self) }
    }
}

/// The first tier's kernel. One double is enough unless the terms or the results are f64.
fn fast(call: &Call<'_>, terms: &Terms) -> Result<Kernel, Error> {
    let is_wide = terms.format == Format::F64 || call.goal.format == Format::F64;
    call.queue.gpu.kernel(AXES, &terms.kind.kernel(if is_wide { "wide" } else { "narrow" }))
}

fn with_long_runs(plan: &Plan) -> Plan {
    match plan.terms.inner.len < SHORT_RUN {
        true => Plan { terms: plan.terms.with_longest_runs(), ..plan.clone() },
        false => plan.clone(),
    }
}

/// Multiplies a matrix in compressed rows. It waits, to learn whether the indices were in range.
pub fn sparse(
    call: &Call<'_>,
    terms: Terms,
    [offsets, columns]: [Indices; 2],
) -> Result<(), Error> {
    let (plan, entries) = (&call.work.plan, call.work.x.axes()[0].0);
    let rows = plan.results.loops().filter(|axis| axis.step.x != 0).map(|axis| axis.len).product();
    // The kernels take each row's own length. This plan has the usual one, to choose their lanes by.
    let step = Offsets { x: 1, ..plan.terms.inner.step };
    let usual = Axis { len: entries.div_ceil(usize::max(rows, 1)), step };
    let usual = &Plan { terms: Nest::single(usual), ..plan.clone() };

    let fault = call.queue.zeros(8)?;
    let width = plan.terms.len();
    let sparse = Sparse { offsets, columns, entries, width, fault: fault.address };
    let terms = Terms { sparse, ..terms.over(usual)? };
    let (mut job, kernel) =
        (Reduction::new(call, terms, call.first_results()), fast(call, &terms)?);
    let lanes = usual.terms.len().div_ceil(BATCH / 2).next_power_of_two().min(32);
    job.longest = lanes * BATCH * SPARSE_BATCHES;
    job.launch(call, kernel, Tiling::along(job.count, lanes), usize::MAX)?;

    job.redo(call, usual, job.doubts(call)?)?;
    if fault.first::<u64>()? != 0 {
        let rule = format!("ascend within its {entries} entries, and its columns be below {width}");
        return Err(Error::Refused(format!("the offsets of a sparse matrix must {rule}")));
    }
    Ok(())
}
