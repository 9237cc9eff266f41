# shellcheck shell=bash disable=SC2034 # the scripts that source this use it
# Options with which cargo skips the build script of exacta-fpga. Its API needs no simulated design.
without_verilator=(--config "target.$(rustc --print host-tuple).exacta_fpga.rustc-env.LEASE_MS='20'")
