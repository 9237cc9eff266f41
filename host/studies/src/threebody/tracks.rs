//! The trajectories that the report animates.

use std::array::from_fn;

use serde::Serialize;

use super::problem::OrbitProblem;
use super::quality::Paths;
use super::reference::Point;
use super::variant::Variant;
use crate::JsonFloat;

/// The phase at each sample, over L and P, to the three places that a picture can show.
pub type Track = Vec<[JsonFloat; 12]>;

#[derive(Serialize)]
pub struct Tracks {
    pub truth: Track,
    pub variants: Vec<VariantTracks>,
}

#[derive(Serialize)]
pub struct VariantTracks {
    pub variant: Variant,
    pub run: Track,
    pub map: Track,
}

impl Tracks {
    pub fn of(paths: &Paths, problem: &OrbitProblem) -> Self {
        let scale = |index| if index < 6 { problem.length } else { problem.momentum };
        let places = |point: &Point| {
            from_fn(|index| JsonFloat((1e3 * point.high[index] / scale(index)).round() / 1e3))
        };
        let track = |path: &[Point]| path.iter().map(places).collect();
        let both = |variant: Variant| VariantTracks {
            variant,
            run: track(&paths.runs[variant as usize]),
            map: track(&paths.maps[variant as usize]),
        };
        Self { truth: track(&paths.truth), variants: Variant::ALL.map(both).into() }
    }
}
