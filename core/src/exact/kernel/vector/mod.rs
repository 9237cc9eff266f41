//! The vector path: blocks of terms become a few integers, in error-free f64 arithmetic.
//!
//! [`cascade`] is the method, and [`grid`] guesses where a block's bits lie. On AVX-512, [`scatter`]
//! takes the blocks that are too wide for it. [`headroom`] takes the sums that are too narrow to
//! need it, and [`sieve`] takes out the terms that are not finite.

mod block;
mod cascade;
mod grid;
mod headroom;
mod scatter;
mod sieve;

use bytemuck::cast_slice;

use self::block::TermBlock;
use self::grid::{GridTracker, Outcome};
use super::{Kernel, TermSlices};
use crate::exact::limbs::LimbStore;
use crate::exact::tally::LimbTally;
use crate::format::widen;
use crate::simd::Isa;
use crate::{Format, FormatId, is_default_float_mode};

/// Terms in a block. With two lanes or more, a lane's total fits 63 bits.
const BLOCK: usize = 4096;
/// A block's length is a multiple of this, and so of every vector's.
const STRIDE: usize = 8;
/// Below this many terms the integer path is done sooner.
const SHORTEST: usize = 48;

#[inline]
pub(super) fn suits<F: Format, const DOT: bool>(terms: TermSlices<'_, F, DOT>) -> bool {
    terms.x.len() >= SHORTEST && !matches!(F::ID, FormatId::Fixed(_)) && is_default_float_mode()
}

pub(super) fn deposit<F: Format, const DOT: bool>(
    isa: Isa,
    tally: &mut LimbTally<impl LimbStore + 'static>,
    terms: TermSlices<'_, F, DOT>,
) {
    let layout = TermSlices::<F, DOT>::LAYOUT;
    let mut tracker = GridTracker::new(isa, layout);
    by_blocks(isa, tally, terms, BLOCK, |tally, terms @ TermSlices { x, y }| {
        let block = match (F::ID, DOT) {
            (FormatId::F64, false) => TermBlock::F64(cast_slice(x)),
            (FormatId::F64, true) => TermBlock::F64Products(cast_slice(x), cast_slice(y)),
            (FormatId::F32, false) => TermBlock::F32(cast_slice(x)),
            (FormatId::F32, true) => TermBlock::F32Products(cast_slice(x), cast_slice(y)),
            (FormatId::F16 | FormatId::BF16 | FormatId::Posit32 | FormatId::BPosit32, _) => {
                let short_sum = !DOT && matches!(F::ID, FormatId::F16 | FormatId::BF16);
                match short_sum.then(|| headroom::sum(isa, x)).flatten() {
                    Some((total, unit)) => tally.limbs.add_wide(total, unit - layout.quantum()),
                    None => deposit_widened(isa, &mut tracker, tally, terms),
                }
                return true;
            }
            (FormatId::Fixed(_), _) => {
                unreachable!("`suits` leaves fixed point to the integer path")
            }
        };
        offer(&mut tracker, tally, terms, block)
    });
}

/// Widens the terms into buffers, and goes on as for f64.
fn deposit_widened<F: Format, const DOT: bool>(
    isa: Isa,
    tracker: &mut GridTracker,
    tally: &mut LimbTally<impl LimbStore + 'static>,
    terms: TermSlices<'_, F, DOT>,
) {
    const LEN: usize = 1024;
    #[repr(align(64))]
    struct Buffers([[f64; LEN]; 2]);

    let (kernel, Buffers([xs, ys])) = (Kernel { isa: Some(isa) }, &mut Buffers([[0.0; LEN]; 2]));
    by_blocks(isa, tally, terms, LEN, |tally, terms @ TermSlices { x, y }| {
        let x = widen::slice(kernel, x, xs);
        let block = match DOT {
            true => TermBlock::F64Products(x, widen::slice(kernel, y, ys)),
            false => TermBlock::F64(x),
        };
        offer(tracker, tally, terms, block)
    });
}

/// Adds the terms, which `block` holds in f64, unless they need the sieve.
fn offer<F: Format, const DOT: bool>(
    tracker: &mut GridTracker,
    tally: &mut LimbTally<impl LimbStore + 'static>,
    terms: TermSlices<'_, F, DOT>,
    block: TermBlock<'_>,
) -> bool {
    match tracker.deposit(&mut tally.limbs, block) {
        Outcome::Added => {}
        Outcome::TooWide => terms.deposit(tally),
        Outcome::Declined => return false,
    }
    true
}

/// Offers each block to `attempt`, and to the sieve if that fails. The integer path takes the terms
/// before the first aligned block and after the last whole vector.
fn by_blocks<F: Format, S: LimbStore, const DOT: bool>(
    isa: Isa,
    tally: &mut LimbTally<S>,
    mut rest: TermSlices<'_, F, DOT>,
    block_len: usize,
    mut attempt: impl FnMut(&mut LimbTally<S>, TermSlices<'_, F, DOT>) -> bool,
) {
    // A load that straddles two cache lines costs double, so a long run starts on a line.
    let mut len = if rest.x.len() >= 1024 { rest.x.as_ptr().align_offset(64) % 64 } else { 0 };
    let mut partial = true;
    // After a block with a NaN or an infinity, the next is likely to have one too.
    let mut sieving = false;
    while let Some(((x, x_rest), (y, y_rest))) =
        rest.x.split_at_checked(len).zip(rest.y.split_at_checked(len))
    {
        let block = TermSlices { x, y };
        if partial {
            block.deposit(tally);
        } else if sieving || !attempt(tally, block) {
            sieving = sieve::deposit(isa, tally, block, &mut attempt);
        }
        if x_rest.is_empty() {
            break;
        }
        rest = TermSlices { x: x_rest, y: y_rest };
        partial = x_rest.len() < STRIDE;
        len = if partial { x_rest.len() } else { block_len.min(x_rest.len() / STRIDE * STRIDE) };
    }
}
