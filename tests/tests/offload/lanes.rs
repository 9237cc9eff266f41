//! The software device's lanes against the interpreter of `docs/reference/programs.md`.

use std::collections::HashSet;
use std::time::Duration;

use exacta_core::FormatId;
use exacta_core::offload::wire::{Frame, Header, MAX_FRAME_LEN, Operation, Status};
use exacta_core::offload::{Device, DeviceConfig, memory_words};
use exacta_tests::lanes::{Interpreter, Script, edges, hard_cases, random};

use crate::bench::{DEVICE, HOST, emit};

/// Compares every reply, and returns the statuses that each operation got.
fn compare(script: &Script) -> HashSet<(Operation, Status)> {
    let memory = vec![0; memory_words(script.lanes() as usize)];
    let mut device = Device::with_memory(DeviceConfig::new(DEVICE), memory);
    let mut ask = |header, payload: &[u8]| {
        let mut buffer = [0; MAX_FRAME_LEN];
        let reply = device.handle(Duration::ZERO, &emit(header, payload), &mut buffer).unwrap();
        let Frame { header, payload } = Frame::parse(reply).unwrap();
        let words = payload.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap()));
        (header.status, header.sequence, words.collect::<Vec<_>>())
    };
    let mut open = Header::new(HOST, DEVICE, Operation::OPEN);
    ask(open, &[]);

    let (mut interpreter, mut outcomes) = (Interpreter::new(script.lanes()), HashSet::new());
    let (mut sequence, mut loaded) = (0, None);
    for (n, request) in script.requests.iter().enumerate() {
        if request.operation == Operation::OPEN {
            ask(Header { operation: Operation::CLOSE, ..open }, &[]);
            open.lease += 1;
        }
        let found = ask(request.header(Header { sequence, ..open }), &request.payload);
        let expected = interpreter.answer(request);
        let word = found.2.iter().zip(&expected.2).take_while(|(a, b)| a == b).count();
        assert!(
            found == expected,
            "request {n} differs from word {word}\n{request:x?}\nafter {loaded:x?}\n\
             device      {found:x?}\ninterpreter {expected:x?}"
        );
        sequence = found.1;
        outcomes.insert((request.operation, found.0));
        if (request.operation, found.0) == (Operation::LOAD, Status::OK) {
            loaded = Some(request);
        }
    }
    outcomes
}

#[test]
fn random_programs_and_requests() {
    let scripts = [(1, 600), (2, 200), (4, 100), (8, 30), (16, 30)];
    let outcomes: HashSet<_> = (scripts.into_iter())
        .flat_map(|(lanes, episodes)| compare(&random::script(lanes, lanes.into(), episodes)))
        .collect();
    for (operation, statuses) in [
        (Operation::WRITE, &[0, 1, 2, 8, 12][..]),
        (Operation::FETCH, &[0, 2, 8, 12]),
        (Operation::LOAD, &[0, 1, 2, 7, 8, 9, 11]),
        (Operation::RUN, &[0, 1, 2, 8, 11, 12]),
    ] {
        for &status in statuses {
            assert!(outcomes.contains(&(operation, Status(status))), "{operation}, {status}");
        }
    }
}

#[test]
fn random_programs_at_their_limits() {
    compare(&random::limits(16, 1, 1500));
}

#[test]
fn each_rule_for_programs() {
    for lanes in [1, 4, 16] {
        compare(&edges::program_rules(lanes));
        compare(&edges::every_bit_of_every_field(lanes));
        compare(&edges::longest_program(lanes));
    }
    compare(&edges::costs(1));
}

#[test]
fn addresses_headers_and_totals() {
    for lanes in [1, 4, 16] {
        compare(&edges::addresses(lanes));
        compare(&edges::headers(lanes));
        compare(&edges::totals(lanes));
    }
}

#[test]
fn the_queues_fill_and_wrap() {
    compare(&edges::input_queue(2));
    compare(&edges::output_queue(16));
}

#[test]
fn hard_cases_in_f32() {
    compare(&hard_cases::script(16, FormatId::F32, 2000));
}

#[test]
fn hard_cases_in_posit32() {
    compare(&hard_cases::script(16, FormatId::Posit32, 4000));
}

#[test]
fn hard_cases_in_bposit32() {
    compare(&hard_cases::script(16, FormatId::BPosit32, 4000));
}

#[test]
fn each_instruction_sees_the_results_before_it() {
    compare(&edges::dependences(4));
}
