// The instructions that CUDA C++ has no name for. The tests' emulator has its own file of this name.
#pragma once

__device__ inline float half_to_float(unsigned short bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

__device__ inline void prefetch(const void *address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

// The rest need compute capability 8.0.
#if __CUDA_ARCH__ >= 800

// The shared memory whose size the launch gives.
__device__ inline uint4 *launch_memory() {
    extern __shared__ uint4 memory[];
    return memory;
}

__device__ inline void start_copy(uint4 *shared, const uint4 *global) {
    unsigned to = __cvta_generic_to_shared(shared);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(global) : "memory");
}

__device__ inline void end_copy_group() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for all of this thread's groups of copies but the latest few.
template <int LATEST>
__device__ void await_copies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(LATEST) : "memory");
}

// Adds the dot product of four unsigned bytes with four.
__device__ inline unsigned dot_bytes(unsigned a, unsigned b, unsigned sum) {
    asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}

// A warp adds the product of 16 × 32 and 32 × 8 unsigned bytes.
__device__ inline void multiply_bytes(int (&c)[4], uint4 a, unsigned b0, unsigned b1) {
    asm volatile(
        "mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

#endif
