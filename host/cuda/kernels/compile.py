#!/usr/bin/env python3
"""Prints kernels.ptx. It needs the package nvidia-cuda-nvrtc-cu12, and no GPU.

The PTX is kept in the repository so that building needs no CUDA, and running only the driver.
"""

import ctypes
import sys
from importlib.metadata import distribution
from pathlib import Path

SOURCES = ["reduce.cu", "propagator.cu"]
# Contracting a product and a sum would break TwoSum.
OPTIONS = [b"--std=c++17", b"--gpu-architecture=compute_60", b"--fmad=false"]

folder = Path(str(distribution("nvidia-cuda-nvrtc-cu12").locate_file("nvidia/cuda_nvrtc/lib")))
ctypes.CDLL(str(next(folder.glob("libnvrtc-builtins.so*"))))
nvrtc = ctypes.CDLL(str(folder / "libnvrtc.so.12"))
program = ctypes.c_void_p()


def output(name: str) -> str:
    size = ctypes.c_size_t()
    getattr(nvrtc, f"nvrtcGet{name}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{name}")(program, text)
    return text.value.decode()


here = Path(__file__).parent
source = "".join(f'#line 1 "{name}"\n{(here / name).read_text()}' for name in SOURCES)
nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernels.cu", 0, None, None)
failed = nvrtc.nvrtcCompileProgram(program, len(OPTIONS), (ctypes.c_char_p * 3)(*OPTIONS))
if log := output("ProgramLog"):
    sys.exit(log)
print(output("PTX"), end="")
sys.exit(failed)
