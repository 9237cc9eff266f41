//! What the tests share: an oracle in big rationals, and generators of awkward terms.

pub mod elementary;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub mod float_mode;
pub mod lanes;
#[cfg(doctest)]
mod manual;
pub mod oracle;
pub mod statistics;
pub mod terms;

use proptest::test_runner::{Config, RngSeed};

/// A property test's settings: a fixed seed, so that a failure repeats on every machine.
/// `PROPTEST_RNG_SEED` picks another.
pub fn seeded(cases: u32) -> Config {
    let default = Config::default();
    let rng_seed = match default.rng_seed {
        RngSeed::Random => RngSeed::Fixed(0x88B5),
        chosen => chosen,
    };
    Config { cases, rng_seed, failure_persistence: None, ..default }
}

/// Runs a generic test function once for each format, or for each floating one.
#[macro_export]
macro_rules! for_each_format {
    ($test:ident) => {
        $crate::for_each_format!(floating $test,
            i1f7 = fixed::types::I1F7,
            u16f0 = fixed::types::U16F0,
            i32f32 = fixed::types::I32F32,
            u0f64 = fixed::types::U0F64
        );
    };
    (floating $test:ident $($more:tt)*) => {
        $crate::for_each_format!($test:
            f64 = f64,
            f32 = f32,
            f16 = exacta_core::format::f16,
            bf16 = exacta_core::format::bf16,
            posit32 = exacta_core::format::Posit32,
            bposit32 = exacta_core::format::BPosit32
            $($more)*
        );
    };
    ($test:ident: $($name:ident = $type:ty),*) => {
        mod $test {$(
            #[test]
            fn $name() {
                super::$test::<$type>();
            }
        )*}
    };
}
