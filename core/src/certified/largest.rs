//! Anchors for any products of two arrays, from the largest element of each.

use super::pass::{Anchors, LEAST_BINADE, Term};
use super::vector::{Job, Vector, dispatch};
use crate::Format;
use crate::exact::Kernel;
use crate::format::widen;

/// A power of two such that every value is less than twice it. It is infinite if a value is not
/// finite.
pub fn largest_binade<F: Format>(kernel: Kernel, values: &[F]) -> f64 {
    dispatch(kernel, LargestBinade(values))
}

pub struct LargestBinade<'a, F>(pub &'a [F]);

impl<F: Format> Job for LargestBinade<'_, F> {
    type Output = f64;

    #[inline(always)]
    #[rustfmt::skip]
    fn run<V: Vector>(self, zero: V) -> f64 {
        let (mut found, groups) = ([zero.splat(LEAST_BINADE); 2], self.0.chunks_exact(2 * V::LANES));
        let rest = groups.remainder();
        for group in groups {
            for (chain, found) in found.iter_mut().enumerate() {
                let values = zero.with_lanes(#[inline(always)] |lane| widen::value(group[chain * V::LANES + lane]));
                *found = Term::Value(values).binade(*found);
            }
        }
        let found = found[0].greater(found[1]).spread(V::greater).first();
        rest.iter().fold(found, |found, &value| Term::Value(widen::value(value)).binade(found))
    }
}

/// For up to `steps` products of factors with these binades, unless one is too large or not finite.
#[inline(always)]
pub fn shared_anchors([x, y]: [f64; 2], steps: usize) -> Option<Anchors<f64>> {
    let binade = Term::Product(x, 2.0 * y).binade(LEAST_BINADE);
    Some(Anchors::alone(binade, steps)).filter(|anchors| anchors.high.is_finite())
}
