"""The choice among GPUs, against stand-ins for the driver, CuPy and PyTorch."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import exacta
import numpy as np
import pytest
from exacta import _native


@pytest.fixture(params=["cupy", "torch"])
def library(request, monkeypatch):
    """Both export on the current GPU's stream, and CuPy allocates on the current GPU."""
    library = SimpleNamespace(current=0, complex64=np.complex64)

    @contextmanager
    def device(gpu):
        before, library.current = library.current, gpu
        yield
        library.current = before

    class Array:
        def __init__(self, gpu, dtype=np.float64):
            self.gpu = gpu
            self.__cuda_array_interface__ = {
                "typestr": np.dtype(dtype).str,
                "shape": (5,),
                "data": (256, False),
            }

        @property
        def device(self):
            return device(self.gpu) if request.param == "cupy" else self.gpu

        def __dlpack_device__(self):
            return 2, self.gpu

        def __dlpack__(self, stream):
            if library.current != self.gpu:
                raise BufferError("the array is not on the current GPU")

    library.ndarray = library.Tensor = Array
    library.cuda = SimpleNamespace(device=device)
    library.empty_like = lambda a, dtype: Array(
        library.current if request.param == "cupy" else a.gpu, dtype
    )
    monkeypatch.setitem(sys.modules, request.param, library)
    return library


def test_an_array_is_reduced_on_its_own_gpu(library, monkeypatch):
    def reduce(job, work, out):
        out[...] = work[0][0].gpu

    monkeypatch.setattr(_native, "reduce", reduce)
    assert exacta.sum(library.Tensor(gpu=3)) == 3
    assert library.current == 0


def test_the_propagators_result_is_on_the_gpu_of_its_arguments(library, monkeypatch):
    calls = []
    monkeypatch.setattr(_native, "exp_on_gpu", lambda *arrays: calls.append(arrays))
    monkeypatch.setattr(exacta.propagator, "_GPU_PIECE", 3)
    assert exacta.propagator.exp(library.Tensor(gpu=3), library.Tensor(gpu=3)).gpu == 3
    found = [{(a.gpu, a.address, a.shape) for a in arrays} for arrays in calls]
    assert found == [{(3, 256, (3,))}, {(3, 280, (2,))}]
    assert library.current == 0


ON_THE_FAKE_DRIVER = """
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


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is built for Linux")
def test_the_thread_keeps_its_context_and_a_forked_child_is_refused(tmp_path):
    source = Path(__file__).with_name("fake_driver.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", tmp_path / "libcuda.so", source], check=True)
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    program = [sys.executable, "-c", ON_THE_FAKE_DRIVER]
    done = subprocess.run(program, env=environment, capture_output=True, text=True, check=False)
    assert done.stdout.splitlines() == ["0.0 2", "0.0 0", "2 0"], done.stderr
    assert "DeviceError: a GPU cannot be used after a fork" in done.stderr
