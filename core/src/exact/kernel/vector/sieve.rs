//! Blocks with NaNs or infinities. Those terms only raise flags, and zeros take their place in a
//! copy.

use pulp::{Simd, WithSimd};

use super::TermSlices;
use crate::Format;
use crate::exact::flags::Flags;
use crate::exact::limbs::LimbStore;
use crate::exact::tally::LimbTally;
use crate::format::Value;
use crate::simd::Isa;

/// Terms copied at a time.
const BATCH: usize = 512;

#[repr(align(64))]
struct AlignedTerms<F>([F; BATCH]);

/// Adds a block by offering its finite terms to `attempt`, and says whether it had any others.
#[inline(never)]
pub(super) fn deposit<F: Format, S: LimbStore, const DOT: bool>(
    isa: Isa,
    tally: &mut LimbTally<S>,
    block: TermSlices<'_, F, DOT>,
    attempt: &mut dyn FnMut(&mut LimbTally<S>, TermSlices<'_, F, DOT>) -> bool,
) -> bool {
    let [mut xs, mut ys] = [(); 2].map(|()| AlignedTerms([F::from_raw(0); BATCH]));
    let mut flags = Flags::EMPTY;
    for (x, y) in block.x.chunks(BATCH).zip(block.y.chunks(BATCH)) {
        let (xs, ys) = (&mut xs.0[..x.len()], &mut ys.0[..x.len()]);
        let (raised, any_finite) = isa.run(Sieve::<F, DOT> { from: TermSlices { x, y }, xs, ys });
        flags |= raised;
        let finite = TermSlices { x: xs, y: if DOT { ys } else { xs } };
        if any_finite && !attempt(tally, finite) {
            finite.deposit(tally);
        }
    }
    tally.flags |= flags;
    flags != Flags::EMPTY
}

struct Sieve<'a, F, const DOT: bool> {
    from: TermSlices<'a, F, DOT>,
    xs: &'a mut [F],
    ys: &'a mut [F],
}

impl<F: Format, const DOT: bool> WithSimd for Sieve<'_, F, DOT> {
    /// The flags of the terms that are not finite, and whether any term is finite.
    type Output = (Flags, bool);

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Self::Output {
        let sign = 1 << (8 * F::ID.size() - 1);
        let infinity = u64::cast_signed(sign - (1 << (F::ID.range().precision - 1)));
        // A posit's NaR ranks as a NaN, and all its other values as finite.
        let magnitude = |raw: u64| match F::ID.is_ieee() {
            true => (raw & (sign - 1)).cast_signed(),
            false if raw == sign => infinity + 1,
            false => 0,
        };
        let mask = |condition: bool| u64::from(condition).wrapping_neg();

        // Masks, with no branch, let the loop vectorize.
        let (mut nan, mut plus, mut minus, mut finite) = (0, 0, 0, 0);
        let copies = self.xs.iter_mut().zip(self.ys);
        for ((a, b), (x, y)) in self.from.x.iter().zip(self.from.y).zip(copies) {
            let (a, b) = (a.to_raw(), if DOT { b.to_raw() } else { 0 });
            let (m, n) = (magnitude(a), if DOT { magnitude(b) } else { 1 });
            let keep = mask(m < infinity) & mask(n < infinity);
            let invalid = mask(m > infinity) | mask(n > infinity) | mask(m == 0) | mask(n == 0);
            let infinite = !keep & !invalid;
            nan |= !keep & invalid;
            plus |= infinite & !(a ^ b);
            minus |= infinite & (a ^ b);
            finite |= keep;
            *x = F::from_raw(a & keep);
            if DOT {
                *y = F::from_raw(b & keep);
            }
        }

        let mut flags = Flags::EMPTY;
        let infinite = |negative| Value::Infinite { negative };
        for (seen, term) in [(nan, Value::NaN), (plus, infinite(false)), (minus, infinite(true))] {
            if seen & sign != 0 {
                flags |= Flags::of(term);
            }
        }
        (flags, finite != 0)
    }
}
