"""A table with every column parsed, and ways to speak of its cells."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.encoding import TableLayout
from layerloom.core.data.recipe import ColumnKind
from layerloom.core.data.tables.cells import Cells
from layerloom.core.data.tables.header import ColumnFinder
from layerloom.core.data.tables.values import Habits, Values, read_values
from layerloom.core.wording import MOST_LINKED, quoted, rows_named


@dataclass(frozen=True, eq=False)
class Sheet:
    """`guessed` holds each column as the kind that it seems to be. `digest` follows the file's bytes."""

    place: str
    names: tuple[str, ...]
    cells: tuple[Cells, ...]
    guessed: tuple[Values, ...]
    lines: Array
    habits: Habits
    problems: tuple[DataProblem, ...] = ()
    digest: str = ""
    header_row: int = 1
    worksheet: str | None = None
    worksheets: tuple[str, ...] = ()
    encoding: str | None = None
    _read: dict[tuple[int, ColumnKind], Values] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def find(self) -> ColumnFinder:
        return ColumnFinder(self.names)

    def values(self, column: int, kind: ColumnKind) -> Values:
        guessed = self.guessed[column]
        if kind == guessed.kind or {kind, guessed.kind} == {"category", "text"}:
            return guessed
        if (column, kind) not in self._read:
            self._read[column, kind] = read_values(self.cells[column], kind, self.habits)
        return self._read[column, kind]

    def values_as_trained(self, column: int, kind: ColumnKind, layout: TableLayout) -> Values:
        """Where the whole table leaves a doubt, its cells are read as the training data's were."""
        values, own = self.values(column, kind), self.habits
        if values.setting is None:
            return values
        habits = replace(
            own,
            shown_decimal=own.shown_decimal or layout.decimal,
            shown_day_first=layout.day_first if own.shown_day_first is None else own.shown_day_first,
        )
        return values if habits == own else read_values(self.cells[column], kind, habits)

    def problem(
        self,
        column: int | None,
        message: str,
        rows: Array | Sequence[int] = (),
        *,
        skipped: bool = False,
        setting: str | None = None,
    ) -> DataProblem:
        """`rows` counts the rows of cells from 0."""
        name = None if column is None else self.names[column]
        lines = self.lines[np.asarray(rows, np.int64)]
        parts = (self.place, name and f"column {quoted(name)}", rows_named(lines))
        linked = tuple(lines[:MOST_LINKED].tolist())
        return DataProblem(
            ", ".join(filter(None, parts)), message, skipped=skipped, lines=linked, column=name, setting=setting
        )
