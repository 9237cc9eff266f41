//! What the three reconstructions show.

use maud::{Markup, html};

use super::optics::{ASTIGMATISM, DEFOCUS, HALF_ANGLE, SPHERICAL};
use super::scan::{PARTICLES, WIDTH};
use super::{Band, Budget, FACTOR, Images, LowestFrequency, PerMethod, Ssb};
use crate::StudyResults;
use crate::report::{Colour, Picture, Plot, PlotAxis, ReportTable, Section, Series, StudyReport};

const SUBTRACTION: &str = "f32 by subtraction";
const SHIFTED: &str = "f32 by shifted polynomials";

impl<T> PerMethod<T> {
    fn named(&self) -> [(&'static str, &T); 2] {
        [(SUBTRACTION, &self.subtraction), (SHIFTED, &self.shifted)]
    }
}

impl StudyResults for Ssb {
    fn report(&self) -> StudyReport {
        let problem = format!(
            "An electron probe of 300 kV and {} mrad scans {PARTICLES} crystals on a film, at {n} × \
             {n} positions {} Å apart. Its defocus of {DEFOCUS} Å and astigmatism of −{} Å cancel \
             along the rows, and its spherical aberrations are {} µm and {} mm. The records of {} \
             detector pixels are simulated in f64, for a weak specimen and with no shot noise, so \
             every error on this page comes from rounding.",
            1e3 * HALF_ANGLE,
            self.step,
            ASTIGMATISM.abs(),
            SPHERICAL[0] / 1e4,
            SPHERICAL[1] / 1e7,
            self.detector_pixels,
            n = self.positions
        );
        let methods = "To recover the specimen's phase at a frequency q, the record of each pixel k \
            is turned back by a correction γ. That depends on χ(k ± q) − χ(k), where the aberration \
            phase χ is a polynomial that reaches tens of radians. Subtraction rounds each value of χ \
            to f32 first. The other way shifts the polynomial to k once for each pixel, and drops \
            its constant term, so that rounding errors are as small as the differences are. The two \
            are otherwise the same f32 code.";
        StudyReport {
            title: "Cancellation-free phases in an image",
            introduction: vec![self.answer(), problem, methods.into()],
            exhibit: Some(self.images.pictures()),
            sections: vec![self.verdicts(), self.frequencies()],
        }
    }
}

impl Ssb {
    fn answer(&self) -> String {
        let [mut best, mut worst] = self.budget.named();
        if best.1.error > worst.1.error {
            (best, worst) = (worst, best);
        }
        format!(
            "The image in {} is {:.1e} times closer to f64's than the one in {}. Their phase errors \
             are {:.1e} and {:.1e} rad rms, in a specimen of {:.1e} rad rms.",
            best.0, worst.1.ratio, worst.0, best.1.error, worst.1.error, self.specimen_rms
        )
    }

    fn verdicts(&self) -> Section {
        let finding = |(name, it): (&str, &Budget)| {
            format!("{name} is {}: its error is {:.1e} times the other's.", it.verdict, it.ratio)
        };
        let row = |(name, it): (&str, &Budget)| {
            let [error, ratio] = [it.error, it.ratio].map(|figure| format!("{figure:.1e}"));
            vec![name.into(), error, ratio, it.verdict.into()]
        };
        let truth = format!("The f64 image is {:.1e} rad rms from the specimen.", self.f64_error);
        Section {
            title: "The error budget",
            method: format!(
                "This is the test of “exacta precision budget --phase”. The f64 image is the truth, \
                 and each f32 image is judged with the other as its reference. It is safe if its \
                 error is at most {FACTOR} times the reference's."
            ),
            findings: self.budget.named().map(finding).into_iter().chain([truth]).collect(),
            plots: Vec::new(),
            table: ReportTable::new(
                ["Method", "Error, rad rms", "Over the other's", "Verdict"],
                self.budget.named().map(row),
            ),
        }
    }

    fn frequencies(&self) -> Section {
        let axes =
            [("Along the rows", &self.along_rows), ("Along the columns", &self.along_columns)];
        let plot = |(title, bands): (&str, &Vec<Band>)| {
            let curve = |name, colour, error: fn(&Band) -> f64| {
                Series::new(name, colour, bands.iter().map(|band| (band.from, error(band))))
            };
            Plot {
                title: title.into(),
                x: PlotAxis::decades("spatial frequency, 1/Å"),
                y: PlotAxis::decades("relative error"),
                series: vec![
                    curve(SUBTRACTION, Colour::Red, |band| band.error.subtraction),
                    curve(SHIFTED, Colour::Blue, |band| band.error.shifted),
                ],
            }
        };
        let finding = |(title, bands): (&str, &Vec<Band>)| {
            let [low, high] = [&bands[0], &bands[bands.len() - 1]].map(|band| band.error);
            format!(
                "{title}, subtraction's error goes from {:.1e} in the lowest octave to {:.1e} in the \
                 highest, and the shift's from {:.1e} to {:.1e}.",
                low.subtraction, high.subtraction, low.shifted, high.shifted
            )
        };
        let LowestFrequency { frequency, mean_correction, correction_error } =
            &self.lowest_frequency;
        let correction = format!(
            "At {frequency:.4} per Å along the rows, |γ| averages {mean_correction:.1e}. Its \
             relative error is {:.1e} by subtraction, and {:.1e} by the shift.",
            correction_error.subtraction, correction_error.shifted
        );
        let row = |(across, down): (&Band, &Band)| {
            let errors = [across, down].map(|it| [it.error.subtraction, it.error.shifted]);
            let cells = errors.as_flattened().iter().map(|error| format!("{error:.1e}"));
            [format!("{:.4}", across.from)].into_iter().chain(cells).collect()
        };
        Section {
            title: "Error by spatial frequency",
            method: "Each point is an octave of frequencies on one axis, drawn at its lowest. The \
                     error is the 2-norm of the difference from f64's Fourier coefficients, over \
                     that of f64's. At a low frequency the two sidebands nearly cancel, and most \
                     of all along the rows. At a high one the differences are as large as χ, and \
                     the shift has little to save."
                .into(),
            findings: axes.map(finding).into_iter().chain([correction]).collect(),
            plots: axes.map(plot).into(),
            table: ReportTable::new(
                [
                    "From, 1/Å",
                    "Rows: subtraction",
                    "Rows: shifted",
                    "Columns: subtraction",
                    "Columns: shifted",
                ],
                self.along_rows.iter().zip(&self.along_columns).map(row),
            ),
        }
    }
}

impl Images {
    fn pictures(&self) -> Markup {
        let range = self.f64.iter().fold((0.0, 0.0), |(a, b), x| (x.min(a), x.max(b)));
        let image = |(name, values): (&str, &Vec<f64>)| Picture {
            title: name.into(),
            values: values.clone(),
            range,
            unit: "rad",
        };
        let error = |(name, values): (&str, &Vec<f64>)| {
            let values: Vec<_> = values.iter().zip(&self.f64).map(|(a, b)| a - b).collect();
            let most = values.iter().fold(0.0, |most, error| error.abs().max(most));
            Picture { title: format!("Error of {name}"), values, range: (-most, most), unit: "rad" }
        };
        html! {
            section {
                h2 { "The images" }
                p {
                    "Each is " (WIDTH) " Å wide. The three reconstructions share one scale of grey. \
                     Each difference from f64 has a scale of its own."
                }
                div.plots {
                    (image(("f64", &self.f64)))
                    @for method in self.f32.named() { (image(method)) }
                    @for method in self.f32.named() { (error(method)) }
                }
            }
        }
    }
}
