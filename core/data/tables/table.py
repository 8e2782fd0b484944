"""A table as it was read, for showing to the user."""

from dataclasses import dataclass

from layerloom.core.arrays import Array
from layerloom.core.data.recipe import ColumnKind, ColumnRole
from layerloom.core.data.tables.cells import Cells


@dataclass(frozen=True, eq=False)
class Column:
    """`kind` and `role` are those in force. `reason` says why the role was guessed, unless it is a plain input."""

    name: str
    kind: ColumnKind
    role: ColumnRole
    guessed_kind: ColumnKind
    guessed_role: ColumnRole
    cells: Cells
    missing: int = 0
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    """`lines` rises, and holds the number that a spreadsheet shows beside each row of cells.

    The rest says how the file was read, whether that was chosen or guessed. `header_row` is 0 if there is none.
    `sheets` names a workbook's worksheets, and is empty for a text file.
    """

    path: str
    columns: tuple[Column, ...]
    lines: Array
    header_row: int = 1
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    encoding: str | None = None
    separator: str | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def with_role(self, role: ColumnRole) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role == role)
