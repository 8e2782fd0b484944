"""3×3 convolutions by Winograd's method, a few samples at a time so that their tiles stay in the cache.

It rounds a little more than the plain sum, and turns an exact zero into a speck. So it is kept from predictions, and
from a forward pass that ends in a ReLU or a max pool, where a speck would decide which way the gradient goes.
"""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.engine.arena import Buffer, whole_lines
from layerloom.core.engine.cpu.instructions import Argument, GradientOf, Within
from layerloom.core.engine.cpu.kernels import winograd as kernels
from layerloom.core.engine.cpu.native.tile import ADD, STORE
from layerloom.core.engine.cpu.steps.jobs import Jobs, Matrix, Part, matrix_gradient, multiply
from layerloom.core.engine.cpu.tape import Tape, Tensor, indices
from layerloom.core.program.operations.products import Convolve
from layerloom.core.program.values import Weight
from layerloom.core.program.window import Window

_BLOCK, _PATCH = 4, 6
_POINTS = _PATCH**2
_LEAST_CHANNELS = 12
# With fewer tiles, transforming the filters would outweigh the gain.
_LEAST_TILES = 32
# So many go through each product together.
_TILES = 48


def winograd_pays(tape: Tape, operation: Convolve) -> bool:
    window, (_, *space) = operation.window, operation.narrow.shape
    plain = operation.groups == 1 and operation.weight.mask is None and not operation.transposed
    if not (tape.in_training_phase and plain and window.size == (3, 3) and window.stride == window.dilation == (1, 1)):
        return False
    tiles = math.prod(_blocks_in(tuple(space)))
    wide_enough = min(operation.weight.shape[:2]) >= _LEAST_CHANNELS and max(window.before + window.after) <= 2
    return wide_enough and tiles * tape.samples >= _LEAST_TILES and 2 * _POINTS * tiles <= 9 * math.prod(space)


def cross(
    tape: Tape,
    source: Tensor,
    target: Tensor,
    filters: Weight | Array,
    before: Shape,
    start: Weight | None,
    finish: int,
    *,
    flip: bool,
) -> None:
    """`filters` is a `Matrix` with a row for each tap and channel of the source. `before` is the source's padding."""
    tiling = _Tiling(tape, source, target, before)
    tiles = Buffer(tiling.matrix.rows * tape.pitch(tiling.matrix.columns))
    for at_filters, at_tiles, size in tiling.panels():
        panel = filters[at_filters:] if isinstance(filters, np.ndarray) else Within(filters, at_filters)
        tape.call(kernels.filters_to_tiles, filters=panel, tiles=Within(tiles, at_tiles), size=size, flip=flip)
    bias = start or tape.reals(np.zeros(tiling.matrix.columns))
    product = cache(lambda count: multiply(tape, tiling.parts(count), tiling.matrix))
    for count, patches, blocks in tiling.rounds():
        tape.call(kernels.patches_to_tiles, **patches)
        product(count).call(patches["tiles"], tiles, blocks["tiles"], None, STORE)
        tape.call(kernels.tiles_to_blocks, start=bias, finish=finish, **blocks)


def add_weight_gradient(tape: Tape, x: Tensor, dy: Tensor, weight: Weight, before: Shape) -> None:
    tiling = _Tiling(tape, x, dy, before)
    tiles = Buffer(tiling.matrix.rows * tape.pitch(tiling.matrix.columns))

    @cache
    def product(count: int) -> Jobs:
        return matrix_gradient(tape, tiling.parts(count), tiling.matrix, most_steps=count)

    for number, (count, patches, blocks) in enumerate(tiling.rounds()):
        tape.call(kernels.patches_to_tiles, **patches)
        tape.call(kernels.blocks_to_tiles, **blocks)
        product(count).call(patches["tiles"], blocks["tiles"], tiles, None, ADD if number else STORE)
    for at_filters, at_tiles, size in tiling.panels():
        gradient = Within(GradientOf(weight), at_filters)
        tape.call(kernels.add_tiles_to_filters, filters=gradient, tiles=Within(tiles, at_tiles), size=size)


class _Tiling:
    """The target is cut into blocks, and each has a patch of the source."""

    def __init__(self, tape: Tape, source: Tensor, target: Tensor, before: Shape) -> None:
        self._tape, self._sides, self._channels = tape, (source, target), source.layout.shape[0]
        self.matrix = Matrix(_POINTS * self._channels, target.layout.shape[0], tape.lanes)
        self._pitches = [tape.pitch(side.layout.shape[0]) for side in self._sides]
        # An odd number of cache lines from tile to tile spreads a product's rows over all the cache's sets.
        self._strides = [whole_lines(_POINTS * pitch) | whole_lines(1) for pitch in self._pitches]
        blocks = _blocks_in(target.layout.shape[1:])
        self._pixels = [
            self._table(side, pitch, size, margin, blocks)
            for side, pitch, size, margin in zip(
                self._sides, self._pitches, (_PATCH, _BLOCK), (before, (0, 0)), strict=True
            )
        ]

    def rounds(self) -> Iterator[tuple[int, dict[str, Argument], dict[str, Argument]]]:
        """How many tiles each round takes, and the transforms' arguments on the source's side and the target's."""
        total = len(self._pixels[0])
        length = _TILES * max(1, min(4, self._channels // 64))
        rooms = [Buffer(length * stride) for stride in self._strides]
        for first in range(0, total, length):
            count = min(length, total - first)
            sides: list[dict[str, Argument]] = [
                {
                    "image": side.buffer,
                    "tiles": room,
                    "pixels": pixels[first:],
                    "count": count,
                    "stride": stride,
                    "pitch": pitch,
                }
                for side, room, pixels, stride, pitch in zip(
                    self._sides, rooms, self._pixels, self._strides, self._pitches, strict=True
                )
            ]
            yield count, sides[0], sides[1]

    def parts(self, count: int) -> list[Part]:
        """One product for each point of the tiles."""
        tiles, channels = np.arange(count), np.arange(self._channels)
        return [
            Part(
                tiles * self._strides[0] + point * self._pitches[0],
                tiles * self._strides[1] + point * self._pitches[1],
                channels,
                point * self._channels + channels,
            )
            for point in range(_POINTS)
        ]

    def panels(self) -> list[tuple[int, int, int]]:
        """Each panel's offset in the filters and in their tiles, and its numbers per tap."""
        return [
            (9 * self._channels * column, self.matrix.rows * column, self._channels * width)
            for column, width in self.matrix.panels
        ]

    def _table(self, side: Tensor, pitch: int, size: int, before: Shape, blocks: Shape) -> Array:
        space = side.layout.shape[1:]
        after = tuple(
            _BLOCK * (count - 1) + size - length - margin
            for count, length, margin in zip(blocks, space, before, strict=True)
        )
        pixels = Window((size, size), (_BLOCK, _BLOCK), before, after, (1, 1)).pixels(space)
        samples = np.arange(self._tape.samples)[:, None, None] * side.layout.size
        return indices(np.where(pixels < 0, -1, samples + pixels * pitch).reshape(-1, size * size))


def _blocks_in(space: Shape) -> Shape:
    return tuple(-(-length // _BLOCK) for length in space)
