//! The totals of a tile's entries, by the core's kernels.

use exacta_core::certified::{Ball, Entries, STRIP, Strip};
use exacta_core::exact::Kernel;

use super::block::{Block, norm};

#[derive(Debug, Default)]
pub struct AnchoredSums {
    /// Row of strips after row of strips, with `width` in each.
    entries: Vec<Entries>,
    width: usize,
    strips: [Vec<[f64; STRIP]>; 2],
    norms: [Vec<f64>; 2],
}

impl AnchoredSums {
    pub fn start(&mut self, rows: usize, columns: usize) {
        self.width = columns.div_ceil(STRIP);
        self.entries.clear();
        self.entries.resize(rows.div_ceil(STRIP) * self.width, Entries::ZERO);
    }

    pub fn add(&mut self, kernel: Kernel, blocks: &[Block; 2], is_deep: bool) {
        for ((block, strips), norms) in blocks.iter().zip(&mut self.strips).zip(&mut self.norms) {
            block.pack(strips);
            norms.clear();
            norms.extend(block.squares.iter().copied().map(norm));
        }
        let strips = |side: usize| {
            let factors = self.strips[side].chunks_exact(blocks[side].steps.0);
            let norms = self.norms[side].as_chunks().0;
            factors.zip(norms).map(|(factors, norms)| Strip { factors, norms })
        };
        let pairs = strips(0).flat_map(|rows| strips(1).map(move |columns| (rows, columns)));
        for (entries, (rows, columns)) in self.entries.iter_mut().zip(pairs) {
            entries.add(kernel, rows, columns, is_deep);
        }
    }

    #[inline(always)]
    pub fn ball(&self, row: usize, column: usize) -> Ball {
        self.entries[row / STRIP * self.width + column / STRIP].ball(row % STRIP, column % STRIP)
    }

    /// The f64 nearest to each entry of a row, or a NaN if that is in doubt.
    pub fn nearest_row(&self, kernel: Kernel, row: usize, out: &mut [f64]) {
        let (neighbours, (groups, rest)) =
            (&self.entries[row / STRIP * self.width..], out.as_chunks_mut());
        Entries::nearest_row(kernel, neighbours, row % STRIP, groups);
        if !rest.is_empty() {
            let mut last = [[0.0; STRIP]];
            Entries::nearest_row(kernel, &neighbours[groups.len()..], row % STRIP, &mut last);
            rest.copy_from_slice(&last[0][..rest.len()]);
        }
    }
}
