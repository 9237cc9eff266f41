//! Times, and how they are known.

/// How a figure is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basis {
    /// This very work was timed, on made-up terms.
    Measured,
    /// It is scaled from a shorter probe, or taken from the design's clock.
    Estimated,
    /// It takes no longer than this.
    Bound,
    /// Nothing is known.
    Unknown,
}

/// A time, and how it is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    seconds: f64,
    basis: Basis,
}

/// The parts of a candidate's time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Time {
    /// Adding and multiplying, with reading the place's own memory.
    pub arithmetic: Figure,
    /// Moving operands and results to the place and back.
    pub transfer: Figure,
    /// Round trips and launches, which take as long for one term as for many.
    pub waiting: Figure,
    /// Whether the arithmetic is taken to run during the transfer. Waiting never overlaps.
    pub overlaps: bool,
    /// Whether these are the times of a simulated device's clock.
    pub is_simulated: bool,
}

impl Basis {
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        match self {
            Self::Measured => "measured",
            Self::Estimated => "estimated",
            Self::Bound => "bound",
            Self::Unknown => "unknown",
        }
    }
}

impl Figure {
    pub(super) const UNKNOWN: Self = Self::new(f64::INFINITY, Basis::Unknown);
    const NOTHING: Self = Self::new(0.0, Basis::Bound);

    pub(super) const fn new(seconds: f64, basis: Basis) -> Self {
        Self { seconds, basis }
    }

    /// `None` if it is unknown.
    pub fn seconds(self) -> Option<f64> {
        (self.basis != Basis::Unknown).then_some(self.seconds)
    }

    /// How it is known.
    pub fn basis(self) -> Basis {
        self.basis
    }

    /// A figure that is made of two is known no better than either.
    fn joined(self, other: Self, join: fn(f64, f64) -> f64) -> Self {
        let basis = match (self.basis, other.basis) {
            _ if other == Self::NOTHING => self.basis,
            (Basis::Unknown, _) | (_, Basis::Unknown) => Basis::Unknown,
            (one, other) if one == other => one,
            _ => Basis::Estimated,
        };
        Self::new(join(self.seconds, other.seconds), basis)
    }
}

impl Time {
    pub(super) const UNKNOWN: Self = Self::in_turn([Figure::UNKNOWN; 3]);

    /// The arithmetic, the transfer and the waiting, one after another in real time.
    pub(super) const fn in_turn([arithmetic, transfer, waiting]: [Figure; 3]) -> Self {
        Self { arithmetic, transfer, waiting, overlaps: false, is_simulated: false }
    }

    pub(super) fn of_arithmetic(arithmetic: Figure) -> Self {
        Self::in_turn([arithmetic, Figure::NOTHING, Figure::NOTHING])
    }

    /// The whole time. It is unknown if any part is.
    pub fn total(&self) -> Figure {
        let add = |a, b| a + b;
        let busy =
            self.arithmetic.joined(self.transfer, if self.overlaps { f64::max } else { add });
        busy.joined(self.waiting, add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_total_hides_only_what_overlaps_and_is_known_no_better_than_its_parts() {
        let measured = [2.0, 3.0, 0.5].map(|seconds| Figure::new(seconds, Basis::Measured));
        let mut time = Time::in_turn(measured);
        assert_eq!(time.total(), Figure::new(5.5, Basis::Measured));
        (time.overlaps, time.transfer.basis) = (true, Basis::Estimated);
        assert_eq!(time.total(), Figure::new(3.5, Basis::Estimated));
        time.arithmetic = Figure::UNKNOWN;
        assert_eq!(time.total().seconds(), None);
        assert_eq!(Time::of_arithmetic(measured[0]).total(), measured[0]);
    }
}
