// As much of a CUDA driver as one sum of zeros needs. It counts what is freed in the wrong context,
// and refuses work from a thread that has none.

#include <stdint.h>
#include <string.h>

// The context of GPU n is n + 1, and 0 is none.
static _Thread_local intptr_t current;
int freed, misplaced;

#define IN_A_CONTEXT (current ? 0 : 201)
#define IGNORED(name) int name(void) { return IN_A_CONTEXT; }
#define GIVES(name, type, value) int name(type *out) { *out = value; return IN_A_CONTEXT; }
#define ALWAYS_GIVES(name, type, value) int name(type *out) { *out = value; return 0; }

IGNORED(cuLaunchKernel)
IGNORED(cuMemsetD8Async)
IGNORED(cuMemcpyHtoDAsync_v2)
IGNORED(cuStreamSynchronize)
IGNORED(cuEventDestroy_v2)
ALWAYS_GIVES(cuDeviceGetCount, int, 2)
ALWAYS_GIVES(cuDeviceGetName, char, 0)
ALWAYS_GIVES(cuDeviceGetAttribute, int, 1)
ALWAYS_GIVES(cuCtxGetCurrent, intptr_t, current)
GIVES(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int, 1)
GIVES(cuPointerGetAttribute, int, 0)
GIVES(cuEventCreate, intptr_t, 1)
GIVES(cuModuleLoadData, intptr_t, 1)
GIVES(cuModuleGetFunction, intptr_t, 1)
GIVES(cuMemAllocAsync, intptr_t, current << 8)

int cuInit(void) { return 0; }

int cuDeviceGet(int *device, int number) {
    *device = number;
    return 0;
}

int cuDevicePrimaryCtxRetain(intptr_t *context, int device) {
    *context = device + 1;
    return 0;
}

int cuCtxSetCurrent(intptr_t context) {
    current = context;
    return 0;
}

int cuMemFreeAsync(intptr_t address) {
    freed++;
    misplaced += address >> 8 != current;
    return 0;
}

// The reply of a kernel whose terms were all +0: one flag, and no digits.
int cuMemcpyDtoHAsync_v2(int64_t *reply, intptr_t address, size_t size) {
    memset(reply, 0, size);
    reply[0] = 1 << 4;
    return IN_A_CONTEXT;
}
