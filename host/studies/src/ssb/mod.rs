//! Single-sideband ptychography: what does a cancellation in the phases do to an image?

mod correction;
mod optics;
mod reconstruction;
mod report;
mod scan;

use std::sync::atomic::{AtomicUsize, Ordering};

use exacta_core::propagator::Complex;
use exacta_engine::Result;
use rayon::prelude::*;
use serde::Serialize;

use self::correction::Pixel;
use self::reconstruction::{Detector, Estimates};
use self::scan::{Scan, WIDTH};
use super::{ProgressCallback, Size};
use crate::precision::{Field, Wrap};

/// A method passes if its error is at most this many times the other's.
const FACTOR: f64 = 2.0;

#[derive(Serialize)]
pub struct Ssb {
    positions: usize,
    /// In ångströms.
    step: f64,
    detector_pixels: usize,
    /// The rms of the specimen's phase, and of the f64 image's difference from it.
    specimen_rms: f64,
    f64_error: f64,
    budget: PerMethod<Budget>,
    lowest_frequency: LowestFrequency,
    along_rows: Vec<Band>,
    along_columns: Vec<Band>,
    /// As numbers, these would make the JSON many megabytes long.
    #[serde(skip)]
    images: Images,
}

/// Something for each of the two methods in f32.
#[derive(Clone, Copy, Serialize)]
struct PerMethod<T> {
    subtraction: T,
    shifted: T,
}

/// `precision budget --phase`, with f64 as the truth and the other method as the reference.
#[derive(Clone, Copy, Serialize)]
struct Budget {
    error: f64,
    ratio: f64,
    verdict: &'static str,
}

/// The correction γ at the first frequency along the rows, where the sidebands cancel best.
#[derive(Serialize)]
struct LowestFrequency {
    frequency: f64,
    mean_correction: f64,
    /// The relative error of γ over the detector.
    correction_error: PerMethod<f64>,
}

/// An octave of frequencies on one axis, in cycles an ångström.
#[derive(Serialize)]
struct Band {
    from: f64,
    to: f64,
    /// The relative error of the Fourier coefficients.
    error: PerMethod<f64>,
}

struct Images {
    f64: Vec<f64>,
    f32: PerMethod<Vec<f64>>,
}

pub fn run(size: Size, progress: ProgressCallback) -> Result<Ssb> {
    // Both sizes scan the same width, so their lowest frequencies are the same.
    let positions = match size {
        Size::Quick => 128,
        Size::Full => 512,
    };
    Ssb::measure(Scan { positions }, progress)
}

impl Ssb {
    fn measure(scan: Scan, progress: ProgressCallback) -> Result<Self> {
        let (n, specimen, detector) = (scan.positions, scan.specimen(), Detector::new());
        let (spectrum, done) = (scan.spectrum(&specimen), AtomicUsize::new(0));
        let estimate = |(index, &coefficient)| {
            let done = done.fetch_add(1, Ordering::Relaxed);
            if done % n == 0 {
                progress(&format!("{done} of {} frequencies", spectrum.len()));
            }
            detector.reconstruct(scan.frequency(index), coefficient)
        };
        let estimates: Vec<_> = spectrum.par_iter().enumerate().map(estimate).collect();
        let in_f32 = |method: fn(&Estimates) -> Complex<f32>| {
            scan.image(&estimates.iter().map(method).collect::<Vec<_>>())
        };
        let f64 = scan.image(&estimates.iter().map(|it| it.f64).collect::<Vec<_>>());
        let (subtraction, shifted) = (in_f32(|it| it.subtraction), in_f32(|it| it.shifted));

        let budget = |runs: [&[f64]; 3]| -> Result<_> {
            let mut field = Field::new(Wrap::Phase);
            field.add(runs, |index| index as u64 + 1)?;
            Ok(field.budget(FACTOR))
        };
        let judge = |reference, candidate| -> Result<_> {
            let it = budget([&f64, reference, candidate])?;
            Ok(Budget { error: it.candidate_rms, ratio: it.ratio, verdict: it.verdict.name() })
        };
        // The distance of a blank image from the specimen is the specimen's own rms.
        let recovery = budget([&specimen, &vec![0.0; n * n], &f64])?;
        Ok(Self {
            positions: n,
            step: WIDTH / n as f64,
            detector_pixels: detector.pixels.len(),
            specimen_rms: recovery.reference_rms,
            f64_error: recovery.candidate_rms,
            budget: PerMethod {
                subtraction: judge(&shifted, &subtraction)?,
                shifted: judge(&subtraction, &shifted)?,
            },
            lowest_frequency: LowestFrequency::measure(&detector.pixels, scan.frequency(1)),
            along_rows: Band::octaves(&estimates.iter().take(n / 2).collect::<Vec<_>>()),
            along_columns: Band::octaves(&estimates.iter().step_by(n).collect::<Vec<_>>()),
            images: Images { f64, f32: PerMethod { subtraction, shifted } },
        })
    }
}

fn widen(value: Complex<f32>) -> Complex<f64> {
    Complex::new(value.re.into(), value.im.into())
}

/// The 2-norm of the differences between f32 and f64 values, over that of the f64 ones.
fn relative_error(pairs: impl Iterator<Item = (Complex<f32>, Complex<f64>)>) -> f64 {
    let (error, power) = pairs.fold((0.0, 0.0), |(error, power), (narrow, wide)| {
        (error + (widen(narrow) - wide).norm_sqr(), power + wide.norm_sqr())
    });
    (error / power).sqrt()
}

impl LowestFrequency {
    fn measure(pixels: &[Pixel], q: [f64; 2]) -> Self {
        let open = |pixel: &Pixel| optics::open_sidebands(pixel.k, q);
        let truth = |pixel: &Pixel| pixel.in_f64(q, open(pixel));
        let error = |method: fn(&Pixel, [f64; 2], [bool; 2]) -> Complex<f32>| {
            relative_error(pixels.iter().map(|it| (method(it, q, open(it)), truth(it))))
        };
        let total: f64 = pixels.iter().map(|pixel| truth(pixel).norm()).sum();
        Self {
            frequency: q[0],
            mean_correction: total / pixels.len() as f64,
            correction_error: PerMethod {
                subtraction: error(Pixel::by_subtraction),
                shifted: error(Pixel::by_shift),
            },
        }
    }
}

impl Band {
    /// `axis` has the estimates at each frequency from zero up.
    fn octaves(axis: &[&Estimates]) -> Vec<Self> {
        let band = |first: usize| {
            let error = |method: fn(&Estimates) -> Complex<f32>| {
                relative_error(axis[first..2 * first].iter().map(|it| (method(it), it.f64)))
            };
            let error = PerMethod {
                subtraction: error(|it| it.subtraction),
                shifted: error(|it| it.shifted),
            };
            Self { from: first as f64 / WIDTH, to: (2 * first - 1) as f64 / WIDTH, error }
        };
        (0..axis.len().ilog2()).map(|octave| band(1 << octave)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distance(a: &[f64], b: &[f64]) -> f64 {
        (a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / a.len() as f64).sqrt()
    }

    /// The specimen is the oracle: it is where the records came from, and no method sees it.
    #[test]
    fn the_shift_is_a_thousand_times_closer_to_the_specimen_than_subtraction() {
        let scan = Scan { positions: 64 };
        let (study, specimen) = (Ssb::measure(scan, &|_| {}).unwrap(), scan.specimen());
        let Images { f64, f32 } = &study.images;
        let [wide, subtraction, shifted] =
            [f64, &f32.subtraction, &f32.shifted].map(|image| distance(image, &specimen));
        assert!(wide < 1e-10 && shifted < 1e-7, "{wide} {shifted}");
        assert!(subtraction > 1000.0 * shifted, "{subtraction} {shifted}");

        let PerMethod { subtraction: far, shifted: close } = study.budget;
        for (reported, expected) in
            [(study.f64_error, wide), (far.error, subtraction), (close.error, shifted)]
        {
            assert!((reported / expected - 1.0).abs() < 0.01, "{reported} {expected}");
        }
        assert_eq!([far.verdict, close.verdict], ["unsafe", "safe"]);
    }

    #[test]
    fn subtraction_fails_along_the_balanced_axis() {
        let study = Ssb::measure(Scan { positions: 16 }, &|_| {}).unwrap();
        let [rows, columns] = [&study.along_rows, &study.along_columns].map(|it| it[0].error);
        assert!(rows.subtraction > 10.0 * columns.subtraction);
        assert!(rows.shifted.max(columns.shifted) < 1e-6);
        let LowestFrequency { mean_correction, correction_error, .. } = study.lowest_frequency;
        assert!((1e-5..3e-5).contains(&mean_correction));
        assert!(correction_error.subtraction > 1e-2 && correction_error.shifted < 1e-6);
    }

    /// The short scans above stop before the frequencies at which most pixels lose a sideband.
    #[test]
    fn every_method_recovers_a_coefficient_where_single_sidebands_carry_it() {
        let (detector, coefficient) = (Detector::new(), Complex::new(0.03, -0.04));
        for q in [[0.95, 0.0], [-0.7, 0.9], [0.1, 0.3]] {
            let Estimates { f64, subtraction, shifted } = detector.reconstruct(q, coefficient);
            assert!((f64 - coefficient).norm() < 1e-14);
            assert!(
                [subtraction, shifted].iter().all(|&it| (widen(it) - coefficient).norm() < 1e-6)
            );
        }
    }
}
