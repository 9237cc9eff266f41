//! An exact total in fixed point, which is quick to add to and quick to round.
//!
//! The terms of a group or a window are usually within 2^60 of each other. So their sum is an
//! integer of 128 bits in a unit of its own, and their squares are one of 256. The unit moves when
//! a term asks for it. What no unit can hold goes to a [`Tally`].

use std::ops::Range;

use exacta_core::certified::{FRACTIONS, Fractions};
use exacta_core::exact::Flags;
use exacta_core::exact::definitions::{ExactTotal, Sample};
use exacta_core::format::Value;
use num_traits::ToPrimitive;

use super::quotient::{Scaled, Wide};
use super::term::{NO_UNIT, Term, UNITS};
use super::{Base, LongNumber, Tally, value_of};
use crate::Operation;
use crate::finish::Finish;

/// The most bits that a sum has after its unit has moved. The other seven are room to grow.
const WIDTH: i32 = 120;
/// The bits of a long total that go back to fixed point.
const SETTLED: i32 = 100;
/// The results between two tries to do without the rest, for a lone sum and for one with squares.
const PATIENCE: [u32; 2] = [256, 16];

/// It keeps the squares too if `SQUARES` is 1.
#[derive(Clone, Debug)]
pub struct FixedTotal<const SQUARES: usize> {
    sum: i128,
    /// In the square of the unit.
    squares: [Wide; SQUARES],
    pub count: u64,
    pub flags: Flags,
    unit: i32,
    rest: Option<Box<Rest>>,
}

/// What is to be added to the sum and to the squares.
#[derive(Clone, Debug, Default)]
struct Rest {
    tallies: [Tally; 2],
    /// The first tally is at most this many units in size, unless this is the largest value.
    bound: u32,
    results: u32,
}

impl<const SQUARES: usize> FixedTotal<SQUARES> {
    pub const EMPTY: Self = Self {
        sum: 0,
        squares: [Wide::ZERO; _],
        count: 0,
        flags: Flags(0),
        unit: NO_UNIT,
        rest: None,
    };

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

    /// A term that fits the unit raises no new flag, since an ordinary one has set that unit.
    #[inline(always)]
    pub fn add<T: Term>(&mut self, term: T) {
        if self.try_add(term).is_none() {
            self.add_slowly(term, false);
        }
    }

    /// Takes out a term that was added. The caller must set the flags.
    #[inline(always)]
    pub fn remove<T: Term>(&mut self, term: T) {
        if self.try_remove(term).is_none() {
            self.add_slowly(term, true);
        }
    }

    /// Counts a term, and adds it if it fits the unit.
    #[inline(always)]
    pub fn try_add<T: Term>(&mut self, term: T) -> Option<()> {
        self.count += 1;
        self.change(term.in_units(self.unit)?, false)
    }

    /// As [`try_add`](Self::try_add), to take a term out.
    #[inline(always)]
    pub fn try_remove<T: Term>(&mut self, term: T) -> Option<()> {
        self.count -= 1;
        self.change(term.in_units(self.unit)?, true)
    }

    /// Changes nothing if an integer would overflow.
    #[inline(always)]
    fn change(&mut self, (units, size): (i128, u128), removes: bool) -> Option<()> {
        let sum = if removes { self.sum.checked_sub(units) } else { self.sum.checked_add(units) }?;
        if let Some(squares) = self.squares.first_mut() {
            let square = Wide::square(size);
            *squares =
                if removes { squares.checked_sub(square) } else { squares.checked_add(square) }?;
        }
        self.sum = sum;
        Some(())
    }

    #[cold]
    #[inline(never)]
    fn add_slowly<T: Term>(&mut self, term: T, removes: bool) {
        self.flags |= Flags::of(term.value());
        let Value::Finite { negative, significand: size @ 1.., exponent } = term.value() else {
            return;
        };
        let signed = if negative { -(size as i128) } else { size as i128 };
        let (zeros, top) = (size.trailing_zeros() as i32, exponent + bits(size));
        if self.rest.is_none() && self.move_unit(exponent - T::ROOM, exponent + zeros, top) {
            let units = signed >> zeros << (exponent + zeros - self.unit);
            return self
                .change((units, units.unsigned_abs()), removes)
                .expect("the new unit leaves room");
        }
        self.spill(signed, exponent, removes);
    }

    /// Moves the unit as near to `wanted` as the totals allow, and as a term does whose bits are
    /// from `low` up to `top`. It says whether any unit suits them all.
    #[inline(always)]
    fn move_unit(&mut self, wanted: i32, mut low: i32, mut top: i32) -> bool {
        let mut include = |size: Wide, power: i32| {
            if size != Wide::ZERO {
                low = low.min(self.unit + size.trailing_zeros() / power);
                top = top.max(self.unit + (size.bits() + power - 1) / power);
            }
        };
        include(self.sum.unsigned_abs().into(), 1);
        self.squares.iter().for_each(|&squares| include(squares, 2));
        let unit = wanted.max(top - WIDTH).min(low).clamp(*UNITS.start(), *UNITS.end());
        if top - unit > WIDTH {
            return false;
        }
        let left = self.unit - unit;
        let by = left.unsigned_abs();
        self.sum = if left < 0 { self.sum.unbounded_shr(by) } else { self.sum.unbounded_shl(by) };
        (self.squares, self.unit) = (self.squares.map(|squares| squares.shifted(2 * left)), unit);
        true
    }

    /// Adds `term · 2^exponent` to the rest. Without squares, the sum takes its whole units.
    fn spill(&mut self, term: i128, exponent: i32, removes: bool) {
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

    /// Whether its integers are the whole total of finite terms that are not all zero, and suit the
    /// core's [`Fractions`]. Its count leaves room for one more call's terms.
    #[inline(always)]
    pub fn is_ordinary(&self) -> bool {
        self.rest.is_none() && self.suits_fractions()
    }

    /// Whether it would be ordinary without its rest, and no value that the rest may have takes the
    /// sum to an f64 or to a tie between two. The sum alone then rounds as the whole total does.
    #[inline(always)]
    pub fn is_sum_decided(&self) -> bool {
        let (size, bound) =
            (self.sum.unsigned_abs(), self.rest.as_ref().map_or(u32::MAX, |it| it.bound));
        let (reach, half_place) = (u128::from(bound) + 1, bits(size) - 54);
        bound < u32::MAX
            && half_place > 32
            && (size - reach) >> half_place == (size + reach) >> half_place
            && self.suits_fractions()
    }

    #[inline(always)]
    fn suits_fractions(&self) -> bool {
        let most = (Fractions::MOST_EXPONENT >> SQUARES).cast_unsigned();
        self.flags == Tally::NOT_ZERO
            && (self.unit + most as i32).cast_unsigned() <= 2 * most
            && self.count < (1 << (52 >> SQUARES)) - FRACTIONS as u64
    }

    /// The sum, and the exponent of its unit.
    #[inline(always)]
    pub fn sum(&self) -> (i128, i32) {
        (self.sum, self.unit)
    }

    /// An ordinary total's variance as a numerator and a divisor, or with no `ddof`, its squares.
    #[inline(always)]
    pub fn squares_over(&self, ddof: Option<u64>) -> Option<(Wide, u64)> {
        let (&squares, count) = (self.squares.first()?, self.count);
        let Some(ddof) = ddof else { return Some((squares, 1)) };
        let scatter =
            squares.checked_mul(count)?.checked_sub(Wide::square(self.sum.unsigned_abs()))?;
        Some((scatter, count * (count - ddof)))
    }

    /// Has `step` change an ordinary total by [`try_add`](Self::try_add) and its like, for one place
    /// after another, until it fails. A step that fails is undone, and its place is returned. The
    /// total stays in registers meanwhile.
    #[inline(always)]
    pub fn while_ordinary(
        &mut self,
        places: Range<usize>,
        mut step: impl FnMut(usize, &mut Self) -> Option<()>,
    ) -> usize {
        if !self.is_ordinary() {
            return places.start;
        }
        let (mut at, mut total) = (places.start, Self { rest: None, ..*self });
        while at < places.end {
            let mut next = Self { rest: None, ..total };
            if step(at, &mut next).is_none() {
                break;
            }
            (at, total) = (at + 1, next);
        }
        *self = total;
        at
    }

    /// The encoding of the result, unless its format cannot hold it.
    #[inline(never)]
    pub fn result(&mut self, finish: &Finish) -> Option<u64> {
        if self.count < finish.fewest {
            return Some(finish.fill);
        }
        match self.rest.is_none().then(|| self.value(self.sum, finish)).flatten() {
            Some(value) => finish.encode(value),
            None => self.result_with_rest(finish),
        }
    }

    /// The result for this sum, unless the arithmetic needs more bits.
    #[inline(always)]
    fn value(&self, sum: i128, &Finish { operation, rounding, .. }: &Finish) -> Option<Value> {
        let (&Self { count, flags, unit, .. }, size) = (self, sum.unsigned_abs());
        if SQUARES == 0 && operation == Operation::Sum && sum != 0 && flags == Tally::NOT_ZERO {
            return Some(Value::Finite { negative: sum < 0, significand: size, exponent: unit });
        }
        let magnitude = Scaled { size: size.into(), exponent: unit };
        let sum = ExactTotal { count, flags, negative: sum < 0, magnitude };
        let Some(&size) = self.squares.first() else {
            return Some(if operation == Operation::Sum {
                sum.sum(rounding)
            } else {
                sum.mean(rounding)
            });
        };
        if count > u64::from(u32::MAX) || size.checked_mul(count).is_none() {
            return None;
        }
        let magnitude = Scaled { size, exponent: 2 * unit };
        let squares =
            ExactTotal { count, flags: self.flags_of_squares(), negative: false, magnitude };
        Sample::new(&sum, &squares).ok()?.value(operation.statistic()?, rounding).ok()
    }

    #[cold]
    #[inline(never)]
    fn result_with_rest(&mut self, finish: &Finish) -> Option<u64> {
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
            if bits(self.sum.unsigned_abs()) < SETTLED - 8 {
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
        let is_decided = bound < u32::MAX && self.sum.unsigned_abs() > u128::from(bound);
        if !is_decided && self.flags.non_finite().is_none() {
            return None;
        }
        let at = |rest: i128| finish.encode(self.value(self.sum.checked_add(rest)?, finish)?);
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
        (self.sum, self.unit) = (whole.to_i128().expect("it has at most WIDTH bits"), unit);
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
        sum.deposit_wide(self.sum < 0, self.sum.unsigned_abs().into(), self.unit);
        self.squares.iter().for_each(|&size| squares.deposit_wide(false, size, 2 * self.unit));
        [sum.with(self.count, self.flags), squares.with(self.count, self.flags_of_squares())]
    }

    /// Zeros of both signs give the flags of an ordinary term, which changes no result.
    #[inline(always)]
    fn flags_of_squares(&self) -> Flags {
        let has = |term: Value| self.flags.0 & Flags::of(term).0 == Flags::of(term).0;
        match self.flags.non_finite() {
            Some(_) if has(Value::NaN) => Flags::of(Value::NaN),
            Some(_) => Flags::of(Value::Infinite { negative: false }),
            None if self.count == 0 || self.flags == Tally::NOT_ZERO => self.flags,
            None => Flags::of(0.0.value()),
        }
    }
}

#[inline(always)]
fn bits(size: u128) -> i32 {
    (u128::BITS - size.leading_zeros()) as i32
}
