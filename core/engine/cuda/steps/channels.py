"""Batch normalisation and rescaling."""

import math
from dataclasses import asdict

import numpy as np

from layerloom.core.arrays import Shape
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cuda.kernels.channels import (
    GRADIENTS,
    MOMENTS,
    channel_sums,
    rescale,
    rescale_backward,
    settle_standards,
)
from layerloom.core.engine.cuda.kernels.windows import collect
from layerloom.core.engine.cuda.steps.elementwise import unbend
from layerloom.core.engine.cuda.tape import Place, Tape, learns
from layerloom.core.program.operations.elementwise import Rescale
from layerloom.core.program.operations.normalising import BatchNormalise
from layerloom.core.program.values import Weight


class _Channels:
    """A buffer seen as [outer, channel, plane], and how the sums over each channel are cut."""

    def __init__(self, tape: Tape, size: int, channels: int, plane: int) -> None:
        self.tape, self.size, self.channels, self.count = tape, size, channels, size // channels
        self.sizes = {"channels": channels, "plane": plane}
        self.splits = tape.geometry.splits_for(channels, self.count * 16 // tape.geometry.threads)
        self.unchanging = np.repeat([0.0, 1.0], channels)

    def add_up(self, wanted: int, x: Buffer, dy: Buffer | None, standards: Place, parts: Place) -> None:
        cut = {"count": self.count, "splits": self.splits, "split_count": -(-self.count // self.splits)}
        places = {"x": x, "dy": dy, "standards": standards, "parts": parts}
        self.tape.by_blocks(channel_sums, self.splits * self.channels, wanted=wanted, **places, **cut, **self.sizes)

    def add_up_gradients(
        self, x: Buffer, dy: Buffer, standards: Place, weight: Weight | None, bias: Weight | None
    ) -> Place:
        of_bias, of_weight = np.arange(2 * self.channels).reshape(2, -1)
        parts = self.tape.gradient_room(2 * self.channels, self.splits, {weight: of_weight, bias: of_bias})
        self.add_up(GRADIENTS, x, dy, standards, parts)
        return parts

    def means_of(self, parts: Place) -> Buffer:
        means, sources = Buffer(2 * self.channels), np.arange(self.splits * 2 * self.channels)
        sizes = {"planes": 1, "x_plane": sources.size, "y_plane": means.size, "taps": self.splits}
        self.tape.by_threads(
            collect, means.size, x=parts, y=means, sources=sources, factor=1 / self.count, add=False, **sizes
        )
        return means


def record_bias_gradient(tape: Tape, shape: Shape, dy: Buffer, bias: Weight | None) -> None:
    if learns(bias):
        view = _Channels(tape, dy.size, shape[0], math.prod(shape[1:]))
        view.add_up_gradients(dy, dy, view.unchanging, None, bias)


def record_rescale(tape: Tape, operation: Rescale) -> None:
    x, axis, shape = tape.buffers[operation.x], operation.axis, operation.x.shape
    channels, plane = (operation.x.size, 1) if axis is None else (shape[axis], math.prod(shape[axis + 1 :]))
    view = _Channels(tape, x.size, channels, plane)
    _record_scaling(tape, operation, view, view.unchanging, measured=False)


def record_batch_norm(tape: Tape, operation: BatchNormalise) -> None:
    x, (channels, *space) = tape.buffers[operation.x], operation.x.shape
    view = _Channels(tape, x.size, channels, math.prod(space))
    measured = tape.is_training and operation.adapts and view.count > 1
    parts, standards = Buffer(view.splits * 2 * channels) if measured else None, Buffer(2 * channels)
    if measured:
        view.add_up(MOMENTS, x, None, None, parts)
    tape.by_threads(
        settle_standards,
        channels,
        x=x,
        parts=parts,
        standards=standards,
        running_mean=operation.mean,
        running_variance=operation.variance,
        count=view.count,
        splits=view.splits * measured,
        epsilon=operation.epsilon,
        momentum=operation.momentum,
        **view.sizes,
    )
    _record_scaling(tape, operation, view, standards, measured)


def _record_scaling(
    tape: Tape, operation: Rescale | BatchNormalise, view: _Channels, standards: Place, measured: bool
) -> None:
    x, y, bend = tape.buffers[operation.x], tape.result(operation), tape.absorb_bend(operation.y)
    weight, bias = operation.weight or np.ones(view.channels), operation.bias or np.zeros(view.channels)
    common = {"x": x, "standards": standards, "weight": weight, "size": x.size, **view.sizes}
    tape.by_threads(rescale, x.size, y=y, bias=bias, **common, **asdict(bend))

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        unbend(tape, bend, y, dy)
        parts = None
        if measured or learns(operation.weight, operation.bias):
            parts = view.add_up_gradients(x, dy, standards, operation.weight, operation.bias)
        if x.learns:
            means, (dx, add) = view.means_of(parts) if measured else None, tape.gradient_into(x, dy)
            tape.by_threads(rescale_backward, x.size, dy=dy, dx=dx, means=means, measured=measured, add=add, **common)
