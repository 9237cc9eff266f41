"""As much of CuPy as the tests use. The emulated GPU shares NumPy's memory."""

from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np

cuda = SimpleNamespace(
    Device=nullcontext,
    get_current_stream=lambda gpu: SimpleNamespace(ptr=0),
    is_available=lambda: True,
)
is_emulated = True


class ndarray(np.ndarray):
    @property
    def data(self):
        return SimpleNamespace(ptr=self.ctypes.data, device_id=0)


def asarray(a):
    return np.array(a).view(ndarray)


def asnumpy(a):
    return np.array(a)


def empty(shape, dtype):
    return np.empty(shape, dtype).view(ndarray)


def bincount(x, minlength):
    return asarray(np.bincount(x, minlength=minlength or 0))
