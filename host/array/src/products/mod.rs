//! Matrix products and convolutions, as the dot products that they consist of.

mod convolution;
mod dense;
mod matrices;
mod packed;
mod sparse;
mod sparse_rows;

use exacta_core::Format;
use exacta_core::format::Floating;

pub use self::convolution::Overlap;
pub(crate) use self::dense::line_up;
pub use self::dense::shape as matmul_shape;
pub use self::matrices::{MatrixPair, Vectors};
use self::packed::Packed;
pub use self::sparse::{Indices, Sparse};
pub use self::sparse_rows::SparseProduct;
use crate::addend::Addend;
use crate::gpu::GpuWork;
use crate::operands::same_format;
use crate::view::Memory;
use crate::{Float, Operands, ShapeError, View, with_float};

/// A matrix product or a convolution, whose shapes have been checked. Each entry is one dot product.
///
/// A complex array is a view with one more axis, the last, for its real and imaginary parts. So is
/// a complex result.
#[derive(Clone, Debug)]
pub struct Product<'a> {
    first: First<'a>,
    second: View<'a>,
    is_complex: bool,
    is_negated: bool,
    /// With the result's shape, and the encoding of its factor.
    addend: Option<(View<'a>, u64)>,
    shape: Vec<usize>,
}

/// The first operand, and how it meets the second.
#[derive(Clone, Debug)]
enum First<'a> {
    Dense { matrix: View<'a>, is_conjugated: bool },
    Sparse(Sparse<'a>),
    Signal(View<'a>, Overlap),
}

/// Some results of a product. They follow those of the part before.
#[derive(Debug)]
pub enum Part<'a> {
    /// Dot products of strided arrays.
    Dots(Operands<'a>),
    /// A whole product with a sparse matrix.
    Sparse(SparseProduct<'a>),
}

impl Part<'_> {
    /// How many results there are.
    pub fn results(&self) -> usize {
        match self {
            Self::Dots(operands) => operands.results(),
            Self::Sparse(sparse) => sparse.results(),
        }
    }

    /// The same work, for a GPU to copy.
    pub fn for_gpu(&self) -> Result<GpuWork<'_>, ShapeError> {
        match self {
            Self::Dots(operands) => operands.for_gpu(),
            Self::Sparse(sparse) => sparse.for_gpu(),
        }
    }
}

type Visit<'a, E> = &'a mut dyn FnMut(Part<'_>) -> Result<(), E>;

impl<'a> Product<'a> {
    /// `a · b`, with the shapes of `numpy.matmul`: the last two axes hold matrices, any before them
    /// broadcast, and an array of one axis is a vector.
    ///
    /// # Errors
    /// If the shapes or the formats do not suit each other.
    pub fn matmul(a: View<'a>, b: View<'a>) -> Result<Self, ShapeError> {
        let shape = dense::shape(&a.shape(), &b.shape())?;
        Self::new(First::Dense { matrix: a, is_conjugated: false }, b, false, shape)
    }

    /// As [`matmul`](Self::matmul), for complex arrays.
    ///
    /// # Errors
    /// As for that, and if a last axis does not have two parts.
    pub fn complex_matmul(a: View<'a>, b: View<'a>) -> Result<Self, ShapeError> {
        let shape = dense::shape(&complex_shape(&a)?, &complex_shape(&b)?)?;
        Self::new(First::Dense { matrix: a, is_conjugated: false }, b, true, shape)
    }

    /// As [`complex_matmul`](Self::complex_matmul), with the elements of `a` conjugated. For two
    /// vectors it is `numpy.vdot`.
    ///
    /// # Errors
    /// As for that.
    pub fn conjugate_matmul(a: View<'a>, b: View<'a>) -> Result<Self, ShapeError> {
        let shape = dense::shape(&complex_shape(&a)?, &complex_shape(&b)?)?;
        Self::new(First::Dense { matrix: a, is_conjugated: true }, b, true, shape)
    }

    /// `a · b`, for a vector or a matrix `b`. Only the stored entries of `a` are terms.
    ///
    /// # Errors
    /// If the shapes or the formats do not suit each other.
    pub fn sparse(a: Sparse<'a>, b: View<'a>) -> Result<Self, ShapeError> {
        let shape = sparse_shape(a.shape(), &b.shape())?;
        Self::new(First::Sparse(a), b, false, shape)
    }

    /// The convolution of two vectors, as `numpy.convolve` gives it.
    ///
    /// # Errors
    /// Unless both are vectors of one format, with at least one element.
    pub fn convolve(a: View<'a>, v: View<'a>, overlap: Overlap) -> Result<Self, ShapeError> {
        let shape = convolution::shape(&a.shape(), &v.shape(), overlap)?;
        let (signal, taps) = if a.axes[0].0 < v.axes[0].0 { (v, a) } else { (a, v) };
        Self::new(First::Signal(signal, overlap), taps, false, shape)
    }

    /// As [`convolve`](Self::convolve), for complex vectors.
    ///
    /// # Errors
    /// As for that, and if a last axis does not have two parts.
    pub fn complex_convolve(
        a: View<'a>,
        v: View<'a>,
        overlap: Overlap,
    ) -> Result<Self, ShapeError> {
        let shape = convolution::shape(&complex_shape(&a)?, &complex_shape(&v)?, overlap)?;
        let (signal, taps) = if a.axes[0].0 < v.axes[0].0 { (v, a) } else { (a, v) };
        Self::new(First::Signal(signal, overlap), taps, true, shape)
    }

    fn new(
        first: First<'a>,
        second: View<'a>,
        is_complex: bool,
        mut shape: Vec<usize>,
    ) -> Result<Self, ShapeError> {
        let format = match &first {
            First::Dense { matrix: view, .. } | First::Signal(view, _) => on_host(view)?,
            First::Sparse(matrix) => matrix.format(),
        };
        same_format(format, on_host(&second)?)?;
        shape.extend(is_complex.then_some(2));
        let len =
            shape.iter().try_fold(1isize, |len, &axis| len.checked_mul(axis.try_into().ok()?));
        if len.is_none() {
            return Err(ShapeError(format!(
                "there is no room in memory for a result of shape {shape:?}"
            )));
        }
        Ok(Self { first, second, is_complex, is_negated: false, addend: None, shape })
    }

    /// The product plus `c`, which broadcasts to its shape and is inside the one rounding.
    ///
    /// # Errors
    /// If `c` has another format or does not broadcast, or there is an addend already.
    pub fn plus(self, c: View<'a>) -> Result<Self, ShapeError> {
        let one = with_float!(c.format, F => F::nearest(1f64.to_value()).to_raw());
        self.plus_multiple(c, one)
    }

    /// The residual: `b` less the product, rounded once.
    ///
    /// # Errors
    /// As for [`plus`](Self::plus).
    pub fn subtracted_from(self, b: View<'a>) -> Result<Self, ShapeError> {
        self.negated().plus(b)
    }

    /// As [`plus`](Self::plus), with each element times the value that has this encoding.
    #[doc(hidden)]
    pub fn plus_multiple(self, c: View<'a>, factor: u64) -> Result<Self, ShapeError> {
        same_format(self.format(), on_host(&c)?)?;
        if self.addend.is_some() {
            return Err(ShapeError("a product takes one addend".into()));
        }
        let parts = usize::from(self.is_complex);
        let own = if self.is_complex { complex_shape(&c)? } else { c.shape() };
        let Some(addend) = c.broadcast(&self.shape) else {
            return Err(unfit_addend(&own, &self.shape[..self.shape.len() - parts]));
        };
        Ok(Self { addend: Some((addend, factor)), ..self })
    }

    /// With every product negated, but not an addend.
    #[doc(hidden)]
    #[must_use]
    pub fn negated(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }

    /// The shape of the result.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    #[doc(hidden)]
    pub fn format(&self) -> Float {
        self.second.format
    }

    #[doc(hidden)]
    pub fn is_convolution(&self) -> bool {
        matches!(self.first, First::Signal(..))
    }

    /// About how many products of elements there are, to measure progress by.
    #[doc(hidden)]
    pub fn terms(&self) -> u64 {
        let results = self.shape.iter().product::<usize>() as u64;
        let parts = 1 + usize::from(self.is_complex);
        match &self.first {
            First::Dense { matrix, .. } => {
                results.saturating_mul((matrix.axes[matrix.axes.len() - parts].0 * parts) as u64)
            }
            First::Sparse(matrix) => {
                (matrix.entries() as u64).saturating_mul(self.shape.get(1).map_or(1, |&n| n as u64))
            }
            First::Signal(..) => results.saturating_mul((self.second.axes[0].0 * parts) as u64),
        }
    }

    /// Makes any copies that are needed, and visits the parts in the C order of their results.
    #[doc(hidden)]
    pub fn for_each_part<E: From<ShapeError>>(&self, visit: Visit<'_, E>) -> Result<(), E> {
        if self.shape.contains(&0) {
            return Ok(());
        }
        let values = self.addend.as_ref().map(|(view, _)| Packed::copy(view)).transpose()?;
        let addend = self.addend.as_ref().zip(values.as_ref()).map(|((_, factor), values)| {
            Addend { format: self.format(), values: values.bytes(), factor }
        });
        // Negating takes a copy, so it is done to the smaller operand.
        let len = |view: &View<'_>| view.axes.iter().map(|axis| axis.0 as f64).product::<f64>();
        let (mut first, mut second, negated) = (self.first.clone(), self.second.clone(), &mut None);
        if self.is_negated {
            let smaller = match &mut first {
                First::Dense { matrix, .. } if len(matrix) < len(&second) => matrix,
                _ => &mut second,
            };
            *smaller = negated.insert(Packed::copy(smaller)?.negated()).view();
        }
        match &first {
            First::Dense { matrix, is_conjugated } if self.is_complex => {
                dense::visit_complex(matrix, *is_conjugated, &second, addend, visit)
            }
            First::Dense { matrix, .. } => {
                visit(Part::Dots(dense::operands(matrix, &second, addend)?))
            }
            First::Sparse(matrix) => sparse_rows::visit(matrix, &second, addend, visit),
            First::Signal(signal, overlap) => {
                convolution::visit(signal, &second, *overlap, addend, visit)
            }
        }
    }
}

fn on_host(view: &View<'_>) -> Result<Float, ShapeError> {
    match view.memory {
        Memory::Host(_) => Ok(view.format),
        Memory::Gpu { .. } => Err(ShapeError("the array is on a GPU; copy it to the host".into())),
    }
}

/// The shape without the axis of the parts.
fn complex_shape(view: &View<'_>) -> Result<Vec<usize>, ShapeError> {
    let mut shape = view.shape();
    shape.pop_if(|parts| *parts == 2).ok_or_else(|| {
        ShapeError(format!(
            "the last axis of a complex array has 2 parts, and the shape is {}",
            tuple(&shape)
        ))
    })?;
    Ok(shape)
}

pub(crate) fn sparse_shape(a: [usize; 2], b: &[usize]) -> Result<Vec<usize>, ShapeError> {
    match dense::shape(&a, b)? {
        shape if shape.len() > 2 => Err(mismatch(&a, b, "a sparse matrix takes no batches")),
        shape => Ok(shape),
    }
}

pub(crate) fn unfit_addend(own: &[usize], product: &[usize]) -> ShapeError {
    let (own, product) = (tuple(own), tuple(product));
    ShapeError(format!("an addend of shape {own} does not fit a product of shape {product}"))
}

fn mismatch(a: &[usize], b: &[usize], why: &str) -> ShapeError {
    ShapeError(format!("shapes {} and {} do not multiply: {why}", tuple(a), tuple(b)))
}

/// A shape as NumPy writes it.
pub fn tuple(shape: &[usize]) -> String {
    match shape {
        [len] => format!("({len},)"),
        _ => format!("({})", shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")),
    }
}
