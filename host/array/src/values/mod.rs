//! Arrays that may hold integers and have gaps, and the loops that read them in order.
//!
//! `reader` turns one array into blocks of 64-bit terms. `groups` reads the arrays of a reduction
//! side by side, and says which result each term belongs to. `gram` multiplies a table by itself.

mod gram;
mod groups;
mod odometer;
mod reader;

use std::ops::Range;

use bytemuck::{Pod, cast_slice};
use exacta_core::FormatId;
use exacta_core::format::FixedId;

pub use self::gram::{Column, Gram, Variables};
pub(crate) use self::groups::check_keys;
pub use self::groups::{Grouping, Groups, Slots, keys_of_segments};
pub use self::reader::{BLOCK, Block, Reader, Terms, Widener};
use crate::gpu::{GpuArray, GpuWork};
use crate::span::Span;
use crate::view::{Memory, broadcast_axes, c_order};
use crate::{ShapeError, View, extent};

/// A borrowed array of floats or integers, some of whose elements may be left out.
///
/// A [`View`] converts to one with no gaps. Integers are terms at their exact values.
#[derive(Clone, Debug)]
pub struct Values<'a> {
    elements: Strided<'a>,
    /// It has the shape of the elements, and a zero for each gap.
    mask: Option<Strided<'a>>,
    skips_nan: bool,
}

#[derive(Clone, Debug)]
struct Strided<'a> {
    format: FormatId,
    /// Whether every byte but 0 stands for 1, as in NumPy's booleans.
    is_boolean: bool,
    span: Span<'a>,
    /// The offset of the element at index 0.
    first: isize,
    axes: Vec<(usize, isize)>,
}

/// A primitive integer of up to 64 bits.
pub trait Integer: Pod + sealed::Signedness {}

mod sealed {
    pub trait Signedness {
        const IS_SIGNED: bool;
    }
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Integer for $type {}

        impl sealed::Signedness for $type {
            const IS_SIGNED: bool = <$type>::MIN != 0;
        }
    )*};
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

/// The format of an integer of this many bytes.
pub const fn integer_format(is_signed: bool, size: usize) -> FormatId {
    FormatId::Fixed(FixedId::new(is_signed, 8 * size as u8, 0).expect("it is a width of Rust's"))
}

impl<'a> Values<'a> {
    /// All of `values`, in C order.
    ///
    /// # Errors
    /// If the shape has another number of elements.
    pub fn integers<I: Integer>(values: &'a [I], shape: &[usize]) -> Result<Self, ShapeError> {
        let format = integer_format(I::IS_SIGNED, size_of::<I>());
        Self::packed(format, cast_slice(values), shape)
    }

    /// Leaves out each element whose flag is false. The flags are in C order, and replace any
    /// earlier ones.
    ///
    /// # Errors
    /// Unless there is one flag for each element.
    pub fn only(self, flags: &'a [bool]) -> Result<Self, ShapeError> {
        let mask = Self::packed(integer_format(false, 1), cast_slice(flags), &self.shape())?;
        self.masked_by(&mask)
    }

    /// Leaves out each NaN, or each NaR.
    #[must_use]
    pub fn skipping_nan(self) -> Self {
        Self { skips_nan: !self.are_integers(), ..self }
    }

    /// Values in C order, which are aligned for their format.
    #[doc(hidden)]
    #[expect(unsafe_code)]
    pub fn packed(format: FormatId, bytes: &'a [u8], shape: &[usize]) -> Result<Self, ShapeError> {
        assert!(bytes.is_empty() || bytes.as_ptr().addr().is_multiple_of(format.size()));
        let axes = c_order(bytes.len() / format.size(), shape)?;
        // SAFETY: the elements are aligned, and are the bytes that stay borrowed.
        Ok(unsafe { Self::from_raw_parts(format, bytes.as_ptr(), axes) })
    }

    /// # Safety
    /// As for [`View::from_raw_parts`]. The format is floating, or an integer's.
    #[doc(hidden)]
    #[expect(unsafe_code)]
    pub unsafe fn from_raw_parts(
        format: FormatId,
        origin: *const u8,
        axes: Vec<(usize, isize)>,
    ) -> Self {
        let extent = extent(&axes).expect("an allocation has at most isize::MAX bytes");
        // SAFETY: the caller promises this.
        let span = unsafe { Span::new(origin, format.size(), extent) };
        Self {
            elements: Strided { format, is_boolean: false, span, first: 0, axes },
            mask: None,
            skips_nan: false,
        }
    }

    /// As [`only`](Self::only), for an array of bytes that broadcasts to this one.
    #[doc(hidden)]
    pub fn masked_by(self, mask: &Self) -> Result<Self, ShapeError> {
        match mask.broadcast(&self.shape()) {
            Some(mask) if mask.format().size() == 1 => {
                Ok(Self { mask: Some(mask.elements), ..self })
            }
            _ => Err(ShapeError("the mask is not an array of flags that fits the values".into())),
        }
    }

    /// Takes each of its bytes as 0 or 1.
    #[doc(hidden)]
    #[must_use]
    pub fn as_booleans(mut self) -> Self {
        self.elements.is_boolean = self.format().size() == 1;
        self
    }

    #[doc(hidden)]
    pub fn format(&self) -> FormatId {
        self.elements.format
    }

    #[doc(hidden)]
    pub fn shape(&self) -> Vec<usize> {
        self.elements.axes.iter().map(|&(len, _)| len).collect()
    }

    #[doc(hidden)]
    pub fn are_integers(&self) -> bool {
        matches!(self.format(), FormatId::Fixed(_))
    }

    #[doc(hidden)]
    pub fn may_have_gaps(&self) -> bool {
        self.skips_nan || self.mask.is_some()
    }

    /// The elements for a GPU to copy, unless some are masked.
    pub(crate) fn for_gpu(&self) -> Result<Option<GpuArray<'a>>, ShapeError> {
        let Strided { format, span, first, ref axes, is_boolean } = self.elements;
        let is_plain = self.mask.is_none() && !is_boolean;
        is_plain.then(|| GpuArray::of_span(format, span, first, axes.clone())).transpose()
    }

    /// Running totals along an axis, if a GPU takes these values.
    #[doc(hidden)]
    pub fn running_on_gpu(&self, axis: usize) -> Result<Option<GpuWork<'a>>, ShapeError> {
        let Some(x) = self.for_gpu()?.filter(|_| self.format().is_ieee()) else { return Ok(None) };
        Ok(Some(GpuWork::running(x, axis)?.skipping_nan(self.skips_nan)))
    }

    /// The part with these indices along one axis.
    #[doc(hidden)]
    #[must_use]
    pub fn narrowed(&self, axis: usize, range: Range<usize>) -> Self {
        self.reshaped(|array| {
            let (len, stride) = &mut array.axes[axis];
            assert!(range.start <= range.end && range.end <= *len);
            array.first += range.start as isize * *stride;
            *len = range.len();
        })
    }

    /// The same elements, with every axis named once in a new order.
    fn permuted(&self, order: &[usize]) -> Self {
        self.reshaped(|array| array.axes = order.iter().map(|&axis| array.axes[axis]).collect())
    }

    fn broadcast(&self, shape: &[usize]) -> Option<Self> {
        broadcast_axes(&self.elements.axes, shape)?;
        Some(self.reshaped(|array| {
            array.axes = broadcast_axes(&array.axes, shape).expect("a mask has the same shape");
        }))
    }

    /// How far a step along an axis goes in memory.
    fn pace(&self, axis: usize) -> usize {
        self.elements.axes[axis].1.unsigned_abs()
    }

    /// Changes the elements and their mask alike. The new axes must reach only elements.
    fn reshaped(&self, change: impl Fn(&mut Strided<'a>)) -> Self {
        let mut values = self.clone();
        change(&mut values.elements);
        values.mask.iter_mut().for_each(change);
        values
    }
}

impl<'a> From<View<'a>> for Values<'a> {
    fn from(View { format, axes, memory }: View<'a>) -> Self {
        let Memory::Host(span) = memory else { unreachable!("the front ends keep a GPU's arrays") };
        let elements = Strided { format: format.id(), is_boolean: false, span, first: 0, axes };
        Self { elements, mask: None, skips_nan: false }
    }
}
