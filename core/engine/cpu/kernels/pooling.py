"""Pooling, a vector of channels at a time. `windows` holds each output pixel's taps as offsets into a sample."""

from layerloom.core.engine.cpu.kernels.copying import clear, put
from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.pointers import Indices, Reals, ahead
from layerloom.core.engine.cpu.native.vectors import equal, is_nan, lanes, load, splat, store, where

# How a backward pass writes: where windows tile the input, every place is written once and nothing need be cleared.
WRITE, CLEAR_AND_ADD, ADD = range(3)

# With the usual number of taps as a constant, the compiler lays their loop out flat.
_USUAL_TAPS = 4


@inlined
def _take_maxima(x: Reals, y: Reals, winners: Reals, windows: Indices, pixels: int, taps: int, pitch: int) -> None:
    for pixel in range(pixels):
        window, channel = ahead(windows, pixel * taps), 0
        while channel < pitch:
            best, winner, number = load(x, window[0] + channel), splat(x, 0), splat(x, 0)
            for tap in range(1, taps):
                value = load(x, window[tap] + channel)
                wins = (value > best) | is_nan(value)
                number += 1
                best, winner = where(wins, value, best), where(wins, number, winner)
            store(y, pixel * pitch + channel, best)
            store(winners, pixel * pitch + channel, winner)
            channel += lanes(x)


@inlined
def _give_to_winners(
    dx: Reals, dy: Reals, winners: Reals, windows: Indices, pixels: int, taps: int, pitch: int, add: bool
) -> None:
    for pixel in range(pixels):
        window, channel = ahead(windows, pixel * taps), 0
        while channel < pitch:
            gradient, winner = load(dy, pixel * pitch + channel), load(winners, pixel * pitch + channel)
            number = splat(dx, 0)
            for tap in range(taps):
                put(dx, window[tap] + channel, where(equal(winner, number), gradient, 0), add)
                number += 1
            channel += lanes(dx)


@Kernel
def max_pool(
    x: Reals, y: Reals, winners: Reals, windows: Indices, samples: int, x_size: int, pixels: int, taps: int, pitch: int
) -> None:
    """Also notes which tap won, so that the backward pass needn't read x. A tap in the padding repeats a real one."""
    for sample in range(samples):
        source, at = ahead(x, sample * x_size), sample * pixels * pitch
        if taps == _USUAL_TAPS:
            _take_maxima(source, ahead(y, at), ahead(winners, at), windows, pixels, _USUAL_TAPS, pitch)
        else:
            _take_maxima(source, ahead(y, at), ahead(winners, at), windows, pixels, taps, pitch)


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
        target, at = ahead(dx, sample * x_size), sample * pixels * pitch
        if mode == CLEAR_AND_ADD:
            clear(target, x_size)
        if taps == _USUAL_TAPS and mode == WRITE:
            _give_to_winners(target, ahead(dy, at), ahead(winners, at), windows, pixels, _USUAL_TAPS, pitch, False)
        else:
            _give_to_winners(target, ahead(dy, at), ahead(winners, at), windows, pixels, taps, pitch, mode != WRITE)


@Kernel
def unpool(
    narrow: Reals,
    wide: Reals,
    winners: Reals,
    owners: Reals,
    windows: Indices,
    samples: int,
    x_size: int,
    pixels: int,
    taps: int,
    pitch: int,
) -> None:
    """Notes which pixel, counted from 1, wrote each place last."""
    clear(wide, samples * x_size)
    clear(owners, samples * x_size)
    for sample in range(samples):
        for pixel in range(pixels):
            at = (sample * pixels + pixel) * pitch
            for channel in range(0, pitch, lanes(wide)):
                for tap in range(taps):
                    won = equal(load(winners, at + channel), tap)
                    place = sample * x_size + windows[pixel * taps + tap] + channel
                    store(wide, place, where(won, load(narrow, at + channel), load(wide, place)))
                    store(owners, place, where(won, pixel + 1, load(owners, place)))


@Kernel
def unpool_backward(
    narrow: Reals,
    wide: Reals,
    winners: Reals,
    owners: Reals,
    windows: Indices,
    samples: int,
    x_size: int,
    pixels: int,
    taps: int,
    pitch: int,
    add: bool,
) -> None:
    for sample in range(samples):
        for pixel in range(pixels):
            at = (sample * pixels + pixel) * pitch
            for channel in range(0, pitch, lanes(wide)):
                gradient = splat(wide, 0)
                for tap in range(taps):
                    place = sample * x_size + windows[pixel * taps + tap] + channel
                    owns = equal(load(winners, at + channel), tap) & equal(load(owners, place), pixel + 1)
                    gradient = where(owns, load(wide, place), gradient)
                put(narrow, at + channel, gradient, add)


@Kernel
def sum_windows(
    wide: Reals,
    narrow: Reals,
    windows: Indices,
    samples: int,
    x_size: int,
    pixels: int,
    taps: int,
    pitch: int,
    divisor: int,
    add: bool,
) -> None:
    """A tap in the padding is negative."""
    for sample in range(samples):
        source = ahead(wide, sample * x_size)
        for pixel in range(pixels):
            window, at = ahead(windows, pixel * taps), (sample * pixels + pixel) * pitch
            for channel in range(0, pitch, lanes(wide)):
                added = splat(wide, 0)
                for tap in range(taps):
                    if window[tap] >= 0:
                        added += load(source, window[tap] + channel)
                put(narrow, at + channel, added * (1 / divisor), add)


@Kernel
def spread_windows(
    wide: Reals,
    narrow: Reals,
    windows: Indices,
    samples: int,
    x_size: int,
    pixels: int,
    taps: int,
    pitch: int,
    divisor: int,
    mode: int,
) -> None:
    for sample in range(samples):
        target = ahead(wide, sample * x_size)
        if mode == CLEAR_AND_ADD:
            clear(target, x_size)
        for pixel in range(pixels):
            window, at = ahead(windows, pixel * taps), (sample * pixels + pixel) * pitch
            for channel in range(0, pitch, lanes(wide)):
                share = load(narrow, at + channel) * (1 / divisor)
                for tap in range(taps):
                    if window[tap] >= 0:
                        put(target, window[tap] + channel, share, mode != WRITE)
