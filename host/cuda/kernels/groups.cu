// Reductions by keys.
//
// Each group's totals are fixed-point numbers that span just the bits which the terms use. Their
// digits are added by integer atomics, which give the same sum in any order. A digit leaves room in
// its word for every term of a line, so no carry moves until the totals are rounded.

#include "exact.cuh"
#include "terms.cuh"

struct Extent {
    // For each operand: the greatest top of its elements, and the negated least bottom.
    int tops[2], depths[2];
    // The flags of the terms and products that are zero.
    u32 zeros, padding;
};

struct Measurement {
    Terms terms;
    Tiling tiling;
    Extent *extent;
};

template <bool PAIRS>
__device__ void measure(const Measurement &job) {
    __shared__ Extent block;
    if (threadIdx.x == 0) block = {};
    __syncthreads();
    double largest[2] = {}, finest[2] = {infinity(), infinity()};
    Extent own = {};
    auto note = [&](int operand, double x) {
        i64 size = __double_as_longlong(fabs(x));
        if (x == 0 || !isfinite(x)) return;
        largest[operand] = fmax(largest[operand], fabs(x));
        // This is the value of the lowest bit, or for a power of two, at least half of it.
        finest[operand] = fmin(finest[operand], fabs(x) - __longlong_as_double(size & (size - 1)));
    };
    job.tiling.for_each([&](i64, i64 index, Share share) {
        if (index >= job.terms.results.len) return;
        job.terms.for_each<PAIRS>(job.terms.line(index), share, [&](double x, double y, bool is_present) {
            note(0, x);
            if (PAIRS) note(1, y);
            if ((x == 0 || y == 0) && is_present) own.zeros |= flags_of(x, PAIRS ? y : 1);
        });
    });
#pragma unroll
    for (int i = 0; i < 2; i++) {
        if (largest[i] == 0) continue;
        own.tops[i] = EXPONENT_BIAS + decode(largest[i]).top();
        own.depths[i] = EXPONENT_BIAS - (decode(finest[i]).top() - 1);
    }
    auto merge = [](Extent &into, const Extent &part) {
        for (int i = 0; i < 2; i++) atomicMax(into.tops + i, part.tops[i]), atomicMax(into.depths + i, part.depths[i]);
        atomicOr(&into.zeros, part.zeros);
    };
    merge(block, own);
    __syncthreads();
    if (threadIdx.x == 0) merge(*job.extent, block);
}

KERNEL(measure_terms, Measurement, 4) { measure<false>(job); }
KERNEL(measure_pairs, Measurement, 3) { measure<true>(job); }

// The digits of one total. Digit d is in units of 2^(top − (d + 1)·width).
struct Digits {
    i64 first_plane, count, top;
};

// One lane or two neighbours, which take the same term and share its digits.
struct Team {
    int member, size;
};

// The table has a plane of words for the flags, one for the counts, and one for each digit. A plane
// has a word for each copy of each slot. Threads use different copies, so that few groups are not slow.
// Planes are interleaved in pairs: two lanes that add to neighbouring words cost as much as one.
struct Grouping {
    Terms terms;
    Results results;
    Tiling tiling;
    Indices keys;
    u64 groups, *fault;
    // A slot is a group of a line. The table holds these, and other launches take the rest.
    u64 first_slot, slots, copies;
    u64 *table, planes;
    i64 width;
    Digits digits[2];
    // The flags that are kept, and whether the counts are.
    u64 kept_flags, counts;
    // Whether terms mostly span two digits or more.
    u64 has_teams;

    static constexpr int FLAGS = 0, COUNTS = 1;

    __device__ u64 *word(u64 plane, u64 slot) const { return table + (plane / 2 * slots * copies + slot) * 2 + plane % 2; }

    __device__ i64 result_of(u64 slot) const {
        u64 line = (first_slot + slot) / groups, key = first_slot + slot - line * groups;
        return terms.locate(terms.results, line, terms.start).result + key * terms.run.step.result;
    }

    // Adds one lane's digits of ±size · 2^exponent, which is below 2^top. Those that are zero cost nothing.
    template <class Size>
    __device__ void deposit(Digits total, u64 slot, Team team, bool negative, Size size, int exponent, int top) const {
        int digit = __float2int_rz(__fdividef(int(total.top) - top + 0.5f, int(width)));
        digit += (digit ^ team.member) & (team.size - 1);
        int shift = int(total.top) - (digit + 1) * int(width) - exponent;
#pragma unroll 1
        for (; shift > -int(width); digit += team.size, shift -= team.size * int(width)) {
            u64 bits = shift >= 8 * int(sizeof size) ? 0 : shift >= 0 ? u64(size >> shift) : u64(size) << -shift;
            bits &= (1ull << int(width)) - 1;
            if (bits != 0) atomicAdd(word(total.first_plane + digit, slot), negative ? -bits : bits);
        }
    }

    // Gives `visit` the value and the exponent of each digit that is not zero.
    template <class Visit>
    __device__ void for_each_digit(int total, u64 slot, Visit visit) const {
#pragma unroll 1
        for (int digit = 0; digit < digits[total].count; digit++) {
            i64 value = *word(digits[total].first_plane + digit, slot);
            if (value != 0) visit(value, int(digits[total].top - (digit + 1) * width));
        }
    }

    __device__ u32 flags(int total, u64 slot) const { return u8(*word(FLAGS, slot) >> 8 * total); }

    // Only a sum goes uncounted, and any count but 0 does for that.
    __device__ u64 count(u64 slot) const { return counts ? *word(COUNTS, slot) : 1; }
};

template <Kind KIND>
__device__ void scatter_terms(const Grouping &job) {
    u64 copy = (blockIdx.x * THREADS + threadIdx.x) / 2 % u32(job.copies) * job.slots;
    job.tiling.for_each([&](i64, i64 line, Share share) {
        if (line >= job.terms.results.len) return;
        Team team = share.lanes > 1 && job.has_teams ? Team{share.lane % 2, 2} : Team{0, 1};
        share.lane /= team.size, share.lanes /= team.size;
        job.terms.walk<KIND != SUMS>(job.terms.line(line), share, [&](const Batch &batch, i64 first) {
            u64 keys[BATCH];
#pragma unroll
            for (int i = 0; i < BATCH; i++) keys[i] = job.keys[min(first + i * share.lanes, job.terms.run.len - 1)];
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                u64 slot = line * job.groups + keys[i] - job.first_slot;
                if (keys[i] >= job.groups) *job.fault = 1;
                if (keys[i] >= job.groups || slot >= job.slots || !(batch.present >> i & 1)) continue;
                slot += copy;
                double x = batch.x[i], y = batch.y[i];
                Decoded a = decode(x), b = decode(y);
                u32 flags = KIND == PRODUCTS ? flags_of(x, y) : flags_of(x, 1) | (KIND == BOTH ? flags_of(x, y) << 8 : 0);
                if (team.member == 0 && flags & job.kept_flags) atomicOr(job.word(job.FLAGS, slot), flags & job.kept_flags);
                if (team.member == 0 && job.counts) atomicAdd(job.word(job.COUNTS, slot), 1);
                if (x == 0 || !isfinite(x)) continue;
                if (KIND != PRODUCTS) job.deposit(job.digits[0], slot, team, x < 0, a.significand, a.exponent, a.top());
                if (KIND == SUMS || y == 0 || !isfinite(y)) continue;
                u128 size = u128(a.significand) * b.significand;
                job.deposit(job.digits[KIND == BOTH], slot, team, (x < 0) != (y < 0), size, a.exponent + b.exponent, a.top() + b.top());
            }
        });
    });
}

KERNEL(scatter_sums, Grouping, 3) { scatter_terms<SUMS>(job); }
KERNEL(scatter_products, Grouping, 2) { scatter_terms<PRODUCTS>(job); }
KERNEL(scatter_both, Grouping, 2) { scatter_terms<BOTH>(job); }

// Adds every copy to the first.
KERNEL(fold_copies, Grouping, 4) {
    u64 plane_len = job.slots * job.copies;
    for (u64 i = blockIdx.x * THREADS + threadIdx.x; i < job.planes * plane_len; i += gridDim.x * THREADS) {
        u64 plane = i / plane_len, slot = i % plane_len, value = slot < job.slots ? 0 : *job.word(plane, slot);
        u64 *into = job.word(plane, slot % job.slots);
        if (value != 0) plane == job.FLAGS ? atomicOr(into, value) : atomicAdd(into, value);
    }
}

KERNEL(round_groups, Grouping, 2) {
    const Goal &goal = job.results.goal;
    for (u64 slot = blockIdx.x * THREADS + threadIdx.x; slot < job.slots; slot += gridDim.x * THREADS) {
        auto bounds = [&](int index) {
            Bounds<CAREFUL> total;
            u32 flags = job.flags(index, slot);
            total.non_finite = special_of(flags);
            total.heads[0] = is_minus_zero(flags, NEAREST) ? -0.0 : 0.0;
            job.for_each_digit(index, slot, [&](i64 value, int exponent) {
                // Half a word is exact as a double, and so is its product with a unit in this range.
                double unit = abs(exponent) < 960 ? power_of_two(exponent) : not_a_number();
                total.enter(0, double(value >> 32) * 0x1p32 * unit);
                total.enter(0, double(u32(value)) * unit);
            });
            return total;
        };
        u64 count = job.count(slot);
        u64 result = job.terms.kind == BOTH ? settle_two(goal, count, bounds(0), bounds(1)) : settle_one(goal, count, bounds(0));
        job.results.put(job.result_of(slot), result);
    }
}

KERNEL(exact_groups, Grouping, 2) {
    if (!job.results.have_doubts()) return;
    ExactRoom &room = ExactRoom::of_warp();
    auto is_wanted = [&](i64 slot) { return job.results.is_doubt(job.result_of(slot)); };
    for_each_wanted(job.slots, is_wanted, [&](i64 slot) {
        room.totals.clear();
        if (threadIdx.x % 32 != 0) return;
        room.totals.count = job.count(slot);
        for (int index = 0; index < 2; index++) {
            LongTotal &total = index == 0 ? room.totals.first : room.totals.second;
            total.flags = job.flags(index, slot);
            job.for_each_digit(index, slot, [&](i64 value, int exponent) {
                // The last digit may reach below the quantum, and has only zeros there.
                int below = max(QUANTUM - exponent, 0);
                total.deposit(value < 0, u64(value < 0 ? -value : value) >> below, exponent + below);
            });
        }
        job.results.put(job.result_of(slot), room.result(job.results.goal));
    });
}
