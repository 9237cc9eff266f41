//! The structures that the kernels take. `terms.cuh` and `goal.cuh` describe their fields.

use exacta_array::gpu::{self, Axis, Plan};
use exacta_core::format::FixedId;
use exacta_core::{FormatId, Rounding};

use crate::kernel::Kernel;
use crate::{Error, THREADS};

/// The terms that a thread loads at once.
pub const BATCH: usize = 8;
/// The most loops over the results, the terms and an addend together.
const LOOPS: usize = 32;

/// What each result is. A dot product is the sum of its products.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i64)]
#[expect(missing_docs, reason = "they are the engine's operations")]
pub enum Statistic {
    Sum,
    Mean,
    Norm,
    Variance,
    Deviation,
    /// The weights are the first operand.
    WeightedMean,
}

/// The totals that a result needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(i64)]
pub enum Kind {
    #[default]
    Sums,
    Products,
    Both,
}

impl Kind {
    pub fn of(statistic: Statistic, has_pairs: bool) -> Self {
        match statistic {
            Statistic::Sum | Statistic::Mean if !has_pairs => Self::Sums,
            Statistic::Sum | Statistic::Mean | Statistic::Norm => Self::Products,
            Statistic::Variance | Statistic::Deviation | Statistic::WeightedMean => Self::Both,
        }
    }

    /// The name of one of the kernels that differ by kind.
    pub fn kernel(self, family: &str) -> String {
        [family, ["_sums", "_products", "_both"][self as usize]].concat()
    }
}

/// A format that the kernels read and write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(i64)]
#[expect(missing_docs, reason = "the names are those of `FormatId`")]
pub enum Format {
    #[default]
    F64,
    F32,
    F16,
    BF16,
}

impl Format {
    /// Fails for a format that the kernels lack.
    pub fn of(format: FormatId) -> Result<Self, Error> {
        Ok(match format {
            FormatId::F64 => Self::F64,
            FormatId::F32 => Self::F32,
            FormatId::F16 => Self::F16,
            FormatId::BF16 => Self::BF16,
            _ => {
                return Err(Error::Refused(format!(
                    "a GPU takes f64, f32, f16 and bf16, not {format}"
                )));
            }
        })
    }

    pub(super) fn size(self) -> usize {
        [8, 4, 2, 2][self as usize]
    }

    pub(super) fn precision(self) -> u32 {
        [53, 24, 11, 8][self as usize]
    }
}

/// What each result is, and how it is rounded.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Goal {
    pub(super) statistic: Statistic,
    pub(super) format: Format,
    rounding: i64,
    ddof: u64,
    pub(super) fewest: u64,
    fill: u64,
}

impl Goal {
    const DOWN: i64 = 1;

    /// `ddof` is 0 but for a variance or a deviation.
    pub fn new(statistic: Statistic, ddof: u64, format: Format, rounding: Rounding) -> Self {
        let rounding = match rounding {
            Rounding::Nearest => 0,
            Rounding::Down => Self::DOWN,
            Rounding::Up => 2,
            Rounding::TowardZero => 3,
        };
        Self { statistic, format, rounding, ddof, fewest: 0, fill: 0 }
    }

    /// Has a result of fewer terms than this get the encoding `fill`.
    #[must_use]
    pub fn filling(self, fewest: u64, fill: u64) -> Self {
        Self { fewest, fill, ..self }
    }

    pub(super) fn rounds_down(self) -> bool {
        self.rounding == Self::DOWN
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Results {
    pub array: u64,
    pub goal: Goal,
    pub earlier_flag: u64,
    pub flag: u64,
    pub stamp: u64,
}

impl Results {
    /// The same results for the next tier. The flags of the tiers are neighbours.
    pub fn next_tier(self) -> Self {
        Self { earlier_flag: self.flag, flag: self.flag + 8, ..self }
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Offsets([i64; 3]);

impl From<gpu::Offsets> for Offsets {
    fn from(gpu::Offsets { x, y, result }: gpu::Offsets) -> Self {
        Self([x as i64, y as i64, result as i64])
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Loop {
    pub len: usize,
    step: Offsets,
}

impl From<Axis> for Loop {
    fn from(axis: Axis) -> Self {
        Self { len: axis.len, step: axis.step.into() }
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Nest {
    first: usize,
    depth: usize,
    pub len: usize,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Indices {
    array: u64,
    size: i64,
    stride: i64,
}

impl Indices {
    /// A vector of integers at this address.
    pub fn new(address: u64, vector: &gpu::GpuArray<'_>) -> Self {
        let size = vector.format().size();
        let signed = FixedId::new(true, 8 * size as u8, 0).map(FormatId::Fixed);
        let size = if Some(vector.format()) == signed { -(size as i64) } else { size as i64 };
        Self { array: address, size, stride: vector.axes()[0].1 as i64 }
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Sparse {
    pub offsets: Indices,
    pub columns: Indices,
    pub entries: usize,
    pub width: usize,
    pub fault: u64,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Terms {
    pub x: u64,
    pub y: u64,
    pub format: Format,
    pub kind: Kind,
    pub skips_nan: i64,
    pub is_negated: i64,
    pub start: Offsets,
    pub results: Nest,
    pub runs: Nest,
    pub run: Loop,
    pub addend: u64,
    pub addends: Nest,
    pub addend_factor: f64,
    pub sparse: Sparse,
    pub loops: [Loop; LOOPS],
}

impl Terms {
    /// With one more term for each result, from an array that has the results' shape.
    pub fn plus(
        mut self,
        address: u64,
        axes: &[(usize, isize)],
        factor: f64,
    ) -> Result<Self, Error> {
        let axis =
            |&(len, x): &(usize, isize)| Axis { len, step: gpu::Offsets { x, y: 0, result: 0 } };
        let nest = gpu::Nest::in_order(axes.iter().map(axis).filter(|it| it.len != 1).collect());
        self.addends = self.nest(0, nest.loops().rev())?;
        Ok(Self { addend: address, addend_factor: factor, ..self })
    }

    /// The same operands, with these loops.
    pub fn over(mut self, plan: &Plan) -> Result<Self, Error> {
        self.results = self.nest(self.addends.depth, plan.results.loops().rev())?;
        let first = self.results.first + self.results.depth;
        self.runs = self.nest(first, plan.terms.loops().rev().skip(1))?;
        Ok(Self { start: plan.start.into(), run: plan.terms.inner.into(), ..self })
    }

    fn nest(&mut self, first: usize, axes: impl Iterator<Item = Axis>) -> Result<Nest, Error> {
        let mut nest = Nest { first, depth: 0, len: 1 };
        for axis in axes {
            *self.loops.get_mut(first + nest.depth).ok_or_else(|| {
                Error::TooLarge(format!(
                    "on a GPU, the arrays may have {LOOPS} axes that do not merge"
                ))
            })? = axis.into();
            (nest.depth, nest.len) = (nest.depth + 1, nest.len * axis.len);
        }
        Ok(nest)
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Tiling {
    pub lanes: usize,
    pub tiles: usize,
    pub splits: usize,
    is_across: i64,
}

impl Tiling {
    /// Shares out the terms of a plan, so that a warp's loads are neighbours and the GPU is full.
    pub fn new(plan: &Plan, kernel: Kernel) -> Self {
        let (results, run, block) = (plan.results.len(), plan.terms.inner.len, THREADS as usize);
        let is_across = is_across(plan);
        let useful = run.div_ceil(BATCH).next_power_of_two();
        let (mut lanes, most) = match is_across {
            true => (1, block / plan.results.inner.len.min(32).next_power_of_two()),
            false => (useful.min(32), block),
        };
        while lanes < useful.min(most) && 2 * lanes * results <= kernel.wave * block {
            lanes *= 2;
        }
        let spans = run.div_ceil(lanes * BATCH) * (plan.terms.len() / run.max(1));
        let tiling = Self::along(results, lanes);
        let splits = (kernel.wave / tiling.tiles.max(1)).min(spans).max(1);
        Self { splits, is_across: is_across.into(), ..tiling }
    }

    /// This many neighbouring threads for each result, and no splits.
    pub fn along(results: usize, lanes: usize) -> Self {
        Self { lanes, tiles: results.div_ceil(THREADS as usize / lanes), splits: 1, is_across: 0 }
    }

    /// A block for each piece of work, up to as many as a grid takes.
    pub fn blocks(self) -> usize {
        (self.tiles * self.splits).min(1 << 22)
    }
}

/// Whether neighbouring results lie closer in memory than the terms of one.
pub fn is_across(plan: &Plan) -> bool {
    plan.results.inner.len > 1 && plan.are_columns(plan.results.inner)
}
