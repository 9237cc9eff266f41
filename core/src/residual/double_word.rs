//! Numbers of twice a word's precision.
//!
//! The algorithms' names are those of Joldes, Muller and Popescu, "Tight and rigorous error bounds
//! for basic building blocks of double-word arithmetic" (2017).

use core::ops::{Add, Div, Mul, Neg, Sub};

use super::{Word, fast_two_sum, two_product, two_sum};

/// The unevaluated sum of two words, of which the first is that sum rounded to nearest.
///
/// With `u` = 2^−53 for `f64` and 2^−24 for `f32`, the relative errors are at most:
///
/// | Operation | With a double word | With a word |
/// |---|---|---|
/// | `+`, `−` | 3u² + 13u³ | 2u² + 5u³ |
/// | `×` | 4u² | 2u² |
/// | `÷` | 15u² + 56u³ | 15u² + 56u³ |
/// | [`sqrt`](Self::sqrt) | 25u²/8 | |
///
/// The bounds hold while no step overflows or underflows. After an overflow, or on an operand that
/// is not finite, [`high`](Self::high) is an infinity or NaN.
///
/// ```
/// use exacta_core::residual::DoubleWord;
///
/// let root = DoubleWord::from(2.0f64).sqrt();
/// assert_eq!(root.high(), core::f64::consts::SQRT_2);
/// assert!((root * root - 2.0).high().abs() < 1e-30);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct DoubleWord<T> {
    high: T,
    low: T,
}

impl<T: Word> DoubleWord<T> {
    /// Exactly `a + b`, under the premise of [`two_sum`].
    #[inline]
    pub fn from_sum(a: T, b: T) -> Self {
        let (high, low) = two_sum(a, b);
        Self { high, low }
    }

    /// Exactly `a·b`, under the premises of [`two_product`].
    #[inline]
    pub fn from_product(a: T, b: T) -> Self {
        let (high, low) = two_product(a, b);
        Self { high, low }
    }

    #[inline]
    fn normalized(large: T, small: T) -> Self {
        let (high, low) = fast_two_sum(large, small);
        Self { high, low }
    }

    /// The value, rounded to one word.
    #[inline]
    pub fn high(self) -> T {
        self.high
    }

    /// The value less [`high`](Self::high).
    #[inline]
    pub fn low(self) -> T {
        self.low
    }

    /// The square root, by one Newton step from that of the high word; NaN below zero.
    #[inline]
    #[must_use]
    pub fn sqrt(self) -> Self {
        if self.high.is_zero() {
            return self;
        }
        let root = self.high.sqrt();
        let remainder = self.low + root.mul_add(-root, self.high);
        Self::normalized(root, remainder / (root + root))
    }
}

impl<T: Word> From<T> for DoubleWord<T> {
    #[inline]
    fn from(high: T) -> Self {
        Self { high, low: T::zero() }
    }
}

impl<T: Word> Neg for DoubleWord<T> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl<T: Word> Add for DoubleWord<T> {
    type Output = Self;

    /// AccurateDWPlusDW. The shorter form, with one TwoSum, has no bound under cancellation.
    #[inline]
    fn add(self, other: Self) -> Self {
        let highs = Self::from_sum(self.high, other.high);
        let lows = Self::from_sum(self.low, other.low);
        let most = Self::normalized(highs.high, highs.low + lows.high);
        Self::normalized(most.high, lows.low + most.low)
    }
}

impl<T: Word> Add<T> for DoubleWord<T> {
    type Output = Self;

    /// DWPlusFP.
    #[inline]
    fn add(self, word: T) -> Self {
        let highs = Self::from_sum(self.high, word);
        Self::normalized(highs.high, self.low + highs.low)
    }
}

impl<T: Word, Other: Neg<Output = Other>> Sub<Other> for DoubleWord<T>
where
    Self: Add<Other, Output = Self>,
{
    type Output = Self;

    #[inline]
    fn sub(self, other: Other) -> Self {
        self + -other
    }
}

impl<T: Word> Mul for DoubleWord<T> {
    type Output = Self;

    /// DWTimesDW3.
    #[inline]
    fn mul(self, other: Self) -> Self {
        let highs = Self::from_product(self.high, other.high);
        let cross = self.high.mul_add(other.low, self.low * other.low);
        let cross = self.low.mul_add(other.high, cross);
        Self::normalized(highs.high, highs.low + cross)
    }
}

impl<T: Word> Mul<T> for DoubleWord<T> {
    type Output = Self;

    /// DWTimesFP3.
    #[inline]
    fn mul(self, word: T) -> Self {
        let highs = Self::from_product(self.high, word);
        Self::normalized(highs.high, self.low.mul_add(word, highs.low))
    }
}

impl<T: Word, Other: Into<Self>> Div<Other> for DoubleWord<T> {
    type Output = Self;

    /// DWDivDW2. Its bound is proved with DWTimesFP1 as the inner product, so that is written out
    /// here.
    #[inline]
    fn div(self, divisor: Other) -> Self {
        let divisor: Self = divisor.into();
        let guess = self.high / divisor.high;
        let highs = Self::from_product(divisor.high, guess);
        let most = Self::normalized(highs.high, divisor.low * guess);
        let back = Self::normalized(most.high, most.low + highs.low);
        let remainder = (self.high - back.high) + (self.low - back.low);
        Self::normalized(guess, remainder / divisor.high)
    }
}
