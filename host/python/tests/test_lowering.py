"""A lowered function computes in the narrow format throughout, or says what it could not lower."""

import collections
import functools
import inspect
import linecache
import math
import runpy
import struct
import types
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import exacta
import numpy as np
import pytest
import scipy.fft
import scipy.sparse
import scipy.special
from exacta.precision import LoweringError, lower

#: Added to 1, this survives in float64 and in no narrow format.
TINY = 2.0**-30
ONES = np.ones(2)
NEARLY_ONES = ONES + TINY
SETTINGS = {"gain": [1 + TINY]}


def nearest(x, bits):
    fraction, exponent = math.frexp(x)
    return math.ldexp(round(fraction * 2**bits), exponent - bits)


@pytest.mark.parametrize(("dtype", "bits"), [("f32", 24), (np.float16, 11), ("bfloat16", 8)])
def test_every_operation_is_rounded(dtype, bits):
    scale = 0.7

    def formula(x, n, *, shift=0.3):
        total = np.zeros(x.shape)
        for k in range(1, n):
            total += x**2 / k + math.sqrt(scale * k) * (1 / 3)
        return total - shift

    def by_hand(x):
        r = functools.partial(nearest, bits=bits)
        x, total = r(x), 0.0
        for k in range(1, 5):
            root = r(math.sqrt(r(r(scale) * k)))
            total = r(total + r(r(r(x * x) / k) + r(root * r(1 / 3))))
        return r(total - r(0.3))

    x = np.random.default_rng(3).uniform(1, 2, 200)
    lowered = lower(formula, dtype)
    assert inspect.signature(lowered) == inspect.signature(formula)
    found = lowered(x, 5)
    assert found.dtype == np.float64
    assert found.tolist() == [by_hand(it) for it in x.tolist()]


def helper(x):
    return x + TINY


def terms():
    yield 1.0
    yield TINY


@dataclass
class Medium:
    density: float = 1.0

    def __post_init__(self):
        self.__extra = TINY

    @property
    def excess(self):
        return (self.density + self.__extra) - 1

    def __call__(self):
        return self.excess


def excess(function):
    return helper(function()) - 1


def decorated():
    @excess
    def value():
        return 1.0

    return value


MEDIUM = Medium()
Pair = collections.namedtuple("Pair", "low high")
PARTIAL = functools.partial(helper, 1.0)
BIG = np.array([2**24 + 1])

# Each gives zeros in float32. In float64 it does not, even if the result is then rounded.
WITNESSES = {
    "literals": lambda: (1.0 + 2.0**-30) - 1.0,
    "quotient of integers": lambda: (2**30 + 1) / 2**30 - 1,
    "negative power": lambda: (1 + 2**-30) - 1,
    "global array": lambda: NEARLY_ONES - ONES,
    "nested containers": lambda: SETTINGS["gain"][0] - 1,
    "list operand": lambda: ONES - SETTINGS["gain"],
    "list argument": lambda: np.diff([[1.0], SETTINGS["gain"]], axis=0),
    "helper": lambda: helper(1.0) - 1,
    "partial": lambda: PARTIAL() - 1,
    "decorator": decorated,
    "property": lambda: MEDIUM.excess,
    "callable object": lambda: MEDIUM(),
    "generator": lambda: sum(terms()) - 1,
    "comprehension": lambda: [x - 1 for x in SETTINGS["gain"]],
    "temporary": lambda: np.ones(2) + np.full(2, TINY) - 1,
    "asked for float64": lambda: np.ones(2, dtype="float64") + TINY - 1,
    "astype": lambda: BIG.astype(float) - 2**24,
    "float": lambda: float(2**24 + 1) - np.float64(2**24),
    "total's dtype": lambda: np.array([1, TINY, -1]).sum(dtype=float),
    "integer array": lambda: BIG * ONES - 2**24,
    "integers into a narrow output": lambda: np.subtract(BIG, 2.0**24, out=np.zeros(1)),
    "integers into a narrow total": lambda: np.mean(np.append(BIG, -(2**24)), out=np.zeros(())),
    "keyword operand": lambda: np.diff(NEARLY_ONES[:1], prepend=1),
    "function of integers": lambda: np.log(BIG) - np.log(BIG - 1),
    "math": lambda: math.exp(TINY) - 1,
    "where": lambda: np.where(ONES > 0, 1.0, 0) + TINY - 1,
    "complex": lambda: (ONES * 1j + TINY * 1j).imag - 1,
    "dot": lambda: np.dot(np.array([1, TINY, -1]), np.ones(3)),
    "row times column": lambda: np.array([[1, TINY, -1]]) @ np.ones((3, 1)),
    "norm": lambda: np.linalg.norm([1, 2**-12, 2**-12, 2**-12]) - 1,
    "transform": lambda: np.fft.fft([1, -1, TINY, 0])[0].real,
    "sorting key": lambda: max([0, 1], key=lambda k: 1 + k * TINY),
    "named tuple": lambda: Pair(1.0, 1 + TINY).high - 1,
}


@pytest.mark.parametrize("name", WITNESSES)
def test_no_float64_survives(name):
    witness = WITNESSES[name]
    assert np.all(np.float32(witness()) != 0)
    assert np.all(np.equal(lower(witness, "f32")(), 0))


def test_the_outermost_format_holds():
    inner = lower(helper, "f16")
    assert lower(lambda x: inner(x), "f32")(0.1) == single(single(0.1) + TINY)


def test_ordinary_numpy_keeps_its_meaning():
    def mixture(a, v):
        spectrum = np.fft.rfft(v) * np.exp(-np.fft.rfftfreq(v.size))
        rows, columns = a.shape
        return [
            *(a @ v, v @ a.T, a @ a.T, v @ v, a[:1] @ v, v @ v[:, None], a.dot(v)),
            *(np.fft.irfft(spectrum), scipy.fft.ifft(v), np.einsum("ij,j->i", a, v)),
            *(np.linalg.norm(a), np.linalg.norm(a, axis=1), a.mean(0), a.std(), np.cumsum(v)),
            *(np.pad(v, 1, mode="wrap"), np.roll(a, 1, axis=1), np.clip(v, 0, 1), abs(v) ** 1.5),
            *(np.linspace(0, 1, columns), np.outer(v, np.arange(rows)), v[np.argsort(v)], v % 2),
            *(round(v[0], 1), v[0].item(), isinstance(v[0], float), pow(2, 3), divmod(7, 2)),
            *(len(f"{v[0]:.2f}" + "!"), (1, 2) + (rows,), [0.5] * 2, v.max() * (v > 0)),  # noqa: RUF005
        ]

    rng = np.random.default_rng(4)
    a, v = rng.normal(size=(3, 8)), rng.normal(size=8)
    for found, wide in zip(lower(mixture, "f32")(a, v), mixture(a, v), strict=True):
        assert (np.shape(found), np.asarray(found).dtype) == (
            np.shape(wide),
            np.asarray(wide).dtype,
        )
        np.testing.assert_allclose(found, wide, atol=1e-5)


def single(x):
    return struct.unpack("f", struct.pack("f", x))[0]


def assign(u):
    u[1:][0] = u[0] * 3


def augment(u):
    u[1] += 2 * u[1]


def through_a_view(u):
    tail = u[1:]
    tail *= 3


@pytest.mark.parametrize(
    "write",
    [
        assign,
        augment,
        through_a_view,
        lambda u: np.multiply(u[:1], 3, out=u[1:]),
        lambda u: np.multiply(u[:1], 3, u[1:]),
        lambda u: np.copyto(u[1:], u[0] * 3),
        lambda u: u[1:].fill(u[0] * 3),
    ],
)
def test_a_write_reaches_the_callers_array(write):
    u = np.array([0.1, 0.1])
    lower(write, "f32")(u)
    assert u.tolist() == [single(0.1), single(3 * single(0.1))]


def test_what_is_stored_or_returned_is_widened_and_the_rest_is_untouched():
    @dataclass
    class Result:
        value: float

    def advance(state, log, u):
        state.u = state.u * state.rate
        state.time += 0.1
        state.steps += 1
        log["u"].append(u[0])
        log["last"] = [u * 1]
        u += 1
        return u, Result(u[0]), {"pair": Pair(np.arange(2), 0.1)}

    state = types.SimpleNamespace(u=np.ones(1), rate=np.array([0.1]), time=0.0, steps=0)
    state.own = np.ones(1, np.float32)
    log, u = {"u": [0.1]}, np.array([0.1])
    same, result, rest = lower(advance, "f32")(state, log, u)
    assert same is u
    assert (state.rate[0], state.steps, log["u"][0]) == (0.1, 1, 0.1)
    assert (type(log["last"]), state.own.dtype) == (list, np.float32)
    for value in (state.u[0], state.time, log["u"][1], log["last"][0][0], rest["pair"].high):
        assert (type(value), value) == (np.float64, single(0.1))
    assert (type(result.value), result.value) == (np.float64, single(1 + single(0.1)))
    assert rest["pair"].low.dtype.kind == "i"


def test_calls_on_several_threads_keep_their_own_arrays():
    def count(u):
        for _ in range(2000):
            u[0] += 1

    arrays = [np.array([float(start)]) for start in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lower(count, "f32"), arrays))
    assert [u[0] for u in arrays] == [2000, 2001, 2002, 2003]


class Vector:
    def __mul__(self, other):
        return (1 + TINY) - 1


def falls_back():
    try:
        return np.interp(0.5, ONES, ONES)
    except:  # noqa: E722
        return 0.0


def assigns_a_global():
    global LAST
    LAST = 1.0


def writes_an_overlap(u=NEARLY_ONES, view=NEARLY_ONES[1:]):
    u[1] = view[0]


VECTOR, SPARSE, STARTED = Vector(), scipy.sparse.eye_array(2), terms()
CACHED, MASKED, BY_STEP = functools.cache(helper), np.ma.ones(2), {0.1: 5}


@pytest.mark.parametrize(
    ("function", "dtype", "named"),
    [
        (lambda: np.linalg.solve(np.eye(2), ONES), "f32", r"numpy\.linalg\.solve.*line \d+ of"),
        (lambda: scipy.special.erf(ONES), "f32", "erf"),
        (lambda: math.erf(0.5), "f32", "math.erf"),
        (lambda: exacta.sum(ONES), "f32", "exacta.*sum"),
        (lambda: np.float_power(ONES, 2, out=np.ones(2)), "f32", "float_power"),
        (lambda: np.add.reduce(ONES), "f32", "add.reduce"),
        (lambda: np.mean(BIG), "f32", "numpy.mean computed in float64"),
        (lambda: np.sum(ONES, 0, "f8", np.zeros(())), "f32", "numpy.sum"),
        (lambda: np.sum(a=ONES), "f16", "numpy.sum"),
        (lambda: np.mean(BIG, dtype=float), "f16", "numpy.mean"),
        (lambda: BY_STEP.get(0.1), "f32", "keys are floats"),
        (lambda: 0.1 in BY_STEP, "f32", "keys are floats"),
        (lambda: np.pad(ONES, 1, "linear_ramp"), "f32", "linear_ramp"),
        (lambda: ONES.view(np.int64), "f32", "ndarray.view"),
        (lambda: ONES.sum(), "f16", "ndarray.sum may keep its totals in a wider format"),
        (lambda: ONES @ ONES, "bf16", "matmul"),
        (lambda: ONES * 1j, "f16", "complex128"),
        (lambda: VECTOR * 2, "f32", "Vector.*__mul__"),
        (lambda: SPARSE @ ONES, "f32", "dia_array"),
        (lambda: MASKED + 1, "f32", "MaskedArray"),
        (lambda: next(STARTED), "f32", "generator.*terms"),
        (lambda: CACHED(1.0), "f32", "lru_cache"),
        (lambda: Medium(), "f32", "Medium"),
        (lambda: lambda: 1.0, "f32", "after the region has returned"),
        (eval("lambda: 1.0"), "f32", "source of .*<lambda> is missing"),
        (lambda: next(iter(PARTIAL, None)), "f32", "sentinel"),
        (falls_back, "f32", "numpy.interp"),
        (assigns_a_global, "f32", "LAST"),
        (writes_an_overlap, "f32", "another view"),
    ],
)
def test_what_cannot_be_lowered_is_named(function, dtype, named):
    with pytest.raises(LoweringError, match=named):
        lower(function, dtype)()


def test_a_file_that_was_edited_since_it_was_loaded_is_refused(tmp_path):
    path = tmp_path / "model.py"
    path.write_text("def f(x):\n    return x + 2.0\n")
    function = runpy.run_path(str(path))["f"]
    assert lower(function, "f32")(1.0) == 3
    path.write_text("def f(x):\n    return x - 2.0\n")
    linecache.clearcache()
    with pytest.raises(LoweringError, match="differs from the code that was loaded"):
        lower(function, "f32")(1.0)


def test_a_notebooks_cell_is_lowered(monkeypatch):
    lines = ["import numpy as np\n", "def f(x): return np.sqrt(x)\n"]
    monkeypatch.setitem(linecache.cache, "<cell>", (0, None, lines, "<cell>"))
    names = {}
    for index, line in enumerate(lines):
        exec(compile("\n" * index + line, "<cell>", "exec"), names)  # noqa: S102
    assert lower(names["f"], "f32")(2.0) == single(math.sqrt(2))
