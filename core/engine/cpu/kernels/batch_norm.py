"""Batch normalisation. Each shard sums over its own samples, the shards meet, and each then combines all the sums.

`sums` holds three rows of `pitch` for each shard: a count, then two sums. `moments` holds two rows: each channel's
mean, and 1 / its spread.
"""

from layerloom.core.engine.cpu.kernels.copying import clear, put
from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.pointers import Doubles, Reals, ahead
from layerloom.core.engine.cpu.native.vectors import fma, lanes, load, splat, sqrt, store, where


@inlined
def _block_size(pitch: int) -> int:
    """Channels take turns within a block of rows. It is short, so that memory is still read almost straight through."""
    return pitch * max(4, 512 // pitch)


@inlined
def _finish_moments(moments: Reals, pitch: int, epsilon: float) -> None:
    for at in range(pitch, 2 * pitch, lanes(moments)):
        store(moments, at, 1 / sqrt(load(moments, at) + epsilon))


@Kernel
def measure_channels(x: Reals, sums: Reals, size: int, pitch: int) -> None:
    """Gives the count, the mean and the squared deviations. Measuring from the first row keeps the squares small."""
    clear(sums, 3 * pitch)
    length = _block_size(pitch)
    for block in range(0, size, length):
        for channel in range(0, pitch, lanes(x)):
            origin, added, squares = load(x, channel), splat(x, 0), splat(x, 0)
            at = block + channel
            while at < min(block + length, size):
                value = load(x, at) - origin
                at, added, squares = at + pitch, added + value, fma(value, value, squares)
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
    """The two sums are the gradients of the bias and the weight."""
    clear(sums, 3 * pitch)
    length = _block_size(pitch)
    for block in range(0, size, length):
        for channel in range(0, pitch, lanes(x)):
            mean, factor = load(moments, channel), load(moments, pitch + channel)
            scale, shift, added, aligned = load(weight, channel), load(bias, channel), splat(x, 0), splat(x, 0)
            at = block + channel
            while at < min(block + length, size):
                standard, gradient = (load(x, at) - mean) * factor, load(dy, at)
                if rectified:
                    gradient = where(fma(standard, scale, shift) > 0, gradient, 0)
                at, added, aligned = at + pitch, added + gradient, fma(gradient, standard, aligned)
            put(sums, pitch + channel, added, True)
            put(sums, 2 * pitch + channel, aligned, True)


@Kernel
def combine_gradient(sums: Reals, means: Reals, shards: int, count: int, pitch: int) -> None:
    """The means of the two sums over the whole batch. With no shards they are 0: the moments count as constants."""
    for at in range(0, 2 * pitch, lanes(sums)):
        added = splat(sums, 0)
        for shard in range(shards):
            added += load(sums, (3 * shard + 1) * pitch + at)
        store(means, at, added * (1 / count))


@Kernel
def standardise_backward(
    dx: Reals,
    dy: Reals,
    x: Reals,
    moments: Reals,
    weight: Reals,
    bias: Reals,
    means: Reals,
    size: int,
    pitch: int,
    rectified: bool,
    add: bool,
) -> None:
    for row in range(0, size, pitch):
        for channel in range(0, pitch, lanes(x)):
            factor, scale, gradient = load(moments, pitch + channel), load(weight, channel), load(dy, row + channel)
            standard = (load(x, row + channel) - load(moments, channel)) * factor
            if rectified:
                gradient = where(fma(standard, scale, load(bias, channel)) > 0, gradient, 0)
            gradient -= fma(standard, load(means, pitch + channel), load(means, channel))
            put(dx, row + channel, gradient * (scale * factor), add)
