"""Pooling, and its reverse."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.instructions import Argument
from layerloom.core.engine.cpu.kernels import pooling as kernels
from layerloom.core.engine.cpu.steps.copies import read
from layerloom.core.engine.cpu.tape import Tape, Tensor, indices
from layerloom.core.program.operations.pooling import AveragePool, MaxPool, Spread, Unpool

# Records the backward pass of what feeds a max pool, from the pool's gradient, its winning taps and their pixels.
FromWinners: TypeAlias = Callable[[Buffer, Buffer, Array], None]


def record_max_pool(tape: Tape, operation: MaxPool) -> None:
    tape.tensors[operation.y] = pool_maxima(tape, operation, read(tape, operation.x, 0))


def pool_maxima(tape: Tape, operation: MaxPool, x: Tensor, from_winners: FromWinners | None = None) -> Tensor:
    y = tape.new(tape.along(operation.y.shape, 0), x)
    winners = tape.new(y.layout)
    tape.tensors.update(dict.fromkeys(operation.outputs[1:], winners))
    pixels = operation.window.pixels(operation.x.shape[1:])
    windows = {"winners": winners.buffer, **geometry(tape, x, _without_padding(pixels))}
    tape.call(kernels.max_pool, x=x.buffer, y=y.buffer, **windows)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        if from_winners:
            from_winners(dy, winners.buffer, _without_padding(pixels))
        else:
            dx, add = tape.gradient_into(x)
            tape.call(kernels.max_pool_backward, dx=dx, dy=dy, mode=_mode(pixels, x, add), **windows)

    return y


def record_unpool(tape: Tape, operation: Unpool) -> None:
    x, winners = (read(tape, value, 0) for value in operation.inputs)
    y = tape.tensors[operation.y] = tape.new(tape.along(operation.y.shape, 0), x)
    pixels = _without_padding(operation.window.pixels(operation.y.shape[1:]))
    windows = {"winners": winners.buffer, "owners": tape.new(y.layout).buffer, **geometry(tape, y, pixels)}
    tape.call(kernels.unpool, narrow=x.buffer, wide=y.buffer, **windows)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        dx, add = tape.gradient_into(x)
        tape.call(kernels.unpool_backward, narrow=dx, wide=dy, add=add, **windows)


def record_average_pool(tape: Tape, operation: AveragePool) -> None:
    x = read(tape, operation.x, 0)
    y = tape.tensors[operation.y] = tape.new(tape.along(operation.y.shape, 0), x)
    pixels = operation.window.pixels(operation.x.shape[1:])
    windows = {"divisor": operation.window.taps, **geometry(tape, x, pixels)}
    tape.call(kernels.sum_windows, wide=x.buffer, narrow=y.buffer, add=False, **windows)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        dx, add = tape.gradient_into(x)
        tape.call(kernels.spread_windows, wide=dx, narrow=dy, mode=_mode(pixels, x, add), **windows)


def record_spread(tape: Tape, operation: Spread) -> None:
    x = read(tape, operation.x, 0)
    y = tape.tensors[operation.y] = tape.new(tape.along(operation.y.shape, 0), x)
    pixels = operation.window.pixels(operation.y.shape[1:])
    windows = {"divisor": 1, **geometry(tape, y, pixels)}
    tape.call(kernels.spread_windows, wide=y.buffer, narrow=x.buffer, mode=_mode(pixels, y, add=False), **windows)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        dx, add = tape.gradient_into(x)
        tape.call(kernels.sum_windows, wide=dy, narrow=dx, add=add, **windows)


def geometry(tape: Tape, x: Tensor, pixels: Array) -> dict[str, Argument]:
    """The arguments of a kernel that takes windows of `pixels` from x."""
    pitch = tape.pitch(x.layout.shape[0])
    return {
        "windows": indices(pixels * pitch),
        "samples": tape.samples,
        "x_size": x.layout.size,
        "pixels": len(pixels),
        "taps": pixels.shape[1],
        "pitch": pitch,
    }


def _without_padding(pixels: Array) -> Array:
    return np.where(pixels < 0, np.take_along_axis(pixels, (pixels >= 0).argmax(1)[:, None], 1), pixels)


def _mode(pixels: Array, x: Tensor, add: bool) -> int:
    if add:
        return kernels.ADD
    tiled = np.array_equal(np.sort(pixels, axis=None), np.arange(x.layout.offsets[0].size))
    return kernels.WRITE if tiled else kernels.CLEAR_AND_ADD
