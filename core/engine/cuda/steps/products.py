"""Dense layers, convolutions and products of two values, all on the one tiled kernel."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cuda.steps.channels import record_bias_gradient
from layerloom.core.engine.cuda.steps.elementwise import unbend
from layerloom.core.engine.cuda.steps.multiplying import (
    Axis,
    Shapes,
    fences,
    offsets,
    record_product,
    record_weight_gradient,
    steps,
)
from layerloom.core.engine.cuda.steps.windows import record_depthwise
from layerloom.core.engine.cuda.tape import Tape, learns
from layerloom.core.program.operations.products import Convolve, PairProduct, Product


def dense_shapes(rows: int, inputs: int, units: int) -> Shapes:
    """For x · weightᵀ."""
    return Shapes(_axis(rows, inputs, units), _axis(inputs, 1, 1), _axis(units, inputs, 1))


def record_dense(tape: Tape, operation: Product) -> None:
    x, y, weight, bias = tape.buffers[operation.x], tape.result(operation), operation.weight, operation.bias
    (units, inputs), bend = weight.shape, tape.absorb_bend(operation.y)
    forward = dense_shapes(rows := x.size // inputs, inputs, units)
    record_product(tape, forward, x, weight, y, bias, bend)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        unbend(tape, bend, y, dy)
        if learns(weight, bias):
            record_weight_gradient(tape, forward, x, dy, weight, bias)
        if x.learns:
            dx, add = tape.gradient_into(x)
            backward = Shapes(_axis(rows, units, inputs), _axis(units, 1, inputs), _axis(inputs, 1, 1))
            record_product(tape, backward, dy, weight, dx, add=add)


def record_pair_product(tape: Tape, operation: PairProduct) -> None:
    (a, b), c = (tape.buffers[value] for value in operation.inputs), tape.result(operation)
    (rows, terms), columns = operation.x.shape[-2:], operation.y.shape[-1]
    groups, strides = c.size // (rows * columns), (rows * terms, terms * columns, rows * columns)
    forward = Shapes(_axis(rows, terms, columns), _axis(terms, 1, columns), _axis(columns, 1, 1), groups, strides)
    record_product(tape, forward, a, b, c)

    @tape.backward(c)
    def _(dc: Buffer) -> None:
        if a.learns:
            da, add = tape.gradient_into(a)
            axes = _axis(rows, columns, terms), _axis(columns, 1, 1), _axis(terms, columns, 1)
            record_product(tape, Shapes(*axes, groups, strides[::-1]), dc, b, da, add=add)
        if b.learns:
            db, add = tape.gradient_into(b)
            record_product(tape, forward.transposed(), a, dc, db, add=add)


def record_convolution(tape: Tape, operation: Convolve) -> None:
    if operation.is_depthwise:
        record_depthwise(tape, operation)
        return
    x, y, weight, bias = tape.buffers[operation.x], tape.result(operation), operation.weight, operation.bias
    bend, narrowing = tape.absorb_bend(operation.y), _narrowing(operation, tape.samples)
    for shapes in _widening(operation, tape.samples) if operation.transposed else [narrowing]:
        record_product(tape, shapes, x, weight, y, bias, bend)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        unbend(tape, bend, y, dy)
        if learns(weight, bias) and operation.transposed:
            record_weight_gradient(tape, narrowing, dy, x, weight, None)
            record_bias_gradient(tape, operation.y.shape, dy, bias)
        elif learns(weight, bias):
            record_weight_gradient(tape, narrowing, x, dy, weight, bias)
        if x.learns:
            dx, add = tape.gradient_into(x)
            for shapes in [narrowing] if operation.transposed else _widening(operation, tape.samples):
                record_product(tape, shapes, dy, weight, dx, add=add)


def _narrowing(operation: Convolve, samples: int) -> Shapes:
    """A row for each pixel of the narrow side, and a term for each tap of each wide channel."""
    window, wide, narrow, groups = operation.window, operation.wide, operation.narrow, operation.groups
    (_, *space), (_, *places) = wide.shape, narrow.shape
    pixels = [steps(*axis) - before for *axis, before in zip(places, window.stride, window.before, strict=True)]
    shifts = [steps(*axis) for axis in zip(window.size, window.dilation, strict=True)]
    of_pixels, of_shifts, guard = fences(pixels, shifts, space)
    inner, outer, plane = wide.shape[0] // groups, narrow.shape[0] // groups, math.prod(places)
    rows = Axis(
        offsets(steps(samples, wide.size), *_flat(pixels, wide.shape)),
        offsets(steps(samples, narrow.size), steps(plane)),
        offsets(steps(samples, 0), *of_pixels),
    )
    terms = Axis(
        offsets(steps(inner, math.prod(space)), *_flat(shifts, wide.shape)),
        steps(inner * window.taps),
        offsets(steps(inner, 0), *of_shifts),
    )
    strides = wide.size // groups, operation.weight.size // groups, narrow.size // groups
    return Shapes(rows, terms, _axis(outer, inner * window.taps, plane), groups, strides, guard)


def _widening(operation: Convolve, samples: int) -> Iterator[Shapes]:
    """The reverse. Wide pixels that lie a stride apart are reached by the same taps, and so make one product."""
    window, wide, narrow, groups = operation.window, operation.wide, operation.narrow, operation.groups
    (_, *space), (_, *places) = wide.shape, narrow.shape
    inner, outer = wide.shape[0] // groups, narrow.shape[0] // groups
    strides = narrow.size // groups, operation.weight.size // groups, wide.size // groups
    for phase in itertools.product(*(range(min(axis)) for axis in zip(window.stride, space, strict=True))):
        pixels, taps, shifts = [], [], []
        for axis, (first, stride) in enumerate(zip(phase, window.stride, strict=True)):
            reach = first + window.before[axis] - steps(window.size[axis], window.dilation[axis])
            pixels.append(np.arange(first, space[axis], stride))
            taps.append(np.flatnonzero(reach % stride == 0))
            shifts.append(reach[taps[-1]] // stride)
        counted = [steps(len(each)) for each in pixels]
        of_pixels, of_shifts, guard = fences(counted, shifts, places)
        rows = Axis(
            offsets(steps(samples, narrow.size), *_flat(counted, narrow.shape)),
            offsets(steps(samples, wide.size), *_flat(pixels, wide.shape)),
            offsets(steps(samples, 0), *of_pixels),
        )
        terms = Axis(
            offsets(steps(outer, math.prod(places)), *_flat(shifts, narrow.shape)),
            offsets(steps(outer, inner * window.taps), *_flat(taps, (inner, *window.size))),
            offsets(steps(outer, 0), *of_shifts),
        )
        yield Shapes(rows, terms, _axis(inner, window.taps, math.prod(space)), groups, strides, guard)


def _flat(places: list[Array], shape: Shape) -> list[Array]:
    """Places along each axis but the channels', as offsets."""
    return [each * math.prod(shape[axis + 2 :]) for axis, each in enumerate(places)]


def _axis(count: int, first_stride: int, second_stride: int) -> Axis:
    return Axis(steps(count, first_stride), steps(count, second_stride))
