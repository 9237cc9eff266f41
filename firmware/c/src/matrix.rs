//! A dense matrix or vector, as CBLAS describes one.

use std::ffi::c_int;
use std::ops::Range;

use exacta_array::{Float, extent};
use exacta_core::format::Floating;
use exacta_engine::View;

use crate::codes::Status::{self, EXACTA_BAD_ARGUMENT as BAD};
use crate::pointers::span;

/// The order of a matrix in memory. The values are CBLAS's, so its constants serve too.
pub type exacta_layout = c_int;
pub const EXACTA_ROW_MAJOR: exacta_layout = 101;
pub const EXACTA_COL_MAJOR: exacta_layout = 102;

/// Whether a matrix is transposed, likewise.
pub type exacta_transpose = c_int;
pub const EXACTA_NO_TRANS: exacta_transpose = 111;
pub const EXACTA_TRANS: exacta_transpose = 112;
pub const EXACTA_CONJ_TRANS: exacta_transpose = 113;

/// The place of a matrix, which has not been checked or read.
#[derive(Clone, Copy)]
pub struct Matrix<F> {
    /// The lowest address.
    start: *const F,
    pub axes: [(usize, isize); 2],
}

impl<F: Floating> Matrix<F> {
    /// `shape` is the one after any transposition.
    pub fn new(
        start: *const F,
        layout: c_int,
        trans: c_int,
        shape: [c_int; 2],
        leading: c_int,
    ) -> Result<Self, Status> {
        let is_by_rows = match (layout, trans) {
            (EXACTA_ROW_MAJOR, EXACTA_NO_TRANS)
            | (EXACTA_COL_MAJOR, EXACTA_TRANS | EXACTA_CONJ_TRANS) => true,
            (EXACTA_COL_MAJOR, EXACTA_NO_TRANS)
            | (EXACTA_ROW_MAJOR, EXACTA_TRANS | EXACTA_CONJ_TRANS) => false,
            _ => return Err(BAD),
        };
        let [lines, len] = if is_by_rows { shape } else { [shape[1], shape[0]] };
        if lines < 0 || len < 0 || leading < len.max(1) {
            return Err(BAD);
        }
        let matrix = Self { start, axes: [(lines as usize, leading as isize), (len as usize, 1)] };
        Ok(if is_by_rows { matrix } else { matrix.transposed() })
    }

    pub fn column(start: *const F, len: c_int, step: c_int) -> Result<Self, Status> {
        Ok(Self { start, axes: [(len.try_into().or(Err(BAD))?, step as isize), (1, 0)] })
    }

    pub fn transposed(self) -> Self {
        Self { axes: [self.axes[1], self.axes[0]], ..self }
    }

    /// The offsets that the elements span, if the addresses can be real.
    pub fn extent(self) -> Result<Range<isize>, Status> {
        let extent = extent(&self.axes).ok_or(BAD)?;
        span(self.start, extent.len()).map(|_| extent)
    }

    /// # Safety
    /// Unless `start` is null, the elements are there, and nothing writes them during `'a`.
    pub unsafe fn view<'a>(self) -> Result<View<'a>, Status> {
        let origin = self.start.wrapping_offset(-self.extent()?.start);
        // SAFETY: the address has been checked, and the caller promises the rest.
        Ok(unsafe { View::from_raw_parts(Float::of::<F>(), origin.cast(), self.axes.into()) })
    }

    /// The address of an entry, by its place in C order.
    pub fn entry(self, origin: isize, index: usize) -> *const F {
        let [(_, down), (columns, across)] = self.axes;
        self.start.wrapping_offset(
            origin + (index / columns) as isize * down + (index % columns) as isize * across,
        )
    }
}
