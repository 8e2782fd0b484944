"""A detector's figures: for each class, and for each picture."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Split
from layerloom.core.detection.detections import Detections
from layerloom.core.formats.csv_rows import Rows
from layerloom.core.results.boxes import BoxResults
from layerloom.core.results.classes import ratio
from layerloom.widgets.results.figures import FiguresPane, Heading
from layerloom.widgets.results.wording import percent, sample_label

_WHOLE = "{:,}".format
_CLASS: Heading = ("Class", "Click a class to pick out its boxes, and the last row to see them all.", str)
_PICTURE: Heading = ("Picture", "Click a picture to see its boxes, and a heading to sort.", str)
_TRUE: Heading = ("True", "How many true boxes there are.", _WHOLE)
_COUNTED: Heading = ("Counted", "How many boxes the network answers with, right or wrong.", _WHOLE)
_MISSED: Heading = ("Missed", "True boxes that no answer overlaps by 0.5, as intersection over union.", _WHOLE)
_FALSE: Heading = ("False", "False alarms: answers with no true box of their class left to match.", _WHOLE)
_RECALL: Heading = ("Recall", "The share of the true boxes that are found.", percent)
_FOR_DETECTIONS: tuple[Heading, ...] = (
    _CLASS,
    (
        "AP@0.5",
        "Average precision over every confidence, whatever the slider says. The last row has the mean, mAP@0.5.",
        percent,
    ),
    _TRUE,
    _COUNTED,
    _MISSED,
    _FALSE,
    ("Precision", "The share of the answers that are right.", percent),
    _RECALL,
)


class BoxTable(FiguresPane):
    """The first column takes the room that the figures leave. A choice stays on its row, however they are sorted."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._marked: int | None = None
        self._is_marking = False
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.horizontalHeader().sortIndicatorChanged.connect(self._mark_again)

    def show_rows(
        self, headings: tuple[Heading, ...], rows: list[tuple[Any, ...]], summary: list[tuple[Any, ...]], hint: str
    ) -> None:
        self._is_marking = True
        super().show_rows(headings, rows, summary, hint)
        header, metrics = self.table.horizontalHeader(), self.fontMetrics()
        for column, (title, _, write) in enumerate(headings[1:], 1):
            widest = "100.0%" if write is percent else write(max(row[column] for row in (*rows, *summary)))
            width = max(metrics.horizontalAdvance(title), metrics.horizontalAdvance(widest) + 4) + 16
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Fixed)
            header.resizeSection(column, min(width, 8 * metrics.height()))
        self._fit_names()
        self._mark_again()

    def mark(self, place: int | None) -> None:
        """Selects a row without choosing it again."""
        self._marked, self._is_marking = place, True
        self.table.setAutoScroll(False)
        if place in self.model.places:
            flags = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
            self.table.selectionModel().setCurrentIndex(self.model.index(self.model.places.index(place), 0), flags)
        else:
            self.table.clearSelection()
        self.table.setAutoScroll(True)
        self._is_marking = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_names()

    def _fit_names(self) -> None:
        """Where there are too many figures, the table scrolls, and the names stay readable."""
        header, line = self.table.horizontalHeader(), self.fontMetrics().height()
        room = self.width() - 3 * line - (header.length() - header.sectionSize(0))
        fits = room >= 4 * line
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch if fits else QHeaderView.ResizeMode.Fixed)
        if not fits:
            header.resizeSection(0, 6 * line)

    def _mark_again(self) -> None:
        self.mark(self._marked)

    def _choose(self) -> None:
        if not self._is_marking and (chosen := self.table.selectionModel().selectedRows()):
            row, places = chosen[0].row(), self.model.places
            self.row_chosen.emit(places[row] if row < len(places) else -1)


class ClassTable(BoxTable):
    """`row_chosen` carries −1 for all the classes."""

    def show_results(self, results: BoxResults) -> None:
        true, missed, found, false = (_with_total(each) for each in _counts(results))
        names, recall = (*results.classes, "All"), ratio(true - missed, true)
        if scores := results.scores:
            precisions = [*(each.ap50 for each in scores.classes.values()), scores.map50]
            means = np.array([math.nan if each is None else each for each in precisions])
            headings, columns = (
                _FOR_DETECTIONS,
                [means, true, found, missed, false, ratio(found - false, found), recall],
            )
            hint = "Click a class to pick it out, or point at a heading for its meaning."
        else:
            headings, columns = (_CLASS, _TRUE, _MISSED, _RECALL), [true, missed, recall]
            hint = "Proposals have no class and are never false, so they have recall but no precision."
        rows = list(zip(names, *(each.tolist() for each in columns), strict=True))
        self.show_rows(headings, rows[:-1], rows[-1:], hint)

    def show_detections(self, detections: Detections) -> None:
        counts, pictures = detections.counts, sum(each.size is not None for each in detections)
        rows = [(name, total, total / pictures) for name, total in (*counts.items(), ("All", sum(counts.values())))]
        mean: Heading = ("Per picture", "The mean count in a picture.", lambda value: f"{value:,.1f}")
        self.show_rows((_CLASS, _COUNTED, mean), rows[:-1], rows[-1:], "")


class PictureTable(BoxTable):
    """`row_chosen` carries a picture's place in its split."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._named: tuple[Split, list[str]] | None = None

    def show_results(self, results: BoxResults, only: int | None) -> None:
        """At first, the pictures with the most mistakes lead."""
        some = slice(None) if only is None else slice(only, only + 1)
        true, missed, found, false = (each[:, some].sum(1).tolist() for each in _counts(results))
        hint = "Every class" if only is None else f"Only {results.classes[only]}"
        names = self._names(results.survey.split)
        rows: list[tuple[Any, ...]]
        if results.scores:
            rows = list(zip(names, true, found, missed, false, strict=True))
            self.model.usual = [-(one + other) for one, other in zip(missed, false, strict=True)]
            self.show_rows((_PICTURE, _TRUE, _COUNTED, _MISSED, _FALSE), rows, [], f"{hint}, most mistakes first")
        else:
            rows = list(zip(names, true, missed, results.found[:, 0].tolist(), strict=True))
            headings = _PICTURE, _TRUE, _MISSED, ("Proposals", "How many boxes are proposed.", _WHOLE)
            self.model.usual = [-each for each in missed]
            self.show_rows(headings, rows, [], f"{hint}, most misses first")

    def show_detections(self, split: Split, detections: Detections) -> None:
        pictures = [detections[row] for row in split.rows.tolist()]
        classes: Sequence[str] = detections.classes if len(detections.classes) > 1 else ()
        rows = [
            (name, len(each.boxes), *(each.counts[label] for label in classes))
            for name, each in zip(self._names(split), pictures, strict=True)
        ]
        headings = (_PICTURE, _COUNTED, *((name, f"How many of “{name}” it counts.", _WHOLE) for name in classes))
        self.show_rows(headings, rows, [], "Click a picture to check its boxes.")

    def numbers(self) -> Rows:
        """With each file's whole name."""
        assert self._named
        (header, *rows), split = super().numbers(), self._named[0]
        names = (split.origins.name(int(split.rows[place])) for place in self.model.places)
        return [header, *([name, *list(row)[1:]] for name, row in zip(names, rows, strict=True))]

    def _names(self, split: Split) -> list[str]:
        if not self._named or self._named[0] is not split:
            labels = [sample_label(split, index) for index in range(len(split))]
            short = [label.rpartition("/")[2] for label in labels]
            self._named = split, short if len(set(short)) == len(short) else labels
        return self._named[1]


def _counts(results: BoxResults) -> tuple[Array, ...]:
    return results.true, results.missed, results.found, results.false


def _with_total(counts: Array) -> Array:
    return np.append(counts.sum(0), counts.sum())
