//! The lanes' programs and requests, which `tests/offload/lanes.rs` also puts to the interpreter.
//! Twelve requests are in flight, so writes, runs and fetches overlap.

use exacta_core::FormatId;
use exacta_core::offload::wire::{Operation, Status};
use exacta_tests::lanes::{Request, Script, edges, hard_cases, random};
use fastrand::Rng;

use crate::operands::{layouts, pick, targets};
use crate::twins::{Twins, emit};

pub const LANES: u32 = 16;

impl Twins {
    /// Sends a request to both devices' lanes, and returns the software's status.
    pub fn ask_lanes(&mut self, request: &Request) -> Status {
        if request.operation == Operation::OPEN {
            self.send(emit(&self.header(Operation::CLOSE), &[]));
            return self.open(self.lease + 1).unwrap();
        }
        let header = request.header(self.header(request.operation));
        self.send(emit(&header, &request.payload)).unwrap()
    }

    pub fn play(&mut self, script: &Script) {
        for request in &script.requests {
            self.ask_lanes(request);
        }
    }
}

fn compare(seed: u64, script: Script) {
    let mut twins = Twins::new(seed);
    twins.open(1);
    twins.play(&script);
    twins.finish();
}

#[test]
fn random_programs_and_requests() {
    compare(100, random::script(LANES, 100, 240));
}

#[test]
fn streams_go_on_between_the_lanes_requests() {
    let (mut twins, mut rng) = (Twins::new(101), Rng::with_seed(101));
    let (layout, targets) = (layouts()[3], targets());
    twins.open(1);
    for request in &random::script(LANES, 101, 12).requests {
        twins.ask_lanes(request);
        match rng.u8(..8) {
            0 => twins.accumulate(0, layout, false, &layout.finite_terms(&mut rng, 3)),
            1 => twins.round(0, layout, pick(&mut rng, &targets)),
            _ => {}
        }
    }
    twins.finish();
}

#[test]
fn random_programs_at_their_limits() {
    compare(102, random::limits(LANES, 102, 400));
}

#[test]
fn each_rule_for_programs() {
    compare(103, edges::program_rules(LANES));
    compare(104, edges::every_bit_of_every_field(LANES));
    compare(105, edges::costs(LANES));
    compare(106, edges::longest_program(LANES));
}

#[test]
fn addresses_headers_and_totals() {
    compare(107, edges::addresses(LANES));
    compare(108, edges::headers(LANES));
    compare(109, edges::totals(LANES));
}

#[test]
fn the_queues_fill_and_wrap() {
    compare(110, edges::input_queue(LANES));
    compare(111, edges::output_queue(LANES));
}

#[test]
fn each_instruction_sees_the_results_before_it() {
    compare(112, edges::dependences(LANES));
}

#[test]
fn hard_cases_in_each_format() {
    for (seed, format) in (113..).zip([FormatId::F32, FormatId::Posit32, FormatId::BPosit32]) {
        compare(seed, hard_cases::script(LANES, format, 3000));
    }
}
