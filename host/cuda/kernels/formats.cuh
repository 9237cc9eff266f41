// The four formats: how their values become doubles, and how results are encoded.
#pragma once

#include <hardware.cuh>

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using u128 = unsigned __int128;

// `lib.rs` has the same number.
constexpr int THREADS = 256;
constexpr u32 WHOLE_WARP = ~0u;

// `job.rs` has the same codes.
enum Format : i64 { F64, F32, F16, BF16 };
enum Rounding : i64 { NEAREST, DOWN, UP, TOWARD_ZERO };

// The flags of the state encoding.
enum : u32 { NAN_TERM = 1, PLUS_INFINITY = 2, MINUS_INFINITY = 4, NOT_PLUS_ZERO = 8, NOT_MINUS_ZERO = 16 };

// Stands in the place of a result that a later tier must find. It is a NaN in every format, and
// never the canonical one.
constexpr u64 DOUBT = ~0ull;

struct Half {
    u16 bits;
};

struct BrainFloat {
    u16 bits;
};

__device__ inline double widen(double x) { return x; }
__device__ inline double widen(float x) { return x; }
__device__ inline double widen(Half x) { return half_to_float(x.bits); }
__device__ inline double widen(BrainFloat x) { return __uint_as_float(u32(x.bits) << 16); }

// Calls `work` with a value of the format's type.
template <class Work>
__device__ void with_type(Format format, Work work) {
    if (format == F32) work(float());
    else if (format == F64) work(double());
    else if (format == F16) work(Half());
    else work(BrainFloat());
}

__device__ inline double element(const void *array, Format format, i64 at) {
    double value;
    with_type(format, [&](auto type) { value = widen(static_cast<const decltype(type) *>(array)[at]); });
    return value;
}

__device__ inline bool has_sign(double x) { return __double2hiint(x) < 0; }
__device__ inline double not_a_number() { return __hiloint2double(0x7FF80000, 0); }
__device__ inline double infinity() { return __hiloint2double(0x7FF00000, 0); }

// The exponent is from −1022 to 1023.
__device__ inline double power_of_two(int exponent) { return __hiloint2double((exponent + 1023) << 20, 0); }

// Exponents in memory are raised by this, so that zeroed memory is less than any.
constexpr int EXPONENT_BIAS = 1 << 12;

// The size of a finite double, as significand · 2^exponent.
struct Decoded {
    u64 significand;
    int exponent;

    // The size is below 2^top, and a multiple of 2^bottom.
    __device__ int top() const { return exponent + 64 - __clzll(significand); }
    __device__ int bottom() const { return exponent + __ffsll(significand) - 1; }
};

__device__ inline Decoded decode(double x) {
    u64 magnitude = __double_as_longlong(x) & ~(1ull << 63);
    int binade = max(int(magnitude >> 52), 1) - 1;
    return {magnitude - (u64(binade) << 52), binade - 1074};
}

// The flags that the exact product raises.
__device__ inline u32 flags_of(double a, double b) {
    bool negative = has_sign(a) != has_sign(b);
    if (isfinite(a) && isfinite(b)) {
        return a != 0 && b != 0 ? NOT_PLUS_ZERO | NOT_MINUS_ZERO : negative ? NOT_PLUS_ZERO : NOT_MINUS_ZERO;
    }
    return NOT_PLUS_ZERO | NOT_MINUS_ZERO | (isnan(a * b) ? NAN_TERM : negative ? MINUS_INFINITY : PLUS_INFINITY);
}

// The sum of the terms that are not finite, or 0 if there are none.
__device__ inline double special_of(u32 flags) {
    if (flags & NAN_TERM) return not_a_number();
    return (flags & PLUS_INFINITY ? infinity() : 0) - (flags & MINUS_INFINITY ? infinity() : 0);
}

// Whether a total that is exactly zero has a sign.
__device__ inline bool is_minus_zero(u32 flags, Rounding rounding) {
    return flags & NOT_PLUS_ZERO && (rounding == DOWN || !(flags & NOT_MINUS_ZERO));
}

// How results are rounded and encoded.
struct Encoding {
    Format format;
    Rounding rounding;

    __device__ int width() const { return format == F64 ? 64 : format == F32 ? 32 : 16; }
    __device__ int precision() const { return format == F64 ? 53 : format == F32 ? 24 : format == F16 ? 11 : 8; }
    __device__ u64 zero(bool negative) const { return u64(negative) << (width() - 1); }
    __device__ u64 infinite() const { return zero(true) - (1ull << (precision() - 1)); }
    __device__ u64 nan() const { return infinite() | 1ull << (precision() - 2); }
    __device__ u64 special(double x) const { return isnan(x) ? nan() : zero(x < 0) | infinite(); }

    // Rounds ±significand · 2^exponent, which is not zero. If the significand has two bits more than
    // the format, its lowest may stand for any that were lost.
    __device__ u64 round(bool negative, u64 significand, int exponent) const {
        int digits = precision(), fields = 1 << (width() - digits), least = 3 - fields / 2 - digits;
        int zeros = __clzll(significand);
        significand <<= zeros;
        exponent -= zeros;
        int unit = max(exponent + 64 - digits, least), shift = unit - exponent;
        u64 kept = shift < 64 ? significand >> shift : 0;
        u64 rest = shift <= 64 ? significand << (64 - shift) : 1;
        bool is_away = rounding == (negative ? DOWN : UP);
        kept += rounding == NEAREST ? (rest | kept % 2) > 1ull << 63 : is_away && rest != 0;
        // A carry out of the significand raises the exponent, as it should.
        u64 size = (u64(min(unit - least, fields)) << (digits - 1)) + kept;
        u64 largest = infinite() - (rounding != NEAREST && !is_away);
        return zero(negative) | min(size, largest);
    }

    // Rounds the exact sum of two finite doubles, which is not zero.
    __device__ u64 round_sum(double a, double b) const {
        double below = __dadd_rd(a, b), above = __dadd_ru(a, b);
        if (format == F64) {
            bool is_below = rounding == DOWN || (rounding == TOWARD_ZERO && below > 0);
            return __double_as_longlong(rounding == NEAREST ? a + b : is_below ? below : above);
        }
        // The odd neighbour rounds to a narrower format as the sum itself does.
        auto [significand, exponent] = decode(__double2loint(below) % 2 ? below : above);
        return round(below < 0, significand, exponent);
    }
};
