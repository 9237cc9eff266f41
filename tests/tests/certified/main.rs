//! Certified rounding, on every kernel that this processor can run.

mod bound;
mod quotients;
mod results;

use exacta_core::Format;
use exacta_core::certified::{
    DEPTH, Element, Enclosure, Estimate, Formula, Panel, Precision, Tile,
};
use exacta_core::exact::{Kernel, Statistic};
use exacta_core::format::widen;

const FORMULAS: [Formula; 6] = [
    Formula::SUM,
    Formula::Dot,
    Formula::Of(Statistic::Mean),
    Formula::Of(Statistic::Variance { ddof: 0 }),
    Formula::Of(Statistic::StdDev { ddof: 0 }),
    Formula::Of(Statistic::Norm),
];

/// The ways to one result's enclosure.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Run,
    /// In two parts, as threads take them.
    Merged,
    /// In a panel, under a guess that other results left.
    Row,
    Column,
    ColumnWithCare,
}

const WAYS: [Way; 5] = [Way::Run, Way::Merged, Way::Row, Way::Column, Way::ColumnWithCare];

/// Two lanes of a panel: one among whole vectors, and one in the last part of a vector.
const LANES: [usize; 2] = [5, 34];

/// What a way finds for some terms, of which there must be one at least. A statistic ignores `y`.
fn enclosures<F: Format>(
    kernel: Kernel,
    way: Way,
    formula: Formula,
    x: &[F],
    y: &[F],
) -> Vec<Enclosure> {
    let (y, count) = (if formula == Formula::Dot { y } else { x }, x.len() as u64);
    let of = |x, y| Estimate::of(kernel, formula, x, y);
    let mut panel = Panel::new(kernel, formula, F::ID);
    panel.start(LANES[1] + 1);
    let wide = |x: &[F]| widen::slice(kernel, x, &mut vec![0.0; x.len()]).to_vec();
    match (way, F::ID) {
        (Way::Run, _) => return vec![of(x, y).finish(formula, count)],
        (Way::Merged, _) => {
            let ((x, x_rest), (y, y_rest)) = (x.split_at(x.len() / 3), y.split_at(x.len() / 3));
            return vec![of(x, y).merged(of(x_rest, y_rest)).finish(formula, count)];
        }
        (_, f64::ID) => {
            fill::<f64>(&mut panel, way, bytemuck::cast_slice(x), bytemuck::cast_slice(y))
        }
        (_, f32::ID) => {
            fill::<f32>(&mut panel, way, bytemuck::cast_slice(x), bytemuck::cast_slice(y))
        }
        _ => fill(&mut panel, way, &wide(x), &wide(y)),
    }
    panel.finish(count);
    LANES.map(|lane| panel.enclosure(lane)).to_vec()
}

/// Gives the terms to [`LANES`], and terms of other sizes to the rest.
fn fill<T: Element>(panel: &mut Panel, way: Way, x: &[T], y: &[T]) {
    let other = |lane: usize| {
        let scale = [1e30, 3.0, 1e-30][lane % 3];
        exacta_core::format::convert(scale, Default::default()).unwrap().value
    };
    if way == Way::Row {
        for lane in LANES {
            let before = vec![other(lane - 2); x.len()];
            panel.add_runs(lane - 1, &[&before, x], &[&before, y]);
        }
        return;
    }
    let others: Vec<T> = (0..=LANES[1]).map(other).collect();
    let rows = |terms: &[T]| -> Vec<Vec<T>> {
        let row = |&term| {
            let mut row = others.clone();
            LANES.iter().for_each(|&lane| row[lane] = term);
            row
        };
        terms.iter().map(row).collect()
    };
    for (x, y) in x.chunks(DEPTH).zip(y.chunks(DEPTH)) {
        let (x, y) = (rows(x), rows(y));
        let [x, y] = [&x, &y].map(|rows| rows.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let precision =
            if way == Way::ColumnWithCare { Precision::WithCare } else { Precision::Fast };
        panel.add_tile(Tile { x: &x, y: &y, is_shared: false, strides: [0; 2] }, precision);
    }
}
