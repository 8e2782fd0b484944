"""The arithmetic behind the value under the pointer, laid out beside the view."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QCursor, QFont, QFontMetrics, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from layerloom.core.arrays import Array
from layerloom.core.looking.sums import Working
from layerloom.core.wording import counted
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.labels import small_font
from layerloom.widgets.views.painting.choosing import painter_for
from layerloom.widgets.views.painting.easel import ONE_LINE, Align, Easel
from layerloom.widgets.views.painting.mosaics import MosaicPainter
from layerloom.widgets.views.pictures.captions import exact_number
from layerloom.widgets.views.pictures.colours import signed_scale
from layerloom.widgets.views.pictures.outputs import output_picture

SIDE, SIGN, MARGIN = 160, 22, 10
MOST_WRITTEN = 5  # values along a side of a patch whose numbers are written in


def sentence(working: Working) -> str:
    result, size = exact_number(working.result), working.patch.size
    if working.rule == "function":
        return f"{working.function}({exact_number(working.patch.item())}) = {result}"
    if working.rule != "sum":
        return f"The {working.rule} of {counted(size, 'value')} = {result}"
    if working.bias is None:
        return f"The sum of {counted(size, 'product')} = {result}"
    total = exact_number(float(working.products.sum()))
    return f"The sum of {counted(size, 'product')}, {total}, plus the bias, {exact_number(working.bias)} = {result}"


class WorkingPopup(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.ToolTip | Qt.WindowType.WindowTransparentForInput)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.working: Working | None = None

    def show_working(self, working: Working, beside: QWidget) -> None:
        """Above the widget if the screen has room there, and else clear of the pointer."""
        self.working, text = working, sentence(working)
        self.setAccessibleName(text)
        columns, line = len(_columns(working)), self.fontMetrics().height()
        width = max(columns * (SIDE + SIGN) - SIGN, self.fontMetrics().horizontalAdvance(text)) + 2 * MARGIN
        height = (SIDE + line + 6 if columns else 0) + line + 2 * MARGIN
        screen, pointer = self.screen().availableGeometry(), QCursor.pos()
        around = QRect(beside.mapToGlobal(QPoint()), beside.size())
        left, top = around.center().x() - width // 2, around.top() - height - 4
        if top < screen.top():
            top = pointer.y() + 40 if pointer.y() + 40 + height <= screen.bottom() else pointer.y() - 40 - height
        self.setGeometry(max(screen.left(), min(left, screen.right() - width)), top, width, height)
        self.show()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (working := self.working) is None:
            return
        theme, line, columns = current_theme(), self.fontMetrics().height(), _columns(working)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.panel))
            painter.setPen(QColor(theme.wire))
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
            painter.setPen(QColor(theme.text))
            painter.drawText(
                self.rect().adjusted(0, 0, 0, -MARGIN), Align.AlignBottom | Align.AlignHCenter, sentence(working)
            )
            left = (self.width() - len(columns) * (SIDE + SIGN) + SIGN) // 2
            for number, (sign, heading, values) in enumerate(columns):
                area = QRectF(left + number * (SIDE + SIGN), MARGIN + line, SIDE, SIDE)
                painter.setFont(self.font())
                painter.setPen(QColor(theme.muted))
                painter.drawText(QRectF(area.left() - SIGN, area.top(), SIGN, SIDE), Align.AlignCenter, sign)
                painter.drawText(area.translated(0, -line - 2), Align.AlignTop | Align.AlignHCenter | ONE_LINE, heading)
                painter.setFont(small_font(self.font()))
                self._paint_values(painter, area, values, working.read if number == 0 else None)

    def _paint_values(self, painter: QPainter, area: QRectF, values: Array, read: Array | None) -> None:
        easel = Easel(area, painter.fontMetrics(), current_theme(), ratio=self.devicePixelRatioF(), keyed=False)
        plane = values.reshape(-1, values.shape[-1])
        if read is None and max(plane.shape) <= MOST_WRITTEN and (values.ndim < 3 or len(values) == 1):
            _paint_numbers(painter, easel, plane)
            return
        values = np.where(np.isneginf(values), 0, values)
        if read is not None and read.ndim == 1:  # as a strip, on which the patch can be outlined
            values, read = np.tile(values, (2, 1)), np.tile(read, (2, 1))
        drawn = painter_for(output_picture(values, easel.paper, signed=True), easel)
        if isinstance(drawn, MosaicPainter):  # all of it, however small that makes it
            middle = area.center()
            drawn = MosaicPainter(drawn.picture, replace(easel, viewport=drawn.moved(middle, middle, 0)))
        drawn.paint(painter)
        if read is not None and read.ndim == 2 and read.any() and isinstance(drawn, MosaicPainter):
            (rows, columns), target = read.nonzero(), drawn.target
            across, down = target.width() / read.shape[1], target.height() / read.shape[0]
            corner = target.left() + columns.min() * across, target.top() + rows.min() * down
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(QPen(QColor(easel.theme.text), 2))
            painter.drawRect(QRectF(*corner, (np.ptp(columns) + 1) * across, (np.ptp(rows) + 1) * down))


def _columns(working: Working) -> list[tuple[str, str, Array]]:
    """Each with the sign before it, and its heading."""
    if working.rule == "function":
        return []
    columns = [("", "Inputs", working.patch)]
    if working.source is not None:
        channels = len(working.source)
        strongest = int(np.abs(working.products).reshape(channels, -1).sum(1).argmax())
        patches = "Patch" if channels == 1 else f"Patches of {channels} channels"
        source = f"Input channel {working.first_channel + strongest}"
        columns = [("", source, working.source[strongest]), ("→", patches, working.patch)]
    if working.kernel is not None:
        kernel = "Weights" if working.source is None else "Kernel"
        columns += [("×", kernel, working.kernel), ("=", "Products", working.products)]
    return columns


def _paint_numbers(painter: QPainter, easel: Easel, plane: Array) -> None:
    """A cell of colour for each value, with the number in it. A maximum's padding stays blank."""
    cell, font = min(SIDE // max(plane.shape), 54), QFont(painter.font())
    colours = signed_scale(plane, easel.paper.diverging).paint(plane)
    left, top = easel.area.center().x() - cell * plane.shape[1] // 2, easel.area.center().y() - cell * len(plane) // 2
    texts = {index: _short(float(value)) for index, value in np.ndenumerate(plane) if value != -np.inf}
    widest = max((QFontMetrics(font).horizontalAdvance(text) for text in texts.values()), default=1)
    if font.pointSizeF() > 0:
        font.setPointSizeF(font.pointSizeF() * min(1, (cell - 3) / widest))
    painter.setFont(font)
    for (row, column), text in texts.items():
        box, colour = (
            QRectF(left + column * cell, top + row * cell, cell - 1, cell - 1),
            QColor(*colours[row, column].tolist()),
        )
        painter.fillRect(box, colour)
        painter.setPen(QColor(Qt.GlobalColor.black if colour.lightness() > 140 else Qt.GlobalColor.white))
        painter.drawText(box, Align.AlignCenter | ONE_LINE, text)


def _short(value: float) -> str:
    text = f"{value:.2f}" if abs(value) < 10 else f"{value:.3g}"
    return "0" if value == 0 else text.replace("-", "−")
