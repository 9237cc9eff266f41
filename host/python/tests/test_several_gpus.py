"""The choice among GPUs, against stand-ins for the driver, CuPy and PyTorch."""

import os
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import exacta
import numpy as np
import pytest
from exacta import _native


@pytest.fixture(params=["cupy", "torch"])
def library(request, monkeypatch):
    """Each GPU has its own current stream, and CuPy allocates on the current GPU."""
    library = SimpleNamespace(current=0, complex64="complex64", float64="float64", strided=None)

    @contextmanager
    def device(gpu):
        before, library.current = library.current, gpu
        yield
        library.current = before

    class Array:
        shape, strides, is_cuda, requires_grad, layout = (5,), (8,), True, False, None

        def __init__(self, gpu, dtype="float64"):
            self.gpu, self.dtype = gpu, np.dtype(dtype)
            self.data = SimpleNamespace(ptr=256, device_id=gpu)
            self.data_ptr, self.get_device = lambda: 256, lambda: gpu
            self.stride, self.is_neg = lambda: (1,), lambda: False
            self.new_empty = lambda shape, dtype=dtype: Array(gpu, dtype)

        def __dlpack__(self, stream):
            if library.current != self.gpu:
                raise BufferError("the array is not on the current GPU")

    library.ndarray = library.Tensor = Array
    library.empty = lambda shape, dtype: Array(library.current, dtype)
    library.cuda = SimpleNamespace(
        device=device, Device=device, get_current_stream=lambda gpu: SimpleNamespace(ptr=100 + gpu)
    )
    library._C = SimpleNamespace(_cuda_getCurrentRawStream=lambda gpu: 100 + gpu)
    monkeypatch.setitem(sys.modules, request.param, library)
    yield library
    exacta._gpu._torch_type.cache_clear()


def test_an_array_is_reduced_on_its_own_gpu_and_stream(library, monkeypatch):
    calls = []
    monkeypatch.setattr(_native, "gpu_running", lambda *arguments: calls.append(arguments))
    assert exacta.cumsum(library.Tensor(gpu=3)).gpu == 3
    [(_, terms, _, _, (stream, waits, _, out))] = calls
    assert (terms.gpu, out.gpu, stream, waits, library.current) == (3, 3, 103, False, 0)
    with pytest.raises(ValueError, match="one GPU"):
        exacta.dot(library.Tensor(gpu=3), library.Tensor(gpu=2))


def test_the_propagators_result_is_on_the_gpu_of_its_arguments(library, monkeypatch):
    calls = []
    monkeypatch.setattr(_native, "exp_on_gpu", lambda *arrays: calls.append(arrays))
    monkeypatch.setattr(exacta.propagator, "_GPU_PIECE", 3)
    assert exacta.propagator.exp(library.Tensor(gpu=3), library.Tensor(gpu=3)).gpu == 3
    found = [{(a.gpu, a.address, a.shape) for a in arrays} for arrays in calls]
    assert found == [{(3, 256, (3,))}, {(3, 280, (2,))}]
    assert library.current == 0


ON_THE_EMULATOR = """
import ctypes, os, exacta
driver, context = ctypes.CDLL("libcuda.so"), ctypes.c_ssize_t()
for callers in (2, 0):
    driver.cuCtxSetCurrent(ctypes.c_ssize_t(callers))
    total = exacta.sum([0.0], on="cuda")
    driver.cuCtxGetCurrent(ctypes.byref(context))
    print(total, context.value)
print(*(ctypes.c_int.in_dll(driver, name).value for name in ("freed", "misplaced")), flush=True)
if os.fork() == 0:
    exacta.sum([0.0], on="cuda")
"""


@pytest.mark.skipif("EXACTA_EMULATOR" not in os.environ, reason="tests/run builds the emulator")
def test_the_thread_keeps_its_context_and_a_forked_child_is_refused():
    environment = os.environ | {"LD_LIBRARY_PATH": os.environ["EXACTA_EMULATOR"]}
    program = [sys.executable, "-c", ON_THE_EMULATOR]
    done = subprocess.run(program, env=environment, capture_output=True, text=True, check=False)
    assert done.stdout.splitlines() == ["0.0 2", "0.0 0", "2 0"], done.stderr
    assert "DeviceError: a GPU cannot be used after a fork" in done.stderr
