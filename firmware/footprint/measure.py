#!/usr/bin/env python3
"""Prints the tables of docs/reference/footprint.md, and fails if a target is missed.

With --targets, measures only what the targets need.
"""

import os
import random
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET = "thumbv7em-none-eabihf"
BUILD = ROOT / "target/embedded"
PROGRAM = BUILD / TARGET / "footprint/exacta-footprint"
TERMS = 4096
OPERANDS = 0x2010_0000


@dataclass(frozen=True)
class Format:
    """A Rust type, and the encodings of its ordinary magnitudes: 1/16 to 16, or all it has."""

    rust: str
    bits: int
    ordinary: range
    has_sign_bit: bool = True

    def ordinary_value(self, rng: random.Random) -> int:
        magnitude = rng.randrange(self.ordinary.start, self.ordinary.stop)
        negated = magnitude | 1 << self.bits - 1 if self.has_sign_bit else -magnitude
        return rng.choice([magnitude, negated % (1 << self.bits)])

    def any_value(self, rng: random.Random) -> int:
        return rng.getrandbits(self.bits) >> rng.choice([0, rng.randrange(self.bits + 1)])


FORMATS = {
    "f32": Format("f32", 32, range(0x3D80 << 16, 0x4180 << 16)),
    "f64": Format("f64", 64, range(0x3FB0 << 48, 0x4030 << 48)),
    "f16": Format("f16", 16, range(0x2C00, 0x4C00)),
    "bf16": Format("bf16", 16, range(0x3D80, 0x4180)),
    "posit32": Format("Posit32", 32, range(0x20 << 24, 0x60 << 24), has_sign_bit=False),
    "bposit32": Format("BPosit32", 32, range(0x3C << 24, 0x44 << 24), has_sign_bit=False),
    "Q15": Format("I1F15", 16, range(1 << 15), has_sign_bit=False),
    "Q31": Format("I1F31", 32, range(1 << 31), has_sign_bit=False),
}
EVERY_FORMAT = {"plain loop": "Fold", "Kahan": "Kahan"}
F32_AND_F64 = {"Neumaier": "Neumaier", "compensated": "Compensated", "tree": "Tree"}


@dataclass(frozen=True)
class Figures:
    """Sizes in bytes, then instructions."""

    flash: int
    state: int
    stack: int
    in_slice: float
    mean_call: float
    worst_call: int
    read: int
    panics_or_formats: bool


def output(*command: str | Path, subject: str = "") -> bytes:
    environment = os.environ | {"SUBJECT": subject}
    return subprocess.check_output(command, cwd=ROOT, env=environment, timeout=600)


@cache
def build(subject: str) -> tuple[bytes, int, bool]:
    """The program, its bytes of flash, and whether it has panic or formatting code."""
    manifest = ROOT / "firmware/footprint/Cargo.toml"
    options = f"build --quiet --locked --profile footprint --target {TARGET}".split()
    output("cargo", *options, "--manifest-path", manifest, "--target-dir", BUILD, subject=subject)
    text, data = map(int, output("size", PROGRAM).splitlines()[1].split()[:2])
    symbols = output("nm", "--demangle", PROGRAM)
    return PROGRAM.read_bytes(), text + data, b"panic" in symbols or b"fmt" in symbols


def run(program: bytes, size: int, value: Callable[[random.Random], int]) -> list[int]:
    rng = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        kernel, operands = Path(folder, "kernel"), Path(folder, "operands")
        kernel.write_bytes(program)
        operands.write_bytes(
            b"".join(value(rng).to_bytes(size, "little") for _ in 2 * [*range(TERMS)])
        )
        options = (
            "-machine mps2-an386 -display none -monitor none -serial none -icount shift=10"
            " -nic user,restrict=on -semihosting-config enable=on,target=native"
        ).split()
        loader = f"loader,file={operands},addr={OPERANDS},force-raw=on"
        words = output("qemu-system-arm", *options, "-kernel", kernel, "-device", loader)
    *figures, singly, together, hundred = struct.unpack("<9Q", words)
    if singly != together or hundred != 100:
        sys.exit(f"unsound: results {singly:#x} and {together:#x}; {hundred} counted of 100")
    return figures


@cache
def measure(subject: str, format_name: str) -> Figures:
    form = FORMATS[format_name]
    program, flash, panics = build(subject)
    state, stack, in_slice, calls, worst, read = run(program, form.bits // 8, form.ordinary_value)
    _, wild_stack, _, _, wild_worst, wild_read = run(program, form.bits // 8, form.any_value)
    return Figures(
        flash - build("Nothing")[1],
        state,
        max(stack, wild_stack),
        in_slice / TERMS,
        calls / TERMS,
        max(worst, wild_worst),
        max(read, wild_read),
        panics,
    )


def reductions(dot: bool) -> Iterator[tuple[str, str, str]]:
    """The format, the construction and the Rust type of each row."""
    for name, form in FORMATS.items():
        yield name, "**exact**", f"{'Dot' if dot else 'Sum'}<{form.rust}>"
        rounded = {} if name.startswith("Q") else EVERY_FORMAT
        if name in ("f32", "f64"):
            rounded = (
                rounded | F32_AND_F64 | ({"rounded products": "RoundedProducts"} if dot else {})
            )
        for construction, rust in rounded.items():
            yield name, construction, f"Rounded<{rust}<{form.rust}>, {str(dot).lower()}>"


def print_table(
    title: str, rows: Iterator[tuple[str, str, str]] | list[tuple[str, str, str]]
) -> None:
    print(f"## {title}\n")
    print("| Format | | Flash | State | Stack | In a slice | Mean call | Worst call | Read |")
    print("|---|---|" + 7 * "--:|")
    for name, label, subject in rows:
        f = measure(subject, name)
        flash = f"{f.flash:,}{' †' if f.panics_or_formats else ''}"
        counts = f"{f.in_slice:,.1f} | {f.mean_call:,.1f} | {f.worst_call:,} | {f.read:,}"
        print(f"| {name} | {label} | {flash} | {f.state:,} | {f.stack:,} | {counts} |", flush=True)
    print()


def targets_met() -> bool:
    total, dot = measure("Sum<f32>", "f32"), measure("Dot<f32>", "f32")
    wide, plain = measure("Sum<f64>", "f64"), measure("Rounded<Fold<f64>, false>", "f64")
    targets = [
        ("f32 sum, instructions a term of a slice", total.in_slice, 25),
        ("f32 dot, instructions a term of a slice", dot.in_slice, 45),
        ("f64 sum, against the plain loop", max(wide.in_slice, wide.mean_call), plain.in_slice),
        ("f32 sum or dot, flash", max(total.flash, dot.flash), 3072),
        ("f32 sum or dot, state", max(total.state, dot.state), 256),
        ("f32 sum or dot, stack", max(total.stack, dot.stack), 256),
        ("f32 sum or dot, panic or formatting", total.panics_or_formats + dot.panics_or_formats, 0),
    ]
    for name, figure, limit in targets:
        verdict = "ok" if figure <= limit else "MISSED"
        print(f"{verdict:7}{name}: {figure:.4g}, at most {limit:.4g}")
    return all(figure <= limit for _, figure, limit in targets)


def main() -> None:
    if sys.argv[1:] != ["--targets"]:
        print_table("Sums", reductions(dot=False))
        print_table("Dot products", reductions(dot=True))
        others = [
            ("f32", "sum, also saved, restored and merged", "Checkpointed"),
            ("f32", "`Moments`, read as a standard deviation", "Moments<f32>"),
        ]
        forms = ("Binary32", "Narrowed", "Binary64")
        print_table("Others", others + [("f64", f"propagator, `{f}`", f"Exp<{f}>") for f in forms])
    sys.exit(not targets_met())


if __name__ == "__main__":
    main()
