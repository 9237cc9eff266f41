//! An exact total in fixed point, which is quick to add to and quick to round.
//!
//! The terms of a group or a window are usually within 2^60 of each other. So their sum is an
//! integer of 128 bits in a unit of its own, and their squares are one of 256. The unit moves when
//! a term asks for it. What no unit can hold goes to the `rest`.

mod partial;
mod rest;

use std::ops::Range;

use exacta_core::Rounding;
use exacta_core::certified::{FRACTIONS, Fractions};
use exacta_core::exact::Flags;
use exacta_core::exact::definitions::{ExactTotal, Sample};
use exacta_core::format::Value;

use self::rest::Rest;
use super::Tally;
use super::quotient::{Scaled, Wide};
use super::term::{NO_UNIT, Term, UNITS};
use crate::Operation;
use crate::finish::Finish;

/// The most bits that a sum has after its unit has moved. The other seven are room to grow.
const WIDTH: i32 = 120;

/// A database aligns its states to only 8 bytes.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(8))]
struct Packed(i128);

/// It keeps the squares too if `SQUARES` is 1.
#[derive(Clone, Debug)]
pub struct FixedTotal<const SQUARES: usize> {
    sum: Packed,
    /// In the square of the unit.
    squares: [Wide; SQUARES],
    pub count: u64,
    pub flags: Flags,
    unit: i32,
    rest: Option<Box<Rest>>,
}

impl<const SQUARES: usize> FixedTotal<SQUARES> {
    pub const EMPTY: Self = Self {
        sum: Packed(0),
        squares: [Wide::ZERO; _],
        count: 0,
        flags: Flags(0),
        unit: NO_UNIT,
        rest: None,
    };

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
        let sum =
            if removes { self.sum.0.checked_sub(units) } else { self.sum.0.checked_add(units) }?;
        if let Some(squares) = self.squares.first_mut() {
            let square = Wide::square(size);
            *squares =
                if removes { squares.checked_sub(square) } else { squares.checked_add(square) }?;
        }
        self.sum.0 = sum;
        Some(())
    }

    #[cold]
    #[inline(never)]
    fn add_slowly<T: Term>(&mut self, term: T, removes: bool) {
        if let Err((signed, exponent)) = self.add_in_new_unit(term, removes) {
            self.spill(signed, exponent, removes);
        }
    }

    /// Raises the term's flags. If no unit holds it, its coefficient and exponent are returned.
    #[inline(always)]
    fn add_in_new_unit<T: Term>(&mut self, term: T, removes: bool) -> Result<(), (i128, i32)> {
        self.flags |= Flags::of(term.value());
        let Value::Finite { negative, significand: size @ 1.., exponent } = term.value() else {
            return Ok(());
        };
        let signed = if negative { -(size as i128) } else { size as i128 };
        let (zeros, top) = (size.trailing_zeros() as i32, exponent + bits(size));
        if self.rest.is_none() && self.move_unit(exponent - T::ROOM, exponent + zeros, top) {
            let units = signed >> zeros << (exponent + zeros - self.unit);
            self.change((units, units.unsigned_abs()), removes).expect("the new unit leaves room");
            return Ok(());
        }
        Err((signed, exponent))
    }

    /// Moves the unit as near to `wanted` as the totals allow, and as a term does whose bits are
    /// from `low` up to `top`. It says whether any unit suits them all.
    #[inline(always)]
    fn move_unit(&mut self, wanted: i32, low: i32, top: i32) -> bool {
        let (low, top) = self.span_with(low, top);
        let unit = wanted.max(top - WIDTH).min(low).clamp(*UNITS.start(), *UNITS.end());
        if top - unit > WIDTH {
            return false;
        }
        ((self.sum.0, self.squares), self.unit) = (self.in_unit(unit), unit);
        true
    }

    /// Widens the places from `low` up to `top`, so that they cover the bits of the totals.
    #[inline(always)]
    fn span_with(&self, mut low: i32, mut top: i32) -> (i32, i32) {
        let mut include = |size: Wide, power: i32| {
            if size != Wide::ZERO {
                low = low.min(self.unit + size.trailing_zeros() / power);
                top = top.max(self.unit + (size.bits() + power - 1) / power);
            }
        };
        include(self.sum.0.unsigned_abs().into(), 1);
        self.squares.iter().for_each(|&squares| include(squares, 2));
        (low, top)
    }

    /// The sum and the squares in another unit, which must hold all their bits.
    #[inline(always)]
    fn in_unit(&self, unit: i32) -> (i128, [Wide; SQUARES]) {
        let left = self.unit - unit;
        let by = left.unsigned_abs();
        let sum =
            if left < 0 { self.sum.0.unbounded_shr(by) } else { self.sum.0.unbounded_shl(by) };
        (sum, self.squares.map(|squares| squares.shifted(2 * left)))
    }

    /// Whether its integers are the whole total of finite terms that are not all zero, and suit the
    /// core's [`Fractions`]. Its count leaves room for one more call's terms.
    #[inline(always)]
    pub fn is_ordinary(&self) -> bool {
        self.rest.is_none() && self.suits_fractions()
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
        (self.sum.0, self.unit)
    }

    /// An ordinary total's variance as a numerator and a divisor, or with no `ddof`, its squares.
    #[inline(always)]
    pub fn squares_over(&self, ddof: Option<u64>) -> Option<(Wide, u64)> {
        let (&squares, count) = (self.squares.first()?, self.count);
        let Some(ddof) = ddof else { return Some((squares, 1)) };
        let scatter =
            squares.checked_mul(count)?.checked_sub(Wide::square(self.sum.0.unsigned_abs()))?;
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
        let &Finish { operation, rounding, .. } = finish;
        match self.rest.is_none().then(|| self.value(self.sum.0, operation, rounding)).flatten() {
            Some(value) => finish.encode(value),
            None => self.result_with_rest(finish),
        }
    }

    /// The result for this sum, unless the arithmetic needs more bits.
    #[inline(always)]
    fn value(&self, sum: i128, operation: Operation, rounding: Rounding) -> Option<Value> {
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
