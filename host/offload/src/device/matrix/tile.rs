//! How much of a product goes into one job, and what the jobs cost.

use exacta_core::offload::wire::{Lanes, Target};

/// A wait for the device takes about as long as sending this many words.
const WAIT: usize = 1024;
/// The words of a total.
const TOTAL: usize = 32;
/// The instructions in the longest of the programs.
const INSTRUCTIONS: usize = 10;
/// An instruction has room for addresses below this.
const ADDRESSES: usize = 1 << 13;
/// Rows leave room for the addends of this many vectors, so that they share a wait.
const ADDENDS: usize = 16;

/// The lengths of a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Of the matrix, which is the operand that stays on the device.
    pub rows: usize,
    /// The values in a row, and in a vector.
    pub inner: usize,
    /// How many vectors there are.
    pub vectors: usize,
    /// Whether each result has one more product of its own.
    pub has_addends: bool,
    /// Whether later products will use the same matrix.
    pub is_kept: bool,
}

/// Whether these lanes take terms in the target's format, and round to it.
pub fn can_multiply(lanes: &Lanes, target: Target) -> bool {
    lanes.formats.contains(target.format)
        && target.check().is_ok()
        && lanes.instructions >= INSTRUCTIONS
        && lanes.count <= lanes.output
        && [lanes.memory, lanes.totals, lanes.input, lanes.output].iter().all(|&it| it <= ADDRESSES)
}

impl Shape {
    /// Whether the whole matrix can stay on the device.
    pub fn fits(self, lanes: &Lanes) -> bool {
        let tile = Tile::first_of(self, lanes, Budget::default());
        tile.has_whole_rows && tile.rows == self.rows
    }

    /// About how long the product takes, in words sent.
    pub fn cost(self, lanes: &Lanes) -> f64 {
        let tile = Tile::first_of(self, lanes, Budget::default());
        let [across, along] = [self.rows.div_ceil(tile.rows), self.vectors.div_ceil(tile.vectors)];
        let [rows, inner, vectors, across, along] =
            [self.rows.next_multiple_of(lanes.count), self.inner, self.vectors, across, along]
                .map(|len| len as f64);
        let streamed = across * (vectors * inner + along * WAIT as f64);
        match (tile.has_whole_rows, self.has_addends) {
            // The results come back while the vectors go out.
            (true, false) => rows * inner + streamed.max(self.rows as f64 * vectors),
            (true, true) => rows * inner + streamed + 2.0 * rows * vectors,
            (false, _) => rows * (along * inner + vectors * TOTAL as f64) + streamed,
        }
    }
}

/// About the most words that one job moves. It bounds the memory, and what a reset undoes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(Self::MOST)
    }
}

impl Budget {
    /// A third of a second at 100 Mb/s, so the wait between two jobs costs little.
    const MOST: usize = 1 << 20;
    /// Three frames.
    const LEAST: usize = 1 << 10;

    /// A budget for jobs well below this size, unless this one is the least.
    pub fn below(self, words: usize) -> Option<Self> {
        (self.0 > Self::LEAST).then(|| Self((self.0.min(words) / 4).max(Self::LEAST)))
    }

    pub fn grow(&mut self) {
        self.0 = (self.0 + self.0 / 8).min(Self::MOST);
    }

    /// How many pieces of this size fit in half of it, and at least one.
    pub fn half_in(self, words: usize) -> usize {
        (self.0 / 2 / words).max(1)
    }
}

/// The first rows and vectors of a product, whose results are made together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tile {
    pub rows: usize,
    pub vectors: usize,
    /// Otherwise the rows pass through the memories in pieces, and each result needs a total.
    pub has_whole_rows: bool,
}

impl Tile {
    pub fn first_of(shape: Shape, lanes: &Lanes, budget: Budget) -> Self {
        Self::of_whole_rows(shape, lanes, budget).unwrap_or_else(|| {
            let vectors = (shape.vectors.min(lanes.totals).min(lanes.input))
                .min(lanes.output / lanes.count)
                .min(budget.half_in(2 * TOTAL * lanes.count));
            Self { rows: shape.rows.min(lanes.count), vectors, has_whole_rows: false }
        })
    }

    /// Whether the matrix leaves no room for addends, and sending a total for each is faster than
    /// loading it again.
    fn needs_totals(shape: Shape, lanes: &Lanes, budget: Budget) -> bool {
        let blocks = shape.rows.div_ceil(lanes.count);
        let bare = Self::first_of(Shape { has_addends: false, ..shape }, lanes, budget);
        (bare.has_whole_rows && bare.rows == shape.rows)
            && blocks * (shape.inner + 1) > lanes.memory
            && blocks <= lanes.totals
            && shape.vectors < shape.inner / TOTAL
    }

    fn of_whole_rows(shape: Shape, lanes: &Lanes, budget: Budget) -> Option<Self> {
        let Shape { inner, has_addends, .. } = shape;
        if has_addends && shape.is_kept && Self::needs_totals(shape, lanes, budget) {
            return Some(Self { rows: shape.rows, vectors: 1, has_whole_rows: true });
        }
        let least = inner + usize::from(has_addends);
        if least > lanes.memory.min(lanes.input) || least * lanes.count > budget.0 / 2 {
            return None;
        }
        // A matrix that can stay whole does, even if that leaves room for few addends.
        let needed = shape.rows.div_ceil(lanes.count);
        let room = match has_addends && needed > lanes.memory / least {
            true => (inner + shape.vectors.min(ADDENDS)).min(lanes.memory),
            false => least,
        };
        let blocks = (needed.min(lanes.memory / room).min(lanes.output / lanes.count))
            .min(budget.half_in(least * lanes.count));
        let rows = shape.rows.min(blocks * lanes.count);
        // Half of the budget is for what goes out and half for what comes back, at the same time.
        let mut vectors = shape.vectors.min(budget.half_in(inner.max(rows)));
        if has_addends {
            // Only a write gives each lane a value of its own, so these vectors share one pass.
            vectors = (vectors.min(lanes.memory / blocks - inner))
                .min((lanes.input - 1) / inner)
                .min(lanes.output / rows);
        }
        Some(Self { rows, vectors, has_whole_rows: true })
    }
}
