"""What a text file and a worksheet have in common: rows of text."""

from collections.abc import Iterator
from dataclasses import dataclass

from layerloom.core.data.dataset import DataProblem


@dataclass(frozen=True, eq=False)
class RowSource:
    """`rows` starts at row 1 and leaves none out. There are at most `count` of them."""

    rows: Iterator[list[str]]
    count: int
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    encoding: str | None = None
    separator: str | None = None
    problems: tuple[DataProblem, ...] = ()
    plain: bytes = b""  # all the text, if each line is a row and each separator ends a cell
