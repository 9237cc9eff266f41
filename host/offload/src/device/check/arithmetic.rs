//! The device's states and results against the CPU's.

use exacta_core::offload::Batch;
use exacta_core::offload::wire::{
    Header, MAX_PAYLOAD_LEN, MAX_REDUCTIONS, Operation, Results, Status, Target,
};
use exacta_core::{FormatId, Kind, State};

use super::cases::{self, negate, pack};
use super::conformance_run::{Checked, ConformanceRun};
use super::ensure;

const KINDS: [Kind; 2] = [Kind::Sum, Kind::Dot];

/// Exact states of one format, in both kinds.
pub(super) fn terms(run: &mut ConformanceRun, format: FormatId) -> Checked {
    run.claim()?;
    let (one, top) = (cases::power_of_two(format, 0), cases::largest(format));
    let frame = MAX_PAYLOAD_LEN / format.size() / 2 * 2;
    for kind in KINDS {
        let term = |a, b| [a, b].into_iter().take(kind.arity());
        let borrow = term(top, top).chain(term(negate(format, 1), 1)).collect();
        let long = [
            ("random terms", cases::finite(&mut run.random, format, 3 * frame)),
            ("the largest term, many times", vec![top; 3 * frame]),
            ("a borrow through every limb", borrow),
            ("the least negative term", term(negate(format, 1), 1).collect()),
            ("no terms", Vec::new()),
        ];
        for (what, encodings) in long {
            state(run, &format!("{kind} of {what}"), (format, kind), &encodings)?;
        }
        for special in cases::specials(format) {
            for encodings in [term(special, one).collect::<Vec<_>>(), term(special, 0).collect()] {
                state(run, &format!("{kind} of {encodings:x?}"), (format, kind), &encodings)?;
            }
        }
    }
    Ok(())
}

/// Leaves the terms in context 0, and compares its state.
fn state(
    run: &mut ConformanceRun,
    what: &str,
    (format, kind): (FormatId, Kind),
    encodings: &[u64],
) -> Checked<State> {
    let mut state = State::new(format, kind);
    let header = run.read_request(0, &state);
    let operands = pack(format, encodings);
    let mut frames = operands.chunks(MAX_PAYLOAD_LEN - MAX_PAYLOAD_LEN % (2 * format.size()));
    run.accumulate(Header { options: Header::CLEAR, ..header }, frames.next().unwrap_or(&[]))?;
    frames.try_for_each(|frame| run.accumulate(header, frame).map(drop))?;
    state.add_le_bytes(&operands)?;
    run.expect_state(what, 0, &state)?;
    Ok(state)
}

/// Rounding to one format, in each direction, from every format of terms.
pub(super) fn rounding(run: &mut ConformanceRun, to: FormatId) -> Checked {
    run.claim()?;
    let declared = run.peer.description.formats;
    let targets: Vec<_> =
        cases::roundings(to).into_iter().map(|rounding| Target { format: to, rounding }).collect();

    let own = if declared.contains(to) { to } else { run.format };
    let ties = cases::ties(&mut run.random, own, to);
    let specials = cases::specials(own);
    let mixed: Vec<_> =
        specials.iter().flat_map(|&a| specials.iter().map(move |&b| vec![a, b])).collect();
    for &target in &targets {
        reduce(run, (own, Kind::Dot), target, &ties)?;
        KINDS.into_iter().try_for_each(|kind| reduce(run, (own, kind), target, &mixed))?;
    }

    for (from, &target) in cases::formats(declared).zip(targets.iter().cycle()) {
        let sums: Vec<_> = (0..16).map(|_| cases::finite(&mut run.random, from, 3)).collect();
        reduce(run, (from, Kind::Sum), target, &sums)?;
    }

    // Rounding must leave a resident state as it was, also a negative one.
    for case in ties.iter().skip(1).step_by(37) {
        let state = state(run, "a tie", (own, Kind::Dot), case)?;
        for &target in &targets {
            let request = Header { operation: Operation::ROUND, ..run.read_request(0, &state) };
            let payload = run.expect("a round", Status::OK, request, &target.encode())?;
            compare(&payload, (own, Kind::Dot), target, std::slice::from_ref(case))?;
        }
        run.expect_state("a read after a round", 0, &state)?;
    }
    Ok(())
}

/// Batches of the extreme shapes. They must need no lease, and must leave a context's state alone.
pub(super) fn batches(run: &mut ConformanceRun) -> Checked {
    let (format, target) = (run.format, run.target());
    run.claim()?;
    let mut resident = State::new(format, Kind::Sum);
    run.add_some(0, &mut resident)?;

    let holder = std::mem::replace(&mut run.lease, 0);
    for kind in KINDS {
        for (count, terms) in [(MAX_REDUCTIONS, 1), (1, Batch::max_terms(format, kind)), (2, 0)] {
            let reduction = |_| cases::finite(&mut run.random, format, terms * kind.arity());
            let reductions: Vec<_> = (0..count).map(reduction).collect();
            reduce(run, (format, kind), target, &reductions)?;
        }
    }
    run.lease = holder;
    run.expect_state("a read after batches", 0, &resident)
}

pub(super) fn reduce_payload(
    target: Target,
    count: usize,
    terms: usize,
    operands: &[u8],
) -> Vec<u8> {
    let shape = [count, terms].map(|number| (number as u16).to_le_bytes());
    [&target.encode(), shape.as_flattened(), operands].concat()
}

/// Sends reductions of one length in as few frames as hold them.
fn reduce(
    run: &mut ConformanceRun,
    (format, kind): (FormatId, Kind),
    target: Target,
    reductions: &[Vec<u64>],
) -> Checked {
    let terms = reductions[0].len() / kind.arity();
    let fitting = Batch::max_terms(format, kind) / terms.max(1);
    for batch in reductions.chunks(fitting.min(MAX_REDUCTIONS)) {
        let payload = reduce_payload(target, batch.len(), terms, &pack(format, &batch.concat()));
        let request = run.request(Operation::REDUCE).with_terms(format, kind);
        let payload = run.expect("a reduce", Status::OK, request, &payload)?;
        compare(&payload, (format, kind), target, batch)?;
    }
    Ok(())
}

fn compare(
    payload: &[u8],
    (format, kind): (FormatId, Kind),
    Target { format: to, rounding }: Target,
    reductions: &[Vec<u64>],
) -> Checked {
    let results: Vec<_> = Results::parse(payload).into_iter().flatten().collect();
    let (found, asked) = (results.len(), reductions.len());
    ensure!(found == asked, "{asked} reductions got {found} valid results");
    for (found, encodings) in results.into_iter().zip(reductions) {
        let mut state = State::new(format, kind);
        state.add_le_bytes(&pack(format, encodings))?;
        let expected = state.round_to(to, rounding);
        let shown = &encodings[..encodings.len().min(8)];
        ensure!(
            found == expected,
            "the {format} {kind} of {shown:x?}, rounded {rounding:?} to {to}, \
             is {found:x?}, not {expected:x?} (in hex)"
        );
    }
    Ok(())
}
