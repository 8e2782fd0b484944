"""Pooling."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.cpu.instructions import Argument
from layerloom.core.engine.cpu.kernels import pooling as kernels
from layerloom.core.engine.cpu.memory import Buffer
from layerloom.core.engine.cpu.steps.copies import read
from layerloom.core.engine.cpu.tape import Tape, Tensor, indices
from layerloom.core.program.operations.pooling import AveragePool, MaxPool, Pool


def record_max_pool(tape: Tape, operation: MaxPool) -> None:
    tape.tensors[operation.y] = pool_maxima(tape, operation, read(tape, operation.x, 0))


def pool_maxima(tape: Tape, operation: MaxPool, x: Tensor) -> Tensor:
    y = tape.new(tape.along(operation.y.shape, 0), x)
    winners = tape.new(y.layout).buffer
    pixels = operation.window.pixels(operation.x.shape[1:])
    first_real = np.take_along_axis(pixels, (pixels >= 0).argmax(1)[:, None], 1)
    geometry = _geometry(tape, operation, x, np.where(pixels < 0, first_real, pixels))
    tape.call(kernels.max_pool, x=x.buffer, y=y.buffer, winners=winners, **geometry)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        dx, add = tape.gradient_into(x)
        tape.call(kernels.max_pool_backward, dx=dx, dy=dy, winners=winners, mode=_mode(pixels, x, add), **geometry)

    return y


def record_average_pool(tape: Tape, operation: AveragePool) -> None:
    x = read(tape, operation.x, 0)
    y = tape.tensors[operation.y] = tape.new(tape.along(operation.y.shape, 0), x)
    pixels = operation.window.pixels(operation.x.shape[1:])
    geometry = _geometry(tape, operation, x, pixels)
    tape.call(kernels.average_pool, x=x.buffer, y=y.buffer, **geometry)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        dx, add = tape.gradient_into(x)
        tape.call(kernels.average_pool_backward, dx=dx, dy=dy, mode=_mode(pixels, x, add), **geometry)


def _geometry(tape: Tape, operation: Pool, x: Tensor, pixels: Array) -> dict[str, Argument]:
    pitch = tape.pitch(operation.x.shape[0])
    return {
        "windows": indices(pixels * pitch),
        "samples": tape.samples,
        "x_size": x.layout.size,
        "pixels": len(pixels),
        "taps": operation.window.taps,
        "pitch": pitch,
    }


def _mode(pixels: Array, x: Tensor, add: bool) -> int:
    if add:
        return kernels.ADD
    tiled = np.array_equal(np.sort(pixels, axis=None), np.arange(x.layout.offsets[0].size))
    return kernels.WRITE if tiled else kernels.CLEAR_AND_ADD
