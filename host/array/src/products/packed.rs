//! Copies of operands, in the forms that products need.

use bytemuck::{cast_slice, cast_slice_mut};
use exacta_core::Format;
use exacta_core::format::Floating;

use crate::view::Memory;
use crate::{AlignedBytes, Float, ShapeError, View, with_float};

/// An array in C order.
#[derive(Debug)]
pub struct Packed {
    format: Float,
    shape: Vec<usize>,
    bytes: AlignedBytes,
}

impl Packed {
    fn zeros(format: Float, shape: Vec<usize>) -> Result<Self, ShapeError> {
        let len = shape.iter().try_fold(format.size(), |len, &axis| len.checked_mul(axis));
        let bytes = len.and_then(AlignedBytes::try_zeroed).ok_or_else(|| {
            ShapeError(format!("there is no room in memory for an array of shape {shape:?}"))
        })?;
        Ok(Self { format, shape, bytes })
    }

    pub fn copy(view: &View<'_>) -> Result<Self, ShapeError> {
        let Memory::Host(span) = view.memory else { unreachable!("a product refuses other views") };
        let mut copy = Self::zeros(view.format, view.shape())?;
        span.pack(0, &view.axes, copy.bytes.bytes_mut());
        Ok(copy)
    }

    pub fn negated(mut self) -> Self {
        with_float!(self.format, F => {
            cast_slice_mut::<_, F>(self.bytes.bytes_mut()).iter_mut().for_each(|x| *x = negate(self.format, *x));
        });
        self
    }

    /// For a complex matrix `[…, k, n, 2]`, the real one `[…, 2k, 2n]` that multiplies rows of real
    /// and imaginary parts in turn, or their conjugates, to give rows of the same form.
    pub fn as_real(&self, conjugates: bool) -> Result<Self, ShapeError> {
        fn spread<F: Floating>(from: &[[F; 2]], to: &mut [[F; 2]], n: usize, conjugates: bool) {
            let format = Float::of::<F>();
            for (row, rows) in from.chunks_exact(n).zip(to.chunks_exact_mut(2 * n)) {
                let (for_real, for_imaginary) = rows.split_at_mut(n);
                for_real.copy_from_slice(row);
                for (to, &[re, im]) in for_imaginary.iter_mut().zip(row) {
                    *to = if conjugates {
                        [im, negate(format, re)]
                    } else {
                        [negate(format, im), re]
                    };
                }
            }
        }
        let [batch @ .., k, n, _] = &self.shape[..] else { unreachable!("the shape was checked") };
        let mut real = Self::zeros(self.format, [batch, &[2 * k, 2 * n]].concat())?;
        let (from, to) = (self.bytes.bytes(), real.bytes.bytes_mut());
        with_float!(self.format, F => spread::<F>(cast_slice(from), cast_slice_mut(to), (*n).max(1), conjugates));
        Ok(real)
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.bytes()
    }

    pub fn view(&self) -> View<'_> {
        with_float!(self.format, F => View::new::<F>(cast_slice(self.bytes()), &self.shape))
            .expect("it has its own shape")
    }
}

#[inline(always)]
fn negate<F: Format>(format: Float, x: F) -> F {
    F::from_raw(format.negated(x.to_raw()))
}
