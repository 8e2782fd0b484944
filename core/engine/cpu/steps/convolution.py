"""Convolutions as products.

Pixels are grouped by which taps land inside the image, and each group sums over those taps alone. So padding costs
nothing, and the input gradient, at any stride, is a plain product too, in which every pixel is written once.
"""

from collections.abc import Iterator

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.cpu.instructions import GradientOf
from layerloom.core.engine.cpu.layout import Layout
from layerloom.core.engine.cpu.memory import Buffer
from layerloom.core.engine.cpu.native.tile import ADD, STORE
from layerloom.core.engine.cpu.parameters import Packing
from layerloom.core.engine.cpu.steps.copies import call_copy, find_runs, read
from layerloom.core.engine.cpu.steps.finish import plan_finish
from layerloom.core.engine.cpu.steps.jobs import Matrix, Part, add_matrix_gradient, for_each_sample, multiply
from layerloom.core.engine.cpu.tape import Tape, Tensor
from layerloom.core.program.operations.products import Convolve
from layerloom.core.program.values import Weight
from layerloom.core.program.window import Window


def record_convolution(tape: Tape, operation: Convolve) -> None:
    weight, window = operation.weight, operation.window
    x = tape.tensors[operation.x]
    # Data is read as it comes: with one or three channels, padding them to a vector would only waste the cache.
    if x.learns or not x.layout.matches(tape.plain(operation.x.shape)):
        x = read(tape, operation.x, 0)
    y = tape.new(tape.along(operation.y.shape, 0), x, weight, operation.bias)
    pixels = window.pixels(operation.x.shape[1:])
    matrix = _matrix(tape, weight, summed=1)
    tape.parameters.declare(weight, lambda: _packing(matrix, weight, summed=1))
    finish = plan_finish(tape, operation.y, 0, operation.bias)
    jobs = multiply(tape, _parts(tape, pixels, x.layout, y.layout), matrix)
    jobs.call(x.buffer, weight, y.buffer, operation.bias, finish.mode)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        if weight.trainable:
            _add_weight_gradient(tape, weight, window, x, Tensor(dy, y.layout))
        if x.learns:
            dx, add = tape.gradient_into(x)
            transposed = _matrix(tape, weight, summed=0)
            packed = tape.parameters.repack(weight, operation, lambda: _packing(transposed, weight, summed=0))
            parts = _parts(tape, _invert(pixels, x.layout.offsets[0].size), y.layout, x.layout)
            multiply(tape, parts, transposed).call(dy, packed, dx, None, ADD if add else STORE)

    finish.record(tape, y)


def _matrix(tape: Tape, weight: Weight, summed: int) -> Matrix:
    """A row for each tap and each channel on the weight's axis `summed`; a column for each on the other."""
    columns = weight.shape[1 - summed]
    return Matrix(weight.size // columns, columns, tape.lanes)


def _packing(matrix: Matrix, weight: Weight, summed: int) -> Packing:
    *channels, taps = np.indices((*weight.shape[:2], matrix.rows // weight.shape[summed]), sparse=True)
    packing = matrix.packing(taps * weight.shape[summed] + channels[summed], channels[1 - summed])
    return Packing(packing.places.reshape(weight.shape), packing.size)


def _parts(tape: Tape, pixels: Array, source: Layout, target: Layout) -> Iterator[Part]:
    """`pixels` gives, for each target pixel and tap, the source pixel or -1."""
    offsets = source.offsets.reshape(len(source.offsets), -1)
    source_pixels, channels, target_pixels = offsets[0], offsets[:, 0], target.offsets[0].ravel()
    patterns = np.packbits(pixels >= 0, axis=1)
    groups = np.unique(np.ascontiguousarray(patterns).view(f"V{patterns.shape[1]}").ravel(), return_inverse=True)[1]
    for group in range(groups.max() + 1):
        members = np.flatnonzero(groups == group)
        taps = np.flatnonzero(pixels[members[0]] >= 0)
        starts = source_pixels[pixels[members, taps[0]]] if len(taps) else np.zeros_like(members)
        tap_offsets = source_pixels[pixels[members[0], taps]] - starts[0]
        yield Part(
            for_each_sample(tape, starts, source.size),
            for_each_sample(tape, target_pixels[members], target.size),
            (tap_offsets[:, None] + channels).ravel(),
            (taps[:, None] * len(channels) + np.arange(len(channels))).ravel(),
        )


def _invert(pixels: Array, count: int) -> Array:
    """For each input pixel and tap, the output pixel that reads it through that tap, or -1."""
    inverse = np.full((count + 1, pixels.shape[1]), -1)
    inverse[pixels, np.arange(pixels.shape[1])] = np.arange(len(pixels))[:, None]
    return inverse[:-1]


def _add_weight_gradient(tape: Tape, weight: Weight, window: Window, x: Tensor, dy: Tensor) -> None:
    # Here the taps are a tile's rows and must all share their steps, which takes a real border of zeros.
    if any(window.before + window.after):
        x = _with_border(tape, x, window)
    none = (0,) * len(window.size)
    pixels = Window(window.size, window.stride, none, none, window.dilation).pixels(x.layout.shape[1:])
    (part,) = _parts(tape, pixels, x.layout, dy.layout)
    add_matrix_gradient(tape, part, _matrix(tape, weight, summed=1), x.buffer, dy.buffer, GradientOf(weight))


def _with_border(tape: Tape, x: Tensor, window: Window) -> Tensor:
    channels, *space = x.layout.shape
    shape = (channels, *window.padded(tuple(space)))
    layout = tape.plain(shape) if x.layout.matches(tape.plain(x.layout.shape)) else tape.along(shape, 0)
    inside = [slice(before, before + length) for before, length in zip(window.before, space, strict=True)]
    bordered = tape.new(layout)
    runs = find_runs(x.layout.offsets, layout.offsets[:, *inside])
    call_copy(tape, x.buffer, bordered.buffer, runs, (x.layout.size, layout.size), clear=True)
    return bordered
