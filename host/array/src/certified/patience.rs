//! When to try a tier again.

/// Keeps a tier from doubling the time on data that defeat it.
#[derive(Default)]
pub struct Patience {
    panels_to_skip: u32,
}

impl Patience {
    pub fn tries(&mut self) -> bool {
        let tries = self.panels_to_skip == 0;
        self.panels_to_skip = self.panels_to_skip.saturating_sub(1);
        tries
    }

    /// A tier that left most results in doubt is tried on one panel in sixteen.
    pub fn note(&mut self, doubts: usize, results: usize) {
        if 2 * doubts > results {
            self.panels_to_skip = 15;
        }
    }
}
