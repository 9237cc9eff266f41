//! Notices a field at the edge of a window. Both windows are periodic, so what leaves at one side
//! comes back at the other, and the result is then wrong with no other sign.

use std::fmt;

use exacta_core::propagator::Complex;

use crate::grid::magnitude;

/// The edge is one part in this many of the window, at each end.
const PARTS: usize = 32;
/// The share of the energy at the edges that brings a warning.
const SHARE: f64 = 1e-6;

/// One of the two windows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// The window in time.
    Time,
    /// The band of frequencies that the grid resolves.
    Frequency,
}

/// The outer 32nds of a window held over a millionth of the energy, beyond what noise puts there.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct EdgeWarning {
    /// Which window it was.
    pub domain: Domain,
    /// The distance at which it was first seen.
    pub z: f64,
    /// The largest share of the energy that was seen there.
    pub share: f64,
}

impl fmt::Display for EdgeWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, remedy) = match self.domain {
            Domain::Time => ("time", "widen the window"),
            Domain::Frequency => ("frequency", "use more points in the same window"),
        };
        write!(
            f,
            "the field reaches the edge of its {name} window by z = {:.3e}, with up to {:.1e} of \
             its energy there, and wraps around; {remedy}",
            self.z, self.share
        )
    }
}

impl EdgeWarning {
    /// Looks at a field or an ascending spectrum. `noise` is the noise's share of the energy.
    pub(crate) fn find(
        domain: Domain,
        z: f64,
        values: &[Complex<f64>],
        noise: f64,
    ) -> Option<Self> {
        let (edge, unit) = (values.len().div_ceil(PARTS), magnitude(values));
        let outer = energy(&values[..edge], unit) + energy(&values[values.len() - edge..], unit);
        let share = outer / energy(values, unit);
        // Noise fills both windows. Four times its mean share allows for chance and for its slope.
        (share > SHARE + 8.0 * noise / PARTS as f64).then_some(Self { domain, z, share })
    }

    /// Keeps one warning for each window.
    pub(crate) fn merge_into(self, warnings: &mut Vec<Self>) {
        match warnings.iter_mut().find(|it| it.domain == self.domain) {
            Some(it) => (it.z, it.share) = (it.z.min(self.z), it.share.max(self.share)),
            None => warnings.push(self),
        }
    }
}

/// Σ|value / unit|².
pub fn energy(values: &[Complex<f64>], unit: f64) -> f64 {
    let inverse = unit.recip();
    values.iter().map(|it| (it * inverse).norm_sqr()).sum()
}
