"""What a reader of label files hands over."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.raw import SplitName
from layerloom.core.wording import MOST_LINKED, list_some

Corners: TypeAlias = tuple[float, float, float, float]

_MOST_NAMED_SINGLY, _MOST_NAMED_TOGETHER = 10, 40
_FARTHEST = 1e9


class Box(NamedTuple):
    """`place` says where in its file it is, such as “line 3”."""

    name: str
    corners: Corners
    place: str
    kind: Literal["plain", "difficult", "crowd"] = "plain"


@dataclass(eq=False)
class Labels:
    """One picture's boxes. `picture` and `file` are names in the folder's listing.

    `stated` is the height and width that the file gives for the picture.
    """

    picture: str
    file: str
    boxes: list[Box]
    stated: tuple[float, float] | None = None
    split: SplitName | None = None


class Faults:
    """Collects what is wrong, so that a fault which thousands of files share is a few problems."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, bool], list[tuple[str, str | None]]] = {}

    def add(self, where: str, message: str, picture: str | None = None, *, skipped: bool = False) -> None:
        """`skipped` is for a whole picture, not for one of its boxes."""
        self._found.setdefault((message, skipped), []).append((where, picture))

    def problems(self) -> Iterator[DataProblem]:
        for (message, skipped), found in self._found.items():
            batches = [*([each] for each in found[:_MOST_NAMED_SINGLY]), found[_MOST_NAMED_SINGLY:]]
            for batch in filter(None, batches):
                where = list_some([where for where, _ in batch], _MOST_NAMED_TOGETHER)
                files = tuple(dict.fromkeys(picture for _, picture in batch[:MOST_LINKED] if picture))
                yield DataProblem(where, message, skipped=skipped, files=files)


@dataclass(eq=False)
class Labelling:
    """All the labels in one format. With `relative`, corners are fractions of the picture's width and height.

    `first_pixel` is 1 where x1 and y1 number the box's first pixel from 1, and else 0.
    `declared` holds the classes that the files list, with boxes or without.
    `backgrounds` holds the pictures that have no label file, which the format takes to mean that they show nothing.
    `unreadable` holds the pictures whose labels are there but can't be used, as `faults` says.
    """

    format: str
    relative: bool = False
    first_pixel: int = 0
    pictures: dict[str, Labels] = field(default_factory=dict)
    declared: list[str] = field(default_factory=list)
    backgrounds: set[str] = field(default_factory=set)
    unreadable: set[str] = field(default_factory=set)
    faults: Faults = field(default_factory=Faults)
    remarks: list[DataProblem] = field(default_factory=list)


def box_round(xs: Sequence[float], ys: Sequence[float]) -> Corners:
    return min(xs), min(ys), max(xs), max(ys)


def number_in(value: object) -> float | None:
    """A coordinate, from a number or from text that may have a decimal comma."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    try:
        number = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) and abs(number) < _FARTHEST else None


def stated_size(height: object, width: object) -> tuple[float, float] | None:
    """Some tools write 0 when they don't know."""
    rows, columns = number_in(height), number_in(width)
    return (rows, columns) if rows and columns and min(rows, columns) >= 1 else None
