//! A reset or a new lease leaves zeros and no program, whatever the lanes were doing.

use std::time::Duration;

use exacta_core::offload::wire::Status;
use exacta_tests::lanes::code::*;
use exacta_tests::lanes::values::of_sort;
use exacta_tests::lanes::{MEMORY, MODES, Request, Script, Space, TOTAL_WORDS, TOTALS, pick};
use fastrand::Rng;

use crate::lanes::LANES;
use crate::twins::Twins;

const ALL: u16 = OUTPUT | LANES as u16;

/// Looks for anything that the last lease left, and then starts passes that keep every part busy.
fn inspect_and_start(rng: &mut Rng) -> Script {
    let (mut script, mode) = (Script::new(LANES), pick(rng, &MODES));
    script.expect(Status::PROGRAM, Request::run(0, &[], 0, 0));
    script.expect(Status::RANGE, Request::fetch(Space::Output, 0, 1));
    script.fetch(Space::Memory, 0, 4 * LANES);
    script.fetch(Space::Totals, 0, 2 * TOTAL_WORDS);

    let words: Vec<_> = (0..3 * LANES).map(|_| of_sort(rng, mode.0, 0)).collect();
    script.write(Space::Memory, LANES, &words);
    let code = [
        // These show a product, a carry or an index that is left over.
        round_total(ALL, 0),
        root(ALL, X | 1),
        repeat(2, [1, 1, 1]),
        subtract(rng.u16(1..30), Y | 1, INPUT, [0, 0]),
        round_total(0, 0),
        subtract(3, 1, Z | 2, [1, 0]),
        round(0),
        add(2, 1, 2, [1, 1]),
        divide(0, X | 2, 1),
        END,
        round(OUTPUT | 3),
    ];
    script.accept(Request::load(mode, 1, &code));
    script.run(1, &words[..1]);
    script.accept(Request::run(8, &words[..20], 0, 0));
    script.accept(Request::run(8, &[], 0, 0));
    script
}

#[test]
fn a_new_lease_in_the_middle_of_a_run() {
    let (mut twins, mut rng) = (Twins::new(130), Rng::with_seed(130));
    twins.open(1);
    for _ in 0..100 {
        twins.play(&inspect_and_start(&mut rng));
        twins.wait(Duration::from_nanos(rng.u64(..20_000)));
        twins.ask_lanes(&Request::new_lease());
    }
    twins.finish();
}

#[test]
fn a_reset_in_the_middle_of_a_load_or_a_run() {
    let (mut twins, mut rng) = (Twins::new(131), Rng::with_seed(131));
    for lease in 0..100 {
        twins.open(lease);
        twins.play(&inspect_and_start(&mut rng));
        twins.settle();
        // This load arrives in 124 µs, is judged in 30 µs, and is stored in as many.
        let delays = if lease % 2 == 0 {
            twins.ask_lanes(&Request::load(MODES[0], 0, &[round(ALL); 121]));
            115_000..190_000
        } else {
            0..20_000
        };
        twins.reset_after(Duration::from_nanos(rng.u64(delays)));
    }
    twins.finish();
}

#[test]
fn a_new_lease_zeroes_every_word() {
    let (mut twins, mut script) = (Twins::new(132), Script::new(LANES));
    let (words, totals) = (MEMORY as u16, TOTALS * TOTAL_WORDS * LANES);
    // A program fills the memories, and another sums their squares, far sooner than the link could.
    script.write(Space::Memory, 0, &[1f32.to_bits(); LANES as usize]);
    script.accept(Request::load(MODES[0], 0, &[repeat(words, [1, 0, 0]), root(X, 0), END]));
    script.run(1, &[]);
    script.write(Space::Totals, 0, &vec![u32::MAX; totals as usize]);
    for _ in 0..2 {
        script.accept(Request::load(MODES[0], 0, &[add(words, 0, 0, [1, 1]), round(ALL)]));
        script.run(1, &[]);
        script.accept(Request::new_lease());
    }
    script.fetch(Space::Totals, 0, totals);
    twins.open(1);
    twins.play(&script);
    twins.finish();
}

#[test]
fn a_write_waits_until_the_lanes_are_cleared() {
    let (mut twins, mut script) = (Twins::new(133), Script::new(LANES));
    // It follows the lease at once, and the clearing takes 82 µs.
    script.write(Space::Memory, MEMORY * LANES - 1, &[7]);
    script.fetch(Space::Memory, MEMORY * LANES - 2, 2);
    twins.open(1);
    twins.play(&script);
    twins.finish();
}
