//! Lists each construction at each place, and chooses the cheapest that a requirement admits.

mod auto;
#[cfg(feature = "offload")]
mod device;
mod host;
mod probe;
mod requirement;
mod time;
mod work;

use exacta_array::Interrupts;
use exacta_core::FormatId;

pub use self::requirement::Requirement;
pub use self::time::{Basis, Figure, Time};
use self::work::Work;
use crate::notation::Notation;
use crate::{Contract, ErrorKind, Need, Place, Result, refuse};

/// Some work to plan, and what its result must satisfy.
///
/// ```
/// use exacta_engine::plan::{Planner, Requirement};
/// use exacta_engine::{Contract, Place};
///
/// let planner = Planner::sum(1000).require(Requirement::RelativeError(1e-9));
/// let plan = planner.on([Place::Cpu]).plan()?;
/// // The terms might cancel, so no other construction is sure to be that close.
/// assert_eq!(plan.chosen().unwrap().contract, Contract::Exact);
/// # Ok::<(), exacta_engine::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Planner {
    work: Work,
    format: FormatId,
    requirement: Requirement,
    condition: Option<f64>,
    places: Vec<Place>,
    threads: usize,
    interrupts: Interrupts,
}

/// Each construction at each place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// They are in the order of the places, and each place has the exact construction first.
    pub candidates: Vec<Candidate>,
}

/// One construction at one place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// The construction.
    pub contract: Contract,
    /// The place.
    pub place: Place,
    /// Why it is not eligible, or `None` if it is.
    pub reason: Option<String>,
    /// How long it would take. Only an eligible candidate is timed.
    pub time: Time,
}

impl Planner {
    /// Plans a sum of this many terms.
    pub fn sum(terms: usize) -> Self {
        Self::new(Work::Sum(terms))
    }

    /// Plans a dot product of this many pairs.
    pub fn dot(terms: usize) -> Self {
        Self::new(Work::Dot(terms))
    }

    /// Plans the product of a dense `rows` × `inner` matrix and an `inner` × `columns` one.
    pub fn matmul(rows: usize, inner: usize, columns: usize) -> Self {
        Self::new(Work::Matmul([rows, inner, columns]))
    }

    /// From an operation's name and a shape, as the command and Python take them.
    #[doc(hidden)]
    pub fn named(operation: &str, shape: &[usize]) -> Result<Self> {
        Ok(match (operation, shape) {
            ("sum", &[terms]) => Self::sum(terms),
            ("dot", &[terms]) => Self::dot(terms),
            ("sum" | "dot", _) => refuse!("the shape of a {operation} is one length, its terms"),
            ("matmul", &[side]) => Self::matmul(side, side, side),
            ("matmul", &[rows, inner]) => Self::matmul(rows, inner, 1),
            ("matmul", &[rows, inner, columns]) => Self::matmul(rows, inner, columns),
            ("matmul", _) => refuse!("the shape of a matmul is one, two or three lengths"),
            _ => refuse!("the operations to plan are sum, dot and matmul"),
        })
    }

    fn new(work: Work) -> Self {
        let (requirement, condition, places, interrupts) = Default::default();
        Self { work, format: FormatId::F64, requirement, condition, places, threads: 1, interrupts }
    }

    /// Sets the format of the terms and of the result; by default f64.
    #[must_use]
    pub fn format(self, format: FormatId) -> Self {
        Self { format, ..self }
    }

    /// Sets what the result must satisfy; by default it must be exact.
    #[must_use]
    pub fn require(self, requirement: Requirement) -> Self {
        Self { requirement, ..self }
    }

    /// Promises that Σ|term| / |Σ term| is at most this. It is 1 for terms of one sign.
    #[must_use]
    pub fn condition(self, condition: f64) -> Self {
        Self { condition: Some(condition), ..self }
    }

    /// Lists only these places. By default they are `cpu`, `cuda`, `model` and `rtl`, so a network
    /// interface is opened only if it is named here.
    #[must_use]
    pub fn on(self, places: impl IntoIterator<Item = Place>) -> Self {
        Self { places: places.into_iter().collect(), ..self }
    }

    /// As [`Request::threads`](crate::Request::threads).
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Ends the probes when the function says so.
    #[doc(hidden)]
    #[must_use]
    pub fn interrupted_by(self, should_stop: fn() -> bool) -> Self {
        Self { interrupts: Interrupts::new(should_stop), ..self }
    }

    /// Judges every candidate, and times the eligible ones by short probes of this machine.
    ///
    /// # Errors
    /// If a length, the format, the requirement or the condition is out of range. A place that
    /// fails is no error: its candidate has the failure as its reason.
    pub fn plan(&self) -> Result<Plan> {
        self.work.check()?;
        self.requirement.check(self.condition)?;
        let operands = &mut probe::Operands::new(Notation::Binary(self.format).binary()?);
        let mut candidates = Vec::new();
        for place in self.places() {
            for contract in Contract::ALL {
                let (reason, time) = match self.time(contract, &place, operands) {
                    Ok(time) => (None, time),
                    Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
                    Err(error) => (Some(error.to_string()), Time::UNKNOWN),
                };
                candidates.push(Candidate { contract, place: place.clone(), reason, time });
            }
        }
        Ok(Plan { candidates })
    }

    /// The places to list, each once.
    fn places(&self) -> Vec<Place> {
        let mut named = self.places.clone();
        if named.is_empty() {
            // The simulated devices have no names in a build without the feature offload.
            named.extend(["auto", "model", "rtl"].iter().filter_map(|name| name.parse().ok()));
        }
        let mut places: Vec<Place> = Vec::new();
        for place in named.into_iter().flat_map(auto::choices) {
            if places.iter().all(|listed| listed.to_string() != place.to_string()) {
                places.push(place);
            }
        }
        places
    }

    /// A candidate's time, or why it is not eligible.
    fn time(
        &self,
        contract: Contract,
        place: &Place,
        operands: &mut probe::Operands,
    ) -> Result<Time> {
        contract.permit_if(!place.is_cpu(), Need::Device)?;
        match self.work {
            Work::Matmul(_) if contract != Contract::Exact => {
                refuse!("a matrix product has only the exact construction")
            }
            Work::Sum(_) if contract == Contract::RoundedProducts => {
                refuse!("a sum has no products to round, so this is the exact construction")
            }
            Work::Sum(_) | Work::Dot(_) | Work::Matmul(_) => {}
        }
        self.requirement.admit(contract, self.work, operands.format, self.condition)?;
        match place {
            Place::Cpu | Place::Auto => host::on_cpu(self, contract, operands),
            Place::Cuda => host::on_gpu(self, operands),
            #[cfg(feature = "offload")]
            Place::Device(route) => device::time(self, route, operands.format),
        }
    }
}

impl Plan {
    /// The cheapest eligible candidate whose time is known. A simulation takes longer than the
    /// time that it reports, so it is chosen only if no real place can be.
    pub fn chosen(&self) -> Option<&Candidate> {
        let eligible = self.candidates.iter().filter(|it| it.reason.is_none());
        let timed = eligible.filter_map(|it| Some((it, it.time.total().seconds()?)));
        let cheapest = timed.min_by(|(a, a_seconds), (b, b_seconds)| {
            a.time.is_simulated.cmp(&b.time.is_simulated).then(a_seconds.total_cmp(b_seconds))
        });
        cheapest.map(|(candidate, _)| candidate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taking(seconds: f64) -> Candidate {
        let time = Time::of_arithmetic(Figure::new(seconds, Basis::Measured));
        Candidate { contract: Contract::Exact, place: Place::Cpu, reason: None, time }
    }

    fn seconds_chosen(candidates: &[&Candidate]) -> Option<f64> {
        let plan = Plan { candidates: candidates.iter().copied().cloned().collect() };
        plan.chosen().map(|it| it.time.arithmetic.seconds().unwrap())
    }

    #[test]
    fn the_choice_is_the_cheapest_that_is_eligible_known_and_real() {
        let refused = Candidate { reason: Some("it rounds".into()), ..taking(1.0) };
        let (mut unknown, mut simulated) = (taking(2.0), taking(3.0));
        unknown.time.transfer = Figure::UNKNOWN;
        simulated.time.is_simulated = true;
        let all = [&refused, &unknown, &simulated, &taking(5.0), &taking(4.0), &taking(6.0)];
        assert_eq!(seconds_chosen(&all), Some(4.0));
        assert_eq!(seconds_chosen(&all[..3]), Some(3.0));
        assert_eq!(seconds_chosen(&all[..2]), None);
    }
}
