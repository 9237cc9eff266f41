//! What shows that an entry is exact, where an error bound cannot: zeros, and short significands.

use exacta_core::certified::Ball;

use super::block::Block;

/// The facts of each row, or of each column, of a tile.
pub struct Facts {
    is_ieee: bool,
    words: usize,
    /// The terms that have been seen in each line. It is a multiple of 64 until the last block.
    terms: usize,
    /// For each line, a bit for each term that is not zero, and one for each with a minus sign.
    masks: Vec<[u64; 2]>,
    /// For each line, a power of two that divides every term. It is zero if one is infinite, and a
    /// NaN if one is.
    units: Vec<f64>,
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    facts: &'a Facts,
    masks: &'a [[u64; 2]],
    unit: f64,
}

impl Facts {
    pub fn new(lines: usize, terms: usize, is_ieee: bool) -> Self {
        let words = terms.div_ceil(64);
        let (masks, units) = (vec![[0; 2]; lines * words], vec![f64::INFINITY; lines]);
        Self { is_ieee, words, terms: 0, masks, units }
    }

    /// Takes the next terms of every line.
    pub fn add(&mut self, block: &Block) {
        let lines = self.masks.chunks_exact_mut(self.words).zip(&mut self.units);
        for (line, (masks, unit)) in lines.enumerate() {
            let (mut terms, mut lowest, mut highest) = (block.line(line), u32::MAX, 0);
            for mask in masks[self.terms / 64..].iter_mut().take(block.steps.0.div_ceil(64)) {
                let (mut nonzero, mut negative) = (0, 0);
                for (bit, term) in (0..64).zip(&mut terms) {
                    let magnitude = term.abs().to_bits();
                    nonzero |= u64::from(magnitude != 0) << bit;
                    negative |= term.to_bits() >> 63 << bit;
                    let place = (magnitude >> 52) as u32 + (magnitude | 1 << 52).trailing_zeros();
                    lowest = lowest.min(place | u32::from(magnitude == 0).wrapping_neg());
                    highest = highest.max(magnitude);
                }
                *mask = [nonzero, negative];
            }
            // The lowest set bit of a normal term is worth 2^(place − 1075). The least subnormal divides
            // every term.
            let own = match f64::from_bits(highest) {
                0.0 => f64::INFINITY,
                highest if highest.is_finite() => {
                    f64::from_bits(u64::from(lowest.saturating_sub(52)) << 52)
                        .max(f64::from_bits(1))
                }
                highest => {
                    if highest.is_nan() {
                        f64::NAN
                    } else {
                        0.0
                    }
                }
            };
            *unit = if own.is_nan() || own < *unit { own } else { *unit };
        }
        self.terms += block.steps.0;
    }

    pub fn line(&self, line: usize) -> Line<'_> {
        Line {
            facts: self,
            masks: &self.masks[line * self.words..][..self.words],
            unit: self.units[line],
        }
    }
}

/// The ball of an entry, made exact if the facts of its row and column allow. It is `None` if a term
/// is a NaN.
pub fn refine([row, column]: [Line<'_>; 2], ball: impl Fn() -> Ball) -> Option<Ball> {
    if row.unit.is_nan() || column.unit.is_nan() {
        return None;
    }
    let pairs = || row.masks.iter().zip(column.masks);
    if row.unit == 0.0 || column.unit == 0.0 {
        return Some(Ball::exactly(f64::NAN));
    }
    if pairs().any(|([a, _], [b, _])| a & b != 0) {
        return Some(ball().on_grid(row.unit * column.unit));
    }
    // Every product is a zero, and the total is −0 only if each of them is.
    let unlike: usize = pairs().map(|([_, a], [_, b])| (a ^ b).count_ones() as usize).sum();
    Some(Ball::exactly(if row.facts.is_ieee && unlike == row.facts.terms { -0.0 } else { 0.0 }))
}
