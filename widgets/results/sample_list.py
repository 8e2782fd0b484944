"""Some of a split's samples, with what the network made of each."""

from collections.abc import Hashable
from itertools import chain
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QEvent, QItemSelectionModel, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPixmap
from PySide6.QtWidgets import QHeaderView

from layerloom.core.arrays import Array
from layerloom.core.formats.csv_rows import Rows
from layerloom.core.results.classes import ClassResults
from layerloom.core.results.columns import is_row
from layerloom.core.wording import counted
from layerloom.widgets.data.grids import ROOT, Index, Role
from layerloom.widgets.results.judged import Judged
from layerloom.widgets.results.pane import Chooser, Pane, plain_table
from layerloom.widgets.results.wording import sample_label
from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import current_theme, themes
from layerloom.widgets.views.labels import LiveLabel

_CONFUSIONS_OFFERED = 8
_MOST_THUMBNAILS = 300


class SampleModel(QAbstractTableModel):
    """`samples` are places in the split, and `side` is a thumbnail's. Only the rows on the screen are worked out."""

    def __init__(self) -> None:
        super().__init__()
        self.judged: Judged | None = None
        self.samples: Array = np.arange(0)
        self.side = 0
        self._thumbnails: dict[int, QImage | None] = {}
        themes().changed.connect(self._forget_thumbnails)

    def show_samples(self, judged: Judged | None, samples: Array, side: int = 0) -> None:
        self.beginResetModel()
        if not (judged and self.judged and judged.split is self.judged.split and side == self.side):
            self._forget_thumbnails()
        self.judged, self.samples, self.side = judged, samples, side
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.samples)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 1 + len(self.judged.headings) if self.judged and not parent.isValid() else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if not self.judged or orientation != Qt.Orientation.Horizontal:
            return None
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        return ("Sample", *self.judged.headings)[section] if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if not (judged := self.judged):
            return None
        sample, column = int(self.samples[index.row()]), index.column()
        if role == Role.DisplayRole:
            return judged.texts(sample)[column - 1] if column else sample_label(judged.split, sample)
        if role == Role.ToolTipRole:
            _, *lines = judged.lines(sample)
            return plain_tip(judged.split.origins.label(int(judged.split.rows[sample])), "; ".join(lines))
        if role == Role.DecorationRole and not column:
            if len(self._thumbnails) > _MOST_THUMBNAILS:
                self._forget_thumbnails()
            if sample not in self._thumbnails:
                self._thumbnails[sample] = judged.thumbnail(sample, self.side)
            return None if (image := self._thumbnails[sample]) is None else QPixmap.fromImage(image)
        if role == Role.ForegroundRole and column == 2 and isinstance(results := judged.results, ClassResults):
            return None if results.truth[sample] == results.answers[sample] else QColor(current_theme().error)
        return None

    def _forget_thumbnails(self) -> None:
        self._thumbnails.clear()


class SampleList(Pane):
    """`picked` carries a sample's place in the split."""

    picked = Signal(int)

    def __init__(self) -> None:
        self.model = model = SampleModel()
        self.table = table = plain_table(model, "Samples")
        super().__init__("Samples", table)
        self.which = Chooser("Which samples to list", letters=16)
        self.total = LiveLabel(colour="muted")
        self.add_control(self.which, 5)
        self.add_control(self.total, 2)
        self._cell: tuple[int | None, int | None] | None = None
        self._marked: int | None = None
        self._is_marking = False
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.selectionModel().selectionChanged.connect(self._pick)
        self.which.chosen.connect(self._list_anew)

    def show_judged(self, judged: Judged) -> None:
        before = self.model.judged
        if not before or before.question.classes != judged.question.classes:
            self._cell = None
            self.which.choose(None)
        self._offer(judged)
        scrolled = self.table.verticalScrollBar().value()
        self._list(judged)
        self.table.verticalScrollBar().setValue(scrolled)

    def forget(self) -> None:
        self.model.show_samples(None, np.arange(0))
        self.which.offer(())
        self.total.set_text("")

    def show_cell(self, truth: int | None, answer: int | None) -> None:
        """Lists a cell, row or column of the confusion matrix."""
        if self.model.judged:
            self._cell = truth, answer
            self._offer(self.model.judged)
            self.which.choose(self._cell)
            self._list_anew()

    def mark(self, sample: int | None) -> None:
        """Selects a sample's row if it has one, without picking it again."""
        self._marked, self._is_marking = sample, True
        rows = np.flatnonzero(self.model.samples == sample)
        if len(rows):
            flags = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
            self.table.selectionModel().setCurrentIndex(self.model.index(int(rows[0]), 0), flags)
        else:
            self.table.clearSelection()
        self._is_marking = False

    def pick_first(self) -> None:
        if len(self.model.samples):
            self.picked.emit(int(self.model.samples[0]))

    def numbers(self) -> Rows:
        judged, samples = self.model.judged, self.model.samples.tolist()
        assert judged
        header = ["sample", *(heading.lower() for heading in judged.headings)]
        return chain([header], ([judged.name(each), *judged.figures(each)] for each in samples))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange and self.model.judged:
            self._list(self.model.judged)

    def _offer(self, judged: Judged) -> None:
        """With no mistakes to list, it starts with what there is, so that some evidence is always on show."""
        results = judged.results
        is_perfect = isinstance(results, ClassResults) and results.right == len(results)
        self.which.offer(self._choices(judged), "unsure" if is_perfect else None)

    def _choices(self, judged: Judged) -> list[tuple[str, Hashable]]:
        results = judged.results
        if not isinstance(results, ClassResults):
            return [("Largest errors", "worst"), ("Smallest errors", "best"), ("All samples", "all")]
        choices: list[tuple[str, Hashable]] = [
            ("Most confident mistakes", "worst"),
            ("Least confident answers", "unsure"),
            ("All samples", "all"),
        ]
        kept = [cell for cell in (self._cell, self.which.value) if isinstance(cell, tuple)]
        for truth, answer in dict.fromkeys([*results.confusions(_CONFUSIONS_OFFERED), *kept]):
            named = (("truly", truth), ("answered", answer))
            text = ", ".join(f"{side} {results.classes[each]}" for side, each in named if each is not None)
            choices.append((text[0].upper() + text[1:], (truth, answer)))
        return choices

    def _chosen(self, judged: Judged) -> Array:
        results, which = judged.results, self.which.value
        if which == "all":
            return np.arange(len(results))
        if not isinstance(results, ClassResults):
            return results.worst(judged.value)[:: 1 if which == "worst" else -1]
        if isinstance(which, tuple):
            return results.samples(*which)
        return results.mistakes() if which == "worst" else results.least_confident()

    def _list(self, judged: Judged) -> None:
        table, line, samples = self.table, self.fontMetrics().height(), self._chosen(judged)
        side = 2 * line + 4
        self.model.show_samples(judged, samples, side)
        table.setIconSize(QSize(2 * side, side))
        table.verticalHeader().setDefaultSectionSize(line * 3 // 2 if is_row(judged.source) else side + 3)
        header, advance = table.horizontalHeader(), self.fontMetrics().horizontalAdvance
        names = max(map(advance, judged.question.classes or ["−00,000"]))
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column, heading in enumerate(judged.headings, 1):
            header.resizeSection(column, max(advance(heading), min(names, 5 * line) if column < 3 else 4 * line) + 12)
        self.total.set_text(counted(len(samples), "sample"))
        table.setAutoScroll(False)
        self.mark(self._marked)
        table.setAutoScroll(True)
        if len(samples):
            self.show_body()
        elif self.which.value == "worst":
            self.show_notice("There are no mistakes here. The least confident answers are the next to look at.")
        else:
            self.show_notice("There are no such samples. Click another cell.")

    def _list_anew(self) -> None:
        if self.model.judged:
            self._list(self.model.judged)
            self.table.scrollToTop()
            self.pick_first()

    def _pick(self) -> None:
        if not self._is_marking and (rows := self.table.selectionModel().selectedRows()):
            self.picked.emit(int(self.model.samples[rows[0].row()]))
