//! Three bodies in seven arithmetics: what does each buy in quality, reproducibility and cost?
//!
//! `docs/reference/threebody.md` has the method.

mod cost;
mod diagnostics;
mod file;
mod map;
mod number;
mod offload;
mod problem;
mod quality;
mod reference;
mod report;
mod scales;
mod scenario;
mod schedules;
#[cfg(test)]
mod tests;
mod tracks;
mod variant;

use exacta_engine::{Result, Route};
use serde::Serialize;

use self::cost::VariantTiming;
use self::diagnostics::{Diagnostics, Leapfrog};
use self::offload::{LinkTraffic, PlacementResults};
pub use self::problem::ThreeBodySettings;
use self::problem::{OrbitProblem, StatedProblem};
use self::quality::Quality;
pub use self::scenario::Scenario;
use self::schedules::ForceSum;
use self::tracks::Tracks;
use super::{ProgressCallback, Size};

#[derive(Serialize)]
pub struct ThreeBody {
    scenario: StatedProblem,
    quality: Quality,
    diagnostics: Vec<Diagnostics>,
    leapfrog: [Leapfrog; 2],
    reproducibility: Reproducibility,
    cost: Costs,
    tracks: Tracks,
}

#[derive(Serialize)]
struct Reproducibility {
    force_sum: ForceSum,
    placement: PlacementResults,
}

#[derive(Serialize)]
struct Costs {
    threads: usize,
    cpu: Vec<VariantTiming>,
    link: Vec<LinkTraffic>,
}

/// With a route, the exact variants also run on that device.
pub fn run(
    settings: ThreeBodySettings,
    route: Option<&Route>,
    size: Size,
    progress: ProgressCallback,
) -> Result<ThreeBody> {
    let problem = OrbitProblem::new(settings, size)?;
    // The device is opened first, so that a missing one is reported before the long computation.
    let offload = offload::PlacementRun::open(&problem, route, progress)?;
    let (quality, paths) = quality::measure(&problem, progress)?;
    progress("quality: there and back");
    let (diagnostics, leapfrog) = rayon::join(
        || diagnostics::measure(&problem, &paths),
        || diagnostics::leapfrogs(&problem, &paths.truth),
    );
    let force_sum = schedules::measure(progress);
    let (placement, link) = offload.measure()?;
    let cpu = cost::measure(&problem, progress);
    Ok(ThreeBody {
        quality,
        diagnostics,
        leapfrog,
        reproducibility: Reproducibility { force_sum, placement },
        cost: Costs { threads: rayon::current_num_threads(), cpu, link },
        tracks: Tracks::of(&paths, &problem),
        scenario: problem.stated,
    })
}

/// A number of any size, to five digits at most.
fn short(x: f64) -> String {
    let rounded: f64 = format!("{x:.4e}").parse().unwrap_or(x);
    if x == 0.0 || (1e-3..1e6).contains(&x.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}
