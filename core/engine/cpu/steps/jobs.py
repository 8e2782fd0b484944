"""Cuts a product into jobs for the micro-kernel, blocked for the caches."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.cpu.instructions import Argument
from layerloom.core.engine.cpu.kernels.product import product
from layerloom.core.engine.cpu.native.tile import ADD
from layerloom.core.engine.cpu.parameters import Packing
from layerloom.core.engine.cpu.tape import Tape, indices
from layerloom.core.engine.cpu.target import TILES, round_up

# So many rows go through every panel before the next ones start, which keeps their inputs in the second-level cache.
_ROW_BLOCK = 240
# A weight gradient takes so many steps at a time, which keeps a panel of the output gradient in the first-level cache.
_STEP_BLOCK = 128


@dataclass(frozen=True)
class Matrix:
    """A matrix stored as panels of neighbouring columns, each panel one tile wide and contiguous."""

    rows: int
    columns: int
    lanes: int

    @cached_property
    def panels(self) -> list[tuple[int, int]]:
        """The first column and the width of each."""
        panels, column, end = [], 0, round_up(self.columns, self.lanes)
        while column < end:
            width = self.lanes * max(vectors for vectors in TILES if column + vectors * self.lanes <= end)
            panels.append((column, width))
            column += width
        return panels

    def packing(self, rows: Array, columns: Array) -> Packing:
        """For a weight whose numbers belong at the given rows and columns, which broadcast to its shape."""
        firsts, widths = indices(self.panels).T
        first, width = np.repeat(firsts, widths)[columns], np.repeat(widths, widths)[columns]
        places = indices(first * self.rows + columns - first) + indices(rows) * width
        return Packing(places, self.rows * round_up(self.columns, self.lanes))


@dataclass(frozen=True, eq=False)
class Part:
    """Rows of the result that all sum over the same steps: offsets into a and out, and into a and the matrix's rows."""

    a_rows: Array
    out_rows: Array
    a_steps: Array
    matrix_rows: Array


class Jobs:
    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._pairs: list[Array] = []
        self._pair_count = 0
        self._jobs: list[tuple[int, ...]] = []
        self._columns = 0

    def table(self, first: Array, second: Array) -> int:
        """Stores pairs of offsets and returns where they start."""
        self._pairs.append(np.column_stack([first, second]))
        self._pair_count += len(first)
        return self._pair_count - len(first)

    def add(self, rows: range, steps: range, b: int, out: int, column: int, width: int) -> None:
        self._jobs.append((rows.start, rows.stop, steps.start, len(steps), b, out, column, width // self._tape.lanes))
        self._columns = max(self._columns, column + width)

    def call(self, a: Argument, b: Argument, out: Argument, start: Argument | None, finish: int) -> None:
        self._tape.call(
            product,
            a=a,
            b=b,
            out=out,
            start=self._tape.reals(np.zeros(self._columns)) if start is None else start,
            pairs=indices(np.concatenate(self._pairs)),
            jobs=indices(self._jobs),
            job_count=len(self._jobs),
            finish=finish,
        )


def multiply(tape: Tape, parts: Iterable[Part], matrix: Matrix) -> Jobs:
    """The jobs of out = a · matrix."""
    jobs = Jobs(tape)
    widths = {width for _, width in matrix.panels}
    for part in parts:
        first = jobs.table(part.a_rows, part.out_rows)
        steps = {width: jobs.table(part.a_steps, part.matrix_rows * width) for width in widths}
        for rows in _blocks(first, len(part.a_rows), _ROW_BLOCK):
            for column, width in matrix.panels:
                span = range(steps[width], steps[width] + len(part.a_steps))
                jobs.add(rows, span, column * matrix.rows, column, column, width)
    return jobs


def add_matrix_gradient(tape: Tape, part: Part, matrix: Matrix, a: Argument, dy: Argument, gradient: Argument) -> None:
    """gradient += aᵀ · dy: the same tables as `multiply`, with rows and steps swapped."""
    jobs = Jobs(tape)
    first = jobs.table(part.a_rows, part.out_rows)
    rows = {width: jobs.table(part.a_steps, part.matrix_rows * width) for width in {w for _, w in matrix.panels}}
    for steps in _blocks(first, len(part.a_rows), _STEP_BLOCK):
        for column, width in matrix.panels:
            span = range(rows[width], rows[width] + len(part.a_steps))
            jobs.add(span, steps, column, column * matrix.rows, column, width)
    jobs.call(a, dy, gradient, None, ADD)


def for_each_sample(tape: Tape, offsets: Array, size: int) -> Array:
    """Offsets within a sample, repeated for all the samples on the tape."""
    return (np.arange(tape.samples)[:, None] * size + offsets.ravel()).ravel()


def _blocks(first: int, count: int, length: int) -> list[range]:
    return [range(start, min(start + length, first + count)) for start in range(first, first + count, length)]
