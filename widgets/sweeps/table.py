"""A sweep's trials, or a cross-validation's folds."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from layerloom.core.runs.differences import ABSENT
from layerloom.core.sweeps.record import Cost, SweepRecord, Trial
from layerloom.core.sweeps.wording import score_text, values_text
from layerloom.widgets.runs.table import TIGHT_STYLE
from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import icon

_WIDEST = 160
_BEST, _TRADE_OFF = "★", "◆"
_REMARKS = {_BEST: "The best score.", _TRADE_OFF: "A best trade-off: no other trial beats it on both."}


@dataclass(frozen=True)
class _Row:
    """`rank` sorts the scores, best first."""

    cells: tuple[str, ...]
    rank: float
    tip: str = ""
    has_failed: bool = False


class _Item(QTreeWidgetItem):
    row: _Row | None = None

    def key(self, column: int) -> tuple[float, str]:
        if column == 1 and self.row:
            return self.row.rank, ""
        with suppress(ValueError):
            return float(self.text(column).replace(",", "").rstrip(_BEST + _TRADE_OFF)), ""
        return float("inf"), self.text(column)

    def __lt__(self, other: QTreeWidgetItem) -> bool:
        column = self.treeWidget().sortColumn()
        return isinstance(other, _Item) and self.key(column) < other.key(column)


class TrialsTable(QTreeWidget):
    """Rows are changed in place, so that they can be clicked while the sweep goes on."""

    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.items: dict[int, _Item] = {}
        self._shown = ""
        self.setAccessibleName("Trials")
        self.setProperty("role", "results")
        self.setStyleSheet(TIGHT_STYLE)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setSortingEnabled(True)
        self.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.header().setSortIndicatorShown(False)  # it would widen every column
        self.header().setStretchLastSection(False)
        self.setMinimumSize(100, 40)
        self.itemSelectionChanged.connect(self.picked)

    @property
    def selected(self) -> int | None:
        return next((number for number, item in self.items.items() if item.isSelected()), None)

    def select(self, number: int) -> None:
        if item := self.items.get(number):
            self.setCurrentItem(item)

    def show_sweep(self, record: SweepRecord, cost: Cost, under_way: Mapping[tuple[int, int], float]) -> None:
        score = record.figure.title if record.figure else "Score"
        if record.ranges:
            titles = ["Trial", score, *(chosen.name for chosen in record.ranges), cost.capitalize()]
            badges = {each.number: _TRADE_OFF for each in record.trade_offs(cost)}
            badges |= {each.number: _BEST for each in record.ranked()[:1]}
            rows = {each.number: _trial_row(record, each, cost, under_way, badges) for each in record.trials}
        else:
            titles, rows = ["Fold", score, "Loss", "Samples"], _fold_rows(record, under_way)
        with QSignalBlocker(self):
            if record.id != self._shown:
                self.clear()
                self.items, self._shown = {}, record.id
                self.setColumnCount(len(titles))
            self.setHeaderLabels(titles)
            for number, row in rows.items():
                if number not in self.items:
                    self.items[number] = _Item(self)
                _fill(self.items[number], row)
        measure = self.fontMetrics().horizontalAdvance
        for column, texts in enumerate(zip(titles, *(row.cells for row in rows.values()), strict=True)):
            self.setColumnWidth(column, min(max(map(measure, set(texts))), _WIDEST) + 14)
        self.setMaximumWidth(self.header().length() + 14)  # with a scroll bar; the plot has a use for the rest


def _fill(item: _Item, row: _Row) -> None:
    if row != item.row:
        item.row = row
        item.setIcon(1, icon("mdi6.alert-circle", "error") if row.has_failed else QIcon())
        for column, text in enumerate(row.cells):
            item.setText(column, text)
            item.setToolTip(column, plain_tip(row.tip) if row.tip else "")


def _trial_row(
    record: SweepRecord, trial: Trial, cost: Cost, under_way: Mapping[tuple[int, int], float], badges: Mapping[int, str]
) -> _Row:
    score, rank = str(trial.state), float("inf")
    if trial.state == "finished" and record.figure and trial.score is not None:
        score, rank = score_text(record, trial), -record.figure.sign * trial.score
    elif trial.state == "unfinished":
        shares = [share for (number, _), share in under_way.items() if number == trial.number]
        score = _progress((len(trial.results) + sum(shares)) / len(record.fold_numbers)) if shares else "stopped"
    values = [trial.values[chosen.name] for chosen in record.ranges]
    badge, size = badges.get(trial.number, ""), f"{trial.cost(cost):,}" if trial.cost(cost) else ABSENT
    tip = f"{values_text(trial)}\n\n{_REMARKS.get(badge, trial.reason)}".strip()
    return _Row((f"{trial.number} {badge}".strip(), score, *values, size), rank, tip, trial.state == "failed")


def _fold_rows(record: SweepRecord, under_way: Mapping[tuple[int, int], float]) -> dict[int, _Row]:
    rows = {
        fold: _Row(
            (str(fold), _progress(under_way[1, fold]) if (1, fold) in under_way else ABSENT, "", ""), float("inf")
        )
        for fold in record.fold_numbers
    }
    for each in (each for trial in record.trials for each in trial.results):
        if figure := record.figure:
            cells = str(each.fold), figure.format(each.score), f"{each.scores['loss']:.4g}", f"{each.samples:,}"
            rows[each.fold] = _Row(cells, -figure.sign * each.score)
    return rows


def _progress(share: float) -> str:
    return f"{share:.0%} done" if share else "running"
