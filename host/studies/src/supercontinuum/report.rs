//! What the supercontinuum's runs show.

use super::case::BANDS;
use super::noise::{COHERENCE_LIMIT, ENERGY_LIMIT, ERRORS_LIMIT, GAP_DB, LEVEL_DB, RTOL, SEEDS};
use super::{BAND_LEVEL_DB, LIMITS, Mode, REFERENCE_RTOL, Supercontinuum, evolution};
use crate::StudyResults;
use crate::report::{Colour, Plot, PlotAxis, ReportTable, Section, Series, StudyReport};

impl StudyResults for Supercontinuum {
    fn report(&self) -> StudyReport {
        let case = format!(
            "A sech pulse of 50 fs and 10 kW at 835 nm travels along {} mm of photonic crystal \
             fibre, with dispersion to tenth order, the Raman response and self-steepening (Dudley, \
             Genty and Coen, 2006). The grid has {} points over {} ps. Double is all f64, and \
             single all f32. Mixed evaluates only the nonlinear term in f32.",
            self.length_m * 1e3,
            self.points,
            self.window_ps
        );
        StudyReport {
            title: "A supercontinuum in double, single and mixed precision",
            introduction: vec![self.answer(), case],
            exhibit: Some(evolution::map(&self.evolution_db, self.length_m)),
            sections: vec![self.precisions(), self.noise()],
        }
    }
}

impl Mode {
    fn verdict(&self) -> String {
        let outcome = match &self.errors.failures()[..] {
            [] => "survives".into(),
            failures => format!("fails ({})", failures.join(", ")),
        };
        format!("{} {outcome}", self.precision)
    }
}

fn outcome(passes: bool) -> &'static str {
    if passes { "passes" } else { "fails" }
}

impl Supercontinuum {
    fn tests(&self) -> [(&'static str, bool); 3] {
        [
            ("margin", self.margin.passes),
            ("response", self.response.passes),
            ("ensemble", self.ensemble.passes),
        ]
    }

    fn answer(&self) -> String {
        let modes: Vec<_> = self.modes.iter().map(Mode::verdict).collect();
        let failed: Vec<_> = self.tests().into_iter().filter(|it| !it.1).map(|it| it.0).collect();
        let noise = match &failed[..] {
            [] => "passes all three noise tests".into(),
            _ => format!("fails {} of the three noise tests ({})", failed.len(), failed.join(", ")),
        };
        format!("Over {} mm of fibre, {}. Mixed {noise}.", self.length_m * 1e3, modes.join(", "))
    }

    fn precisions(&self) -> Section {
        let finding = |it: &Mode| {
            let (verdict, error) = (it.verdict(), it.errors.field);
            format!("At rtol {:e}, {verdict}, with an error of {error:.1e} in the field.", it.rtol)
        };
        let warnings = self.warnings.iter().map(|it| format!("The solver warns that {it}."));
        let row = |it: &Mode| {
            let errors = it.errors.named().map(|(_, error)| format!("{error:.1e}"));
            let cost = [it.steps.to_string(), format!("{:.2}", it.seconds)];
            [it.precision.clone()].into_iter().chain(errors).chain(cost).collect()
        };
        let last = self.evolution_db.last().into_iter().flatten().map(|db| db.max(-80.0));
        let spectrum = self.wavelength_nm.iter().copied().zip(last);
        Section {
            title: "Each precision",
            method: format!(
                "The reference is double at rtol {REFERENCE_RTOL:e}. A run survives if its field is \
                 within {:e} of that in the 2-norm, its energy within {:e}, its peak power within \
                 {:e}, and each of {BANDS} spectral bands above {BAND_LEVEL_DB} dB within {:e}. \
                 Mixed and single run at their least tolerances, and double at mixed's. Each time \
                 is that of one run on one thread.",
                LIMITS.field, LIMITS.energy, LIMITS.peak, LIMITS.band
            ),
            findings: self.modes.iter().map(finding).chain(warnings).collect(),
            plots: vec![Plot {
                title: "The spectrum at the end".into(),
                x: PlotAxis::linear("wavelength, nm"),
                y: PlotAxis::linear("dB, cut off at −80"),
                series: vec![Series::new("reference", Colour::Blue, spectrum)],
            }],
            table: ReportTable::new(
                ["Precision", "Field", "Worst band", "Energy", "Peak power", "Steps", "Seconds"],
                self.modes.iter().map(row),
            ),
        }
    }

    fn noise(&self) -> Section {
        let Self { margin, response, ensemble, .. } = self;
        let figures = [
            format!("{:.1} dB", margin.db),
            format!("{:.1} dB", response.db),
            format!(
                "{:.1e} in energy and {:.1e} in coherence",
                ensemble.energy, ensemble.coherence
            ),
        ];
        let tests = || self.tests().into_iter().zip(&figures);
        let finding = |((name, passes), figure)| {
            format!("Mixed {} the {name} test, with {figure} in the worst band.", outcome(passes))
        };
        let bands = [margin.bands, response.bands, ensemble.bands];
        let row = |((name, passes), bands): ((&str, bool), usize)| {
            vec![name.into(), bands.to_string(), outcome(passes).into()]
        };
        let curve = |name, colour, values: &[f64]| {
            Series::new(
                name,
                colour,
                self.wavelength_nm.iter().copied().zip(values.iter().copied()),
            )
        };
        Section {
            title: "Quantum noise",
            method: format!(
                "Noise is one photon a mode, with a random phase. Single refuses it. Mixed and double \
                 run at rtol {RTOL:e}, and are compared in the bands above {LEVEL_DB} dB.\n\
                 Margin: {SEEDS} seeds replay the steps of double without noise. While the response \
                 to a seed is {GAP_DB} dB under its band, it must be {GAP_DB} dB over the part of \
                 mixed's error that varies with the seed.\n\
                 Response: at four planes, the change that noise makes to the nonlinear term must \
                 be {GAP_DB} dB over mixed's error in that change.\n\
                 Ensemble: over {} matched shots, each band's energy must agree to {ENERGY_LIMIT} \
                 and its coherence to {COHERENCE_LIMIT}, or to {ERRORS_LIMIT} paired bootstrap \
                 errors. Where the two agree, the plot's dashed line lies on the solid one.",
                ensemble.shots
            ),
            findings: tests().map(finding).collect(),
            plots: vec![Plot {
                title: "Coherence at the end".into(),
                x: PlotAxis::linear("wavelength, nm"),
                y: PlotAxis::linear("|g₁₂|").including(0.0),
                series: vec![
                    curve("double", Colour::Blue, &self.coherence.double),
                    curve("mixed", Colour::Red, &self.coherence.mixed).dashed(),
                ],
            }],
            table: ReportTable::new(
                ["Test", "Bands judged", "Mixed"],
                self.tests().into_iter().zip(bands).map(row),
            ),
        }
    }
}
