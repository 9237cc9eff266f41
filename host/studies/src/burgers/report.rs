//! What the Burgers runs show.

use super::solver::{DURATION, OFFSET, SolverArithmetic, VISCOSITY};
use super::{Burgers, Candidate, Level};
use crate::StudyResults;
use crate::report::{Colour, Plot, PlotAxis, ReportTable, Section, Series, StudyReport};

const CANDIDATES: [SolverArithmetic; 4] = [
    SolverArithmetic::F32,
    SolverArithmetic::F32Compensated,
    SolverArithmetic::F16,
    SolverArithmetic::Bf16,
];

/// A run matches f64 while its error is at most this many times f64's.
const MATCH: f64 = 1.1;

impl SolverArithmetic {
    fn name(self) -> &'static str {
        match self {
            Self::F64 => "f64",
            Self::F32 => "f32",
            Self::F32Compensated => "compensated f32",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
        }
    }

    fn series(self, points: impl IntoIterator<Item = (f64, f64)>) -> Series {
        let colour = match self {
            Self::F64 => Colour::Plain,
            Self::F32 => Colour::Red,
            Self::F32Compensated => Colour::Green,
            Self::F16 => Colour::Blue,
            Self::Bf16 => Colour::Gold,
        };
        Series::new(self.name(), colour, points)
    }
}

impl Level {
    fn candidate(&self, arithmetic: SolverArithmetic) -> Option<&Candidate> {
        self.candidates.iter().find(|it| it.arithmetic == arithmetic)
    }

    fn row(&self, start: &[String], cell: impl Fn(&Candidate) -> String) -> Vec<String> {
        let cells = CANDIDATES.map(|it| self.candidate(it).map_or("not run".into(), &cell));
        [&[self.grid.points.to_string()], start, &cells].concat()
    }
}

impl Candidate {
    fn is_safe(&self) -> bool {
        self.above_time_floor && self.above_space_floor
    }
}

impl StudyResults for Burgers {
    fn report(&self) -> StudyReport {
        let problem = format!(
            "The viscous Burgers equation, ∂u/∂t + u ∂u/∂x = ν ∂²u/∂x², with ν = {VISCOSITY}, is \
             solved on a periodic interval of 2π up to t = {DURATION}, forward in time and centred \
             in space. The Cole–Hopf transform of {OFFSET} + exp(−νt) cos x gives the exact solution."
        );
        let scheme = format!(
            "Stability ties the step to the grid: νΔt/Δx² is {:.3} throughout. So a finer grid has \
             less discretization error, and more steps, each with a smaller change to round. Every \
             operation of a run is rounded to its format. The compensated run keeps what each \
             update loses, by TwoSum, and adds it to that point's next change.",
            self.grids[0].grid.diffusion_number()
        );
        StudyReport {
            title: "Burgers' equation in lower precision",
            introduction: vec![self.answer(), problem, scheme],
            exhibit: None,
            sections: vec![self.errors(), self.floors()],
        }
    }
}

impl Burgers {
    fn answer(&self) -> String {
        let [first, second, third, last] =
            CANDIDATES.map(|it| (it.name(), self.extent(it, |_, run| run.is_safe())));
        let [second, third, last] = [second, third, last].map(|(name, on)| format!("{name} {on}"));
        format!(
            "Here {} is safe {}, {second}, {third}, and {last}. A run is safe while its rounding \
             adds less noise than the time step does, and less than the grid does.",
            first.0, first.1
        )
    }

    fn runs(&self, arithmetic: SolverArithmetic) -> impl Iterator<Item = (&Level, &Candidate)> {
        self.grids.iter().filter_map(move |level| Some((level, level.candidate(arithmetic)?)))
    }

    /// The grids on which an arithmetic passes a test, as a phrase.
    fn extent(
        &self,
        arithmetic: SolverArithmetic,
        test: impl Fn(&Level, &Candidate) -> bool,
    ) -> String {
        let tried: Vec<_> = self
            .runs(arithmetic)
            .map(|(level, run)| (level.grid.points, test(level, run)))
            .collect();
        let passed: Vec<_> = tried.iter().filter(|it| it.1).map(|it| it.0.to_string()).collect();
        match passed.last() {
            None => "on no grid".into(),
            Some(last) if passed.len() == tried.len() => {
                format!("on every grid (to {last} points)")
            }
            Some(last) if tried[..passed.len()].iter().all(|it| it.1) => {
                format!("up to {last} points")
            }
            Some(_) => format!("only at {} points", passed.join(", ")),
        }
    }

    fn curve(&self, figure: fn(&Level) -> f64) -> impl Iterator<Item = (f64, f64)> {
        self.grids.iter().map(move |level| (level.grid.points as f64, figure(level)))
    }

    fn curves(&self, figure: fn(&Candidate) -> f64) -> Vec<Series> {
        let point = |(level, run): (&Level, &Candidate)| (level.grid.points as f64, figure(run));
        CANDIDATES.map(|it| it.series(self.runs(it).map(point))).into()
    }

    fn errors(&self) -> Section {
        let finding = |arithmetic: SolverArithmetic| {
            let extent = self.extent(arithmetic, |level, run| run.error <= MATCH * level.f64_error);
            let (level, run) = self.runs(arithmetic).last()?;
            Some(format!(
                "{} matches f64 {extent}. At {} points its error is {:.1e}, against {:.1e}.",
                arithmetic.name(),
                level.grid.points,
                run.error,
                level.f64_error
            ))
        };
        let mut series = self.curves(|run| run.error);
        series.push(SolverArithmetic::F64.series(self.curve(|level| level.f64_error)).dashed());
        let errors = Plot {
            title: "Error at the end".into(),
            x: PlotAxis::octaves("grid points"),
            y: PlotAxis::decades("rms error"),
            series,
        };
        let row = |level: &Level| {
            let start = [level.grid.steps.to_string(), format!("{:.2e}", level.f64_error)];
            level.row(&start, |run| format!("{:.2e}", run.error))
        };
        let header =
            ["Points", "Steps", "f64"].into_iter().chain(CANDIDATES.map(SolverArithmetic::name));
        Section {
            title: "Against the exact solution",
            method: format!(
                "The error is the rms distance from the Cole–Hopf solution. A run matches f64 when \
                 its error is at most {MATCH} times f64's."
            ),
            findings: CANDIDATES.into_iter().filter_map(finding).collect(),
            plots: vec![self.fields(), errors],
            table: ReportTable::new(header, self.grids.iter().map(row)),
        }
    }

    fn fields(&self) -> Plot {
        let profile = &self.profile;
        let points = |u: &[f64]| profile.x.iter().copied().zip(u.to_vec()).collect::<Vec<_>>();
        let mut series: Vec<_> =
            profile.runs.iter().rev().map(|run| run.arithmetic.series(points(&run.u))).collect();
        series.push(Series::new("exact", Colour::Plain, points(&profile.exact)).dashed());
        series.push(Series::new("at the start", Colour::Plain, points(&profile.initial)).dotted());
        let title = format!("The field at the end, on {} points", profile.x.len());
        Plot { title, x: PlotAxis::linear("x"), y: PlotAxis::linear("u"), series }
    }

    fn floors(&self) -> Section {
        let finding = |arithmetic: SolverArithmetic| {
            format!(
                "{} is above the space floor {}, and above the time floor {}.",
                arithmetic.name(),
                self.extent(arithmetic, |_, run| run.above_space_floor),
                self.extent(arithmetic, |_, run| run.above_time_floor)
            )
        };
        let mut series = self.curves(|run| run.candidate_db);
        series.extend([
            Series::new("time floor", Colour::Plain, self.curve(|it| it.time_floor_db)).dashed(),
            Series::new("space floor", Colour::Plain, self.curve(|it| it.space_floor_db)).dotted(),
        ]);
        let plot = Plot {
            title: "Rounding noise against both floors".into(),
            x: PlotAxis::octaves("grid points"),
            y: PlotAxis::linear("signal-to-noise ratio, dB"),
            series,
        };
        let row = |level: &Level| {
            let start = [level.time_floor_db, level.space_floor_db].map(|db| format!("{db:.1}"));
            level.row(&start, |run| {
                let marks = [run.above_time_floor, run.above_space_floor]
                    .map(|above| if above { '✓' } else { '✗' });
                format!("{:.1} {}{}", run.candidate_db, marks[0], marks[1])
            })
        };
        let header = ["Points", "Time floor", "Space floor"];
        Section {
            title: "Against the refinement floors",
            method:
                "This is the test of “exacta precision snr”, and it needs no exact solution. The \
                     f64 run is the baseline. Halving Δt gives the time floor, and halving Δx at \
                     the same Δt gives the space floor. Rounding is lost in the discretization's \
                     noise where a run lies above them. The table is in decibels, and marks each \
                     run against the time floor and then the space floor."
                    .into(),
            findings: CANDIDATES.map(finding).into_iter().chain([self.recovery()]).collect(),
            plots: vec![plot],
            table: ReportTable::new(
                header.into_iter().chain(CANDIDATES.map(SolverArithmetic::name)),
                self.grids.iter().map(row),
            ),
        }
    }

    fn recovery(&self) -> String {
        let pairs =
            self.runs(SolverArithmetic::F32).zip(self.runs(SolverArithmetic::F32Compensated));
        let lost: Vec<_> = pairs.filter(|((_, plain), _)| !plain.is_safe()).collect();
        let Some(((level, plain), (_, compensated))) = lost.last() else {
            return "f32 never falls below a floor here, so there is nothing to recover.".into();
        };
        format!(
            "Compensation recovers {} of the {} grids on which f32 falls below a floor. At {} \
             points it changes the figure by {:+.1} dB.",
            lost.iter().filter(|(_, (_, run))| run.is_safe()).count(),
            lost.len(),
            level.grid.points,
            compensated.candidate_db - plain.candidate_db
        )
    }
}
