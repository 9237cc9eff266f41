#!/usr/bin/env bash
# Maps the board's top to the cells of an Artix-7, and holds it to the part's budget.
# From the repository's root: fpga/synth/xc7.sh 100T|35T LANES
set -euo pipefail

board=fpga/boards/arty_a7
results=target/fpga/xc7-$1
mkdir -p target/fpga

# The PLL has a real parameter, which only Yosys's own front end can pass on.
yosys -q -w "floating point parameter" -l "$results.log" -p "
    read_verilog -sv $board/core_clock.sv
    read_slang -j 1 --top arty_a7 -G Lanes=$2 -F fpga/rtl/sources.f $board/status_leds.sv $board/arty_a7.sv
    synth_xilinx -family xc7 -flatten -abc9 -top arty_a7
    check -assert
    tee -q -o $results.json stat -json -tech xilinx"
python3 fpga/synth/count.py "$1" "$results.json"
