//! The two queues: full, empty, and wrapping round while passes run.

use exacta_core::offload::wire::Status;
use fastrand::Rng;

use crate::lanes::code::*;
use crate::lanes::values::{nearest, of_sort};
use crate::lanes::{MAX_SENT, MODES, QUEUE, Request, Script, Space};

/// The input queue's limits, and words that arrive while a pass still needs their places.
pub fn input_queue(lanes: u32) -> Script {
    let (mut script, rng) = (Script::new(lanes), &mut Rng::with_seed(8192));
    let (mode @ (format, _), one) = (MODES[0], OUTPUT | 1);
    // The sums of these small integers are exact, so a single wrong input shows.
    let mut input = |len: u32| -> Vec<u32> {
        (0..len).map(|_| nearest(format, rng.u128(1..2000), 0)).collect()
    };
    script.write(Space::Memory, 0, &[nearest(format, 1, 0)]);
    let sum = |count| [add(count, 0, INPUT, [0, 1]), round(one)];

    // The pause outlasts a short frame, and the pass reads its inputs only after it.
    script.accept(Request::load(mode, 37, &[pause(1500), sum(37)].concat()));
    script.expect(Status::RANGE, Request::run(1, &input(36), 0, 0));
    script.run(1, &input(37));
    script.expect(Status::RANGE, Request::run(1, &[], 0, 0));
    script.queue(&input(QUEUE - 5));
    script.expect(Status::RANGE, Request::run(0, &input(6), 0, 0));
    script.queue(&input(5));
    script.expect(Status::RANGE, Request::run(1, &input(1), 0, 0));
    for (passes, words) in [(1, 1), (1, 73), (2, 37), (1, 38), (1, 36), (3, 148)] {
        script.accept(Request::run(passes, &[], 0, 0));
        script.queue(&input(words));
    }
    script.expect(Status::RANGE, Request::run(0, &input(1), 0, 0));
    script.fetch(Space::Output, 0, 10);

    // The load empties the queue. The second of these passes straddles the end of the ring.
    let strided = [add(40, 0, INPUT | 5, [0, 105]), round(one)];
    script.accept(Request::load(mode, 4200, &[sum(4200), strided].concat()));
    script.expect(Status::RANGE, Request::run(1, &[], 0, 0));
    for _ in 0..2 {
        script.queue(&input(4200 - MAX_SENT as u32));
        // A refused run queues nothing.
        script.expect(Status::RANGE, Request::run(1, &input(MAX_SENT as u32), 9, 1));
        script.run(1, &input(MAX_SENT as u32));
    }
    // A narrow product of passes and inputs would wrap to 0.
    script.accept(Request::load(mode, QUEUE, &pause(1)));
    (0..16).for_each(|bit| script.expect(Status::RANGE, Request::run(1 << bit, &[], 0, 0)));

    // One pass takes the whole queue, through an index register that reaches its last value.
    let ends = [repeat(2, [0, 8191, 0]), add(1, 0, INPUT | Y, [0, 0]), round(one), END];
    script.accept(Request::load(mode, QUEUE, &[&ends[..], &sum(8192)].concat()));
    script.queue(&input(QUEUE - 1));
    script.expect(Status::RANGE, Request::run(1, &[], 0, 0));
    script.run(1, &input(1));

    // Many runs wait behind one another, and each has its own number of passes.
    script.accept(Request::load(mode, 2, &[pause(700), sum(2)].concat()));
    for passes in [3, 1, 2, 0, 1, 4, 1] {
        script.accept(Request::run(passes, &input(2 * u32::from(passes)), 0, 0));
    }
    script.fetch(Space::Output, 0, 12);
    // A load waits for the passes of the program before it.
    script.accept(Request::load(mode, 1, &[&pause(1500)[..], &[sum(1)[0], round(1)]].concat()));
    script.accept(Request::run(1, &[of_sort(&mut Rng::with_seed(1), format, 0)], 0, 0));
    script.accept(Request::load(MODES[1], 0, &[root(one, 1)]));
    script.fetch(Space::Memory, lanes, 1);
    script
}

/// The oldest and newest outputs that can be fetched, before and after the ring wraps.
pub fn output_queue(lanes: u32) -> Script {
    let (mut script, mode @ (format, _)) = (Script::new(lanes), MODES[2]);
    let fetch = |position, count| Request::fetch(Space::Output, position, count);
    script.accept(fetch(77, 0));
    script.expect(Status::RANGE, fetch(0, 1));

    // Each lane counts up by a step of its own, so that no two outputs near each other are equal.
    let steps = (0..lanes).map(|lane| nearest(format, (1000 + lane).into(), 0));
    script.write(Space::Memory, 0, &steps.collect::<Vec<_>>());
    let each = (lanes - 1).max(1);
    let code = [add(1, 0, 0, [0, 0]), round_total(OUTPUT | each as u16, 0)];
    script.accept(Request::load(mode, 0, &code));
    script.expect(Status::RANGE, Request::run(1, &[], 0, each as u16 + 1));
    script.expect(Status::RANGE, Request::run(1, &[], u32::MAX, 1));
    script.run(1, &[]);
    for (position, count) in [(each, 1), (u32::MAX, 2), (each.wrapping_sub(QUEUE), 1)] {
        script.expect(Status::RANGE, fetch(position, count));
    }
    (13..32).for_each(|bit| script.expect(Status::RANGE, fetch(1 << bit, 1)));

    // The first run fills the ring, and the second overwrites its own first outputs.
    let mut end = each;
    for passes in [QUEUE / each, QUEUE / each + 9, 1, 2] {
        end += passes * each;
        let oldest = end - QUEUE;
        script.expect(Status::RANGE, Request::run(passes as u16, &[], oldest - 1, 2));
        script.expect(Status::RANGE, Request::run(passes as u16, &[], end - 1, 2));
        script.accept(Request::run(passes as u16, &[], oldest, 40));
        script.expect(Status::RANGE, fetch(oldest - 1, 1));
        script.expect(Status::RANGE, fetch(end, 1));
        script.accept(fetch(end - 1, 1));
        script.accept(fetch(end / QUEUE * QUEUE - 20, 21));
    }
    // The next run must not overwrite outputs before their reply has them.
    script.accept(fetch(end - QUEUE, 367));
    script.accept(Request::run(30, &[], 0, 0));
    script.accept(Request::run(0, &[], end - 367, 367));
    script.expect(Status::MALFORMED, Request::run(0, &[], end - 368, 368));
    script.expect(Status::MALFORMED, fetch(end - 368, 368));

    script.accept(Request::load(mode, 0, &code));
    script.expect(Status::RANGE, fetch(end - 1, 1));
    script.expect(Status::RANGE, fetch(0, 1));
    script.run(2, &[]);
    script
}
