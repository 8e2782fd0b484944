"""What a picture is drawn for."""

from dataclasses import dataclass

from layerloom.core.arrays import Shape
from layerloom.widgets.views.pictures.colours import Ramp


@dataclass(frozen=True)
class Viewport:
    """The part of a picture that is in sight. It begins at the shares `left` and `top` of the whole."""

    zoom: float = 1.0
    left: float = 0.0
    top: float = 0.0


@dataclass(frozen=True)
class Paper:
    """A picture's room in screen pixels, the theme, and how the user has zoomed and dragged it."""

    height: int
    width: int
    dark: bool = False
    viewport: Viewport = Viewport()

    @property
    def room(self) -> Shape:
        return max(1, self.height), max(1, self.width)

    @property
    def diverging(self) -> Ramp:
        return "diverging-dark" if self.dark else "diverging"
