//! Guessing where a block's bits lie. A wrong guess costs only time: the pass reports it, and the
//! block is measured and added again.

use pulp::{Simd, WithSimd};

use super::block::TermBlock;
use super::cascade::{CascadePass, LEAST_EXACT_PRODUCT, LEVEL_BITS};
use super::scatter::Scatter;
use crate::exact::layout::Layout;
use crate::exact::limbs::{LimbStore, Limbs};
use crate::simd::Isa;

/// Blocks for which a grid is trusted, so that one outlier does not slow the rest of a long run.
const TRUSTED_BLOCKS: u32 = 64;
/// The terms that a first guess is made from.
const SAMPLE: usize = 256;
/// Blocks for which no guess is made, after a costly one has failed on terms that no grid covers.
const PAUSE: u32 = 8;

/// The levels of a pass.
#[derive(Clone, Copy)]
struct LevelGrid {
    top: i32,
    levels: i32,
}

impl LevelGrid {
    /// The cheapest grid for terms of this precision between two magnitudes, with room to spare.
    fn covering(least: f64, greatest: f64, precision: i32, has_excess: bool) -> Option<Self> {
        let exponent = |x: f64| (x.to_bits() >> 52 & 0x7FF) as i32 - 1023;
        let lowest_top = exponent(greatest) + 3;
        let needed = lowest_top - (exponent(least.min(greatest)) + 1 - precision);
        let levels =
            [1, 2, 3, 4, 6, 8].into_iter().find(|levels| levels * LEVEL_BITS >= needed + 4)?;
        let headroom = ((levels * LEVEL_BITS - needed) / 4).min(8);

        let least_unit = if has_excess { LEAST_EXACT_PRODUCT } else { -1074 };
        let top = (lowest_top + headroom).clamp(least_unit + levels * LEVEL_BITS, 1022);
        (top >= lowest_top).then_some(Self { top, levels })
    }
}

/// What became of a block.
pub(super) enum Outcome {
    Added,
    /// Its terms span so many bits that the integer path is the fastest.
    TooWide,
    /// It has terms that are not finite, or products beyond the range of f64.
    Declined,
}

/// Keeps the grid that fitted one block, as the guess for the next.
pub(super) struct GridTracker {
    isa: Isa,
    layout: Layout,
    /// `None` for terms that no grid covers.
    grid: Option<LevelGrid>,
    /// Whether the terms that were last measured seemed to be finite.
    is_finite: bool,
    blocks: u32,
    pause: u32,
}

impl GridTracker {
    pub fn new(isa: Isa, layout: Layout) -> Self {
        Self { isa, layout, grid: None, is_finite: true, blocks: 0, pause: 0 }
    }

    /// Adds either the whole block or nothing.
    pub fn deposit(&mut self, limbs: &mut Limbs<dyn LimbStore>, block: TermBlock<'_>) -> Outcome {
        if self.pause > 0 {
            self.pause -= 1;
        } else if self.blocks == 0 || self.grid.is_none() {
            self.grid = self.fit_grid(block.part(0, SAMPLE));
        }
        self.blocks = (self.blocks + 1) % TRUSTED_BLOCKS;
        if let Some(guess) = self.grid {
            if self.attempt(guess, limbs, block) {
                return Outcome::Added;
            }
            self.grid = self.fit_grid(block);
            // Samples of such terms keep fitting a grid that their blocks exceed.
            if self.grid.is_none() && self.is_finite && guess.levels > 4 {
                self.pause = PAUSE;
            }
        }
        match self.grid {
            Some(grid) if self.attempt(grid, limbs, block) => Outcome::Added,
            Some(_) => Outcome::Declined,
            None if !self.is_finite => Outcome::Declined,
            // Decoding in narrower vectors saves less than the detour through memory costs.
            None if self.isa.f64_lanes() < 8 => Outcome::TooWide,
            None if self.scatter(limbs, block) => Outcome::Added,
            None => Outcome::Declined,
        }
    }

    fn fit_grid(&mut self, block: TermBlock<'_>) -> Option<LevelGrid> {
        let (least, greatest) = self.isa.run(FindRange(block));
        self.is_finite = greatest.is_finite();
        // An f64 product is rounded to 53 bits, and its excess may lie a bit deeper than a level.
        let precision = self.layout.precision().min(54) as i32;
        let grid = LevelGrid::covering(least, greatest, precision, block.has_excess());
        // With more levels than this, the integer path can be faster.
        grid.filter(|grid| grid.levels <= self.isa.f64_lanes() + 2)
    }

    fn scatter(&self, limbs: &mut Limbs<dyn LimbStore>, block: TermBlock<'_>) -> bool {
        let Some(bins) = self.isa.run(Scatter(block)) else { return false };
        for (total, unit) in bins.totals() {
            limbs.add_wide(total, unit - self.layout.quantum());
        }
        true
    }

    fn attempt(
        &self,
        LevelGrid { top, levels }: LevelGrid,
        limbs: &mut Limbs<dyn LimbStore>,
        block: TermBlock<'_>,
    ) -> bool {
        match levels {
            1 => self.pass(CascadePass::<1> { block, top }, limbs),
            2 => self.pass(CascadePass::<2> { block, top }, limbs),
            3 => self.pass(CascadePass::<3> { block, top }, limbs),
            4 => self.pass(CascadePass::<4> { block, top }, limbs),
            6 => self.pass(CascadePass::<6> { block, top }, limbs),
            _ => self.pass(CascadePass::<8> { block, top }, limbs),
        }
    }

    fn pass<const LEVELS: usize>(
        &self,
        pass: CascadePass<'_, LEVELS>,
        limbs: &mut Limbs<dyn LimbStore>,
    ) -> bool {
        let mut offset = pass.top - self.layout.quantum();
        let Some(totals) = self.isa.run(pass) else { return false };
        for (terms, excess) in totals.terms.into_iter().zip(totals.excess) {
            offset -= LEVEL_BITS;
            limbs.add_wide(terms, offset);
            limbs.add_wide(-excess, offset - LEVEL_BITS);
        }
        true
    }
}

/// Finds the least non-zero magnitude and the greatest. A NaN may slip through; a pass catches it.
struct FindRange<'a>(TermBlock<'a>);

impl WithSimd for FindRange<'_> {
    type Output = (f64, f64);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let (zero, infinity) = (simd.splat_f64s(0.0), simd.splat_f64s(f64::INFINITY));
        let (mut least, mut greatest) = (infinity, zero);
        self.0.for_each(
            simd,
            #[inline(always)]
            |terms| {
                let term = terms.rounded(simd);
                let magnitude = simd.abs_f64s(term);
                least = simd.min_f64s(
                    least,
                    simd.select_f64s(simd.equal_f64s(term, zero), infinity, magnitude),
                );
                greatest = simd.max_f64s(greatest, magnitude);
            },
        );
        (simd.reduce_min_f64s(least), simd.reduce_max_f64s(greatest))
    }
}
