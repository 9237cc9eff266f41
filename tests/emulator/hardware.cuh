// CUDA C++'s keywords and intrinsics, for the CPU. It takes the place of the kernels' file of this name.
#pragma once

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <numeric>
#include <type_traits>

#include "threads.hpp"

#define __device__
#define __global__
#define __launch_bounds__(...)
#define __noinline__ inline
// One block runs at a time.
#define __shared__ static

using std::abs, std::bit_cast, std::isfinite, std::isnan;

struct uint4 {
    unsigned x, y, z, w;
};

struct double2 {
    double x, y;
};

auto min(auto a, auto b) { return b < a ? b : a; }
auto max(auto a, auto b) { return a < b ? b : a; }

inline int __clz(unsigned x) { return std::countl_zero(x); }
inline int __clzll(uint64_t x) { return std::countl_zero(x); }
inline int __ffsll(uint64_t x) { return x == 0 ? 0 : std::countr_zero(x) + 1; }
inline int __popc(unsigned x) { return std::popcount(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
inline uint64_t __umul64hi(uint64_t a, uint64_t b) { return (unsigned __int128)a * b >> 64; }

inline unsigned dot_bytes(unsigned a, unsigned b, unsigned sum) {
    for (int at = 0; at < 32; at += 8) sum += uint8_t(a >> at) * uint8_t(b >> at);
    return sum;
}

inline long long __double_as_longlong(double x) { return bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return bit_cast<double>(x); }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(unsigned high, unsigned low) { return bit_cast<double>(uint64_t(high) << 32 | low); }
inline unsigned __float_as_uint(float x) { return bit_cast<unsigned>(x); }
inline float __uint_as_float(unsigned x) { return bit_cast<float>(x); }
inline float __int_as_float(int x) { return bit_cast<float>(x); }
inline int __float2int_rz(float x) { return x; }
inline float __fdividef(float a, float b) { return a / b; }
inline float half_to_float(unsigned short bits) { return bit_cast<_Float16>(bits); }

// The operands are volatile, so that the operation stays between the two changes of direction.
inline double directed(int direction, auto operation, double a, double b = 0, double c = 0) {
    volatile double operands[] = {a, b, c};
    std::fesetround(direction);
    volatile double result = operation(operands[0], operands[1], operands[2]);
    std::fesetround(FE_TONEAREST);
    return result;
}

#define DIRECTED(name, expression)                                                                 \
    inline double name(double a, double b, double c) { return expression; }                        \
    double name##_rd(auto... operands) { return directed(FE_DOWNWARD, name, operands...); }        \
    double name##_ru(auto... operands) { return directed(FE_UPWARD, name, operands...); }

DIRECTED(__dadd, a + b)
DIRECTED(__dmul, a * b)
DIRECTED(__ddiv, a / b)
DIRECTED(__dsqrt, std::sqrt(a))
DIRECTED(__fused, std::fma(a, b, c))
#define __fma_rd __fused_rd
#define __fma_ru __fused_ru

// Threads change places only at barriers, so every plain access is atomic and ordered.
#define ATOMIC(name, expression)                   \
    template <class T>                             \
    T name(T *at, std::type_identity_t<T> value) { \
        T old = *at;                               \
        *at = expression;                          \
        return old;                                \
    }

ATOMIC(atomicAdd, old + value)
ATOMIC(atomicOr, old | value)
ATOMIC(atomicMax, max(old, value))
ATOMIC(atomicInc, old >= value ? 0 : old + 1)

auto __ldg(const auto *at) { return *at; }
auto __ldcg(const auto *at) { return *at; }
auto __ldcs(const auto *at) { return *at; }
inline void __threadfence() {}
inline void prefetch(const void *) {}

inline void __syncwarp() { meet_warp(); }
inline bool __syncthreads_or(bool vote) { return meet_block(vote); }
inline void __syncthreads() { meet_block(false); }

template <class T>
T __shfl_sync(unsigned, T value, int lane) {
    std::memcpy(&value, exchange(&value, sizeof value)[lane % 32], sizeof value);
    return value;
}

auto __shfl_xor_sync(unsigned mask, auto value, int bits) { return __shfl_sync(mask, value, threadIdx.x ^ bits); }

auto __shfl_up_sync(unsigned mask, auto value, int distance) {
    int lane = threadIdx.x % 32;
    return __shfl_sync(mask, value, lane >= distance ? lane - distance : lane);
}

inline unsigned __ballot_sync(unsigned, bool vote) {
    const Offer *votes = exchange(&vote, sizeof vote);
    unsigned ballot = 0;
    for (int lane = 0; lane < 32; lane++) ballot |= unsigned(votes[lane][0]) << lane;
    return ballot;
}

inline uint4 *launch_memory() {
    static uint4 memory[100 << 6];
    return memory;
}

inline void start_copy(uint4 *shared, const uint4 *global) { *shared = *global; }
inline void end_copy_group() {}

template <int LATEST>
void await_copies() {}

// The fragments are those of PTX's mma.m16n8k32.
inline void multiply_bytes(int (&c)[4], uint4 a, unsigned b0, unsigned b1) {
    unsigned own[] = {a.x, a.z, a.y, a.w, b0, b1};
    const Offer *all = exchange(own, sizeof own);
    uint8_t rows[2][32], columns[2][32];
    for (int i = 0; i < 8; i++) {
        std::memcpy(rows[i / 4] + i % 4 * 8, all[threadIdx.x % 32 / 4 * 4 + i % 4] + i / 4 * 8, 8);
        std::memcpy(columns[i / 4] + i % 4 * 8, all[threadIdx.x % 4 * 8 + i] + 16, 8);
    }
    for (int i = 0; i < 4; i++) c[i] = std::inner_product(rows[i / 2], rows[i / 2] + 32, columns[i % 2], c[i]);
}
