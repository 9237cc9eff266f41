//! Frames that a device must refuse or drop, and be unchanged by.

use std::time::Duration;

use exacta_core::offload::wire::{
    Address, CONTEXTS, FormatSet, HEADER_LEN, Header, MAX_REDUCTIONS, Operation, Status, Target,
};
use exacta_core::{FormatId, Kind, Rounding};

use super::arithmetic::reduce_payload;
use super::conformance_run::{Checked, ConformanceRun, emit};
use super::ensure;
use super::protocol::claim_with_terms;

pub(super) fn malformed(run: &mut ConformanceRun) -> Checked {
    let state = claim_with_terms(run)?;
    let before = run.describe()?.counters.refused;
    let requests = [headers(run), payloads(run), targets(run)].concat();
    for (what, status, header, payload) in &requests {
        run.expect(what, *status, *header, payload)?;
    }
    let counted = run.describe()?.counters.refused.wrapping_sub(before) as usize;
    ensure!(counted >= requests.len(), "it counted {counted} of {} refusals", requests.len());
    run.expect_state("after malformed requests", 0, &state)
}

type Refused = (&'static str, Status, Header, Vec<u8>);

fn undeclared(declared: FormatSet) -> Option<FormatId> {
    FormatSet::ALL.iter().find(|&format| !declared.contains(format))
}

fn headers(run: &mut ConformanceRun) -> Vec<Refused> {
    let add = Header { options: Header::CLEAR, ..run.request(Operation::ACCUMULATE) };
    let lacking = undeclared(run.peer.description.formats).map(|f| add.with_terms(f, Kind::Sum));
    let with = |operation| Header { operation, ..add };
    let defects = [
        ("version 2", Status::VERSION, Header { version: 2, ..add }),
        ("operation 0", Status::OPERATION, with(Operation(0))),
        ("operation 0x44", Status::OPERATION, with(Operation(0x44))),
        ("format 0", Status::FORMAT, Header { format: [0, 0], ..add }),
        ("format 0x41", Status::FORMAT, Header { format: [0x41, 0], ..add }),
        ("65 fraction bits", Status::FORMAT, Header { format: [add.format[0], 65], ..add }),
        (
            "an undeclared format",
            Status::FORMAT,
            lacking.unwrap_or(Header { format: [7, 0], ..add }),
        ),
        ("kind 0", Status::FORMAT, Header { kind: 0, ..add }),
        ("context 16", Status::MALFORMED, Header { context: CONTEXTS as u8, ..add }),
        ("an unknown option", Status::MALFORMED, Header { options: 0x81, ..add }),
        ("the last sequence number", Status::MALFORMED, Header { sequence: u32::MAX, ..add }),
        ("a read that clears", Status::MALFORMED, with(Operation::READ)),
        ("a close that clears", Status::MALFORMED, with(Operation::CLOSE)),
    ];
    defects.map(|(what, status, header)| (what, status, header, Vec::new())).into()
}

fn payloads(run: &mut ConformanceRun) -> Vec<Refused> {
    let (target, one) = (run.target(), run.operands(run.format, 1));
    let batch = |count, terms, values| reduce_payload(target, count, terms, &one.repeat(values));
    let defects = [
        ("half a product", Operation::ACCUMULATE, one.repeat(3)),
        ("a hello with a payload", Operation::HELLO, vec![0]),
        ("a close with a payload", Operation::CLOSE, vec![0]),
        ("a read with a payload", Operation::READ, vec![0; 4]),
        ("a round with no target", Operation::ROUND, Vec::new()),
        ("a reduce with no shape", Operation::REDUCE, target.encode().into()),
        ("a reduce of nothing", Operation::REDUCE, batch(0, 1, 0)),
        ("too many reductions", Operation::REDUCE, batch(MAX_REDUCTIONS + 1, 0, 0)),
        ("a short reduce", Operation::REDUCE, batch(2, 2, 6)),
        ("a long reduce", Operation::REDUCE, batch(2, 2, 10)),
        ("a reduce whose length overflows", Operation::REDUCE, batch(2, 1 << 15, 0)),
    ];
    let dot = |operation| run.request(operation).with_terms(run.format, Kind::Dot);
    defects
        .map(|(what, operation, payload)| (what, Status::MALFORMED, dot(operation), payload))
        .into()
}

fn targets(run: &mut ConformanceRun) -> Vec<Refused> {
    let [code, fraction_bits, ..] = run.target().encode();
    let to = |format, rounding| Target { format, rounding }.encode();
    let lacking = undeclared(run.peer.description.result_formats).map(|f| to(f, Rounding::Nearest));
    let defects = [
        ("rounding 4", [code, fraction_bits, 4, 0]),
        ("rounding 256", [code, fraction_bits, 0, 1]),
        ("rounding a posit up", to(FormatId::Posit32, Rounding::Up)),
        ("an undeclared target", lacking.unwrap_or([7, 0, 0, 0])),
    ];
    let round = run.request(Operation::ROUND);
    defects.map(|(what, target)| (what, Status::TARGET, round, target.into())).into()
}

pub(super) fn damaged(run: &mut ConformanceRun) -> Checked {
    let state = claim_with_terms(run)?;
    let before = run.describe()?.counters.damaged;
    let request = Header { request: run.fresh_id(), ..run.request(Operation::ACCUMULATE) };
    let operands = run.operands(run.format, 32);
    let intact = emit(request, &operands);
    let flip = |at: usize, bits: u8| {
        let mut frame = intact.clone();
        frame[at] ^= bits;
        frame
    };
    let frames = [
        ("a flipped bit in the header", flip(HEADER_LEN - 1, Header::CLEAR)),
        ("a flipped bit in a term", flip(HEADER_LEN, 1)),
        ("a flipped bit in the CRC", flip(intact.len() - 1, 0x80)),
        ("a huge length", flip(17, 0x80)),
        ("no CRC", intact[..intact.len() - 4].into()),
        (
            "a reply's code",
            emit(Header { operation: request.operation.reply(), ..request }, &operands),
        ),
        (
            "a broadcast address",
            emit(Header { destination: Address::BROADCAST, ..request }, &operands),
        ),
    ];
    for (what, frame) in frames {
        run.send(&frame)?;
        let reply =
            run.listen(Duration::from_millis(1), |reply| reply.request == request.request)?;
        ensure!(reply.is_none(), "a frame with {what} got a reply");
        run.expect_state(&format!("after a frame with {what}"), 0, &state)?;
    }
    ensure!(run.describe()?.counters.damaged != before, "damaged frames are not counted");

    // Adapters pad frames with whatever they like.
    let read = run.request(Operation::READ);
    let padded =
        |request| [&emit(Header { request, ..read }, &[])[..HEADER_LEN + 4], &[0xA5; 60]].concat();
    ensure!(
        run.send_until_answered(padded)?.is_some(),
        "a frame with bytes after its CRC got no reply"
    );
    Ok(())
}
