//! The formats that the host reduces.

use exacta_core::format::{Floating, widen};
use exacta_core::{Format, FormatId};

/// A floating format. Unlike [`FormatId`] it is closed, so the compiler finds every match that a
/// new format must join.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are those of `FormatId`")]
pub enum Float {
    F64,
    F32,
    F16,
    BF16,
    Posit32,
    BPosit32,
}

/// Evaluates an expression with a name for the type of a [`Float`](crate::Float).
///
/// The expression is compiled once for each format, so keep it to the innermost loop.
#[macro_export]
macro_rules! with_float {
    ($float:expr, $F:ident => $body:expr) => {
        match $float {
            $crate::Float::F64 => $crate::with_float!(@ $F = f64, $body),
            $crate::Float::F32 => $crate::with_float!(@ $F = f32, $body),
            $crate::Float::F16 => $crate::with_float!(@ $F = $crate::format::f16, $body),
            $crate::Float::BF16 => $crate::with_float!(@ $F = $crate::format::bf16, $body),
            $crate::Float::Posit32 => $crate::with_float!(@ $F = $crate::format::Posit32, $body),
            $crate::Float::BPosit32 => $crate::with_float!(@ $F = $crate::format::BPosit32, $body),
        }
    };
    (@ $F:ident = $type:ty, $body:expr) => {{
        type $F = $type;
        $body
    }};
}

impl Float {
    /// Every one, in the order in which they are offered to users.
    pub const ALL: [Self; 6] =
        [Self::F64, Self::F32, Self::F16, Self::BF16, Self::Posit32, Self::BPosit32];

    /// The format of a type.
    pub fn of<F: Floating>() -> Self {
        Self::from_id(F::ID).expect("every floating format is listed")
    }

    /// `None` for fixed point.
    pub fn from_id(id: FormatId) -> Option<Self> {
        Self::ALL.into_iter().find(|float| float.id() == id)
    }

    /// The core's name for it.
    #[inline]
    pub const fn id(self) -> FormatId {
        with_float!(self, F => F::ID)
    }

    /// The encoding of a value's negation, which is exact.
    #[inline(always)]
    pub fn negated(self, raw: u64) -> u64 {
        let sign = 1 << (8 * self.size() - 1);
        if self.id().is_ieee() { raw ^ sign } else { raw.wrapping_neg() & (sign | (sign - 1)) }
    }

    /// The value of an encoding.
    #[inline]
    pub fn widened(self, raw: u64) -> f64 {
        with_float!(self, F => widen::value(F::from_raw(raw)))
    }

    /// The bytes in one value.
    #[inline]
    pub const fn size(self) -> usize {
        self.id().size()
    }
}
