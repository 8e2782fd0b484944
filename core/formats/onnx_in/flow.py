"""An ONNX value that depends on the input, as a view of a layer's output.

Transposes and reshapes change only the view. A Permute or a Reshape is drawn when a layer needs one, so those that
cancel out, as around each convolution of a channels-last model, never appear.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.formats.onnx_in.refusals import UnsupportedError, require, require_fit
from layerloom.core.formats.onnx_in.steps import Tap
from layerloom.core.formats.onnx_in.strides import Runs, merged, rearranged, regrouped, runs_of, size_of
from layerloom.core.layers.base import Layer
from layerloom.core.program.builder import with_length
from layerloom.core.settings import MOST_AXES

MIXES_SAMPLES = "It works across the batch, and a layer takes each sample by itself."

Layout: TypeAlias = Sequence[Sequence[int]]  # for each axis of a layer, the ONNX axes that it holds
Margins: TypeAlias = tuple[tuple[int, int], ...]


class Batch(NamedTuple):
    """Where the samples lie. They may share their axis, as batch · heads do: `inner` is the length nested inside."""

    axis: int
    samples: int
    inner: int = 1


@dataclass(frozen=True, eq=False)
class Flow:
    """`axes` says where each ONNX axis of one sample lies in the tap. A batch of one sample needs no `batch`.

    After zero padding, `unpadded` is what was padded, and after an Expand, `narrow` is what was repeated. A layer that
    pads or repeats by itself takes those instead.
    """

    tap: Tap
    axes: tuple[Runs, ...]
    batch: Batch | None
    unpadded: "tuple[Flow, Margins] | None" = None
    narrow: "Flow | None" = None

    @classmethod
    def over(cls, tap: Tap, lengths: Sequence[int], layout: Layout, batch: Batch | None) -> "Flow":
        order = [axis for group in layout for axis in group]
        require_fit(math.prod(tap.shape) == math.prod(lengths) == math.prod(lengths[axis] for axis in order))
        runs = dict(zip(order, runs_of([lengths[axis] for axis in order]), strict=True))
        return cls(tap, tuple(merged([runs[axis]] if axis in runs else []) for axis in range(len(lengths))), batch)

    @property
    def lengths(self) -> Shape:
        """The shape for one sample, with all the axes of `shape`."""
        return tuple(map(size_of, self.axes))

    @property
    def shape(self) -> Shape:
        lengths, batch = self.lengths, self.batch
        return with_length(lengths, batch.axis, lengths[batch.axis] * batch.samples) if batch else lengths

    @property
    def ndim(self) -> int:
        return len(self.axes)

    @property
    def is_in_order(self) -> bool:
        """Whether the tap has the numbers in ONNX's own order."""
        return len(merged(run for runs in self.axes for run in runs)) < 2

    def own_axis(self, axis: int) -> int:
        """An axis, counted from 0, that holds nothing of other samples."""
        require_fit(-self.ndim <= axis < self.ndim)
        require(not self.batch or self.batch.axis != axis % self.ndim, MIXES_SAMPLES)
        return axis % self.ndim

    def require_batch_at(self, axis: int) -> None:
        require(not self.batch or self.batch.axis == axis, MIXES_SAMPLES)
        require(self.lengths[axis] == 1, "It takes parts of one sample as its batch, which no layer does.")

    def through(self, layer: Layer) -> "Flow":
        """After a layer that has no weights, and treats each value by itself."""
        return Flow(self.tap.then(layer), self.axes, self.batch)

    def transposed(self, order: Sequence[int]) -> "Flow":
        require_fit(sorted(order) == list(range(self.ndim)))
        batch = self.batch._replace(axis=list(order).index(self.batch.axis)) if self.batch else None
        unpadded = None
        if self.unpadded:
            unpadded = self.unpadded[0].transposed(order), tuple(self.unpadded[1][axis] for axis in order)
        return Flow(self.tap, tuple(self.axes[axis] for axis in order), batch, unpadded)

    def reshaped(self, shape: Sequence[int]) -> "Flow":
        require_fit(math.prod(shape) == math.prod(self.shape) and min(shape, default=1) > 0)
        batch, lengths = self._batch_in(shape), tuple(shape)
        if batch:
            lengths = with_length(lengths, batch.axis, shape[batch.axis] // batch.samples)
        axes = regrouped([run for runs in self.axes for run in runs], lengths)
        if axes is None:
            return Flow.over(self.laid_out([range(self.ndim)]), lengths, [range(len(lengths))], batch)
        return Flow(self.tap, axes, batch, self._unpadded_in(shape))

    def laid_out(self, layout: Layout) -> Tap:
        """Axes of length 1 may be left out of the layout."""
        groups = [[run for axis in group for run in self.axes[axis]] for group in layout]
        return rearranged(self.tap, [run for group in groups for run in group], tuple(map(size_of, groups)))

    def after(self, tap: Tap, layout: Layout) -> "Flow":
        """The result of a layer that took this layout. It may have changed the lengths of axes that were alone."""
        changed = {group[0]: length for group, length in zip(layout, tap.shape, strict=True) if len(group) == 1}
        return Flow.over(tap, [changed.get(axis, old) for axis, old in enumerate(self.lengths)], layout, self.batch)

    def layout(self, needed: Collection[int] = ()) -> list[list[int]]:
        """One in which each `needed` axis is alone, and if possible the one that the tap has already."""
        spare, stored = [axis for axis in needed if not self.axes[axis]], []
        for run in runs_of(self.tap.shape):
            if run.length == 1:
                stored.append([spare.pop(0)] if spare else [])
            else:
                stored.append([axis for axis, runs in enumerate(self.axes) if runs == (run,)])
        long = [axis for axis, runs in enumerate(self.axes) if runs]
        if not spare and all([axis] in stored for axis in long):
            return stored
        plain = [[axis] for axis in sorted({*long, *needed})]
        while len(plain) > MOST_AXES:
            free = [at for at in range(len(plain) - 1) if not set(needed) & {*plain[at], *plain[at + 1]}]
            require(free, f"It needs samples of over {MOST_AXES} axes, which no layer takes.")
            plain[free[0]] += plain.pop(free[0] + 1)
        return plain or [[]]

    def along(self, axis: int) -> tuple[Tap, Layout, int]:
        """The values for a layer that works along one axis, their layout, and where that axis is in it."""
        layout = self.layout([axis])
        return self.laid_out(layout), layout, layout.index([axis])

    def per_sample(self, constant: Array) -> Array:
        """A constant of the same rank, less the repeats that it has for the samples of a batch."""
        if not self.batch or constant.shape[self.batch.axis] == 1:
            return constant
        axis, samples, inner = self.batch
        require_fit(constant.shape[axis] == self.shape[axis])
        split = constant.reshape(math.prod(constant.shape[:axis]), -1, samples, inner, *constant.shape[axis + 1 :])
        require((split == split[:, :, :1]).all(), "It has other constants for each sample of the batch.")
        return split[:, :, 0].reshape(with_length(constant.shape, axis, self.lengths[axis]))

    def as_stored(self, numbers: Array) -> Array:
        """Numbers whose last axes have the `lengths`, with those axes rearranged as the tap is."""
        runs, lead = [run for runs in self.axes for run in runs], numbers.shape[: numbers.ndim - self.ndim]
        order = sorted(range(len(runs)), key=lambda at: -runs[at].stride)
        split = numbers.reshape(math.prod(lead), *(run.length for run in runs))
        return np.transpose(split, (0, *(at + 1 for at in order))).reshape(*lead, *self.tap.shape)

    def _batch_in(self, shape: Sequence[int]) -> Batch | None:
        if self.batch is None:
            return None
        behind = self.batch.inner * math.prod(self.lengths[self.batch.axis + 1 :])
        for axis, length in enumerate(shape):
            inner, left_over = divmod(behind, math.prod(shape[axis + 1 :]))
            if not left_over and length % (inner * self.batch.samples) == 0:
                return self.batch._replace(axis=axis, inner=inner)
        raise UnsupportedError(MIXES_SAMPLES)

    def _unpadded_in(self, shape: Sequence[int]) -> "tuple[Flow, Margins] | None":
        """Padding is remembered through a reshape that only adds or drops axes of length 1."""
        if not self.unpadded or [n for n in shape if n > 1] != [n for n in self.shape if n > 1]:
            return None
        inside, old = self.unpadded
        kept = [margin for margin, length in zip(old, self.shape, strict=True) if length > 1]
        margins = tuple(kept.pop(0) if length > 1 else (0, 0) for length in shape)
        return inside.reshaped([n - sum(margin) for n, margin in zip(shape, margins, strict=True)]), margins

    def with_rank(self, rank: int) -> "Flow":
        """With axes of length 1 in front, as broadcasting adds them."""
        return self if rank == self.ndim else self.reshaped((1,) * (rank - self.ndim) + self.shape)
