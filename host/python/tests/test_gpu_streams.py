"""What only a real GPU can show: the order of streams, and the libraries' own rules."""

from concurrent.futures import ThreadPoolExecutor

import exacta
import numpy as np
import pytest
from data import scattered
from gpus import cupy, each_library, needs_hardware, torch
from oracle import assert_same

pytestmark = needs_hardware

SIDE, STEPS = 4096, 200
#: Each gives the sum of a row, in its last element.
WORK = {
    "sum": lambda a, keys, out: exacta.sum(a, 1),
    "out": lambda a, keys, out: exacta.sum(a, 1, out=out) + 0,
    "state": lambda a, keys, out: np.array([exacta.Accumulator().add(a[-1]).sum()]),
    "cumsum": lambda a, keys, out: exacta.cumsum(a, 1)[-1] + 0,
    "bincount": lambda a, keys, out: exacta.bincount(keys, a[-1], 1) + 0,
    "matvec": lambda a, keys, out: exacta.matmul(a, a[0] / STEPS) + 0,
    "matmul": lambda a, keys, out: exacta.matmul(a, a / STEPS)[-1] + 0,
}


@each_library
@pytest.mark.parametrize("work", WORK.values(), ids=WORK)
def test_work_is_ordered_on_the_callers_stream(gpu, work):
    a, out = gpu.upload(np.zeros((SIDE, SIDE))), gpu.upload(np.zeros(SIDE))
    keys = gpu.upload(np.zeros(SIDE, int))
    # Loading a kernel would give the stream time to catch up.
    assert float(work(a, keys, out)[-1]) == 0
    with gpu.new_stream():
        for _ in range(STEPS):
            a += 1
        results = work(a, keys, out)
        a += 1
        assert float(results[-1]) == STEPS * SIDE


def test_arrays_of_two_libraries_are_both_awaited():
    a, b = cupy.zeros(1 << 26), torch.zeros(1 << 26, dtype=torch.float64, device="cuda")
    assert exacta.dot(a, b) == 0
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        a += 1
        for _ in range(STEPS):
            b += 1
        assert exacta.vdot(a, b).item() == STEPS * len(a)


@each_library
def test_threads_with_their_own_streams_share_nothing(gpu):
    def sums(seed):
        x = scattered((3, 200_000), seed=seed)
        with gpu.new_stream():
            a = gpu.upload(x)
            for found in [exacta.nansum(a, 1) for _ in range(50)]:
                gpu.assert_holds(found, exacta.sum(x, 1))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(sums, range(8)))


def test_any_library_with_dlpack_is_read():
    class Other:
        def __getattr__(self, name):
            return getattr(a, name)

    a = cupy.arange(12.0).reshape(3, 4).T
    assert_same(exacta.sum(Other(), 0), [6.0, 22.0, 38.0])
    with pytest.raises(TypeError, match="wrap the array"):
        exacta.cumsum(Other(), 0)


@pytest.mark.filterwarnings("ignore:Sparse", "ignore:The CUDA Graph is empty")
def test_pytorchs_special_tensors_are_refused():
    a = torch.ones(4, device="cuda")
    with pytest.raises(ValueError, match="negation"):
        exacta.sum(torch.tensor([1j], device="cuda").conj().imag)
    with pytest.raises(BufferError, match="detach"):
        exacta.sum(a.clone().requires_grad_())
    with pytest.raises(TypeError, match="CSR"):
        exacta.matmul(a.diag().to_sparse(), a)
    for offsets, column in [([0, 1], 4), ([0, 1], -1), ([0, 2], 0), ([1, 0], 0)]:
        matrix = torch.sparse_csr_tensor(offsets, [column], [1.0], (1, 4), check_invariants=False)
        with pytest.raises(ValueError, match="sparse matrix must"):
            exacta.matmul(matrix.cuda(), a)
    with pytest.raises(ValueError, match="graph"), torch.cuda.graph(torch.cuda.CUDAGraph()):
        exacta.cumsum(a)


def test_a_full_memory_is_a_clear_error():
    a = cupy.ones((4096, 4096))
    assert exacta.sum(a) == a.size
    filler = cupy.cuda.memory.Memory(cupy.cuda.Device().mem_info[0] - (256 << 20))
    with pytest.raises(exacta.DeviceError, match="out of memory"):
        exacta.cumsum(np.ones(1 << 28), on="cuda")
    del filler
    assert exacta.matmul(a, a)[0, 0] == 4096
