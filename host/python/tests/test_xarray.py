"""The accessor gives xarray's labels, types and gaps, with the oracle's bits, and stays lazy."""

import warnings

import dask
import exacta.xarray  # noqa: F401
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from data import scattered, with_nan
from oracle import assert_same, expected, grouped, running

OPS = ["sum", "mean", "var", "std"]
COORDS = {
    "time": pd.date_range("2020-01-05", periods=12, freq="11D"),
    "lat": ("lat", [-30.0, 0.0, 45.0], {"units": "degrees_north"}),
    "lon": [0, 90],
    "zone": ("lat", ["s", "n", "n"]),
}
FIELD = xr.DataArray(
    with_nan(scattered((12, 3, 2), spread=2)), COORDS, ("time", "lat", "lon"), "t", {"units": "K"}
)
DATASET = xr.Dataset(
    {"t": FIELD, "single": FIELD.isel(lon=0, drop=True).astype("f4"), "n": ("lat", [1, 2, 4])},
    attrs={"title": "test"},
)
WEIGHTS = np.cos(np.deg2rad(FIELD.lat)).drop_attrs(deep=False)
OBJECTS = pytest.mark.parametrize(
    "labelled",
    [FIELD, FIELD.chunk(time=5, lat=2), DATASET, DATASET.chunk(time=5, lat=2)],
    ids=["array", "lazy array", "dataset", "lazy dataset"],
)


def never(*_, **__):
    pytest.fail("it was computed")


def agree(call, labelled):
    """Makes one call through the accessor and through xarray."""
    with dask.config.set(scheduler=never):
        found = call(labelled.exacta)
    assert dask.is_dask_collection(found) == dask.is_dask_collection(labelled)
    with warnings.catch_warnings(action="ignore"), xr.set_options(use_bottleneck=False):
        theirs = call(labelled.compute())
    found = found.compute()
    xr.testing.assert_allclose(found, theirs, rtol=1e-5, atol=1e-6)
    xr.testing.assert_identical(xr.zeros_like(found), xr.zeros_like(theirs))
    assert getattr(found, "dtypes", None) == getattr(theirs, "dtypes", None)


@OBJECTS
@pytest.mark.parametrize("op", OPS)
def test_dimensions(labelled, op):
    for dim, options in [
        (None, {}),
        ("time", {"skipna": False}),
        (("lat", "lon"), {"keep_attrs": False}),
    ]:
        agree(lambda it, dim=dim, options=options: getattr(it, op)(dim, **options), labelled)


@OBJECTS
def test_options_and_running_totals(labelled):
    agree(lambda it: it.sum("lat", min_count=3), labelled)
    agree(lambda it: it.var("lat", ddof=1), labelled)
    agree(lambda it: it.cumsum("time"), labelled)
    agree(lambda it: it.cumsum("lat", skipna=False), labelled)


@OBJECTS
@pytest.mark.parametrize("op", OPS[:2])
def test_weights(labelled, op):
    agree(lambda it: getattr(it.weighted(WEIGHTS), op)("lat"), labelled)
    agree(lambda it: getattr(it.weighted(WEIGHTS[::-1][:2]), op)(skipna=False), labelled)


@OBJECTS
@pytest.mark.parametrize("op", OPS)
def test_windows_and_groups(labelled, op):
    agree(lambda it: getattr(it.rolling(time=3), op)(), labelled)
    agree(lambda it: getattr(it.rolling({"time": 4}, min_periods=2, center=True), op)(), labelled)
    labelled = labelled.assign_coords(zone=FIELD.zone)
    for dim in ("time", ("lon", "time"), ...):
        agree(lambda it, dim=dim: getattr(it.groupby("time.month"), op)(dim), labelled)
    for group in ("time.month", "zone"):
        agree(lambda it, group=group: getattr(it.groupby(group), op)(), labelled)


@pytest.mark.parametrize("chunks", [None, 2])
def test_the_bits_are_the_oracles(chunks):
    x = with_nan(1e9 + scattered(FIELD.shape, spread=40))
    field, where = FIELD.copy(data=x), ~np.isnan(x)
    ours = (field.chunk(chunks) if chunks else field).exacta
    assert_same(ours.std("time"), expected("std", x, axis=0, where=where))
    wanted = expected("average", x, WEIGHTS.values[:, None], axis=(1, 2), where=where)
    assert_same(ours.weighted(WEIGHTS).mean(("lat", "lon")), wanted)
    assert_same(ours.rolling(time=3).var(), running("var", x, 0, window=3, fewest=3, where=where))
    months = FIELD.time.dt.month.values - 1
    assert_same(
        ours.groupby("time.month").sum().T, grouped("sum", months, x.T, size=5, where=where.T)
    )


def test_a_dataset_keeps_its_times():
    dataset = xr.Dataset({"d": ("t", np.array([1, 3], "m8[s]")), "at": ("t", COORDS["time"][:2])})
    xr.testing.assert_identical(dataset.exacta.mean(), dataset.mean())
    xr.testing.assert_identical(dataset[["d"]].exacta.sum(), dataset[["d"]].sum())


def test_a_wrong_argument_is_named():
    with pytest.raises(ValueError, match="not among the dimensions"):
        FIELD.exacta.sum("depth")
    with pytest.raises(ValueError, match="fillna"):
        FIELD.exacta.weighted(WEIGHTS.where(FIELD.lat > 0))
    with pytest.raises(TypeError, match="one dimension"):
        FIELD.exacta.cumsum()
