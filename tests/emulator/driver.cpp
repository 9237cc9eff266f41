// As much of a CUDA driver as Exacta uses, for two small GPUs that run the kernels' source on the CPU.
// Work ends before its call returns, so this cannot show a fault in the order of streams.

#include <cstdlib>
#include <cstring>
#include <mutex>

#include "threads.hpp"

namespace {

enum { SUCCESS = 0, OUT_OF_MEMORY = 2, INVALID_CONTEXT = 201, NOT_FOUND = 500 };

// So little that modest arrays are taken in several pieces.
constexpr size_t MEMORY = 128 << 20;

struct Allocation {
    size_t size;
    intptr_t context;
};

// The context of GPU n is n + 1, and 0 is none.
thread_local intptr_t current;
std::mutex busy;
std::map<char *, Allocation> allocations;
size_t used;

int in_a_context() { return current ? SUCCESS : INVALID_CONTEXT; }

}  // namespace

#define IGNORED(name) int name() { return in_a_context(); }
#define GIVES(name, type, value) int name(type *out) { return *out = value, in_a_context(); }
#define TELLS(name, type, value) int name(intptr_t, type *out) { return *out = value, in_a_context(); }

extern "C" {

// How often memory was freed, and how often in a context that was not its own.
int freed, misplaced;

IGNORED(cuEventDestroy_v2)
IGNORED(cuEventQuery)
IGNORED(cuEventRecord)
IGNORED(cuEventSynchronize)
IGNORED(cuFuncSetAttribute)
IGNORED(cuMemPoolDestroy)
IGNORED(cuMemPoolSetAttribute)
IGNORED(cuModuleUnload)
IGNORED(cuStreamSynchronize)
IGNORED(cuStreamWaitEvent)
GIVES(cuEventCreate, intptr_t, 1)
GIVES(cuMemPoolCreate, intptr_t, 1)
GIVES(cuModuleLoadData, intptr_t, 1)
GIVES(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int, 3)
TELLS(cuStreamGetId, uint64_t, 1)
TELLS(cuStreamIsCapturing, int, 0)

int cuInit() { return SUCCESS; }
int cuDeviceGetCount(int *count) { return *count = 2, SUCCESS; }
int cuDeviceGet(int *device, int number) { return *device = number, SUCCESS; }
int cuDeviceGetName(char *name) { return std::strcpy(name, "emulator"), SUCCESS; }
int cuDeviceTotalMem_v2(size_t *bytes) { return *bytes = MEMORY, SUCCESS; }
int cuDevicePrimaryCtxRetain(intptr_t *context, int device) { return *context = device + 1, SUCCESS; }
int cuDevicePrimaryCtxRelease_v2() { return SUCCESS; }
int cuCtxGetCurrent(intptr_t *context) { return *context = current, SUCCESS; }
int cuCtxSetCurrent(intptr_t context) { return current = context, SUCCESS; }
int cuGetErrorString(int, const char **text) { return *text = "the emulator refused", SUCCESS; }
int cuMemGetInfo_v2(size_t *free, size_t *all) { return *free = MEMORY - used, *all = MEMORY, in_a_context(); }

int cuDeviceGetAttribute(int *value, int attribute) {
    constexpr int COMPUTE_CAPABILITY_MAJOR = 75;
    return *value = attribute == COMPUTE_CAPABILITY_MAJOR ? 8 : 1, SUCCESS;
}

// The first GPU takes the host's memory for its own, so that NumPy can stand in for CuPy.
int cuPointerGetAttribute(int *gpu, int, char *address) {
    std::lock_guard lock(busy);
    auto after = allocations.upper_bound(address);
    *gpu = 0;
    if (after != allocations.begin()) {
        auto [start, allocation] = *--after;
        if (address < start + allocation.size) *gpu = allocation.context - 1;
    }
    return in_a_context();
}

int cuMemAlloc_v2(char **address, size_t size) {
    std::lock_guard lock(busy);
    if (size > MEMORY - used) return OUT_OF_MEMORY;
    // No kernel may count on new memory being zero.
    *address = static_cast<char *>(std::memset(std::malloc(size), 0xA5, size));
    allocations[*address] = {size, current};
    used += size;
    return in_a_context();
}

int cuMemFree_v2(char *address) {
    std::lock_guard lock(busy);
    auto [size, context] = allocations.extract(address).mapped();
    used -= size, freed++, misplaced += context != current;
    return std::free(address), SUCCESS;
}

int cuMemAllocAsync(char **address, size_t size) { return cuMemAlloc_v2(address, size); }
int cuMemAllocFromPoolAsync(char **address, size_t size) { return cuMemAlloc_v2(address, size); }
int cuMemHostAlloc(char **address, size_t size) { return cuMemAlloc_v2(address, size); }
int cuMemFreeAsync(char *address) { return cuMemFree_v2(address); }
int cuMemFreeHost(char *address) { return cuMemFree_v2(address); }

int cuMemsetD8Async(void *to, uint8_t byte, size_t size) { return std::memset(to, byte, size), in_a_context(); }

#define COPIES(name) int name(void *to, void *from, size_t size) { return std::memcpy(to, from, size), in_a_context(); }
COPIES(cuMemcpyDtoH_v2)
COPIES(cuMemcpyDtoHAsync_v2)
COPIES(cuMemcpyHtoD_v2)
COPIES(cuMemcpyHtoDAsync_v2)

int cuModuleGetFunction(Entry **entry, intptr_t, const char *name) {
    return kernels.contains(name) ? (*entry = &kernels[name], in_a_context()) : NOT_FOUND;
}

int cuLaunchKernel(Entry *entry, int blocks, int, int, int threads, int, int, int, void *, void **arguments) {
    std::lock_guard lock(busy);
    run_grid(blocks, threads, [&] { (*entry)(arguments); });
    return in_a_context();
}
}
