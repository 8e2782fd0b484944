"""The marks that tell classes and values apart on a plot, and the keys to them."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap

from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.painting.easel import as_image
from layerloom.widgets.views.pictures.colours import ramp_colours

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
# Corners, the first one's angle, and whether it is filled. Seven shapes and ten colours make seventy pairs.
_SHAPES = ((16, 0, True), (3, -90, True), (4, 45, True), (4, 0, True), (3, 90, True), (16, 0, False), (4, 45, False))
# Neighbours in the theme's series are alike, and its grey is the least telling.
_COLOUR_ORDER = (1, 4, 2, 5, 6, 7, 3, 9, 8, 0)


def class_colour(number: int) -> QColor:
    return QColor(current_theme().series[_COLOUR_ORDER[number % len(_COLOUR_ORDER)]])


def make_mark(colour: QColor, shape: int, radius: float, ratio: float) -> QPixmap:
    """Stamping a pixmap is many times quicker than filling a shape."""
    corners, turn, filled = _SHAPES[shape % len(_SHAPES)]
    side = 2 * math.ceil(radius * 1.4 + 1)
    mark = QPixmap(round(side * ratio), round(side * ratio))
    mark.setDevicePixelRatio(ratio)
    mark.fill(Qt.GlobalColor.transparent)
    reach = radius * {3: 1.35, 4: 1.2}.get(corners, 1.0)
    angles = [math.radians(turn + 360 * corner / corners) for corner in range(corners)]
    with QPainter(mark) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setOpacity(0.85)
        painter.setPen(Qt.PenStyle.NoPen if filled else QPen(colour, 1.5))
        painter.setBrush(colour if filled else Qt.BrushStyle.NoBrush)
        painter.drawPolygon([QPointF(side / 2 + reach * math.cos(a), side / 2 + reach * math.sin(a)) for a in angles])
    return mark


def stamp(painter: QPainter, mark: QPixmap, x: float, y: float) -> None:
    half = mark.width() / mark.devicePixelRatio() / 2
    painter.drawPixmap(round(x - half), round(y - half), mark)


def paint_class_key(painter: QPainter, area: QRectF, names: Sequence[str], marks: Sequence[QPixmap]) -> None:
    metrics = painter.fontMetrics()
    line, room = metrics.height() + 1, max(2, int(area.height() // (metrics.height() + 1)))
    shown = names if len(names) <= room else names[: room - 1]
    painter.setPen(QColor(current_theme().text))
    for number, name in enumerate(shown):
        box = QRectF(area.left() + line, area.top() + number * line, area.width() - line, line)
        stamp(painter, marks[number], area.left() + line / 2, box.center().y())
        painter.drawText(box, LEFT, metrics.elidedText(name, Qt.TextElideMode.ElideRight, int(box.width())))
    if len(shown) < len(names):
        painter.setPen(QColor(current_theme().muted))
        box = QRectF(area.left(), area.top() + len(shown) * line, area.width(), line)
        painter.drawText(box, LEFT, f"{len(names) - len(shown):,} more")


def paint_value_key(painter: QPainter, area: QRectF, low: str, high: str) -> None:
    line = painter.fontMetrics().height()
    bar = QRectF(area.left() + 4, area.top(), 10, min(area.height(), 12 * line))
    painter.drawImage(bar, as_image(ramp_colours("sequential")[::-1, None]))
    painter.setPen(QColor(current_theme().text))
    for text, top in ((high, bar.top()), (low, bar.bottom() - line)):
        painter.drawText(QRectF(bar.right() + 4, top, area.width() - 18, line), LEFT, text)
