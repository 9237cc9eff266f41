//! Work on arrays, in the form in which a GPU takes it: operands that suit each other, and loops that
//! reach only their elements.

mod array;

use exacta_core::FormatId;

pub use self::array::{Elements, GpuArray};
use crate::addend::Addend;
pub use crate::plan::{Axis, Nest, Offsets, Plan};
use crate::products::{line_up, matmul_shape, sparse_shape, unfit_addend};
use crate::values::check_keys;
use crate::view::broadcast_axes;
use crate::{Operands, ShapeError};

/// One array or two, and what is made of them. The results are in C order.
#[derive(Debug)]
pub struct GpuWork<'a>(GpuParts<'a>);

/// What a [`GpuWork`] consists of. It is only lent, so that it stays as it was checked.
#[derive(Debug)]
pub struct GpuParts<'a> {
    /// The terms, or their first factors.
    pub x: GpuArray<'a>,
    /// Without it, products are squares.
    pub y: Option<GpuArray<'a>>,
    /// The loops over the operands.
    pub plan: Plan,
    /// What those loops stand for.
    pub form: Form<'a>,
    /// How many results there are.
    pub results: usize,
    /// Whether a NaN in either operand is a gap.
    pub skips_nan: bool,
    /// Whether every product is negated, but not an addend.
    pub is_negated: bool,
    /// One more term for each result: an array of their shape, and a factor.
    pub addend: Option<(GpuArray<'a>, f64)>,
}

/// How terms go to results.
#[derive(Debug)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Form<'a> {
    /// Each result has all the terms of the plan.
    Axes,
    /// The plan's results are lines, with a result for each term.
    Running,
    /// The plan's results are lines, each with `count` groups. The keys have not been checked.
    Keyed { keys: GpuArray<'a>, count: usize },
    /// The first operand is the values of a matrix in compressed rows, whose indices have not been
    /// checked. A result's `x` is its row, and the plan's terms are the matrix's columns.
    Sparse { offsets: GpuArray<'a>, columns: GpuArray<'a> },
}

impl<'a> GpuWork<'a> {
    /// Reduces some axes of one array, or of two that broadcast.
    pub fn along(arrays: Vec<GpuArray<'a>>, reduced: &[usize]) -> Result<Self, ShapeError> {
        let plan = Plan::new(&arrays[0].axes, &arrays[arrays.len() - 1].axes, reduced)?;
        Self::new(arrays, plan.results.len(), plan, Form::Axes)
    }

    /// A result for each element, of all those up to it along an axis.
    pub fn running(x: GpuArray<'a>, axis: usize) -> Result<Self, ShapeError> {
        let plan = lines(&x, &x, axis, None)?;
        Self::new(vec![x], plan.results.len() * plan.terms.len(), plan, Form::Running)
    }

    /// Puts `count` groups in the place of one axis.
    pub fn by_keys(
        arrays: Vec<GpuArray<'a>>,
        keys: GpuArray<'a>,
        count: usize,
        axis: usize,
    ) -> Result<Self, ShapeError> {
        let plan = lines(&arrays[0], &arrays[arrays.len() - 1], axis, Some(count))?;
        check_keys(keys.format, &keys.shape(), plan.terms.len(), plan.results.len(), count)?;
        Self::new(arrays, plan.results.len() * count, plan, Form::Keyed { keys, count })
    }

    /// `a · b`, with the shapes of `numpy.matmul`.
    pub fn matmul(mut a: GpuArray<'a>, mut b: GpuArray<'a>) -> Result<Self, ShapeError> {
        matmul_shape(&a.shape(), &b.shape())?;
        let last = line_up(&mut a.axes, &mut b.axes);
        Self::along(vec![a, b], &[last])
    }

    /// A matrix in compressed rows, times a vector or a matrix.
    pub fn sparse(
        [rows, width]: [usize; 2],
        [offsets, columns]: [GpuArray<'a>; 2],
        values: GpuArray<'a>,
        mut dense: GpuArray<'a>,
    ) -> Result<Self, ShapeError> {
        sparse_shape([rows, width], &dense.shape())?;
        let are_integers = [&offsets, &columns].map(|it| matches!(it.format, FormatId::Fixed(_)));
        let is_vector = matches!(values.axes[..], [(0 | 1, _) | (_, 1)]);
        let fit = offsets.shape() == [rows + 1] && columns.shape() == values.shape();
        if are_integers != [true; 2] || !is_vector || !fit {
            let rule = "one offset more than it has rows, and a column for each of its values";
            return Err(ShapeError(format!("a sparse matrix needs {rule}, which are contiguous")));
        }
        let mut places = vec![(rows, 1), (width, 0)];
        let last = line_up(&mut places, &mut dense.axes);
        let plan = Plan::new(&places, &dense.axes, &[last])?;
        Self::new(vec![values, dense], plan.results.len(), plan, Form::Sparse { offsets, columns })
    }

    fn new(
        mut arrays: Vec<GpuArray<'a>>,
        results: usize,
        plan: Plan,
        form: Form<'a>,
    ) -> Result<Self, ShapeError> {
        let (x, y) = (arrays.remove(0), arrays.pop());
        require_format(x.format, y.as_ref().unwrap_or(&x))?;
        let (skips_nan, is_negated, addend) = Default::default();
        Ok(Self(GpuParts { x, y, plan, form, results, skips_nan, is_negated, addend }))
    }

    /// Leaves out each term that has a NaN, or does not.
    #[must_use]
    pub fn skipping_nan(self, skips_nan: bool) -> Self {
        Self(GpuParts { skips_nan, ..self.0 })
    }

    /// Adds an array to a product of this shape, or with `is_residual`, to its negation.
    pub fn plus(
        self,
        mut addend: GpuArray<'a>,
        shape: &[usize],
        is_residual: bool,
    ) -> Result<Self, ShapeError> {
        assert_eq!(shape.iter().product::<usize>(), self.0.results);
        require_format(self.0.x.format, &addend)?;
        addend.axes = broadcast_axes(&addend.axes, shape)
            .ok_or_else(|| unfit_addend(&addend.shape(), shape))?;
        Ok(Self(GpuParts { is_negated: is_residual, addend: Some((addend, 1.0)), ..self.0 }))
    }

    pub(crate) fn with_addend(self, addend: Option<Addend<'a>>) -> Self {
        let (format, len) = (self.0.x.format, self.0.results * self.0.x.format.size());
        let addend = addend.map(|it| (GpuArray::of_bytes(format, &it.values[..len]), it.factor()));
        Self(GpuParts { addend, ..self.0 })
    }

    /// The same work with its two operands exchanged. It is along axes or by keys.
    #[must_use]
    pub fn swapped(self) -> Self {
        let GpuParts { x, y: Some(y), plan, form: Form::Axes | Form::Keyed { .. }, .. } = self.0
        else {
            unreachable!("only a weighted mean exchanges its operands")
        };
        Self(GpuParts { x: y, y: Some(x), plan: plan.swapped(), ..self.0 })
    }

    /// What it consists of.
    pub fn parts(&self) -> &GpuParts<'a> {
        &self.0
    }
}

impl<'a> Operands<'a> {
    /// The same reduction of arrays on the host, for a GPU to copy.
    pub fn for_gpu(&self) -> Result<GpuWork<'a>, ShapeError> {
        let (Plan { start, results, terms }, arrays) = (&self.plan, self.host_arrays());
        let mut loops: Vec<_> = results.loops().collect();
        loops.sort_by_key(|axis| -axis.step.result);
        let kept = loops.len();
        loops.extend(terms.loops());
        let array = |span, of: fn(Offsets) -> isize| {
            let axes = loops.iter().map(|axis| (axis.len, of(axis.step))).collect();
            GpuArray::of_span(self.format.id(), span, of(*start), axes)
        };
        let arrays = [Some(array(arrays.x, |at| at.x)), arrays.y.map(|y| array(y, |at| at.y))];
        let arrays = arrays.into_iter().flatten().collect::<Result<_, _>>()?;
        let reduced: Vec<_> = (kept..loops.len()).collect();
        Ok(GpuWork::along(arrays, &reduced)?.with_addend(self.addend))
    }
}

/// The lines along one axis of `x`, to which `y` broadcasts. Each has `results`, or one for each
/// element. The terms keep their order, and step through those results.
fn lines(
    x: &GpuArray<'_>,
    y: &GpuArray<'_>,
    axis: usize,
    results: Option<usize>,
) -> Result<Plan, ShapeError> {
    Plan::new(&x.axes, &x.axes, &[axis])?;
    let y = broadcast_axes(&y.axes, &x.shape())
        .ok_or_else(|| ShapeError("the second operand does not broadcast to the first".into()))?;
    let (mut loops, mut result) = (Vec::new(), 1isize);
    for (at, (&(len, x), (_, y))) in x.axes.iter().zip(y).enumerate().rev() {
        loops.insert(0, Axis { len, step: Offsets { x, y, result } });
        // Too many groups are refused afterwards.
        result = result.wrapping_mul(results.filter(|_| at == axis).unwrap_or(len) as isize);
    }
    let terms = Nest::single(loops.remove(axis));
    loops.retain(|axis| axis.len != 1);
    Ok(Plan { start: Offsets::default(), results: Nest::new(loops), terms })
}

fn require_format(format: FormatId, array: &GpuArray<'_>) -> Result<(), ShapeError> {
    match array.format {
        own if own == format => Ok(()),
        own => Err(ShapeError(format!("the operands differ in format: {format} and {own}"))),
    }
}
