//! Quotients, roots and sums that are hard to round.

use exacta_core::FormatId;
use exacta_core::format::Value;
use fastrand::Rng;

use super::code::{
    END, Instruction, OUTPUT, X, add, divide, repeat, root, round, round_total, subtract,
};
use super::values::{largest, nearest, negated, positive, signed, specials};
use super::{MODES, Request, Script, Space, pick};

/// The bits of a significand near 1, and a bound on the exponents.
fn shape(format: FormatId) -> (u32, i32) {
    match format {
        FormatId::F32 => (24, 150),
        FormatId::Posit32 => (28, 121),
        _ => (25, 193),
    }
}

/// The significand and exponent of the mean of an encoding's value and the next one's.
fn halfway(format: FormatId, word: u32) -> (u128, i32) {
    let [(m, e), (n, f)] = [word, word + 1].map(|word| match format.decode(word.into()) {
        Value::Finite { significand, exponent, .. } => (significand, exponent),
        _ => (1 << 24, 104), // This is where f32 would go on after its largest value.
    });
    if m == 0 {
        return (n, f - 1);
    }
    let low = e.min(f);
    ((m << (e - low)) + (n << (f - low)), low - 1)
}

/// An odd number whose image is `target` modulo 2^`bits`, found a bit at a time. Bit n of the number
/// must decide bit n + `lag` of the image.
fn lift(image: impl Fn(u128) -> u128, target: i128, bits: u32, lag: u32) -> u128 {
    let is_wrong = |x, bit: u32| (image(x) ^ target as u128) >> (bit + lag) & 1;
    (1 + lag..bits - lag).fold(1, |x, bit| x | is_wrong(x, bit) << bit)
}

/// Dividends and divisors: specials, exact quotients, ties, and their neighbours.
pub fn quotients(rng: &mut Rng, format: FormatId, count: usize) -> Vec<[u32; 2]> {
    let ((precision, range), specials) = (shape(format), specials(format));
    let mut cases: Vec<_> =
        specials.iter().flat_map(|&a| specials.iter().map(move |&b| [a, b])).collect();
    // Where a posit's exponent is cut, the ties are powers of two.
    for exponent in -range - 4..range + 4 {
        let [a, b] = [exponent / 2, exponent / 2 - exponent].map(|e| nearest(format, 1, e));
        cases.extend([[a, b], [a + rng.u32(..2) * 2 - 1, signed(rng, format, b)]]);
    }
    for _ in 0..count {
        let small = rng.u128(..8) * 2 + 1;
        let [a, b] = match rng.u8(..4) {
            0 => [positive(rng, format), positive(rng, format)],
            1 => {
                let (q, b) = (rng.u128(1..1 << 12), rng.u128(1..1 << 12));
                let [e, f] = [(); 2].map(|()| rng.i32(-30..10));
                [nearest(format, q * b, e) + rng.u32(..3) - 1, nearest(format, b, f)]
            }
            2 => {
                // A tie needs a quotient with fewer bits than its dividend: subnormal or tapered.
                let (tie, e) = halfway(format, positive(rng, format));
                let shift = -(e + tie.ilog2() as i32) * 3 / 4;
                let a = nearest(format, tie * small, e + shift);
                [a + pick(rng, &[1, 1, 0, 2]) - 1, nearest(format, small, shift)]
            }
            _ => {
                // If q·b = a·2^k + r, then a / b misses q / 2^k by only r / (b·2^k).
                let b = rng.u128(1 << (precision - 1)..1 << precision) | 1;
                let (k, r) = (precision + rng.u32(..2), pick(rng, &[1, -1, 3, -3]));
                let a = (lift(|q| q * b, r, k, 0) * b + 3) >> k;
                [a, b].map(|n| nearest(format, n, rng.i32(0..3) - precision as i32))
            }
        };
        cases.push([a, b].map(|word| signed(rng, format, word)));
    }
    cases
}

/// Radicands: specials, squares, those whose roots are nearest to a tie, and their neighbours.
pub fn roots(rng: &mut Rng, format: FormatId, count: usize) -> Vec<[u32; 1]> {
    let ((precision, range), mut cases) = (shape(format), specials(format));
    let powers = (-range..range).map(|exponent| nearest(format, 1, exponent));
    cases.extend(powers.flat_map(|word| [word.wrapping_sub(1), word, word + 1]));
    for _ in 0..count {
        cases.push(match rng.u8(..4) {
            0 => positive(rng, format),
            1 => {
                let square = rng.u128(1..1 << 12).pow(2);
                (nearest(format, square, 2 * rng.i32(-range / 2..range / 2)) + rng.u32(..3)).max(1)
                    - 1
            }
            2 => {
                let (tie, e) =
                    halfway(format, nearest(format, rng.u32(..).into(), rng.i32(-90..30)));
                nearest(format, tie * tie, 2 * e)
            }
            _ => {
                // If m² = a·2^k + r for a small r, then the root of a·2^k barely misses m.
                let (k, r) = (precision + rng.u32(..3), 1 + 8 * rng.i128(-12..12));
                let m = lift(|m| m * m, r, k, 1);
                let m = m.max((1 << (k - 1)) - m);
                let m = pick(rng, &[m, (1 << k) - m]);
                nearest(format, m * m, -2 * m.ilog2() as i32)
            }
        });
    }
    cases.into_iter().map(|word| [word]).collect()
}

/// Three products each, whose sum is at a tie or a value, or is off it by a bit at any depth.
pub fn sums(rng: &mut Rng, format: FormatId, count: usize) -> Vec<[u32; 6]> {
    let range = shape(format).1;
    let power =
        |exponent: i32| [exponent / 2, exponent - exponent / 2].map(|e| nearest(format, 1, e));
    let (half, zero) = (nearest(format, 1, -1), [0, negated(format, 0)]);
    let case = |_| {
        let any = positive(rng, format);
        let x = pick(rng, &[any, any, any, any, any, any, 1, largest(format)]);
        let (tie, e) = halfway(format, x - 1);
        let mut top = e + tie.ilog2() as i32;
        let [a, b, c, d] = match rng.u8(..8) {
            0..2 => [x, half, x - 1, half],
            2..4 => [x, nearest(format, 3, -1), x - 1, negated(format, half)],
            4 => [x, any, any, negated(format, x)],
            5 => [pick(rng, &zero), x, pick(rng, &zero), pick(rng, &zero)],
            _ => {
                top = rng.i32(-range - 8..range + 8);
                [power(top)[0], power(top)[1], 0, 0]
            }
        };
        let depth = if rng.bool() { rng.i32(20..100) } else { rng.i32(1..=top + 2 * range) };
        let [u, v] = power(top - depth);
        let u = if rng.u8(..4) == 0 { 0 } else { u };
        let sign = |word| if top % 2 == 0 { word } else { negated(format, word) };
        [sign(a), b, sign(c), d, signed(rng, format, u), v]
    };
    (0..count).map(case).collect()
}

/// Deals the cases to the lanes, and runs `body` on each in every rounding. X is the case's address.
fn each_case<const N: usize>(
    script: &mut Script,
    format: FormatId,
    cases: &[[u32; N]],
    body: &[Instruction],
) {
    let lanes = script.lanes() as usize;
    for cases in cases.chunks(256 * lanes) {
        let rows = cases.len().div_ceil(lanes);
        let word =
            |n: usize| cases[(n / lanes / N * lanes + n % lanes) % cases.len()][n / lanes % N];
        script.write(Space::Memory, 0, &(0..rows * lanes * N).map(word).collect::<Vec<_>>());
        let code = [&[repeat(rows as u16, [N as u16, 0, 0])], body, &[END]].concat();
        for mode in MODES.into_iter().filter(|mode| mode.0 == format) {
            script.accept(Request::load(mode, 0, &code));
            script.run(1, &[]);
        }
    }
}

/// The fixed cases and `count` random ones of each sort, in every rounding of a format.
pub fn script(lanes: u32, format: FormatId, count: usize) -> Script {
    let (mut script, rng) = (Script::new(lanes), &mut Rng::with_seed(shape(format).0.into()));
    let all = OUTPUT | lanes as u16;
    each_case(&mut script, format, &quotients(rng, format, count), &[divide(all, X, X | 1)]);
    each_case(&mut script, format, &roots(rng, format, count / 2), &[root(all, X)]);
    let sum = [add(3, X, X | 1, [2, 2]), round(all)];
    each_case(&mut script, format, &sums(rng, format, count), &sum);

    // A total goes to each sum and back to zero, so a wrong carry shows in all later results.
    let there = [add(3, X, X | 1, [2, 2]), round_total(all, 5)];
    let back = [subtract(3, X, X | 1, [2, 2]), round_total(all, 5)];
    each_case(&mut script, format, &sums(rng, format, count / 8), &[there, back].concat());
    script.fetch(Space::Totals, 5 * lanes * 32, lanes * 32);

    // Every pair of specials is multiplied alone, since flags would hide one another in a sum.
    let specials = specials(format);
    let pairs: Vec<_> =
        specials.iter().flat_map(|&a| specials.iter().map(move |&b| [a, b])).collect();
    let alone = [add(1, X, X | 1, [0, 0]), round(all), subtract(1, X, X | 1, [0, 0]), round(all)];
    each_case(&mut script, format, &pairs, &alone);
    script
}
