//! The eight accumulators, and the ten functions of each.

use exacta_core::exact::{Accumulator, Products, Terms};
use fixed::types::{I16F0, I32F0, I64F0};

use crate::codes::{Status, exacta_rounding};
use crate::pointers::{array, store};
use crate::slot::Slot;

/// Exports a function as `TYPE_NAME`.
macro_rules! export {
    ($type:ident, fn $name:ident($($parameter:ident: $of:ty),* $(,)?) $body:block) => {
        #[unsafe(export_name = concat!(stringify!($type), "_", stringify!($name)))]
        pub unsafe extern "C" fn $name($($parameter: $of),*) -> Status {
            // SAFETY: the header requires pointers that are null or valid, and an accumulator that
            // nothing else uses or overlaps. The body casts them only to a slot, whose size and
            // alignment are asserted below, and to integers' transparent wrappers.
            Status::of(|| unsafe { $body })
        }
    };
}

macro_rules! add {
    ($type:ident, Terms, $sample:ty, $format:ty) => {
        export!(
            $type,
            fn add(total: *mut $type, x: $sample) {
                This::total_mut(total.cast())?.add(<$format>::from_ne_bytes(x.to_ne_bytes()));
                Ok(())
            }
        );
        export!(
            $type,
            fn add_array(total: *mut $type, x: *const $sample, len: usize) {
                This::total_mut(total.cast())?.add_slice(array(x.cast(), len)?);
                Ok(())
            }
        );
    };
    ($type:ident, Products, $sample:ty, $format:ty) => {
        export!(
            $type,
            fn add(total: *mut $type, x: $sample, y: $sample) {
                let [x, y] = [x, y].map(|factor| <$format>::from_ne_bytes(factor.to_ne_bytes()));
                This::total_mut(total.cast())?.add_product(x, y);
                Ok(())
            }
        );
        export!(
            $type,
            fn add_array(total: *mut $type, x: *const $sample, y: *const $sample, len: usize) {
                let (x, y) = (array(x.cast(), len)?, array(y.cast(), len)?);
                Ok(This::total_mut(total.cast())?.add_products(x, y)?)
            }
        );
    };
}

macro_rules! round {
    ($type:ident, $name:ident, $result:ty, $format:ty) => {
        export!(
            $type,
            fn $name(
                total: *const $type,
                rounding: exacta_rounding,
                result: *mut $result,
                exact: *mut bool,
            ) {
                This::round(total.cast(), rounding, result.cast::<$format>(), exact)
            }
        );
    };
}

/// The sizes are literals because cbindgen evaluates nothing. The compiler checks them.
macro_rules! accumulators {
    ($($(#[$doc:meta])* $type:ident: $operation:ident, $sample:ty, $format:ty, $words:literal,
        $encoded:ident = $bytes:literal;)*) => {$(
        pub mod $type {
            use super::*;

            $(#[$doc])*
            #[repr(C)]
            pub struct $type {
                opaque: [u64; $words],
            }

            pub const $encoded: usize = $bytes;

            type This = Slot<$format, $operation>;

            const _: () = {
                assert!(size_of::<This>() <= size_of::<$type>());
                assert!(align_of::<This>() <= align_of::<$type>());
                assert!($encoded == Accumulator::<$format, $operation>::ENCODED_LEN);
            };

            export!($type, fn init(total: *mut $type) {
                This::fill(total.cast(), Accumulator::new())
            });
            add!($type, $operation, $sample, $format);
            export!($type, fn merge(total: *mut $type, other: *const $type) {
                This::merge(total.cast(), other.cast())
            });
            export!($type, fn count(total: *const $type, count: *mut u64) {
                store(count, This::total(total.cast())?.count())
            });
            round!($type, round_f32, f32, f32);
            round!($type, round_f64, f64, f64);
            round!($type, round_i64, i64, I64F0);
            export!($type, fn encode(total: *const $type, bytes: *mut u8, len: usize) {
                This::encode(total.cast(), bytes, len)
            });
            export!($type, fn decode(total: *mut $type, bytes: *const u8, len: usize) {
                This::decode(total.cast(), bytes, len)
            });
        }
    )*};
}

accumulators! {
    /// An exact sum of floats.
    exacta_sum_f32: Terms, f32, f32, 15, EXACTA_SUM_F32_ENCODED_LEN = 64;
    /// An exact sum of products of floats.
    exacta_dot_f32: Products, f32, f32, 24, EXACTA_DOT_F32_ENCODED_LEN = 100;
    /// An exact sum of doubles.
    exacta_sum_f64: Terms, f64, f64, 72, EXACTA_SUM_F64_ENCODED_LEN = 292;
    /// An exact sum of products of doubles.
    exacta_dot_f64: Products, f64, f64, 138, EXACTA_DOT_F64_ENCODED_LEN = 556;
    /// An exact sum of 16-bit samples.
    exacta_sum_i16: Terms, i16, I16F0, 7, EXACTA_SUM_I16_ENCODED_LEN = 32;
    /// An exact sum of products of 16-bit samples.
    exacta_dot_i16: Products, i16, I16F0, 7, EXACTA_DOT_I16_ENCODED_LEN = 32;
    /// An exact sum of 32-bit samples.
    exacta_sum_i32: Terms, i32, I32F0, 7, EXACTA_SUM_I32_ENCODED_LEN = 32;
    /// An exact sum of products of 32-bit samples.
    exacta_dot_i32: Products, i32, I32F0, 8, EXACTA_DOT_I32_ENCODED_LEN = 36;
}
