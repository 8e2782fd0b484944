"""Convolutions in which no channels mix, a vector of channels at a time. A tap in the padding is negative."""

from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.pointers import Indices, Reals, ahead
from layerloom.core.engine.cpu.native.tile import ADD, RECTIFY
from layerloom.core.engine.cpu.native.vectors import fma, lanes, load, splat, store, where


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
    for sample in range(samples):
        source = ahead(x, sample * x_size)
        for pixel in range(pixels):
            window, at = ahead(windows, pixel * taps), (sample * pixels + pixel) * pitch
            for channel in range(0, pitch, lanes(x)):
                added = load(start, channel)
                for tap in range(taps):
                    if window[tap] >= 0:
                        added = fma(load(source, window[tap] + channel), load(weight, tap * pitch + channel), added)
                if finish == RECTIFY:
                    added = where(added < 0, 0, added)
                elif finish == ADD:
                    added += load(y, at + channel)
                store(y, at + channel, added)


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
    for sample in range(samples):
        source, outer = ahead(x, sample * x_size), ahead(dy, sample * pixels * pitch)
        for channel in range(0, pitch, lanes(x)):
            for tap in range(taps):
                added = splat(x, 0)
                for pixel in range(pixels):
                    place = windows[pixel * taps + tap]
                    if place >= 0:
                        added = fma(load(source, place + channel), load(outer, pixel * pitch + channel), added)
                store(gradient, tap * pitch + channel, load(gradient, tap * pitch + channel) + added)
