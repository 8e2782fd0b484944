"""Widgets that show a finished picture and its colour scale."""

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from layerloom.core.arrays import Array
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.bar_chart import paint_bars
from layerloom.widgets.views.labels import small_font
from layerloom.widgets.views.pictures.captions import format_number
from layerloom.widgets.views.pictures.colours import ColourScale, ramp_colours
from layerloom.widgets.views.pictures.grid import GAP, Grid
from layerloom.widgets.views.pictures.kinds import Bars, Mosaic, Notice, Paper, Picture


def _image(pixels: Array) -> QImage:
    height, width, channels = pixels.shape
    kind = QImage.Format.Format_RGBA8888 if channels == 4 else QImage.Format.Format_RGB888
    # A QImage only borrows its bytes.
    return QImage(np.ascontiguousarray(pixels).data, width, height, width * channels, kind).copy()


class PictureView(QWidget):
    """Pictures arrive at the screen's resolution, so showing one is a single copy however large the layer is."""

    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.picture: Picture = Notice("")
        self._image = QImage()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(48, 48)

    @property
    def paper(self) -> Paper:
        ratio = self.devicePixelRatioF()
        return Paper(int(self.height() * ratio), int(self.width() * ratio), current_theme().is_dark)

    @property
    def text_lines(self) -> int:
        """How many named bars there is room for."""
        return max(2, self.height() // (self.fontMetrics().ascent() + 1))

    def show_picture(self, picture: Picture) -> None:
        self.picture = picture
        self._image = _image(picture.pixels) if isinstance(picture, Mosaic) else QImage()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            if isinstance(self.picture, Notice):
                painter.setPen(QColor(current_theme().muted))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.picture.caption)
            elif isinstance(self.picture, Bars):
                painter.setFont(small_font(self.font()))
                paint_bars(painter, area, self.picture)
            else:
                size = self._image.size().toSizeF() / self.devicePixelRatioF()
                if size.width() > area.width() or size.height() > area.height():
                    size.scale(area.size(), Qt.AspectRatioMode.KeepAspectRatio)
                left, top = (area.width() - size.width()) // 2, (area.height() - size.height()) // 2
                target = QRectF(left, top, size.width(), size.height())
                _paint_rules(painter, target, self.picture.grid)
                painter.drawImage(target, self._image)


def _paint_rules(painter: QPainter, target: QRectF, grid: Grid) -> None:
    """Backs thin gaps with grey: the panel's own colour is too like that of zero to part the tiles."""
    if grid.gap == GAP and grid.tiles > 1:
        full_rows, others = divmod(grid.tiles, grid.columns)
        colour = QColor(current_theme().wire)
        painter.fillRect(target.adjusted(0, 0, 0, target.height() * (full_rows / grid.rows - 1)), colour)
        painter.fillRect(target.adjusted(0, 0, target.width() * (others / grid.columns - 1), 0), colour)


class ColourBar(QWidget):
    """The ramp, with the numbers that its ends stand for."""

    def __init__(self) -> None:
        super().__init__()
        self.scale: ColourScale | None = None
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def show_scale(self, scale: ColourScale | None) -> None:
        if scale != self.scale:
            self.scale = scale
            self.setVisible(scale is not None)
            if self.sizeHint().width() != self.width():
                self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        usual = self.fontMetrics().horizontalAdvance("−0.0000 0.0000")
        ends = f"{format_number(self.scale.low)}  {format_number(self.scale.high)}" if self.scale else ""
        needed = QFontMetrics(small_font(self.font())).horizontalAdvance(ends)
        return QSize(max(usual, needed), self.fontMetrics().height() + 10)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.scale is None:
            return
        with QPainter(self) as painter:
            painter.drawImage(QRectF(0, 2, self.width(), 8), _image(ramp_colours(self.scale.ramp)[None]))
            painter.setFont(small_font(self.font()))
            painter.setPen(QColor(current_theme().muted))
            below = self.rect().adjusted(0, 11, 0, 0)
            painter.drawText(below, Qt.AlignmentFlag.AlignLeft, format_number(self.scale.low))
            painter.drawText(below, Qt.AlignmentFlag.AlignRight, format_number(self.scale.high))
