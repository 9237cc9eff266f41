//! The part of a fixed total that no unit can hold, and the ways to do without it again.

use exacta_core::exact::Flags;
use num_traits::ToPrimitive;

use super::{FixedTotal, WIDTH, bits};
use crate::finish::Finish;
use crate::totals::quotient::Wide;
use crate::totals::term::UNITS;
use crate::totals::{Base, LongNumber, Tally, value_of};

/// The bits of a long total that go back to fixed point.
const SETTLED: i32 = 100;
/// The results between two tries to do without the rest, for a lone sum and for one with squares.
const PATIENCE: [u32; 2] = [256, 16];

/// What is to be added to the sum and to the squares.
#[derive(Clone, Debug, Default)]
pub(super) struct Rest {
    tallies: [Tally; 2],
    /// The first tally is at most this many units in size, unless this is the largest value.
    bound: u32,
    results: u32,
}

impl<const SQUARES: usize> FixedTotal<SQUARES> {
    /// The total that has this sum, and these squares if it keeps them.
    pub fn from_tallies(given: &[Tally]) -> Self {
        let (count, flags) = (given[0].count(), given[0].flags());
        let tallies = [0, 1].map(|at| given.get(at).cloned().unwrap_or_default());
        let mut total = Self { count, flags, ..Self::EMPTY };
        // Zeros alone must leave it with no unit, so that the first ordinary term raises its flags.
        if flags.0 & Tally::NOT_ZERO.0 == Tally::NOT_ZERO.0 {
            (total.unit, total.rest) =
                (0, Some(Box::new(Rest { tallies, bound: u32::MAX, results: 0 })));
            total.settle();
        }
        total
    }

    /// Adds `term · 2^exponent` to the rest. Without squares, the sum takes its whole units.
    pub(super) fn spill(&mut self, term: i128, exponent: i32, removes: bool) {
        let (mut left, shift) = (if removes { -term } else { term }, exponent - self.unit);
        let mut bound = u32::MAX;
        if SQUARES == 0 && shift + bits(left.unsigned_abs()) <= WIDTH {
            let (up, down) = (shift.max(0) as u32, (-shift).max(0) as u32);
            let whole = left.unsigned_abs().unbounded_shr(down);
            if self.change((left.signum() * (whole << up) as i128, whole << up), false).is_some() {
                (left, bound) = (left - left.signum() * whole.unbounded_shl(down) as i128, 1);
            }
        }
        let rest = self.rest.get_or_insert_default();
        rest.bound = rest.bound.saturating_add(bound);
        rest.tallies[0].deposit_wide(left < 0, left.unsigned_abs().into(), exponent);
        if SQUARES > 0 {
            rest.tallies[1].deposit_wide(removes, Wide::square(term.unsigned_abs()), 2 * exponent);
        }
    }

    /// Whether it would be ordinary without its rest, and no value that the rest may have takes the
    /// sum to an f64 or to a tie between two. The sum alone then rounds as the whole total does.
    #[inline(always)]
    pub fn is_sum_decided(&self) -> bool {
        let (size, bound) =
            (self.sum.0.unsigned_abs(), self.rest.as_ref().map_or(u32::MAX, |it| it.bound));
        let (reach, half_place) = (u128::from(bound) + 1, bits(size) - 54);
        bound < u32::MAX
            && half_place > 32
            && (size - reach) >> half_place == (size + reach) >> half_place
            && self.suits_fractions()
    }

    #[cold]
    #[inline(never)]
    pub(super) fn result_with_rest(&mut self, finish: &Finish) -> Option<u64> {
        if let Some(rest) = &mut self.rest {
            rest.results = rest.results.wrapping_add(1);
            if rest.results.is_multiple_of(PATIENCE[SQUARES])
                || SQUARES == 0 && rest.bound == u32::MAX
            {
                self.settle();
            }
        }
        if SQUARES == 0 {
            if let Some(result) = self.result_despite_rest(finish) {
                return Some(result);
            }
            // A tie stays in doubt whatever is done, but a sum that has cancelled needs a new unit.
            if bits(self.sum.0.unsigned_abs()) < SETTLED - 8 {
                self.settle();
            }
        }
        let tallies = self.tallies();
        finish.encode(value_of(Base::Two, &tallies[..=SQUARES], finish.operation, finish.rounding))
    }

    /// The result of a sum or a mean, if it is the same for every rest within the bound. Rounding
    /// is monotonic, so it is enough that both ends agree.
    fn result_despite_rest(&self, finish: &Finish) -> Option<u64> {
        let bound = self.rest.as_ref().map_or(0, |rest| rest.bound);
        let is_decided = bound < u32::MAX && self.sum.0.unsigned_abs() > u128::from(bound);
        if !is_decided && self.flags.non_finite().is_none() {
            return None;
        }
        let at = |rest: i128| {
            finish.encode(self.value(
                self.sum.0.checked_add(rest)?,
                finish.operation,
                finish.rounding,
            )?)
        };
        at(bound.into()).filter(|&result| at(-i128::from(bound)) == Some(result))
    }

    /// Brings the totals back to fixed point: all their bits, or the leading ones of a lone sum.
    fn settle(&mut self) {
        let [sum, squares] = self.tallies().map(|tally| tally.finite(Base::Two).odd());
        let (mut low, mut top) = (*UNITS.end(), i32::MIN / 2);
        for (total, power) in [(&sum, 1), (&squares, 2)].into_iter().filter(|it| !it.0.is_zero()) {
            low = low.min(total.exponent.div_euclid(power));
            top = top.max((total.exponent + total.coefficient.bits() as i32).div_euclid(power) + 1);
        }
        let highest = if SQUARES == 0 { *UNITS.end() } else { low };
        let unit = (top - SETTLED).clamp(*UNITS.start(), highest);
        if top - unit > WIDTH {
            return;
        }
        let in_units = |total: &LongNumber, unit: i32| match total.exponent - unit {
            left @ 0.. => &total.coefficient << left,
            left => &total.coefficient >> -left,
        };
        let (whole, square) = (in_units(&sum, unit), in_units(&squares, 2 * unit));
        (self.sum.0, self.unit) = (whole.to_i128().expect("it has at most WIDTH bits"), unit);
        self.squares.fill(Wide::leading(square.magnitude()).0);
        let left = sum.minus(Base::Two, LongNumber { coefficient: whole, exponent: unit });
        self.rest = (!left.is_zero()).then(|| {
            let tallies = [Tally::new(Base::Two, 0, Flags(0), left), Tally::default()];
            Box::new(Rest { tallies, bound: 1, results: 0 })
        });
    }

    /// The sum, and the squares if it keeps them.
    pub fn tallies(&self) -> [Tally; 2] {
        let [mut sum, mut squares] =
            self.rest.as_ref().map(|it| it.tallies.clone()).unwrap_or_default();
        sum.deposit_wide(self.sum.0 < 0, self.sum.0.unsigned_abs().into(), self.unit);
        self.squares.iter().for_each(|&size| squares.deposit_wide(false, size, 2 * self.unit));
        [sum.with(self.count, self.flags), squares.with(self.count, self.flags_of_squares())]
    }
}
