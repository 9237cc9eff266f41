//! The lanes' products, totals, quotients and roots against the CPU's.

use exacta_core::format::{Floating, Value};
use exacta_core::offload::wire::{Lanes, Target};
use exacta_core::{Format, FormatId, Kind, Rounding, State};

use super::{ADD, DIVIDE, END, Instruction, LaneRun, QUEUE, REPEAT, ROOT, ROUND, ROUND_TOTAL};
use super::{SUBTRACT, Space, TOTAL_WORDS, X, Y, Z};
use crate::device::check::cases::{self, negate, pack};
use crate::device::check::conformance_run::{Checked, ConformanceRun};

/// Where a state's encoding has its flags and its integer.
const STATE_FLAGS: usize = 7;
const STATE_INTEGER: usize = 16;

fn dot(format: FormatId, factors: &[u64]) -> Checked<State> {
    let mut state = State::new(format, Kind::Dot);
    state.add_le_bytes(&pack(format, factors))?;
    Ok(state)
}

fn rounded(state: &State, rounding: Rounding) -> Checked<u32> {
    Ok(state.round_to(state.format(), rounding)?.value as u32)
}

fn words(encodings: &[u64]) -> Vec<u32> {
    encodings.iter().map(|&raw| raw as u32).collect()
}

/// Values near 1, so that no term hides another.
fn moderate(run: &mut ConformanceRun, format: FormatId, count: usize) -> Vec<u64> {
    let [low, high] = [-2, 2].map(|exponent| cases::power_of_two(format, exponent));
    (0..count).map(|_| run.random.u64(low..high)).collect()
}

fn pairs(values: &[u64]) -> impl Iterator<Item = Vec<u64>> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| vec![a, b]))
}

/// Deals cases of one length to the lanes, and runs `body` on each in every rounding. The body finds
/// its case at X, and gives one output from every lane.
fn each_case(
    it: &mut LaneRun,
    (name, format): (&str, FormatId),
    cases: &[Vec<u64>],
    body: &[Instruction],
    expected: impl Fn(&[u64], Rounding) -> Checked<u32>,
) -> Checked {
    let (Lanes { count: lanes, memory, output, .. }, width) = (it.lanes, cases[0].len());
    for cases in cases.chunks((memory / width).min(output / lanes).max(1) * lanes) {
        let rows = cases.len().div_ceil(lanes);
        let case = |n: usize| &cases[n % cases.len()];
        let word = |n: usize| case(n / lanes / width * lanes + n % lanes)[n / lanes % width] as u32;
        it.write(Space::Memory, 0, &(0..rows * lanes * width).map(word).collect::<Vec<_>>())?;
        let code = [&[[REPEAT, rows, width, 0, 0, 0]], body, &[END]].concat();
        for rounding in cases::roundings(format) {
            it.load(Target { format, rounding }, 0, &code)?;
            it.run_passes(1, &[])?;
            let results = (0..rows * lanes).map(|n| expected(case(n), rounding));
            let what = |n| {
                format!(
                    "in lane {}, the {name} of {:x?}, rounded {rounding:?},",
                    n % lanes,
                    case(n)
                )
            };
            it.expect_words(what, (Space::Output, 0), &results.collect::<Checked<Vec<_>>>()?)?;
        }
    }
    Ok(())
}

/// Dot products at ties and of specials, and one through inputs, strides and nested repeats.
pub(crate) fn products(run: &mut ConformanceRun, lanes: Lanes, format: FormatId) -> Checked {
    let it = &mut LaneRun::claim(run, lanes)?;
    let round = [ROUND, QUEUE | lanes.count, 0, 0, 0, 0];
    let mut sums = cases::ties(&mut it.run.random, format, format);
    sums.extend((0..2 * lanes.count).map(|_| cases::finite(&mut it.run.random, format, 8)));
    let expected = |case: &[u64], rounding| rounded(&dot(format, case)?, rounding);
    each_case(it, ("dot product", format), &sums, &[[ADD, 4, X, X | 1, 2, 2], round], expected)?;

    let specials: Vec<_> = pairs(&cases::specials(format)).collect();
    let negated = |case: &[u64], rounding| expected(&[negate(format, case[0]), case[1]], rounding);
    let body = [[SUBTRACT, 1, X, X | 1, 0, 0], round];
    each_case(it, ("negated product", format), &specials, &body, negated)?;

    let (memory, input) =
        (moderate(it.run, format, 12 * lanes.count), moderate(it.run, format, 20));
    it.write(Space::Memory, 0, &words(&memory))?;
    let code = [
        [REPEAT, 2, 5, 0, 1, 0],
        [REPEAT, 3, 0, 2, 0, 0],
        [ADD, 3, X | 2, QUEUE | Y | 1, 2, 1],
        END,
        [ROUND, Z | 12, 0, 0, 0, 0],
        END,
    ];
    it.load(Target { format, rounding: Rounding::Nearest }, 10, &code)?;
    it.run_passes(2, &words(&input))?;
    let result = |n: usize| {
        let (x, lane) = (n / lanes.count * 5, n % lanes.count);
        let term =
            |y: usize, k: usize| [memory[(x + 2 + 2 * k) * lanes.count + lane], input[11 + y + k]];
        let factors: Vec<_> = (0..9).flat_map(|n| term(n / 3 * 2, n % 3)).collect();
        expected(&factors, Rounding::Nearest)
    };
    let results = (0..2 * lanes.count).map(result).collect::<Checked<Vec<_>>>()?;
    let what = |n| format!("in lane {}, a product with inputs", n % lanes.count);
    it.expect_words(what, (Space::Memory, 12 * lanes.count), &results)
}

/// A total's words, of which those that no instruction touches are all ones.
fn total_words(state: &State) -> Vec<u32> {
    let mut buffer = [0; State::MAX_ENCODED_LEN];
    let encoding = state.encode(&mut buffer).expect("any state fits");
    let integer = encoding[STATE_INTEGER..encoding.len() - 4].as_chunks().0;
    let mut words: Vec<_> = integer.iter().map(|word| u32::from_le_bytes(*word)).collect();
    words.push(u32::from(encoding[STATE_FLAGS]) | u32::MAX << 5);
    words.resize(TOTAL_WORDS, u32::MAX);
    words
}

/// The last total of each lane starts from a state, takes products over several passes, and is read.
pub(crate) fn totals(run: &mut ConformanceRun, lanes: Lanes, format: FormatId) -> Checked {
    let it = &mut LaneRun::claim(run, lanes)?;
    let (last, top) = (lanes.totals - 1, cases::largest(format));
    let place = last * lanes.count * TOTAL_WORDS;
    let mut states = Vec::new();
    for lane in 0..lanes.count {
        states.push(dot(format, &cases::finite(&mut it.run.random, format, lane % 3 * 2))?);
    }
    it.write(Space::Totals, place, &states.iter().flat_map(total_words).collect::<Vec<_>>())?;
    let factors = cases::finite(&mut it.run.random, format, lanes.count);
    it.write(Space::Memory, 0, &words(&factors))?;

    let code = [[ADD, 1, 0, QUEUE, 0, 0], [ROUND_TOTAL, QUEUE | lanes.count, last, 0, 0, 0]];
    it.load(Target { format, rounding: Rounding::Nearest }, 1, &code)?;
    // The largest terms cancel, so what is left shows whether the total stayed exact.
    let input = [1, top, cases::power_of_two(format, 0), negate(format, top)];
    it.run_passes(input.len(), &words(&input))?;
    let mut results = Vec::new();
    for b in input {
        for (state, &a) in states.iter_mut().zip(&factors) {
            state.add_le_bytes(&pack(format, &[a, b]))?;
            results.push(rounded(state, Rounding::Nearest)?);
        }
    }
    let what = |n| format!("in lane {}, the total after pass {}", n % lanes.count, n / lanes.count);
    it.expect_words(what, (Space::Output, 0), &results)?;
    let what = |n| format!("in lane {}, word {} of a total", n / TOTAL_WORDS, n % TOTAL_WORDS);
    it.expect_words(
        what,
        (Space::Totals, place),
        &states.iter().flat_map(total_words).collect::<Vec<_>>(),
    )
}

/// A finite value that is not zero, as a significand of 41 bits and an exponent.
fn normalized(value: Value) -> Option<(u128, i32)> {
    let Value::Finite { significand: m @ 1.., exponent, .. } = value else { return None };
    Some((m << m.leading_zeros() >> 87, exponent + 87 - m.leading_zeros() as i32))
}

/// Rounds an integer part and a bit for whether a fraction follows. Without those, the result is a
/// special case, and `wide` has it: every format of the lanes fits in an f64.
fn round_result(target: Target, wide: f64, magnitude: Option<(u128, bool, i32)>) -> Checked<u32> {
    let value =
        magnitude.filter(|_| !wide.is_nan()).map_or(wide.to_value(), |(whole, more, scale)| {
            let significand = whole << 1 | u128::from(more);
            Value::Finite { negative: wide < 0.0, significand, exponent: scale - 1 }
        });
    Ok(target.format.round(value, target.rounding)?.value as u32)
}

/// Quotients and roots of specials, of the ends of the range, and of values that give exact results.
pub(crate) fn quotients(run: &mut ConformanceRun, lanes: Lanes, format: FormatId) -> Checked {
    let it = &mut LaneRun::claim(run, lanes)?;
    let all = QUEUE | lanes.count;
    let integer = |significand| {
        let value = Value::Finite { negative: false, significand, exponent: 0 };
        format.round(value, Rounding::Nearest).map_or(0, |rounded| rounded.value)
    };
    let mut values = cases::specials(format);
    values.extend([
        1,
        3,
        cases::largest(format),
        integer(1) - 1,
        integer(2),
        integer(3),
        integer(9),
    ]);
    let mut operands: Vec<_> = pairs(&values).collect();
    operands.extend((0..4 * lanes.count).map(|_| cases::finite(&mut it.run.random, format, 2)));
    let quotient = |case: &[u64], rounding| {
        let [a, b] = [case[0], case[1]].map(|raw| format.decode(raw));
        let divide = |((m, e), (n, f)): ((u128, i32), (u128, i32))| {
            ((m << 64) / n, (m << 64) % n != 0, e - f - 64)
        };
        let magnitude = normalized(a).zip(normalized(b)).map(divide);
        round_result(Target { format, rounding }, f64::nearest(a) / f64::nearest(b), magnitude)
    };
    each_case(it, ("quotient", format), &operands, &[[DIVIDE, all, X, X | 1, 0, 0]], quotient)?;

    values.extend((1..16).flat_map(|n| [integer(n * n) - 1, integer(n * n), integer(n * n) + 1]));
    values.extend(cases::finite(&mut it.run.random, format, 4 * lanes.count));
    let root = |case: &[u64], rounding| {
        let a = format.decode(case[0]);
        let magnitude = normalized(a).map(|(m, e)| {
            let square = m << (64 + e.rem_euclid(2));
            (square.isqrt(), square.isqrt().pow(2) != square, e.div_euclid(2) - 32)
        });
        round_result(Target { format, rounding }, f64::nearest(a).sqrt(), magnitude)
    };
    let operands: Vec<_> = values.into_iter().map(|value| vec![value]).collect();
    each_case(it, ("root", format), &operands, &[[ROOT, all, X, 0, 0, 0]], root)
}
