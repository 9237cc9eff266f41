// The last tier: long integers that hold any total, and their one rounding.
//
// A warp shares the integers of one result, and one lane rounds them. They lie in shared memory,
// since the driver would set aside a stack of that size for every thread that the GPU can hold.
#pragma once

#include "goal.cuh"

// The least product of doubles is 2^−2148. The greatest scatter is below 2^(2048 + 126).
constexpr int QUANTUM = -2176, WORDS = 140;

// Σ words[i] · 2^(32i + exponent), in memory that the caller provides. No word at either end is zero.
struct Natural {
    const u32 *words;
    int len, exponent;

    static __device__ Natural of(const u32 *words, int len, int exponent) {
        while (len > 0 && words[len - 1] == 0) len--;
        while (len > 0 && words[0] == 0) words++, len--, exponent += 32;
        return {words, len, exponent};
    }

    static __device__ Natural of(u128 value, int exponent, u32 (&room)[4]) {
        for (int i = 0; i < 4; i++) room[i] = value >> 32 * i;
        return of(room, 4, exponent);
    }

    // It is below 2^top.
    __device__ int top() const { return exponent + 32 * len - __clz(words[len - 1]); }

    __device__ u32 word(int i) const { return i >= 0 && i < len ? words[i] : 0; }

    // The 32 bits from that of 2^at up.
    __device__ u32 bits(int at) const {
        int offset = at - exponent, i = offset >> 5;
        return (u64(word(i + 1)) << 32 | word(i)) >> (offset & 31);
    }
};

// Negative, zero or positive, as a − b is.
__device__ __noinline__ int compare(Natural a, Natural b) {
    if (a.len == 0 || b.len == 0) return a.len - b.len;
    for (int at = max(a.top(), b.top()); at > min(a.exponent, b.exponent); at -= 32) {
        u32 x = a.bits(at - 32), y = b.bits(at - 32);
        if (x != y) return x < y ? -1 : 1;
    }
    return 0;
}

// `a` is at least `b`.
__device__ __noinline__ Natural subtract(Natural a, Natural b, u32 *room) {
    if (a.len == 0) return a;
    int exponent = b.len == 0 ? a.exponent : min(a.exponent, b.exponent), len = 0;
    i64 borrow = 0;
    for (int at = exponent, top = a.top(); at < top; at += 32) {
        borrow = (borrow >> 32) + a.bits(at) - b.bits(at);
        room[len++] = borrow;
    }
    return Natural::of(room, len, exponent);
}

__device__ __noinline__ Natural multiply(Natural a, Natural b, u32 *room) {
    for (int i = 0; i < b.len; i++) room[i] = 0;
    for (int i = 0; i < a.len; i++) {
        u64 carry = 0;
        for (int j = 0; j < b.len; j++) {
            carry = (carry >> 32) + u64(a.words[i]) * b.words[j] + room[i + j];
            room[i + j] = carry;
        }
        room[i + b.len] = carry >> 32;
    }
    return Natural::of(room, a.len + b.len, a.exponent + b.exponent);
}

// The positive terms and the negative ones are kept apart, so that a carry never runs far.
struct LongTotal {
    u32 flags, words[2][WORDS];

    __device__ void add_word(bool negative, int at, u32 value) {
        for (; value != 0; at++) value = atomicAdd(words[negative] + at, value) + value < value;
    }

    __device__ __noinline__ void deposit(bool negative, u128 size, int exponent) {
        int at = (exponent - QUANTUM) / 32, shift = (exponent - QUANTUM) % 32;
        add_word(negative, at, u32(size) << shift);
        for (size >>= 32 - shift; size != 0; size >>= 32) add_word(negative, ++at, u32(size));
    }

    __device__ void add_product(double a, double b) {
        atomicOr(&flags, flags_of(a, b));
        if (!isfinite(a) || !isfinite(b)) return;
        Decoded x = decode(a), y = decode(b);
        deposit(has_sign(a) != has_sign(b), u128(x.significand) * y.significand, x.exponent + y.exponent);
    }

    // A warp adds another total, whose words `read` fetches.
    template <class Read>
    __device__ void merge(LongTotal &other, Read read) {
        int lane = threadIdx.x % 32;
        if (lane == 0) atomicOr(&flags, read(&other.flags));
        for (int i = lane; i < 2 * WORDS; i += 32) add_word(i / WORDS, i % WORDS, read(&other.words[i / WORDS][i % WORDS]));
    }

    __device__ Natural size(bool &is_negative, u32 *room) const {
        Natural plus = Natural::of(words[0], WORDS, QUANTUM), minus = Natural::of(words[1], WORDS, QUANTUM);
        is_negative = compare(plus, minus) < 0;
        return is_negative ? subtract(minus, plus, room) : subtract(plus, minus, room);
    }
};

// As `Moments`. `scratch.rs` has its size.
struct LongMoments {
    u64 count;
    LongTotal first, second;

    __device__ void add(Kind kind, double x, double y) {
        if (kind != PRODUCTS) first.add_product(x, 1);
        if (kind != SUMS) (kind == BOTH ? second : first).add_product(x, y);
    }

    // The whole warp calls this.
    __device__ void clear() {
        __syncwarp();
        for (u32 i = threadIdx.x % 32; i < sizeof *this / 4; i += 32) reinterpret_cast<u32 *>(this)[i] = 0;
        __syncwarp();
    }

    // The whole warp calls this. The other may be in global memory, and written by other blocks.
    __device__ void merge(LongMoments &other) {
        auto read = [](u32 *word) { return atomicAdd(word, 0); };
        if (threadIdx.x % 32 == 0) atomicAdd(&count, atomicAdd(&other.count, 0));
        first.merge(other.first, read);
        second.merge(other.second, read);
        __syncwarp();
    }
};

static_assert(sizeof(LongMoments) == 2256);

// What one warp works in.
struct ExactRoom {
    LongMoments totals;
    u32 rooms[4][WORDS];

    static __device__ ExactRoom &of_warp() {
        __shared__ ExactRoom all[THREADS / 32];
        return all[threadIdx.x / 32];
    }

    // Rounds ±x/y, or its root, by finding some 60 bits from the top. Neither is zero, and neither
    // lies in the last two rooms.
    __device__ u64 round_ratio(Encoding encoding, bool negative, Natural x, Natural y, bool is_root) {
        int exponent = (x.top() - y.top()) / (is_root ? 2 : 1) - 59, order = 1;
        u64 found = 0;
        for (u64 bit = 1ull << 61; bit != 0 && order != 0; bit /= 2) {
            u32 words[4];
            Natural trial = Natural::of(found | bit, exponent, words), back = multiply(trial, y, rooms[2]);
            order = compare(is_root ? multiply(trial, back, rooms[3]) : back, x);
            if (order <= 0) found |= bit;
        }
        return encoding.round(negative, found | (order != 0), exponent);
    }

    // One lane calls this. It leaves the totals as they are.
    __device__ __noinline__ u64 result(Goal goal) {
        const auto &[count, first, second] = totals;
        Encoding encoding = goal.encoding;
        u64 ruled = goal.by_rule(count, special_of(first.flags));
        if (ruled != DOUBT) return ruled;

        bool negative, other_negative;
        u32 words[4];
        Natural x = first.size(negative, rooms[0]);
        if (goal.statistic == SUM || goal.statistic == MEAN || goal.statistic == NORM) {
            bool is_norm = goal.statistic == NORM;
            if (x.len == 0) return encoding.zero(!is_norm && is_minus_zero(first.flags, encoding.rounding));
            if (goal.statistic != SUM) {
                return round_ratio(encoding, negative, x, Natural::of(is_norm ? 1 : count, 0, words), is_norm);
            }
            int at = x.top() - 64;
            bool has_more = x.exponent + __ffsll(x.words[0]) - 1 < at;
            return encoding.round(negative, u64(x.bits(at + 32)) << 32 | x.bits(at) | has_more, at);
        }
        Natural y = second.size(other_negative, rooms[1]);
        if (goal.statistic == WEIGHTED_MEAN) {
            double special = special_of(second.flags);
            if (x.len == 0) return encoding.nan();
            if (special != 0) return encoding.special(negative ? -special : special);
            if (y.len == 0) return encoding.zero(is_minus_zero(second.flags, encoding.rounding) != negative);
            return round_ratio(encoding, negative != other_negative, y, x, false);
        }
        Natural squares = multiply(Natural::of(count, 0, words), y, rooms[2]);
        Natural spread = subtract(squares, multiply(x, x, rooms[3]), rooms[1]);
        if (spread.len == 0) return 0;
        Natural divisor = Natural::of(u128(count) * (count - goal.ddof), 0, words);
        return round_ratio(encoding, false, spread, divisor, goal.statistic == DEVIATION);
    }
};

// Gives a whole warp each item that `is_wanted`. Neighbours go to different warps, since doubts cluster.
template <class Test, class Visit>
__device__ void for_each_wanted(i64 items, Test is_wanted, Visit visit) {
    i64 warps = gridDim.x * (THREADS / 32);
    for (i64 first = (blockIdx.x * THREADS + threadIdx.x) / 32; first < items; first += 32 * warps) {
        i64 own = first + threadIdx.x % 32 * warps;
        for (u32 wanted = __ballot_sync(WHOLE_WARP, own < items && is_wanted(own)); wanted != 0; wanted &= wanted - 1) {
            visit(first + (__ffsll(wanted) - 1) * warps);
        }
    }
}
