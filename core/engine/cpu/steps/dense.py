"""Products with a weight over the last axis."""

import numpy as np

from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.instructions import GradientOf
from layerloom.core.engine.cpu.native.tile import ADD, STORE
from layerloom.core.engine.cpu.steps.copies import read
from layerloom.core.engine.cpu.steps.finish import plan_finish
from layerloom.core.engine.cpu.steps.jobs import Matrix, Part, add_matrix_gradient, for_each_sample, multiply
from layerloom.core.engine.cpu.tape import Tape
from layerloom.core.program.operations.products import Product


def record_product(tape: Tape, operation: Product) -> None:
    weight = operation.weight
    units, features = weight.shape
    # A single row may lie in any order, so a flattened image is read where it is.
    x = tape.tensors[operation.x] if operation.x.size == features else read(tape, operation.x, -1)
    y = tape.new(tape.along(operation.y.shape, -1), x, weight, operation.bias)
    offsets = x.layout.offsets.reshape(-1, features)[0]
    row_size = x.layout.size // (operation.x.size // features)

    # The matrix's rows follow the input's order in memory, so that both are read straight through.
    matrix = Matrix(features, units, tape.lanes)
    tape.parameters.declare(weight, lambda: matrix.packing(offsets.argsort().argsort(), np.arange(units)[:, None]))
    features_by_row = tape.parameters.packings[weight].places[0].argsort()
    x_rows = for_each_sample(tape, np.arange(0, x.layout.size, row_size), x.layout.size)
    y_rows = for_each_sample(tape, y.layout.offsets[..., 0], y.layout.size)
    part = Part(x_rows, y_rows, offsets[features_by_row], np.arange(features))
    finish = plan_finish(tape, operation.y, -1, operation.bias)
    multiply(tape, [part], matrix).call(x.buffer, weight, y.buffer, operation.bias, finish.mode)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        if weight.trainable:
            add_matrix_gradient(tape, part, matrix, x.buffer, dy, GradientOf(weight))
        if x.learns:
            dx, add = tape.gradient_into(x)
            transposed, each_unit = Matrix(units, row_size, tape.lanes), np.arange(units)
            packed = tape.parameters.repack(
                weight, "transposed", lambda: transposed.packing(each_unit[:, None], offsets)
            )
            jobs = multiply(tape, [Part(y_rows, x_rows, each_unit, each_unit)], transposed)
            jobs.call(dy, packed, dx, None, ADD if add else STORE)

    finish.record(tape, y)
