//! Awkward operands of any format, as encodings.

use exacta_core::format::{FixedId, Value};
use exacta_core::offload::wire::FormatSet;
use exacta_core::{FormatId, Rounding};
use fastrand::Rng;

const ROUNDINGS: [Rounding; 4] =
    [Rounding::Nearest, Rounding::Down, Rounding::Up, Rounding::TowardZero];

/// The formats to try: fixed point with half of its bits as fraction.
pub(super) fn formats(declared: FormatSet) -> impl Iterator<Item = FormatId> {
    let floating = declared.iter().filter(|format| !matches!(format, FormatId::Fixed(_)));
    let shapes = [true, false].into_iter().flat_map(|signed| {
        [8, 16, 32, 64].into_iter().filter_map(move |bits| FixedId::new(signed, bits, bits / 2))
    });
    floating.chain(shapes.map(FormatId::Fixed).filter(move |&format| declared.contains(format)))
}

/// The roundings that a format defines.
pub(super) fn roundings(format: FormatId) -> Vec<Rounding> {
    let zero = format.decode(0);
    ROUNDINGS.into_iter().filter(|&rounding| format.round(zero, rounding).is_ok()).collect()
}

pub(super) fn pack(format: FormatId, encodings: &[u64]) -> Vec<u8> {
    encodings.iter().flat_map(|raw| raw.to_le_bytes().into_iter().take(format.size())).collect()
}

fn sign_bit(format: FormatId) -> u64 {
    1 << (8 * format.size() - 1)
}

fn truncate(format: FormatId, raw: u64) -> u64 {
    raw & (sign_bit(format) | (sign_bit(format) - 1))
}

fn is_finite(format: FormatId, raw: u64) -> bool {
    matches!(format.decode(raw), Value::Finite { .. })
}

/// The encoding of the negated value. Unsigned fixed point wraps around.
pub fn negate(format: FormatId, raw: u64) -> u64 {
    truncate(format, if format.is_ieee() { raw ^ sign_bit(format) } else { raw.wrapping_neg() })
}

fn nearest(format: FormatId, value: Value) -> Option<u64> {
    format.round(value, Rounding::Nearest).ok().map(|rounded| rounded.value)
}

pub(super) fn power_of_two(format: FormatId, exponent: i32) -> u64 {
    nearest(format, Value::Finite { negative: false, significand: 1, exponent }).unwrap_or(0)
}

fn infinity(format: FormatId) -> Option<u64> {
    nearest(format, Value::Infinite { negative: false }).filter(|_| format.is_ieee())
}

/// The largest value; for unsigned fixed point, about half of it.
pub fn largest(format: FormatId) -> u64 {
    infinity(format).unwrap_or(sign_bit(format)) - 1
}

/// Finite encodings, half of them with the long runs of equal bits that reach the format's edges.
pub fn finite(random: &mut Rng, format: FormatId, count: usize) -> Vec<u64> {
    let any = || {
        let [a, b] = [(); 2].map(|()| (1u64 << random.usize(..8 * format.size())) - 1);
        let raw = if random.bool() { random.u64(..) } else { a ^ b };
        if random.bool() { negate(format, raw) } else { truncate(format, raw) }
    };
    std::iter::repeat_with(any).filter(|&raw| is_finite(format, raw)).take(count).collect()
}

/// Zeros, ones, and what is not finite, a NaN with a sign and a payload included.
pub fn specials(format: FormatId) -> Vec<u64> {
    let positive = [0, power_of_two(format, 0)].into_iter().chain(infinity(format));
    let signed = positive.flat_map(|raw| [raw, negate(format, raw)]);
    let nan = infinity(format).map_or(sign_bit(format), |raw| sign_bit(format) | raw | 1);
    signed.chain([nan]).collect()
}

/// Dot products of `terms` at, just above and just below the ties of `to`, with both signs: next
/// to zero, the subnormals, one and the end of the range, and where a posit's exponent is cut.
pub fn ties(random: &mut Rng, terms: FormatId, to: FormatId) -> Vec<Vec<u64>> {
    let convert = |raw| nearest(terms, to.decode(raw)).unwrap_or(0);
    let [one, half, two] = [0, -1, 1].map(|exponent| power_of_two(terms, exponent));
    let (unit, top) = (power_of_two(to, 0), largest(to));
    let least_normal = top.wrapping_add(1) & top.wrapping_add(1).wrapping_neg();
    let mut anchors = vec![1, 2, 3, unit - 1, unit, unit + 1, top - 2, top - 1, top];
    anchors.extend([least_normal - 1, least_normal.min(top), random.u64(1..top)]);

    let mut cases = Vec::new();
    for anchor in anchors {
        let (x, below) = (convert(anchor), negate(terms, convert(anchor - 1)));
        let exact = [[x, one, x, half, below, half], [x, half, 0, 0, 0, 0], [x, two, 0, 0, 0, 0]];
        for (case, nudge) in exact.iter().flat_map(|c| [0, 1, negate(terms, 1)].map(|n| (c, n))) {
            let mut case = [&case[..], &[nudge, 1]].concat();
            cases.push(case.clone());
            case.iter_mut().step_by(2).for_each(|a| *a = negate(terms, *a));
            cases.push(case);
        }
    }
    cases
}
