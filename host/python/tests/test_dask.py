import dask.array as da
import exacta
import numpy as np
import pytest
from data import UNARY, problems, scattered
from distributed import Client, LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import assert_same, expected


@st.composite
def chunked(draw, a):
    cuts = (sorted(draw(st.lists(st.integers(0, n), max_size=2))) for n in a.shape)
    chunks = (np.diff([0, *at, n]).tolist() for at, n in zip(cuts, a.shape, strict=True))
    return da.from_array(a, tuple(map(tuple, chunks)))


@settings(max_examples=150)
@given(st.data(), problems(), st.sampled_from([*UNARY, "dot"]))
def test_any_chunks_agree_with_fractions(data, problem, op):
    x, y, axis = problem
    operands = [x, y] if op == "dot" else [x]
    lazy = getattr(exacta, op)(*(data.draw(chunked(a)) for a in operands), axis=axis)
    wanted = expected(op, *operands, axis=axis)
    assert (lazy.shape, lazy.dtype) == (wanted.shape, wanted.dtype)
    assert_same(lazy.compute(scheduler="sync"), wanted)


def test_a_cluster_gives_the_same_bits_for_any_chunks():
    x = scattered((600, 4))
    wanted = [expected("sum", x), expected("std", x, axis=0), expected("dot", x, x[0], axis=1)]
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster):
        rounded = set()
        for chunks in [(600, 4), (250, 3), (17, 2)]:
            a = da.from_array(x, chunks)
            found = da.compute(exacta.sum(a), exacta.std(a, axis=0), exacta.dot(a, x[0]))
            for pair in zip(found, wanted, strict=True):
                assert_same(*pair)
            assert_same(exacta.Accumulator().add(a).sum(), wanted[0])
            rounded.add(a.sum(axis=0).compute().tobytes())
    assert len(rounded) > 1, "these data should show Dask's own sum depending on the chunks"


def test_chunks_of_unknown_length():
    x = scattered(100)
    a = da.from_array(x, 7)
    assert_same(exacta.mean(a[a > 0]).compute(), expected("mean", x[x > 0]))


def test_an_empty_chunk_adds_nothing_to_a_dot_product():
    a, b = (da.from_array(np.array([3.0]), (chunks,)) for chunks in [(0, 1), (1,)])
    assert exacta.dot(a, b).compute() == 9


def test_complex_chunks():
    z = scattered((30, 4)).view(complex)
    found = exacta.sum(da.from_array(z, (7, 1)), 0, keepdims=True).compute()
    assert_same(found.view(float), expected("sum", z.view(float), axis=0)[np.newaxis])


def test_a_masked_chunk_is_never_read_as_if_whole():
    masked = da.ma.masked_less(da.arange(1.0, 10, chunks=3), 2)
    assert_same(exacta.sum(masked).compute(), 44.0)
    # Dask does not know that these chunks are masked.
    with pytest.raises(ValueError, match="masked"):
        exacta.sum(masked.map_blocks(lambda chunk: chunk, meta=np.empty(0))).compute()
