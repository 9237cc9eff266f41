//! Runs that fill the lanes' accumulators and counters, and outlast a lease.

use std::time::Duration;

use exacta_core::offload::wire::{Operation, Status};
use exacta_fpga::LEASE;
use exacta_tests::lanes::code::*;
use exacta_tests::lanes::values::{largest, nearest, negated};
use exacta_tests::lanes::{MODES, Request, Script, Space};

use crate::lanes::LANES;
use crate::twins::{Twins, emit};

const ALL: u16 = OUTPUT | LANES as u16;

fn hello(twins: &mut Twins) {
    twins.send(emit(&twins.header(Operation::HELLO), &[]));
}

/// More than 2^21 products need the accumulator's top bit. They take 43 ms, or two leases.
#[test]
fn the_fullest_accumulator_keeps_its_lease_while_it_runs() {
    let (mut twins, mode @ (format, _)) = (Twins::new(120), MODES[1]);
    // Posits near 1 have the widest significands. These are all ones, at each scale and sign.
    let widest = |scale: i32| nearest(format, (1 << 28) - 1, scale - 27);
    let signs = |word| [word, negated(format, word)];
    let factors: Vec<_> = (-4..4).map(widest).flat_map(signs).collect();
    let code = [repeat(33, [0; 3]), add(65_535, 0, INPUT, [0, 0]), END, round_total(ALL, 0)];
    twins.open(1);
    twins.ask_lanes(&Request::write(Space::Memory, 0, &factors));
    twins.ask_lanes(&Request::load(mode, 1, &code));
    assert_eq!(twins.ask_lanes(&Request::run(1, &[widest(3)], 0, 0)), Status::OK);

    for _ in 0..2 {
        twins.wait(LEASE * 21 / 20);
        let asked = twins.now();
        hello(&mut twins);
        assert_eq!(twins.open(2), Some(Status::BUSY));
        twins.settle();
        assert!(twins.now() - asked < Duration::from_micros(50), "the replies waited for the run");
    }
    assert_eq!(twins.ask_lanes(&Request::fetch(Space::Output, 0, LANES as u16)), Status::OK);
    twins.ask_lanes(&Request::fetch(Space::Totals, 0, 367));
    twins.ask_lanes(&Request::fetch(Space::Totals, 367, 145));
    twins.finish();
}

#[test]
fn a_lease_lasts_its_time_from_the_end_of_the_last_pass() {
    let (mut twins, millisecond) = (Twins::new(121), Duration::from_millis(1));
    // Each pass takes a millisecond.
    let code = [add(50_000, 0, INPUT, [0, 0]), round(ALL)];
    twins.open(1);
    twins.ask_lanes(&Request::load(MODES[0], 1, &code));
    assert_eq!(twins.ask_lanes(&Request::run(3, &[0; 3], 0, 0)), Status::OK);
    twins.wait(LEASE + millisecond * 5 / 2);
    assert_eq!(twins.open(2), Some(Status::BUSY));
    twins.wait(millisecond);
    hello(&mut twins);
    assert_eq!(twins.open(2), Some(Status::OK));
    twins.finish();
}

/// These passes take 12 ms, and their last output has a position above 2^18.
#[test]
fn the_most_passes_that_a_run_can_have() {
    let (mut twins, passes) = (Twins::new(123), 1 << 15);
    twins.open(1);
    twins.ask_lanes(&Request::load(MODES[1], 0, &[round(ALL)]));
    assert_eq!(twins.ask_lanes(&Request::run(passes, &[], 0, 0)), Status::OK);
    twins.wait(Duration::from_millis(8));
    let last = Request::fetch(Space::Output, u32::from(passes) * LANES - 1, 1);
    assert_eq!(twins.ask_lanes(&last), Status::OK);
    twins.finish();
}

#[test]
fn many_of_the_largest_products_carry_to_the_top_of_a_total() {
    let (mut twins, mut script) = (Twins::new(122), Script::new(LANES));
    for (total, mode @ (format, _)) in (0..3).zip(MODES) {
        let top = largest(format);
        let factors = (0..LANES / 2).map(|n| top - n * n * n).flat_map(|x| [x, negated(format, x)]);
        script.write(Space::Memory, 0, &factors.collect::<Vec<_>>());
        // One of the repeats has a count that needs all 16 bits.
        let [times, count] = if total == 0 { [32_769, 1] } else { [1, 20_000] };
        let code =
            [repeat(times, [0; 3]), add(count, 0, INPUT, [0, 0]), END, round_total(ALL, total)];
        script.accept(Request::load(mode, 1, &code));
        script.run(1, &[top]);
    }
    script.fetch(Space::Totals, 0, 3 * 32 * LANES);
    twins.open(1);
    twins.play(&script);
    twins.finish();
}
