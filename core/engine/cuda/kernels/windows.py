"""Pools, depthwise convolutions and copies. Tables are [tap, place], and hold −1 where there is nothing to read."""

from layerloom.core.engine.cuda.kernel import THREADS, Indices, Kernel, Reals, cuda, real
from layerloom.core.engine.cuda.kernels.common import (
    bend,
    block_share,
    block_total,
    put,
    split,
    thread_share,
    within_block,
)


@Kernel
def collect(
    x: Reals, y: Reals, sources: Indices, planes: int, x_plane: int, y_plane: int, taps: int, factor: float, add: bool
) -> None:
    """Each number of y is the sum of some of x's in the same plane, times `factor`."""
    for at in thread_share(planes * y_plane):
        plane, place = split(at, y_plane)
        total = real(0)
        for tap in range(taps):
            source = sources[tap * y_plane + place]
            if source >= 0:
                total += x[plane * x_plane + source]
        put(y, at, total * factor, add)


@Kernel
def depthwise(
    x: Reals,
    y: Reals,
    weight: Reals,
    bias: Reals,
    sources: Indices,
    planes: int,
    channels: int,
    x_plane: int,
    y_plane: int,
    taps: int,
    has_bias: bool,
    add: bool,
    slope: float,
    low: float,
    high: float,
) -> None:
    for at in thread_share(planes * y_plane):
        plane, place = split(at, y_plane)
        channel = split(plane, channels)[1]
        total = bias[channel] if has_bias else real(0)
        for tap in range(taps):
            source = sources[tap * y_plane + place]
            if source >= 0:
                total += x[plane * x_plane + source] * weight[channel * taps + tap]
        put(y, at, bend(total, slope, low, high), add)


@Kernel
def depthwise_gradient(
    wide: Reals,
    narrow: Reals,
    parts: Reals,
    sources: Indices,
    samples: int,
    channels: int,
    wide_plane: int,
    narrow_plane: int,
    taps: int,
    splits: int,
) -> None:
    """Writes [split, channel, tap]. A split has every so many samples."""
    room = cuda.shared.array(THREADS, real)
    for task in block_share(splits * channels * taps):
        rest, tap = split(task, taps)
        part, channel = split(rest, channels)
        total = real(0)
        for item in within_block(split(samples - part + splits - 1, splits)[0] * narrow_plane):
            number, place = split(item, narrow_plane)
            plane, source = (part + number * splits) * channels + channel, sources[tap * narrow_plane + place]
            if source >= 0:
                total += wide[plane * wide_plane + source] * narrow[plane * narrow_plane + place]
        total = block_total(total, room)
        if cuda.threadIdx.x == 0:
            parts[task] = total


@Kernel
def max_pool(
    x: Reals, y: Reals, winners: Reals, sources: Indices, planes: int, x_plane: int, y_plane: int, taps: int
) -> None:
    """Of equal numbers the first wins, and NaN beats all."""
    for at in thread_share(planes * y_plane):
        plane, place = split(at, y_plane)
        best, winner = real(0), -1
        for tap in range(taps):
            source = sources[tap * y_plane + place]
            if source >= 0:
                value = x[plane * x_plane + source]
                if winner < 0 or (best == best and not value <= best):
                    best, winner = value, tap
        y[at], winners[at] = best, real(winner)


@Kernel
def to_winners(
    narrow: Reals,
    wide: Reals,
    winners: Reals,
    readers: Indices,
    reading_taps: Indices,
    planes: int,
    narrow_plane: int,
    wide_plane: int,
    most_readers: int,
    last_only: bool,
    add: bool,
) -> None:
    """Each pixel gets the numbers of the windows that it won: their sum, or the last."""
    for at in thread_share(planes * wide_plane):
        plane, place = split(at, wide_plane)
        total = real(0)
        for number in range(most_readers):
            reader, tap = readers[number * wide_plane + place], reading_taps[number * wide_plane + place]
            if reader >= 0 and winners[plane * narrow_plane + reader] == real(tap):
                total = narrow[plane * narrow_plane + reader] + (real(0) if last_only else total)
        put(wide, at, total, add)


@Kernel
def from_winners(
    wide: Reals,
    narrow: Reals,
    winners: Reals,
    sources: Indices,
    readers: Indices,
    reading_taps: Indices,
    planes: int,
    narrow_plane: int,
    wide_plane: int,
    most_readers: int,
    add: bool,
) -> None:
    """The reverse of `to_winners` with `last_only`."""
    for at in thread_share(planes * narrow_plane):
        plane, window = split(at, narrow_plane)
        place = sources[int(winners[at]) * narrow_plane + window]
        value = wide[plane * wide_plane + place]
        for number in range(most_readers):
            reader, tap = readers[number * wide_plane + place], reading_taps[number * wide_plane + place]
            if reader > window and winners[plane * narrow_plane + reader] == real(tap):
                value = real(0)
        put(narrow, at, value, add)
