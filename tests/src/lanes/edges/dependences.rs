//! Instructions that need a result which may still be on its way.

use fastrand::Rng;

use crate::lanes::code::*;
use crate::lanes::{MODES, Request, Script, Space, values};

/// The instructions that give a result, from the words 0 to 2.
const PRODUCERS: [fn(u16) -> Vec<Instruction>; 4] = [
    |to| vec![add(1, 0, 1, [0, 0]), round(to)],
    |to| vec![add(1, 1, 2, [0, 0]), round_total(to, 3)],
    |to| vec![divide(to, 0, 2)],
    |to| vec![root(to, 1)],
];

/// Each way to use a result that was stored at an address, ending with an output.
const CONSUMERS: [fn(u16, u16) -> Vec<Instruction>; 9] = [
    |at, to| vec![add(1, at, INPUT, [0, 0]), round(to)],
    |at, to| vec![subtract(1, 0, at, [0, 0]), round(to)],
    |at, to| vec![add(2, 0, 1, [at, 0]), round_total(to, 3)],
    |at, to| vec![add(2, 0, 1, [0, at - 1]), round(to)],
    |at, to| vec![divide(to, at, 0)],
    |at, to| vec![divide(to, 0, at)],
    |at, to| vec![root(to, at)],
    // The later of two results for one address must be the one that stays.
    |at, to| vec![root(at, 2), root(to, at)],
    |at, to| vec![add(1, 2, 2, [0, 0]), round(at), root(to, at)],
];

/// Each producer before each consumer: at once, after a few products, and after other results.
pub fn dependences(lanes: u32) -> Script {
    let (mut script, rng) = (Script::new(lanes), &mut Rng::with_seed(4));
    let mut fresh = (8..4096).step_by(5);
    for (variant, mode) in MODES.into_iter().chain(MODES).take(9).enumerate() {
        let words: Vec<_> = (0..3 * lanes).map(|_| values::of_sort(rng, mode.0, 0)).collect();
        script.write(Space::Memory, 0, &words);
        for producer in PRODUCERS {
            let mut code = Vec::new();
            for consumer in CONSUMERS {
                // The word is still zero, so a read that comes too soon shows.
                let at = fresh.next().expect("the memory has room");
                code.extend(producer(at));
                match variant as u16 {
                    0 => {}
                    1 => code.push(add(1, 2, INPUT, [0, 0])),
                    2 | 3 => code.push(add(rng.u16(2..64), 2, INPUT, [0, 0])),
                    4 => code.extend(producer(OUTPUT | 1)),
                    // Up to five more results fill any queue of them.
                    others => code
                        .extend([&[repeat(others - 3, [0; 3])], &producer(4)[..], &[END]].concat()),
                }
                code.extend(consumer(at, OUTPUT | lanes as u16));
            }
            code.push(round(OUTPUT | 1));
            script.accept(Request::load(mode, 1, &code));
            script.run(1, &words[..1]);
        }
    }

    // Each pass needs the result of the last instruction of the pass before it.
    for producer in [divide(0, 1, 0), root(0, 0)] {
        let code = [add(1, 0, 1, [0, 0]), round_total(OUTPUT | lanes as u16, 3), producer];
        script.accept(Request::load(MODES[2], 0, &code));
        script.run(3, &[]);
    }
    // No result is on its way when the first run ends, and the write must still wait for the second.
    let copy = [add(1, 0, INPUT, [0, 0]), round(OUTPUT | 1)];
    let one = values::nearest(MODES[0].0, 1, 0);
    script.accept(Request::load(MODES[0], 1, &[&pause(200)[..], &copy, &pause(4000)].concat()));
    script.write(Space::Memory, 0, &[one]);
    script.accept(Request::run(1, &[one], 0, 0));
    script.accept(Request::run(1, &[one], 0, 0));
    script.write(Space::Memory, 0, &[0]);
    script.fetch(Space::Output, 0, 2);
    // Roundings follow one another as closely as they can, into one total.
    for mode in &MODES[..3] {
        let code = [
            add(1, 0, INPUT, [0, 0]),
            round_total(OUTPUT | lanes as u16, 7),
            round_total(5, 7),
            round(6),
        ];
        script.accept(Request::load(*mode, 1, &code));
        script.run(4, &[(); 4].map(|()| values::of_sort(rng, mode.0, 2)));
        script.fetch(Space::Memory, 5 * lanes, 2 * lanes);
    }
    script
}
