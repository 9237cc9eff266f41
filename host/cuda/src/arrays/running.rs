//! Running totals.

use super::job::{BATCH, Results, Statistic, Terms, is_across};
use super::scratch::Scratch;
use super::{Call, Error};
use crate::THREADS;
use crate::kernel::RUNNING;

/// The most bytes in the bounds of one segment.
const BOUNDS_BYTES: usize = 56;

/// As in `running.cu`.
#[repr(C)]
struct Scan {
    terms: Terms,
    results: Results,
    lanes: usize,
    segments: usize,
    segment_len: usize,
    partials: u64,
}

#[expect(unsafe_code)]
pub fn scan(call: &Call<'_>, terms: Terms) -> Result<(), Error> {
    if call.goal.statistic != Statistic::Sum {
        return Err(Error::Refused("a GPU takes running sums, and no other statistic".into()));
    }
    let (plan, gpu, block) = (&call.work.plan, call.queue.gpu, THREADS as usize);
    let (lines, len) = (plan.results.len(), plan.terms.len());
    let is_columns = is_across(plan) && plan.results.inner.len >= 8;
    let lanes = if is_columns { 1 } else { len.div_ceil(BATCH).next_power_of_two().min(32) };

    let (terms, mut results) = (terms.over(plan)?, call.first_results());
    for (tier, lanes, partial_bytes) in [
        ("wide", lanes, BOUNDS_BYTES),
        ("careful", lanes, BOUNDS_BYTES),
        ("exact", 32, Scratch::LONG_BYTES),
    ] {
        let kernel = gpu.kernel(RUNNING, &format!("{tier}_scan"))?;
        // Each segment adds up those before it, which must not outweigh its own terms.
        let most = (2 * len).isqrt().min(Scratch::PARTIAL_BYTES / partial_bytes / lines);
        let wanted = (kernel.wave * block / (lines * lanes)).min(most).max(1);
        let segment_len = len.div_ceil(wanted).next_multiple_of(2 * lanes * BATCH);
        let (segments, partials) = (len.div_ceil(segment_len), call.queue.scratch.partials());
        let job = Scan { terms, results, lanes, segments, segment_len, partials };

        let most_blocks = if tier == "wide" { 1 << 22 } else { kernel.wave };
        let blocks = (lines * segments * lanes).div_ceil(block).min(most_blocks);
        let totals = (segments > 1).then(|| gpu.kernel(RUNNING, &format!("{tier}_segments")));
        for kernel in totals.transpose()?.into_iter().chain([kernel]) {
            // SAFETY: the loops are those of a checked plan, and the scratch has room for every segment.
            unsafe { call.queue.launch(kernel, blocks, &job) }?;
        }
        results = results.next_tier();
    }
    Ok(())
}
