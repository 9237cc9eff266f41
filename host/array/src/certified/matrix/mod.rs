//! Certified matrix products, a tile of entries at a time.
//!
//! A tile starts with the cheapest [`Method`] that suits its formats. If that leaves many entries in
//! doubt, the [`Facts`] of its rows and columns settle those that are exact, and then a more precise
//! method is tried. The last few go to an accumulator.

mod anchored;
mod block;
mod facts;
mod plain;
mod totals;

use exacta_core::Rounding;
use exacta_core::certified::{Ball, Estimate, Formula, STEPS};
use exacta_core::exact::Kernel;
use exacta_core::format::Floating;

pub use self::block::norm;
use self::block::{Block, Lines};
use self::facts::Facts;
use self::totals::{Method, TileTotals};
use super::Redo;
use crate::plan::{Axis, Nest, Offsets};
use crate::{Float, Interrupted, Interrupts, Neighbours, Operands, Output, with_float};

/// With fewer rows or columns than this, packing costs more than it saves.
const FEWEST_LINES: usize = 6;
/// With fewer terms than this, so does setting up anchors for each entry.
const FEWEST_TERMS: usize = 6;
/// The side of the corner that is tried first, to find the method that a large tile needs.
const PROBE: usize = 8;
/// An accumulator takes about this many times as long as a method, for one entry.
const EXACT_COST: usize = 20;

/// A reduction whose results are the entries of one or more matrix products.
#[derive(Debug)]
pub struct MatrixProduct<'a> {
    operands: &'a Operands<'a>,
    /// The loop over the matrices.
    batches: Nest,
    rows: Axis,
    columns: Axis,
    blocks: [Block; 2],
    totals: TileTotals,
    /// The entries of the current tile that have not been written, by row and column.
    doubts: Vec<(u16, u16)>,
    interrupts: Interrupts,
}

/// Some rows and columns of one product.
#[derive(Clone, Copy)]
struct Tile {
    first: Offsets,
    rows: Axis,
    columns: Axis,
}

impl Tile {
    fn len(self) -> usize {
        self.rows.len * self.columns.len
    }

    /// Its parts, with up to this many rows and columns.
    fn parts(self, side: usize) -> impl Iterator<Item = Self> {
        self.rows.pieces(self.first, side).flat_map(move |(first, rows)| {
            self.columns
                .pieces(first, side)
                .map(move |(first, columns)| self.at(first, rows, columns))
        })
    }

    fn at(self, first: Offsets, rows: usize, columns: usize) -> Self {
        Self {
            first,
            rows: Axis { len: rows, ..self.rows },
            columns: Axis { len: columns, ..self.columns },
        }
    }

    #[inline(always)]
    fn entry(self, row: usize, column: usize) -> Offsets {
        self.first + self.rows.step * row + self.columns.step * column
    }
}

impl<'a> MatrixProduct<'a> {
    /// `None` unless one axis of the results moves in each operand alone.
    pub fn new(
        kernel: Kernel,
        operands: &'a Operands<'a>,
        interrupts: &Interrupts,
    ) -> Option<Self> {
        let (batches, rows, columns) = operands.plan.matrices()?;
        let pays =
            rows.len.min(columns.len) >= FEWEST_LINES && operands.plan.terms.len() >= FEWEST_TERMS;
        pays.then(|| Self {
            operands,
            batches,
            rows,
            columns,
            blocks: [(); 2].map(|()| Block::new(kernel, operands.format)),
            totals: TileTotals::new(kernel),
            doubts: Vec::new(),
            interrupts: interrupts.clone(),
        })
    }

    /// Writes every entry. Those in doubt go to `redo`, and their number is returned.
    pub fn run<E: From<Interrupted>>(
        mut self,
        rounding: Rounding,
        out: &mut Output<'_>,
        redo: Redo<'_, E>,
    ) -> Result<usize, E> {
        let is_narrow = self.operands.format != Float::F64 && out.format != Float::F64;
        let is_plain = is_narrow && cfg!(feature = "gemm");
        let (method, mut redone) = (if is_plain { Method::Plain } else { Method::Anchored }, 0);
        for (first, _) in self.batches.clone().pieces(self.operands.plan.start, 1) {
            let whole = Tile { first, rows: self.rows, columns: self.columns };
            redone += self.write_area(whole, method, rounding, out, redo)?;
        }
        Ok(redone)
    }

    /// Tries a method on each tile of an area, and the next method on any tile that defeats it.
    fn write_area<E: From<Interrupted>>(
        &mut self,
        area: Tile,
        method: Method,
        rounding: Rounding,
        out: &mut Output<'_>,
        redo: Redo<'_, E>,
    ) -> Result<usize, E> {
        let (operands, mut redone) = (self.operands, 0);
        for tile in area.parts(self.side(method, out.format)) {
            let probes =
                method.next().is_some() && tile.rows.len.min(tile.columns.len) >= 8 * PROBE;
            let corner = tile.at(tile.first, PROBE, PROBE);
            let is_settled = (!probes || self.attempt(corner, method, rounding, out)?)
                && self.attempt(tile, method, rounding, out)?;
            if let Some(next) = method.next().filter(|_| !is_settled) {
                redone += self.write_area(tile, next, rounding, out, redo)?;
                continue;
            }
            // Neighbours in a column share its cache lines.
            self.doubts.sort_unstable_by_key(|&(_, column)| column);
            for &(row, column) in &self.doubts {
                let first = tile.entry(row.into(), column.into());
                redo(Neighbours { operands, first, across: Axis { len: 1, ..tile.rows } }, out)?;
            }
            redone += self.doubts.len();
        }
        Ok(redone)
    }

    /// The side of a tile. A larger one copies each operand less often, but its totals and blocks
    /// must stay within 2.5 times the memory of the operands and the result.
    fn side(&self, method: Method, to: Float) -> usize {
        let (m, n, k) = (self.rows.len, self.columns.len, self.operands.plan.terms.len());
        let data = ((m + n).saturating_mul(k).saturating_mul(self.operands.format.size()))
            .saturating_add(m * n * to.size());
        let (sides, entry_bytes) = match method {
            Method::Plain => (&[1024, 512, 256, 128][..], 12),
            Method::Anchored | Method::Deep => (&[512, 256, 128][..], 36),
        };
        let fits = |&side: &usize| {
            let (m, n) = (m.min(side), n.min(side));
            (entry_bytes * m * n + (m + n) * (16 * STEPS.min(k) + k / 4)) * 2 / 5 <= data
        };
        sides.iter().copied().find(fits).unwrap_or(64)
    }

    /// Writes the entries that a method settles, lists the others, and says whether those are few.
    fn attempt(
        &mut self,
        tile: Tile,
        method: Method,
        rounding: Rounding,
        out: &mut Output<'_>,
    ) -> Result<bool, Interrupted> {
        self.totals.start(method, tile.rows.len, tile.columns.len);
        self.for_each_block(tile, |totals, blocks| totals.add(blocks))?;
        self.doubts.clear();
        with_float!(out.format, G => self.write::<G>(tile, rounding, out.typed()));

        // Finding the facts of a line costs about as much as redoing an entry.
        if self.doubts.len() > (tile.rows.len + tile.columns.len).min(tile.len() / EXACT_COST) {
            let facts = self.facts(tile)?;
            with_float!(out.format, G => self.write_known::<G>(tile, &facts, rounding, out.typed()));
        }
        Ok(self.doubts.len() <= tile.len() / EXACT_COST + 1)
    }

    fn facts(&mut self, tile: Tile) -> Result<[Facts; 2], Interrupted> {
        let (terms, is_ieee) =
            (self.operands.plan.terms.len(), self.operands.format.id().is_ieee());
        let mut facts =
            [tile.rows, tile.columns].map(|lines| Facts::new(lines.len, terms, is_ieee));
        self.for_each_block(tile, |_, blocks| {
            facts.iter_mut().zip(blocks).for_each(|(facts, block)| facts.add(block));
        })?;
        Ok(facts)
    }

    /// Loads the tile's rows and columns, some terms at a time.
    fn for_each_block(
        &mut self,
        tile: Tile,
        mut visit: impl FnMut(&mut TileTotals, &[Block; 2]),
    ) -> Result<(), Interrupted> {
        let (arrays, terms) = (self.operands.host_arrays(), self.operands.plan.terms.inner);
        let (x, y) = (arrays.x, arrays.y.unwrap_or(arrays.x));
        for (at, steps) in terms.pieces(tile.first, STEPS) {
            let (rows, columns) = (tile.rows, tile.columns);
            self.blocks[0].load(x, at.x, Lines(rows.len, rows.step.x), Lines(steps, terms.step.x));
            self.blocks[1].load(
                y,
                at.y,
                Lines(columns.len, columns.step.y),
                Lines(steps, terms.step.y),
            );
            visit(&mut self.totals, &self.blocks);
            self.interrupts.after(tile.len() * steps)?;
        }
        Ok(())
    }

    fn write<G: Floating>(&mut self, tile: Tile, rounding: Rounding, out: &mut [G]) {
        let Self { operands, totals, doubts, .. } = self;
        let is_common = rounding == Rounding::Nearest
            && operands.addend.is_none()
            && tile.columns.step.result == 1;
        for row in 0..tile.rows.len {
            let (start, len) = (tile.entry(row, 0).result as usize, tile.columns.len);
            let mut doubt = |column: usize| doubts.push((row as u16, column as u16));
            if is_common && totals.round_row(row, &mut out[start..start + len], &mut doubt) {
                continue;
            }
            for column in 0..len {
                let entry = tile.entry(row, column);
                match round(operands, entry, totals.ball(row, column), rounding) {
                    Some(result) => out[entry.result as usize] = result,
                    None => doubt(column),
                }
            }
        }
    }

    fn write_known<G: Floating>(
        &mut self,
        tile: Tile,
        facts: &[Facts; 2],
        rounding: Rounding,
        out: &mut [G],
    ) {
        let (Self { operands, totals, doubts, .. }, [rows, columns]) = (self, facts);
        doubts.retain(|&(row, column)| {
            let (row, column) = (row.into(), column.into());
            let (entry, lines) = (tile.entry(row, column), [rows.line(row), columns.line(column)]);
            let result = match facts::refine(lines, || totals.ball(row, column)) {
                Some(ball) => round(operands, entry, ball, rounding),
                None => G::from_value(G::NAN.to_value(), rounding).ok().map(|nan| nan.value),
            };
            result.map(|result| out[entry.result as usize] = result).is_none()
        });
    }
}

/// An entry with its addend, unless it is in doubt.
#[inline(always)]
fn round<G: Floating>(
    operands: &Operands<'_>,
    entry: Offsets,
    ball: Ball,
    rounding: Rounding,
) -> Option<G> {
    let mut estimate = Estimate::of_products(ball);
    // Terms that are not finite may lie behind such a ball, and then the addend cannot decide.
    if !ball.high.is_finite() {
        return None;
    }
    if let Some(addend) = &operands.addend {
        estimate = estimate.plus_product(addend.value(entry.result as usize), addend.factor());
    }
    estimate.finish(Formula::Dot, 1).round(rounding)
}
