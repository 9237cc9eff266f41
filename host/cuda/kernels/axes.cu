// Reductions along axes, in three tiers. Each takes the results that the one before left in doubt.

#include "exact.cuh"
#include "terms.cuh"

struct Reduction {
    Terms terms;
    Results results;
    Tiling tiling;
    // The results to work on, or without a list, the first `count`.
    const u64 *list;
    i64 count;
    // The first tier leaves a sparse row that is longer than this to a tier with more lanes.
    i64 longest;
    // The tickets and the long totals are zero, and every kernel leaves them so.
    u32 *tickets;
    LongMoments *long_totals;
    double *partials;
};

// Merges the totals of a result's lanes into its first.
template <class Totals>
__device__ void gather(Totals &totals, const Tiling &tiling) {
    __shared__ double words[Totals::WORDS][THREADS];
    int spacing = tiling.spacing();
#pragma unroll 1
    for (int bit = spacing; bit < spacing * tiling.lanes; bit *= 2) {
        if (bit < 32) {
            totals.merge(totals.moved([&](double word) { return __shfl_xor_sync(WHOLE_WARP, word, bit); }));
            continue;
        }
        Totals other = totals;
        other.for_each_word([&](int i, double &word) { words[i][threadIdx.x] = word; });
        __syncthreads();
        other.for_each_word([&](int i, double &word) { word = words[i][threadIdx.x ^ bit]; });
        __syncthreads();
        totals.merge(other);
    }
}

// Whether this is the last of the splits to finish. The count then starts again from zero.
__device__ inline bool takes_last_ticket(u32 *ticket, u32 splits) { return atomicInc(ticket, splits - 1) == splits - 1; }

template <int HEADS, Kind KIND>
__device__ void reduce(const Reduction &job) {
    using Totals = Moments<HEADS, KIND>;
    const Terms &terms = job.terms;
    if (HEADS == CAREFUL && !job.results.have_doubts()) return;
    job.tiling.for_each([&](i64 tile, i64 result, Share share) {
        bool is_wanted = result < job.count;
        Line line = is_wanted ? terms.line(HEADS == CAREFUL && job.list ? job.list[result] : result) : Line{};
        if (HEADS == CAREFUL) {
            is_wanted = is_wanted && job.results.is_doubt(line.at.result);
            if (!__syncthreads_or(is_wanted)) return;
        }
        bool is_put_off = HEADS != CAREFUL && line.len > job.longest;
        Totals totals;
        if (is_wanted && !is_put_off) {
            terms.for_each<KIND != SUMS>(line, share, [&](double x, double y, bool is_present) { totals.add(x, y, is_present); });
        }
        gather(totals, job.tiling);

        if (share.splits > 1) {
            auto partial = [&](i64 split) { return job.partials + (split * job.count + result) * Totals::WORDS; };
            if (is_wanted && share.lane == 0) totals.save(partial(share.split));
            __threadfence();
            __syncthreads();
            if (!__syncthreads_or(threadIdx.x == 0 && takes_last_ticket(job.tickets + tile, share.splits))) return;
            __threadfence();
            totals = {};
#pragma unroll 4
            for (i64 split = share.lane; is_wanted && split < share.splits; split += share.lanes) {
                totals.merge(Totals::saved(partial(split)));
            }
            gather(totals, job.tiling);
        }
        if (!is_wanted || share.lane != 0) return;
        if (KIND == PRODUCTS && terms.addend) totals.add(terms.addend_of(line.at.result), terms.addend_factor, true);
        job.results.put(line.at.result, is_put_off ? DOUBT : settle(job.results.goal, totals));
    });
}

KERNEL(narrow_sums, Reduction, 4) { reduce<0, SUMS>(job); }
KERNEL(narrow_products, Reduction, 2) { reduce<0, PRODUCTS>(job); }
KERNEL(narrow_both, Reduction, 2) { reduce<0, BOTH>(job); }
KERNEL(wide_sums, Reduction, 4) { reduce<1, SUMS>(job); }
KERNEL(wide_products, Reduction, 2) { reduce<1, PRODUCTS>(job); }
KERNEL(wide_both, Reduction, 2) { reduce<1, BOTH>(job); }
KERNEL(careful_sums, Reduction, 3) { reduce<CAREFUL, SUMS>(job); }
KERNEL(careful_products, Reduction, 2) { reduce<CAREFUL, PRODUCTS>(job); }
KERNEL(careful_both, Reduction, 2) { reduce<CAREFUL, BOTH>(job); }

// A warp takes each split of each result.
KERNEL(exact_reduction, Reduction, 2) {
    if (!job.results.have_doubts()) return;
    const Terms &terms = job.terms;
    ExactRoom &room = ExactRoom::of_warp();
    LongMoments &totals = room.totals;
    int lane = threadIdx.x % 32;
    i64 splits = job.tiling.splits;
    auto line_of = [&](i64 item) { return terms.line(job.list ? job.list[item / splits] : item / splits); };
    auto is_wanted = [&](i64 item) { return job.results.is_doubt(line_of(item).at.result); };
    for_each_wanted(job.count * splits, is_wanted, [&](i64 item) {
        Line line = line_of(item);
        u64 count = 0;
        totals.clear();
        terms.walk<true>(line, {lane, 32, item % splits, splits}, [&](const Batch &batch, i64) {
            count += __popc(batch.present);
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                if (batch.present >> i & 1) totals.add(terms.kind, batch.x[i], batch.y[i]);
            }
        });
        if (terms.addend && lane == 0 && item % splits == 0) {
            totals.add(PRODUCTS, terms.addend_of(line.at.result), terms.addend_factor);
            count++;
        }
        atomicAdd(&totals.count, count);
        __syncwarp();

        if (splits > 1) {
            LongMoments &whole = job.long_totals[item / splits];
            whole.merge(totals);
            __threadfence();
            __syncwarp();
            if (!__ballot_sync(WHOLE_WARP, lane == 0 && takes_last_ticket(job.tickets + item / splits, splits))) return;
            __threadfence();
            totals.clear();
            totals.merge(whole);
            whole.clear();
        }
        if (lane == 0) job.results.put(line.at.result, room.result(job.results.goal));
    });
}

struct Listing {
    Terms terms;
    Results results;
    // This counts every doubt, and the list takes as many as it has room for.
    u64 *found, *list, room;
};

KERNEL(list_doubts, Listing, 4) {
    if (!job.results.have_doubts()) return;
    const Terms &terms = job.terms;
    int lane = threadIdx.x % 32;
    for (i64 i = blockIdx.x * THREADS + threadIdx.x; i - lane < terms.results.len; i += gridDim.x * THREADS) {
        bool is_doubt = i < terms.results.len && job.results.is_doubt(terms.locate(terms.results, i, terms.start).result);
        u32 doubts = __ballot_sync(WHOLE_WARP, is_doubt);
        if (doubts == 0) continue;
        u64 at = __shfl_sync(WHOLE_WARP, lane == 0 ? atomicAdd(job.found, __popc(doubts)) : 0, 0);
        at += __popc(doubts & ((1u << lane) - 1));
        if (is_doubt && at < job.room) job.list[at] = i;
    }
}
