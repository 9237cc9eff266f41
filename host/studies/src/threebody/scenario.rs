//! Three bodies as a user states them: built in, or from a table in a file.

use std::path::Path;

use exacta_engine::{Result, message, refuse};
use exacta_input::{TextOptions, display_name, is_stdin};
use serde::Serialize;

use super::file;

#[derive(Clone, Serialize)]
pub struct Body {
    pub name: String,
    pub mass: f64,
    pub position: [f64; 2],
    pub velocity: [f64; 2],
}

impl Body {
    pub fn numbered(rows: [[f64; 5]; 3]) -> [Self; 3] {
        std::array::from_fn(|index| {
            let [mass, x, y, vx, vy] = rows[index];
            Self { name: (index + 1).to_string(), mass, position: [x, y], velocity: [vx, vy] }
        })
    }
}

pub struct Scenario {
    pub name: String,
    pub description: String,
    pub bodies: [Body; 3],
    pub gravity: f64,
    pub softening: f64,
    /// Where these are left out, they follow from the bodies.
    pub step: Option<f64>,
    pub duration: Option<f64>,
}

impl Scenario {
    /// A built-in scenario, or else the file of that name. The notes say what a file's reader
    /// passed over.
    pub fn find(path: &Path, text: TextOptions) -> Result<(Self, Vec<String>)> {
        match path.to_str() {
            Some("burrau") => Ok((Self::burrau(), Vec::new())),
            Some("figure-eight") => Ok((Self::figure_eight(), Vec::new())),
            _ if !is_stdin(path) && !path.exists() => refuse!(
                "{}: there is no such file; --scenario is burrau, figure-eight or a file of three \
                 bodies",
                message::path(path)
            ),
            _ => {
                let name = display_name(path);
                let (bodies, notes) = file::read(path, &name, text)?;
                Ok((Self::new(&name, &format!("The three bodies of {name}."), bodies), notes))
            }
        }
    }

    fn new(name: &str, description: &str, bodies: [Body; 3]) -> Self {
        let (name, description) = (name.into(), description.into());
        Self { name, description, bodies, gravity: 1.0, softening: 0.0, step: None, duration: None }
    }

    pub fn burrau() -> Self {
        let description = "Burrau's problem: masses 3, 4 and 5 fall from rest at the corners of a \
                           right triangle. Under Newton's law two of them pass at a distance of \
                           0.0004, which defeats a fixed step.";
        let bodies =
            [[3.0, 1.0, 3.0, 0.0, 0.0], [4.0, -2.0, -1.0, 0.0, 0.0], [5.0, 1.0, -1.0, 0.0, 0.0]];
        Self {
            softening: 0.75,
            step: Some(0.0625),
            duration: Some(120.0),
            ..Self::new("burrau", description, Body::numbered(bodies))
        }
    }

    pub fn figure_eight() -> Self {
        let description = "The figure-eight: three unit masses chase each other along one curve, \
                           with a period of 6.3259. The orbit is stable, so errors grow slowly.";
        let (x, y) = (0.97000435669734, -0.24308753153583);
        let (vx, vy) = (-0.93240737144104, -0.86473146092102);
        let outer = |side: f64| [1.0, side * x, side * y, -vx / 2.0, -vy / 2.0];
        let bodies = [outer(1.0), outer(-1.0), [1.0, 0.0, 0.0, vx, vy]];
        Self {
            step: Some(0.0625),
            duration: Some(60.0),
            ..Self::new("figure-eight", description, Body::numbered(bodies))
        }
    }
}
