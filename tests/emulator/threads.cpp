#include "threads.hpp"

#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstdio>
#include <cstring>
#include <span>
#include <vector>

using boost::context::fiber;

namespace {

struct Thread {
    // Whichever of the thread and the scheduler is not running.
    fiber other;
    bool awaits_block;
    unsigned exchanges;
};

std::vector<Thread> block;
bool votes, outcome;
// A lane may be one exchange ahead of the others. One warp runs at a time.
alignas(16) Offer offers[2][32];

void take_turns(Thread &thread) { thread.other = std::move(thread.other).resume(); }

// Runs a warp up to the block's next barrier, and says whether any of it is left.
bool run_warp(unsigned first, std::span<fiber> fibers) {
    for (;;) {
        int waiting[2] = {};
        // A kernel that relies on the order of its lanes fails in every other block.
        for (unsigned lane = 0; lane < 32; lane++) {
            threadIdx.x = first + (blockIdx.x % 2 ? 31 - lane : lane);
            fiber &own = fibers[threadIdx.x];
            if (own) own = std::move(own).resume();
            if (own) waiting[block[threadIdx.x].awaits_block]++;
        }
        if (waiting[false] == 0) return waiting[true] != 0;
        if (waiting[false] != 32) {
            std::fputs("only part of a warp came to its barrier\n", stderr);
            std::abort();
        }
    }
}

}  // namespace

void run_grid(unsigned blocks, unsigned threads, const std::function<void()> &kernel) {
    static boost::context::pooled_fixedsize_stack stacks(1 << 16);
    std::vector<fiber> fibers(threads);
    block.resize(threads);
    for (gridDim.x = blocks, blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
        for (fiber &own : fibers) {
            own = fiber(std::allocator_arg, stacks, [&](fiber &&scheduler) {
                block[threadIdx.x] = {std::move(scheduler)};
                kernel();
                return std::move(block[threadIdx.x].other);
            });
        }
        for (bool is_alive = true; std::exchange(is_alive, false);) {
            for (unsigned first = 0; first < threads; first += 32) is_alive |= run_warp(first, fibers);
            outcome = std::exchange(votes, false);
        }
    }
}

void meet_warp() {
    block[threadIdx.x].awaits_block = false;
    take_turns(block[threadIdx.x]);
}

bool meet_block(bool vote) {
    votes |= vote;
    block[threadIdx.x].awaits_block = true;
    take_turns(block[threadIdx.x]);
    return outcome;
}

const Offer *exchange(const void *own, size_t size) {
    Offer *all = offers[block[threadIdx.x].exchanges++ % 2];
    std::memcpy(all[threadIdx.x % 32], own, size);
    meet_warp();
    return all;
}
