"""How a table's cells become a network's input. It is fitted on the training split, and stored in the project."""

from dataclasses import dataclass
from typing import Literal

from layerloom.core.data.recipe import DecimalMark


@dataclass(frozen=True)
class Feature:
    """One column of a table.

    A number gives one value: itself less `origin`, or `fill` less `origin` if it is missing. A date does the same,
    as days since 1970. A category gives one value for each of `categories`: 1 for its own, and 0 for the others.
    """

    column: str
    kind: Literal["number", "category", "date"] = "number"
    fill: float = 0.0
    origin: float = 0.0
    categories: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return len(self.categories) if self.kind == "category" else 1


@dataclass(frozen=True)
class TableLayout:
    """What is needed, beside the features, to read another table as the training data was read.

    The first five name columns. With `window`, a sample is that many rows, laid out as values × rows.
    `decimal` and `day_first` settle a new table that could be read in two ways.
    """

    target: str | None = None
    group: str | None = None
    time: str | None = None
    file: str | None = None
    split: str | None = None
    window: int | None = None
    stride: int | None = None
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    match_case: bool = False
