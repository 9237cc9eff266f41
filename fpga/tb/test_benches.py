"""Builds each cocotb bench with Verilator, and runs it. COCOTB_RANDOM_SEED picks another seed."""

import os
from pathlib import Path

import pytest
from cocotb_tools.runner import get_runner

FPGA = Path(__file__).parents[1]
SEED = int(os.environ.get("COCOTB_RANDOM_SEED", "1"))


def sources(directory):
    return [directory / name for name in (directory / "sources.f").read_text().split()]


SOURCES = [*sources(FPGA / "rtl"), *sources(FPGA / "boards/arty_a7"), FPGA / "tb/primitives.sv"]


@pytest.mark.parametrize(
    ("top", "parameters"),
    [("mac", {}), ("arty_a7", {"Lanes": 4, "PhyResetUs": 20, "PhyWakeUs": 2, "BlinkBits": 11})],
)
def test_bench(top, parameters):
    runner = get_runner("verilator")
    runner.build(
        sources=SOURCES,
        hdl_toplevel=top,
        parameters=parameters,
        build_args=["--x-initial", "unique"],
        build_dir=FPGA.parent / "target/fpga/tb" / top,
        timescale=("1ns", "1ps"),
    )
    runner.test(
        test_module=f"{top}_bench",
        hdl_toplevel=top,
        seed=SEED,
        # Registers and memories start with random bits.
        plusargs=["+verilator+rand+reset+2", f"+verilator+seed+{SEED}"],
    )
