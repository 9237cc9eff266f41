#!/usr/bin/env python3
"""Writes the PTX of each module, or with --check, fails unless it is current.

It needs the package nvidia-cuda-nvrtc-cu12, and no GPU. The PTX is kept in the repository so that
building needs no CUDA, and running only the driver.
"""

import ctypes
import sys
from importlib.metadata import distribution
from pathlib import Path

#: The least compute capability of each module.
MODULES = {"states": 60, "propagator": 60, "axes": 60, "running": 60, "groups": 60, "matrix": 80}
HERE = Path(__file__).parent

folder = Path(str(distribution("nvidia-cuda-nvrtc-cu12").locate_file("nvidia/cuda_nvrtc/lib")))
ctypes.CDLL(str(next(folder.glob("libnvrtc-builtins.so*"))))
nvrtc = ctypes.CDLL(str(folder / "libnvrtc.so.12"))


def output(program: ctypes.c_void_p, name: str) -> str:
    size = ctypes.c_size_t()
    getattr(nvrtc, f"nvrtcGet{name}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{name}")(program, text)
    return text.value.decode()


def compiled(module: str) -> str:
    options = [
        b"--std=c++17",
        b"--device-int128",
        b"--device-as-default-execution-space",
        # Contracting a product and a sum would break TwoSum.
        b"--fmad=false",
        f"--gpu-architecture=compute_{MODULES[module]}".encode(),
        f"--include-path={HERE}".encode(),
    ]
    program, source = ctypes.c_void_p(), HERE / f"{module}.cu"
    name = source.name.encode()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.read_bytes(), name, 0, None, None)
    array = (ctypes.c_char_p * len(options))(*options)
    failed = nvrtc.nvrtcCompileProgram(program, len(options), array)
    if (log := output(program, "ProgramLog")) or failed:
        sys.exit(log or f"{source.name} did not compile")
    # A function that is declared and never defined would otherwise fail only on a GPU.
    if ".extern .func" in (text := output(program, "PTX")):
        sys.exit(f"{source.name} calls a function that nothing defines")
    return text


for module in MODULES:
    path, text = HERE / "ptx" / f"{module}.ptx", compiled(module)
    if not path.exists() or path.read_text() != text:
        if "--check" in sys.argv:
            sys.exit(f"{path} is out of date; run {sys.argv[0]}")
        path.write_text(text)
