//! The sentences that open the report: which arithmetic lasts longest, and how posit32 fares.

use std::cmp::Ordering;

use super::summary::{PairedComparison, names, rough};
use crate::threebody::quality::Horizon;
use crate::threebody::variant::Variant::{self, F64Plain, Posit32};
use crate::threebody::{ThreeBody, short};

impl ThreeBody {
    pub(super) fn answer(&self) -> String {
        let median = match self.scenario.ensemble {
            1 => String::new(),
            starts => format!(" (median of {starts} starts)"),
        };
        let horizons = Variant::ALL.map(|variant| self.outcome(0, variant).total.horizon());
        let [posit, f64] = [Posit32, F64Plain].map(|it| &self.outcome(0, it).rounding.early);
        // The order is that of the finding below, since the median of an even count depends on it.
        let ratio = 1.0 / PairedComparison::new(posit, f64).ratio;
        let (posit, f64) = (Posit32.name(), F64Plain.name());
        let contest = match ratio.total_cmp(&1.0) {
            Ordering::Greater => format!("loses to {f64} by a factor of {}", rough(ratio)),
            Ordering::Less => format!("beats {f64} by a factor of {}", rough(1.0 / ratio)),
            Ordering::Equal => format!("ties with {f64}"),
        };
        format!("{}{median}. In rounding error, {posit} {contest}.", ranking(horizons))
    }
}

/// The first and the last of the variants, given each one's horizon.
fn ranking(horizons: [Horizon; 7]) -> String {
    let first = horizons[0];
    let longest = horizons.into_iter().fold(first, |a, b| if b > a { b } else { a });
    let shortest = horizons.into_iter().fold(first, |a, b| if b < a { b } else { a });
    let until = |Horizon { time, lower_bound }| {
        format!("{} t = {}", if lower_bound { "to the end at" } else { "until" }, short(time))
    };
    if longest == shortest {
        return format!(
            "No arithmetic lasts longer than another here: all follow the true trajectory {}",
            until(first)
        );
    }
    let lasting = |horizon| {
        let variants: Vec<_> =
            Variant::ALL.into_iter().filter(|&it| horizons[it as usize] == horizon).collect();
        let verb = if variants.len() == 1 { "lasts" } else { "last" };
        format!("{} {verb}", names(variants).expect("the horizon is some variant's"))
    };
    format!(
        "On the true trajectory, {} longest, {}, while {} only {}",
        lasting(longest),
        until(longest),
        lasting(shortest),
        until(shortest)
    )
}
