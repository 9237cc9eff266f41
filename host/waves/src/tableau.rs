//! Runge–Kutta methods, written so that the source at the new state is the next step's first stage.

/// The coefficients of a method.
#[derive(Debug)]
pub struct Tableau {
    /// The distinct fractions of a step at which stages lie. The last is 1.
    pub(crate) nodes: &'static [f64],
    /// For each stage after the first, the index of its node and the weights of the earlier stages.
    /// The last row gives the new state.
    pub(crate) rows: &'static [(usize, &'static [f64])],
    /// The stages' weights in the estimate of the error.
    pub(crate) error: &'static [f64],
}

impl Tableau {
    pub(crate) const MOST_STAGES: usize = 7;

    /// The classical method of order 4. Its estimate of the error is always zero.
    pub const CLASSICAL: Self = Self {
        nodes: &[0.5, 1.0],
        rows: &[
            (0, &[0.5]),
            (0, &[0.0, 0.5]),
            (1, &[0.0, 0.0, 1.0]),
            (1, &[1.0 / 6.0, 1.0 / 3.0, 1.0 / 3.0, 1.0 / 6.0]),
        ],
        error: &[],
    };

    /// Dormand and Prince's method of order 5, with an estimate of order 4.
    #[rustfmt::skip]
    pub const DORMAND_PRINCE: Self = Self {
        nodes: &[0.2, 0.3, 0.8, 8.0 / 9.0, 1.0],
        rows: &[
            (0, &[0.2]),
            (1, &[3.0 / 40.0, 9.0 / 40.0]),
            (2, &[44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0]),
            (3, &[19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0]),
            (4, &[9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0]),
            (4, &[35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0]),
        ],
        error: &[
            71.0 / 57600.0, 0.0, -71.0 / 16695.0, 71.0 / 1920.0, -17253.0 / 339_200.0, 22.0 / 525.0,
            -1.0 / 40.0,
        ],
    };
}
