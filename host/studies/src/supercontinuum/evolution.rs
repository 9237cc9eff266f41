//! The spectrum along the fibre, as a map of shades in inline SVG.

use std::fmt::Write;

use maud::{Markup, html};

use super::case::{BINS, WAVELENGTHS};

const WIDTH: f64 = 480.0;
const HEIGHT: f64 = 320.0;
const LEFT: f64 = 60.0;
const TOP: f64 = 12.0;
const ACROSS: f64 = 396.0;
const UP: f64 = 262.0;
const SHADES: usize = 10;
const SHADE_DB: f64 = 4.0;

/// `levels` has a row of decibels for each plane, from the first to the end of the fibre.
pub fn map(levels: &[Vec<f64>], length_m: f64) -> Markup {
    let title = "The spectrum along the fibre";
    let (x_at, y_at) = (|at: f64| LEFT + at * ACROSS, |at: f64| TOP + (1.0 - at) * UP);
    let cells = format!(
        "translate({LEFT} {}) scale({} {})",
        y_at(0.0),
        ACROSS / BINS as f64,
        -UP / levels.len() as f64
    );
    let opacity = |shade: usize| 1.0 - shade as f64 / SHADES as f64;
    let fifths = || (0..=5).map(|fifth| f64::from(fifth) / 5.0);
    html! {
        div.plots { figure {
            figcaption { (title) }
            svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label=(title) {
                @for at in fifths() {
                    @let wavelength = WAVELENGTHS.start + at * (WAVELENGTHS.end - WAVELENGTHS.start);
                    line.grid x1=(x_at(at)) x2=(x_at(at)) y1=(y_at(0.0)) y2=(TOP) {}
                    line.grid x1=(LEFT) x2=(x_at(1.0)) y1=(y_at(at)) y2=(y_at(at)) {}
                    text x=(x_at(at)) y=(y_at(0.0) + 18.0) text-anchor="middle" { (wavelength.round()) }
                    text x=(LEFT - 6.0) y=(y_at(at) + 4.0) text-anchor="end" {
                        ((at * length_m * 1e4).round() / 10.0)
                    }
                }
                text x=(x_at(0.5)) y=(HEIGHT - 8.0) text-anchor="middle" { "wavelength, nm" }
                text transform="rotate(-90)" x=(-y_at(0.5)) y="12" text-anchor="middle" { "distance, mm" }
                g transform=(cells) style="fill: var(--blue)" shape-rendering="crispEdges" {
                    @for shade in 0..SHADES { path d=(outline(levels, shade)) fill-opacity=(opacity(shade)) {} }
                }
            }
            div.legend {
                @for shade in (0..SHADES).step_by(3) {
                    span {
                        svg width="22" height="10" {
                            rect width="22" height="10" style="fill: var(--blue)" fill-opacity=(opacity(shade)) {}
                        }
                        "down to −" ((shade + 1) as f64 * SHADE_DB) " dB"
                    }
                }
            }
        } }
    }
}

/// The path around every cell of this shade.
fn outline(levels: &[Vec<f64>], shade: usize) -> String {
    let mut path = String::new();
    for (y, row) in levels.iter().enumerate() {
        for (x, _) in row.iter().enumerate().filter(|(_, db)| (-*db / SHADE_DB) as usize == shade) {
            let _ = write!(path, "M{x} {y}h1v1h-1z");
        }
    }
    path
}
