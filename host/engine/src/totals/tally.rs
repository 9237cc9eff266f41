//! An exact total that takes only as much room as its terms span.
//!
//! The core's accumulators span their format's whole range, which for the statistics of f64 takes
//! 1.6 KB. A group of ordinary values needs a tenth of that, and a decimal has no fixed range.

use std::borrow::Cow;

use exacta_core::certified::prefetch;
use exacta_core::exact::definitions::ExactTotal;
use exacta_core::exact::{CAPACITY, Flags};
use exacta_core::format::{Floating, Value};
use exacta_core::{Error, Format, FormatId};
use num_bigint::{BigInt, Sign};
use num_traits::{Euclid, ToPrimitive, Zero};

use super::quotient::Wide;
use super::{Base, LongNumber, Magnitude};

/// A count, flags, and the finite terms in bins. Its owner knows the [`Base`].
///
/// A bin stands for 32 bits or 9 decimal digits and is 128 bits wide, so a term lands in one bin
/// with one addition, and carries move only when that would overflow.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    count: u64,
    flags: Flags,
    /// The first bin counts units of the base's radix to this power.
    first: i32,
    bins: Box<[i128]>,
}

impl Tally {
    /// The flags of a finite term that is not zero.
    pub const NOT_ZERO: Flags =
        Flags::of(Value::Finite { negative: false, significand: 1, exponent: 0 });

    pub fn new(base: Base, count: u64, flags: Flags, finite: LongNumber) -> Self {
        let mut tally = Self { count, flags, ..Self::default() };
        tally.deposit_long(base, finite);
        tally
    }

    /// The same sum, for other terms.
    pub fn with(self, count: u64, flags: Flags) -> Self {
        Self { count, flags, ..self }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// Hints that a term will soon be added. A short tally lies in these two cache lines.
    #[inline(always)]
    pub fn prefetch(&self) {
        let bins = self.bins.as_ptr_range();
        prefetch(bins.start);
        prefetch(bins.end.wrapping_sub(1));
    }

    #[inline(always)]
    pub fn add<F: Format>(&mut self, term: F) {
        self.add_value(term.to_value());
    }

    /// Its significand has at most 64 bits.
    #[inline(always)]
    pub fn add_value(&mut self, term: Value) {
        match term {
            Value::Finite { negative, significand: 0, .. } => self.count_zero(negative),
            Value::Finite { negative, significand, exponent } => {
                self.count_term(Self::NOT_ZERO);
                self.deposit_bits(negative, significand as u64, exponent);
            }
            not_finite => self.count_term(Flags::of(not_finite)),
        }
    }

    #[inline(always)]
    pub fn add_product<F: Format>(&mut self, a: F, b: F) {
        self.add_product_of(a.to_value(), b.to_value(), F::ID);
    }

    /// Each significand has at most as many bits as a value of the format takes.
    #[inline(always)]
    pub fn add_product_of(&mut self, a: Value, b: Value, format: FormatId) {
        let (
            Value::Finite { negative: s, significand: m, exponent: e },
            Value::Finite { negative: t, significand: n, exponent: f },
        ) = (a, b)
        else {
            return self.add_infinite_product(a, b);
        };
        let product = u128::from(m as u64) * u128::from(n as u64);
        if product == 0 {
            return self.count_zero(s != t && format.is_ieee());
        }
        self.count_term(Self::NOT_ZERO);
        self.deposit_bits(s != t, product as u64, e + f);
        if format.size() > 4 {
            self.deposit_bits(s != t, (product >> 64) as u64, e + f + 64);
        }
    }

    /// As [`add_product_of`](Self::add_product_of), for significands of up to 128 bits.
    #[inline(always)]
    pub fn add_long_product(&mut self, a: Value, b: Value) {
        match (a, b) {
            (
                Value::Finite { negative: s, significand: m @ 1.., exponent: e },
                Value::Finite { negative: t, significand: n @ 1.., exponent: f },
            ) => {
                self.count_term(Self::NOT_ZERO);
                let half = |whole: u128, at: i32| u128::from((whole >> at) as u64);
                for (i, j) in [(0, 0), (0, 64), (64, 0), (64, 64)] {
                    self.deposit_wide(s != t, (half(m, i) * half(n, j)).into(), e + f + i + j);
                }
            }
            _ => self.add_product_of(a, b, FormatId::F64),
        }
    }

    /// Adds `total · 2^exponent`, which is the sum of `count` finite terms, none of them zero.
    pub fn add_total(&mut self, count: u64, total: i128, exponent: i32) {
        self.count += count;
        self.flags |= Self::NOT_ZERO;
        self.deposit_wide(total < 0, total.unsigned_abs().into(), exponent);
    }

    /// Adds `±size · 2^exponent` to the sum, and counts no term.
    pub fn deposit_wide(&mut self, negative: bool, Wide { high, low }: Wide, exponent: i32) {
        for (word, at) in [low, low >> 64, high, high >> 64].into_iter().zip(0..) {
            if word as u64 != 0 {
                self.deposit_bits(negative, word as u64, exponent + 64 * at);
            }
        }
    }

    /// An infinity or a NaN, which f64 gives as any format would.
    #[cold]
    fn add_infinite_product(&mut self, a: Value, b: Value) {
        self.add(stand_in(a) * stand_in(b));
    }

    /// Adds `coefficient · 10^exponent`.
    #[inline(always)]
    pub fn add_decimal(&mut self, coefficient: i128, exponent: i32) {
        const SCALES: [i32; 9] =
            [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
        const SPLIT: i128 = Base::Ten.radix().pow(2) as i128;
        if coefficient == 0 {
            return self.count_zero(false);
        }
        self.count_term(Self::NOT_ZERO);
        let (place, shift) = Base::Ten.place(exponent);
        let scale = i128::from(SCALES[shift as usize]);
        if coefficient.unsigned_abs() < 1 << 96 {
            return self.deposit(Base::Ten, place, coefficient * scale);
        }
        let high = coefficient / SPLIT;
        self.deposit(Base::Ten, place, (coefficient - high * SPLIT) * scale);
        self.deposit(Base::Ten, place + 2, high * scale);
    }

    pub fn add_long_decimal(&mut self, term: LongNumber) {
        if term.is_zero() {
            return self.count_zero(false);
        }
        self.count_term(Self::NOT_ZERO);
        self.deposit_long(Base::Ten, term);
    }

    pub fn merge(&mut self, base: Base, other: Self) -> Result<(), Error> {
        self.merge_from(base, Cow::Owned(other))
    }

    pub fn merge_from(&mut self, base: Base, other: Cow<'_, Self>) -> Result<(), Error> {
        let count = self.count.checked_add(other.count).filter(|&count| count <= CAPACITY);
        self.count = count.ok_or(Error::Capacity)?;
        self.flags |= other.flags;
        if self.bins.is_empty() {
            (self.first, self.bins) = (other.first, other.into_owned().bins);
        } else {
            (other.first..).zip(&other.bins).for_each(|(at, &bin)| self.deposit(base, at, bin));
        }
        Ok(())
    }

    /// The sum of the finite terms.
    pub fn finite(&self, base: Base) -> LongNumber {
        let horner = |high: BigInt, &bin| high * base.radix() + bin;
        let coefficient = match base {
            Base::Two => self.binary_coefficient(),
            Base::Ten => self.bins.iter().rev().fold(BigInt::ZERO, horner),
        };
        LongNumber { coefficient, exponent: self.first * base.digits() }
    }

    /// Moves the carries in one pass, where Horner's rule would make a long integer for each bin.
    fn binary_coefficient(&self) -> BigInt {
        let (mut digits, mut carry) = (Vec::with_capacity(self.bins.len() + 4), 0i128);
        for &bin in self.bins.iter().chain(&[0; 4]) {
            let low = i128::from(bin as u32) + i128::from(carry as u32);
            digits.push(low as u32);
            carry = (bin >> 32) + (carry >> 32) + (low >> 32);
        }
        if carry < 0 {
            let mut borrow = false;
            digits
                .iter_mut()
                .for_each(|digit| (*digit, borrow) = 0u32.borrowing_sub(*digit, borrow));
        }
        BigInt::new(if carry < 0 { Sign::Minus } else { Sign::Plus }, digits)
    }

    /// The same total, for the core's definitions of statistics.
    pub fn total(&self, base: Base) -> ExactTotal<Magnitude> {
        let (&Self { count, flags, .. }, finite) = (self, self.finite(base));
        ExactTotal {
            count,
            flags,
            negative: finite.is_negative(),
            magnitude: Magnitude::of(base, finite),
        }
    }

    /// Whether the two are one state, wherever their carries stand.
    pub fn agrees(&self, base: Base, other: &Self) -> bool {
        (self.count, self.flags) == (other.count, other.flags)
            && self.finite(base).minus(base, other.finite(base)).is_zero()
    }

    #[inline(always)]
    fn count_term(&mut self, flags: Flags) {
        self.count += 1;
        self.flags |= flags;
    }

    #[inline(always)]
    fn count_zero(&mut self, negative: bool) {
        self.count_term(Flags::of(Value::Finite { negative, significand: 0, exponent: 0 }));
    }

    #[inline(always)]
    fn deposit_bits(&mut self, negative: bool, magnitude: u64, exponent: i32) {
        let (place, shift) = Base::Two.place(exponent);
        // The sign is a factor: a branch on it would be mispredicted half the time.
        let scale = (1 - 2 * i64::from(negative)) << shift;
        self.deposit(Base::Two, place, i128::from(magnitude) * i128::from(scale));
    }

    fn deposit_long(&mut self, base: Base, LongNumber { coefficient, exponent }: LongNumber) {
        const STRIDE: u32 = 3;
        let stride = u128::from(base.radix()).pow(STRIDE);
        let (mut place, shift) = base.place(exponent);
        let mut rest = base.scale(coefficient, shift);
        while !rest.is_zero() {
            if let Some(last) = rest.to_i128() {
                return self.deposit(base, place, last);
            }
            let (high, low) = rest.div_rem_euclid(&stride.into());
            self.deposit(base, place, low.to_i128().expect("it is below the stride"));
            (rest, place) = (high, place + STRIDE as i32);
        }
    }

    #[inline(always)]
    fn deposit(&mut self, base: Base, place: i32, amount: i128) {
        if let Some(bin) = self.bins.get_mut((place - self.first) as usize)
            && let Some(sum) = bin.checked_add(amount)
        {
            *bin = sum;
        } else {
            self.widen_or_carry(base, place, amount);
        }
    }

    #[cold]
    #[inline(never)]
    fn widen_or_carry(&mut self, base: Base, place: i32, amount: i128) {
        if let Some(bin) = self.bins.get_mut((place - self.first) as usize) {
            let radix = i128::from(base.radix());
            let carry = *bin / radix + amount / radix;
            *bin = *bin % radix + amount % radix;
            return self.deposit(base, place + 1, carry);
        }
        if self.bins.is_empty() {
            self.first = place;
        }
        let (first, end) = (self.first.min(place), self.first + self.bins.len() as i32);
        let mut bins = vec![0; (end.max(place + 1) - first) as usize];
        bins[(self.first - first) as usize..][..self.bins.len()].copy_from_slice(&self.bins);
        bins[(place - first) as usize] = amount;
        (self.first, self.bins) = (first, bins.into());
    }
}

/// A number that keeps only the class and the sign of a value. A subnormal would count as zero in
/// some modes of the processor.
pub fn stand_in(value: Value) -> f64 {
    match value {
        Value::Finite { negative, significand: 1.., .. } => 1.0 - 2.0 * f64::from(negative),
        other => f64::nearest(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_bins_carry() {
        for base in [Base::Two, Base::Ten] {
            let mut rng = fastrand::Rng::with_seed(1);
            let (mut tally, mut expected) = (Tally::default(), BigInt::ZERO);
            for _ in 0..2000 {
                let (place, amount) = (rng.u32(0..4), rng.i128(..));
                tally.deposit(base, place as i32, amount);
                expected += BigInt::from(base.radix()).pow(place) * amount;
            }
            assert!(tally.bins.len() > 4);
            assert_eq!(tally.finite(base), LongNumber { coefficient: expected, exponent: 0 });
        }
    }
}
