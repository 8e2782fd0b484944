"""Convolutions in which no channels mix, a vector of channels at a time. A tap in the padding is negative.

Four samples go side by side. They share the table and the weights, and their sums don't wait for each other. Where
fewer are left, the last one stands in for the missing ones.
"""

from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.pointers import Indices, Reals, ahead
from layerloom.core.engine.cpu.native.tile import ADD, RECTIFY
from layerloom.core.engine.cpu.native.vectors import Vector, fma, lanes, load, store, where


@inlined
def _four(memory: Reals, first: int, samples: int, size: int) -> tuple[Reals, Reals, Reals, Reals]:
    last = samples - 1
    return (
        ahead(memory, first * size),
        ahead(memory, min(first + 1, last) * size),
        ahead(memory, min(first + 2, last) * size),
        ahead(memory, min(first + 3, last) * size),
    )


@inlined
def _finished(added: Vector, y: Reals, at: int, finish: int) -> Vector:
    if finish == RECTIFY:
        return where(added < 0, 0, added)
    return added + load(y, at) if finish == ADD else added


@Kernel
def depthwise(
    x: Reals,
    weight: Reals,
    y: Reals,
    start: Reals,
    windows: Indices,
    samples: int,
    x_size: int,
    pixels: int,
    taps: int,
    pitch: int,
    finish: int,
) -> None:
    for first in range(0, samples, 4):
        (x0, x1, x2, x3), (y0, y1, y2, y3) = _four(x, first, samples, x_size), _four(y, first, samples, pixels * pitch)
        for pixel in range(pixels):
            window = ahead(windows, pixel * taps)
            for channel in range(0, pitch, lanes(x)):
                a = b = c = d = load(start, channel)
                for tap in range(taps):
                    if window[tap] >= 0:
                        at, factor = window[tap] + channel, load(weight, tap * pitch + channel)
                        a, b = fma(load(x0, at), factor, a), fma(load(x1, at), factor, b)
                        c, d = fma(load(x2, at), factor, c), fma(load(x3, at), factor, d)
                at = pixel * pitch + channel
                # All are read before any is written, since they may be the same sample.
                a, b = _finished(a, y0, at, finish), _finished(b, y1, at, finish)
                c, d = _finished(c, y2, at, finish), _finished(d, y3, at, finish)
                store(y0, at, a)
                store(y1, at, b)
                store(y2, at, c)
                store(y3, at, d)


@Kernel
def depthwise_weight_gradient(
    x: Reals,
    dy: Reals,
    gradient: Reals,
    windows: Indices,
    samples: int,
    x_size: int,
    pixels: int,
    taps: int,
    pitch: int,
) -> None:
    for first in range(0, samples, 4):
        (x0, x1, x2, x3), (y0, y1, y2, y3) = _four(x, first, samples, x_size), _four(dy, first, samples, pixels * pitch)
        for pixel in range(pixels):
            window = ahead(windows, pixel * taps)
            for channel in range(0, pitch, lanes(x)):
                at = pixel * pitch + channel
                a, b = load(y0, at), load(y1, at) * (1.0 if first + 1 < samples else 0.0)
                c, d = (
                    load(y2, at) * (1.0 if first + 2 < samples else 0.0),
                    load(y3, at) * (1.0 if first + 3 < samples else 0.0),
                )
                for tap in range(taps):
                    if window[tap] >= 0:
                        at, place = window[tap] + channel, tap * pitch + channel
                        added = fma(load(x0, at), a, fma(load(x1, at), b, fma(load(x2, at), c, load(x3, at) * d)))
                        store(gradient, place, load(gradient, place) + added)
