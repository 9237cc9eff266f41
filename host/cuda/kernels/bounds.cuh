// Totals that are known to lie between two bounds.
//
// A total is some doubles, its heads, plus a tail that lies between two more. A term goes down the
// heads through TwoSum, which loses nothing. What is left joins the tail, rounded down for one bound
// and up for the other. So the bounds hold for any count, and through underflow, with no analysis:
// every step is either exact or rounded outward. An overflow leaves a bound that is not finite.
// While nothing has been lost the bounds are equal, which settles zeros and ties.
#pragma once

#include "formats.cuh"

// The heads of the tier that takes what the first one leaves in doubt.
constexpr int CAREFUL = 3;

// TwoSum: `head` takes the rounded sum, and the error is returned.
__device__ inline double absorb(double &head, double x) {
    double old = head, sum = old + x, part = sum - old;
    head = sum;
    return (old - (sum - part)) + (x - part);
}

struct Interval {
    double down, up;

    __device__ Interval plus(Interval x) const { return {__dadd_rd(down, x.down), __dadd_ru(up, x.up)}; }

    __device__ Interval times(double x) const {
        return {__dmul_rd(x < 0 ? up : down, x), __dmul_ru(x < 0 ? down : up, x)};
    }

    __device__ Interval times(Interval x) const {
        Interval a = times(x.down), b = times(x.up);
        // `fmin` and `fmax` would drop the NaN that an overflow leaves.
        return isnan(a.down + a.up + b.down + b.up) ? Interval{-infinity(), infinity()}
                                                    : Interval{fmin(a.down, b.down), fmax(a.up, b.up)};
    }

    // The divisor is positive.
    __device__ Interval over(Interval x) const {
        return {__ddiv_rd(down, down < 0 ? x.down : x.up), __ddiv_ru(up, up < 0 ? x.up : x.down)};
    }
};

// With no heads it suits only formats narrower than f64, whose products are exact as doubles.
template <int HEADS>
struct Bounds {
    // A sum that starts at −0 stays there only while every term is −0.
    double heads[HEADS + (HEADS == 0)] = {-0.0};
    Interval tail = {-0.0, -0.0};
    // The careful tier adds up the terms that are not finite, to tell them from an overflow.
    double non_finite = 0;

    __device__ void enter(int first, double x) {
#pragma unroll
        for (int i = first; i < HEADS; i++) x = absorb(heads[i], x);
        tail = tail.plus({x, x});
    }

    __device__ void add(double x) {
        if (HEADS == CAREFUL && !isfinite(x)) non_finite += x;
        enter(0, x);
    }

    __device__ void add_product(double a, double b) {
        if (HEADS == 0) {
            tail = {__fma_rd(a, b, tail.down), __fma_ru(a, b, tail.up)};
            return;
        }
        double product = a * b;
        if (HEADS == CAREFUL && !(isfinite(a) && isfinite(b))) non_finite += product;
        enter(0, product);
        // The residual is exact unless it underflows.
        Interval residual = {__fma_rd(a, b, -product), __fma_ru(a, b, -product)};
        if (HEADS == 1) {
            tail = tail.plus(residual);
            return;
        }
        enter(1, residual.down);
        tail.up = __dadd_ru(tail.up, __dadd_ru(residual.up, -residual.down));
    }

    __device__ void add_multiple(const Bounds &other, double factor) {
#pragma unroll
        for (int i = 0; i < HEADS; i++) add_product(other.heads[i], factor);
        tail = tail.plus(other.tail.times(factor));
    }

    __device__ void merge(const Bounds &other) {
#pragma unroll
        for (int i = 0; i < HEADS; i++) enter(i, other.heads[i]);
        tail = tail.plus(other.tail);
        if (HEADS == CAREFUL) non_finite += other.non_finite;
    }

    // The sum of the terms that are not finite. It is 0 if there are none, or if this tier cannot tell.
    __device__ double special() const { return HEADS == 0 && !isfinite(tail.up) ? tail.up : non_finite; }

    // Whether a total that is exactly zero came from −0 alone.
    __device__ bool is_all_minus_zero() const { return HEADS == 0 ? has_sign(tail.up) : heads[0] == 0 && has_sign(heads[0]); }

    __device__ Interval interval() const {
        Interval whole = tail;
#pragma unroll
        for (int i = HEADS - 1; i >= 0; i--) whole = whole.plus({heads[i], heads[i]});
        return whole;
    }

    // The same total with one head, which holds all of it that a double can.
    __device__ Bounds<1> tightened() const {
        double parts[HEADS + 1];
#pragma unroll
        for (int i = 0; i <= HEADS; i++) parts[i] = i < HEADS ? heads[i] : tail.down;
#pragma unroll
        for (int pass = 0; pass < HEADS; pass++) {
#pragma unroll
            for (int i = HEADS; i > 0; i--) parts[i] = absorb(parts[i - 1], parts[i]);
        }
        Bounds<1> tight = {{parts[0]}, {0, __dadd_ru(tail.up, -tail.down)}};
#pragma unroll
        for (int i = HEADS; i > 0; i--) tight.enter(1, parts[i]);
        return tight;
    }
};

using Tight = Bounds<1>;

__device__ inline Tight unknown() { return {{not_a_number()}}; }

__device__ inline bool is_zero(const Tight &x) { return x.heads[0] == 0 && x.tail.down == 0 && x.tail.up == 0; }

__device__ inline Tight negated(const Tight &x) { return {{-x.heads[0]}, {-x.tail.up, -x.tail.down}}; }

// For any q, x/y = q + (x − q·y)/y.
__device__ inline Tight quotient(Tight x, const Tight &y) {
    Interval divisor = y.interval();
    if (!(divisor.down > 0 && isfinite(divisor.up))) return unknown();
    double q = x.heads[0] / y.heads[0];
    x.add_multiple(y, -q);
    return {{q}, x.interval().over(divisor)};
}

// For any r ≥ 0, √x = r + (x − r²)/(√x + r).
__device__ inline Tight root(Tight x) {
    Interval whole = x.interval();
    if (!(whole.down > 0 && isfinite(whole.up))) return unknown();
    double r = sqrt(x.heads[0]);
    x.add_product(r, -r);
    return {{r}, x.interval().over(Interval{__dsqrt_rd(whole.down), __dsqrt_ru(whole.up)}.plus({r, r}))};
}

// n·Σx² − (Σx)², which cancels, and so is taken with all the heads that the sums have.
template <int HEADS>
__device__ Tight scatter(double count, const Bounds<HEADS> &sum, const Bounds<HEADS> &squares) {
    Bounds<HEADS> total;
    total.add_multiple(squares, count);
#pragma unroll
    for (int i = 0; i < HEADS; i++) total.add_multiple(sum, -sum.heads[i]);
    total.tail = total.tail.plus(sum.tail.times(sum.interval()).times(-1));
    return total.tightened();
}

// The encoding that both bounds round to, if they agree. Zero is left to the caller, who knows its sign.
__device__ inline u64 decide(const Tight &x, Encoding encoding) {
    Interval whole = x.interval();
    if (!(isfinite(whole.down) && isfinite(whole.up) && (whole.down > 0 || whole.up < 0))) return DOUBT;
    u64 low = encoding.round_sum(x.heads[0], x.tail.down);
    return x.tail.down == x.tail.up || low == encoding.round_sum(x.heads[0], x.tail.up) ? low : DOUBT;
}

// As `decide` for the commonest cases, in a few instructions.
template <int HEADS>
__device__ u64 decide_quickly(const Bounds<HEADS> &x, Encoding encoding) {
    if (HEADS > 1 || encoding.rounding != NEAREST) return DOUBT;
    if (encoding.format == F32) {
        Interval whole = x.interval();
        float low = whole.down, high = whole.up;
        return low == high && low != 0 && isfinite(low) ? __float_as_uint(low) : DOUBT;
    }
    double low = x.heads[0] + x.tail.down, high = x.heads[0] + x.tail.up;
    return encoding.format == F64 && low == high && low != 0 && isfinite(low) ? __double_as_longlong(low) : DOUBT;
}
