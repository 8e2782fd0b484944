"""A picture with what a detector made of it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from layerloom.core.arrays import Array
from layerloom.core.program.boxes.found import Found
from layerloom.core.program.boxes.objective import BoxObjective

if TYPE_CHECKING:
    from layerloom.core.detection.reviewing import Review
    from layerloom.core.results.originals import Original

Showing: TypeAlias = Literal["boxes", "mistakes", "candidates", "objectness"]
ALL_SCALES = -1


@dataclass(frozen=True, eq=False)
class Heat:
    """A value from 0 to 1 for each cell of a grid, whose `stride` is in the picture's pixels, down and across."""

    values: Array
    stride: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Boxed:
    """`pixels` is RGB, and `frame` its height and width in the boxes' units. `names` are the answer's classes.

    With `candidates` it shows the boxes before suppression, and with `heat` the objectness. `only` picks out a class.
    An `original` is painted over the pixels. `unsure` holds the boxes that a lower confidence would add first.
    """

    pixels: Array
    frame: tuple[int, int]
    review: "Review"
    names: tuple[str, ...]
    true_names: tuple[str, ...]
    proposes: bool
    caption: str = ""
    candidates: Found | None = None
    heat: Heat | None = None
    only: int | None = None
    unsure: Found | None = None
    only_mistakes: bool = False
    original: "Original | None" = None


def scale_names(objective: BoxObjective) -> tuple[str, ...]:
    return tuple(f"scale {number}, {grid.rows}×{grid.columns}" for number, grid in enumerate(objective.grids, 1))
