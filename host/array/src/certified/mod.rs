//! The core's certified kernels, over strided arrays.

mod layout;
mod loader;
mod matrix;
mod panels;
mod patience;
mod small;
mod stage;

use exacta_core::Rounding;
use exacta_core::certified::{self, Estimate, Formula};
use exacta_core::exact::Kernel;
use exacta_core::format::Floating;

use self::matrix::MatrixProduct;
pub(crate) use self::matrix::norm;
use self::panels::Panels;
use self::small::SmallBatch;
use crate::{Float, Interrupted, Neighbours, Operands, Output, PackedTerms, Workers};

/// Writes some results exactly.
type Redo<'a, E> = &'a mut dyn FnMut(Neighbours<'_>, &mut Output<'_>) -> Result<(), E>;

/// The result of some neighbouring f64 or f32 terms, to nearest in their own format, unless it needs
/// the exact path. It allocates nothing, which matters when they are few.
pub fn lone(formula: Formula, format: Float, terms: PackedTerms<'_>) -> Option<f64> {
    fn typed<F: Floating + Into<f64>>(formula: Formula, (x, y): (&[F], &[F])) -> Option<f64> {
        let kernel = Kernel::detect();
        let suits = x.len() == y.len() && certified::suits_run(kernel, formula, F::ID, x.len());
        let estimate = suits.then(|| Estimate::of(kernel, formula, x, y))?;
        estimate.finish(formula, x.len() as u64).round::<F>(Rounding::Nearest).map(F::into)
    }
    match format {
        Float::F64 => typed::<f64>(formula, terms.typed()),
        Float::F32 => typed::<f32>(formula, terms.typed()),
        Float::F16 | Float::BF16 | Float::Posit32 | Float::BPosit32 => None,
    }
}

/// What each result of a shortcut is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// One of the core's formulas.
    Of(Formula),
    /// `Σx·y / Σx`.
    WeightedMean,
}

/// A reduction that certified rounding suits.
#[derive(Debug)]
pub struct Shortcut<'a>(Strategy<'a>);

#[derive(Debug)]
enum Strategy<'a> {
    Panels(Panels<'a>),
    Small(SmallBatch<'a>),
    Matrix(MatrixProduct<'a>),
}

impl<'a> Shortcut<'a> {
    /// `None` if accumulators alone are faster, or the bound would not hold.
    pub fn new(
        kernel: Kernel,
        quantity: Quantity,
        operands: &'a Operands<'a>,
        workers: Workers,
    ) -> Option<Self> {
        let formula = match quantity {
            Quantity::Of(formula) => formula,
            Quantity::WeightedMean => Formula::Dot,
        };
        let is_usable = operands.gpu().is_none()
            && certified::is_sound(formula, operands.format.id(), operands.plan.terms.len() as u64)
            && certified::is_fast(kernel, formula);
        if !is_usable {
            return None;
        }
        if quantity == Quantity::Of(Formula::Dot) {
            if let Some(small) = SmallBatch::new(kernel, operands, &workers.interrupts) {
                return Some(Self(Strategy::Small(small)));
            }
            if let Some(matrix) = MatrixProduct::new(kernel, operands, &workers.interrupts) {
                return Some(Self(Strategy::Matrix(matrix)));
            }
        }
        let panels = Panels::new(kernel, formula, operands, workers)?;
        let is_ratio = quantity == Quantity::WeightedMean;
        Some(Self(Strategy::Panels(if is_ratio { panels.over_first_sums(kernel) } else { panels })))
    }

    /// The most results that are redone at a time.
    pub fn redo_width(&self) -> usize {
        match &self.0 {
            Strategy::Panels(panels) => panels.redo_width(),
            Strategy::Small(_) | Strategy::Matrix(_) => 1,
        }
    }

    /// Writes every result. Those in doubt go to `redo`, and their number is returned.
    pub fn run<E: From<Interrupted>>(
        self,
        rounding: Rounding,
        out: &mut Output<'_>,
        redo: Redo<'_, E>,
    ) -> Result<usize, E> {
        match self.0 {
            Strategy::Panels(panels) => panels.run(rounding, out, redo),
            Strategy::Small(small) => small.run(rounding, out, redo),
            Strategy::Matrix(matrix) => matrix.run(rounding, out, redo),
        }
    }
}
