//! Slicing terms into integers with floating-point additions.
//!
//! Let σ = 1.5·2^k and |r| ≤ 2^(k−1). Then t = r + σ stays in σ's binade, where encodings are
//! evenly spaced, so `bits(t) − bits(σ)` is r rounded to a whole number of units 2^(k−52), and r −
//! (t − σ) is exactly the rest. That rest meets the premise for k − 52, the next level.
//!
//! Nothing is assumed about the data. The first level shows whether every t kept σ's sign and
//! exponent, which also rules out NaNs and infinities, and the last whether anything was left.

use pulp::{Simd, WithSimd};

use super::block::TermBlock;

/// Bits that one level takes from a term.
pub(super) const LEVEL_BITS: i32 = 52;

/// An f64 product of 2 to this power or more has all its 106 bits above the least subnormal.
pub(super) const LEAST_EXACT_PRODUCT: i32 = -1074 + 106;

const SIGN: u64 = 1 << 63;

/// One pass over a block with `LEVELS` levels, the first at σ = 1.5·2^`top`. Each σ must be normal.
pub(super) struct CascadePass<'a, const LEVELS: usize> {
    pub block: TermBlock<'a>,
    pub top: i32,
}

/// The total of a block. Level `l` counts units of `2^(top − 52·(l + 1))`; the excess of f64
/// products lies one level lower, and is to be subtracted.
pub(super) struct LevelTotals<const LEVELS: usize> {
    pub terms: [i128; LEVELS],
    pub excess: [i128; LEVELS],
}

impl<const LEVELS: usize> WithSimd for CascadePass<'_, LEVELS> {
    /// `None` if some bit of some term lay outside the levels.
    type Output = Option<LevelTotals<LEVELS>>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { block, top } = self;
        let mut terms = Cascade::<S, LEVELS>::new(simd, top);
        let mut excess = Cascade::<S, LEVELS>::new(simd, top - LEVEL_BITS);
        let (mut too_large, mut left_over) = (simd.splat_u64s(0), simd.splat_u64s(0));
        block.for_each(
            simd,
            #[inline(always)]
            |next| {
                let (strayed, rest) = terms.add(next.value, next.factor);
                too_large = simd.or_u64s(too_large, strayed);
                left_over = simd.or_u64s(left_over, rest);
                if let Some(next) = next.excess {
                    left_over = simd.or_u64s(left_over, excess.add(next, None).1);
                }
            },
        );

        // A −0 leaves only its sign bit. That is harmless in a plain term, but in an f64 product it
        // shows an underflow.
        let harmless = if block.has_excess() { 0 } else { SIGN };
        if or_lanes::<S>(too_large) >> 52 != 0 || or_lanes::<S>(left_over) & !harmless != 0 {
            return None;
        }
        let vectors = (block.len() / S::F64_LANES) as u64;
        Some(LevelTotals {
            terms: terms.totals(vectors),
            excess: if block.has_excess() { excess.totals(vectors) } else { [0; LEVELS] },
        })
    }
}

struct Cascade<S: Simd, const LEVELS: usize> {
    simd: S,
    top: i32,
    /// Wrapping sums of `bits(t)`.
    sums: [S::u64s; LEVELS],
}

impl<S: Simd, const LEVELS: usize> Cascade<S, LEVELS> {
    #[inline(always)]
    fn new(simd: S, top: i32) -> Self {
        Self { simd, top, sums: [simd.splat_u64s(0); LEVELS] }
    }

    #[inline(always)]
    fn sigma(&self, level: usize) -> u64 {
        ((self.top - LEVEL_BITS * level as i32 + 1023) as u64) << 52 | 1 << 51
    }

    /// Adds `rest · factor`. Returns the bits in which the first t differs from its σ, and those
    /// of what was left over.
    #[inline(always)]
    fn add(&mut self, mut rest: S::f64s, mut factor: Option<S::f64s>) -> (S::u64s, S::u64s) {
        let simd = self.simd;
        let mut strayed = simd.splat_f64s(0.0);
        for level in 0..LEVELS {
            let sigma = simd.splat_f64s(f64::from_bits(self.sigma(level)));
            let t = match factor {
                Some(factor) => simd.mul_add_f64s(rest, factor, sigma),
                None => simd.add_f64s(rest, sigma),
            };
            self.sums[level] = simd.add_u64s(self.sums[level], simd.transmute_u64s_f64s(t));
            if level == 0 {
                strayed = simd.xor_f64s(t, sigma);
            }
            let piece = simd.sub_f64s(t, sigma);
            rest = match factor.take() {
                Some(factor) => simd.mul_add_f64s(rest, factor, simd.neg_f64s(piece)),
                // The last rest is only tested for zero, so an XOR will do, and leaves the adders
                // free.
                None if level == LEVELS - 1 => simd.xor_f64s(rest, piece),
                None => simd.sub_f64s(rest, piece),
            };
        }
        (simd.transmute_u64s_f64s(strayed), simd.transmute_u64s_f64s(rest))
    }

    #[inline(always)]
    fn totals(&self, vectors: u64) -> [i128; LEVELS] {
        let mut totals = [0; LEVELS];
        for (level, total) in totals.iter_mut().enumerate() {
            let bias = self.sigma(level).wrapping_mul(vectors);
            for lane in bytemuck::cast_slice::<_, u64>(&[self.sums[level]]) {
                *total += i128::from(lane.wrapping_sub(bias).cast_signed());
            }
        }
        totals
    }
}

#[inline(always)]
fn or_lanes<S: Simd>(vector: S::u64s) -> u64 {
    bytemuck::cast_slice::<_, u64>(&[vector]).iter().fold(0, |bits, lane| bits | lane)
}
