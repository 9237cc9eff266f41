//! Hello, contexts, sequence numbers and leases.

use std::time::Duration;

use exacta_core::offload::wire::{Address, CONTEXTS, Header, Lanes, Operation, Status};
use exacta_core::{Kind, State};

use super::conformance_run::{Checked, ConformanceRun};
use super::{cases, ensure};

pub(super) fn hello(run: &mut ConformanceRun) -> Checked {
    run.ask(Header { destination: Address::BROADCAST, ..run.request(Operation::HELLO) }, &[])?;
    let description = run.describe()?;
    for operation in (Operation::HELLO.0..=Operation::REDUCE.0).map(Operation) {
        ensure!(description.supports(operation), "it does not declare {operation}");
    }
    let sets = [description.formats, description.result_formats];
    ensure!(sets.iter().all(|set| set.iter().next().is_some()), "it declares no format");
    let contexts = usize::from(description.contexts);
    ensure!(contexts == CONTEXTS, "it declares {contexts} contexts, not {CONTEXTS}");
    ensure!(description.buffer_frames > 0, "it declares no buffer space");
    for operation in (Operation::WRITE.0..=Operation::RUN.0).map(Operation) {
        if description.supports(operation) {
            ensure!(description.lanes.is_some(), "it declares {operation}, but no whole lanes");
        } else {
            let status = run.ask(run.request(operation), &[0; 8])?.header.status;
            ensure!(status == Status::OPERATION, "an undeclared {operation} got \"{status}\"");
        }
    }
    let usable = |lanes: Lanes| lanes.formats.iter().next().is_some();
    ensure!(description.lanes.is_none_or(usable), "it declares no format for its lanes");
    Ok(())
}

/// All contexts at once, each with its own format and kind.
pub(super) fn contexts(run: &mut ConformanceRun) -> Checked {
    run.claim()?;
    let formats: Vec<_> =
        cases::formats(run.peer.description.formats).chain([run.format]).collect();
    let blank =
        |n: usize| State::new(formats[n / 2 % formats.len()], [Kind::Sum, Kind::Dot][n % 2]);
    let mut states: Vec<State> = (0..CONTEXTS).map(blank).collect();
    for _ in 0..2 {
        (0..)
            .zip(&mut states)
            .try_for_each(|(context, state)| run.add_some(context, state).map(drop))?;
    }

    let other = Header { operation: Operation::ACCUMULATE, ..run.read_request(0, &blank(1)) };
    run.expect("an accumulate of another kind", Status::MISMATCH, other, &[])?;
    run.expect("a read of another kind", Status::MISMATCH, run.read_request(0, &blank(1)), &[])?;
    states[0] = blank(1);
    run.accumulate(Header { options: Header::CLEAR, ..other }, &[])?;
    for (context, state) in (0..).zip(&states) {
        run.expect_state(&format!("context {context}"), context, state)?;
    }

    run.ask(run.request(Operation::CLOSE), &[])?;
    run.claim()?;
    for context in 0..CONTEXTS {
        let what = format!("context {context} under a new lease");
        let mut state = blank(context + 3);
        run.expect_state(&what, context as u8, &blank(context))?;
        run.add_some(context as u8, &mut state)?;
        run.expect_state(&what, context as u8, &state)?;
    }
    Ok(())
}

/// Claims the device and leaves a few terms in context 0.
pub(super) fn claim_with_terms(run: &mut ConformanceRun) -> Checked<State> {
    run.claim()?;
    let mut state = State::new(run.format, Kind::Sum);
    let mut fresh = false;
    for _ in 0..4 {
        fresh |= run.add_some(0, &mut state)?;
    }
    ensure!(fresh, "new accumulates get the status \"duplicate\"");
    Ok(state)
}

pub(super) fn duplicates(run: &mut ConformanceRun) -> Checked {
    let state = claim_with_terms(run)?;
    let before = run.describe()?.counters;
    let operands = run.operands(run.format, 2);
    for (sequence, options) in [(run.next - 1, 0), (0, 0), (1, Header::CLEAR)] {
        let request = Header { sequence, options, ..run.request(Operation::ACCUMULATE) };
        run.expect("a repeated accumulate", Status::DUPLICATE, request, &operands)?;
    }
    run.expect("the holder's open", Status::OK, run.request(Operation::OPEN), &[])?;
    run.expect_state("after repeated requests", 0, &state)?;
    let after = run.describe()?.counters;
    ensure!(after.duplicates.wrapping_sub(before.duplicates) >= 3, "duplicates are not counted");
    ensure!(after.applied == before.applied, "duplicates are counted as applied");
    Ok(())
}

pub(super) fn gaps(run: &mut ConformanceRun) -> Checked {
    let state = claim_with_terms(run)?;
    let (operands, target) = (run.operands(run.format, 2), run.target().encode());
    // A device that compares only the low bits, or compares with a sign, mistakes the distant
    // numbers for old ones.
    for ahead in [1, 1 << 8, 1 << 16, 1 << 31] {
        for (operation, payload) in [
            (Operation::ACCUMULATE, &operands[..]),
            (Operation::READ, &[]),
            (Operation::ROUND, &target),
        ] {
            let request = Header { sequence: run.next + ahead, ..run.request(operation) };
            run.expect(&format!("{operation}, {ahead} ahead,"), Status::GAP, request, payload)?;
        }
    }
    let early = Header { sequence: 0, ..run.request(Operation::READ) };
    run.expect("a read with an old number", Status::OK, early, &[])?;
    run.expect_state("after gaps", 0, &state)
}

/// Every request that needs the lease is refused under this id.
fn locked_out(run: &mut ConformanceRun, who: &str, lease: u64) -> Checked {
    let (operands, target) = (run.operands(run.format, 2), run.target().encode());
    for (operation, payload) in [
        (Operation::ACCUMULATE, &operands[..]),
        (Operation::READ, &[]),
        (Operation::ROUND, &target),
        (Operation::CLOSE, &[]),
    ] {
        let request = Header { lease, ..run.request(operation) };
        run.expect(&format!("{who}'s {operation}"), Status::NO_LEASE, request, payload)?;
    }
    Ok(())
}

pub(super) fn rival(run: &mut ConformanceRun) -> Checked {
    let state = claim_with_terms(run)?;
    ensure!(run.describe()?.busy, "hello does not show the lease");
    let open = Header { lease: run.fresh_lease(), ..run.request(Operation::OPEN) };
    run.expect("a rival's open", Status::BUSY, open, &[])?;
    for bit in [0, 31, 32, 63] {
        locked_out(run, "a rival", run.lease ^ 1 << bit)?;
    }
    run.expect_state("after a rival's requests", 0, &state)?;

    run.ask(run.request(Operation::CLOSE), &[])?;
    locked_out(run, "a closed lease", run.lease)?;
    (run.lease, run.next) = (run.fresh_lease(), 0);
    run.expect("an open after a close", Status::OK, run.request(Operation::OPEN), &[]).map(drop)
}

pub(super) fn lapse(run: &mut ConformanceRun) -> Checked {
    let time = run.peer.description.lease_time;
    let plausible = !time.is_zero() && time <= Duration::from_secs(10);
    ensure!(plausible, "it declares a lease time of {time:?}");
    claim_with_terms(run)?;
    let (old, rival) = (run.lease, run.fresh_lease());
    let open = Header { lease: rival, ..run.request(Operation::OPEN) };

    // Two pauses outlast the lease together, so the read between them must have renewed it.
    for _ in 0..2 {
        run.expect("the holder's read", Status::OK, run.request(Operation::READ), &[])?;
        run.pause(time * 11 / 20)?;
        run.expect("a rival's open before the lapse", Status::BUSY, open, &[])?;
    }
    run.pause(time * 11 / 20)?;
    (run.lease, run.next) = (rival, 0);
    run.expect("a rival's open after the lapse", Status::OK, open, &[])?;
    locked_out(run, "the old holder", old)?;
    run.expect_state("the new holder's context", 0, &State::new(run.format, Kind::Sum))
}
