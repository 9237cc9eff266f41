//! What a load accepts and refuses, and what a run may cost.

use exacta_core::offload::wire::Status;
use fastrand::Rng;

use crate::lanes::code::*;
use crate::lanes::unroll::judge;
use crate::lanes::{MAX_COST, MODES, QUEUE, Request, Script, Space, values};

const STILL: [u16; 3] = [0; 3];

/// Loads a program that is just accepted, and then one that is just refused.
#[track_caller]
fn boundary(script: &mut Script, inputs: u32, code: impl Fn(u16) -> Vec<Instruction>) {
    script.accept(Request::load(MODES[0], inputs, &code(0)));
    script.expect(Status::PROGRAM, Request::load(MODES[0], inputs, &code(1)));
}

/// Puts `body` inside repeats, the first outermost.
fn nested(repeats: &[Instruction], body: &[Instruction]) -> Vec<Instruction> {
    [repeats, body, &vec![END; repeats.len()]].concat()
}

/// Each rule for programs.
pub fn program_rules(lanes: u32) -> Script {
    let mut script = Script::new(lanes);
    let (all, product) = (OUTPUT | lanes as u16, add(1, 0, 0, [0, 0]));

    // Each place for a reference has its last address, given here with the instruction around it.
    type Place = (u16, fn(u16) -> Instruction);
    let places: [Place; 13] = [
        (4095, |at| add(1, at, 0, [9, 9])),
        (4095, |at| subtract(1, 0, at, [9, 9])),
        (4095 - 6 * 11, |at| subtract(7, at, INPUT, [11, 1])),
        (4095 - 6 * 11, |at| add(7, 0, at, [1, 11])),
        (5999 - 6 * 11, |at| add(7, 0, INPUT | at, [1, 11])),
        (4095, round),
        (4095, |at| round_total(at, 0)),
        (15, |at| round_total(0, at)),
        (4095, |at| divide(at, 0, 0)),
        (4095, |at| divide(0, at, 0)),
        (4095, |at| divide(0, 0, at)),
        (4095, |at| root(at, 0)),
        (4095, |at| root(0, at)),
    ];
    let repeats = [repeat(2, [1, 0, 3]), repeat(3, [1, 2, 0]), repeat(2, [2, 3, 6])];
    for (last, instruction) in places {
        for (index, reach) in [(0, 0), (X, 5), (Y, 7), (Z, 9)] {
            let body = |past| [instruction(index | (last - reach + past)), round(0)];
            boundary(&mut script, 6000, |past| nested(&repeats, &body(past)));
        }
    }
    // After an end, the registers reach only as far as the repeats that are still open take them.
    for (index, [outer, middle]) in [(X, [1, 3]), (Y, [0, 4]), (Z, [3, 3])] {
        for (ends, reach) in [(1, middle), (2, outer), (3, 0)] {
            boundary(&mut script, 0, |past| {
                let mut code = nested(&repeats, &[]);
                code.insert(3 + ends, round(index | (4095 - reach + past)));
                code
            });
        }
    }
    for register in 0..3 {
        let steps = |step| std::array::from_fn(|n| if n == register { step } else { 0 });
        boundary(&mut script, 0, |past| vec![repeat(2, steps(8191 + past)), END]);
        boundary(&mut script, 0, |past| vec![repeat(8192 + past, steps(1)), END]);
        boundary(&mut script, 0, |past| vec![repeat(1 + past, steps(65_535)), END]);
        boundary(&mut script, 0, |past| {
            nested(&[4000, 4000, 191 + past].map(|step| repeat(2, steps(step))), &[])
        });
    }
    // A narrow product would wrap to 0 at each of these, or to 2 at the last.
    let powers = (13..31).map(|bits| ((1 << (bits / 2)) + 1, 1 << (bits - bits / 2)));
    for (count, step) in powers.chain([(33_026, 65_026)]) {
        for code in [
            [repeat(count, [step, 0, 0]), END],
            [add(count, 0, 0, [step, 0]), round(0)],
            [add(count, 0, INPUT, [0, step]), round(0)],
        ] {
            script.expect(Status::PROGRAM, Request::load(MODES[0], QUEUE, &code));
        }
    }

    let input = |at| vec![add(1, 0, INPUT | at, [0, 0]), round(0)];
    boundary(&mut script, 1, input);
    boundary(&mut script, QUEUE, |past| vec![add(2, 0, INPUT | past, [0, 8191]), round(0)]);
    boundary(&mut script, QUEUE, |past| nested(&[repeat(2, [8191, 0, 0])], &input(X | past)));
    script.expect(Status::PROGRAM, Request::load(MODES[0], 0, &input(0)));
    for inputs in (14..32).map(|bit| 1 << bit | 1).chain([QUEUE + 1, u32::MAX]) {
        script.expect(Status::PROGRAM, Request::load(MODES[0], inputs, &input(0)));
    }

    let results: [fn(u16) -> Instruction; 4] =
        [round, |to| round_total(to, 0), |to| divide(to, 0, 0), |to| root(to, 0)];
    for result in results {
        boundary(&mut script, 0, |past| vec![result(all + past)]);
        boundary(&mut script, 0, |past| vec![result((OUTPUT | 1) - past)]);
        let full = nested(&[repeat(8, STILL), repeat(1024 / lanes as u16, STILL)], &[result(all)]);
        boundary(&mut script, 0, |past| [&full[..], &[result(past * (OUTPUT | 1))]].concat());
    }
    boundary(&mut script, 0, |past| nested(&[repeat(8192 + past, STILL)], &[round(OUTPUT | 1)]));
    for times in [1 << 10, 1 << 11, 1 << 12, 1 << 13, 1 << 14] {
        script.send(Request::load(MODES[0], 0, &nested(&[repeat(times, STILL)], &[round(all)])));
    }

    // Each part is at its limit, and a narrow sum of them would wrap.
    let costliest = nested(&[repeat(32, STILL)], &[add(65_535, 0, 0, [0, 0])]);
    let fullest = nested(&[repeat((QUEUE / lanes) as u16, STILL)], &[round(all)]);
    for (part, parts) in [(&costliest, 4), (&costliest, 8), (&fullest, 4), (&fullest, 8)] {
        let code = [part.repeat(parts), vec![round(0)]].concat();
        script.expect(Status::PROGRAM, Request::load(MODES[0], 0, &code));
    }

    let once = repeat(1, STILL);
    boundary(&mut script, 0, |past| vec![round(0); 1 - usize::from(past)]);
    boundary(&mut script, 0, |past| nested(&vec![once; 3 + usize::from(past)], &[]));
    for code in [
        &[END][..],
        &[once],
        &[END, once],
        &[once, END, END],
        &[once, once, END],
        &[once, once, once, once],
        &[END, END, END, END],
        &[product],
        &[round(0), subtract(1, 0, 0, [0, 0])],
        &[product, divide(0, 0, 0)],
        &[product, root(0, 0)],
        &[repeat(2, STILL), round(0), product, END],
    ] {
        script.expect(Status::PROGRAM, Request::load(MODES[0], 0, code));
        // What the checker had open when it gave up must not count against the next program.
        script.accept(Request::load(MODES[0], 0, &[root(X | 4095, Z | 4095)]));
    }
    script.accept(Request::load(MODES[0], 0, &[product, once, round_total(0, 0), END]));
    script
}

/// Each sort of instruction with each of its 96 bits flipped.
pub fn every_bit_of_every_field(lanes: u32) -> Script {
    let (mut script, one) = (Script::new(lanes), OUTPUT | 1);
    let singles = [
        add(1, 0, 0, [0, 0]),
        subtract(2, 0, INPUT, [0, 0]),
        round(one),
        round_total(0, 0),
        divide(0, 0, 0),
        root(0, 0),
    ];
    let programs = singles.map(|instruction| ([instruction, round(0)], 0));
    for (code, at) in programs.into_iter().chain([(pause(2), 0), (pause(2), 1)]) {
        for bit in 0..96 {
            let mut code = code;
            code[at][bit / 16] ^= 1 << (bit % 16);
            script.send(Request::load(MODES[0], 64, &code));
        }
    }
    script
}

/// The cost of each instruction, of a pass and of a run, at 2^22 and just above.
pub fn costs(lanes: u32) -> Script {
    let mut script = Script::new(lanes);
    let thrice = [repeat(3, STILL), repeat(5, STILL), repeat(7, STILL)];
    for body in [
        vec![add(9, 0, 0, [0, 0])],
        vec![subtract(65_535, 0, 0, [0, 0])],
        vec![add(65_535, 0, INPUT, [0, 0])],
        vec![round_total(0, 0), divide(0, 0, 0), root(0, 0)],
        nested(&thrice, &[subtract(11, 0, INPUT, [0, 0]), round(0)]),
        nested(&thrice, &[]),
    ] {
        // Products of inputs cost 1 each, so they can bring the pass to any cost.
        let padded = |last| {
            let bulk = nested(&[repeat(62, STILL)], &[add(65_000, 0, INPUT, [0, 0])]);
            let rest = judge(lanes, 1, &[&body[..], &bulk, &[round(0)]].concat());
            let rest = MAX_COST - rest.expect("there is room").cost - 6;
            let counts = [rest / 3, rest / 3, rest - rest / 3 * 2 + u32::from(last)];
            let padding = counts.map(|count| add(count as u16, 0, INPUT, [0, 0]));
            [&body[..], &bulk, &padding, &[round(0)]].concat()
        };
        boundary(&mut script, 1, padded);
        script.expect(Status::PROGRAM, Request::run(2, &[0, 0], 0, 0));
        // The status for too few inputs shows that the cost passed, without the time of a run.
        script.expect(Status::RANGE, Request::run(1, &[], 0, 0));
    }
    // A narrow product of the counts would wrap to 0 at each of these.
    for bits in 21..46 {
        let repeats = [0, 1, 2].map(|n| repeat(1 << ((bits + n) / 3), STILL));
        script.expect(Status::PROGRAM, Request::load(MODES[0], 0, &nested(&repeats, &[])));
    }
    for (times, passes) in [(63, 32_768), (32, 63_550), (511, 4096), (65_535, 32), (999, 2097)] {
        script.accept(Request::load(MODES[0], 1, &pause(times)));
        script.expect(Status::RANGE, Request::run(passes, &[], 0, 0));
        for passes in [passes + 1, 32_768.max(passes + 2), 65_535] {
            script.expect(Status::PROGRAM, Request::run(passes, &[], 0, 0));
        }
    }
    // The longest run is accepted, and a new lease spares the wait for it.
    script.accept(Request::load(MODES[0], 0, &pause(63)));
    script.accept(Request::run(32_768, &[], 0, 0));
    script.accept(Request::new_lease());
    script.expect(Status::PROGRAM, Request::run(0, &[], 0, 0));
    script
}

/// A program of 121 instructions, each of which shows in the results, and repeats with high counts.
pub fn longest_program(lanes: u32) -> Script {
    let (mut script, rng) = (Script::new(lanes), &mut Rng::with_seed(121));
    let (mode @ (format, _), all) = (MODES[1], OUTPUT | lanes as u16);
    let words: Vec<_> = (0..20 * lanes).map(|_| values::of_sort(rng, format, 0)).collect();
    script.write(Space::Memory, 0, &words);
    let mut code: Vec<_> = (0..117).map(|n| add(1, n % 20, n / 20, [0, 0])).collect();
    code.extend([repeat(2, [0, 0, 1]), add(1, Z, Z, [0, 0]), round(all), END]);
    script.accept(Request::load(mode, 0, &code));
    script.run(2, &[]);
    // A program that is refused at its last instruction leaves the loaded one whole.
    let spoilt = [&[root(all, 0); 120][..], &[END]].concat();
    script.expect(Status::PROGRAM, Request::load(MODES[2], 3, &spoilt));
    script.run(1, &[]);

    // Only the last time of each repeat reaches the words that are not zero.
    script.write(Space::Memory, 4076 * lanes, &words);
    let far =
        [repeat(2, [2048, 1024, 3]), repeat(2, [1024, 2048, 4000]), repeat(2, [1023, 1020, 90])];
    let body = [add(1, X, Y, [0, 0]), add(2, Z, 0, [1, 4095]), round(all), divide(all, X, Z)];
    script.accept(Request::load(mode, 0, &nested(&far, &body)));
    script.run(1, &[]);
    script
}
