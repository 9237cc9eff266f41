//! Certified products with a few terms and columns, such as a batch of 4 × 4 matrices.

use exacta_core::Rounding;
use exacta_core::certified::{
    Element, Formula, Panel, Precision, SMALL_ENTRIES, SMALL_STEPS, SmallProducts,
};
use exacta_core::exact::Kernel;

use super::Redo;
use super::patience::Patience;
use crate::operands::HostArrays;
use crate::plan::{Axis, Nest, Offsets};
use crate::{Float, Interrupted, Interrupts, Neighbours, Operands, Output, with_float};

/// A second factor with more elements than this is better packed, as for a large product.
const MOST_ELEMENTS: usize = 256;
/// So is one with more columns.
const MOST_COLUMNS: usize = 16;
/// Fewer entries than this do not pay for a panel.
const FEWEST_ENTRIES: usize = 64;

/// A reduction whose results are the entries of small matrices that lie by rows, without gaps.
#[derive(Debug)]
pub struct SmallBatch<'a> {
    operands: &'a Operands<'a>,
    batches: Nest,
    rows: Axis,
    /// The rows, terms and columns of one product.
    shape: [usize; 3],
    /// The most products in a panel.
    together: usize,
    panel: Box<Panel>,
    interrupts: Interrupts,
}

impl<'a> SmallBatch<'a> {
    pub fn new(
        kernel: Kernel,
        operands: &'a Operands<'a>,
        interrupts: &Interrupts,
    ) -> Option<Self> {
        let (terms, (batches, rows, columns)) =
            (operands.plan.terms.inner, operands.plan.matrices()?);
        let shape @ [m, k, n] = [rows.len, terms.len, columns.len];
        let step = |x: usize, y: usize, result: usize| Offsets {
            x: x as isize,
            y: y as isize,
            result: result as isize,
        };
        let suits = matches!(operands.format, Float::F64 | Float::F32)
            && (1..=SMALL_STEPS).contains(&k)
            && (1..=MOST_COLUMNS).contains(&n)
            && k * n <= MOST_ELEMENTS
            && [rows.step, terms.step, columns.step]
                == [step(k, 0, n), step(1, n, 0), step(0, 1, 1)];
        if !suits || m == 0 {
            return None;
        }
        let is_packed = batches.inner.step == step(m * k, k * n, m * n);
        let together =
            if is_packed { (SMALL_ENTRIES / (m * n)).clamp(1, batches.inner.len) } else { 1 };
        (together * m * n >= FEWEST_ENTRIES).then(|| {
            let panel = Box::new(Panel::new(kernel, Formula::Dot, operands.format.id()));
            Self { operands, batches, rows, shape, together, panel, interrupts: interrupts.clone() }
        })
    }

    /// Writes every entry. Those in doubt go to `redo`, and their number is returned.
    pub fn run<E: From<Interrupted>>(
        mut self,
        rounding: Rounding,
        out: &mut Output<'_>,
        redo: Redo<'_, E>,
    ) -> Result<usize, E> {
        let (operands, [_, k, n], batches) = (self.operands, self.shape, self.batches.clone());
        let (mut fast, mut doubts, mut redone) = (Patience::default(), Vec::new(), 0);
        for (start, count) in batches.pieces(operands.plan.start, self.together) {
            for (first, m) in self.rows.pieces(start, SMALL_ENTRIES / n) {
                let mut attempt = |precision| {
                    match operands.format {
                        Float::F32 => self.estimate::<f32>(first, count, m, precision),
                        _ => self.estimate::<f64>(first, count, m, precision),
                    }
                    doubts.clear();
                    with_float!(out.format, G => {
                        let out = &mut out.typed()[first.result as usize..];
                        self.panel.round_into::<G>(rounding, out, 1, |lane| doubts.push(lane));
                    });
                    doubts.is_empty()
                };
                let is_settled = fast.tries() && {
                    let is_settled = attempt(Precision::Fast);
                    fast.note(usize::from(!is_settled), 1);
                    is_settled
                };
                if !is_settled {
                    attempt(Precision::WithCare);
                }
                for &lane in &doubts {
                    let (product, row, column) = (lane / (m * n), lane / n % m, lane % n);
                    let across = Axis { len: 1, step: Offsets { x: 0, y: 1, result: 1 } };
                    let within = self.rows.step * row + across.step * column;
                    redo(
                        Neighbours {
                            operands,
                            first: first + batches.inner.step * product + within,
                            across,
                        },
                        out,
                    )?;
                }
                redone += doubts.len();
                self.interrupts.after(count * m * k * n)?;
            }
        }
        Ok(redone)
    }

    /// Finishes the panel for `count` products of `m` rows.
    fn estimate<T: Element>(
        &mut self,
        first: Offsets,
        count: usize,
        m: usize,
        precision: Precision,
    ) {
        let (HostArrays { x, y }, [_, k, n]) = (self.operands.host_arrays(), self.shape);
        let (a, b) =
            (x.slice(first.x, count * m * k), y.unwrap_or(x).slice(first.y, count * k * n));
        self.panel.start_small::<T>(SmallProducts { a, b, shape: [m, k, n] }, precision);
        if let Some(addend) = self.operands.addend {
            for lane in 0..count * m * n {
                self.panel.add_product(
                    lane,
                    addend.value(first.result as usize + lane),
                    addend.factor(),
                );
            }
        }
        self.panel.finish(1);
    }
}
