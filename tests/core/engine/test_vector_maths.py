"""Caffe's known answers, and its test on 81,719 numbers."""

import math

import numpy as np
import pytest

from layerloom.core.engine import vector_maths as maths

pytestmark = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def test_known_answers(dtype):
    def of(*values):
        return np.array(values, dtype)

    bits = 8 * of().itemsize
    for x, y, distance in [(0.9, 0, 0), (1, 2, 2), (2.7, 1.2, 2), (5, 3, 2), (-1.5, 0, bits), (-2, 1, bits)]:
        assert maths.hamming_distance(of(x), of(y)) == distance
    assert maths.asum(of(1, -2, 3)) == 6
    assert maths.sign(of(0.0, -0.0, np.nan, 4, -np.inf)).tolist() == [0, 0, 0, 1, -1]
    assert maths.sign_bit(of(-0.0, 0.0, -3)).tolist() == [1, 0, 1]
    assert not np.signbit(maths.absolute(of(-0.0))).any()
    assert maths.sign_flips(of(1, -1, 0.0, 2), of(-1, -2, -0.0, 3)) == 2


@pytest.mark.parametrize("shape", [(11, 17, 19, 23), (0,), (1,), (17,)])
def test_against_plain_loops(dtype, shape):
    x, y = np.random.default_rng(1701).standard_normal((2, *shape)).astype(dtype)
    xs, ys, wrap = x.ravel().tolist(), y.ravel().tolist(), 1 << 8 * x.itemsize
    assert maths.hamming_distance(x, y) == sum(
        ((int(a) ^ int(b)) % wrap).bit_count() for a, b in zip(xs, ys, strict=True)
    )
    assert maths.sign_flips(x, y) == sum((a < 0) != (b < 0) for a, b in zip(xs, ys, strict=True))
    assert maths.asum(x) == pytest.approx(math.fsum(map(abs, xs)), rel=1e-5 if dtype == np.float32 else 1e-12)
    for result, expected in [
        (maths.sign(x), [(a > 0) - (a < 0) for a in xs]),
        (maths.sign_bit(x), [a < 0 for a in xs]),
        (maths.absolute(x), [abs(a) for a in xs]),
        (maths.scale(-0.37, x), [dtype(-0.37) * a for a in x.flat]),
        (maths.copy(x), xs),
    ]:
        assert (result.shape, result.dtype, np.shares_memory(result, x)) == (shape, dtype, False)
        assert result.ravel().tolist() == expected


def test_views_are_read_rightly_and_misfits_refused(dtype):
    x = np.arange(-20, 20, dtype=dtype).reshape(5, 8)
    x.flags.writeable = False
    np.testing.assert_array_equal(maths.absolute(x.T[::2]), abs(x.T[::2]))
    assert maths.asum(x) == 400
    with pytest.raises(ValueError, match="can't be compared"):
        maths.hamming_distance(x, x[1:])
    with pytest.raises(TypeError, match="float32 or float64"):
        maths.asum(x.astype(int))
