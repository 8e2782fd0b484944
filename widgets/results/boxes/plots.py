"""A detector's plots: each class's curve, and the counts against the true ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QColor, QImage

from layerloom.core.arrays import Array
from layerloom.core.formats.csv_rows import Rows
from layerloom.core.results.boxes import BoxResults
from layerloom.widgets.results.pane import Pane
from layerloom.widgets.results.plots import MOST_POINTS
from layerloom.widgets.results.sample_pictures import small_picture
from layerloom.widgets.results.scatter import Points, Scatter
from layerloom.widgets.results.wording import percent, sample_label
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.labels import LiveLabel
from layerloom.widgets.views.pictures.planes import class_colours

_MOST_CURVE_POINTS = 600
_SPREAD = 0.18  # of a count, either way
_NO_COUNTS = (
    "Proposals are not counts: many cover each object, for a later stage to sort out. "
    "To count objects, start from the yolo-tiny template."
)


@dataclass(frozen=True, eq=False)
class _Classes:
    cards: list[list[str]]

    def lines(self, index: int) -> list[str]:
        return self.cards[index]

    def thumbnail(self, index: int, side: int) -> None:
        return None


@dataclass(frozen=True, eq=False)
class _Pictures:
    results: BoxResults

    def lines(self, index: int) -> list[str]:
        results = self.results
        each = zip(results.classes, results.found[index].tolist(), results.true[index].tolist(), strict=True)
        counts = [f"{name}: {found:,} counted, {true:,} true" for name, found, true in each if found or true]
        return [sample_label(results.survey.split, index), *counts]

    def thumbnail(self, index: int, side: int) -> QImage:
        split, part = self.results.survey.split, self.results.survey.network.schema.inputs[0]
        return small_picture(part, split.inputs[part.name][split.rows[index]].reshape(part.shape), side)


class _PlotPane(Pane):
    def __init__(self, name: str) -> None:
        self.plot = plot = Scatter(name)
        super().__init__(name, plot)
        self.results: BoxResults | None = None
        self.hint = LiveLabel(colour="muted")
        self.add_control(self.hint, 1)


class CurvesPane(_PlotPane):
    """A mark on each curve shows where the sliders are. The plot's `picked` carries a class."""

    def show_results(self, results: BoxResults) -> None:
        self.results = results
        curves = [_curve(results, place) for place in range(len(results.classes))]
        true, missed, found, false = (
            each.sum(0) for each in (results.true, results.missed, results.found, results.false)
        )
        recall = (true - missed) / np.maximum(true, 1)
        cards = [[name, f"Recall {percent(share)}"] for name, share in zip(results.classes, recall, strict=True)]
        if results.scores:
            precision = (found - false) / np.maximum(found, 1)
            for card, share in zip(cards, precision, strict=True):
                card.append(f"Precision {percent(share)}")
            places, marked = np.column_stack([recall, precision]), np.flatnonzero(true * found)
            titles, right = ("Recall", "Precision"), 1.0
            self.hint.set_text("The top right corner is best. The marks are where the confidence slider is.")
        else:
            right = float(max(results.found.max(), 1))
            places, marked = np.column_stack([np.full(len(recall), right), recall]), np.flatnonzero(true)
            titles = "Best proposals taken from each picture", "Recall"
            self.hint.set_text("Proposals have no precision. The sooner a curve rises, the fewer are needed.")
        lines = tuple(_thinned(curve[:, -2:]) for curve in curves)
        extent = np.array([[-0.02 * right, -0.04], [1.03 * right, 1.06]])
        self.plot.show_points(
            Points(
                _Classes(cards), marked, places[marked], titles, None, marked, results.classes, lines, extent, _colour
            )
        )
        self.show_body()

    def numbers(self) -> Rows:
        assert self.results
        return _curve_rows(self.results)


class CountsPane(_PlotPane):
    """The plot's `picked` carries a picture's place in the split."""

    def show_results(self, results: BoxResults, only: int | None) -> None:
        self.results = results
        if not (scores := results.scores):
            self.hint.set_text("")
            self.show_notice(_NO_COUNTS)
            return
        wanted = np.arange(len(results.classes)) == only if only is not None else True
        pictures, classes = np.nonzero((results.true + results.found > 0) & wanted)
        # By picture and class, so that a mark moves only when its count does.
        random = np.random.default_rng(0)
        spread = random.uniform(-_SPREAD, _SPREAD, (*results.true.shape, 2))
        some = np.sort(random.permutation(len(pictures))[:MOST_POINTS])
        pictures, classes = pictures[some], classes[some]
        places = (np.dstack([results.true, results.found]) + spread)[pictures, classes]
        titles, top = ("True count", "Counted"), float(places.max(initial=1)) * 1.05 + 0.3
        extent = np.array([[-0.5, -0.5], [top, top]])
        self.plot.show_points(
            Points(
                _Pictures(results), pictures, places, titles, "diagonal", classes, results.classes, (), extent, _colour
            )
        )
        said = "A mark for each picture and class"
        if only is not None:
            said = f"Off by {scores.classes[results.classes[only]].count_error:.2f} on average. A mark for each picture"
        self.hint.set_text(f"{said}, spread a little so that all show.")
        self.show_body()

    def numbers(self) -> Rows:
        assert self.results
        return _count_rows(self.results)


def _colour(place: int) -> QColor:
    """The hue of the class's boxes."""
    return QColor(class_colours(place + 1, current_theme().is_dark)[place])


def _curve(results: BoxResults, place: int) -> Array:
    """Rows of confidence, recall and precision. For proposals, rows of how many are taken and recall."""
    if results.scores:
        curve = results.scores.classes[results.classes[place]].curve
        return np.column_stack([curve.confidence, curve.recall, curve.precision]) if curve else np.zeros((0, 3))
    true = int(results.true[:, place].sum())
    taken = np.arange(int(results.found.max()) + 1 if true else 0)
    return np.column_stack([taken, np.searchsorted(results.needed[place], taken, "right") / max(true, 1)])


def _thinned(line: Array) -> Array:
    return line[np.linspace(0, len(line) - 1, min(len(line), _MOST_CURVE_POINTS)).round().astype(np.intp)]


def _curve_rows(results: BoxResults) -> Iterator[list[object]]:
    yield ["class", "confidence", "recall", "precision"] if results.scores else ["class", "proposals", "recall"]
    for place, name in enumerate(results.classes):
        yield from ([name, *row] for row in _curve(results, place).tolist())


def _count_rows(results: BoxResults) -> Iterator[list[object]]:
    yield ["picture", "class", "true", "counted"]
    split = results.survey.split
    for row, true, found in zip(split.rows.tolist(), results.true.tolist(), results.found.tolist(), strict=True):
        yield from ([split.origins.name(row), *each] for each in zip(results.classes, true, found, strict=True))
