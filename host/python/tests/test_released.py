"""The last release's names and signatures stay, and what any release saved still opens."""

import inspect
import json
import pickle
from operator import attrgetter
from pathlib import Path

import exacta
import numpy as np
import pytest
from oracle import assert_same, expected

FIXTURES = Path(__file__).with_name("released")
NAMES = json.loads((FIXTURES / "names.json").read_text())
SAVED = [
    pytest.param(file, it, id=f"{path.stem} {it['dtype']} {it['kind']} {it['how']}")
    for path in sorted(FIXTURES.glob("saved-*.json"))
    for file in [json.loads(path.read_text())]
    for it in file["saved"]
]
RESULTS = {"sum": ["sum", "mean"], "dot": ["dot"], "moments": ["sum", "mean", "var", "std", "norm"]}


def assert_takes_the_same_calls(function, released):
    then = inspect.signature(eval(f"lambda {released[1:-1]}: None", {"np": np})).parameters
    now = inspect.signature(function).parameters
    for position, (name, old) in enumerate(then.items()):
        assert name in now
        assert now[name].kind in (old.kind, old.POSITIONAL_OR_KEYWORD), name
        assert old.kind == old.KEYWORD_ONLY or list(now).index(name) == position, name
        assert old.default is old.empty or now[name].default == old.default, name
    for new in (now[name] for name in now.keys() - then.keys()):
        optional = new.default is not new.empty or new.kind in (new.VAR_POSITIONAL, new.VAR_KEYWORD)
        assert optional, new.name


@pytest.mark.parametrize(("path", "released"), NAMES.items())
def test_a_released_name_keeps_its_signature(path, released):
    member = attrgetter(path)(exacta)
    if released.startswith("("):
        assert_takes_the_same_calls(member, released)
    elif released.startswith("class "):
        assert set(released.split()[1:]) <= {base.__name__ for base in member.__mro__}
    else:
        assert type(member).__name__ == released

    parent, _, name = path.rpartition(".")
    owner = attrgetter(parent)(exacta) if parent else exacta
    if inspect.ismodule(owner) and name != "__version__":
        assert name in owner.__all__


@pytest.mark.parametrize(("terms", "saved"), SAVED)
def test_a_saved_accumulator_opens_and_goes_on(terms, saved):
    load = exacta.Accumulator.from_bytes if saved["how"] == "bytes" else pickle.loads
    total = load(bytes.fromhex(saved["hex"]))
    x, y = (np.array(terms[name], saved["dtype"]) for name in "xy")
    assert (total.dtype, total.kind, total.count) == (x.dtype, saved["kind"], len(x))
    if saved["how"] == "bytes":
        assert total.to_bytes().hex() == saved["hex"]

    def check(x, y):
        for op in RESULTS[total.kind]:
            found = getattr(total, "sum" if op == "dot" else op)(np.float64)
            assert_same(found, expected(op, x, y if op == "dot" else 1.0, dtype=np.float64))

    check(x, y)
    # With the largest terms cancelled, the lowest bits of the saved state decide the results.
    large = abs(x) > 0.1
    if total.kind == "dot":
        total.add_products(-x[large], y[large])
    else:
        total.add(-x[large])
    check(np.append(x, -x[large]), np.append(y, y[large]))
