// Matrix products on the integer tensor cores, by the Chinese remainder theorem.
//
// Each row and each column is scaled by a power of two and cut to integers. Their product is taken
// modulo several coprime numbers of one byte each, and those residues give it back exactly. So an
// entry is exact unless bits were cut, however much it cancels, and the cut bits bound its error.

#include "terms.cuh"

// `residues.rs` has the same numbers.
constexpr int MOST_MODULI = 31, MOST_DIGITS = 6, DIGIT_BITS = 40;
// A block multiplies one strip of rows by two strips of columns, in steps of 64 terms.
constexpr int STRIP = 128, STAGES = 4;

// What is known of a row or a column. It starts as zeros.
struct Vector {
    // The greatest top of its elements and their negated least bottom, each with the bias.
    int top, depth;
    u32 flags;
    // The sum of a random number for each place whose element has a sign.
    u32 signs;
    // The sum of those numbers for every place.
    u32 places;
    // How many elements lost bits.
    u32 cut;

    // The exponent of its integers' unit, if they have this many bits.
    __device__ int unit(int bits) const { return top - EXPONENT_BIAS - bits; }
};

struct Survey {
    // Each result is a vector.
    Terms terms;
    Tiling tiling;
    Vector *vectors;
};

KERNEL(survey, Survey, 4) {
    job.tiling.for_each([&](i64, i64 index, Share share) {
        if (index >= job.terms.results.len) return;
        Vector own = {};
        job.terms.walk<false>(job.terms.line(index), share, [&](const Batch &batch, i64 first) {
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                double x = batch.x[i];
                u32 place = u32(first + i * share.lanes + 1) * 0x9E3779B1u;
                place = batch.present >> i & 1 ? (place ^ place >> 15) * 0x85EBCA77u : 0;
                own.places += place;
                own.signs += has_sign(x) ? place : 0;
                if (!isfinite(x)) own.flags |= isnan(x) ? NAN_TERM : PLUS_INFINITY;
                if (x == 0 || !isfinite(x)) continue;
                own.top = max(own.top, EXPONENT_BIAS + decode(x).top());
                own.depth = max(own.depth, EXPONENT_BIAS - decode(x).bottom());
            }
        });
        Vector &all = job.vectors[index];
        atomicMax(&all.top, own.top), atomicMax(&all.depth, own.depth);
        atomicAdd(&all.signs, own.signs), atomicAdd(&all.places, own.places);
        if (own.flags != 0) atomicOr(&all.flags, own.flags);
    });
}

struct Modulus {
    // The reciprocal is ⌈2^32 / value⌉.
    u32 value, reciprocal;
    // The residue of each byte's unit in an integer, and the one that takes away the integer's bias.
    u32 weights[4], offset, padding;
};

// The residues of a strip lie in the order in which the tensor cores take them: a warp's 512 bytes
// hold 32 terms of 16 vectors, and eight of those make up 32 terms of the strip.
struct Packing {
    const void *array;
    Format format;
    i64 start, vector_stride, term_stride, count, len;
    i64 is_negated, is_columns, bits;
    Vector *vectors;
    uint4 *packed;
    i64 strips, steps, moduli_count;
    Modulus moduli[MOST_MODULI];
};

template <int WORDS, class Integer>
__device__ void pack(const Packing &job) {
    int group = threadIdx.x % 32 / 4, member = threadIdx.x % 4;
    i64 halves = 2 * job.steps, plane = job.strips * halves * THREADS;
    for (i64 item = blockIdx.x; item < job.strips * halves; item += gridDim.x) {
        i64 first_vector = item / halves * STRIP + threadIdx.x / 32 * 16 + group, first_term = item % halves * 32 + member;
        double values[16];
        with_type(job.format, [&](auto type) {
#pragma unroll
            for (int i = 0; i < 16; i++) {
                i64 vector = first_vector + i / 8 * 8, term = first_term + i % 8 * 4;
                i64 at = job.start + vector * job.vector_stride + term * job.term_stride;
                values[i] = widen(vector < job.count && term < job.len ? static_cast<const decltype(type) *>(job.array)[at] : type);
            }
        });
        Integer integers[16];
#pragma unroll
        for (int half = 0; half < 2; half++) {
            i64 vector = min(first_vector + half * 8, job.count - 1);
            int unit = job.vectors[vector].unit(job.bits), cut = 0;
#pragma unroll
            for (int i = 8 * half; i < 8 * half + 8; i++) {
                auto [significand, exponent] = decode(isfinite(values[i]) ? values[i] : 0);
                int down = min(max(unit - exponent, 0), 63), up = min(max(exponent - unit, 0), 32 * WORDS - 1);
                cut += significand >> down << down != significand;
                Integer size = Integer(significand >> down) << up;
                // The bias makes it positive.
                integers[i] = (Integer(1) << (32 * WORDS - 1)) + (has_sign(values[i]) != job.is_negated ? -size : size);
            }
            if (cut != 0) atomicAdd(&job.vectors[vector].cut, cut);
        }
#pragma unroll 1
        for (int m = 0; m < job.moduli_count; m++) {
            const Modulus modulus = job.moduli[m];
            u32 words[4] = {};
#pragma unroll
            for (int i = 0; i < 16; i++) {
                u32 sum = modulus.offset;
#pragma unroll
                for (int w = 0; w < WORDS; w++) sum = dot_bytes(u32(integers[i] >> 32 * w), modulus.weights[w], sum);
                // The sum is below 2^21, so the reciprocal gives the exact quotient.
                words[i / 4] += (sum - __umulhi(sum, modulus.reciprocal) * modulus.value) << i % 4 * 8;
            }
            uint4 as_columns = {words[0], words[1], words[2], words[3]}, as_rows = {words[0], words[2], words[1], words[3]};
            job.packed[m * plane + item * THREADS + threadIdx.x] = job.is_columns ? as_columns : as_rows;
        }
    }
}

KERNEL(pack_short, Packing, 3) { pack<2, u64>(job); }
KERNEL(pack_long, Packing, 2) { pack<4, u128>(job); }

struct Multiplication {
    const uint4 *rows, *columns;
    // A plane of bytes for each modulus. The terms are too few for a sum to overflow.
    uint4 *residues;
    // A block takes two strips of columns, so their number is even.
    i64 row_strips, column_strips, steps;
    // Whether the residues hold the product of earlier terms.
    i64 continues;
    u32 moduli[MOST_MODULI];
};

// Each 64 residues of a row lie in the order in which a warp holds them.
__device__ inline u32 place_of(u32 column) { return (column & ~62) | (column & 6) << 3 | (column & 56) >> 2; }

// Each warp has 64 × 64 entries. Copies run some steps ahead, and loads half a step ahead.
KERNEL(multiply_residues, Multiplication, 1) {
    constexpr int HALF = THREADS, STAGE = 3 * 2 * HALF;
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32, steps = job.steps;
    u32 pairs = job.column_strips / 2, row_strips = job.row_strips;
    u32 row_strip = blockIdx.x % row_strips, pair = blockIdx.x / row_strips % pairs, m = blockIdx.x / row_strips / pairs;
    i64 strip_len = 2 * HALF * job.steps;
    const uint4 *rows = job.rows + (m * row_strips + row_strip) * strip_len + threadIdx.x;
    const uint4 *columns = job.columns + (m * pairs + pair) * 2 * strip_len + threadIdx.x;
    uint4 *memory = launch_memory();

    auto copy = [&](int step) {
        uint4 *stage = memory + step % STAGES * STAGE + threadIdx.x;
#pragma unroll
        for (int i = 0; i < 6; i++) {
            const uint4 *strip = i < 2 ? rows : i < 4 ? columns : columns + strip_len;
            if (step < steps) start_copy(stage + i * HALF, strip + (2 * step + i % 2) * HALF);
        }
        end_copy_group();
    };
    uint4 a[2][4], b[2][4];
    auto load = [&](int step, int half) {
        const uint4 *stage = memory + step % STAGES * STAGE + half * HALF + lane;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            a[half][i] = stage[(warp % 2 * 4 + i) * 32];
            b[half][i] = stage[(1 + warp / 4) * 2 * HALF + (warp / 2 % 2 * 4 + i) * 32];
        }
    };
    int sums[4][8][4] = {};
    auto multiply = [&](int half) {
#pragma unroll
        for (int j = 0; j < 4; j++) {
#pragma unroll
            for (int i = 0; i < 4; i++) {
                multiply_bytes(sums[i][2 * j], a[half][i], b[half][j].x, b[half][j].y);
                multiply_bytes(sums[i][2 * j + 1], a[half][i], b[half][j].z, b[half][j].w);
            }
        }
    };

#pragma unroll
    for (int step = 0; step < STAGES - 1; step++) copy(step);
    await_copies<STAGES - 2>();
    __syncthreads();
    load(0, 0);
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        load(step, 1);
        copy(step + STAGES - 1);
        multiply(0);
        await_copies<STAGES - 2>();
        __syncthreads();
        load(min(step + 1, steps - 1), 0);
        multiply(1);
    }

    u32 modulus = job.moduli[m], reciprocal = ~0u / modulus;
#pragma unroll
    for (int i = 0; i < 8; i++) {
        i64 row = (m * row_strips + row_strip) * STRIP + warp % 2 * 64 + i * 8 + lane / 4;
        uint4 &out = job.residues[(row * pairs + pair) * 16 + warp / 2 * 4 + lane % 4];
        uint4 old = job.continues ? out : uint4{};
        u32 earlier[4] = {old.x, old.y, old.z, old.w}, words[4] = {};
#pragma unroll
        for (int j = 0; j < 16; j++) {
            u32 sum = sums[i / 2][j / 2][i % 2 * 2 + j % 2] + u8(earlier[j / 4] >> j % 4 * 8);
            // This quotient is at most one too small.
            u32 rest = sum - __umulhi(sum, reciprocal) * modulus;
            words[j / 4] += min(rest, rest - modulus) << j % 4 * 8;
        }
        out = {words[0], words[1], words[2], words[3]};
    }
}

// With M the product of the moduli, an entry is Σ residue·(M/modulus), less the multiple of M that
// is nearest to that. The inverse of M/modulus went into the residues of the rows. Every product and
// sum of digits is below 2^53, so doubles hold them.
struct Reconstruction {
    Terms terms;
    Results results;
    const Vector *rows, *columns;
    i64 row_count, column_count, row_stride, column_stride, row_bits, column_bits;
    const u8 *residues;
    i64 row_len, plane, moduli_count;
    double whole[MOST_DIGITS];
    struct {
        double reciprocal, digits[MOST_DIGITS];
    } cofactors[MOST_MODULI];
};

// The sign of an exact zero depends on whether every product has one sign. The sums of random
// numbers can only rule that out, so a match is a doubt.
__device__ inline u64 zero_entry(const Vector &row, const Vector &column, Encoding encoding) {
    bool is_down = encoding.rounding == DOWN;
    return row.signs == (is_down ? column.signs : column.places - column.signs) ? DOUBT : encoding.zero(is_down);
}

__device__ __noinline__ u64 decide_entry(Tight value, Encoding encoding, u64 zero) {
    return is_zero(value) ? zero : decide(value, encoding);
}

template <int DIGITS, int HEADS>
__device__ u64 entry(const Reconstruction &job, i64 row_index, u32 column_index, i64 result) {
    const Vector row = job.rows[row_index], column = job.columns[column_index];
    Encoding encoding = job.results.goal.encoding;
    if (row.flags | column.flags) return (row.flags | column.flags) & NAN_TERM ? encoding.nan() : DOUBT;

    const u8 *residues = job.residues + row_index * job.row_len + place_of(column_index);
    double digits[DIGITS] = {}, multiple = 0;
    // The cofactors past the last modulus are zeros.
    constexpr int COUNT = DIGITS == 3 ? 15 : DIGITS == 4 ? 20 : MOST_MODULI;
    u8 bytes[COUNT];
#pragma unroll
    for (int m = 0; m < COUNT; m++) bytes[m] = m < int(job.moduli_count) ? __ldg(residues + m * job.plane) : 0;
#pragma unroll
    for (int m = 0; m < COUNT; m++) {
        double residue = __hiloint2double(0x43300000, bytes[m]) - 0x1p52;
        multiple = fma(residue, job.cofactors[m].reciprocal, multiple);
#pragma unroll
        for (int d = 0; d < DIGITS; d++) digits[d] = fma(residue, job.cofactors[m].digits[d], digits[d]);
    }
    multiple = multiple + 0x1p52 - 0x1p52;

    // Within these limits no digit loses a bit to its scale. Any scale does for a vector of zeros.
    bool has_terms = row.top != 0 && column.top != 0;
    int unit = has_terms ? row.unit(job.row_bits) + column.unit(job.column_bits) : 0;
    if (unit < -1022 || unit > 960 - DIGIT_BITS * DIGITS) return DOUBT;
    Bounds<HEADS> total;
#pragma unroll
    for (int d = DIGITS - 1; d >= 0; d--) {
        total.enter(0, fma(-multiple, job.whole[d], digits[d]) * power_of_two(unit + DIGIT_BITS * d));
    }
    // An element that was cut lost less than its unit, and met one below the other vector's top.
    if (has_terms && (row.cut | column.cut)) {
        double error = __fma_ru(row.cut, power_of_two(unit + job.column_bits), column.cut * power_of_two(unit + job.row_bits));
        total.tail = total.tail.plus({-error, error});
    }
    if (HEADS == CAREFUL) total.add_product(job.terms.addend_of(result), job.terms.addend_factor);
    u64 quick = decide_quickly(total, encoding);
    return quick != DOUBT ? quick : decide_entry(total.tightened(), encoding, zero_entry(row, column, encoding));
}

template <int DIGITS>
__device__ void reconstruct(const Reconstruction &job) {
    u32 pieces = (job.column_count + THREADS - 1) / THREADS;
    for (u32 item = blockIdx.x; item < pieces * job.row_count; item += gridDim.x) {
        u32 row = item / pieces, column = item % pieces * THREADS + threadIdx.x;
        i64 at = job.terms.start.result + row * job.row_stride + column * job.column_stride;
        if (column >= job.column_count) continue;
        // An addend may cancel the product, as in a residual.
        job.results.put(at, job.terms.addend ? entry<DIGITS, CAREFUL>(job, row, column, at) : entry<DIGITS, 1>(job, row, column, at));
    }
}

KERNEL(reconstruct_3, Reconstruction, 4) { reconstruct<3>(job); }
KERNEL(reconstruct_4, Reconstruction, 4) { reconstruct<4>(job); }
KERNEL(reconstruct_6, Reconstruction, 3) { reconstruct<6>(job); }
