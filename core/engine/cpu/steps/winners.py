"""The backward pass of a convolution and the max pool after it, over the winning pixels alone."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.instructions import Argument, GradientOf
from layerloom.core.engine.cpu.kernels.winners import add_picked, winners_to_filters, winners_to_image
from layerloom.core.engine.cpu.native.sparse_tile import MOST_VECTORS
from layerloom.core.engine.cpu.parameters import Packing
from layerloom.core.engine.cpu.steps.borders import Border
from layerloom.core.engine.cpu.tape import Tape, Tensor, indices
from layerloom.core.program.operations.pooling import MaxPool
from layerloom.core.program.operations.products import Convolve

# In vector multiply-adds: what listing one gradient costs, and the least that a tile's step does, for its latency.
_LISTING_COST = 6
_LEAST_TILE_COST = 8


class Winners:
    def __init__(self, tape: Tape, convolution: Convolve, pool: MaxPool, x: Tensor) -> None:
        self._tape, self._weight, self._pool, self._x = tape, convolution.weight, pool, x
        self._border = Border(tape, x.layout, convolution.window)
        offsets = self._border.layout.offsets.reshape(x.layout.shape[0], -1)
        self._corners = offsets[0, self._border.pixels[:, 0]]
        # Vectors cover the patch greedily. Lanes between its numbers are computed, and never used.
        within = offsets[:, self._border.pixels[0]]
        starts: list[int] = []
        for offset in np.sort(within, axis=None).tolist():
            if not starts or offset >= starts[-1] + tape.lanes:
                starts.append(offset)
        self._patch = np.array(starts)
        vectors = np.searchsorted(self._patch, within, side="right") - 1
        self._in_filter = vectors * tape.lanes + within - self._patch[vectors]
        self._tiles = -(-len(starts) // MOST_VECTORS)

    def pay_off(self) -> bool:
        """Judged by shapes alone, as if no gradient were zero, so that every batch takes the same path."""
        channels, pooled = self._weight.shape[0], self._pool.y.size
        sparse = pooled * (_LISTING_COST + max(len(self._patch), _LEAST_TILE_COST * self._tiles))
        vectors = len(self._corners) * self._tape.pitch(channels) // self._tape.lanes
        return bool(sparse < 0.75 * vectors * self._in_filter.size)

    def record(self, dy: Buffer, winners: Buffer, pixels: Array) -> None:
        """`pixels` is the pool's: for each pooled pixel and tap, a pixel of the convolution's output."""
        tape, weight, border, x = self._tape, self._weight, self._border, self._x
        channels, length = weight.shape[0], len(self._patch) * tape.lanes
        packing = Packing(
            (np.arange(channels)[:, None, None] * length + self._in_filter).reshape(weight.shape), channels * length
        )
        sizes = tape.samples, border.layout.size, *pixels.shape, channels, tape.pitch(channels), self._tiles
        common: dict[str, Argument] = {
            "dy": dy,
            "winners": winners,
            "corners": indices(self._corners[pixels]),
            "patch": indices(self._patch),
            "straight": indices(np.arange(0, length, tape.lanes)),
            "groups": indices(np.arange(self._tiles + 1) * len(self._patch) // self._tiles),
            "sizes": indices(sizes),
        }
        if weight.trainable:
            image, filters = border.put_on(x.buffer).buffer, Buffer(packing.size)
            # Where channels aren't innermost, the last patch's last vector reads on past the image.
            image.slack = max(image.slack, int(self._corners.max() + self._patch[-1]) + tape.lanes - border.layout.size)
            tape.call(
                winners_to_filters,
                image=image,
                filters=filters,
                places=Buffer(len(pixels)),
                factors=Buffer(len(pixels)),
                **common,
            )
            pairs = np.column_stack([packing.places.ravel(), tape.parameters.packings[weight].places.ravel()])
            tape.call(add_picked, source=filters, target=GradientOf(weight), pairs=indices(pairs), count=len(pairs))
        if x.learns:
            dx, add = tape.gradient_into(x)
            image = tape.new(border.layout).buffer if border.needed else dx
            tape.call(
                winners_to_image,
                image=image,
                filters=tape.parameters.repack(weight, "winners", lambda: packing),
                places=Buffer(pixels.size * channels),
                factors=Buffer(pixels.size * channels),
                ends=Buffer(pixels.size),
                add=add and not border.needed,
                **common,
            )
            if border.needed:
                border.take_off(image, dx, add)
