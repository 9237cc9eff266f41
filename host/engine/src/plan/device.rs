//! The time of work on an offload device, from a few short totals over its link.

use std::mem;
use std::time::Duration;

use exacta_array::{Float, with_float};
use exacta_core::offload::Batch;
use exacta_core::offload::wire::{Lanes, Operation, Target};
use exacta_core::{Format, Kind, Rounding};
use exacta_offload::device::Device;
use exacta_offload::device::matrix::{Shape, can_multiply};
use exacta_offload::link::Link;

use super::Planner;
use super::time::{Basis, Figure, Time};
use super::work::Work;
use crate::placement::interruptible::Interruptible;
use crate::placement::lanes::is_better_streamed;
use crate::{Result, Route};

/// The products a second of one lane, which makes one in each cycle of the FPGA design's clock.
const LANE_RATE: f64 = 50e6;
/// The bytes of a result that a device has rounded.
const RESULT_BYTES: f64 = 12.0;
/// The operands that time a real link, and a simulated one, which is steady but slow to run.
const PROBE_BYTES: [usize; 2] = [1 << 18, 1 << 14];

/// What a link took, in seconds of its own clock.
struct Timings {
    /// Finding the device.
    opening: f64,
    /// A total of one term, with taking the lease.
    first_total: f64,
    /// Another such total, which is one exchange.
    next_total: f64,
    /// One result that the device rounds itself, if it can. That needs no lease.
    rounded: Option<f64>,
    /// Each byte of operands.
    byte: f64,
}

pub fn time(planner: &Planner, route: &Route, format: Float) -> Result<Time> {
    let link = Interruptible::new(route.link()?, planner.interrupts.clone());
    let (work, start, is_simulated) = (planner.work, link.now(), link.is_simulated());
    let mut device = Device::open(link, &route.options()).map_err(|error| route.explain(error))?;
    let target = Target { format: format.id(), rounding: Rounding::Nearest };
    let link = Timings::take(&mut device, start, format, work.kind())?;

    let lanes = device.peer().description.lanes.filter(|lanes| can_multiply(lanes, target));
    let on_lanes = lanes.and_then(|lanes| Some((lanes.count, words_on_lanes(work, &lanes)?)));
    let (arithmetic, transfer, waiting) = if let Some((lanes, words)) = on_lanes {
        let arithmetic = Figure::new(work.terms() / (lanes as f64 * LANE_RATE), Basis::Estimated);
        // Loading the program is one more exchange.
        let waiting = link.opening + link.first_total + link.next_total;
        let transfer = link.byte * words * format.size() as f64;
        (arithmetic, transfer, Figure::new(waiting, Basis::Estimated))
    } else {
        let [rows, inner, columns] = work.lengths();
        // A short entry's result may be longer than its terms, and then it sets the pace.
        let entry = (inner as f64 * (format.size() * work.kind().arity()) as f64).max(RESULT_BYTES);
        let transfer = link.byte * entry * rows as f64 * columns as f64;
        let is_short =
            matches!(work, Work::Matmul(_)) && inner <= Batch::max_terms(format.id(), Kind::Dot);
        let waiting = link.opening + link.rounded.filter(|_| is_short).unwrap_or(link.first_total);
        // The device added the probe's terms as they came, so adding takes no longer than sending.
        (Figure::new(transfer, Basis::Bound), transfer, Figure::new(waiting, Basis::Measured))
    };
    let transfer = Figure::new(transfer, Basis::Estimated);
    Ok(Time { arithmetic, transfer, waiting, overlaps: true, is_simulated })
}

impl Timings {
    /// The device was sought from `start` on.
    fn take(
        device: &mut Device<Interruptible>,
        mut start: Duration,
        format: Float,
        kind: Kind,
    ) -> Result<Self> {
        let mut lap = |device: &Device<Interruptible>| {
            let now = device.link().now();
            (now - mem::replace(&mut start, now)).as_secs_f64()
        };
        let (opening, total) = (lap(device), device.total(format.id(), kind)?);
        let bytes = PROBE_BYTES[usize::from(device.link().is_simulated())];
        let mut total_of = |bytes: usize| -> Result<f64> {
            device.add_le_bytes(total, &vec![0; bytes])?;
            device.take(total)?;
            Ok(lap(device))
        };
        let term = format.size() * kind.arity();
        let (first_total, next_total, long) = (total_of(term)?, total_of(term)?, total_of(bytes)?);
        // On a noisy link the short total may be the slower, and that must not make bytes free.
        let byte = (long - next_total).max(long / 2.0) / bytes as f64;

        let target = Target { format: format.id(), rounding: Rounding::Nearest };
        let description = &device.peer().description;
        let mut rounded = None;
        if description.supports(Operation::REDUCE)
            && description.result_formats.contains(target.format)
        {
            with_float!(format, F => {
                device.reduce_operands(kind, &[&[F::from_raw(0); 2][..]], target)
            })?;
            rounded = Some(lap(device));
        }
        Ok(Self { opening, first_total, next_total, rounded, byte })
    }
}

/// The words that a product sends, if the engine would give it to the lanes.
fn words_on_lanes(work: Work, lanes: &Lanes) -> Option<f64> {
    let Work::Matmul([rows, inner, columns]) = work else { return None };
    let shapes = [(rows, columns), (columns, rows)].map(|(rows, vectors)| Shape {
        rows,
        inner,
        vectors,
        has_addends: false,
        is_kept: false,
    });
    let words = shapes[0].cost(lanes).min(shapes[1].cost(lanes));
    // Even the least product costs a wait, and that one is counted as waiting.
    let least = Shape { rows: 1, inner: 1, vectors: 1, ..shapes[0] }.cost(lanes);
    (!is_better_streamed(words, work.terms())).then_some(words - least)
}
