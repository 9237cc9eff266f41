"""Runs build.tcl and the constraints in plain Tcl, where Vivado's commands only print themselves.

This checks the script's own logic and names. It says nothing of what Vivado would make of them.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

FPGA = Path(__file__).parents[1]

STAND_INS = """
proc unknown args { puts [join $args] }
proc read_verilog {flag files} { close [open [lindex $files 0]] }
proc read_xdc files { source [lindex $files 0] }
proc get_timing_paths {check args} { return $check }
proc get_property {name check} { return $::worst($check) }
"""


@pytest.fixture
def build(tmp_path):
    # A copy, since the script removes an earlier bitstream.
    copy = shutil.copytree(FPGA, tmp_path / "a clone/fpga")

    def run(*args, setup=1.5, hold=0.05):
        script = tmp_path / "vivado.tcl"
        script.write_text(
            f"{STAND_INS}\narray set worst {{-setup {{{setup}}} -hold {{{hold}}}}}\n"
            f"source {{{copy}/boards/arty_a7/build.tcl}}"
        )
        return subprocess.run(["tclsh", script, *args], capture_output=True, text=True, check=False)

    return run


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["100T"], "-part xc7a100tcsg324-1 -generic Lanes=16\n"),
        (["35t"], "-part xc7a35ticsg324-1L -generic Lanes=4\n"),
        (["100T", "02:00:00:00:00:AB"], "-generic MacAddress=48'h0200000000AB\n"),
    ],
)
def test_builds(build, args, expected):
    result = build(*args)
    assert result.returncode == 0, result.stderr
    assert expected in result.stdout
    assert "write_bitstream" in result.stdout


@pytest.mark.parametrize("slack", [{"setup": -0.001}, {"hold": -0.001}, {"setup": ""}])
def test_writes_no_bitstream_without_slack(build, slack):
    result = build("100T", **slack)
    assert result.returncode == 1
    assert result.stderr.startswith(f"ERROR: the worst {next(iter(slack))} slack")
    assert "write_bitstream" not in result.stdout


@pytest.mark.parametrize("args", [[], ["200T"], ["35T", "01:00:5e:00:00:01"], ["35T", "02-00"]])
def test_refuses_bad_arguments(build, args):
    result = build(*args)
    assert result.returncode == 1
    assert "-tclargs" in result.stderr


def test_every_port_has_a_pin_of_its_own(build):
    top = (FPGA / "boards/arty_a7/arty_a7.sv").read_text()
    ports = set()
    for high, name in re.findall(r"(?:input|output) +\w+ +(?:\[(\d+):0\] )?(\w+)", top):
        ports |= {f"{name}[{i}]" for i in range(int(high) + 1)} if high else {name}

    output = build("100T").stdout
    placed = re.findall(r"get_ports (\S+)\nset_property PACKAGE_PIN (\w+)", output)
    assert {port for port, _ in placed} == ports
    assert len({pin for _, pin in placed}) == len(ports)

    named = {name for line in re.findall(r"get_ports (.*)", output) for name in line.split()}
    assert {name.replace("[*]", "[0]") for name in named} - {"*"} <= ports
