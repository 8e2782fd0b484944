"""Convolutions as products.

Pixels are grouped by which taps land inside the image, and each group sums over those taps alone. So padding costs
nothing, and going from the narrow side to the wide one, at any stride, is a plain product too, in which every pixel is
written once. A transposed convolution is the same two passes, swapped.
"""

from collections.abc import Iterator

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.instructions import GradientOf
from layerloom.core.engine.cpu.kernels.elementwise import keep_marked
from layerloom.core.engine.cpu.layout import Layout
from layerloom.core.engine.cpu.native.tile import ADD, STORE
from layerloom.core.engine.cpu.parameters import Packing
from layerloom.core.engine.cpu.steps import winograd
from layerloom.core.engine.cpu.steps.borders import Border
from layerloom.core.engine.cpu.steps.copies import read
from layerloom.core.engine.cpu.steps.depthwise import Depthwise
from layerloom.core.engine.cpu.steps.finish import plan_finish
from layerloom.core.engine.cpu.steps.jobs import Matrix, Part, add_matrix_gradient, for_each_sample, multiply
from layerloom.core.engine.cpu.steps.winners import Winners
from layerloom.core.engine.cpu.tape import Tape, Tensor
from layerloom.core.engine.door import check_weights
from layerloom.core.program.operations.products import Convolve
from layerloom.core.program.values import Weight


def record_convolution(tape: Tape, operation: Convolve) -> None:
    x, depthwise = tape.tensors[operation.x], operation.is_depthwise
    # Data is read as it comes: with one or three channels, padding them to a vector would only waste the cache.
    tiled = winograd.winograd_pays(tape, operation)
    if x.learns or depthwise or tiled or operation.transposed or not x.layout.matches(tape.plain(operation.x.shape)):
        x = read(tape, operation.x, 0)
    y = tape.new(tape.along(operation.y.shape, 0), x, operation.weight, operation.bias)
    finish = plan_finish(tape, operation.y, 0, operation.bias)
    smooth = not (finish.rectified or finish.pool)
    passes = Depthwise(tape, operation) if depthwise else _Products(tape, operation, tiled and smooth, tiled)
    passes.cross(x, y, operation.bias, finish.mode, widen=operation.transposed)

    @tape.backward(y)
    def _(gradient: Buffer) -> None:
        dy = Tensor(gradient, y.layout)
        if operation.weight.trainable:
            passes.add_weight_gradient(*((dy, x) if operation.transposed else (x, dy)))
        if x.learns:
            dx, add = tape.gradient_into(x)
            passes.cross(dy, Tensor(dx, x.layout), None, ADD if add else STORE, widen=not operation.transposed)

    plain = not operation.transposed and operation.groups == 1 and operation.weight.mask is None
    winners = Winners(tape, operation, finish.pool, x) if finish.pool and plain and y.learns else None
    finish.record(tape, y, winners.record if winners and winners.pay_off() else None)


class _Products:
    """Groups and tables become zeros in a full matrix. Each panel skips the rows that are all zero in it."""

    def __init__(self, tape: Tape, operation: Convolve, tiled_forward: bool, tiled_backward: bool) -> None:
        self._tiled_forward, self._tiled_backward = tiled_forward, tiled_backward
        self._tape, self._operation, self._weight = tape, operation, operation.weight
        narrow, wide = operation.narrow.shape[0], operation.wide.shape[0]
        within, taps = self._weight.shape[1], operation.window.taps
        check_weights(narrow * wide * taps)
        self._narrow, offset, self._tap = np.indices((narrow, within, taps), sparse=True)
        self._wide = self._narrow // (narrow // operation.groups) * within + offset
        links = None
        if operation.groups > 1 or self._weight.mask is not None:
            links = np.zeros((narrow, wide), bool)
            links[self._narrow, self._wide] = self._weight.masked(np.ones(self._weight.shape)).reshape(
                narrow, within, -1
            )[..., :1]
        self._narrowing = Matrix(taps * wide, narrow, tape.lanes, None if links is None else links.T)
        self._widening = Matrix(taps * narrow, wide, tape.lanes, links)
        tape.parameters.declare(self._weight, lambda: self._packing(self._narrowing, self._wide, self._narrow))

    def cross(self, source: Tensor, target: Tensor, start: Weight | None, finish: int, *, widen: bool) -> None:
        tape, operation = self._tape, self._operation
        matrix = self._widening if widen else self._narrowing
        numbers: Weight | Array = self._weight
        if widen:
            numbers = tape.parameters.repack(
                self._weight, "widening", lambda: self._packing(matrix, self._narrow, self._wide)
            )
        if self._tiled_backward if widen else self._tiled_forward:
            before = tuple(2 - pad if widen else pad for pad in operation.window.before)
            winograd.cross(tape, source, target, numbers, before, start, finish, flip=widen)
            return
        space = operation.wide.shape[1:]
        pixels = operation.window.readers(space) if widen else operation.window.pixels(space)
        jobs = multiply(tape, _parts(tape, pixels, source.layout, target.layout), matrix)
        jobs.call(source.buffer, numbers, target.buffer, start, finish)

    def add_weight_gradient(self, wide: Tensor, narrow: Tensor) -> None:
        tape, gradient = self._tape, GradientOf(self._weight)
        if self._tiled_backward:
            winograd.add_weight_gradient(tape, wide, narrow, self._weight, self._operation.window.before)
            return
        # Here the taps are a tile's rows, and must all share their steps.
        border = Border(tape, wide.layout, self._operation.window)
        wide = border.put_on(wide.buffer)
        (part,) = _parts(tape, border.pixels, wide.layout, narrow.layout)
        add_matrix_gradient(tape, part, self._narrowing, wide.buffer, narrow.buffer, gradient)
        if self._narrowing.links is not None:
            packing = tape.parameters.packings[self._weight]
            marks = np.zeros(packing.size)
            marks[packing.places] = self._weight.masked(np.ones(self._weight.shape))
            tape.call(keep_marked, x=gradient, marks=tape.reals(marks), size=packing.size, period=packing.size)

    def _packing(self, matrix: Matrix, summed: Array, made: Array) -> Packing:
        """The matrix has a row for each tap and summed channel, and a column for each channel that is made."""
        packing = matrix.packing(self._tap * (matrix.rows // self._tap.size) + summed, made)
        return Packing(packing.places.reshape(self._weight.shape), packing.size)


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
