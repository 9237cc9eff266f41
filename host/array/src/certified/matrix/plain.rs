//! An ordinary f64 product and its error bound, for terms and results in narrower formats.

use exacta_core::Rounding;
use exacta_core::certified::{Ball, STRIP, vectorized};
use exacta_core::exact::Kernel;

use super::block::{Block, norm};

#[derive(Debug, Default)]
pub struct PlainSums {
    /// Row after row, `pitch` apart.
    sums: Vec<f64>,
    pitch: usize,
    /// The most roundings behind any term of the sums.
    depth: usize,
    /// For each row and each column, of all terms so far.
    squares: [Vec<f64>; 2],
    norms: [Vec<f64>; 2],
}

impl PlainSums {
    pub fn start(&mut self, rows: usize, columns: usize) {
        // Rows that start a multiple of a page apart would compete for one set of the cache.
        (self.pitch, self.depth) = (columns + STRIP, 0);
        self.sums.resize(self.sums.len().max(rows * self.pitch), 0.0);
        self.squares = [rows, columns].map(|lines| vec![0.0; lines]);
    }

    /// The crate's kernels add a block's products in some order, with or without an FMA, and only
    /// then add their sum to the entry. So a term passes through one rounding for each term of its
    /// own block, and one for each block. The exception is a product with one row or column, or up
    /// to two terms, which go into the entry one by one.
    pub fn add(&mut self, blocks @ [a, b]: &[Block; 2]) {
        self.multiply(a, b);
        let terms = a.steps.0;
        let is_direct = a.lines.0.min(b.lines.0) == 1 || terms <= 2;
        self.depth = self.depth.max(terms) + if is_direct { terms } else { 1 };
        for ((block, squares), norms) in blocks.iter().zip(&mut self.squares).zip(&mut self.norms) {
            squares.iter_mut().zip(&block.squares).for_each(|(total, more)| *total += more);
            norms.clear();
            norms.extend(squares.iter().copied().map(norm));
        }
    }

    /// The crate wants its result by columns, so it is given the transposed product.
    #[cfg(feature = "gemm")]
    #[expect(unsafe_code)]
    #[rustfmt::skip]
    fn multiply(&mut self, a: &Block, b: &Block) {
        use super::block::Lines;

        let (Lines(m, row), Lines(k, along)) = (a.lines, a.steps);
        let (Lines(n, column), Lines(steps, down)) = (b.lines, b.steps);
        assert!(k == steps && n <= self.pitch && m * self.pitch <= self.sums.len());
        let (adds, conjugates) = (self.depth > 0, false);
        // SAFETY: a block holds an element for each of its lines and steps, at its strides. The sums
        // have room for m rows of n entries, and are borrowed apart from the blocks.
        unsafe {
            gemm_f64::gemm::f64::get_gemm_fn()(
                n, m, k,
                self.sums.as_mut_ptr(), self.pitch as isize, 1, adds,
                b.values.as_ptr(), down, column,
                a.values.as_ptr(), row, along,
                1.0, 1.0, conjugates, conjugates, conjugates, gemm_common::Parallelism::None,
            );
        }
    }

    #[cfg(not(feature = "gemm"))]
    fn multiply(&mut self, _: &Block, _: &Block) {
        unreachable!("the plain method is chosen only with the feature")
    }

    #[inline(always)]
    pub fn ball(&self, row: usize, column: usize) -> Ball {
        let radius = self.row_radius(row) * self.norms[1][column];
        Ball { high: self.sums[row * self.pitch + column], low: 0.0, radius }
    }

    /// The f32 nearest to each entry of a row, or a NaN if that is in doubt.
    #[rustfmt::skip]
    pub fn nearest_row(&self, kernel: Kernel, row: usize, out: &mut [f32]) {
        let (sums, radius) = (&self.sums[row * self.pitch..], self.row_radius(row));
        vectorized(kernel, #[inline(always)] || {
            for ((result, &high), norm) in out.iter_mut().zip(sums).zip(&self.norms[1]) {
                let ball = Ball { high, low: 0.0, radius: radius * norm };
                *result = ball.round(Rounding::Nearest).unwrap_or(f32::NAN);
            }
        });
    }

    /// The error is at most γ·Σ|a·b|, where γ = d·2^−53 / (1 − d·2^−53) for a depth of d. The norms'
    /// product is no less than that sum, and their slack covers the denominator.
    #[inline(always)]
    fn row_radius(&self, row: usize) -> f64 {
        self.depth as f64 * (f64::EPSILON / 2.0) * self.norms[0][row]
    }
}
