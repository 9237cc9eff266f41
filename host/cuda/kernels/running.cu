// Running totals, in the tiers of `axes.cu`.
//
// Each line is cut into segments. One kernel totals them, and a second goes along each segment from
// the sum of those before it. A later tier starts again from the terms, and writes only the doubts.

#include "exact.cuh"
#include "terms.cuh"

struct Scan {
    Terms terms;
    Results results;
    // Up to 32 neighbouring threads share a segment, whose length is a multiple of two batches for each.
    i64 lanes, segments, segment_len;
    // The total of every segment but the last of each line.
    void *partials;

    __device__ Line segment(i64 line, i64 index) const {
        Offsets at = terms.locate(terms.results, line, terms.start), step = terms.run.step;
        i64 first = index * segment_len;
        return {{at.x + first * step.x, 0, at.result + first * step.result}, min(segment_len, terms.run.len - first)};
    }
};

template <int HEADS>
using Total = Moments<HEADS, SUMS>;

// Gives `visit` an item for each group of lanes. Those of a warp stay together, even past the end.
template <class Visit>
__device__ void for_each_item(i64 items, int lanes, Visit visit) {
    for (i64 thread = blockIdx.x * THREADS + threadIdx.x; thread / 32 * 32 < items * lanes; thread += gridDim.x * THREADS) {
        visit(thread >> (31 - __clz(lanes)), int(thread & (lanes - 1)));
    }
}

// Leaves every lane with the sum over its group.
template <int HEADS>
__device__ void share_sum(Total<HEADS> &total, int lanes) {
#pragma unroll 1
    for (int bit = 1; bit < lanes; bit *= 2) {
        total.merge(total.moved([&](double word) { return __shfl_xor_sync(WHOLE_WARP, word, bit); }));
    }
}

template <int HEADS>
__device__ void total_segments(const Scan &job) {
    if (!job.results.have_doubts()) return;
    i64 lines = job.terms.results.len, items = lines * (job.segments - 1);
    for_each_item(items, job.lanes, [&](i64 item, int lane) {
        Total<HEADS> total;
        Line segment = item < items ? job.segment(item % lines, item / lines) : Line{};
        Share share = {lane, int(job.lanes), 0, 1};
        job.terms.for_each<false>(segment, share, [&](double x, double, bool is_present) { total.add(x, 0, is_present); });
        share_sum(total, job.lanes);
        if (item < items && lane == 0) total.save(static_cast<double *>(job.partials) + item * total.WORDS);
    });
}

// Gives `put` the result at each of a lane's terms, which follow those of the lanes below it.
// `before` is the total ahead of the first lane's terms, and becomes that after the last lane's.
template <int COUNT, int HEADS, class Add, class Put>
__device__ void scan_lanes(Total<HEADS> &before, int lane, int lanes, Add add, Put put) {
    Total<HEADS> part;
#pragma unroll
    for (int i = 0; i < COUNT; i++) add(part, i);
    auto from_below = [&](int distance) {
        return part.moved([&](double word) { return __shfl_up_sync(WHOLE_WARP, word, distance); });
    };
#pragma unroll 1
    for (int distance = 1; distance < lanes; distance *= 2) {
        Total<HEADS> lower = from_below(distance);
        if (lane >= distance) part.merge(lower);
    }
    part = from_below(1);
    if (lane > 0) before.merge(part);
#pragma unroll
    for (int i = 0; i < COUNT; i++) add(before, i), put(before, i);
    before = before.moved([&](double word) { return __shfl_sync(WHOLE_WARP, word, threadIdx.x % 32 | (lanes - 1)); });
}

// Memory wants neighbouring lanes to have neighbouring elements, and a running total wants each lane
// to have a run of them. They change places in this room. A gap after each run spreads them over the banks.
__device__ inline void *stage_of_group(int lane) {
    __shared__ Neighbours<u64> stage[THREADS][BATCH / 2 + 1];
    return stage[threadIdx.x - lane];
}

// A warp takes as much of a segment as it can in whole vectors, and returns how much that is.
// The results have the terms' format.
template <class T, class Bits>
__device__ i64 scan_vectors(const Scan &job, Line segment, Total<1> &before, int lane) {
    constexpr int LEN = Neighbours<T>::LEN, VECTORS = BATCH / 2, SPAN = 32 * VECTORS;
    constexpr Encoding ENCODING = {sizeof(T) == 8 ? F64 : F32, NEAREST};
    auto terms = reinterpret_cast<const Neighbours<T> *>(static_cast<const T *>(job.terms.x) + segment.at.x);
    auto results = reinterpret_cast<Neighbours<Bits> *>(static_cast<T *>(job.results.array) + segment.at.result);
    auto stage = static_cast<Neighbours<Bits> *>(stage_of_group(lane));
    i64 end = (u64(terms) | u64(results)) % 16 == 0 ? segment.len / LEN / SPAN * SPAN : 0;
#pragma unroll 1
    for (i64 first = 0; first < end; first += SPAN) {
        Neighbours<T> own[VECTORS];
        Neighbours<Bits> encoded;
#pragma unroll
        for (int i = 0; i < VECTORS; i++) own[i] = terms[first + lane * VECTORS + i];
        if (first + SPAN < end) prefetch(terms + first + SPAN + lane * VECTORS);
        auto add = [&](Total<1> &total, int i) { total.add(own[i / LEN].values[i % LEN], 0, true); };
        scan_lanes<VECTORS * LEN>(before, lane, 32, add, [&](const Total<1> &total, int i) {
            u64 result = decide_quickly(total.first, ENCODING);
            if (result == DOUBT) result = job.results.noted(settle_one(job.results.goal, total.count, total.first));
            encoded.values[i % LEN] = result;
            if (i % LEN == LEN - 1) stage[lane * (VECTORS + 1) + i / LEN] = encoded;
        });
        __syncwarp();
#pragma unroll
        for (int at = lane, i = 0; i < VECTORS; i++, at += 32) results[first + at] = stage[at + at / VECTORS];
        __syncwarp();
    }
    return end * LEN;
}

template <int HEADS>
__device__ void scan_segments(const Scan &job) {
    if (!job.results.have_doubts()) return;
    const Terms &terms = job.terms;
    const Goal &goal = job.results.goal;
    int lanes = job.lanes;
    i64 lines = terms.results.len, items = lines * job.segments;
    for_each_item(items, lanes, [&](i64 item, int lane) {
        Line segment = item < items ? job.segment(item % lines, item / lines) : Line{};
        Total<HEADS> before;
        for (i64 earlier = item % lines + lane * lines; item < items && earlier < item; earlier += lanes * lines) {
            before.merge(before.saved(static_cast<double *>(job.partials) + earlier * before.WORDS));
        }
        share_sum(before, lanes);

        i64 first = 0;
        bool is_plain = lanes == 32 && terms.run.step.x == 1 && terms.run.step.result == 1 && !terms.skips_nan;
        if constexpr (HEADS == 1) {
            if (is_plain && goal.fewest == 0 && goal.encoding.format == terms.format && goal.encoding.rounding == NEAREST) {
                if (terms.format == F32) first = scan_vectors<float, u32>(job, segment, before, lane);
                if (terms.format == F64) first = scan_vectors<double, u64>(job, segment, before, lane);
            }
        }

        u64 *group = static_cast<u64 *>(stage_of_group(lane)), *own = group + lane * (BATCH + 1);
        auto spread = [&](int i) -> u64 & { return group[i * lanes + lane + u32(i * lanes + lane) / BATCH]; };
#pragma unroll 1
        for (; first < job.segment_len; first += lanes * BATCH) {
            Batch batch = terms.load<false>(segment, first + lane, lanes);
            // No widened term has the encoding of a doubt once its NaNs are alike, so that marks a gap.
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                u64 bits = __double_as_longlong(batch.x[i]);
                spread(i) = batch.present >> i & 1 ? bits - (bits == DOUBT) : DOUBT;
            }
            __syncwarp();
            auto add = [&](Total<HEADS> &total, int i) {
                total.add(own[i] != DOUBT ? __longlong_as_double(own[i]) : -0.0, 0, own[i] != DOUBT);
            };
            scan_lanes<BATCH>(before, lane, lanes, add, [&](const Total<HEADS> &total, int i) { own[i] = settle(goal, total); });
            __syncwarp();
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                i64 place = first + i * lanes + lane, at = segment.at.result + place * terms.run.step.result;
                if (place < segment.len && (HEADS != CAREFUL || job.results.is_doubt(at))) job.results.put(at, spread(i));
            }
            __syncwarp();
        }
    });
}

KERNEL(wide_segments, Scan, 4) { total_segments<1>(job); }
KERNEL(wide_scan, Scan, 3) { scan_segments<1>(job); }
KERNEL(careful_segments, Scan, 3) { total_segments<CAREFUL>(job); }
KERNEL(careful_scan, Scan, 2) { scan_segments<CAREFUL>(job); }

// A warp takes a segment. With `ROUNDS` its terms go in one by one wherever there is a doubt.
template <bool ROUNDS>
__device__ void scan_exactly(const Scan &job) {
    if (!job.results.have_doubts()) return;
    const Terms &terms = job.terms;
    ExactRoom &room = ExactRoom::of_warp();
    LongMoments &totals = room.totals, *partials = static_cast<LongMoments *>(job.partials);
    i64 lines = terms.results.len;
    for_each_item(lines * (job.segments - !ROUNDS), 32, [&](i64 item, int lane) {
        Line segment = job.segment(item % lines, item / lines);
        auto result_at = [&](i64 place) { return segment.at.result + place * terms.run.step.result; };
        auto doubts_at = [&](i64 place) {
            return ROUNDS ? __ballot_sync(WHOLE_WARP, place < segment.len && job.results.is_doubt(result_at(place))) : 0;
        };
        bool is_wanted = !ROUNDS;
        for (i64 first = 0; first < segment.len && !is_wanted; first += 32) is_wanted = doubts_at(first + lane);
        if (!is_wanted) return;

        totals.clear();
        for (i64 earlier = item % lines; ROUNDS && earlier < item; earlier += lines) totals.merge(partials[earlier]);
        for (i64 place = lane; place - lane < segment.len; place += 32) {
            double x = place < segment.len ? element(terms.x, terms.format, segment.at.x + place * terms.run.step.x) : 0;
            bool is_term = place < segment.len && !(terms.skips_nan && isnan(x));
            u32 doubts = doubts_at(place), waiting = WHOLE_WARP;
            while (waiting != 0) {
                // The lanes up to the next doubt go in together.
                u32 going = waiting & (doubts ^ (doubts - 1));
                if (is_term && going >> lane & 1) totals.add(SUMS, x, 0);
                u32 added = __ballot_sync(WHOLE_WARP, is_term) & going;
                if (lane == 0) totals.count += __popc(added);
                __syncwarp();
                if ((doubts & going) >> lane & 1) job.results.put(result_at(place), room.result(job.results.goal));
                __syncwarp();
                waiting &= ~going, doubts &= ~going;
            }
        }
        if (ROUNDS) return;
        partials[item].clear();
        partials[item].merge(totals);
    });
}

KERNEL(exact_segments, Scan, 2) { scan_exactly<false>(job); }
KERNEL(exact_scan, Scan, 2) { scan_exactly<true>(job); }
