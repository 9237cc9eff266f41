//! Banks of band-pass filters, which the compiler computes and puts in flash.

/// A matrix with a row of taps for each filter.
pub struct Bank {
    pub filters: usize,
    pub taps: usize,
    pub rows: &'static [f32],
}

macro_rules! bank {
    ($filters:literal, $taps:literal) => {{
        static ROWS: [[f32; $taps]; $filters] = design();
        Bank { filters: $filters, taps: $taps, rows: ROWS.as_flattened() }
    }};
}

pub static BANKS: [Bank; 4] = [bank!(1, 64), bank!(16, 64), bank!(64, 128), bank!(256, 256)];

/// Each filter is a tone under Welch's window. The tones divide the band evenly.
const fn design<const FILTERS: usize, const TAPS: usize>() -> [[f32; TAPS]; FILTERS] {
    let mut rows = [[0.0; TAPS]; FILTERS];
    let mut at = 0;
    while at < FILTERS * TAPS {
        let (filter, tap) = (at / TAPS, at % TAPS);
        let along = (tap as f32 + 0.5) / TAPS as f32;
        // A constant cannot call `sin`, so each half of a period is a parabola.
        let phase = ((2 * filter + 1) * tap % (4 * FILTERS)) as f32 / (2 * FILTERS) as f32;
        let tone = 4.0 * (1.0 - phase) * if phase < 1.0 { phase } else { 2.0 - phase };
        rows[filter][tap] = 4.0 * along * (1.0 - along) * tone;
        at += 1;
    }
    rows
}
