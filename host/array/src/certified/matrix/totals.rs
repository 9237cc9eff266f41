//! The running totals of a tile's entries, by one of three methods.

use bytemuck::cast_slice_mut;
use exacta_core::FormatId;
use exacta_core::certified::Ball;
use exacta_core::exact::Kernel;
use exacta_core::format::Floating;

use super::anchored::AnchoredSums;
use super::block::Block;
use super::plain::PlainSums;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// An ordinary f64 product, for terms and results in narrower formats.
    Plain,
    /// The core's fast pass.
    Anchored,
    /// The core's deep pass.
    Deep,
}

impl Method {
    /// The next more precise one.
    pub fn next(self) -> Option<Self> {
        match self {
            Self::Plain => Some(Self::Anchored),
            Self::Anchored => Some(Self::Deep),
            Self::Deep => None,
        }
    }
}

#[derive(Debug)]
pub struct TileTotals {
    kernel: Kernel,
    method: Method,
    plain: PlainSums,
    anchored: AnchoredSums,
}

impl TileTotals {
    pub fn new(kernel: Kernel) -> Self {
        let (plain, anchored) = Default::default();
        Self { kernel, method: Method::Plain, plain, anchored }
    }

    /// Frees the other kind of sums, so that the two never take memory together.
    pub fn start(&mut self, method: Method, rows: usize, columns: usize) {
        self.method = method;
        if method == Method::Plain {
            self.anchored = AnchoredSums::default();
            self.plain.start(rows, columns);
        } else {
            self.plain = PlainSums::default();
            self.anchored.start(rows, columns);
        }
    }

    pub fn add(&mut self, blocks: &[Block; 2]) {
        match self.method {
            Method::Plain => self.plain.add(blocks),
            method => self.anchored.add(self.kernel, blocks, method == Method::Deep),
        }
    }

    #[inline(always)]
    pub fn ball(&self, row: usize, column: usize) -> Ball {
        match self.method {
            Method::Plain => self.plain.ball(row, column),
            Method::Anchored | Method::Deep => self.anchored.ball(row, column),
        }
    }

    /// Rounds a row to nearest in vectors, and gives `doubt` each column that is not settled. It
    /// returns false if the method has no such loop for the format.
    pub fn round_row<G: Floating>(
        &self,
        row: usize,
        out: &mut [G],
        doubt: impl FnMut(usize),
    ) -> bool {
        match (self.method, G::ID) {
            (Method::Plain, FormatId::F32) => {
                self.plain.nearest_row(self.kernel, row, cast_slice_mut(out));
                find(cast_slice_mut(out), f32::is_nan, doubt);
            }
            (Method::Anchored | Method::Deep, FormatId::F64) => {
                self.anchored.nearest_row(self.kernel, row, cast_slice_mut(out));
                find(cast_slice_mut(out), f64::is_nan, doubt);
            }
            _ => return false,
        }
        true
    }
}

/// Gives `found` the place of each value that passes a test, which few do.
#[inline(always)]
fn find<T: Copy>(values: &[T], test: impl Fn(T) -> bool, mut found: impl FnMut(usize)) {
    const GROUP: usize = 64;
    for (index, group) in values.chunks(GROUP).enumerate() {
        if group.iter().fold(false, |any, &value| any | test(value)) {
            (0..group.len()).filter(|&at| test(group[at])).for_each(|at| found(index * GROUP + at));
        }
    }
}
