"""Products on the software device's lanes, against fractions."""

import os
from concurrent.futures import ThreadPoolExecutor

import exacta
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from data import FLOATS, hard, laid_out, scattered
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same
from test_products import complex_product, complexes, product

sizes = st.sampled_from([0, 1, 2, 3, 9, 17])


@given(st.data(), sizes, sizes, sizes)
def test_any_layout_agrees_with_fractions(data, m, k, n):
    shapes = (m, k), (k, n), data.draw(st.sampled_from([(m, n), (n,), (m, 1), ()]))
    a, b, c = (data.draw(laid_out(data.draw(hard(shape, np.float32)))) for shape in shapes)
    plain, plus, residual = product(a, b), product(a, b, c), product(-a, b, c)
    assert_same(exacta.matmul(a, b, on="model"), plain)
    assert_same(exacta.matmul(a, b, c, on="model"), plus)
    assert_same(exacta.residual(a, b, c, on="model"), residual)
    with exacta.ResidentMatrix(a, on="model") as resident:
        assert_same(resident @ b, plain)
        assert_same(resident.matmul(b, c), plus)
        assert_same(resident.residual(b, c), residual)


@pytest.mark.parametrize("on", [None, "model"])
@pytest.mark.parametrize("kind", FLOATS)
def test_a_handle_takes_whatever_matmul_does(on, kind):
    a, x = scattered((2, 5, 7), kind, 3), scattered((7, 3), kind, 3)
    resident = exacta.ResidentMatrix(a, on=on)
    assert_same(resident @ x, product(a, x))
    assert_same(resident.matmul(x, dtype=float), product(a, x, None, float))
    assert_same(resident @ x.astype(float), product(a.astype(float), x.astype(float)))
    if kind != np.float16:
        sparse = exacta.ResidentMatrix(scipy.sparse.coo_array(a[0]), on=on)
        assert_same(sparse @ x, product(a[0], x))
        z, w = (complexes(shape, np.result_type(kind, 1j)) for shape in [(4, 7), (7, 2)])
        assert_same(exacta.ResidentMatrix(z, on=on) @ w, complex_product(z, w))


def test_a_handle_has_its_own_copy_and_outlasts_errors_and_closing():
    a, x = scattered((20, 7), np.float32), scattered((7, 1), np.float32)
    resident, wanted = exacta.ResidentMatrix(a, on="model"), product(a, x)
    a[...] = 0
    assert_same(resident @ x, wanted)
    with pytest.raises(ValueError, match="do not multiply"):
        resident @ x[1:]
    resident.close()
    assert_same(resident @ x, wanted)


def test_labels_must_match():
    resident = exacta.ResidentMatrix(pd.DataFrame({"p": [1.0], "q": [2.0]}))
    assert (resident @ pd.Series({"p": 1.0, "q": 3.0})).tolist() == [7.0]
    with pytest.raises(ValueError, match="labels"):
        resident @ pd.Series({"q": 3.0, "p": 1.0})


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_a_forked_child_share_a_handle():
    a, x = scattered((20, 7), np.float32), scattered((7, 40), np.float32)
    resident, wanted = exacta.ResidentMatrix(a, on="model"), product(a, x)
    with ThreadPoolExecutor(4) as pool:
        assert_same(np.transpose(list(pool.map(resident.matmul, x.T))), wanted)
    if (child := os.fork()) == 0:
        try:
            os._exit(int((resident @ x).tobytes() != wanted.tobytes()))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
