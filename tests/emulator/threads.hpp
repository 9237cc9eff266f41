// A grid of threads on one thread of the CPU. Each runs until it must wait for others.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>

struct Index {
    unsigned x;
};

inline Index threadIdx, blockIdx, gridDim;

void run_grid(unsigned blocks, unsigned threads, const std::function<void()> &kernel);

void meet_warp();
// Whether any thread of the block voted yes.
bool meet_block(bool vote);

using Offer = uint8_t[32];

// What each lane of the warp offers, once all have.
const Offer *exchange(const void *own, size_t size);

// Takes pointers to the arguments, as a launch does.
using Entry = std::function<void(void **)>;

inline std::map<std::string, Entry> kernels;

template <class... Arguments>
bool enrol(const char *name, void (*kernel)(Arguments...)) {
    kernels[name] = [kernel](void **pointers) {
        [&]<size_t... AT>(std::index_sequence<AT...>) {
            kernel(*static_cast<Arguments *>(pointers[AT])...);
        }(std::index_sequence_for<Arguments...>());
    };
    return true;
}
