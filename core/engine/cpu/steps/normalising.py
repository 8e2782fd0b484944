"""Normalising, and the learned scale and shift that follow it."""

import numpy as np

from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.instructions import Argument, FirstSample, GradientOf, PerShard
from layerloom.core.engine.cpu.kernels import batch_norm
from layerloom.core.engine.cpu.kernels.elementwise import pass_on, rescale, rescale_backward
from layerloom.core.engine.cpu.kernels.normalising import normalise, normalise_backward
from layerloom.core.engine.cpu.parameters import Packing
from layerloom.core.engine.cpu.steps.copies import read
from layerloom.core.engine.cpu.steps.finish import absorb_relu, declare_row
from layerloom.core.engine.cpu.tape import Tape, doubles
from layerloom.core.program.operations.elementwise import Rescale
from layerloom.core.program.operations.normalising import BatchNormalise, Normalise


def record_normalise(tape: Tape, operation: Normalise) -> None:
    x = read(tape, operation.x, operation.axis)
    y = tape.tensors[operation.y] = tape.new(x.layout, x)
    count = operation.x.shape[operation.axis]
    rows = y.buffer.size // tape.pitch(count)
    common: dict[str, Argument] = {
        "y": y.buffer,
        "divisors": Buffer(rows),
        "real": tape.reals(np.ones(count)),
        "rows": rows,
        "count": count,
        "pitch": tape.pitch(count),
        "centre": operation.centre,
    }
    tape.call(normalise, x=x.buffer, epsilon=doubles(operation.epsilon), **common)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        dx, add = tape.gradient_into(x)
        tape.call(normalise_backward, dx=dx, dy=dy, add=add, **common)


def record_rescale(tape: Tape, operation: Rescale) -> None:
    x = read(tape, operation.x, -1 if operation.axis is None else operation.axis)
    y = tape.tensors[operation.y] = tape.new(x.layout, x, *operation.weights)
    pitch = x.layout.size if operation.axis is None else tape.pitch(operation.x.shape[operation.axis])
    for each in operation.weights:
        if operation.axis is None:
            tape.parameters.declare(each, lambda: Packing(x.layout.offsets, pitch))
        else:
            declare_row(tape, each)
    weight, bias = operation.weight or tape.reals(np.ones(pitch)), operation.bias or tape.reals(np.zeros(pitch))
    tape.call(rescale, x=x.buffer, y=y.buffer, weight=weight, bias=bias, size=y.buffer.size, pitch=pitch)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        # What nobody needs goes to scratch.
        dx, add = tape.gradient_into(x) if x.learns else (Buffer(dy.size), False)
        at_weight, at_bias = (
            GradientOf(each) if each and each.trainable else Buffer(pitch)
            for each in (operation.weight, operation.bias)
        )
        tape.call(
            rescale_backward,
            dx=dx,
            dy=dy,
            x=x.buffer,
            weight=weight,
            at_weight=at_weight,
            at_bias=at_bias,
            size=dy.size,
            pitch=pitch,
            add=add,
        )


def record_batch_norm(tape: Tape, operation: BatchNormalise) -> None:
    x = read(tape, operation.x, 0)
    relu = absorb_relu(tape, operation.y)
    y = tape.tensors[relu.y if relu else operation.y] = tape.new(x.layout, x, *operation.weights)
    for each in operation.weights:
        declare_row(tape, each)
    channels = operation.x.shape[0]
    pitch, count = tape.pitch(channels), tape.batch * operation.x.size // channels
    measured = tape.in_training_phase and operation.adapts and count > 1
    moments, weight = Buffer(2 * pitch), operation.weight or tape.reals(np.ones(channels))
    running: dict[str, Argument] = {
        "moments": moments,
        "means": operation.mean,
        "variances": operation.variance,
        "numbers": doubles(operation.epsilon, operation.momentum),
        "pitch": pitch,
    }
    if measured:
        sums = tape.shared((operation, "forward"), 3 * pitch)
        tape.call(batch_norm.measure_channels, x=x.buffer, sums=PerShard(sums), size=y.buffer.size, pitch=pitch)
        tape.meet()
        tape.call(batch_norm.combine_channels, sums=sums, shards=tape.shards, first=FirstSample(), **running)
    else:
        tape.call(batch_norm.recall_channels, **running)
    bias = operation.bias or tape.reals(np.zeros(channels))
    common: dict[str, Argument] = {
        "x": x.buffer,
        "moments": moments,
        "weight": weight,
        "bias": bias,
        "size": y.buffer.size,
        "pitch": pitch,
    }
    tape.call(batch_norm.standardise, y=y.buffer, rectify=relu is not None, **common)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        sums = tape.shared((operation, "backward"), 3 * pitch)
        tape.call(batch_norm.measure_gradient, dy=dy, sums=PerShard(sums), rectified=relu is not None, **common)
        for row, each in ((1, operation.bias), (2, operation.weight)):
            if each and each.trainable:
                tape.call(pass_on, source=PerShard(sums, row * pitch), target=GradientOf(each), size=pitch, add=True)
        if x.learns:
            if measured:
                tape.meet()
            means, shards = Buffer(2 * pitch), tape.shards if measured else 0
            tape.call(batch_norm.combine_gradient, sums=sums, means=means, shards=shards, count=count, pitch=pitch)
            dx, add = tape.gradient_into(x, in_place_of=dy)
            tape.call(
                batch_norm.standardise_backward,
                dx=dx,
                dy=dy,
                means=means,
                rectified=relu is not None,
                add=add,
                **common,
            )
