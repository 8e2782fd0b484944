"""What kernels share."""

import math

from layerloom.core.engine.cuda.kernel import THREADS, Reals, cuda, helper, real, short, unsigned
from layerloom.core.program.random_stream import FIRST_FACTOR, FRACTION_BITS, SECOND_FACTOR

_WORD = 0xFFFFFFFF
_SIGNED_SECOND_FACTOR = SECOND_FACTOR - (1 << 32)  # the same low bits, and a product that fits 64


@helper
def thread_share(count: int) -> range:
    """This thread's items, of those of the whole launch."""
    return range(cuda.blockIdx.x * THREADS + cuda.threadIdx.x, count, cuda.gridDim.x * THREADS)


@helper
def block_share(count: int) -> range:
    return range(cuda.blockIdx.x, count, cuda.gridDim.x)


@helper
def within_block(count: int) -> range:
    """This thread's items, of those of its block."""
    return range(cuda.threadIdx.x, count, THREADS)


@helper
def split(number: int, size: int) -> tuple[int, int]:
    """divmod, in 32 bits, which a card does several times faster than 64."""
    quotient = short(unsigned(number) // unsigned(size))
    return quotient, number - quotient * size


@helper
def block_total(value: float, room: Reals) -> float:
    """The sum over a block's threads, for each of them. `room` is shared, with a place for each."""
    thread, half = cuda.threadIdx.x, THREADS // 2
    room[thread] = value
    cuda.syncthreads()
    while half:
        if thread < half:
            room[thread] += room[thread + half]
        cuda.syncthreads()
        half >>= 1
    result: float = room[0]
    cuda.syncthreads()
    return result


@helper
def block_largest(value: float, room: Reals) -> float:
    thread, half = cuda.threadIdx.x, THREADS // 2
    room[thread] = value
    cuda.syncthreads()
    while half:
        if thread < half and room[thread + half] > room[thread]:
            room[thread] = room[thread + half]
        cuda.syncthreads()
        half >>= 1
    result: float = room[0]
    cuda.syncthreads()
    return result


@helper
def put(target: Reals, at: int, value: float, add: bool) -> None:
    target[at] = target[at] + value if add else value


@helper
def bend(x: float, slope: float, low: float, high: float) -> float:
    """ReLU and its relatives, which other kernels end with. NaN stays NaN."""
    y = x * slope if x < real(0) else x
    return low if y < low else high if y > high else y


@helper
def sigmoid(x: float) -> float:
    small = real(math.exp(-abs(x)))
    result: float = (real(1) if x > real(0) else small) / (real(1) + small)
    return result


@helper
def sign(x: float) -> float:
    """1, −1 or 0; NaN gives 0."""
    result: float = real(1) if x > real(0) else real(-1) if x < real(0) else real(0)
    return result


@helper
def scramble(number: int) -> int:
    word = number & _WORD
    word = ((word ^ (word >> 16)) * FIRST_FACTOR) & _WORD
    word = ((word ^ (word >> 15)) * _SIGNED_SECOND_FACTOR) & _WORD
    return word ^ (word >> 16)


@helper
def uniform(key: int, place_key: int) -> float:
    result: float = real(scramble(key ^ place_key) >> (32 - FRACTION_BITS)) * real(1 / (1 << FRACTION_BITS))
    return result
