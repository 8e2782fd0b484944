"""Caffe's functions over flat arrays of any length."""

from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.maths import count_bits, truncate, with_sign
from layerloom.core.engine.cpu.native.pointers import Doubles, Longs, Reals
from layerloom.core.engine.cpu.native.vectors import Vector, absolute, lanes, load, splat, store, total, where

MAPS = ("sign", "sign-bit", "abs", "scale", "copy")
SIGN, SIGN_BIT, ABS, SCALE, COPY = range(len(MAPS))

_BLOCK_VECTORS = 128  # sums in float32 stay this short; the blocks add up in float64


@inlined
def sign(x: Vector) -> Vector:
    """1, −1 or 0; NaN gives 0."""
    return where(x > 0, 1, where(x < 0, -1, 0))


@inlined
def _mapped(function: int, x: Vector, factor: float) -> Vector:
    if function == SIGN:
        return sign(x)
    if function == SIGN_BIT:
        return where(with_sign(1, x) < 0, 1, 0)
    if function == ABS:
        return absolute(x)
    return x * factor if function == SCALE else x


@Kernel
def map_numbers(x: Reals, y: Reals, spare: Reals, factor: Doubles, count: int, function: int) -> None:
    """`spare` is room for one vector, through which the last few numbers go."""
    whole = count - count % lanes(x)
    for at in range(0, whole, lanes(x)):
        store(y, at, _mapped(function, load(x, at), factor[0]))
    for at in range(whole, count):
        spare[at - whole] = x[at]
    store(spare, 0, _mapped(function, load(spare, 0), factor[0]))
    for at in range(whole, count):
        y[at] = spare[at - whole]


@Kernel
def absolute_sum(x: Reals, result: Doubles, count: int) -> None:
    whole, added = count - count % lanes(x), 0.0
    for block in range(0, whole, _BLOCK_VECTORS * lanes(x)):
        part = splat(x, 0)
        for at in range(block, min(block + _BLOCK_VECTORS * lanes(x), whole), lanes(x)):
            part += absolute(load(x, at))
        added += total(part)
    for at in range(whole, count):
        added += abs(x[at])
    result[0] = added


@Kernel
def hamming_distance(x: Reals, y: Reals, result: Longs, count: int, bits: int) -> None:
    """Each value is cut to a whole number and wrapped to so many bits."""
    mask, distance = -1 if bits == 64 else (1 << bits) - 1, 0
    for at in range(count):
        distance += count_bits((truncate(x[at]) ^ truncate(y[at])) & mask)
    result[0] = distance
