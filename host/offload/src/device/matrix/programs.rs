//! The programs for tiles that need more than [`Program::matrix`].

use exacta_core::Rounding;
use exacta_core::offload::program::Index::{X, Y, Z};
use exacta_core::offload::program::{Builder, Input, LaneFormat, Memory, Output, Program, Totals};
use exacta_core::offload::wire::Lanes;

use super::Shape;

pub const FITS: &str = "a tile fits the lanes";

/// Where the addends are written: after the matrix, in a row for each of its rows.
pub fn addends_at(lanes: &Lanes, shape: Shape) -> usize {
    shape.rows.div_ceil(lanes.count) * shape.inner
}

/// One pass takes all the vectors and then the addends' factor, and gives every result.
pub fn with_addends<F: LaneFormat>(lanes: &Lanes, shape: Shape, rounding: Rounding) -> Program<F> {
    let Shape { rows, inner, vectors, .. } = shape;
    let (blocks, rest) = (rows / lanes.count, rows % lanes.count);
    let block = |program: &mut Builder<F>, first: usize, rows: usize| {
        let addend = Memory::at(addends_at(lanes, shape) + first * vectors);
        program.add(inner, Memory::at(first * inner).plus(X), Input::at(0).plus(Y));
        program.add(1, addend.plus(Z), Input::at(vectors * inner)).round(Output(rows));
    };
    let mut program = Builder::new(lanes, vectors * inner + 1);
    program.repeat(vectors, [0, inner, 1], |vector| {
        if blocks > 0 {
            vector.repeat(blocks, [inner, 0, vectors], |it| block(it, 0, lanes.count));
        }
        if rest > 0 {
            block(vector, blocks, rest);
        }
    });
    program.finish(rounding).expect(FITS)
}

/// One pass takes a piece of each vector, adds its products to the totals, and gives every result so
/// far. There is either one vector, or at most one row in each lane.
pub fn with_totals<F: LaneFormat>(lanes: &Lanes, piece: Shape, rounding: Rounding) -> Program<F> {
    let Shape { rows, inner, vectors, .. } = piece;
    let (blocks, rest) = (rows / lanes.count, rows % lanes.count);
    let block = |program: &mut Builder<F>, first: usize, rows: usize| {
        program.add(inner, Memory::at(first * inner).plus(X), Input::at(0).plus(Y));
        program.round_total(Output(rows), Totals::at(first).plus(Z));
    };
    let mut program = Builder::new(lanes, vectors * inner);
    program.repeat(vectors, [0, inner, 1], |vector| {
        if blocks > 0 {
            vector.repeat(blocks, [inner, 0, 1], |it| block(it, 0, lanes.count));
        }
        if rest > 0 {
            block(vector, blocks, rest);
        }
    });
    program.finish(rounding).expect(FITS)
}
