//! An axis: its range, and ticks at round numbers.

use std::ops::Range;

const MOST_TICKS: f64 = 8.0;
/// A linear axis whose step is outside this range has labels with exponents.
const PLAIN_STEPS: Range<f64> = 1e-4..1e4;

#[derive(Clone, Copy)]
enum Spacing {
    Linear,
    /// Logarithmic, with ticks at powers of ten.
    Decades,
    /// Logarithmic, with ticks at powers of two.
    Octaves,
    /// Rows, of which the value 0 is the first and the highest.
    Rows(&'static [&'static str]),
}

#[derive(Clone, Copy)]
pub struct PlotAxis {
    pub label: &'static str,
    spacing: Spacing,
    included: Option<f64>,
}

/// An axis that has been fitted to its data. Its ends are counted in steps.
pub struct FittedAxis {
    spacing: Spacing,
    step: f64,
    ends: (f64, f64),
}

impl PlotAxis {
    pub fn linear(label: &'static str) -> Self {
        Self { label, spacing: Spacing::Linear, included: None }
    }

    pub fn decades(label: &'static str) -> Self {
        Self { label, spacing: Spacing::Decades, included: None }
    }

    pub fn octaves(label: &'static str) -> Self {
        Self { label, spacing: Spacing::Octaves, included: None }
    }

    pub fn rows(names: &'static [&'static str]) -> Self {
        Self { label: "", spacing: Spacing::Rows(names), included: None }
    }

    /// The axis reaches this value, whatever the data.
    pub fn including(self, value: f64) -> Self {
        Self { included: Some(value), ..self }
    }

    pub fn has_names(self) -> bool {
        matches!(self.spacing, Spacing::Rows(_))
    }

    pub fn fit(self, values: impl Iterator<Item = f64>) -> FittedAxis {
        let places = values.chain(self.included).filter_map(|value| self.spacing.place(value));
        let range = places.map(|at| (at, at)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = range.unwrap_or_default();
        let high = if high > low { high } else { low + 1.0 };
        let least = (high - low) / MOST_TICKS;
        let step = match self.spacing {
            Spacing::Linear => {
                let unit = 10f64.powf(least.log10().floor());
                unit * [1.0, 2.0, 5.0].into_iter().find(|it| it * unit >= least).unwrap_or(10.0)
            }
            Spacing::Decades | Spacing::Octaves => least.ceil(),
            Spacing::Rows(names) => {
                let ends = (0.5 - names.len() as f64, 0.5);
                return FittedAxis { spacing: self.spacing, step: 1.0, ends };
            }
        };
        FittedAxis {
            spacing: self.spacing,
            step,
            ends: ((low / step).floor(), (high / step).ceil()),
        }
    }
}

impl Spacing {
    fn place(self, value: f64) -> Option<f64> {
        let place = match self {
            Self::Linear => value,
            Self::Decades => value.log10(),
            Self::Octaves => value.log2(),
            Self::Rows(_) => -value,
        };
        place.is_finite().then_some(place)
    }
}

impl FittedAxis {
    /// How far along the axis a value lies, from 0 to 1; `None` if it has no place there.
    pub fn fraction(&self, value: f64) -> Option<f64> {
        Some(self.along(self.spacing.place(value)? / self.step))
    }

    /// Each tick's fraction and label.
    pub fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let indices = (self.ends.0 as i64..=self.ends.1 as i64).map(|index| index as f64);
        indices.map(|index| (self.along(index), self.label(index * self.step).replace('-', "−")))
    }

    fn along(&self, steps: f64) -> f64 {
        (steps - self.ends.0) / (self.ends.1 - self.ends.0)
    }

    fn label(&self, place: f64) -> String {
        match self.spacing {
            Spacing::Linear if place == 0.0 && !PLAIN_STEPS.contains(&self.step) => "0".into(),
            Spacing::Linear if !PLAIN_STEPS.contains(&self.step) => {
                // Six digits drop the error of multiplying by the step.
                format!("{:e}", format!("{place:.5e}").parse().unwrap_or(place))
            }
            Spacing::Linear => format!("{place:.*}", -self.step.log10().floor() as usize),
            Spacing::Decades if (0.0..=4.0).contains(&place) => 10u32.pow(place as u32).to_string(),
            Spacing::Decades => format!("1e{place}"),
            Spacing::Octaves => place.exp2().to_string(),
            Spacing::Rows(names) => names[-place as usize].into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::PlotAxis;

    fn labels(axis: PlotAxis, values: &[f64]) -> String {
        let fitted = axis.fit(values.iter().copied());
        fitted.ticks().map(|tick| tick.1).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_span_what_can_be_drawn() {
        assert_eq!(labels(PlotAxis::linear(""), &[-0.43, 0.43]), "−0.6 −0.4 −0.2 0.0 0.2 0.4 0.6");
        assert_eq!(labels(PlotAxis::decades(""), &[0.0, 0.03, 7.0, f64::NAN]), "1e−2 1e−1 1 10");
        assert_eq!(labels(PlotAxis::linear(""), &[0.0, 1.7e7]), "0 5e6 1e7 1.5e7 2e7");
        assert_eq!(labels(PlotAxis::linear(""), &[0.0, 9e-9]), "0 2e−9 4e−9 6e−9 8e−9 1e−8");
        assert_eq!(labels(PlotAxis::octaves(""), &[16.0, 64.0]), "16 32 64");
        assert_eq!(labels(PlotAxis::decades(""), &[]), "1 10");
        assert_eq!(labels(PlotAxis::rows(&["top", "middle", "foot"]), &[]), "foot middle top");
    }
}
