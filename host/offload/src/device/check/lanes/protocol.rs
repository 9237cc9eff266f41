//! The lanes' memories, sequence numbers and queues.

use exacta_core::format::Value;
use exacta_core::offload::wire::{Header, Lanes, Operation, Status};

use super::{ADD, LaneRun, QUEUE, ROUND, ROUND_TOTAL, Request, Space, TOTAL_WORDS, same_words};
use crate::device::check::conformance_run::{Checked, ConformanceRun};

/// Every word keeps what was written to it, until a new lease.
pub(crate) fn memory(run: &mut ConformanceRun, lanes: Lanes) -> Checked {
    let it = &mut LaneRun::claim(run, lanes)?;
    let sizes = [(Space::Memory, lanes.memory), (Space::Totals, lanes.totals * TOTAL_WORDS)];
    let spaces = sizes.map(|(space, each)| {
        (space, (0..each * lanes.count).map(|_| it.run.random.u32(..)).collect::<Vec<_>>())
    });
    // All is written before any is fetched, so that two addresses of one word show.
    spaces.iter().try_for_each(|(space, words)| it.write(*space, 0, words))?;
    it.load(it.target, 0, &[[ROUND, 0, 0, 0, 0, 0]])?;
    for (space, words) in &spaces {
        it.expect_words(|n| format!("address {n} of {space:?}"), (*space, 0), words)?;
    }

    it.run.ask(it.run.request(Operation::CLOSE), &[])?;
    it.run.claim()?;
    for (space, words) in spaces {
        let zeros = vec![0; 2 * lanes.count];
        for at in [words.len() - zeros.len(), words.len() / 3, 0] {
            let what = |n| format!("under a new lease, address {} of {space:?}", at + n);
            it.expect_words(what, (space, at), &zeros)?;
        }
    }
    it.expect("a run under a new lease", Status::PROGRAM, &Request::run(0, &[])).map(drop)
}

/// The encoding of a small integer.
fn integer(it: &LaneRun, significand: usize) -> Checked<u32> {
    let value = Value::Finite { negative: false, significand: significand as u128, exponent: 0 };
    Ok(it.target.format.round(value, it.target.rounding)?.value as u32)
}

/// A write, a load and a run each take effect once, in their turn, and for the holder only.
pub(crate) fn exactly_once(run: &mut ConformanceRun, lanes: Lanes) -> Checked {
    let it = &mut LaneRun::claim(run, lanes)?;
    let [one, two, three] = [integer(it, 1)?, integer(it, 2)?, integer(it, 3)?];
    // Each pass adds its input to a total, so one too many shows in every later output.
    let code = [[ADD, 1, 0, QUEUE, 0, 0], [ROUND_TOTAL, QUEUE | 1, 0, 0, 0, 0]];
    it.write(Space::Memory, 0, &[one])?;
    it.load(it.target, 1, &code)?;
    it.run_passes(1, &[one])?;

    let load = Request::load(it.target, 1, &code);
    let fetch = Request::fetch(Space::Output, 0, 1);
    for request in [Request::write(Space::Memory, 0, &[two]), load, Request::run(1, &[two]), fetch]
    {
        let (header, name) = (it.header(&request), request.operation);
        let old = if name == Operation::FETCH { Status::OK } else { Status::DUPLICATE };
        for (what, status, header) in [
            ("with an old number", old, Header { sequence: header.sequence - 1, ..header }),
            ("ahead of its turn", Status::GAP, Header { sequence: header.sequence + 1, ..header }),
            ("by a rival", Status::NO_LEASE, Header { lease: !header.lease, ..header }),
        ] {
            it.run.expect(&format!("a {name} {what}"), status, header, &request.payload)?;
        }
    }
    it.run.expect("the holder's open", Status::OK, it.run.request(Operation::OPEN), &[])?;

    let what = |n| format!("after repeated requests, output {n}");
    if let Some(payload) = it.apply("a run", &Request::new(Operation::RUN, [1, 2, 0], &[two]))? {
        same_words(what, &payload, &[one, three])?;
    }
    it.expect_words(what, (Space::Output, 0), &[one, three])
}

/// Both queues hold what the device declares and no more, and wrap round.
pub(crate) fn queues(run: &mut ConformanceRun, lanes: Lanes) -> Checked {
    let it = &mut LaneRun::claim(run, lanes)?;
    it.write(Space::Memory, 0, &vec![integer(it, 1)?; lanes.count])?;
    // Each pass gives the last of its three inputs, and two more passes than fit are run.
    let (passes, output) = (lanes.input / 3 + 2, QUEUE | lanes.count);
    it.load(it.target, 3, &[[ADD, 1, 0, QUEUE | 2, 0, 0], [ROUND, output, 0, 0, 0, 0]])?;
    let input = (1..=3 * passes).map(|n| integer(it, n)).collect::<Checked<Vec<_>>>()?;
    it.expect("a run with too few inputs", Status::RANGE, &Request::run(1, &input[..2]))?;
    let (full, rest) = input.split_at(lanes.input);
    it.run_passes(0, full)?;
    it.expect("a run that overflows the inputs", Status::RANGE, &Request::run(1, &rest[..1]))?;
    it.run_passes(2, &[])?;
    it.run_passes(0, rest)?;

    let last = |pass: usize| input[3 * pass + 2];
    let expect_outputs = |it: &mut LaneRun, positions: std::ops::Range<usize>| {
        let expected: Vec<_> = positions.clone().map(|n| last(n / lanes.count)).collect();
        let what = |n| format!("output {}", positions.start + n);
        it.expect_words(what, (Space::Output, positions.start), &expected)
    };
    expect_outputs(it, 0..2 * lanes.count)?;
    it.run_passes(passes - 2, &[])?;
    let end = passes * lanes.count;
    let oldest = end.saturating_sub(lanes.output);
    expect_outputs(it, oldest..oldest + 2 * lanes.count)?;
    expect_outputs(it, end - 4 * lanes.count..end)?;
    for (what, at) in [("a future output", end), ("a lost output", oldest.wrapping_sub(1))] {
        it.expect(
            &format!("a fetch of {what}"),
            Status::RANGE,
            &Request::fetch(Space::Output, at, 1),
        )?;
    }

    it.run_passes(0, &input[..3])?;
    it.load(it.target, 3, &[[ROUND, output, 0, 0, 0, 0]])?;
    it.expect("a run on inputs from before a load", Status::RANGE, &Request::run(1, &[]))?;
    let fetch = Request::fetch(Space::Output, end - 1, 1);
    it.expect("a fetch of an output from before a load", Status::RANGE, &fetch).map(drop)
}
