// The exact state of one long sum or dot product.
//
// Each thread keeps a few doubles, the levels. A term goes down them through TwoSum, which loses
// nothing, and for ordinary data nothing is left after the second. What is left, and what a double
// cannot take safely, goes to the block's integer in shared memory. The host adds up the digits.

#include "bounds.cuh"

// `states.rs` keeps a thread to 2,000 terms and two tiles.
constexpr int LEVELS = 4;
// Below this, a thread's terms cannot overflow its levels.
constexpr double CEILING = 0x1p1000;
// A product of at least this size has a residual that a double holds exactly.
constexpr double PRODUCT_FLOOR = 0x1p-968;

// The integer has 16-bit digits in 32-bit words, the widest that shared memory adds in one
// instruction. Each lane of a warp has its own column, and so its own bank. A column's 8 threads make
// fewer than 2^15 deposits, so no word overflows.
template <int COUNT>
__device__ void add_digits(int *column, int offset, bool negative, u64 low, u64 high) {
    int shift = offset % 16, sign = negative ? -1 : 1;
    high = high << shift | low >> 1 >> (63 - shift);
    low <<= shift;
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        int digit = (i < 4 ? low : high) >> 16 * (i % 4) & 0xFFFF;
        atomicAdd(column + 32 * (offset / 16 + i), sign * digit);
    }
}

// A thread's part of a total of `WORDS` words, in units of 2^QUANTUM.
template <int QUANTUM, int WORDS>
struct Total {
    static constexpr int DIGITS = 2 * WORDS;

    double levels[LEVELS] = {};
    unsigned flags = 0, not_plus_zero = 0, not_minus_zero = 0;

    static __device__ int *rows() {
        __shared__ int digits[DIGITS * 32];
        return digits;
    }

    static __device__ __noinline__ void deposit(double x) {
        auto [significand, exponent] = decode(x);
        // A narrower format's least values are normal as doubles, and end in zeros.
        int offset = exponent - QUANTUM, zeros = max(-offset, 0);
        add_digits<5>(rows() + threadIdx.x % 32, offset + zeros, x < 0, significand >> zeros, 0);
    }

    static __device__ __noinline__ void deposit_product(double a, double b) {
        auto [m, e] = decode(a);
        auto [n, f] = decode(b);
        add_digits<8>(rows() + threadIdx.x % 32, e + f - QUANTUM, (a < 0) != (b < 0), m * n,
                      __umul64hi(m, n));
    }

    // Enters at level FIRST, and asks whether anything is left only after USUAL levels.
    template <int FIRST, int USUAL>
    __device__ void cascade(double x) {
#pragma unroll
        for (int level = FIRST; level < FIRST + USUAL; level++) x = absorb(levels[level], x);
        if (x == 0) return;
#pragma unroll
        for (int level = FIRST + USUAL; level < LEVELS; level++) x = absorb(levels[level], x);
        if (x != 0) deposit(x);
    }

    __device__ void note_zeros(double x) {
        unsigned high = __double2hiint(x), low = __double2loint(x);
        not_plus_zero |= high | low;
        not_minus_zero |= (high ^ 1u << 31) | low;
    }

    __device__ void note_non_finite(double x) {
        flags |= x != x ? NAN_TERM : x < 0 ? MINUS_INFINITY : PLUS_INFINITY;
    }

    template <int USUAL>
    __device__ void add(double x) {
        note_zeros(x);
        if (fabs(x) < CEILING) {
            cascade<0, USUAL>(x);
        } else if (isfinite(x)) {
            deposit(x);
        } else {
            note_non_finite(x);
        }
    }

    __device__ void add_product(double a, double b) {
        double product = a * b;
        note_zeros(product);
        if (fabs(product) < CEILING && fabs(product) >= PRODUCT_FLOOR) {
            cascade<0, 2>(product);
            cascade<1, 2>(fma(a, b, -product));
        } else if (!isfinite(a) || !isfinite(b)) {
            note_non_finite(product);
        } else if (a != 0 && b != 0) {
            flags |= NOT_PLUS_ZERO | NOT_MINUS_ZERO;
            deposit_product(a, b);
        }
    }

    __device__ void begin() {
        for (int i = threadIdx.x; i < DIGITS * 32; i += THREADS) rows()[i] = 0;
        __syncthreads();
    }

    // `out` is the flags, and then the digits.
    __device__ void end(u64 *out) {
#pragma unroll
        for (int level = 0; level < LEVELS; level++) {
            if (levels[level] != 0) deposit(levels[level]);
        }
        flags |= (not_plus_zero ? NOT_PLUS_ZERO : 0) | (not_minus_zero ? NOT_MINUS_ZERO : 0);
        for (int span = 16; span > 0; span /= 2) flags |= __shfl_xor_sync(~0u, flags, span);
        if (threadIdx.x % 32 == 0) atomicOr(out, flags);
        __syncthreads();
        for (int row = threadIdx.x; row < DIGITS; row += THREADS) {
            long long digit = 0;
#pragma unroll 1
            for (int i = 0; i < 32; i++) digit += rows()[32 * row + (row + i) % 32];
            if (digit != 0) atomicAdd(out + 1 + row, digit);
        }
    }
};

// Gives `add` every term. A thread loads a tile's worth first, to keep many loads in flight.
template <bool DOT, typename T, typename Total, typename Add>
__device__ void reduce(Total &total, const T *x, const T *y, u64 len, u64 *out, Add add) {
    constexpr int EACH = (sizeof(T) == 8 ? 8 : 16) / (DOT ? 2 : 1), TILE = EACH * THREADS;
    total.begin();
    u64 start = u64(blockIdx.x) * TILE;
    for (; start + TILE <= len; start += u64(gridDim.x) * TILE) {
        T a[EACH], b[EACH];
#pragma unroll
        for (int i = 0; i < EACH; i++) {
            a[i] = x[start + threadIdx.x + i * THREADS];
            b[i] = DOT ? y[start + threadIdx.x + i * THREADS] : T();
        }
#pragma unroll
        for (int i = 0; i < EACH; i++) {
            add(widen(a[i]), widen(b[i]));
            // Lanes that made a deposit may otherwise stay apart, and slow wide data several times.
            __syncwarp();
        }
    }
#pragma unroll 1
    for (u64 i = start + threadIdx.x; i < len; i += THREADS) add(widen(x[i]), DOT ? widen(y[i]) : 0);
    total.end(out);
}

#define REDUCTION(name, T) \
    extern "C" __global__ __launch_bounds__(THREADS) void name(const T *__restrict__ x, const T *__restrict__ y, u64 len, u64 *out)

// The quanta and the words are those of docs/reference/state.md.

REDUCTION(sum_f64, double) {
    Total<-1074, 68> total;
    reduce<false>(total, x, y, len, out, [&](double a, double) { total.add<2>(a); });
}

REDUCTION(dot_f64, double) {
    Total<-2148, 134> total;
    reduce<true>(total, x, y, len, out, [&](double a, double b) { total.add_product(a, b); });
}

// The product of two values of a narrower format is a double.
#define NARROW_REDUCTIONS(name, T, QUANTUM, SUM_WORDS, DOT_WORDS)                               \
    REDUCTION(sum_##name, T) {                                                                  \
        Total<QUANTUM, SUM_WORDS> total;                                                        \
        reduce<false>(total, x, y, len, out, [&](double a, double) { total.add<1>(a); });       \
    }                                                                                           \
    REDUCTION(dot_##name, T) {                                                                  \
        Total<2 * QUANTUM, DOT_WORDS> total;                                                    \
        reduce<true>(total, x, y, len, out, [&](double a, double b) { total.add<2>(a * b); });  \
    }

NARROW_REDUCTIONS(f32, float, -149, 11, 20)
NARROW_REDUCTIONS(f16, Half, -24, 4, 5)
NARROW_REDUCTIONS(bf16, BrainFloat, -133, 11, 19)
