//! Generators that reach ties, cancellation, subnormals and the ends of the range often.

use exacta_core::format::{Floating, Value};
use exacta_core::{Format, FormatId, Rounding};
use proptest::collection::vec;
use proptest::prelude::*;

/// Every rounding.
pub const ROUNDINGS: [Rounding; 4] =
    [Rounding::Nearest, Rounding::Down, Rounding::Up, Rounding::TowardZero];

/// The formats that are not fixed point.
pub const FLOATING: [FormatId; 6] = [
    FormatId::F64,
    FormatId::F32,
    FormatId::F16,
    FormatId::BF16,
    FormatId::Posit32,
    FormatId::BPosit32,
];

fn bits<F: Format>() -> u32 {
    8 * F::ID.size() as u32
}

/// The negation; unsigned fixed point wraps.
pub fn negate<F: Format>(x: F) -> F {
    let raw = x.to_raw();
    F::from_raw(if F::ID.is_ieee() { raw ^ 1 << (bits::<F>() - 1) } else { raw.wrapping_neg() })
}

/// Any encoding, with long runs of equal bits made likely: zeros, infinities, NaNs, the largest and
/// least values, and powers of two and their neighbours.
pub fn any_term<F: Format>() -> impl Strategy<Value = F> + Clone {
    let run = |from: u32| (1u64 << from) - 1;
    let edge = (0..bits::<F>(), 0..bits::<F>(), -1i64..=1, any::<bool>()).prop_map(
        move |(a, b, step, flip)| {
            let x = F::from_raw((run(a) ^ run(b)).wrapping_add_signed(step));
            if flip { negate(x) } else { x }
        },
    );
    let zero =
        any::<bool>().prop_map(|flip| if flip { negate(F::from_raw(0)) } else { F::from_raw(0) });
    prop_oneof![8 => any::<u64>().prop_map(F::from_raw), 8 => edge, 1 => zero]
}

/// Any finite encoding, with the same leanings.
pub fn finite<F: Format>() -> impl Strategy<Value = F> + Clone {
    any_term::<F>().prop_filter("finite", |x| matches!(x.to_value(), Value::Finite { .. }))
}

/// Up to `len` finite terms near one another, at any scale, with few bits set so that ties occur.
pub fn clustered<F: Format>(len: usize) -> impl Strategy<Value = Vec<F>> {
    let offsets = vec((0..bits::<F>() - 3, -3i64..=3, 0..bits::<F>(), any::<bool>()), 0..=len);
    (finite::<F>(), offsets).prop_map(|(centre, offsets)| {
        let near = |(shift, step, cleared, flip): (u32, i64, u32, bool)| {
            let shift = bits::<F>() - 4 - shift * shift / bits::<F>();
            let raw =
                centre.to_raw().wrapping_add_signed(step << shift.saturating_sub(bits::<F>() / 16));
            let x = F::from_raw(raw >> (cleared * 3 / 4) << (cleared * 3 / 4));
            if flip { negate(x) } else { x }
        };
        offsets
            .into_iter()
            .map(near)
            .filter(|x| matches!(x.to_value(), Value::Finite { .. }))
            .collect()
    })
}

/// Up to about `len` terms: wild, clustered, cancelling down to a remainder, or with non-finite
/// ones.
pub fn terms<F: Format>(len: usize) -> impl Strategy<Value = Vec<F>> {
    let cancelling = (vec(finite::<F>(), 0..=len / 2), clustered::<F>(3))
        .prop_map(|(large, rest)| {
            large.iter().flat_map(|&x| [x, negate(x)]).chain(rest).collect::<Vec<_>>()
        })
        .prop_shuffle();
    prop_oneof![
        2 => vec(finite::<F>(), 0..=len),
        2 => clustered::<F>(len),
        3 => cancelling,
        1 => vec(any_term::<F>(), 0..=len),
        1 => vec(any_term::<F>(), 0..=2),
    ]
}

/// Two operand vectors of one length, some of whose products cancel.
pub fn pairs<F: Format>(len: usize) -> impl Strategy<Value = (Vec<F>, Vec<F>)> {
    (terms::<F>(len), terms::<F>(len), 0..=len).prop_map(|(mut x, mut y, cancelled)| {
        let len = x.len().min(y.len());
        x.truncate(len);
        y.truncate(len);
        for i in 0..cancelled.min(len) {
            let (a, b) = (x[i], y[i]);
            x.push(b);
            y.push(negate(a));
        }
        (x, y)
    })
}

/// Full-precision terms with leading bits from `2^(top − spread)` to `2^top`.
pub fn band<F: Floating>(seed: u64, len: usize, top: i32, spread: i32) -> Vec<F> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let term = |_| {
        let value = Value::Finite {
            negative: rng.bool(),
            significand: rng.u128(1 << 63..1 << 64),
            exponent: top - 63 - rng.i32(0..=spread),
        };
        F::nearest(value)
    };
    (0..len).map(term).collect()
}

/// Terms of `F` whose total is a value of `G`, or halfway between two, or off one of those by as
/// little as 2^−130 of itself, as far as `F` has the range. Other terms cancel around them.
///
/// Their count is a power of two, so the mean is as hard to round.
pub fn near_a_tie<F: Floating, G: Floating>() -> impl Strategy<Value = Vec<F>> {
    let nudges = (prop_oneof![20..130, 95..105], -1i8..=1);
    let noise = (prop::sample::select(&[0usize, 3, 40, 300][..]), -30..40, 0..60);
    let parts = (any::<u64>(), -8..8, any::<bool>(), nudges, noise);
    let terms = parts.prop_map(|(seed, top, is_halfway, (depth, side), (len, above, spread))| {
        let wide = |value| f64::nearest(value);
        let value = band::<G>(seed, 1, top, 0)[0];
        let [value, next] = [0, 1].map(|step| wide(G::from_raw(value.to_raw() + step).to_value()));
        let half = if is_halfway { (next - value) / 2.0 } else { 0.0 };
        let mut terms = Vec::new();
        for mut rest in [value, half, f64::from(side) * 2f64.powi(top - depth)] {
            for _ in 0..8 {
                let piece = F::nearest(rest.to_value());
                terms.extend((rest != 0.0).then_some(piece));
                rest -= wide(piece.to_value());
            }
        }
        let is_finite = |x: &F| matches!(x.to_value(), Value::Finite { .. });
        let noise = band::<F>(!seed, len, top + above, spread).into_iter().filter(is_finite);
        terms.extend(noise.flat_map(|x| [x, negate(x)]));
        terms.resize(terms.len().next_power_of_two(), F::from_raw(0));
        terms
    });
    terms.prop_shuffle()
}
