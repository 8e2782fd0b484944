"""The kinds of picture that a panel can show. They are immutable, so they may cross threads."""

from dataclasses import dataclass
from typing import TypeAlias

from layerloom.core.arrays import Array, Shape
from layerloom.widgets.views.pictures.colours import ColourScale, Ramp
from layerloom.widgets.views.pictures.grid import Grid


@dataclass(frozen=True)
class Paper:
    """What a picture is drawn for: its room in screen pixels, and the theme."""

    height: int
    width: int
    dark: bool = False

    @property
    def room(self) -> Shape:
        return max(1, self.height), max(1, self.width)

    @property
    def diverging(self) -> Ramp:
        return "diverging-dark" if self.dark else "diverging"


@dataclass(frozen=True, eq=False)
class Mosaic:
    """`pixels` is an RGBA image at the screen's resolution, with its tiles where `grid` says."""

    pixels: Array
    grid: Grid
    scale: ColourScale
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Bars:
    """One bar for each value. `marked` is the place of the right answer among the `names`."""

    values: Array
    caption: str = ""
    names: tuple[str, ...] | None = None
    marked: int | None = None


@dataclass(frozen=True)
class Notice:
    """Why there is nothing to see, and what to do about it."""

    caption: str


Picture: TypeAlias = Mosaic | Bars | Notice
