"""Cuts a product into jobs for the micro-kernel, blocked for the caches."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.instructions import Argument
from layerloom.core.engine.cpu.kernels.product import product
from layerloom.core.engine.cpu.native.tile import ADD
from layerloom.core.engine.cpu.parameters import Packing
from layerloom.core.engine.cpu.tape import Tape, indices
from layerloom.core.engine.cpu.target import TILES, round_up
from layerloom.core.engine.door import check_weights

# So many rows go through every panel before the next ones start, which keeps their inputs in the second-level cache.
_ROW_BLOCK = 240
# A weight gradient takes so many steps at a time, which keeps a panel of the output gradient in the first-level cache.
_STEP_BLOCK = 128
_LEAST_STAGED_ROWS = 48


@dataclass(frozen=True, eq=False)
class Matrix:
    """A matrix stored as panels of neighbouring columns, each panel one tile wide and contiguous.

    Where `links` is false it is zero; that table repeats down its rows.
    """

    rows: int
    columns: int
    lanes: int
    links: Array | None = None

    def __post_init__(self) -> None:
        check_weights(self.rows * round_up(self.columns, self.lanes))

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
        self.staged: tuple[Buffer, Array] | None = None
        self._tables: tuple[Array, Array, Array] | None = None

    def table(self, first: Array, second: Array) -> int:
        """Stores pairs of offsets and returns where they start."""
        self._pairs.append(np.column_stack([first, second]))
        self._pair_count += len(first)
        return self._pair_count - len(first)

    def add(self, rows: range, steps: range, b: int, out: int, column: int, width: int) -> None:
        self._jobs.append((rows.start, rows.stop, steps.start, len(steps), b, out, column, width // self._tape.lanes))
        self._columns = max(self._columns, column + width)

    def call(self, a: Argument, b: Argument, out: Argument, start: Argument | None, finish: int) -> None:
        if self._tables is None:
            zeros = self._tape.reals(np.zeros(self._columns))
            self._tables = indices(np.concatenate(self._pairs)), indices(self._jobs), zeros
        pairs, jobs, zeros = self._tables
        room, sources = self.staged or (zeros, pairs)
        start = zeros if start is None else start
        self._tape.call(
            product,
            a=a,
            b=b,
            out=out,
            start=start,
            pairs=pairs,
            jobs=jobs,
            job_count=len(jobs),
            finish=finish,
            room=room,
            sources=sources,
            staged=self.staged is not None,
        )

    def matrix_tables(self, part: Part, matrix: Matrix) -> list[tuple[range, int, int]]:
        """For each panel: where its pairs of (offset into a, offset into the panel) are, its column and its width."""
        spans: dict[int, range] = {}
        tables = []
        for column, width in matrix.panels:
            if width not in spans or matrix.links is not None:
                a_steps, rows = part.a_steps, part.matrix_rows
                if matrix.links is not None:
                    used = np.asarray(matrix.links[:, column : column + width].any(1))[rows % len(matrix.links)]
                    a_steps, rows = a_steps[used], rows[used]
                first = self.table(a_steps, rows * width)
                spans[width] = range(first, first + len(rows))
            tables.append((spans[width], column, width))
        return tables


def multiply(tape: Tape, parts: Iterable[Part], matrix: Matrix) -> Jobs:
    """The jobs of out = a · matrix."""
    jobs = Jobs(tape)
    blocks = []
    for part in parts:
        panels, count = jobs.matrix_tables(part, matrix), len(part.a_rows)
        first = jobs.table(part.a_rows, part.out_rows)
        blocks += [((rows.stop - first) / count, rows, panels) for rows in _blocks(first, count, _ROW_BLOCK)]
    # The parts go through the samples side by side, since they read the same stretch of memory.
    for _, rows, panels in sorted(blocks, key=lambda block: block[0]):
        for steps, column, width in panels:
            jobs.add(rows, steps, column * matrix.rows, column, column, width)
    return jobs


def matrix_gradient(tape: Tape, parts: Iterable[Part], matrix: Matrix, most_steps: int = _STEP_BLOCK) -> Jobs:
    """The jobs of aᵀ · dy: the same tables as `multiply`, with rows and steps swapped."""
    jobs, widest, sources = Jobs(tape), matrix.panels[0][1], {}
    for part in parts:
        staged = len(matrix.panels) > 1 and len(part.a_steps) >= _LEAST_STAGED_ROWS
        first = jobs.table(part.a_rows, np.arange(len(part.a_rows)) % most_steps * widest if staged else part.out_rows)
        if staged:
            sources[first] = part.out_rows
        panels = jobs.matrix_tables(part, matrix)
        for steps in _blocks(first, len(part.a_rows), most_steps):
            for rows, column, width in panels:
                jobs.add(rows, steps, column, column * matrix.rows, column, width)
    if sources:
        table = np.zeros(max(first + len(offsets) for first, offsets in sources.items()), np.int32)
        for first, offsets in sources.items():
            table[first : first + len(offsets)] = offsets
        jobs.staged = Buffer(most_steps * widest), table
    return jobs


def add_matrix_gradient(tape: Tape, part: Part, matrix: Matrix, a: Argument, dy: Argument, gradient: Argument) -> None:
    matrix_gradient(tape, [part], matrix).call(a, dy, gradient, None, ADD)


def for_each_sample(tape: Tape, offsets: Array, size: int) -> Array:
    """Offsets within a sample, repeated for all the samples on the tape."""
    return (np.arange(tape.samples)[:, None] * size + offsets.ravel()).ravel()


def _blocks(first: int, count: int, length: int) -> list[range]:
    return [range(start, min(start + length, first + count)) for start in range(first, first + count, length)]
