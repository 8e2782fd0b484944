"""Round ranges for an axis, and the ticks along them."""

import math
from collections.abc import Callable

from layerloom.core.arrays import Array

Ticks = list[tuple[float, str]]


def round_up(value: float) -> float:
    if value <= 0:
        return 1.0
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15) if step * unit >= value)


def even_ticks(low: float, high: float, label: Callable[[float], str]) -> Ticks:
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(each * unit for each in (1, 2, 5, 10, 20) if (high - low) / (each * unit) < 5.5)
    counts = range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)
    return [(count * step, label(count * step)) for count in counts]


def thinned(ticks: Ticks, pixels_to_a_unit: float, least_apart: float) -> Ticks:
    """Every second or third of even ticks, if that is what it takes to keep them so many pixels apart."""
    if len(ticks) < 2:
        return ticks
    apart = abs(ticks[1][0] - ticks[0][0]) * pixels_to_a_unit
    return ticks[:: math.ceil(least_apart / max(apart, 1))]


def log_range(logarithms: Array) -> tuple[float, float]:
    """From one power of ten to another."""
    if not len(logarithms):
        return -1.0, 0.0
    low = math.floor(logarithms.min())
    return low, max(low + 1, math.ceil(logarithms.max()))


def log_ticks(low: float, high: float, most: int = 4) -> Ticks:
    powers = range(round(high), round(low) - 1, -math.ceil((high - low) / most))
    return [(power, f"{10.0**power:g}" if -4 < power < 5 else f"1e{power}") for power in powers]
