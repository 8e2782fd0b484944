"""What a plot is asked to show. It stands apart from the plots, whose library is slow to import."""

from dataclasses import dataclass

from layerloom.widgets.runs.history import History


@dataclass(frozen=True)
class CurveStyle:
    by_epoch: bool = False
    smoothing: float = 0.0
    log: bool = False


@dataclass(frozen=True, eq=False)
class Overlay:
    """Another run's curves. `colour` is a place in the theme's series."""

    name: str
    colour: int
    history: History
