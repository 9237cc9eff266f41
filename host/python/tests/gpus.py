"""CuPy and PyTorch behind one interface. Importing this skips a module unless there is a GPU."""

import ml_dtypes
import numpy as np
import pytest
from oracle import assert_same

cupy = pytest.importorskip("cupy", reason="the GPU's tests need CuPy, PyTorch and a GPU")
is_emulated = hasattr(cupy, "is_emulated")
torch = None if is_emulated else pytest.importorskip("torch")
if not cupy.cuda.is_available():
    pytest.skip("there is no GPU", allow_module_level=True)

FORMATS = [np.float16, np.float32, np.float64]


class CuPy:
    steps = (1, 1, -1, 2, -3)
    array = cupy.ndarray
    download = staticmethod(cupy.asnumpy)

    def upload(self, a):
        # CuPy drops the sign of a zero that has no axes.
        return cupy.asarray(a.reshape(-1)).reshape(a.shape)

    def permute(self, a, order):
        return a.transpose(order)

    def new_stream(self):
        return cupy.cuda.Stream(non_blocking=True)

    def csr(self, matrix):
        sparse = pytest.importorskip("cupyx.scipy.sparse", reason="the emulator has no cupyx")
        return sparse.csr_matrix(matrix)

    def scatter(self, a):
        """The same values on the GPU, in any order of axes, backwards, and with gaps."""
        random = np.random.default_rng(list(a.tobytes()[:16]))
        order, steps = random.permutation(a.ndim), random.choice(self.steps, a.ndim).tolist()
        room = np.full(
            [a.shape[at] * abs(by) for at, by in zip(order, steps, strict=True)], 99, a.dtype
        )
        part = (*[slice(None, None, by) for by in steps], ...)
        room[part] = a.transpose(order)
        return self.permute(self.upload(room)[part], np.argsort(order).tolist())

    def assert_holds(self, found, wanted):
        assert type(found) is self.array
        assert_same(self.download(found), wanted)


class PyTorch(CuPy):
    steps = (1, 1, 2, 3)
    array = torch and torch.Tensor

    def upload(self, a):
        if a.dtype == ml_dtypes.bfloat16:
            return self.upload(a.view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(a).cuda()

    def download(self, a):
        assert a.is_cuda
        if a.dtype == torch.bfloat16:
            return self.download(a.view(torch.int16)).view(ml_dtypes.bfloat16)
        return a.cpu().numpy()

    def permute(self, a, order):
        return a.permute(order)

    def new_stream(self):
        return torch.cuda.stream(torch.cuda.Stream())

    def csr(self, matrix):
        arrays = map(self.upload, (matrix.indptr, matrix.indices, matrix.data))
        return torch.sparse_csr_tensor(*arrays, matrix.shape, check_invariants=False)


LIBRARIES = [CuPy()] if is_emulated else [CuPy(), PyTorch()]
each_library = pytest.mark.parametrize("gpu", LIBRARIES, ids=lambda it: type(it).__name__)
needs_hardware = pytest.mark.skipif(is_emulated, reason="it needs a real GPU")
