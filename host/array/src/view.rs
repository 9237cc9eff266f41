//! Arrays that are borrowed where they lie.

use std::ops::Range;

use exacta_core::format::Floating;

use crate::Float;
use crate::span::Span;

/// A borrowed array of any floating format, with any number of axes and any strides.
///
/// A slice converts to a view of one axis. With the feature `ndarray`, so do that crate's views.
#[derive(Clone, Debug)]
pub struct View<'a> {
    pub(crate) format: Float,
    /// The length of each axis, and its stride in elements.
    pub(crate) axes: Vec<(usize, isize)>,
    pub(crate) memory: Memory<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Memory<'a> {
    Host(Span<'a>),
    /// The address is that of the element at index 0.
    Gpu {
        number: usize,
        address: u64,
    },
}

/// Why arrays do not suit their shapes, their axes or each other.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ShapeError(pub(crate) String);

impl<'a> View<'a> {
    /// All of `values`, in C order: the last axis is the one whose elements are neighbours.
    ///
    /// # Errors
    /// If the shape has another number of elements.
    pub fn new<F: Floating>(values: &'a [F], shape: &[usize]) -> Result<Self, ShapeError> {
        Self::strided(values, 0, &c_order(values.len(), shape)?)
    }

    /// Some of `values`. The element at index 0 is `values[first]`, and each axis is given as its
    /// length and its stride in elements. A stride may be negative, or zero to repeat an element.
    ///
    /// # Errors
    /// If an element would lie outside `values`.
    #[expect(unsafe_code)]
    pub fn strided<F: Floating>(
        values: &'a [F],
        first: usize,
        axes: &[(usize, isize)],
    ) -> Result<Self, ShapeError> {
        let fits = |extent: Range<isize>| {
            let at = |offset| first.checked_add_signed(offset).filter(|&at| at <= values.len());
            extent.is_empty() || at(extent.start).is_some() && at(extent.end).is_some()
        };
        if !extent(axes).is_some_and(fits) {
            return Err(ShapeError(format!(
                "the view reaches outside its {} values",
                values.len()
            )));
        }
        // The strides of an empty view were not checked, and must not reach a plan.
        let is_empty = axes.iter().any(|&(len, _)| len == 0);
        let axes = axes.iter().map(|&(len, stride)| (len, if is_empty { 0 } else { stride }));
        let origin = values.as_ptr().wrapping_add(first).cast();
        // SAFETY: every element is one of `values`, which stay borrowed.
        Ok(unsafe { Self::from_raw_parts(Float::of::<F>(), origin, axes.collect()) })
    }

    pub(crate) fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|&(len, _)| len).collect()
    }

    /// A view of a host's array that starts at another element. The caller must then set axes that
    /// reach only the array's elements.
    pub(crate) fn moved(&self, offset: isize) -> Self {
        let Memory::Host(span) = self.memory else { unreachable!("a product refuses other views") };
        Self { memory: Memory::Host(span.moved(offset)), ..self.clone() }
    }

    /// The view repeated to a shape, if NumPy's rules allow that.
    pub(crate) fn broadcast(&self, shape: &[usize]) -> Option<Self> {
        Some(Self { axes: broadcast_axes(&self.axes, shape)?, ..*self })
    }

    /// Borrows another library's array, whose element at index 0 is at `origin`.
    ///
    /// # Safety
    /// The elements are aligned and initialized, and lie in one allocation. For `'a` they stay
    /// there, and nothing writes them. The gaps between them are free to change.
    #[doc(hidden)]
    #[expect(unsafe_code)]
    pub unsafe fn from_raw_parts(
        format: Float,
        origin: *const u8,
        axes: Vec<(usize, isize)>,
    ) -> Self {
        let extent = extent(&axes).expect("an allocation has at most isize::MAX bytes");
        // SAFETY: the caller promises this.
        let span = unsafe { Span::new(origin, format.size(), extent) };
        Self { format, axes, memory: Memory::Host(span) }
    }

    /// Borrows an array in the memory of the GPU of this number.
    ///
    /// # Safety
    /// For `'a` the elements stay allocated, and nothing writes them.
    #[doc(hidden)]
    #[expect(unsafe_code)]
    pub unsafe fn on_gpu(
        format: Float,
        number: usize,
        address: u64,
        axes: Vec<(usize, isize)>,
    ) -> Self {
        Self { format, axes, memory: Memory::Gpu { number, address } }
    }
}

impl<'a, F: Floating> From<&'a [F]> for View<'a> {
    fn from(values: &'a [F]) -> Self {
        Self::new(values, &[values.len()]).expect("a slice has its own length")
    }
}

#[cfg(feature = "ndarray")]
impl<'a, F: Floating, D: ndarray::Dimension> From<ndarray::ArrayView<'a, F, D>> for View<'a> {
    #[expect(unsafe_code)]
    fn from(array: ndarray::ArrayView<'a, F, D>) -> Self {
        let axes = array.shape().iter().copied().zip(array.strides().iter().copied()).collect();
        // SAFETY: an `ArrayView` borrows its elements for `'a`, on the same terms.
        unsafe { Self::from_raw_parts(Float::of::<F>(), array.as_ptr().cast(), axes) }
    }
}

/// The length of each axis, and its stride in elements.
pub(crate) type Axes = Vec<(usize, isize)>;

/// The axes of `count` values in C order.
pub(crate) fn c_order(count: usize, shape: &[usize]) -> Result<Axes, ShapeError> {
    if shape.iter().try_fold(1, |len: usize, &axis| len.checked_mul(axis)) != Some(count) {
        return Err(ShapeError(format!("{count} values do not have the shape {shape:?}")));
    }
    let stride = |axis: usize| match count {
        0 => 0,
        _ => shape[axis + 1..].iter().product::<usize>() as isize,
    };
    Ok((0..shape.len()).map(|axis| (shape[axis], stride(axis))).collect())
}

/// The axes repeated to a shape, if NumPy's rules allow that.
pub(crate) fn broadcast_axes(axes: &[(usize, isize)], shape: &[usize]) -> Option<Axes> {
    let own = std::iter::repeat_n(&(1, 0), shape.len().checked_sub(axes.len())?).chain(axes);
    let axes = own.zip(shape).map(|(&(own, stride), &len)| match own {
        1 => Some((len, 0)),
        _ => (own == len).then_some((len, stride)),
    });
    axes.collect()
}

/// Refuses an axis that an array lacks, or that is named twice.
pub(crate) fn check_axes(named: &[usize], ndim: usize) -> Result<(), ShapeError> {
    if let Some(axis) = named.iter().find(|&&axis| axis >= ndim) {
        return Err(ShapeError(format!("there is no axis {axis} in an array of {ndim}")));
    }
    if (1..named.len()).any(|at| named[..at].contains(&named[at])) {
        return Err(ShapeError(format!("an axis is named twice in {named:?}")));
    }
    Ok(())
}

/// A stride of zero lets a small array stand for any number of elements.
pub(crate) fn too_many_elements() -> ShapeError {
    ShapeError("the arrays have too many elements to count".into())
}

/// The offsets that the elements span, or `None` if they overflow.
pub fn extent(axes: &[(usize, isize)]) -> Option<Range<isize>> {
    if axes.iter().any(|&(len, _)| len == 0) {
        return Some(0..0);
    }
    axes.iter().try_fold(0..1isize, |span, &(len, stride)| {
        let reach = isize::try_from(len - 1).ok()?.checked_mul(stride)?;
        Some(span.start.checked_add(reach.min(0))?..span.end.checked_add(reach.max(0))?)
    })
}
