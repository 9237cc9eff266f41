// Where the terms of each result lie, and how threads share them. `job.rs` has the same structures.
#pragma once

#include "goal.cuh"

// A thread loads this many terms before it uses any, to keep many loads in flight.
constexpr int BATCH = 8;

// A position in each operand and among the results, in elements; or a step between two.
struct Offsets {
    i64 x, y, result;
};

struct Loop {
    i64 len;
    Offsets step;
};

// Some of `Terms::loops`, from the innermost, and the number of their positions.
struct Nest {
    i64 first, depth, len;
};

// An array of integers. A negative size stands for signed ones.
struct Indices {
    const void *array;
    i64 size, stride;

    // A negative index comes out as a huge one.
    __device__ u64 operator[](i64 i) const {
        auto as = [&](auto type) { return u64(__ldg(static_cast<const decltype(type) *>(array) + i * stride)); };
        if (size == 8 || size == -8) return as(u64());
        if (size == -4) return as(int());
        if (size == 4) return as(u32());
        return size == -2 ? as(short()) : size == 2 ? as(u16()) : size == 1 ? as(u8()) : as((signed char)0);
    }
};

// A matrix in compressed rows. The first operand holds its values, and a result's `x` is its row.
struct Sparse {
    Indices offsets, columns;
    u64 entries, width;
    // This is set if an index is out of range, and then that index is not followed.
    u64 *fault;
};

// The terms of one result, or of one run of them.
struct Line {
    Offsets at;
    i64 len;
};

// Terms that a thread has loaded. One that is absent is −0, which changes no total's bounds.
struct Batch {
    double x[BATCH], y[BATCH];
    // There is a bit for each.
    u32 present;
};

// As many neighbours as one instruction loads.
template <class T>
struct alignas(16) Neighbours {
    static constexpr int LEN = 16 / sizeof(T);
    T values[LEN];
};

// The part of a result's terms that one thread takes: a lane of one split.
struct Share {
    int lane, lanes;
    i64 split, splits;
};

struct Terms {
    // Without `y`, products are squares.
    const void *x, *y;
    Format format;
    Kind kind;
    i64 skips_nan, is_negated;
    Offsets start;
    // The terms of a result are runs of one loop.
    Nest results, runs;
    Loop run;
    // One more product for each result. Its loops go over all the results in C order.
    const void *addend;
    Nest addends;
    double addend_factor;
    Sparse sparse;
    Loop loops[32];

    __device__ Offsets locate(Nest nest, u64 index, Offsets at) const {
#pragma unroll 1
        for (int i = nest.first, last = i + nest.depth - 1; i <= last; i++) {
            u64 outer = i == last ? 0 : index / loops[i].len;
            i64 steps = index - outer * loops[i].len;
            at = {at.x + steps * loops[i].step.x, at.y + steps * loops[i].step.y, at.result + steps * loops[i].step.result};
            index = outer;
        }
        return at;
    }

    __device__ bool is_sparse() const { return sparse.offsets.array; }

    __device__ Line line(i64 result) const {
        Line line = {locate(results, result, start), run.len};
        if (!is_sparse()) return line;
        u64 first = sparse.offsets[line.at.x], end = sparse.offsets[line.at.x + 1];
        if (first > end || end > sparse.entries) *sparse.fault = 1, end = first;
        return {{i64(first), line.at.y, line.at.result}, i64(end - first)};
    }

    __device__ double addend_of(i64 result) const { return element(addend, format, locate(addends, result, {}).x); }

    // Every `lanes`th term of a run from the `first`, as far as it goes. `lanes` is a power of two.
    template <bool PAIRS>
    __device__ Batch load(Line line, i64 first, int lanes) const {
        Batch batch;
        int count = (int(max(min(line.len - first, i64(BATCH * lanes)), 0ll)) + lanes - 1) >> (31 - __clz(lanes));
        i64 x_at = line.at.x + first * run.step.x, x_step = lanes * run.step.x, y_at[BATCH];
        batch.present = (1 << count) - 1;
        if (PAIRS && is_sparse()) {
#pragma unroll
            for (int i = 0; i < BATCH; i++) y_at[i] = i < count ? sparse.columns[x_at + i * x_step] : 0;
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                if (i < count && u64(y_at[i]) >= sparse.width) *sparse.fault = 1, count = 0;
                y_at[i] = line.at.y + y_at[i] * run.step.y;
            }
        } else {
#pragma unroll
            for (int i = 0; i < BATCH; i++) y_at[i] = line.at.y + (first + i * lanes) * run.step.y;
        }
        with_type(format, [&](auto type) {
            using T = decltype(type);
            T a[BATCH] = {}, b[BATCH] = {};
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                if (i < count) a[i] = static_cast<const T *>(x)[x_at + i * x_step];
                if (PAIRS && y && i < count) b[i] = static_cast<const T *>(y)[y_at[i]];
            }
#pragma unroll
            for (int i = 0; i < BATCH; i++) batch.x[i] = widen(a[i]), batch.y[i] = widen(PAIRS && y ? b[i] : a[i]);
        });
        if (skips_nan || is_negated || count < BATCH) {
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                if (is_negated) batch.x[i] = -batch.x[i];
                if (skips_nan && (isnan(batch.x[i]) || isnan(batch.y[i]))) batch.present &= ~(1 << i);
                if (!(batch.present >> i & 1)) batch.x[i] = -0.0, batch.y[i] = 0;
            }
        }
        return batch;
    }

    // Gives `visit` each batch of a thread's share, and the place of its first term in its run.
    template <bool PAIRS, class Visit>
    __device__ void walk(Line line, Share share, Visit visit) const {
        i64 span = share.lanes * BATCH, spans = (line.len + span - 1) >> (31 - __clz(span));
#pragma unroll 1
        for (i64 i = share.split; i < spans * runs.len; i += share.splits) {
            u64 outer = runs.depth == 0 ? 0 : u64(i) / spans;
            i64 first = (i - outer * spans) * span + share.lane;
            visit(load<PAIRS>({locate(runs, outer, line.at), line.len}, first, share.lanes), first);
        }
    }

    // Gives `add` the terms of as much of a line as can be loaded in whole vectors, and returns the
    // rest. That takes far fewer instructions than batches do.
    template <bool PAIRS, class T, class Add>
    __device__ Line walk_vectors(Line line, Share share, Add add) const {
        constexpr int LEN = Neighbours<T>::LEN, VECTORS = 4;
        auto a = reinterpret_cast<const Neighbours<T> *>(static_cast<const T *>(x) + line.at.x);
        auto b = PAIRS && y ? reinterpret_cast<const Neighbours<T> *>(static_cast<const T *>(y) + line.at.y) : a;
        bool is_plain = runs.depth == 0 && !skips_nan && !is_sparse() && run.step.x == 1 && (!y || run.step.y == 1);
        if (!is_plain || (u64(a) | u64(b)) % 16 != 0) return line;
        i64 span = share.lanes * VECTORS, end = line.len / LEN & -span, step = share.splits * span;
#pragma unroll 1
        for (i64 at = share.split * span + share.lane; at < end; at += step) {
            Neighbours<T> first[VECTORS], second;
            // The first operand is read once, and must not push the second out of the cache.
#pragma unroll
            for (int i = 0; i < VECTORS; i++) {
                reinterpret_cast<uint4 &>(first[i]) = __ldcs(reinterpret_cast<const uint4 *>(a + at + i * share.lanes));
            }
#pragma unroll
            for (int i = 0; i < VECTORS * LEN; i++) {
                if (i % LEN == 0) second = PAIRS && y ? b[at + i / LEN * share.lanes] : first[i / LEN];
                double term = widen(first[i / LEN].values[i % LEN]);
                add(PAIRS && is_negated ? -term : term, widen(second.values[i % LEN]), true);
            }
        }
        return {{line.at.x + end * LEN, line.at.y + end * LEN, line.at.result}, line.len - end * LEN};
    }

    // Gives `add` each term of a thread's share, its second factor, and whether it is present.
    template <bool PAIRS, class Add>
    __device__ void for_each(Line line, Share share, Add add) const {
        with_type(format, [&](auto type) { line = walk_vectors<PAIRS, decltype(type)>(line, share, add); });
        walk<PAIRS>(line, share, [&](const Batch &batch, i64) {
#pragma unroll
            for (int i = 0; i < BATCH; i++) add(batch.x[i], batch.y[i], batch.present >> i & 1);
        });
    }
};

// A block takes a tile of neighbouring results, with some lanes for each. If the tiles are too few
// to fill the GPU, the terms of each are split among several blocks.
struct Tiling {
    i64 lanes, tiles, splits;
    // Whether neighbouring threads take neighbouring results, and not neighbouring terms.
    i64 is_across;

    // From one lane of a result to the next, in threads.
    __device__ int spacing() const { return is_across ? THREADS >> (31 - __clz(lanes)) : 1; }

    // Gives `visit` the tile, the result and the share of each piece of this thread's work. The last
    // tile may reach past the results.
    template <class Visit>
    __device__ void for_each(Visit visit) const {
        int shift = 31 - __clz(lanes), width = THREADS >> shift;
        int column = is_across ? threadIdx.x & (width - 1) : threadIdx.x >> shift;
        int lane = is_across ? threadIdx.x << shift >> 8 : threadIdx.x & (lanes - 1);
        static_assert(THREADS == 1 << 8);
#pragma unroll 1
        for (i64 item = blockIdx.x; item < tiles * splits; item += gridDim.x) {
            i64 split = splits == 1 ? 0 : u64(item) / tiles, tile = item - split * tiles;
            visit(tile, tile * width + column, Share{lane, int(lanes), split, splits});
        }
    }
};

// `BLOCKS` of it fit on a multiprocessor at once, which limits its registers.
#define KERNEL(name, Job, BLOCKS) extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS) name(const Job job)
