"""Views that ask only for what is on the screen, so that a million samples cost no more than a hundred."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import current_theme, icon, themes

Index: TypeAlias = QModelIndex | QPersistentModelIndex
Role, Elide = Qt.ItemDataRole, Qt.TextElideMode
ROOT = QModelIndex()

_ROLES = (Role.DisplayRole, Role.ForegroundRole, Role.ToolTipRole, Role.TextAlignmentRole, Role.DecorationRole)
_MARGIN = 4
_TILES_KEPT = 600
_CELL_CHARACTERS = 300
_ROWS_MEASURED, _COLUMNS_MEASURED = 20, 40


@dataclass(frozen=True)
class Cell:
    """`colour` names one of the theme's. A `swatch` is a colour to show beside the text."""

    text: str
    colour: str = "text"
    tip: str = ""
    is_number: bool = False
    swatch: str = ""


class _CellModel(QAbstractTableModel):
    def __init__(self, view: QTableView) -> None:
        super().__init__(view)
        self.rows = 0
        self.titles: Sequence[str] = ()
        self.cell: Callable[[int, int], Cell] = lambda row, column: Cell("")
        self.row_title: Callable[[int], str] = str

    def rowCount(self, parent: Index | None = None) -> int:
        return self.rows

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> object:
        if role != Role.DisplayRole:
            return None
        return self.titles[section] if orientation == Qt.Orientation.Horizontal else self.row_title(section)

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        if role not in _ROLES:
            return None
        cell = self.cell(index.row(), index.column())
        if role == Role.DecorationRole:
            return QColor(cell.swatch) if cell.swatch else None
        if role == Role.ForegroundRole:
            return QColor(getattr(current_theme(), cell.colour))
        if role == Role.TextAlignmentRole:
            align = Qt.AlignmentFlag
            return align.AlignVCenter | (align.AlignRight if cell.is_number else align.AlignLeft)
        text = cell.text[:_CELL_CHARACTERS]
        return text if role == Role.DisplayRole else plain_tip(cell.tip or text) if cell.tip or text else None


class CellGrid(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._model = _CellModel(self)
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setHighlightSections(False)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    @property
    def titles(self) -> Sequence[str]:
        return self._model.titles

    def cell(self, row: int, column: int) -> Cell:
        return self._model.cell(row, column)

    def show_cells(
        self,
        titles: Sequence[str],
        rows: int,
        cell: Callable[[int, int], Cell],
        row_title: Callable[[int], str] | None = None,
    ) -> None:
        model, metrics = self._model, self.fontMetrics()
        model.beginResetModel()
        model.titles, model.rows, model.row_title = titles, rows, row_title or str
        model.cell = lru_cache(maxsize=2000)(cell)
        model.endResetModel()
        self.verticalHeader().setVisible(row_title is not None)
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 6)
        for column, title in enumerate(titles[:_COLUMNS_MEASURED]):
            texts = [*title.splitlines(), *(cell(row, column).text for row in range(min(rows, _ROWS_MEASURED)))]
            widest = max((metrics.horizontalAdvance(text[:_CELL_CHARACTERS]) for text in texts), default=0)
            self.setColumnWidth(column, min(widest, 12 * metrics.height()) + metrics.height())


@dataclass(frozen=True)
class Tile:
    """With no `image`, the file could not be used. A `badge` is written over the image's corner."""

    image: QImage | None
    title: str
    subtitle: str = ""
    tip: str = ""
    badge: str = ""


@dataclass(frozen=True)
class TileShape:
    """The least width of an image, in lines of text, and its height as a share of its width."""

    lines: int = 6
    height: float = 1.0


class TileGrid(CellGrid):
    """Thumbnails in as many columns as fit, or in the number given. `picked` carries a tile's place."""

    picked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.count, self.shape = 0, TileShape()
        self._columns, self._given_columns, self._side = 1, 0, 0
        self._make: Callable[[int, int], Tile] = lambda place, side: Tile(None, "")
        self._kept = lru_cache(maxsize=_TILES_KEPT)(self._make)
        self.setItemDelegate(_TilePainter(self))
        self.setShowGrid(False)
        self.horizontalHeader().hide()
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.selectionModel().currentChanged.connect(self._pick)
        themes().changed.connect(self._forget)

    def show_tiles(self, count: int, make: Callable[[int, int], Tile], columns: int = 0) -> None:
        """`make` takes a tile's place and the side of its image."""
        self.count, self._make, self._given_columns = count, make, columns
        self._forget()
        self._lay_out(changed=True)
        self.scrollToTop()

    def tile(self, place: int) -> Tile:
        return self._kept(place, round(self._side * self.devicePixelRatioF()))

    def tile_at(self, row: int, column: int) -> Tile | None:
        place = row * self._columns + column
        return self.tile(place) if place < self.count else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._lay_out(changed=False)

    def _forget(self) -> None:
        self._kept = lru_cache(maxsize=_TILES_KEPT)(self._make)

    def _lay_out(self, *, changed: bool) -> None:
        line, width = self.fontMetrics().height(), self.viewport().width()
        columns = self._given_columns or max(1, width // (self.shape.lines * line + 2 * _MARGIN))
        self._side = max(line, width // columns - 2 * _MARGIN)
        if changed or columns != self._columns:
            self._columns = columns
            model = self._model
            model.beginResetModel()
            model.titles, model.rows, model.cell = [""] * columns, math.ceil(self.count / columns), self._cell
            model.endResetModel()
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(round(self._side * self.shape.height) + 2 * line + 2 * _MARGIN)
        self.horizontalHeader().setDefaultSectionSize(self._side + 2 * _MARGIN)
        self.verticalScrollBar().setSingleStep(2 * line)

    def _cell(self, row: int, column: int) -> Cell:
        tile = self.tile_at(row, column)
        return Cell(f"{tile.title} {tile.subtitle} {tile.badge}", tip=tile.tip) if tile else Cell("")

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid() and (place := index.row() * self._columns + index.column()) < self.count:
            self.picked.emit(place)


class _TilePainter(QStyledItemDelegate):
    def __init__(self, grid: TileGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if (tile := self._grid.tile_at(index.row(), index.column())) is None:
            return
        theme, metrics = current_theme(), self._grid.fontMetrics()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(theme.border))
        left, top, side = option.rect.left() + _MARGIN, option.rect.top() + _MARGIN, option.rect.width() - 2 * _MARGIN
        frame = QRect(left, top, side, round(side * self._grid.shape.height))
        if tile.image is None:
            icon("mdi6.image-broken-variant", "muted").paint(painter, frame.adjusted(20, 20, -20, -20))
        else:
            area = QRect(frame.topLeft(), tile.image.size() / self._grid.devicePixelRatioF())
            area.moveCenter(frame.center())
            painter.drawImage(area, tile.image)
            painter.setPen(QColor(theme.border))  # or an overexposed picture would look like none
            painter.drawRect(area.adjusted(-1, -1, 0, 0))
        if tile.badge:
            area = QRect(left, top, min(side, metrics.horizontalAdvance(tile.badge) + 2 * _MARGIN), metrics.height())
            painter.fillRect(area, QColor(theme.advice_fill))
            painter.setPen(QColor(theme.advice))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, tile.badge)
        lines = (tile.title, theme.text, Elide.ElideRight), (tile.subtitle, theme.muted, Elide.ElideMiddle)
        for line, (text, colour, elision) in enumerate(lines):
            painter.setPen(QColor(colour))
            area = QRect(left, top + frame.height() + line * metrics.height(), side, metrics.height())
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, metrics.elidedText(text, elision, side))
