//! Reductions by keys.
#![expect(unsafe_code)]

use exacta_array::Interrupts;
use exacta_core::Format as _;
use exacta_core::exact::Flags;

use super::job::{Format, Indices, Kind, Results, Statistic, Terms, Tiling};
use super::{Call, Error};
use crate::kernel::GROUPS;

/// The kernels raise exponents by this, so that zeroed memory is less than any.
pub const EXPONENT_BIAS: i64 = 1 << 12;
/// Atomics wait for each other unless they are spread over about this many words.
const SPREAD: usize = 1 << 17;
const MOST_COPIES: usize = 1024;

/// As in `groups.cu`.
#[repr(C)]
struct Measurement {
    terms: Terms,
    tiling: Tiling,
    extent: u64,
}

/// As in `groups.cu`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Digits {
    first_plane: usize,
    count: usize,
    top: i64,
}

/// As in `groups.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Grouping {
    terms: Terms,
    results: Results,
    tiling: Tiling,
    keys: Indices,
    groups: usize,
    fault: u64,
    first_slot: usize,
    slots: usize,
    copies: usize,
    table: u64,
    planes: usize,
    width: usize,
    digits: [Digits; 2],
    kept_flags: u64,
    counts: u64,
    has_teams: u64,
}

/// What the terms need of a table.
struct Extent {
    /// For each total, the exponent above its greatest term and that of its least bit.
    ranges: [Option<[i64; 2]>; 2],
    has_minus_zero: bool,
}

/// It waits twice: to size the table, and to learn whether the keys were in range.
pub fn scatter(
    call: &Call<'_>,
    terms: Terms,
    keys: Indices,
    groups: usize,
    mut interrupts: Interrupts,
) -> Result<(), Error> {
    let (queue, goal, plan) = (call.queue, call.goal, &call.work.plan);
    let terms = terms.over(plan)?;
    let Extent { ranges, has_minus_zero } = measure(call, terms)?;

    // A word has room for a digit of every term of a line.
    let width = plan.terms.len().max(1).leading_zeros() as usize - 1;
    // The flags and the counts come first.
    let mut planes = 2;
    let digits = ranges.map(|range| {
        let [top, bottom] = range.unwrap_or_default();
        let (first_plane, count) = (planes, ((top - bottom) as usize).div_ceil(width));
        planes += count.next_multiple_of(2);
        Digits { first_plane, count, top }
    });
    // A total of zero is +0 unless there is a −0 among the terms, or it is rounded down.
    let zero_flags = flags_of(-0.0) | flags_of(0.0);
    let kept = if has_minus_zero || goal.rounds_down() { u8::MAX } else { !zero_flags };
    let is_total = matches!(goal.statistic, Statistic::Sum | Statistic::Norm);

    let kernel = |name: &str| queue.gpu.kernel(GROUPS, name);
    let (adding, fault) = (kernel(&terms.kind.kernel("scatter"))?, queue.zeros(8)?);
    let (all, most_slots) = (call.work.results, queue.gpu.arrays.room / (8 * planes));
    for first_slot in (0..all).step_by(most_slots) {
        interrupts.check()?;
        let slots = most_slots.min(all - first_slot);
        let copies = (SPREAD.min(most_slots) / slots).min(plan.terms.len() / groups / 8);
        let copies = copies.clamp(1, MOST_COPIES);
        let table = queue.zeros(8 * planes * slots * copies)?;
        let job = Grouping {
            terms,
            results: call.first_results(),
            tiling: Tiling::new(plan, adding),
            keys,
            groups,
            fault: fault.address,
            first_slot,
            slots,
            copies,
            table: table.address,
            planes,
            width,
            digits,
            kept_flags: u16::from_le_bytes([kept; 2]).into(),
            counts: (!is_total || goal.fewest > 0).into(),
            has_teams: (terms.format == Format::F64 || terms.kind != Kind::Sums).into(),
        };
        let redo = Grouping { results: job.results.next_tier(), ..job };
        let [fold, round, exact] = ["fold_copies", "round_groups", "exact_groups"].map(kernel);
        let (fold, round, exact) = (fold?, round?, exact?);
        // SAFETY: the loops are those of a checked plan, the kernel checks each key, and the table has
        // a plane for every digit that the terms were measured to have.
        unsafe {
            queue.launch(adding, job.tiling.blocks(), &job)?;
            if copies > 1 {
                queue.launch(fold, fold.wave, &job)?;
            }
            queue.launch(round, round.wave, &job)?;
            queue.launch(exact, exact.wave, &redo)?;
        }
    }
    match fault.first::<u64>()? {
        0 => Ok(()),
        _ => Err(unfit_key(groups)),
    }
}

pub fn unfit_key(groups: usize) -> Error {
    Error::Refused(format!("a key is out of range: keys count from 0 and must be below {groups}"))
}

fn measure(call: &Call<'_>, terms: Terms) -> Result<Extent, Error> {
    let name = if terms.y == 0 { "measure_terms" } else { "measure_pairs" };
    let (kernel, extent) = (call.queue.gpu.kernel(GROUPS, name)?, call.queue.zeros(24)?);
    let job =
        Measurement { terms, tiling: Tiling::new(&call.work.plan, kernel), extent: extent.address };
    // SAFETY: the loops are those of a checked plan, and an extent has six words.
    unsafe { call.queue.launch(kernel, job.tiling.blocks().min(kernel.wave), &job) }?;
    let [x_top, y_top, x_depth, y_depth, zeros, _] = extent.first::<[i32; 6]>()?.map(i64::from);

    let range = |top, depth| (top != 0).then_some([top - EXPONENT_BIAS, EXPONENT_BIAS - depth]);
    let x = range(x_top, x_depth);
    let y = if terms.y == 0 { x } else { range(y_top, y_depth) };
    let products = x.zip(y).map(|(x, y)| [x[0] + y[0], x[1] + y[1]]);
    let ranges = match terms.kind {
        Kind::Sums => [x, None],
        Kind::Products => [products, None],
        Kind::Both => [x, products],
    };
    Ok(Extent { ranges, has_minus_zero: zeros as u8 & flags_of(-0.0) != 0 })
}

fn flags_of(zero: f64) -> u8 {
    Flags::of(zero.to_value()).0
}
