//! The arithmetics under comparison: a format, and a construction for its totals.

use exacta_core::FormatId;
use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    F64Plain,
    F64Compensated,
    F64Exact,
    F32Plain,
    F32Exact,
    Posit32,
    BPosit32,
}

impl Variant {
    pub const ALL: [Self; 7] = [
        Self::F64Plain,
        Self::F64Compensated,
        Self::F64Exact,
        Self::F32Plain,
        Self::F32Exact,
        Self::Posit32,
        Self::BPosit32,
    ];

    pub const NAMES: [&str; 7] = [
        "f64 plain",
        "f64 compensated",
        "f64 exact",
        "f32 plain",
        "f32 exact",
        "posit32 quire",
        "bposit32 quire",
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn format(self) -> FormatId {
        match self {
            Self::F64Plain | Self::F64Compensated | Self::F64Exact => FormatId::F64,
            Self::F32Plain | Self::F32Exact => FormatId::F32,
            Self::Posit32 => FormatId::Posit32,
            Self::BPosit32 => FormatId::BPosit32,
        }
    }
}

impl Serialize for Variant {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// Calls a generic function with the type of a variant's totals.
macro_rules! with_total {
    ($variant:expr, $function:ident($($argument:expr),*)) => {{
        use exacta_core::{Dot, format, rounded::Compensated};
        use $crate::threebody::{number::Plain, variant::Variant};
        match $variant {
            Variant::F64Plain => $function::<Plain<f64>>($($argument),*),
            Variant::F64Compensated => $function::<Compensated<f64>>($($argument),*),
            Variant::F64Exact => $function::<Dot<f64>>($($argument),*),
            Variant::F32Plain => $function::<Plain<f32>>($($argument),*),
            Variant::F32Exact => $function::<Dot<f32>>($($argument),*),
            Variant::Posit32 => $function::<Dot<format::Posit32>>($($argument),*),
            Variant::BPosit32 => $function::<Dot<format::BPosit32>>($($argument),*),
        }
    }};
}

pub(super) use with_total;
