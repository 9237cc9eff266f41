// What each result is, where it goes, and how it follows from the bounds of its totals.
#pragma once

#include "bounds.cuh"

// `job.rs` has the same codes. A dot product is the sum of its products.
enum Statistic : i64 { SUM, MEAN, NORM, VARIANCE, DEVIATION, WEIGHTED_MEAN };

// The totals that a result needs: Σx, Σxy, or the two in that order.
enum Kind : i64 { SUMS, PRODUCTS, BOTH };

struct Goal {
    Statistic statistic;
    Encoding encoding;
    u64 ddof;
    // A result of fewer terms has the encoding `fill`.
    u64 fewest, fill;

    // The result, if the count and the terms that are not finite decide it.
    __device__ u64 by_rule(u64 count, double special) const {
        if (count < fewest) return fill;
        if (statistic == SUM || statistic == NORM) {
            return special != 0 ? encoding.special(special) : count == 0 ? 0 : DOUBT;
        }
        if (statistic == MEAN && special != 0) return encoding.special(special);
        return special != 0 || count <= ddof ? encoding.nan() : DOUBT;
    }
};

// The array of results, and how one tier tells the next that it has left it some work.
struct Results {
    void *array;
    Goal goal;
    // A flag is raised by writing the call's own stamp, so it never needs clearing. With no flag to
    // read, there is work.
    const u64 *earlier_flag;
    u64 *flag, stamp;

    __device__ bool have_doubts() const { return !earlier_flag || *earlier_flag == stamp; }

    __device__ bool is_doubt(i64 at) const {
        int width = goal.encoding.width();
        if (width == 64) return static_cast<u64 *>(array)[at] == DOUBT;
        return width == 32 ? static_cast<u32 *>(array)[at] == u32(DOUBT) : static_cast<u16 *>(array)[at] == u16(DOUBT);
    }

    __device__ u64 noted(u64 encoded) const {
        if (encoded == DOUBT) *flag = stamp;
        return encoded;
    }

    __device__ void put(i64 at, u64 encoded) const {
        int width = goal.encoding.width();
        if (width == 64) static_cast<u64 *>(array)[at] = encoded;
        else if (width == 32) static_cast<u32 *>(array)[at] = encoded;
        else static_cast<u16 *>(array)[at] = encoded;
        noted(encoded);
    }
};

// The bounds of a result's totals.
template <int HEADS, Kind KIND>
struct Moments {
    Bounds<HEADS> first, second;
    u64 count = 0;

    __device__ void add(double x, double y, bool is_present) {
        count += is_present;
        if (KIND != PRODUCTS) first.add(x);
        if (KIND != SUMS) (KIND == BOTH ? second : first).add_product(x, y);
    }

    __device__ void merge(const Moments &other) {
        first.merge(other.first);
        if (KIND == BOTH) second.merge(other.second);
        count += other.count;
    }

    // Gives `visit` each double that is in use, with a number below `WORDS`. The count is the last.
    static constexpr int EACH = HEADS + 2 + (HEADS == CAREFUL), WORDS = (KIND == BOTH ? 2 : 1) * EACH + 1;
    template <class Visit>
    __device__ void for_each_word(Visit visit) {
#pragma unroll
        for (int i = 0; i < WORDS - 1; i++) {
            Bounds<HEADS> &total = i < EACH ? first : second;
            int at = i % EACH - HEADS;
            visit(i, at < 0 ? total.heads[i % EACH] : at == 0 ? total.tail.down : at == 1 ? total.tail.up : total.non_finite);
        }
        double counted = __longlong_as_double(count);
        visit(WORDS - 1, counted);
        count = __double_as_longlong(counted);
    }

    __device__ void save(double *words) {
        for_each_word([&](int i, double &word) { words[i] = word; });
    }

    // Another block may have saved it, so this reads past the first cache.
    static __device__ Moments saved(const double *words) {
        Moments moments;
        moments.for_each_word([&](int i, double &word) { word = __ldcg(words + i); });
        return moments;
    }

    // Another lane's, by a shuffle.
    template <class Shuffle>
    __device__ Moments moved(Shuffle shuffle) const {
        Moments other = *this;
        other.for_each_word([&](int, double &word) { word = shuffle(word); });
        return other;
    }
};

// The sign of an exact zero. Bounds cannot tell whether every term was +0, which rounding down asks.
template <int HEADS>
__device__ u64 zero_of(const Bounds<HEADS> &total, Encoding encoding, bool is_negated = false) {
    return encoding.rounding == DOWN ? DOUBT : encoding.zero(total.is_all_minus_zero() != is_negated);
}

// A sum, a mean or a norm, or `DOUBT`.
template <int HEADS>
__device__ __noinline__ u64 settle_one(Goal goal, u64 count, Bounds<HEADS> total) {
    u64 ruled = goal.by_rule(count, total.special());
    if (ruled != DOUBT) return ruled;
    Tight value = total.tightened();
    if (is_zero(value)) return goal.statistic == NORM ? 0 : zero_of(total, goal.encoding);
    if (goal.statistic == MEAN) value = quotient(value, {{double(count)}});
    if (goal.statistic == NORM) value = root(value);
    return decide(value, goal.encoding);
}

// A variance, a deviation or a weighted mean, or `DOUBT`.
template <int HEADS>
__device__ __noinline__ u64 settle_two(Goal goal, u64 count, Bounds<HEADS> first, Bounds<HEADS> second) {
    u64 ruled = goal.by_rule(count, first.special());
    if (ruled != DOUBT) return ruled;
    Tight x = first.tightened(), y = second.tightened();
    if (goal.statistic == WEIGHTED_MEAN) {
        if (is_zero(x) || isnan(second.special())) return goal.encoding.nan();
        if (second.special() != 0) return DOUBT;
        bool is_negative = x.interval().up < 0;
        if (is_negative) x = negated(x), y = negated(y);
        if (is_zero(y) && x.interval().down > 0) return zero_of(second, goal.encoding, is_negative);
        return decide(quotient(y, x), goal.encoding);
    }
    Tight value = HEADS == CAREFUL ? scatter(count, first, second) : scatter(count, x, y), divisor;
    if (is_zero(value)) return 0;
    divisor.add_product(count, count - goal.ddof);
    value = quotient(value, divisor);
    return decide(goal.statistic == DEVIATION ? root(value) : value, goal.encoding);
}

template <int HEADS, Kind KIND>
__device__ u64 settle(const Goal &goal, const Moments<HEADS, KIND> &totals) {
    if (KIND == BOTH) return settle_two(goal, totals.count, totals.first, totals.second);
    bool is_plain = goal.statistic == SUM && totals.count >= goal.fewest;
    u64 quick = is_plain ? decide_quickly(totals.first, goal.encoding) : DOUBT;
    return quick != DOUBT ? quick : settle_one(goal, totals.count, totals.first);
}
