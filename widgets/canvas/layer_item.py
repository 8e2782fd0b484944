"""A layer's box on the canvas."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QPen, QPixmap
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from layerloom.core.graph.problems import Problem
from layerloom.core.layers.base import Layer, Port
from layerloom.widgets.canvas.geometry import PORT_RADIUS, PORT_REACH, canvas_font, layer_box, port_offset
from layerloom.widgets.families import family_colour, family_icon
from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import current_theme, tinted_icon

_CORNER = 6.0
_LINE = 15.0
_PORT_NAME_WIDTH = 34
_PORT_SIDES = {"float": None, "index": 0.0, "count": 45.0}  # round, square, diamond


@dataclass(frozen=True)
class PortRef:
    layer: str
    number: int
    is_output: bool


@dataclass(frozen=True)
class LayerLook:
    """All that a box shows."""

    name: str
    layer: Layer
    problems: tuple[Problem, ...] = ()
    selected: bool = False


class LayerItem(QGraphicsItem):
    def __init__(self, layer_id: str, look: LayerLook) -> None:
        super().__init__()
        self.layer_id = layer_id
        self.look = look
        self._adopt(look)

    def show_look(self, look: LayerLook) -> None:
        if look != self.look:
            self.prepareGeometryChange()
            self._adopt(look)
            self.update()

    def scene_box(self) -> QRectF:
        return self._box.translated(self.pos())

    def ports(self, *, is_output: bool) -> list[PortRef]:
        ports = self.look.layer.output_ports if is_output else self.look.layer.input_ports
        return [PortRef(self.layer_id, number, is_output) for number in range(len(ports))]

    def boundingRect(self) -> QRectF:
        return self._box.adjusted(-PORT_REACH, -PORT_REACH, PORT_REACH, PORT_REACH)

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        _paint_layer(painter, self.look)

    def _adopt(self, look: LayerLook) -> None:
        self.look, self._box = look, layer_box(look.layer)
        self.setZValue(2 if look.selected else 1)
        about = [problem.message for problem in look.problems] or [look.layer.help()]
        self.setToolTip(plain_tip(f"{look.name}: {look.layer.title}{' (frozen)' if look.layer.frozen else ''}", *about))


def layer_picture(layer: Layer, pixel_ratio: float) -> QPixmap:
    """The box that follows the pointer while a layer is dragged from the palette."""
    size = layer_box(layer).adjusted(-6, -2, 6, 2).size()
    picture = QPixmap((size * pixel_ratio).toSize())
    picture.setDevicePixelRatio(pixel_ratio)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(6, 2)
        _paint_layer(painter, LayerLook("New", layer))
    return picture


def _paint_layer(painter: QPainter, look: LayerLook) -> None:
    theme, box = current_theme(), layer_box(look.layer)
    has_error = any(problem.is_error for problem in look.problems)
    trouble = theme.error if has_error else theme.advice
    outline = QPainterPath()
    outline.addRoundedRect(box, _CORNER, _CORNER)
    colour = family_colour(look.layer.family)
    tint = QColor(theme.muted if look.layer.frozen else colour)
    tint.setAlpha(26)
    painter.fillPath(outline, QColor(theme.panel))
    painter.fillPath(outline, tint)
    pen = QPen(QColor(trouble), 2) if look.problems else QPen(colour, 1.2)
    pen.setStyle(Qt.PenStyle.DashLine if look.layer.frozen else Qt.PenStyle.SolidLine)
    painter.strokePath(outline, pen)
    if look.selected:
        painter.setPen(QPen(QColor(theme.accent), 2.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(box.adjusted(-3.5, -3.5, 3.5, 3.5), _CORNER + 3, _CORNER + 3)
    if look.problems:
        badge = tinted_icon("mdi6.alert-circle" if has_error else "mdi6.lightbulb-on-outline", trouble)
    else:
        badge = family_icon(look.layer.family)
    box.adjust(_names_width(look.layer.input_ports), 0, -_names_width(look.layer.output_ports), 0)
    top = _paint_lines(painter, look, box)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawPixmap(QRect(int(box.right()) - 22, round(top), 15, 15), badge.pixmap(45, 45))
    if look.layer.frozen:
        lock = tinted_icon("mdi6.lock", theme.text).pixmap(45, 45)
        painter.drawPixmap(QRect(int(box.right()) - 22, int(box.bottom()) - 19, 15, 15), lock)
    _paint_ports(painter, look.layer, colour)


def _paint_lines(painter: QPainter, look: LayerLook, box: QRectF) -> float:
    """Returns the top of the first line."""
    theme = current_theme()
    lines = [(look.name, canvas_font(12, bold=True), theme.text, 34)]
    lines += [(part, canvas_font(11), theme.muted, 14) for part in _title_lines(look.layer.title, box.width() - 14)]
    if look.layer.summary:
        lines.append((look.layer.summary, canvas_font(11), theme.text, 32 if look.layer.frozen else 14))
    pitch = min(_LINE, (box.height() - 4) / len(lines))
    top = (box.height() - len(lines) * pitch) / 2
    for number, (text, font, colour, margin) in enumerate(lines):
        if QFontMetricsF(font).horizontalAdvance(text) > box.width() - margin:
            font.setPixelSize(font.pixelSize() - 1)
        painter.setFont(font)
        painter.setPen(QColor(colour))
        line = QRectF(box.left() + 9, top + number * pitch, box.width() - margin, pitch)
        shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(line.width()))
        painter.drawText(
            line, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip, shown
        )
    return top


def _title_lines(title: str, width: float) -> list[str]:
    """One line if it fits, in smaller letters if need be, and otherwise the two most even."""
    metrics, words = QFontMetricsF(canvas_font(10)), title.split()
    if metrics.horizontalAdvance(title) <= width or len(words) < 2:
        return [title]
    splits = [[" ".join(words[:at]), " ".join(words[at:])] for at in range(1, len(words))]
    return min(splits, key=lambda lines: max(map(metrics.horizontalAdvance, lines)))


def _names_width(ports: Sequence[Port]) -> float:
    """The room that ports' names take inside the box. A port that is alone on its side needs no name."""
    if len(ports) < 2:
        return 0
    metrics = QFontMetricsF(canvas_font(9))
    return min(max(metrics.horizontalAdvance(port.name) for port in ports), _PORT_NAME_WIDTH) + 4


def _paint_port_name(painter: QPainter, name: str, *, is_output: bool) -> None:
    """The painter's origin is the port."""
    painter.setFont(canvas_font(9))
    painter.setPen(QColor(current_theme().text))
    shown = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, _PORT_NAME_WIDTH)
    painter.drawText(QPointF(-7 - painter.fontMetrics().horizontalAdvance(shown) if is_output else 7, 3), shown)


def _paint_ports(painter: QPainter, layer: Layer, colour: QColor) -> None:
    for is_output, ports in ((False, layer.input_ports), (True, layer.output_ports)):
        for number, port in enumerate(ports):
            painter.save()
            painter.translate(port_offset(layer, number, is_output=is_output))
            if len(ports) > 1:
                _paint_port_name(painter, port.name, is_output=is_output)
            turn = _PORT_SIDES.get(port.type, 0.0)
            ink = colour if turn is None else QColor(current_theme().text)
            painter.setPen(QPen(ink, 1.5))
            painter.setBrush(ink if is_output else QColor(current_theme().panel))
            if turn is None:
                painter.drawEllipse(QPointF(), PORT_RADIUS, PORT_RADIUS)
            else:
                painter.rotate(turn)
                painter.drawRect(QRectF(-4, -4, 8, 8))
            painter.restore()
