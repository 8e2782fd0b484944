"""One product for dense layers, convolutions and both of their gradients.

    out[row.out + n] = start[n] + Σ over steps of  a[row.a + step.a] · b[step.b + n]

Only the offset tables differ between those uses, so nothing is copied and no shape is compiled in.
"""

from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.pointers import Indices, Reals, ahead
from layerloom.core.engine.cpu.native.tile import tile
from layerloom.core.engine.cpu.native.vectors import lanes, load, store, where

JOB_WORDS = 8


@Kernel
def product(
    a: Reals, b: Reals, out: Reals, start: Reals, pairs: Indices, jobs: Indices, job_count: int, finish: int
) -> None:
    """A job is one panel of columns over a range of rows and a range of steps, both in `pairs`."""
    for number in range(job_count):
        job = ahead(jobs, number * JOB_WORDS)
        row, last_row, steps, step_count = job[0], job[1], ahead(pairs, 2 * job[2]), job[3]
        panel, columns, first, vectors = ahead(b, job[4]), ahead(out, job[5]), ahead(start, job[6]), job[7]
        while row < last_row:
            rows = ahead(pairs, 2 * row)
            row += tile(a, panel, columns, first, rows, steps, last_row - row, step_count, vectors, finish)


@Kernel
def settle_gradient(dy: Reals, y: Reals, bias: Reals, size: int, pitch: int, rectified: bool, biased: bool) -> None:
    """Takes a gradient back through a fused ReLU, in place, and adds up the bias's gradient in the same pass."""
    for row in range(0, size, pitch):
        for column in range(0, pitch, lanes(dy)):
            gradient = load(dy, row + column)
            if rectified:
                gradient = where(load(y, row + column) > 0, gradient, 0)
                store(dy, row + column, gradient)
            if biased:
                store(bias, column, load(bias, column) + gradient)
