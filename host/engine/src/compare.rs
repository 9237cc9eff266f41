//! Every contract on the same terms: how wrong, how fragile and how fast.

use std::hint::black_box;
use std::time::{Duration, Instant};

use exacta_array::{Accumulator, AlignedBytes, Float, PackedTerms, accumulator, with_float};
use exacta_core::exact::Kernel;
use exacta_core::format::Value;
use exacta_core::rounded::{Arithmetic, Construction, RoundedProducts, Tree};
use exacta_core::{Dot, Format, FormatId, Kind, Rounding, State, Sum};

use crate::contract::{self, Contract};
use crate::notation::{Notation, to_f64};
use crate::{Batch, Result, refuse};

/// Shuffling needs the terms in memory.
const MAX_TERMS: usize = 1 << 27;
const SHUFFLES: u64 = 4;
const THREAD_COUNTS: [usize; 3] = [2, 3, 8];

#[derive(Debug)]
pub struct Comparison {
    pub format: FormatId,
    pub count: usize,
    pub trials: Vec<Trial>,
    /// `Σ|term| / |Σ term|`.
    pub condition: f64,
}

#[derive(Debug)]
pub struct Trial {
    pub contract: Contract,
    pub raw: u64,
    /// The distance from the unrounded total, in units of the correct result's last place.
    pub error_ulps: f64,
    /// A rigorous bound on that distance, in absolute terms.
    pub bound: f64,
    /// The bound over the least magnitude that the total can have, given the result and the bound.
    pub relative_bound: f64,
    pub changed_by_shuffling: bool,
    pub changed_by_threads: bool,
    pub seconds: f64,
}

impl Comparison {
    /// The fastest contract whose bound is within a relative tolerance.
    pub fn fastest_within(&self, tolerance: f64) -> Option<&Trial> {
        let within = self.trials.iter().filter(|trial| trial.relative_bound <= tolerance);
        within.min_by(|a, b| a.seconds.total_cmp(&b.seconds))
    }
}

/// The terms to compare on: one column for a sum, or two for a dot product.
#[derive(Debug)]
pub struct Columns {
    format: Float,
    columns: Vec<AlignedBytes>,
}

impl Columns {
    pub fn new(terms: Notation, columns: usize) -> Result<Self> {
        Ok(Self { format: terms.binary()?, columns: vec![AlignedBytes::default(); columns] })
    }

    pub fn add(&mut self, batch: &Batch<'_>) -> Result<()> {
        self.columns
            .iter_mut()
            .zip(&batch.columns)
            .for_each(|(column, bytes)| column.extend(bytes));
        if self.problem().len() > MAX_TERMS {
            refuse!("compare holds its terms in memory, and takes at most {MAX_TERMS}");
        }
        Ok(())
    }

    pub fn compare(mut self) -> Comparison {
        let problem = self.problem();
        let applies = |contract: &Contract| {
            problem.kind == Kind::Dot || *contract != Contract::RoundedProducts
        };
        let mut trials: Vec<_> =
            Contract::ALL.into_iter().filter(applies).map(|it| problem.trial(it)).collect();
        problem.time(&mut trials);
        let (count, condition) = (problem.len(), problem.condition());

        for seed in 0..SHUFFLES {
            self.shuffle(seed);
            for trial in trials.iter_mut().filter(|trial| !trial.changed_by_shuffling) {
                trial.changed_by_shuffling = self.problem().run(trial.contract) != trial.raw;
            }
        }
        Comparison { format: self.format.id(), count, trials, condition }
    }

    fn problem(&self) -> Problem<'_> {
        let (x, y) = (self.columns[0].bytes(), self.columns[self.columns.len() - 1].bytes());
        let kind = if self.columns.len() == 1 { Kind::Sum } else { Kind::Dot };
        Problem { format: self.format, kind, terms: PackedTerms { x, y } }
    }

    /// One seed gives one permutation, which keeps the pairs together.
    fn shuffle(&mut self, seed: u64) {
        for column in &mut self.columns {
            let (bytes, mut random) = (column.bytes_mut(), fastrand::Rng::with_seed(seed));
            with_float!(self.format, F => random.shuffle(bytemuck::cast_slice_mut::<_, F>(bytes)));
        }
    }
}

/// One sum or one dot product. Its results are encodings.
#[derive(Clone, Copy)]
struct Problem<'a> {
    format: Float,
    kind: Kind,
    terms: PackedTerms<'a>,
}

impl Problem<'_> {
    fn len(self) -> usize {
        self.terms.x.len() / self.format.size()
    }

    fn pieces(self, len: usize) -> impl Iterator<Item = Self> {
        let (PackedTerms { x, y }, bytes) = (self.terms, len.max(1) * self.format.size());
        x.chunks(bytes)
            .zip(y.chunks(bytes))
            .map(move |(x, y)| Self { terms: PackedTerms { x, y }, ..self })
    }

    fn exact(self) -> Box<dyn Accumulator> {
        let mut total = accumulator(self.format, self.kind);
        total.add(Kernel::detect(), self.terms);
        total
    }

    fn run(self, contract: Contract) -> u64 {
        let Some(mut total) = contract.start(self.format) else {
            let rounded = self.exact().take_rounded(self.format.id(), Rounding::Nearest);
            return rounded.expect("the terms fit in memory");
        };
        total.add(self.kind, self.terms);
        total.finish()
    }

    /// The result when each thread takes a share of the terms, and the shares are then joined: as
    /// states where the contract can merge them, and otherwise by summing their results.
    fn run_shared(self, contract: Contract, threads: usize) -> Result<u64> {
        let share = self.len().div_ceil(threads);
        Ok(match contract {
            Contract::Exact => {
                let mut total = State::new(self.format.id(), self.kind);
                self.pieces(share).try_for_each(|piece| total.merge(&piece.exact().take()))?;
                total.round_to(self.format.id(), Rounding::Nearest)?.value
            }
            Contract::RoundedProducts => with_float!(self.format, F => {
                let mut total = Sum::<F>::new();
                for piece in self.pieces(share) {
                    total.merge(piece.filled::<RoundedProducts<F>>().sum())?;
                }
                total.finish()?.to_raw()
            }),
            Contract::Tree => with_float!(self.format, F => {
                let mut total = Tree::<F>::new();
                for piece in self.pieces(share.next_power_of_two()) {
                    total.append(&piece.filled())?;
                }
                total.finish().to_raw()
            }),
            Contract::Compensated | Contract::Fold | Contract::Kahan | Contract::Neumaier => {
                let mut total = contract.start(self.format).expect("these contracts round");
                for partial in self.pieces(share).map(|piece| piece.run(contract)) {
                    with_float!(self.format, F => {
                        let term = F::from_raw(partial);
                        let x = bytemuck::bytes_of(&term);
                        total.add(Kind::Sum, PackedTerms { x, y: x });
                    });
                }
                total.finish()
            }
        })
    }

    fn filled<C: Construction + Default>(self) -> C {
        let mut total = C::default();
        contract::add(&mut total, self.kind, self.terms);
        total
    }

    fn trial(self, contract: Contract) -> Trial {
        let (raw, correct) = (self.run(contract), self.run(Contract::Exact));
        let result = to_f64(self.format.id(), raw);
        let error = match to_f64(self.format.id(), correct).is_finite() && result.is_finite() {
            true => with_float!(self.format, F => self.distance(F::from_raw(raw))),
            false if raw == correct => 0.0,
            false => f64::INFINITY,
        };
        let own_error = if result.is_finite() { error } else { f64::INFINITY };
        let bound = contract.bound(self.format, self.kind, self.terms).unwrap_or(own_error);
        let ulp = with_float!(self.format, F => ulp(F::from_raw(correct)));
        let changes =
            |threads| !self.run_shared(contract, threads).is_ok_and(|shared| shared == raw);
        Trial {
            contract,
            raw,
            error_ulps: if error == 0.0 || error.is_infinite() { error } else { error / ulp },
            bound,
            relative_bound: if bound == 0.0 {
                0.0
            } else {
                bound / (result.abs() - bound).max(0.0)
            },
            changed_by_shuffling: false,
            changed_by_threads: THREAD_COUNTS.into_iter().any(changes),
            seconds: f64::INFINITY,
        }
    }

    /// Takes the best of several interleaved rounds, each long enough for the clock.
    fn time(self, trials: &mut [Trial]) {
        let repeats = (4096 / self.len().max(1)).max(1) as u32;
        let start = Instant::now();
        for round in 0..32 {
            if round >= 2 && start.elapsed() > Duration::from_millis(200) {
                break;
            }
            for trial in &mut *trials {
                let start = Instant::now();
                (0..repeats).for_each(|_| _ = black_box(black_box(self).run(trial.contract)));
                trial.seconds =
                    trial.seconds.min(start.elapsed().as_secs_f64() / f64::from(repeats));
            }
        }
    }

    /// How far a result is from the unrounded total.
    fn distance<F: Arithmetic>(self, result: F) -> f64 {
        let mut total = self.exact().take();
        let part = match self.kind == Kind::Sum {
            true => State::from(&Sum::from_iter([-result])),
            false => State::from(&Dot::from_iter([(-result, F::nearest(1f64.to_value()))])),
        };
        total.merge(&part).expect("the terms fit in memory");
        magnitude(&total)
    }

    fn condition(self) -> f64 {
        let of_magnitudes = with_float!(self.format, F => {
            let (x, y) = self.terms.typed::<F>();
            match self.kind == Kind::Sum {
                true => State::from(&x.iter().map(|&x| abs(x)).collect::<Sum<F>>()),
                false => State::from(&x.iter().zip(y).map(|(&x, &y)| (abs(x), abs(y))).collect::<Dot<F>>()),
            }
        });
        match magnitude(&of_magnitudes) {
            0.0 => 1.0,
            sum => sum / magnitude(&self.exact().take()),
        }
    }
}

fn abs<F: Arithmetic>(x: F) -> F {
    if x < -x { -x } else { x }
}

/// The total's magnitude, rounded up to an f64.
fn magnitude(total: &State) -> f64 {
    let round = |rounding| total.round_to(FormatId::F64, rounding);
    let size = |rounding| round(rounding).map_or(f64::NAN, |it| f64::from_bits(it.value).abs());
    size(Rounding::Up).max(size(Rounding::Down))
}

/// The gap above a finite value's magnitude, or below the largest.
fn ulp<F: Arithmetic>(x: F) -> f64 {
    let is_zero = matches!(x.to_value(), Value::Finite { significand: 0, .. });
    let raw = if is_zero { 0 } else { abs(x).to_raw() };
    let gap = |above: u64| to_f64(F::ID, above) - to_f64(F::ID, above.saturating_sub(1));
    if gap(raw + 1).is_finite() { gap(raw + 1) } else { gap(raw) }
}
