"""The templates as cards, each with a sample of its data and its layers as a row of bars."""

import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QImage, QKeyEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from layerloom.core.arrays import Array
from layerloom.core.templates import describe_template, template_names
from layerloom.widgets.families import family_colour
from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import current_theme

_CARD_WIDTH, _CARD_HEIGHT, _PICTURE_HEIGHT = 15, 10, 3.4  # in lines of text


@cache
def template_pictures() -> Mapping[str, Array]:
    """Made by tools/make_template_pictures.py, since drawing a template means loading its data."""
    with (files("layerloom.resources") / "template_pictures.npz").open("rb") as file, np.load(file) as arrays:
        return dict(arrays)


def first_sentence(template: str) -> str:
    return describe_template(template).split(". ")[0].removesuffix(".")


class Gallery(QListWidget):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Templates")
        self.setMouseTracking(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setProperty("role", "plain")
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setItemDelegate(_Card(self))
        for name in template_names():
            item = QListWidgetItem(name, self)
            item.setToolTip(plain_tip(describe_template(name)))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, describe_template(name))
        self.itemClicked.connect(self._choose)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentRow() >= 0:
            self._choose(self.currentItem())
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        em, room = self.fontMetrics().height(), self.viewport().width() - 4
        self.setGridSize(QSize(room // max(1, room // (_CARD_WIDTH * em)), _CARD_HEIGHT * em))
        super().resizeEvent(event)

    def _choose(self, item: QListWidgetItem) -> None:
        self.chosen.emit(item.text())


class _Card(QStyledItemDelegate):
    def __init__(self, gallery: Gallery) -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return self._gallery.gridSize()

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        theme, name, em = current_theme(), index.data(), option.fontMetrics.height()
        marked = option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(theme.accent if marked else theme.border), 2 if marked else 1))
        painter.setBrush(QColor(theme.panel))
        painter.drawRoundedRect(QRectF(option.rect).adjusted(1.5, 1.5, -10.5, -10.5), 7, 7)
        room, side = option.rect.adjusted(12, 11, -20, -14), round(_PICTURE_HEIGHT * em)
        if f"{name}/sample" in template_pictures():
            _draw_picture(painter, name, QRect(room.left(), room.top(), room.width(), side))
        font = QFont(option.font)
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(QColor(theme.text))
        painter.drawText(room.adjusted(0, side + 6, 0, 0), name)
        painter.setFont(option.font)
        painter.setPen(QColor(theme.muted))
        painter.drawText(room.adjusted(0, side + 7 + em, 0, 0), Qt.TextFlag.TextWordWrap, first_sentence(name))
        painter.restore()


def _draw_picture(painter: QPainter, name: str, room: QRect) -> None:
    sample, families, sizes = (template_pictures()[f"{name}/{part}"] for part in ("sample", "families", "sizes"))
    height, width, _ = sample.shape
    image = QImage(sample.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(QRect(room.left(), room.top(), room.height(), room.height()), image)
    bars = QRectF(room.adjusted(room.height() + 10, 0, 0, 0))
    pitch = min(bars.width() / len(sizes), room.height() / 4)
    painter.setPen(Qt.PenStyle.NoPen)
    for place, (family, size) in enumerate(zip(families, sizes, strict=True)):
        tall = bars.height() * (math.log1p(size) / math.log1p(sizes.max())) ** 1.5
        painter.setBrush(family_colour(str(family)))
        painter.drawRoundedRect(
            QRectF(bars.left() + place * pitch, bars.center().y() - tall / 2, 0.7 * pitch, tall), 2, 2
        )
