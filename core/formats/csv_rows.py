"""Rows as a CSV file that a spreadsheet can safely open."""

import codecs
import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from layerloom.core.formats.atomic import atomic_write

Rows: TypeAlias = Iterable[Iterable[object]]

_PLAIN_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")


def write_csv(path: Path, rows: Rows) -> None:
    """None is an empty cell."""
    with atomic_write(path) as file:
        table = csv.writer(codecs.getwriter("utf-8")(file, "replace"))
        table.writerows([inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def inert(cell: str) -> str:
    """Stops a spreadsheet from running a name as a formula."""
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and len(cell) > 1 and not _PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
