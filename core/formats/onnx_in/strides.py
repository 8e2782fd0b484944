"""Rearranging a layer's output, described by strides, with as few Reshape and Permute layers as can be."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from layerloom.core.arrays import Shape
from layerloom.core.formats.onnx_in.steps import Tap
from layerloom.core.layers.shapes import Permute
from layerloom.core.settings import MOST_AXES


class Run(NamedTuple):
    """So many numbers of a layer's flattened output, so far apart."""

    length: int
    stride: int


Runs: TypeAlias = tuple[Run, ...]  # nested loops, outermost first


def runs_of(shape: Sequence[int]) -> list[Run]:
    return [Run(length, math.prod(shape[axis + 1 :])) for axis, length in enumerate(shape)]


def size_of(runs: Iterable[Run]) -> int:
    return math.prod(run.length for run in runs)


def merged(runs: Iterable[Run]) -> Runs:
    """The one shortest way to write them."""
    result: list[Run] = []
    for run in runs:
        if result and result[-1].stride == run.length * run.stride:
            result[-1] = Run(result[-1].length * run.length, run.stride)
        elif run.length > 1:
            result.append(run)
    return tuple(result)


def regrouped(runs: Iterable[Run], lengths: Shape) -> tuple[Runs, ...] | None:
    """The runs of each axis after a reshape, or None if that would cut one unevenly."""
    left, axes = list(reversed(merged(runs))), []
    for length in lengths:
        own = []
        while length > 1:
            run = left.pop()
            if run.length > length:
                if run.length % length:
                    return None
                left.append(Run(run.length // length, run.stride))
                run = Run(length, run.stride * run.length // length)
            if length % run.length:
                return None
            own.append(run)
            length //= run.length
        axes.append(tuple(own))
    return tuple(axes)


def rearranged(tap: Tap, runs: Iterable[Run], shape: Shape) -> Tap:
    """The tap's numbers in the order of `runs`, with the given shape."""
    wanted, own = merged(runs), runs_of(tap.shape)
    if len(wanted) < 2:
        return tap.reshaped(shape)
    orders = [order for order in itertools.permutations(range(len(own))) if merged(own[i] for i in order) == wanted]
    if orders:
        order = max(orders, key=lambda order: tuple(tap.shape[axis] for axis in order) == shape)
        return tap.then(Permute(order)).reshaped(shape)
    stored = sorted(wanted, key=lambda run: -run.stride)
    if len(stored) <= MOST_AXES:
        tap = tap.reshaped(tuple(run.length for run in stored))
        return tap.then(Permute(tuple(map(stored.index, wanted)))).reshaped(shape)
    # A sample has at most four axes, so the runs move to their places one at a time.
    for place, run in enumerate(wanted):
        if (at := stored.index(run)) > place:
            blocks = size_of(stored[:place]), size_of(stored[place:at]), run.length, size_of(stored[at + 1 :])
            tap = tap.reshaped(blocks).then(Permute((0, 2, 1, 3)))
            stored.insert(place, stored.pop(at))
    return tap.reshaped(shape)
