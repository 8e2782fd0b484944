"""Pooling, a vector of channels at a time. `windows` holds each output pixel's taps as offsets into a sample."""

from layerloom.core.engine.cpu.kernels.copying import clear
from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.pointers import Indices, Reals, ahead
from layerloom.core.engine.cpu.native.vectors import equal, is_nan, lanes, load, splat, store, where

# How a backward pass writes: where windows tile the input, every place is written once and nothing need be cleared.
WRITE, CLEAR_AND_ADD, ADD = range(3)


@Kernel
def max_pool(
    x: Reals,
    y: Reals,
    winners: Reals,
    windows: Indices,
    samples: int,
    x_size: int,
    pixels: int,
    taps: int,
    pitch: int,
) -> None:
    """Also notes which tap won, so that the backward pass needn't read x. A tap in the padding repeats a real one."""
    for sample in range(samples):
        source = ahead(x, sample * x_size)
        for pixel in range(pixels):
            window, at = ahead(windows, pixel * taps), (sample * pixels + pixel) * pitch
            for channel in range(0, pitch, lanes(x)):
                best, winner, number = load(source, window[0] + channel), splat(x, 0), splat(x, 0)
                for tap in range(1, taps):
                    value = load(source, window[tap] + channel)
                    wins = (value > best) | is_nan(value)
                    number += 1
                    best, winner = where(wins, value, best), where(wins, number, winner)
                store(y, at + channel, best)
                store(winners, at + channel, winner)


@Kernel
def max_pool_backward(
    dx: Reals,
    dy: Reals,
    winners: Reals,
    windows: Indices,
    samples: int,
    x_size: int,
    pixels: int,
    taps: int,
    pitch: int,
    mode: int,
) -> None:
    for sample in range(samples):
        target = ahead(dx, sample * x_size)
        if mode == CLEAR_AND_ADD:
            clear(target, x_size)
        for pixel in range(pixels):
            window, at = ahead(windows, pixel * taps), (sample * pixels + pixel) * pitch
            for channel in range(0, pitch, lanes(dx)):
                gradient, winner, number = load(dy, at + channel), load(winners, at + channel), splat(dx, 0)
                for tap in range(taps):
                    share, place = where(equal(winner, number), gradient, 0), window[tap] + channel
                    store(target, place, share if mode == WRITE else share + load(target, place))
                    number += 1


@Kernel
def average_pool(
    x: Reals, y: Reals, windows: Indices, samples: int, x_size: int, pixels: int, taps: int, pitch: int
) -> None:
    """A tap in the padding is negative."""
    for sample in range(samples):
        source = ahead(x, sample * x_size)
        for pixel in range(pixels):
            window, at = ahead(windows, pixel * taps), (sample * pixels + pixel) * pitch
            for channel in range(0, pitch, lanes(x)):
                added = splat(x, 0)
                for tap in range(taps):
                    if window[tap] >= 0:
                        added += load(source, window[tap] + channel)
                store(y, at + channel, added * (1 / taps))


@Kernel
def average_pool_backward(
    dx: Reals, dy: Reals, windows: Indices, samples: int, x_size: int, pixels: int, taps: int, pitch: int, mode: int
) -> None:
    for sample in range(samples):
        target = ahead(dx, sample * x_size)
        if mode == CLEAR_AND_ADD:
            clear(target, x_size)
        for pixel in range(pixels):
            window, at = ahead(windows, pixel * taps), (sample * pixels + pixel) * pitch
            for channel in range(0, pitch, lanes(dx)):
                share = load(dy, at + channel) * (1 / taps)
                for tap in range(taps):
                    if window[tap] >= 0:
                        place = window[tap] + channel
                        store(target, place, share if mode == WRITE else share + load(target, place))
