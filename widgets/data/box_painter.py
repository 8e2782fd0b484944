"""Boxes on a picture. It needs no widget, so it works on any thread."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPen

from layerloom.core.arrays import Array
from layerloom.widgets.theme import DARK
from layerloom.widgets.views.pictures.planes import class_colours

_EDGE_OPACITY, _FAINT_OPACITY = 110, 0.3


def box_colours(classes: int) -> list[str]:
    """A picture is the same in every theme, and so are its boxes: light, with a dark edge."""
    return class_colours(classes, dark=True)


@dataclass(frozen=True, eq=False)
class BoxLayer:
    """`corners` has a row of x1, y1, x2, y2 for each box, and `classes` places in `colours`. A class of −1 is no box.

    The first box is painted on top.
    """

    corners: Array
    classes: Array
    colours: Sequence[str]
    dashed: bool = False
    faint: bool = False
    width: float = 1.5


def _paint_boxes(painter: QPainter, area: QRectF, frame: Sequence[int], layer: BoxLayer) -> None:
    """`area` is where the picture is painted, and `frame` its height and width in the boxes' own pixels."""
    across, down, inset = area.width() / frame[1], area.height() / frame[0], layer.width / 2
    inside = area.adjusted(inset, inset, -inset, -inset)
    boxes = [
        (
            QRectF(area.left() + x1 * across, area.top() + y1 * down, (x2 - x1) * across, (y2 - y1) * down) & inside,
            QColor(layer.colours[int(place) % len(layer.colours)]),
        )
        for (x1, y1, x2, y2), place in zip(layer.corners.tolist(), layer.classes, strict=True)
        if place >= 0
    ][::-1]
    edge, style = QColor(DARK.canvas), Qt.PenStyle.DashLine if layer.dashed else Qt.PenStyle.SolidLine
    edge.setAlpha(_EDGE_OPACITY // (1 + layer.dashed))
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setOpacity(_FAINT_OPACITY if layer.faint else 1)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for box, colour in boxes:
        for pen in (QPen(edge, layer.width + 1), QPen(colour, layer.width, style)):
            painter.setPen(pen)
            painter.drawRect(box)
    painter.restore()


def with_boxes(image: QImage, frame: Sequence[int], *layers: BoxLayer) -> QImage:
    painted = image.convertToFormat(QImage.Format.Format_RGB32)
    with QPainter(painted) as painter:
        for layer in layers:
            _paint_boxes(painter, QRectF(painted.rect()), frame, layer)
    return painted


def paint_label(painter: QPainter, area: QRectF, box: QRectF, colour: QColor, label: str) -> None:
    metrics = QFontMetricsF(painter.font())
    width, height = metrics.horizontalAdvance(label) + 4, metrics.height()
    if width <= 2 * box.width():
        top = box.top() - height if box.top() - height >= area.top() else box.top()
        tag = QRectF(max(area.left(), min(box.left(), area.right() - width)), top, width, height)
        painter.fillRect(tag, colour)
        painter.setPen(QColor(DARK.canvas))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, label)
