"""Caffe's functions over flat arrays of any length. Sums are left one for each thread."""

import math

from layerloom.core.engine.cuda.kernel import THREADS, Doubles, Kernel, Longs, Reals, cuda, helper, real
from layerloom.core.engine.cuda.kernels.common import sign, thread_share

MAPS = ("sign", "sign-bit", "abs", "scale", "copy")
SIGN, SIGN_BIT, ABS, SCALE, COPY = range(len(MAPS))

_LIMIT, _LARGEST = 2.0**63, 2**63 - 1


@Kernel
def map_numbers(x: Reals, out: Reals, count: int, function: int, factor: float) -> None:
    for at in thread_share(count):
        value = x[at]
        if function == SIGN:
            value = sign(value)
        elif function == SIGN_BIT:
            value = real(1) if math.copysign(real(1), value) < real(0) else real(0)
        elif function == ABS:
            value = abs(value)
        elif function == SCALE:
            value *= factor
        out[at] = value


@Kernel
def absolute_sum(x: Reals, out: Doubles, count: int) -> None:
    total = 0.0
    for at in thread_share(count):
        total += float(abs(x[at]))
    out[cuda.blockIdx.x * THREADS + cuda.threadIdx.x] = total


@helper
def _truncate(x: float) -> int:
    """Beyond 64 bits it stays at the nearest end, and NaN gives 0."""
    if abs(x) < real(_LIMIT):
        return int(x)
    return _LARGEST if x > real(0) else -_LARGEST - 1 if x < real(0) else 0


@Kernel
def hamming_distance(x: Reals, y: Reals, out: Longs, count: int, bits: int) -> None:
    total = 0
    for at in thread_share(count):
        differing = _truncate(x[at]) ^ _truncate(y[at])
        total += cuda.popc(differing & 0xFFFFFFFF) + (cuda.popc((differing >> 32) & 0xFFFFFFFF) if bits > 32 else 0)
    out[cuda.blockIdx.x * THREADS + cuda.threadIdx.x] = total
