//! Awkward words for the lanes' memories and totals.

use exacta_core::format::Value;
use exacta_core::{FormatId, Rounding};
use fastrand::Rng;

use super::{TOTAL_WORDS, pick, total_layout};

/// The encoding nearest to `significand · 2^exponent`.
pub fn nearest(format: FormatId, significand: u128, exponent: i32) -> u32 {
    let value = Value::Finite { negative: false, significand, exponent };
    format.round(value, Rounding::Nearest).expect("it is a floating format").value as u32
}

/// The encoding of the negation.
pub fn negated(format: FormatId, word: u32) -> u32 {
    if format.is_ieee() { word ^ 1 << 31 } else { word.wrapping_neg() }
}

/// The value or its negation, at random.
pub fn signed(rng: &mut Rng, format: FormatId, word: u32) -> u32 {
    if rng.bool() { negated(format, word) } else { word }
}

/// The encoding of the largest value.
pub fn largest(format: FormatId) -> u32 {
    if format.is_ieee() { 0x7F7F_FFFF } else { 0x7FFF_FFFF }
}

/// Zeros, ones, the ends of the range and what is not finite, with both signs.
pub fn specials(format: FormatId) -> Vec<u32> {
    let (one, top) = (nearest(format, 1, 0), largest(format));
    let mut positive = vec![0, 1, 2, one - 1, one, top - 1, top, top + 1];
    if format.is_ieee() {
        positive.extend([0x7F_FFFF, 0x80_0000, 0x7F80_0001, 0x7FC0_0000]);
    }
    positive.into_iter().flat_map(|word| [word, negated(format, word)]).collect()
}

/// Any positive finite value, with long runs of equal bits made likely.
pub fn positive(rng: &mut Rng, format: FormatId) -> u32 {
    let mut run = || (1u32 << rng.u32(..32)) - 1;
    let (runs, high) = (run() ^ run(), run());
    let choices =
        [runs, runs + 1, rng.u32(..) >> 1, rng.u32(..) & high, (rng.u32(..) | !high) >> 1];
    pick(rng, &choices).clamp(1, largest(format))
}

/// A value of one of four sorts. A NaN soon spreads through a lane, so three sorts have none.
pub fn of_sort(rng: &mut Rng, format: FormatId, sort: u32) -> u32 {
    let word = match (sort % 4, rng.u8(..12)) {
        (0, _) => return nearest(format, rng.u128(1 << 31..1 << 32), rng.i32(-34..-28)),
        (1, _) => nearest(format, rng.u128(..4), rng.i32(-1..=1)),
        (2, _) => nearest(format, rng.u128(1..1 << 32), rng.i32(-70..10)),
        (_, 0..2) => pick(rng, &specials(format)),
        _ => positive(rng, format),
    };
    signed(rng, format, word)
}

/// The words of a total: anything at all, or an integer with long carries, or one about to wrap.
pub fn total(rng: &mut Rng, format: FormatId) -> Vec<u32> {
    let mut words: Vec<u32> = (0..TOTAL_WORDS).map(|_| rng.u32(..)).collect();
    let len = total_layout(format).0;
    let (sign, low) = (pick(rng, &[0, u32::MAX]), pick(rng, &[0, u32::MAX]));
    let (top, span) = (rng.usize(..len), rng.usize(..3));
    match rng.u8(..8) {
        0 => {}
        1 => words[..len].fill(sign),
        2 => {
            words[..len].fill(sign);
            words[len - 1] ^= 1 << 31;
        }
        _ => {
            words[top + 1..len].fill(sign);
            words[top] = sign ^ words[top] >> rng.u32(..32);
            words[..top.saturating_sub(span)].fill(low);
        }
    }
    // The three lowest flags would hide the integer from the result.
    if rng.u8(..5) > 0 {
        words[len] &= !7;
    }
    words
}
