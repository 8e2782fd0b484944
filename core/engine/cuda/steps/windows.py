"""Operations in which a number comes from a few others, by a table: pools, depthwise convolutions and copies."""

import itertools
from dataclasses import asdict

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cuda.kernels.windows import (
    collect,
    depthwise,
    depthwise_gradient,
    from_winners,
    max_pool,
    to_winners,
)
from layerloom.core.engine.cuda.steps.channels import record_bias_gradient
from layerloom.core.engine.cuda.steps.elementwise import unbend
from layerloom.core.engine.cuda.tape import STRAIGHT, Argument, Bend, Tape, learns
from layerloom.core.program.operations.copies import Copy, Reshaping
from layerloom.core.program.operations.pooling import AveragePool, MaxPool, Spread, Unpool
from layerloom.core.program.operations.products import Convolve
from layerloom.core.program.values import Value, Weight
from layerloom.core.program.window import Window


def record_reshaping(tape: Tape, operation: Reshaping) -> None:
    tape.buffers[operation.y] = tape.buffers[operation.x]


def record_copy(tape: Tape, operation: Copy) -> None:
    # Numbering the inputs from 1 shows where each output number came from; 0 stays for padding.
    bounds = list(itertools.pairwise(itertools.accumulate((value.size for value in operation.inputs), initial=1)))
    numbered = (np.arange(*bound).reshape(value.shape) for bound, value in zip(bounds, operation.inputs, strict=True))
    origins, y = operation.arrange(*numbered).reshape(1, -1), tape.result(operation)
    for (begin, end), value in zip(bounds, operation.inputs, strict=True):
        sources = np.where((origins >= begin) & (origins < end), origins - begin, -1)
        _record_sums(tape, tape.buffers[value], y, sources, _readers(sources, value.size)[0], add=begin > 1)


def record_average_pool(tape: Tape, operation: AveragePool) -> None:
    sources = _sources(operation.window, operation.x)
    readers, _ = _readers(sources, _plane(operation.x))
    _record_sums(tape, tape.buffers[operation.x], tape.result(operation), sources, readers, 1 / operation.window.taps)


def record_spread(tape: Tape, operation: Spread) -> None:
    sources = _sources(operation.window, operation.y)
    readers, _ = _readers(sources, _plane(operation.y))
    _record_sums(tape, tape.buffers[operation.x], tape.result(operation), readers, sources)


def record_max_pool(tape: Tape, operation: MaxPool) -> None:
    x, y, winners = tape.buffers[operation.x], tape.result(operation), tape.new(operation.y.size)
    tape.buffers.update(dict.fromkeys(operation.outputs[1:], winners))
    sources, planes = _sources(operation.window, operation.x), y.size // _plane(operation.y)
    sizes = {"planes": planes, "x_plane": _plane(operation.x), "y_plane": _plane(operation.y), "taps": len(sources)}
    tape.by_threads(max_pool, y.size, x=x, y=y, winners=winners, sources=sources, **sizes)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        (dx, add), routes = tape.gradient_into(x), _routes(sources, operation.x, planes, winners)
        tape.by_threads(to_winners, x.size, narrow=dy, wide=dx, last_only=False, add=add, **routes)


def record_unpool(tape: Tape, operation: Unpool) -> None:
    (x, winners), y = (tape.buffers[value] for value in operation.inputs), tape.result(operation)
    sources = _sources(operation.window, operation.y)
    routes = _routes(sources, operation.y, y.size // _plane(operation.y), winners)
    tape.by_threads(to_winners, y.size, narrow=x, wide=y, last_only=True, add=False, **routes)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        dx, add = tape.gradient_into(x)
        tape.by_threads(from_winners, x.size, wide=dy, narrow=dx, sources=sources, add=add, **routes)


def record_depthwise(tape: Tape, operation: Convolve) -> None:
    x, y, weight, window = tape.buffers[operation.x], tape.result(operation), operation.weight, operation.window
    channels, bend, space = operation.groups, tape.absorb_bend(operation.y), operation.wide.shape[1:]
    narrowing, widening = window.pixels(space).T, window.readers(space).T
    forward, backward = (widening, narrowing) if operation.transposed else (narrowing, widening)

    def slide(source: Buffer, target: Buffer, table: Array, bias: Weight | None, bend: Bend, add: bool) -> None:
        planes = tape.samples * channels
        sizes = {"planes": planes, "x_plane": source.size // planes, "y_plane": table.shape[1], "taps": window.taps}
        ending = {"bias": bias, "has_bias": bias is not None, "add": add, **asdict(bend)}
        tape.by_threads(
            depthwise,
            target.size,
            x=source,
            y=target,
            weight=weight,
            sources=table,
            channels=channels,
            **sizes,
            **ending,
        )

    slide(x, y, forward, operation.bias, bend, False)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        unbend(tape, bend, y, dy)
        if learns(weight):
            wide, narrow = (dy, x) if operation.transposed else (x, dy)
            splits = min(tape.samples, -(-8 * tape.geometry.busy_blocks // weight.size))
            tape.by_blocks(
                depthwise_gradient,
                splits * weight.size,
                wide=wide,
                narrow=narrow,
                parts=tape.gradient_room(weight.size, splits, {weight: np.arange(weight.size)}),
                sources=narrowing,
                samples=tape.samples,
                channels=channels,
                wide_plane=widening.shape[1],
                narrow_plane=narrowing.shape[1],
                taps=window.taps,
                splits=splits,
            )
        record_bias_gradient(tape, operation.y.shape, dy, operation.bias)
        if x.learns:
            dx, add = tape.gradient_into(x)
            slide(dy, dx, backward, None, STRAIGHT, add)


def _record_sums(
    tape: Tape, x: Buffer, y: Buffer, sources: Array, readers: Array, factor: float = 1.0, add: bool = False
) -> None:
    def call(source: Buffer, table: Array, target: Buffer, add: bool) -> None:
        planes = target.size // table.shape[1]
        sizes = {"planes": planes, "x_plane": source.size // planes, "y_plane": table.shape[1], "taps": len(table)}
        tape.by_threads(collect, target.size, x=source, y=target, sources=table, factor=factor, add=add, **sizes)

    call(x, sources, y, add)
    if x.learns:
        tape.backward(y)(lambda dy: call(dy, readers, *tape.gradient_into(x)))


def _routes(sources: Array, wide: Value, planes: int, winners: Buffer) -> dict[str, Argument]:
    readers, taps = _readers(sources, _plane(wide))
    sizes = {
        "planes": planes,
        "narrow_plane": sources.shape[1],
        "wide_plane": _plane(wide),
        "most_readers": len(readers),
    }
    return {"winners": winners, "readers": readers, "reading_taps": taps, **sizes}


def _sources(window: Window, wide: Value) -> Array:
    return window.pixels(wide.shape[1:]).T


def _readers(sources: Array, count: int) -> tuple[Array, Array]:
    """For each of `count` places, those that read it, in order, and through which tap. −1 fills the tables up."""
    places, taps = np.nonzero(sources.T >= 0)
    order = np.argsort(sources[taps, places], kind="stable")
    read = sources[taps, places][order]
    turns = np.arange(len(read)) - np.searchsorted(read, read)
    tables = np.full((2, turns.max(initial=0) + 1, count), -1)
    tables[:, turns, read] = places[order], taps[order]
    return tables[0], tables[1]


def _plane(value: Value) -> int:
    return value.size // value.shape[0]
