//! Writes and fetches, the checks on headers, and totals with any contents.

use exacta_core::offload::wire::{Operation, Status};
use fastrand::Rng;

use crate::lanes::code::*;
use crate::lanes::{
    MAX_SENT, MEMORY, MODES, Request, Script, Space, TOTAL_WORDS, TOTALS, total_layout, values,
};

/// Each bit of an address, and the ends of both spaces.
pub fn addresses(lanes: u32) -> Script {
    let (mut script, rng) = (Script::new(lanes), &mut Rng::with_seed(4096));
    let spaces = [(Space::Memory, MEMORY * lanes), (Space::Totals, TOTALS * TOTAL_WORDS * lanes)];
    let mut words = |count| -> Vec<u32> { (0..count).map(|_| rng.u32(..)).collect() };
    let mut written = Vec::new();
    for (space, size) in spaces {
        let places = (0..size.ilog2()).map(|bit| ((1 << bit) - 1, 2));
        let longest = (size - MAX_SENT as u32, MAX_SENT as u32);
        for (address, count) in places.chain([longest, (size - 1, 1), (size, 0), (5, 0)]) {
            script.accept(Request::write(space, address, &words(count)));
            written.push((space, address, count));
        }
        let past = [(size, 1), (size - 1, 2), (size + 1, 0), (u32::MAX, 1), (u32::MAX, 2)];
        for (address, count) in (size.ilog2()..32).map(|bit| (1 << bit, 1)).chain(past) {
            script.expect(Status::RANGE, Request::write(space, address, &words(count)));
            script.expect(Status::RANGE, Request::fetch(space, address, count as u16));
        }
        script.accept(Request::fetch(space, size - 367, 367));
        script.expect(Status::RANGE, Request::fetch(space, size - 366, 367));
        script.expect(Status::MALFORMED, Request::fetch(space, 0, 368));
    }
    // The words are all there after a load, and all gone under a new lease.
    for request in [Request::load(MODES[0], 0, &[round(0)]), Request::new_lease()] {
        script.accept(request);
        for &(space, address, count) in written.iter().rev() {
            script.accept(Request::fetch(space, address, count as u16));
        }
    }
    script
}

/// Formats, roundings, options, lengths and sequence numbers, alone and in pairs.
pub fn headers(lanes: u32) -> Script {
    let mut script = Script::new(lanes);
    script.expect(Status::PROGRAM, Request::run(0, &[], 0, 0));
    script.expect(Status::PROGRAM, Request::run(0, &[1], 0, 1));
    let load = Request::load(MODES[0], 0, &[round(OUTPUT | 1)]);
    for code in (0..=16).chain([0x22, 0x45, 0x86]) {
        for rounding in [0, 1, 3, 4] {
            let mut request = Request { format: [code, 0], ..load.clone() };
            request.payload[0] = rounding;
            script.send(request);
        }
    }

    let mistakes: [fn(&mut Request); 10] = [
        |it| it.format = [2, 1],
        |it| it.options = 1,
        |it| it.ahead = None,
        |it| it.ahead = Some(1),
        |it| it.ahead = Some(-1),
        |it| it.payload[0] = 2,
        |it| it.payload[0] = 4,
        |it| it.payload[7] = 1,
        |it| it.payload.push(0),
        |it| it.payload.extend([0; 4]),
    ];
    let write = Request::write(Space::Memory, 0, &[7]);
    for sound in [write, Request::fetch(Space::Memory, 0, 1), load, Request::run(1, &[], 0, 1)] {
        let mut send = |change: &dyn Fn(&mut Request)| {
            let mut request = sound.clone();
            change(&mut request);
            script.send(request);
        };
        for (n, first) in mistakes.iter().enumerate() {
            send(first);
            mistakes[..n]
                .iter()
                .for_each(|second| send(&|it| [first, second].iter().for_each(|f| f(it))));
        }
        (0..sound.payload.len()).for_each(|len| send(&|it| it.payload.truncate(len)));
        (1..8).for_each(|bit| send(&|it| it.options = 1 << bit));
        // A run's first number is its passes, and many of those would take long.
        let first = if sound.operation == Operation::RUN { 16 } else { 0 };
        (first..32).for_each(|bit| send(&|it| it.payload[bit / 8] ^= 1 << (bit % 8)));
    }
    script
}

/// Totals with every set of flags and awkward integers, rounded as they are and after a product.
pub fn totals(lanes: u32) -> Script {
    let (mut script, rng) = (Script::new(lanes), &mut Rng::with_seed(32));
    let (all, rows) = (OUTPUT | lanes as u16, 64_u32.div_ceil(lanes).min(TOTALS));
    let first = TOTALS - rows;
    let each = |body: &[Instruction]| [&[repeat(rows as u16, [0, 1, 0])], body, &[END]].concat();
    let result = round_total(all, Y | first as u16);
    for (format, _) in &MODES[..3] {
        let len = total_layout(*format).0;
        let total = |n: u32| {
            let mut words = values::total(rng, *format);
            // The first few have each set of flags, those of the zeros with a zero integer.
            if n < 12 {
                words[len] = words[len] & !31 | if n < 4 { n << 3 } else { n - 4 };
                words[..len].iter_mut().filter(|_| n < 4).for_each(|word| *word = 0);
            }
            words
        };
        let words: Vec<_> = (0..rows * lanes).flat_map(total).collect();
        script.write(Space::Totals, first * lanes * TOTAL_WORDS, &words);
        for mode in MODES.into_iter().filter(|mode| mode.0 == *format) {
            script.accept(Request::load(mode, 0, &each(&[result])));
            script.run(1, &[]);
        }
        let factors: Vec<_> =
            (0..(rows + 1) * lanes).map(|_| values::of_sort(rng, *format, 3)).collect();
        script.write(Space::Memory, 0, &factors);
        script.accept(Request::load((*format, 0), 0, &each(&[add(1, Y, Y | 1, [0, 0]), result])));
        script.run(2, &[]);
        script.fetch(Space::Totals, first * lanes * TOTAL_WORDS, words.len() as u32);
    }
    script
}
