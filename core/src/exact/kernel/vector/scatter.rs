//! Blocks too wide for a cascade: vectors decode the terms, and each lands in a bin of its own
//! scale.

use pulp::{Simd, WithSimd};

use super::block::TermBlock;
use super::cascade::LEAST_EXACT_PRODUCT;

/// Terms decoded at a time.
const BATCH: usize = 256;
/// A significand shifted within its bin has 84 bits, kept as two halves that cannot overflow.
const HALF_BITS: u64 = 42;

const MAGNITUDE: u64 = u64::MAX >> 1;

/// One pass over a block.
pub(super) struct Scatter<'a>(pub TermBlock<'a>);

/// A bin for every 32 exponents of f64.
pub(super) struct Bins([[i64; 2]; 64]);

impl Bins {
    /// Each total that is not zero, with the exponent of its unit.
    pub fn totals(&self) -> impl Iterator<Item = (i128, i32)> {
        let totals =
            self.0.iter().map(|&[low, high]| i128::from(low) + (i128::from(high) << HALF_BITS));
        totals.zip((-1075..).step_by(32)).filter(|&(total, _)| total != 0)
    }

    /// Finding every address before the first store lets the additions overlap, even where the
    /// processor may not speculate past a store.
    #[inline(always)]
    fn add(&mut self, values: &[f64], bins: &mut [u8; BATCH], halves: &mut [[i64; 2]; BATCH]) {
        for ((value, bin), halves) in values.iter().zip(&mut *bins).zip(&mut *halves) {
            let raw = value.to_bits();
            let field = raw >> 52 & 0x7FF;
            let exponent = field.max(1);
            let sign = raw.cast_signed() >> 63;
            let significand = ((raw & MAGNITUDE) - ((exponent - 1) << 52)).cast_signed();
            let significand = (significand ^ sign) - sign;
            let shift = exponent % 32;
            *bin = (field / 32) as u8;
            *halves =
                [significand << shift & ((1 << HALF_BITS) - 1), significand >> (HALF_BITS - shift)];
        }
        let groups = bins.as_chunks::<8>().0.iter().zip(halves.as_chunks::<8>().0);
        for (&bins, halves) in groups.take(values.len() / 8) {
            let bins = core::hint::black_box(u64::from_le_bytes(bins));
            for (index, [low, high]) in halves.iter().enumerate() {
                let bin = &mut self.0[(bins >> (8 * index)) as usize % 64];
                *bin = [bin[0] + low, bin[1] + high];
            }
        }
    }
}

#[repr(align(64))]
struct Aligned<T>(T);

impl WithSimd for Scatter<'_> {
    /// `None` if a term was not finite, or a product too small to have an exact excess.
    type Output = Option<Bins>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let mut bins = Bins([[0; 2]; 64]);
        // In one struct, the compiler cannot tell these apart, and decodes without vectors.
        let (Aligned(places), Aligned(halves)) =
            (&mut Aligned([0; BATCH]), &mut Aligned([[0; 2]; BATCH]));
        let (mut values, mut residuals) = ([0.0; BATCH], [0.0; BATCH]);
        for start in (0..self.0.len()).step_by(BATCH) {
            let batch = self.0.part(start, BATCH);
            let mut slots = S::as_mut_simd_f64s(&mut values)
                .0
                .iter_mut()
                .zip(S::as_mut_simd_f64s(&mut residuals).0);
            batch.for_each(
                simd,
                #[inline(always)]
                |terms| {
                    if let Some((value, residual)) = slots.next() {
                        *value = terms.rounded(simd);
                        if let Some(excess) = terms.excess {
                            *residual = simd.neg_f64s(excess);
                        }
                    }
                },
            );
            let (values, residuals) = (&values[..batch.len()], &residuals[..batch.len()]);
            if !values.iter().fold(true, |finite, value| finite & value.is_finite()) {
                return None;
            }
            bins.add(values, places, halves);
            if batch.has_excess() {
                if !values
                    .iter()
                    .zip(residuals)
                    .fold(true, |exact, (&p, &r)| exact & is_exact(p, r))
                {
                    return None;
                }
                bins.add(residuals, places, halves);
            }
        }
        Some(bins)
    }
}

/// A true zero has +0 as its value and as its excess, and so −0 as its residual.
#[inline(always)]
fn is_exact(product: f64, residual: f64) -> bool {
    let large = product.to_bits() & MAGNITUDE >= ((LEAST_EXACT_PRODUCT + 1023) as u64) << 52;
    large | (product.to_bits() | (-residual).to_bits() == 0)
}
