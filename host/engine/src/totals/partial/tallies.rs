//! A partial total as tallies, which hold any terms.

use std::borrow::Cow;
use std::{array, mem};

use exacta_core::format::{Floating, Value};
use exacta_core::{Dot, FormatId, Kind, Rounding, State, Sum};

use super::PartialTotal;
use crate::totals::{Base, FixedTotal, Tally, Term, value_of};
use crate::{Operation, Reduction, Result};

const ONE: Value = Value::Finite { negative: false, significand: 1, exponent: 0 };

/// A tally of each of a reduction's kinds. The two numbers tell which reduction it is.
#[derive(Debug)]
pub struct TallySet<const OPERANDS: usize, const TALLIES: usize> {
    tallies: [Tally; TALLIES],
    /// The terms that came as whole columns, which the tallies lack.
    accumulators: Option<Box<[Accumulator; TALLIES]>>,
    scales: [u8; 2],
}

#[derive(Debug)]
enum Accumulator {
    Sum(Box<Sum<f64>>),
    Dot(Box<Dot<f64>>),
}

impl<const OPERANDS: usize, const TALLIES: usize> TallySet<OPERANDS, TALLIES> {
    #[cold]
    pub(super) fn of_fixed<const SQUARES: usize>(fixed: &FixedTotal<SQUARES>) -> Self {
        let mut tallies = fixed.tallies();
        Self { tallies: array::from_fn(|at| mem::take(&mut tallies[at])), ..Self::default() }
    }

    /// The kind of one tally, and its factors among the operands.
    #[inline(always)]
    fn feed<T: Copy>(at: usize, operands: [T; 2]) -> (Kind, T, T) {
        let [x, y] = Self::REDUCTION.factors()[at];
        (Self::REDUCTION.kinds()[at], operands[x], operands[y])
    }

    /// Adds a row to one tally, if there are so many.
    #[inline(always)]
    fn add_to<T: Term>(&mut self, at: usize, row: [T; 2]) {
        let Some(tally) = self.tallies.get_mut(at) else { return };
        match Self::feed(at, row) {
            (Kind::Sum, x, _) => tally.add_value(x.value()),
            (_, x, y) => tally.add_product_of(x.value(), y.value(), FormatId::F64),
        }
    }

    /// One tally, with the terms of its accumulator.
    fn whole(&self, at: usize) -> Cow<'_, Tally> {
        let Some(accumulators) = &self.accumulators else {
            return Cow::Borrowed(&self.tallies[at]);
        };
        let mut whole = Tally::from(&match &accumulators[at] {
            Accumulator::Sum(sum) => State::from(&**sum),
            Accumulator::Dot(dot) => State::from(&**dot),
        });
        let rest = Cow::Borrowed(&self.tallies[at]);
        whole.merge_from(Base::Two, rest).expect("adding 2^63 terms would take decades");
        Cow::Owned(whole)
    }

    /// One tally in base ten, divided as its factors are.
    fn in_decimals(&self, at: usize) -> Tally {
        let whole = self.whole(at);
        let mut finite = whole.finite(Base::Two).in_base_ten(Base::Two);
        finite.exponent -= match Self::feed(at, self.scales.map(i32::from)) {
            (Kind::Sum, x, _) => x,
            (_, x, y) => x + y,
        };
        Tally::new(Base::Ten, whole.count(), whole.flags(), finite)
    }
}

impl<const OPERANDS: usize, const TALLIES: usize> Default for TallySet<OPERANDS, TALLIES> {
    #[inline(always)]
    fn default() -> Self {
        Self { tallies: array::from_fn(|_| Tally::default()), accumulators: None, scales: [0; 2] }
    }
}

impl<const OPERANDS: usize, const TALLIES: usize> PartialTotal for TallySet<OPERANDS, TALLIES> {
    const REDUCTION: Reduction = match (OPERANDS, TALLIES) {
        (1, 1) => Reduction::Sum,
        (1, 2) => Reduction::Stats,
        (2, 1) => Reduction::Dot,
        (2, 5) => Reduction::Pairs,
        _ => panic!("no reduction has these operands and tallies"),
    };

    #[inline(always)]
    fn add<T: Term>(&mut self, row: [T; 2]) {
        // The compiler does not unroll a loop here, and the loop takes twice as long.
        self.add_to(0, row);
        self.add_to(1, row);
        self.add_to(2, row);
        self.add_to(3, row);
        self.add_to(4, row);
    }

    #[inline(always)]
    fn prefetch(&self) {
        self.tallies.iter().for_each(Tally::prefetch);
    }

    fn add_columns(&mut self, columns: [&[f64]; 2]) {
        let accumulators = self.accumulators.get_or_insert_with(|| {
            Box::new(array::from_fn(|at| match Self::REDUCTION.kinds()[at] {
                Kind::Sum => Accumulator::Sum(Box::default()),
                _ => Accumulator::Dot(Box::default()),
            }))
        });
        for (at, accumulator) in accumulators.iter_mut().enumerate() {
            let (_, x, y) = Self::feed(at, columns);
            match accumulator {
                Accumulator::Sum(sum) => sum.add_slice(x),
                Accumulator::Dot(dot) => dot.add_products(x, y).expect("the lengths are equal"),
            }
        }
    }

    #[inline(always)]
    fn add_scaled(&mut self, row: [Value; 2], scales: [u8; 2]) {
        self.scales = scales;
        for (at, tally) in self.tallies.iter_mut().enumerate() {
            match Self::feed(at, row.each_ref()) {
                (Kind::Sum, &x, _) => tally.add_long_product(x, ONE),
                (_, &x, &y) => tally.add_long_product(x, y),
            }
        }
    }

    fn merge(&mut self, other: &Self) -> Result<()> {
        // A total with no rows has not learnt its scales.
        self.scales = self.scales.max(other.scales);
        for (at, tally) in self.tallies.iter_mut().enumerate() {
            tally.merge_from(Base::Two, other.whole(at))?;
        }
        Ok(())
    }

    fn count(&self) -> u64 {
        self.tallies[0].count()
            + self.accumulators.as_ref().map_or(0, |accumulators| match &accumulators[0] {
                Accumulator::Sum(sum) => sum.count(),
                Accumulator::Dot(dot) => dot.count(),
            })
    }

    fn nearest(&self, operation: Operation) -> f64 {
        let value = |base, tallies: &[Tally; TALLIES]| {
            f64::nearest(value_of(base, tallies, operation, Rounding::Nearest))
        };
        match (self.scales, &self.accumulators) {
            ([0, 0], None) => value(Base::Two, &self.tallies),
            ([0, 0], _) => value(Base::Two, &array::from_fn(|at| self.whole(at).into_owned())),
            _ => value(Base::Ten, &array::from_fn(|at| self.in_decimals(at))),
        }
    }
}
