import os
import subprocess
import sys

import exacta
import pytest
from data import UNARY, problems, scattered
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same, expected


@given(problems(), st.sampled_from([*UNARY, "dot"]))
def test_the_software_device_agrees_with_fractions(problem, op):
    x, y, axis = problem
    operands = [x, y] if op == "dot" else [x]
    found = getattr(exacta, op)(*operands, axis=axis, on="model")
    assert_same(found, expected(op, *operands, axis=axis))


def test_more_results_than_the_device_has_contexts():
    x = scattered((40, 150))
    assert_same(exacta.var(x, 0, on="model"), expected("var", x, axis=0))


@pytest.mark.parametrize(
    "place",
    ["gpu", "eth:", "eth:/xdp", "eth:none/raw", "eth:none@12", "eth:none@ff:ff:ff:ff:ff:ff"],
)
def test_a_misspelt_place_is_refused(place):
    with pytest.raises(ValueError, match="MAC"):
        exacta.sum([1.0], on=place)


def test_a_missing_interface_is_named():
    with pytest.raises(exacta.DeviceError, match="exacta-none"):
        exacta.sum([1.0], on="eth:exacta-none")


def test_no_gpu_is_an_exception():
    program = [sys.executable, "-c", "import exacta; exacta.sum([1.0], on='cuda')"]
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(program, env=hidden, capture_output=True, text=True, check=False)
    assert "exacta.DeviceError: there is no " in done.stderr
