"""Runs the command, and says what types of JSON its keys have."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXACTA = str(HERE.parents[2] / "target/debug/exacta")

FILES = {
    "xy.csv": "site,day,x,y\nwest,mon,0.1,2\neast,tue,1e20,3\nwest,mon,0.25,-5\n",
    "a.csv": "good,offset,flat\n1,1,1\n2,2,1\n4,4,1\n",
    "b.csv": "good,offset,flat\n1.1,1.1,1.1\n1.9,1.9,1\n4,4,1\n",
    "c.csv": "good,offset,flat\n1.001,6.001,1\n2,7,1\n4,9,nan\n",
}
# Together they show every key. Where a line has several commands, the keys are those of the last.
RUNS = [
    "sum xy.csv -c x",
    "sum xy.csv xy.csv -c x --by site --as decimal",
    "sum xy.csv -c x --by site --by day --contract tree",
    "dot xy.csv -c x -c y --on model --verify",
    "dot a.csv b.csv -c good",
    "stats xy.csv -c x --by site --on model --verify",
    "stats xy.csv -c x --by site --save 1.state; merge 1.state",
    "compare xy.csv -c x --tolerance 1",
    "compare xy.csv -c x -c y --as posit32 --tolerance 0",
    "precision snr --baseline a.csv --refined b.csv --candidate c.csv",
    "precision budget --truth a.csv --reference b.csv --candidate c.csv",
    "device check --on model",
    "device probe near --link packet",
    "study pulse --quick",
    "study burgers --quick",
    "study threebody --quick --duration 1 --ensemble 2 --on model",
]
# A cable with a device at its far end, in namespaces that end with the command. It needs root.
ON_A_CABLE = [
    *"unshare --net --pid --fork --kill-child sh -ec".split(),
    """ip link add near type veth peer name far
    ip link set near up
    ip link set far up
    mkfifo ready
    "$0" device serve far --link packet >ready &
    read -r _ <ready
    exec "$0" "$@\"""",
]
# Older kernels do not tell these.
UNCERTAIN = (".interfaces[].native_xdp", ".interfaces[].zero_copy")
TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}


def run(*command: str, cwd: str | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=cwd, input="", capture_output=True, text=True, timeout=300, check=False
    )


def leaves(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from leaves(member, f"{path}.{key}")
    elif isinstance(value, list):
        for member in value:
            yield from leaves(member, f"{path}[]")
    elif path not in UNCERTAIN:
        yield path, TYPES[type(value)]


def json_keys(line: str) -> dict[str, str]:
    """The path of every key in a run's JSON, and the types found there."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        for command in line.split("; "):
            around = ON_A_CABLE if command.startswith("device probe") else []
            done = run(*around, EXACTA, *command.split(), "--json", cwd=folder)
            assert done.stdout, f"exacta {command}: {done.stderr}"
    found = sorted(set(leaves(json.loads(done.stdout), "")))
    return {at: " ".join(type for path, type in found if path == at) for at, _ in found}
