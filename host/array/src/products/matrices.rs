//! Dot products seen as products of matrices, for a place that keeps one factor.

use bytemuck::cast_slice;
use exacta_core::Format;

use crate::Operands;
use crate::addend::Addend;
use crate::plan::Axis;
use crate::span::Span;

/// The rows of a first factor, or the columns of a second.
#[derive(Clone, Copy, Debug)]
pub struct Vectors<'a> {
    /// How many there are.
    pub count: usize,
    span: Span<'a>,
    start: isize,
    /// From one of them to the next, and from one of its elements to the next.
    strides: [isize; 2],
    /// From a result of one of them to that of the next.
    result_stride: isize,
}

impl Vectors<'_> {
    /// Copies the elements of one of them, from the `first` on.
    pub fn copy<F: Format>(&self, index: usize, first: usize, into: &mut [F]) {
        let [across, along] = self.strides;
        self.span.gather(
            self.start + index as isize * across + first as isize * along,
            along,
            into,
        );
    }
}

/// Two factors. Each vector of one meets each vector of the other, in one result.
#[derive(Clone, Copy, Debug)]
pub struct MatrixPair<'a> {
    /// The vectors of each factor.
    pub factors: [Vectors<'a>; 2],
    /// The elements in every vector.
    pub inner: usize,
    first_result: isize,
    addend: Option<Addend<'a>>,
}

impl MatrixPair<'_> {
    /// The same results, with the factors exchanged.
    #[must_use]
    pub fn swapped(self) -> Self {
        Self { factors: [self.factors[1], self.factors[0]], ..self }
    }

    /// The index of the result of two vectors, among those of all the operands.
    pub fn result(&self, first: usize, second: usize) -> usize {
        let [x, y] = self.factors.map(|it| it.result_stride);
        (self.first_result + first as isize * x + second as isize * y) as usize
    }

    /// The addend of that result, and the factor that all addends share.
    pub fn addend<F: Format>(&self, first: usize, second: usize) -> Option<[F; 2]> {
        let Addend { values, factor, .. } = self.addend?;
        Some([cast_slice(values)[self.result(first, second)], F::from_raw(*factor)])
    }
}

impl<'a> Operands<'a> {
    /// The dot products of a dense product, as pairs of one shape. There must be some results.
    pub fn matrix_pairs(&self) -> impl Iterator<Item = MatrixPair<'a>> {
        let (arrays, terms, addend) = (self.host_arrays(), self.plan.terms.inner, self.addend);
        assert_eq!(terms.len, self.plan.terms.len(), "a product reduces one axis");
        let (batches, rows, columns) = self.plan.matrices_or_vectors();
        let vectors = |span, start, axis: Axis, strides| Vectors {
            count: axis.len,
            span,
            start,
            strides,
            result_stride: axis.step.result,
        };
        let (x, y) = (arrays.x, arrays.y.unwrap_or(arrays.x));
        batches.into_positions(self.plan.start).map(move |at| MatrixPair {
            factors: [
                vectors(x, at.x, rows, [rows.step.x, terms.step.x]),
                vectors(y, at.y, columns, [columns.step.y, terms.step.y]),
            ],
            inner: terms.len,
            first_result: at.result,
            addend,
        })
    }
}
