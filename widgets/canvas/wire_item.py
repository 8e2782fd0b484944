"""A wire on the canvas, with the shape that it carries."""

from typing import Literal, TypeAlias

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPainterPathStroker, QPen
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from layerloom.core.graph.parts import Wire
from layerloom.widgets.canvas.geometry import LAYER_HEIGHT, Detour, canvas_font, wire_path
from layerloom.widgets.theme import current_theme

WireState: TypeAlias = Literal["plain", "skip", "index", "selected", "wrong", "loose"]
_REACH = 14.0


class WireItem(QGraphicsItem):
    """`wire` is None for the one that is being drawn."""

    def __init__(self, wire: Wire | None) -> None:
        super().__init__()
        self.wire = wire
        self.label = ""
        self.state: WireState = "plain"
        self.path = QPainterPath()
        self._ends: tuple[QPointF, QPointF, Detour | None] = (QPointF(), QPointF(), None)
        self._label_box = QRectF()

    def show_route(
        self, start: QPointF, end: QPointF, label: str, state: WireState, detour: Detour | None = None
    ) -> None:
        if ((start, end, detour), label, state) == (self._ends, self.label, self.state):
            return
        self.prepareGeometryChange()
        self._ends, self.label, self.state = (start, end, detour), label, state
        self.path = wire_path(start, end, detour)
        width = QFontMetricsF(canvas_font(11)).horizontalAdvance(label) + 2
        self._label_box = QRectF(0, 0, width, 13) if label else QRectF()
        squeezed = 0 <= end.x() - start.x() < width and abs(end.y() - start.y()) < LAYER_HEIGHT / 2
        lift = LAYER_HEIGHT / 2 + abs(end.y() - start.y()) / 2 if squeezed else 0  # over the boxes, not behind them
        if detour:
            self._label_box.moveCenter(QPointF((detour.out + detour.back) / 2, detour.level))
        else:
            self._label_box.moveCenter(self.path.pointAtPercent(0.5) - QPointF(0, 10 + lift))
        self.update()

    def boundingRect(self) -> QRectF:
        return self.path.boundingRect().adjusted(-_REACH, -_REACH, _REACH, _REACH).united(self._label_box)

    def shape(self) -> QPainterPath:
        stroker = QPainterPathStroker()
        stroker.setWidth(_REACH)
        outline = stroker.createStroke(self.path)
        outline.addRect(self._label_box)
        return outline

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        theme = current_theme()
        inks = {"plain": theme.wire, "index": theme.wire, "skip": theme.skip, "wrong": theme.error}
        colour = QColor(inks.get(self.state, theme.accent))
        pen = QPen(colour, 3.2 if self.state == "selected" else 1.8)
        if self.state in ("wrong", "loose"):
            pen.setStyle(Qt.PenStyle.DashLine)
        elif self.state == "index":
            pen.setStyle(Qt.PenStyle.DotLine)
        painter.strokePath(self.path, pen)
        painter.fillRect(self._label_box, QColor(theme.canvas))
        painter.setFont(canvas_font(11))
        painter.setPen(QColor(theme.text) if self.state in ("plain", "index") else colour)
        painter.drawText(self._label_box, Qt.AlignmentFlag.AlignCenter, self.label)
