"""The accessor gives pandas' labels, types and gaps, with the oracle's bits."""

import subprocess
import sys
import warnings

import dask.dataframe as dd
import exacta.pandas  # noqa: F401
import numpy as np
import pandas as pd
import pytest
from data import scattered, with_nan
from oracle import assert_same, expected, grouped, running

OPS = ["sum", "mean", "var", "std"]
ROWS = 24
WHOLE = np.arange(ROWS) ** 2 % 11
NUMBERS = pd.DataFrame(
    {
        "x": with_nan(scattered(ROWS, spread=2)),
        "single": scattered(ROWS, np.float32, spread=1, seed=2),
        "n": WHOLE,
        "short": WHOLE.astype(np.int16),
        "flag": WHOLE > 4,
    },
    index=pd.Index(np.arange(ROWS)[::-1] * 10, name="row"),
)
NULLABLE = NUMBERS.astype({"x": "Float64", "n": "Int64"})[["x", "n"]].mask(NUMBERS.n == 3)
ARROW = NULLABLE.convert_dtypes(dtype_backend="pyarrow")
KEYS = {
    "k": np.array(["b", "a", None, "c"] * 6),
    "j": WHOLE % 2,
    "kind": pd.Categorical.from_codes(WHOLE % 3 * 2, list("pqrstu")),
    "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(WHOLE * 9, "D"),
}
TABLES = pytest.mark.parametrize(
    "table", [NUMBERS, NULLABLE, ARROW, NUMBERS[:0]], ids=["numpy", "nullable", "arrow", "empty"]
)


def agree(call, table, **options):
    """Makes one call through the accessor and through pandas."""
    found = call(table.exacta)
    with warnings.catch_warnings(action="ignore"):
        theirs = call(table)
    if isinstance(theirs, pd.DataFrame):
        pd.testing.assert_frame_equal(found, theirs, rtol=1e-5, **options)
    elif isinstance(theirs, pd.Series):
        pd.testing.assert_series_equal(found, theirs, rtol=1e-5, **options)
    else:
        assert (pd.isna(found) and pd.isna(theirs)) or found == pytest.approx(theirs, rel=1e-5)


@TABLES
@pytest.mark.parametrize("op", [*OPS, "cumsum"])
@pytest.mark.parametrize("skipna", [True, False])
def test_whole_columns(table, op, skipna):
    for part in (table, table.x, table.n):
        agree(lambda it: getattr(it, op)(skipna=skipna), part)


@pytest.mark.parametrize("op", [*OPS, "cumsum"])
def test_rows_and_options(op):
    table = NUMBERS[["x", "single", "n"]]
    for skipna in (True, False):
        agree(lambda it, skipna=skipna: getattr(it, op)(axis="columns", skipna=skipna), table)
    agree(lambda it: getattr(it, op)(numeric_only=True), table.assign(**KEYS))
    with pytest.raises(TypeError, match=r"column 'k'.*numeric_only"):
        getattr(table.assign(**KEYS).exacta, op)()


def test_other_ways_to_ask():
    table = NUMBERS.assign(j=KEYS["j"])
    agree(lambda it: it.groupby("j").x.mean(), table)
    agree(lambda it: it.groupby("j", as_index=False)[["j", "x"]].sum(), table)
    agree(lambda it: it.groupby("j").short.cumsum(), table)
    agree(lambda it: it.rolling(2)["x"].sum(), table)
    agree(lambda it: it.corr(method="pearson"), table)
    agree(lambda it: it.sum(axis=1), table[["n", "flag"]])
    agree(lambda it: it.cumsum(axis=1), NULLABLE[["n", "n"]] + 2**60)
    assert (NULLABLE[["n"]] + 2**60).exacta.cumsum(axis=1).n.iloc[1] == 2**60 + 1
    agree(lambda it: it.sum(min_count=ROWS), NUMBERS)
    agree(lambda it: it.sum(axis=1, min_count=2), NUMBERS[["x", "n"]])
    agree(lambda it: it.groupby(KEYS["k"]).sum(min_count=6), NULLABLE)
    agree(lambda it: it.groupby(KEYS["j"]).std(ddof=0), NUMBERS)


@pytest.mark.parametrize(
    "table", [NUMBERS, NULLABLE, NUMBERS[:0]], ids=["numpy", "nullable", "empty"]
)
@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize(
    ("by", "options"),
    [
        ("k", {}),
        ("k", {"dropna": False, "sort": False}),
        (["k", "j"], {"as_index": False}),
        ("kind", {"observed": False}),
        ("kind", {"observed": False, "sort": False}),
        (["kind", "k"], {"observed": False}),
        (pd.Grouper(key="day", freq="7D"), {}),
        (None, {"level": "row"}),
    ],
)
def test_groups(table, op, by, options):
    table = table.assign(**{name: keys[: len(table)] for name, keys in KEYS.items()})
    if isinstance(by, pd.Grouper):
        # The mean of an empty bin widens a column of float32 in pandas.
        table = table.drop(columns="single", errors="ignore")
    agree(lambda it: getattr(it.groupby(by, **options), op)(numeric_only=True), table)
    agree(lambda it: getattr(it.groupby(by, **options)["x"], op)(skipna=False), table)


@pytest.mark.parametrize("by", ["k", "j", ["j", "kind"], pd.Grouper(key="day", freq="MS")])
@pytest.mark.parametrize("skipna", [True, False])
def test_running_totals_by_group(by, skipna):
    for table in (NUMBERS[["x", "single", "n"]], NULLABLE):
        columns = list(table)
        agree(
            lambda it, columns=columns: it.groupby(by)[columns].cumsum(skipna=skipna),
            table.assign(**KEYS),
        )


@TABLES
@pytest.mark.parametrize("op", OPS)
def test_windows(table, op):
    for arguments in [(3,), (4, 1, True), (5, 0, True), (40, 2)]:
        agree(lambda it, arguments=arguments: getattr(it.rolling(*arguments), op)(), table)
    agree(lambda it: getattr(it.expanding(2), op)(), table.x)


@TABLES
def test_pairs(table):
    agree(lambda it: it.cov(), table)
    agree(lambda it: it.corr(min_periods=20), table)
    if len(table):
        agree(lambda it: it.corr(table.n[3:][::-1]), table.x)
        agree(lambda it: it.cov(table.n, ddof=0), table.x)


def test_the_bits_are_the_oracles():
    x, w = with_nan(1e9 + scattered(ROWS, spread=40)), scattered(ROWS, seed=3)
    table, where, keys = pd.DataFrame({"x": x, "w": w, "j": KEYS["j"]}), ~np.isnan(x), KEYS["j"]
    for op in OPS:
        assert_same(getattr(table.exacta, op)()["x"], expected(op, x, ddof=1, where=where))
        assert_same(
            getattr(table.exacta.groupby("j"), op)().x,
            grouped(op, keys, x, size=2, ddof=1, where=where),
        )
        assert_same(
            getattr(table.x.exacta.rolling(4, 2), op)(),
            running(op, x, 0, window=4, fewest=2, ddof=1, where=where),
        )
    assert_same(table.exacta.average("w")["x"], expected("average", x, w, where=where))
    assert_same(table.exacta.corr().x["w"], expected("corr", x, w, where=where))


def test_long_integers_and_times_keep_every_bit():
    start = pd.Timestamp("2261-01-01", tz="Asia/Tokyo").as_unit("ns")
    times = start + pd.to_timedelta([1, 2, None, 6], "ns")
    table = pd.DataFrame(
        {"k": [0, 0, 1, 1], "n": pd.array([2**62 + 1, 2, None, 2**62], "Int64"), "t": times}
    )
    assert table.exacta.groupby("k")["n"].sum().tolist() == [2**62 + 3, 2**62]
    assert table.exacta.groupby("k")["t"].mean().tolist() == [times[1], times[3]]
    assert table.t.exacta.mean() == start + pd.Timedelta(3, "ns")
    with pytest.raises(OverflowError):
        table.n.exacta.sum()


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("partitions", [1, 11])
def test_dask_tables_stay_lazy_and_give_the_same_bits(op, partitions):
    table = NUMBERS[["n"]].assign(
        x=with_nan(scattered(ROWS, spread=200)),
        j=KEYS["j"],
        kind=KEYS["kind"],
        f=with_nan(WHOLE % 3.0),
    )
    lazy = dd.from_pandas(table, partitions, sort=False)
    for choose in [
        lambda it: it[["x", "n"]].exacta,
        lambda it: it.exacta.groupby("f", dropna=False)[["x", "n"]],
        lambda it: it.exacta.groupby(["kind", "j"], observed=False),
        lambda it: it.exacta.groupby("f")["x"],
    ]:
        found, wanted = getattr(choose(lazy), op)(), getattr(choose(table), op)()
        assert isinstance(found, dd.Series | dd.DataFrame)
        pd.testing.assert_frame_equal(
            pd.DataFrame(found.compute()), pd.DataFrame(wanted), check_exact=True
        )
    shifted = lazy.n - getattr(lazy.x.exacta, op)()
    assert_same(shifted.compute(), table.n - getattr(table.x.exacta, op)())


def test_the_package_needs_neither_library():
    script = "import sys, exacta; exacta.nansum([1.0]); print({'pandas', 'xarray', 'dask', 'ml_dtypes'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
