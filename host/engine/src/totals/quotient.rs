//! The leading bits of quotients and roots, and the 256-bit integers that they are quickest from.

use exacta_core::exact::definitions::{ExactMagnitude, ExactNumber};
use exacta_core::format::Value;
use num_bigint::BigUint;

/// `floor · 2^exponent`, and a little more if `inexact`. The floor is zero or has 126 to 128 bits,
/// and the exponent is even. So it and its square root have more bits than a floating format needs
/// to round them as it would the whole.
#[derive(Debug, Default)]
pub struct Quotient {
    pub floor: u128,
    pub exponent: i32,
    pub inexact: bool,
}

impl Quotient {
    #[inline(always)]
    pub fn value(self, negative: bool) -> Value {
        let Self { floor, exponent, inexact } = self;
        Value::Finite { negative, significand: floor | u128::from(inexact), exponent }
    }

    pub fn root(self, negative: bool) -> Value {
        let floor = self.floor.isqrt();
        let inexact = self.inexact || floor * floor != self.floor;
        Self { floor, exponent: self.exponent / 2, inexact }.value(negative)
    }
}

/// An unsigned integer of 256 bits. It is packed so that a fixed total needs only 8-byte alignment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(Rust, packed(8))]
pub struct Wide {
    pub high: u128,
    pub low: u128,
}

impl Wide {
    pub const ZERO: Self = Self { high: 0, low: 0 };

    /// The four highest words of a long integer, and how many bits lie below them.
    pub fn leading(size: &BigUint) -> (Self, i32) {
        let dropped = size.iter_u64_digits().len().saturating_sub(4);
        let mut words = size.iter_u64_digits().skip(dropped).map(u128::from);
        let mut half = || words.next().unwrap_or(0) | words.next().unwrap_or(0) << 64;
        let (low, high) = (half(), half());
        (Self { high, low }, 64 * dropped as i32)
    }

    /// The root is at most 2^127.
    #[inline(always)]
    pub fn square(root: u128) -> Self {
        let (upper, lower) = ((root >> 64) as u64, root as u64);
        let product = |a: u64, b: u64| u128::from(a) * u128::from(b);
        // Doubling wraps only for 2^127, whose lower word is zero.
        let cross = product(upper << 1, lower);
        let (low, carry) = product(lower, lower).overflowing_add(cross << 64);
        Self { high: product(upper, upper) + (cross >> 64) + u128::from(carry), low }
    }

    /// Both are below 2^255, and so is the sum unless this is `None`.
    #[inline(always)]
    pub fn checked_add(self, other: Self) -> Option<Self> {
        let (low, carry) = self.low.overflowing_add(other.low);
        Self { high: self.high + other.high + u128::from(carry), low }.unless_top_bit()
    }

    /// Both are below 2^255.
    #[inline(always)]
    pub fn checked_sub(self, other: Self) -> Option<Self> {
        let (low, borrow) = self.low.overflowing_sub(other.low);
        let high = self.high.wrapping_sub(other.high).wrapping_sub(borrow.into());
        Self { high, low }.unless_top_bit()
    }

    #[inline(always)]
    fn unless_top_bit(self) -> Option<Self> {
        (self.high.cast_signed() >= 0).then_some(self)
    }

    /// The product, if it is below 2^255.
    #[inline(always)]
    pub fn checked_mul(self, count: u64) -> Option<Self> {
        let words = [self.low, self.low >> 64, self.high, self.high >> 64];
        let mut carry = 0;
        let [a, b, c, d] = words.map(|word| {
            let low;
            (low, carry) = (word as u64).carrying_mul(count, carry);
            u128::from(low)
        });
        Self { high: d << 64 | c, low: b << 64 | a }.unless_top_bit().filter(|_| carry == 0)
    }

    /// The bits up to the highest one that is set.
    #[inline(always)]
    pub fn bits(self) -> i32 {
        let zeros =
            if self.high == 0 { 128 + self.low.leading_zeros() } else { self.high.leading_zeros() };
        256 - zeros as i32
    }

    pub fn trailing_zeros(self) -> i32 {
        (if self.low == 0 { 128 + self.high.trailing_zeros() } else { self.low.trailing_zeros() })
            as i32
    }

    /// The integer times a power of two, without the bits that fall off either end.
    #[inline(always)]
    pub fn shifted(self, left: i32) -> Self {
        let (Self { high, low }, by) = (self, left.unsigned_abs());
        match left {
            128.. => Self { high: low.unbounded_shl(by - 128), low: 0 },
            0.. => Self { high: high << by | low.unbounded_shr(128 - by), low: low << by },
            -127.. => Self { high: high >> by, low: low >> by | high << (128 - by) },
            _ => Self { high: 0, low: high.unbounded_shr(by - 128) },
        }
    }

    /// This times `2^exponent` over a divisor, in two steps of long division.
    #[inline(always)]
    pub fn over(self, exponent: i32, divisor: u64) -> Quotient {
        let bits = self.bits();
        if bits == 0 {
            return Quotient::default();
        }
        // The dividend gets 126 or 127 bits more than the divisor has.
        let wanted = 128 + divisor.ilog2() as i32;
        let wanted = wanted - ((exponent + bits - wanted) & 1);
        let (Self { high, low }, spare) = (self.shifted(256 - bits), (192 - wanted) as u32);
        let (first, rest) = (high >> spare, high << (128 - spare) | low >> spare);
        let divisor = u128::from(divisor);
        let upper = first / divisor;
        let second = (first - upper * divisor) << 64 | rest >> 64;
        let lower = second / divisor;
        let inexact = (second != lower * divisor) | (rest << 64 | low << (128 - spare) != 0);
        Quotient { floor: upper << 64 | lower, exponent: exponent + bits - wanted, inexact }
    }
}

impl From<u128> for Wide {
    #[inline(always)]
    fn from(low: u128) -> Self {
        Self { high: 0, low }
    }
}

/// `size · 2^exponent`, for the core's definitions of statistics. Its maker sees to it that a sum
/// has 128 bits, that the count times the squares fits, and that the divisors' product has 64 bits.
#[derive(Debug)]
pub struct Scaled {
    pub size: Wide,
    pub exponent: i32,
}

impl ExactNumber for Scaled {
    #[inline(always)]
    fn times(&self, count: u64) -> Self {
        Self { size: self.size.checked_mul(count).expect("its maker has checked"), ..*self }
    }

    #[inline(always)]
    fn squared(&self) -> Self {
        Self { size: Wide::square(self.size.low), exponent: 2 * self.exponent }
    }

    /// The exponents are equal, since the squares' unit is the square of the sum's.
    #[inline(always)]
    fn checked_sub(self, other: &Self) -> Option<Self> {
        Some(Self { size: self.size.checked_sub(other.size)?, ..self })
    }
}

impl ExactMagnitude for Scaled {
    #[inline(always)]
    fn is_zero(&self) -> bool {
        self.size == Wide::ZERO
    }

    #[inline(always)]
    fn quotient(&self, divisors: &[u64], negative: bool) -> Value {
        self.size.over(self.exponent, divisors.iter().product()).value(negative)
    }

    #[inline(always)]
    fn root_of_quotient(&self, divisors: &[u64]) -> Value {
        self.size.over(self.exponent, divisors.iter().product()).root(false)
    }
}
