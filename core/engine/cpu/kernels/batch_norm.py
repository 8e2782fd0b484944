"""Batch normalisation. Each shard sums over its own samples, the shards meet, and each then combines all the sums.

`sums` holds three rows of `pitch` for each shard: a count, then two sums. `moments` holds two rows: each channel's
mean, and 1 / its spread.
"""

from layerloom.core.engine.cpu.kernels.copying import clear, put
from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.pointers import Doubles, Reals, ahead
from layerloom.core.engine.cpu.native.vectors import fma, lanes, load, splat, sqrt, store, where

# Adding up in blocks keeps the rounding small, and the block in the first-level cache.
_BLOCK_ROWS = 64


@inlined
def _finish_moments(moments: Reals, pitch: int, epsilon: float) -> None:
    for at in range(pitch, 2 * pitch, lanes(moments)):
        store(moments, at, 1 / sqrt(load(moments, at) + epsilon))


@Kernel
def measure_channels(x: Reals, sums: Reals, size: int, pitch: int) -> None:
    """Gives the count, the mean and the squared deviations. Measuring from the first row keeps the squares small."""
    clear(sums, 3 * pitch)
    for block in range(0, size, _BLOCK_ROWS * pitch):
        for channel in range(0, pitch, lanes(x)):
            origin, added, squares = load(x, channel), splat(x, 0), splat(x, 0)
            for at in range(block + channel, min(block + _BLOCK_ROWS * pitch, size), pitch):
                value = load(x, at) - origin
                added, squares = added + value, fma(value, value, squares)
            put(sums, pitch + channel, added, True)
            put(sums, 2 * pitch + channel, squares, True)
    count = size // pitch
    for channel in range(0, pitch, lanes(x)):
        added = load(sums, pitch + channel)
        squares = load(sums, 2 * pitch + channel) - added * added / count
        store(sums, channel, count)
        store(sums, pitch + channel, load(x, channel) + added / count)
        store(sums, 2 * pitch + channel, where(squares < 0, 0, squares))


@Kernel
def combine_channels(
    sums: Reals, moments: Reals, means: Reals, variances: Reals, numbers: Doubles, shards: int, pitch: int, first: int
) -> None:
    """`numbers` holds epsilon and the momentum. The shard with the batch's first sample moves the running averages."""
    for channel in range(0, pitch, lanes(sums)):
        count, mean, squares = splat(sums, 0), splat(sums, 0), splat(sums, 0)
        for shard in range(shards):
            own = ahead(sums, shard * 3 * pitch + channel)
            more, gap = load(own, 0), load(own, pitch) - mean
            share = more / (count + more)
            squares += load(own, 2 * pitch) + gap * gap * count * share
            count, mean = count + more, fma(gap, share, mean)
        store(moments, channel, mean)
        store(moments, pitch + channel, squares / count)
        if first == 0:
            put(means, channel, (mean - load(means, channel)) * numbers[1], True)
            put(variances, channel, (squares / (count - 1) - load(variances, channel)) * numbers[1], True)
    _finish_moments(moments, pitch, numbers[0])


@Kernel
def recall_channels(moments: Reals, means: Reals, variances: Reals, numbers: Doubles, pitch: int) -> None:
    for channel in range(0, pitch, lanes(moments)):
        store(moments, channel, load(means, channel))
        store(moments, pitch + channel, load(variances, channel))
    _finish_moments(moments, pitch, numbers[0])


@Kernel
def standardise(
    x: Reals, y: Reals, moments: Reals, weight: Reals, bias: Reals, size: int, pitch: int, rectify: bool
) -> None:
    for row in range(0, size, pitch):
        for channel in range(0, pitch, lanes(x)):
            standard = (load(x, row + channel) - load(moments, channel)) * load(moments, pitch + channel)
            value = fma(standard, load(weight, channel), load(bias, channel))
            store(y, row + channel, where(value < 0, 0, value) if rectify else value)


@Kernel
def measure_gradient(
    dy: Reals, x: Reals, moments: Reals, weight: Reals, bias: Reals, sums: Reals, size: int, pitch: int, rectified: bool
) -> None:
    """Takes dy back through a fused ReLU, in place. Its two sums are the gradients of the bias and the weight."""
    clear(sums, 3 * pitch)
    for block in range(0, size, _BLOCK_ROWS * pitch):
        for channel in range(0, pitch, lanes(x)):
            mean, factor = load(moments, channel), load(moments, pitch + channel)
            scale, shift, added, aligned = load(weight, channel), load(bias, channel), splat(x, 0), splat(x, 0)
            for at in range(block + channel, min(block + _BLOCK_ROWS * pitch, size), pitch):
                standard, gradient = (load(x, at) - mean) * factor, load(dy, at)
                if rectified:
                    gradient = where(fma(standard, scale, shift) > 0, gradient, 0)
                    store(dy, at, gradient)
                added, aligned = added + gradient, fma(gradient, standard, aligned)
            put(sums, pitch + channel, added, True)
            put(sums, 2 * pitch + channel, aligned, True)


@Kernel
def standardise_backward(
    dx: Reals,
    dy: Reals,
    x: Reals,
    moments: Reals,
    weight: Reals,
    sums: Reals,
    shards: int,
    count: int,
    size: int,
    pitch: int,
    add: bool,
) -> None:
    """With no shards' sums, the moments count as constants."""
    for block in range(0, size, _BLOCK_ROWS * pitch):
        for channel in range(0, pitch, lanes(x)):
            mean, factor = load(moments, channel), load(moments, pitch + channel)
            added, aligned = splat(x, 0), splat(x, 0)
            for own in range(channel, shards * 3 * pitch, 3 * pitch):
                added, aligned = added + load(sums, own + pitch), aligned + load(sums, own + 2 * pitch)
            added, aligned, scale = added * (1 / count), aligned * factor * (1 / count), load(weight, channel) * factor
            for at in range(block + channel, min(block + _BLOCK_ROWS * pitch, size), pitch):
                put(dx, at, (load(dy, at) - added - (load(x, at) - mean) * aligned) * scale, add)
