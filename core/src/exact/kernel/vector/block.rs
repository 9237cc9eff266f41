//! A block of terms as a stream of f64 vectors.

use pulp::Simd;

use crate::prefetch::prefetch;

/// Bytes to prefetch ahead. A pass has too many instructions per term for the processor to look far
/// enough ahead by itself, and memory would idle between blocks.
const AHEAD: usize = 4096;

/// Terms that f64 holds exactly: as one value each, or, for f64 products, as two.
#[derive(Clone, Copy)]
pub(super) enum TermBlock<'a> {
    F64(&'a [f64]),
    F32(&'a [f32]),
    F32Products(&'a [f32], &'a [f32]),
    F64Products(&'a [f64], &'a [f64]),
}

/// A vector of terms, each `value · factor − excess`. The product is exact in f64.
pub(super) struct TermVector<S: Simd> {
    pub value: S::f64s,
    pub factor: Option<S::f64s>,
    /// The amount by which rounding made an f64 product too large.
    pub excess: Option<S::f64s>,
}

impl<S: Simd> TermVector<S> {
    #[inline(always)]
    pub fn rounded(&self, simd: S) -> S::f64s {
        match self.factor {
            Some(factor) => simd.mul_f64s(self.value, factor),
            None => self.value,
        }
    }
}

impl TermBlock<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::F64(x) | Self::F64Products(x, _) => x.len(),
            Self::F32(x) | Self::F32Products(x, _) => x.len(),
        }
    }

    pub fn has_excess(self) -> bool {
        matches!(self, Self::F64Products(..))
    }

    /// Up to `len` terms from `start`.
    pub fn part(self, start: usize, len: usize) -> Self {
        let range = || start.min(self.len())..(start + len).min(self.len());
        match self {
            Self::F64(x) => Self::F64(&x[range()]),
            Self::F32(x) => Self::F32(&x[range()]),
            Self::F32Products(x, y) => Self::F32Products(&x[range()], &y[range()]),
            Self::F64Products(x, y) => Self::F64Products(&x[range()], &y[range()]),
        }
    }

    /// Visits the terms in order.
    ///
    /// An f64 product that underflows to zero must not pass for a true zero. The two fused
    /// operations are arranged so that a true zero gives +0 twice. A negative underflow makes the
    /// value −0, and a positive one makes the excess −0.
    #[inline(always)]
    #[rustfmt::skip]
    pub fn for_each<S: Simd>(self, simd: S, mut visit: impl FnMut(TermVector<S>)) {
        match self {
            Self::F64(x) => vectors::<S, _>(x, x, #[inline(always)] |value, _| {
                visit(TermVector { value, factor: None, excess: None });
            }),
            Self::F32(x) => vectors::<S, _>(x, x, #[inline(always)] |value, _| {
                visit(TermVector { value, factor: None, excess: None });
            }),
            Self::F32Products(x, y) => vectors::<S, _>(x, y, #[inline(always)] |a, b| {
                visit(TermVector { value: a, factor: Some(b), excess: None });
            }),
            Self::F64Products(x, y) => vectors::<S, _>(x, y, #[inline(always)] |a, b| {
                let value = simd.mul_add_f64s(a, b, simd.splat_f64s(0.0));
                let excess = Some(simd.negate_mul_add_f64s(a, b, value));
                visit(TermVector { value, factor: None, excess });
            }),
        }
    }
}

#[inline(always)]
fn vectors<S: Simd, T: Copy + Into<f64>>(
    x: &[T],
    y: &[T],
    mut visit: impl FnMut(S::f64s, S::f64s),
) {
    for (x, y) in x.chunks_exact(S::F64_LANES).zip(y.chunks_exact(S::F64_LANES)) {
        prefetch(x.as_ptr().wrapping_byte_add(AHEAD));
        prefetch(y.as_ptr().wrapping_byte_add(AHEAD));
        visit(load::<S, T>(x), load::<S, T>(y));
    }
}

#[inline(always)]
fn load<S: Simd, T: Copy + Into<f64>>(values: &[T]) -> S::f64s {
    let mut vector = [bytemuck::Zeroable::zeroed()];
    for (lane, &value) in
        bytemuck::cast_slice_mut::<S::f64s, f64>(&mut vector).iter_mut().zip(values)
    {
        *lane = value.into();
    }
    vector[0]
}
