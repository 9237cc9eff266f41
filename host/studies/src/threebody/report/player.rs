//! Two variants side by side, each over a reference. `player.js` animates them.

use maud::{Markup, PreEscaped, html};
use serde_json::json;

use crate::JsonFloat;
use crate::threebody::quality::ErrorSeries;
use crate::threebody::tracks::{Track, VariantTracks};
use crate::threebody::variant::Variant;
use crate::threebody::{ThreeBody, short};

/// The two variants shown first have the same format, so that only the construction differs.
const FIRST_SHOWN: [Variant; 2] = [Variant::F32Plain, Variant::F32Exact];

impl ThreeBody {
    pub(super) fn player(&self) -> Markup {
        let last = self.quality.times.len() - 1;
        let starts = self.scenario.ensemble;
        // After Back, a browser would restore the controls' values without telling the script.
        // `autocomplete="off"` stops that.
        html! {
            style { (PreEscaped(include_str!("player.css"))) }
            section #player aria-label="Animation" {
                @if starts > 1 {
                    p.key {
                        "The animation shows one start, the scenario's own. The tables give medians \
                         over " (starts) " nearby starts, so their horizons can differ."
                    }
                }
                div.panels { @for (side, shown) in ["Left", "Right"].iter().zip(FIRST_SHOWN) {
                    div.panel {
                        div.heading {
                            select aria-label={ (side) " variant" } autocomplete="off" {
                                @for variant in Variant::ALL {
                                    option selected[variant == shown] { (variant.name()) }
                                }
                            }
                            span.error {}
                        }
                        svg.sky viewBox="-200 -170 400 340" role="img" aria-label={ (side) " orbits" } {
                            path.whole {}
                            @for layer in ["reference", "run"] {
                                g class=(layer) { @for _ in 0..3 { g.body { g.trail {} circle {} } } }
                            }
                            g.scale transform="translate(-188 158)" { path {} text y="-7" {} }
                        }
                        div.verdict {}
                        div.median hidden[starts == 1] { "Median of " (starts) " starts: " span {} }
                    }
                } }
                div.controls {
                    button type="button" { "Play" }
                    input type="range" aria-label="Time" min="0" max=(last) step="any" value="0"
                        autocomplete="off";
                    span.clock {}
                }
                p.key {
                    "Discs are the variant's bodies. Rings are those of "
                    select aria-label="Reference" autocomplete="off" {
                        option value="truth" { "the true trajectory" }
                        option value="map" { "its own map, without rounding" }
                    }
                }
                p.key.bodies { @for body in &self.scenario.bodies {
                    span.body { span { bdi { (body.name) } ": mass " (short(body.mass)) } }
                } }
                noscript { p { "The animation needs JavaScript. The rest of the page does not." } }
            }
            // The JSON holds only numbers and fixed words, so no text of the user's gets into a
            // script.
            script #film type="application/json" { (PreEscaped(self.film().to_string())) }
            script { (PreEscaped(include_str!("player.js"))) }
        }
    }

    fn film(&self) -> serde_json::Value {
        let scenario = &self.scenario;
        let mut tracks: Vec<&Track> = vec![&self.tracks.truth];
        // Variants of one format share a map, and some share a run.
        let mut index = |track| {
            let known = tracks.iter().position(|known| *known == track);
            known.unwrap_or_else(|| {
                tracks.push(track);
                tracks.len() - 1
            })
        };
        let against = |track: usize, errors: &ErrorSeries| {
            let texts: Vec<_> =
                errors.curve.iter().map(|JsonFloat(it)| format!("{it:.1e}")).collect();
            let (horizon, median) = (errors.horizons[0], errors.horizon().phrase());
            json!({"track": track, "errors": texts, "horizon": horizon, "median": median})
        };
        let mut variants = Vec::new();
        for VariantTracks { variant, run, map } in &self.tracks.variants {
            let outcome = self.outcome(0, *variant);
            variants.push(json!({
                "track": index(run),
                "truth": against(0, &outcome.total),
                "map": against(index(map), &outcome.rounding),
            }));
        }
        json!({
            "interval": self.quality.times[1],
            "length": scenario.length,
            "momentum": scenario.momentum,
            "masses": scenario.bodies.each_ref().map(|body| body.mass),
            "tracks": tracks,
            "variants": variants,
        })
    }
}
