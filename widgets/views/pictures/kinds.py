"""The kinds of picture that a panel can show. They are immutable, so they may cross threads."""

from dataclasses import dataclass
from typing import TypeAlias

from layerloom.core.arrays import Array
from layerloom.core.looking.plane import Plane
from layerloom.widgets.views.pictures.boxed import Boxed
from layerloom.widgets.views.pictures.colours import ColourScale
from layerloom.widgets.views.pictures.mosaic import Mosaic
from layerloom.widgets.views.pictures.paper import Paper

__all__ = ["Bars", "Boundary", "Boxed", "Dots", "Histogram", "Lines", "Mosaic", "Notice", "Paper", "Picture", "Row"]


@dataclass(frozen=True, eq=False)
class Row:
    """Pictures side by side, by name. They zoom and move together."""

    parts: dict[str, Mosaic]
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Bars:
    """One bar for each value. `marked` is the place of the right answer among the `names`.

    With `verdicts`, the values are shares from 0 to 1, and a bar that has one is flagged with it.
    """

    values: Array
    caption: str = ""
    names: tuple[str, ...] | None = None
    marked: int | None = None
    axis: str = "unit"
    verdicts: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Lines:
    """A lane for each row of `values`, over the same `steps`. The first `logarithmic` lanes have a log scale."""

    steps: Array
    values: Array
    names: tuple[str, ...]
    caption: str = ""
    logarithmic: int = 0
    now: int | None = None
    transposed: bool = False


@dataclass(frozen=True, eq=False)
class Histogram:
    """A row of `counts` for each of `steps`, in the bins between `edges`. Row `now` is the moment on show."""

    steps: tuple[int | None, ...]
    edges: Array
    counts: Array
    now: int
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Dots:
    """Samples in a plane: their places as shares of its sides, and their colours."""

    places: Array
    colours: Array


@dataclass(frozen=True, eq=False)
class Boundary:
    """A network's `answers`, side×side×outputs, over a plane, and their colours. `marker` is the chosen sample.

    `legend` gives each class its colour; for numbers there is a `scale` instead.
    """

    plane: Plane
    answers: Array
    pixels: Array
    dots: Dots
    legend: tuple[tuple[str, str], ...]
    scale: ColourScale | None
    marker: tuple[float, float] | None
    caption: str = ""


@dataclass(frozen=True)
class Notice:
    """Why there is nothing to see, and what to do about it."""

    caption: str


Picture: TypeAlias = Mosaic | Row | Bars | Lines | Histogram | Boundary | Boxed | Notice
