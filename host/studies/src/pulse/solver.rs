//! The wave solver's stepper, with the classical Runge–Kutta method and steps of one length.

use exacta_core::propagator::{Binary32, Complex, Narrowed};
use exacta_waves::Precision;
use exacta_waves::stepper::{DampingTooLarge, Equation, Exponential, Stepper, Tableau};
use serde::Serialize;

use super::problem::{PulseProblem, Spectrum};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PulsePrecision {
    Double,
    Single,
    /// The source in f32, and all else in f64.
    Mixed,
}

/// A way to compute the factor exp(x + iθ).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Factor {
    /// The arguments cast to f32, and then the platform's f32 functions.
    Naive,
    Binary32,
    Default,
    F64,
}

pub struct Solver(Box<dyn Stepper>);

type Started = Result<Solver, DampingTooLarge>;

impl PulsePrecision {
    pub const ALL: [Self; 3] = [Self::Double, Self::Single, Self::Mixed];

    /// A solver that takes this many steps to the end of the problem.
    pub fn start(self, problem: &PulseProblem, steps: usize) -> Started {
        let precision = match self {
            Self::Double => Precision::Double,
            Self::Single => Precision::Single,
            Self::Mixed => Precision::Mixed,
        };
        Solver::start(problem, steps, precision, Exponential::of(precision))
    }

    pub fn solve(self, problem: &PulseProblem, steps: usize) -> Result<Spectrum, DampingTooLarge> {
        let mut solver = self.start(problem, steps)?;
        solver.advance(steps);
        Ok(solver.spectrum())
    }
}

impl Factor {
    pub const ALL: [Self; 4] = [Self::Naive, Self::Binary32, Self::Default, Self::F64];

    /// A solver that is in double precision but for these factors.
    pub fn start(self, problem: &PulseProblem, steps: usize) -> Started {
        Solver::start(problem, steps, Precision::Double, self.exponential())
    }

    pub fn exponential(self) -> Exponential {
        match self {
            Self::Naive => Exponential { write: naive, is_narrow: true },
            Self::Binary32 => Exponential::narrow::<Binary32>(),
            Self::Default => Exponential::narrow::<Narrowed>(),
            Self::F64 => Exponential::WIDE,
        }
    }
}

fn naive(x: &[f64], theta: &[f64], factors: [&mut [Complex<f64>]; 2]) {
    for (factors, sign) in factors.into_iter().zip([1.0, -1.0]) {
        for (factor, (&x, &theta)) in factors.iter_mut().zip(x.iter().zip(theta)) {
            let narrow = Complex::new(sign * x as f32, sign * theta as f32).exp();
            *factor = Complex::new(narrow.re.into(), narrow.im.into());
        }
    }
}

impl Solver {
    fn start(
        problem: &PulseProblem,
        steps: usize,
        precision: Precision,
        exponential: Exponential,
    ) -> Started {
        let equation = Equation::kerr(problem.linear.clone(), problem.gamma);
        let mut stepper =
            equation.start(&problem.launch, precision, &Tableau::CLASSICAL, exponential);
        stepper.resize(problem.length / steps as f64)?;
        Ok(Self(stepper))
    }

    pub fn advance(&mut self, steps: usize) {
        for _ in 0..steps {
            self.0.attempt();
            self.0.accept();
        }
    }

    pub fn spectrum(&self) -> Spectrum {
        self.0.spectrum()
    }
}
