"""One product for dense layers, convolutions and both of their gradients.

    out[row.out + n] = start[n] + Σ over steps of  a[row.a + step.a] · b[step.b + n]

Only the offset tables differ between those uses, so nothing is copied and no shape is compiled in.
"""

from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.pointers import Indices, Reals, ahead
from layerloom.core.engine.cpu.native.tile import tile
from layerloom.core.engine.cpu.native.vectors import lanes, load, splat, store, where

JOB_WORDS = 8
_BLOCK_ROWS = 8


@Kernel
def product(
    a: Reals,
    b: Reals,
    out: Reals,
    start: Reals,
    pairs: Indices,
    jobs: Indices,
    job_count: int,
    finish: int,
    room: Reals,
    sources: Indices,
    staged: bool,
) -> None:
    """A job is one panel of columns over a range of rows and a range of steps, both in `pairs`.

    Rows of b that lie far apart fight over a few sets of the cache. If `staged`, each job first copies its rows, from
    `sources`, to where its steps say in `room`.
    """
    for number in range(job_count):
        job = ahead(jobs, number * JOB_WORDS)
        row, last_row, steps, step_count = job[0], job[1], ahead(pairs, 2 * job[2]), job[3]
        panel, columns, first, vectors = ahead(b, job[4]), ahead(out, job[5]), ahead(start, job[6]), job[7]
        if staged:
            for step in range(step_count):
                line, place = ahead(panel, sources[job[2] + step]), steps[2 * step + 1]
                for at in range(0, vectors * lanes(b), lanes(b)):
                    store(room, place + at, load(line, at))
            panel = room
        while row < last_row:
            rows = ahead(pairs, 2 * row)
            row += tile(a, panel, columns, first, rows, steps, last_row - row, step_count, vectors, finish)


@Kernel
def settle_gradient(dy: Reals, y: Reals, bias: Reals, size: int, pitch: int, rectified: bool, biased: bool) -> None:
    """Takes a gradient back through a fused ReLU, in place, and adds up the bias's gradient in the same pass."""
    for block in range(0, size, _BLOCK_ROWS * pitch):
        end = min(block + _BLOCK_ROWS * pitch, size)
        for column in range(0, pitch, lanes(dy)):
            at, added = block + column, splat(dy, 0)
            while at < end:
                gradient = load(dy, at)
                if rectified:
                    gradient = where(load(y, at) > 0, gradient, 0)
                    store(dy, at, gradient)
                at, added = at + pitch, added + gradient
            if biased:
                store(bias, column, load(bias, column) + added)
