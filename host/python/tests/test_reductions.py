import threading
import time
import tracemalloc

import exacta
import numpy as np
import pytest
from data import FLOATS, UNARY, hard, problems, scattered
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same, expected

results = st.sampled_from([None, None, *FLOATS])


@pytest.mark.parametrize("op", UNARY)
@given(problems(), results, st.integers(0, 2))
def test_any_layout_agrees_with_fractions(op, problem, dtype, ddof):
    x, _, axis = problem
    options = {"axis": axis, "dtype": dtype} | ({"ddof": ddof} if op in ("var", "std") else {})
    assert_same(getattr(exacta, op)(x, **options), expected(op, x, **options))


@given(problems(), results)
def test_dot_agrees_with_fractions(problem, dtype):
    x, y, axis = problem
    options = {"axis": axis, "dtype": dtype}
    assert_same(exacta.dot(x, y, **options), expected("dot", x, y, **options))


@pytest.mark.parametrize("op", [*UNARY, "dot"])
@given(st.data(), st.integers(1, 5), st.sampled_from(FLOATS), results)
def test_many_short_rows_agree_with_fractions(op, data, terms, kind, dtype):
    operands = [data.draw(hard((24, terms), kind)) for _ in range(1 + (op == "dot"))]
    options = {"axis": 1, "dtype": dtype}
    assert_same(getattr(exacta, op)(*operands, **options), expected(op, *operands, **options))


@pytest.mark.parametrize("op", ["sum", "std", "dot"])
@pytest.mark.parametrize("spread", [2, 200])
@pytest.mark.parametrize(
    ("shape", "axis"), [((2100, 3), 0), ((2100, 17), 0), ((3, 600), 0), ((4, 2, 300), (0, 2))]
)
def test_long_rows_and_columns_agree_with_fractions(op, spread, shape, axis):
    operands = [scattered(shape, spread=spread, seed=seed) for seed in range(1 + (op == "dot"))]
    assert_same(getattr(exacta, op)(*operands, axis=axis), expected(op, *operands, axis=axis))


@pytest.mark.parametrize("step", [1, -1, 3])
def test_a_long_array_loses_no_term(step):
    x = np.arange(400_001.0)[::step]
    assert exacta.sum(x) == sum(range(400_001)[::step])


def test_a_result_is_rounded_once():
    terms = [1.0, 2.0**-24, 2.0**-100]
    above_one = np.nextafter(np.float32(1), np.float32(2))
    assert_same(exacta.sum(terms, dtype=np.float32), above_one)
    assert_same(exacta.sum([terms] * 9, 1, np.float32), np.full(9, above_one))


@given(problems([np.float32, np.float64]))
def test_complex_numbers_reduce_by_their_parts(problem):
    x, y, axis = problem
    z = np.empty(x.shape, x.dtype.char.upper())
    z.real, z.imag = x, y
    for op in ("sum", "mean"):
        found = getattr(exacta, op)(z, axis)
        assert_same(found.real, expected(op, x, axis=axis))
        assert_same(found.imag, expected(op, y, axis=axis))
    assert_same(exacta.norm(z), expected("norm", np.stack([x, y])))


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2), ()])
def test_shapes_and_types_are_numpys(axis, keepdims):
    a = np.arange(16, dtype=np.float32).reshape(2, 2, 4)
    for op in ("sum", "mean", "var"):
        found, wanted = (getattr(m, op)(a, axis, keepdims=keepdims) for m in (exacta, np))
        assert type(found) is type(wanted)
        assert_same(found, wanted)


@pytest.mark.parametrize("x", [(), (3,), (9, 3), (2, 4, 3)])
@pytest.mark.parametrize("y", [(), (3,), (3, 10), (5, 3, 2)])
def test_dot_without_an_axis_is_numpys(x, y):
    a, b = (np.random.default_rng(1).integers(1, 99, shape).astype(float) for shape in (x, y))
    assert_same(exacta.dot(a, b), np.dot(a, b))


def test_dot_broadcasts_and_promotes():
    x, y = scattered((4, 1, 6), np.float32), scattered((3, 6))
    assert_same(exacta.dot(x, y, axis=-1), expected("dot", x, y, axis=-1, dtype=float))


def test_a_contiguous_array_is_not_copied():
    x = np.ones((1000, 1000))
    tracemalloc.start()
    assert exacta.sum(x) == exacta.sum(x.T) == exacta.dot(x, x, axis=(0, 1)) == 1e6
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 100


def test_other_threads_run_during_a_reduction():
    # Every term is one cell, so a total between the two shows that it changed in the meantime.
    cell, count, totals = np.zeros(1), 1 << 24, []

    def reduce():
        totals.append(exacta.sum(np.broadcast_to(cell, count)))

    for _ in range(100):
        thread = threading.Thread(target=reduce)
        thread.start()
        while thread.is_alive():
            cell[0] = 1 - cell[0]
            time.sleep(0)
        if 0 < totals[-1] < count:
            return
    pytest.fail("no reduction saw another thread's write")


@pytest.mark.parametrize("op", [*UNARY, "dot"])
@given(st.data(), st.integers(0, 12), st.sampled_from(FLOATS), st.sampled_from([None, 0, -1]))
def test_a_few_terms_agree_with_fractions(op, data, terms, kind, axis):
    operands = [data.draw(hard((terms,), kind)) for _ in range(1 + (op == "dot"))]
    found = getattr(exacta, op)(*operands, axis=axis)
    assert type(found) is kind
    assert_same(found, expected(op, *operands))


def test_a_few_terms_are_checked_like_any_others():
    x = np.arange(3.0)
    assert exacta.sum(x.astype(">f8")) == exacta.sum(x.astype(int)) == 3
    assert_same(exacta.dot(x.astype(np.float32), x), 5.0)
    with pytest.raises(ValueError, match="not aligned"):
        exacta.dot(x, x[:2])
    with pytest.raises(np.exceptions.AxisError):
        exacta.sum(x, axis=1)
