"""Prints what a design takes of a Xilinx 7-series part, from Yosys's `stat -json`.

Fails if it is over the part's budget, or has a cell that is not accounted for, such as a latch.
"""

import json
import sys
from pathlib import Path

LUTS, LOGIC, MEMORY = "LUTs", "LUTs as logic", "LUTs as memory"
RAMS, DSPS = "36 Kb block RAMs", "DSP slices"

# The 100T's budget leaves room to route. The 35T's is all that the part has.
BUDGETS = {
    "100T": {LUTS: 45_000, RAMS: 120, DSPS: 200},
    "35T": {LUTS: 20_800, RAMS: 50, DSPS: 90},
}

# Each kind of cell takes so many of one resource.
COSTS: dict[str, tuple[str, float]] = {
    **dict.fromkeys(["INV", "LUT1", "LUT2", "LUT3", "LUT4", "LUT5", "LUT6"], (LOGIC, 1)),
    **dict.fromkeys(["SRL16E", "SRLC32E", "RAM64X1S"], (MEMORY, 1)),
    **dict.fromkeys(["RAM64X1D", "RAM128X1S"], (MEMORY, 2)),
    **dict.fromkeys(["RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"], (MEMORY, 4)),
    **dict.fromkeys(["FDRE", "FDSE", "FDCE", "FDPE"], ("flip-flops", 1)),
    "RAMB18E1": (RAMS, 0.5),
    "RAMB36E1": (RAMS, 1),
    "DSP48E1": (DSPS, 1),
}
UNCOUNTED = {"$scopeinfo", "BUFG", "CARRY4", "IBUF", "MUXF7", "MUXF8", "OBUF", "PLLE2_BASE"}


def main(part: str, path: str) -> None:
    cells: dict[str, int] = json.loads(Path(path).read_text())["design"]["num_cells_by_type"]
    if unknown := cells.keys() - COSTS.keys() - UNCOUNTED:
        sys.exit(f"unexpected cells: {', '.join(sorted(unknown))}")

    used = {resource: 0.0 for resource, _ in COSTS.values()}
    for cell, (resource, cost) in COSTS.items():
        used[resource] += cost * cells.get(cell, 0)
    used = {LUTS: used[LOGIC] + used[MEMORY], **used}

    for resource, count in used.items():
        print(f"{count:>8,g}  {resource}")
    for resource, limit in BUDGETS[part].items():
        if used[resource] > limit:
            sys.exit(f"on the {part} the design may take at most {limit:,} {resource}")


if __name__ == "__main__":
    main(*sys.argv[1:])
