"""The files of `--save`, against those that the released command wrote."""

import math
from fractions import Fraction
from pathlib import Path

import exacta
import numpy as np
import pytest
from exacta import Accumulator

FIXTURES = Path(__file__).parents[2] / "tests/cli/fixtures/v1"
X, Y = [1.5, -0.25, 96.0, 0.0078125], [8.0, 3.0, -0.125, 20.0]


def columns(op, dtype):
    if op == "dot":
        return {"x*y": Accumulator(dtype, "dot").add_products(X, Y)}
    kind = "sum" if op == "sum" else "moments"
    return {"x": Accumulator(dtype, kind).add(X), "y": Accumulator(dtype, kind).add(Y)}


@pytest.mark.parametrize("op", ["sum", "dot", "stats"])
@pytest.mark.parametrize("bits", [16, 32, 64])
def test_the_files_are_the_commands_byte_for_byte(op, bits, tmp_path):
    released, totals = FIXTURES / f"{op}-f{bits}.state", columns(op, f"float{bits}")
    exacta.save(tmp_path / "state", totals, part="fixture")
    assert (tmp_path / "state").read_bytes() == released.read_bytes()
    assert exacta.load(released) == totals


def test_parts_merge_by_name_to_the_exact_total(tmp_path):
    terms = [1e300, -1e-320, 0.1]
    more = {"y": Accumulator().add(terms), "x": Accumulator().add(-1.5)}
    exacta.save(tmp_path / "more", more)
    exacta.save(tmp_path / "less", {"x": Accumulator(), "y": Accumulator().add(-1e300)})
    merged = exacta.load(FIXTURES / "sum-f64.state", tmp_path / "more", str(tmp_path / "less"))
    assert merged["x"].sum() == 95.7578125
    assert merged["y"].sum() == float(sum(map(Fraction, Y + terms[1:])))
    assert (merged["y"].count, len(merged.parts), merged.by) == (8, 3, ())


def test_groups_keep_their_keys_and_special_values(tmp_path):
    saved = exacta.load(FIXTURES / "grouped-sum-f64.state")
    assert saved.by == ("site", "day")
    assert saved["Köln", "1", "x"].sum() == 0.7
    assert math.copysign(1, saved["Köln", "1", "edge"].sum()) == -1
    assert saved['a,"b"\nc', "1", "edge"].sum() == -math.inf
    assert np.isnan(saved["Köln", "", "edge"].sum())

    exacta.save(tmp_path / "again", saved)
    again = exacta.load(tmp_path / "again")
    assert (list(again.items()), again.by) == (list(saved.items()), saved.by)


def test_a_group_may_lack_a_column(tmp_path):
    totals = {("west", "kg"): Accumulator().add(2.5), ("east", "m"): Accumulator().add(4)}
    exacta.save(tmp_path / "state", totals, by="site")
    found = {name: total.count for name, total in exacta.load(tmp_path / "state").items()}
    assert found == {("west", "kg"): 1, ("west", "m"): 0, ("east", "kg"): 0, ("east", "m"): 1}


def test_a_lone_accumulator_merges_with_any_lone_column(tmp_path):
    exacta.save(tmp_path / "named", {"depth": Accumulator().add(1)})
    exacta.save(tmp_path / "lone", Accumulator().add(2))
    assert exacta.load(tmp_path / "named", tmp_path / "lone")["depth"].sum() == 3


def test_no_part_is_counted_twice_or_lost(tmp_path):
    june, year = tmp_path / "june", tmp_path / "year"
    exacta.save(june, Accumulator().add(1), part="june")
    running = exacta.load(june)
    running["1"].add(10)
    exacta.save(year, running, part="july")
    with pytest.raises(ValueError, match='"june" is given twice'):
        exacta.load(year, june)
    with pytest.raises(ValueError, match="name of its own"):
        exacta.save(year, running, part="june")
    with pytest.warns(UserWarning, match="2 parts"):
        exacta.save(year, Accumulator())
    assert exacta.load(tmp_path / ".year.~1~")["1"].sum() == 11


def test_what_cannot_be_read_or_written_is_refused(tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("1\n")
    for refused in (lambda: exacta.load(data), lambda: exacta.save(data, Accumulator())):
        with pytest.raises(ValueError, match="not a saved state"):
            refused()
    assert data.read_text() == "1\n"
    with pytest.raises(FileNotFoundError, match="absent"):
        exacta.load(tmp_path / "absent")
    for terms in ("decimal", "posit32"):
        with pytest.raises(ValueError, match=terms):
            exacta.load(FIXTURES / f"sum-{terms}.state")
    for totals in ({1: Accumulator()}, {"a": Accumulator(), "b": Accumulator("f4")}, {"a": 1.0}):
        with pytest.raises(TypeError):
            exacta.save(tmp_path / "state", totals)
    assert list(tmp_path.iterdir()) == [data]


def test_a_lone_pair_merges_with_any_dot_product(tmp_path):
    exacta.save(tmp_path / "lone", Accumulator(kind="dot").add_products([0.5], [3.0]))
    merged = exacta.load(FIXTURES / "dot-f64.state", tmp_path / "lone")
    assert merged["x*y"].sum() == np.dot(X, Y) + 1.5


def test_a_part_with_no_groups_saves_and_merges(tmp_path):
    empty, released = tmp_path / "empty", FIXTURES / "grouped-sum-f64.state"
    with pytest.raises(ValueError, match="like="):
        exacta.save(empty, {}, by=["site", "day"])
    exacta.save(empty, {}, by=["site", "day"], like=Accumulator())
    exacta.save(empty, exacta.load(empty))
    assert exacta.load(empty, released) == exacta.load(released)


def test_a_copy_keeps_its_parts():
    saved = exacta.load(FIXTURES / "sum-f64.state")
    assert saved.copy().parts == (saved | {"z": Accumulator()}).parts == ("fixture",)
