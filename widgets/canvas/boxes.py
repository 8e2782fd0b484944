"""Painting the box of a layer or of a collapsed block."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from layerloom.core.drawing.catalogue import BLOCKS
from layerloom.core.drawing.outline import PortRef
from layerloom.core.drawing.sizes import LAYER_WIDTH, Rect, port_point
from layerloom.core.graph.problems import Problem
from layerloom.core.layers.base import Port
from layerloom.core.layers.merges import Concat
from layerloom.core.layers.weighted import Weighted
from layerloom.widgets.canvas.geometry import canvas_font, colour, elided, paint_icon, qrect, text_width
from layerloom.widgets.canvas.marks import Marks
from layerloom.widgets.canvas.sheet import Sheet
from layerloom.widgets.families import family_glyph, family_ink
from layerloom.widgets.text import count
from layerloom.widgets.theme import Theme

PICTURE = 36.0
_CORNER = 6.0
_TEXT_LEFT = 51.0
_TEXT_WIDTH = LAYER_WIDTH - _TEXT_LEFT - 6
_PORT_RADIUS = 4.5
_PORT_TURNS = {"float": None, "index": 0.0, "count": 45.0}  # round, square, diamond


class Face(NamedTuple):
    """What a box says."""

    name: str
    title: str
    summary: str
    family: str
    frozen: bool


class _Text(NamedTuple):
    text: str
    pixels: int
    bold: bool
    muted: bool
    baseline: float  # from the middle of the box


def face_of(sheet: Sheet, box: str) -> Face:
    nodes, outline = sheet.project.graph.wiring.nodes, sheet.outline
    if box in nodes:
        layer = nodes[box].layer
        return Face(outline.short_name(box), layer.title, layer.summary, layer.family, layer.frozen)
    block = outline.blocks[box]
    layers = [nodes[layer].layer for layer in block.copies[0]]
    size = count(len(layers), "layer")
    if len(block.copies) > 1:
        even = all(len(copy) == len(layers) for copy in block.copies)
        size = f"{len(block.copies)} × {size}" if even else count(len(block.layers), "layer")
    weighted = [layer for layer in layers if isinstance(layer, Weighted)]
    # Its last weighted layer sums it up, unless that is only one of the branches that it joins.
    telling = [layer for layer in layers if (layer.summary and layer in weighted) or isinstance(layer, Concat)]
    main = max(reversed(telling), key=lambda layer: "1×1" not in layer.summary, default=None)
    kinds = ", ".join(dict.fromkeys(layer.stem or layer.kind for layer in layers))
    frozen = bool(weighted) and all(layer.frozen for layer in weighted)
    return Face(block.name, size, (main and main.summary) or kinds, BLOCKS, frozen)


def picture_rect(rect: Rect) -> QRectF:
    return QRectF(rect[0] + 9, (rect[1] + rect[3] - PICTURE) / 2, PICTURE, PICTURE)


def picture_of(sheet: Sheet, box: str, marks: Marks) -> QImage | None:
    return marks.pictures.get(sheet.outline.members[box][-1])


def paint_box(painter: QPainter, sheet: Sheet, box: str, marks: Marks, theme: Theme) -> None:
    rect, face, problems = sheet.rects[box], face_of(sheet, box), marks.problems.get(box, ())
    ink, area = family_ink(face.family, theme), qrect(rect)
    pen = QPen(_trouble(problems, theme), 2) if problems else QPen(colour(ink), 1.2)
    if face.frozen:
        pen.setStyle(Qt.PenStyle.DashLine)
    painter.setPen(pen)
    painter.setBrush(_fill(face, theme))
    if face.family == BLOCKS:
        painter.drawRoundedRect(area.adjusted(5, 5, -5, 4), _CORNER, _CORNER)
    painter.drawRoundedRect(area, _CORNER, _CORNER)
    if box in marks.boxes:
        painter.setPen(QPen(colour(theme.accent), 2.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(area.adjusted(-4, -4, 4, 4), _CORNER + 3, _CORNER + 3)
    _paint_picture(painter, rect, face, picture_of(sheet, box, marks), theme)
    middle = (rect[1] + rect[3]) / 2
    for line in _lines(face):
        painter.setFont(canvas_font(line.pixels, bold=line.bold))
        painter.setPen(colour(theme.muted if line.muted else theme.text))
        painter.drawText(QPointF(rect[0] + _TEXT_LEFT, middle + line.baseline), line.text)
    if face.family == BLOCKS:
        paint_icon(painter, "mdi6.arrow-expand", *sheet.chevron(box), 13, colour(theme.muted))
    if face.frozen:
        paint_icon(painter, "mdi6.lock", rect[2] - 12, rect[3] - 11, 14, colour(theme.text))
    if problems:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(theme.canvas))
        painter.drawEllipse(QPointF(rect[0] + 1, rect[1] + 1), 9, 9)
        badge = "mdi6.alert-circle" if problems[0].is_error else "mdi6.lightbulb-on-outline"
        paint_icon(painter, badge, rect[0] + 1, rect[1] + 1, 19, _trouble(problems, theme))
    for is_output in (False, True):
        _paint_ports(painter, sheet, box, is_output, colour(ink), theme)


def repaint_picture(painter: QPainter, sheet: Sheet, box: str, marks: Marks, theme: Theme) -> None:
    """With just enough of the box around it to cover the pixels that it touches."""
    face = face_of(sheet, box)
    painter.fillRect(qrect(sheet.rects[box]), _fill(face, theme))
    _paint_picture(painter, sheet.rects[box], face, picture_of(sheet, box, marks), theme)


def paint_far_boxes(
    painter: QPainter, sheet: Sheet, boxes: Sequence[str], marks: Marks, theme: Theme, named: bool
) -> None:
    """From too far to read more than their names, or even those."""
    nodes = sheet.project.graph.wiring.nodes
    painter.setFont(canvas_font(21))
    painter.setPen(colour(theme.text))
    for box in boxes:
        area, problems = qrect(sheet.rects[box]), marks.problems.get(box)
        if box in marks.boxes or problems:
            ring = colour(theme.accent) if box in marks.boxes else _trouble(problems or (), theme)
            painter.fillRect(area.adjusted(-9, -9, 9, 9), ring)
        ink = family_ink(nodes[box].layer.family if box in nodes else BLOCKS, theme)
        painter.fillRect(area, colour(ink, 0.3 if named else 0.7, theme.panel))
        if named:
            name = elided(sheet.outline.short_name(box), 21, False, LAYER_WIDTH - 10)
            painter.drawText(QPointF(area.left() + 6, area.center().y() + 7), name)


def _fill(face: Face, theme: Theme) -> QColor:
    return colour(theme.muted if face.frozen else family_ink(face.family, theme), 0.08, theme.panel)


def _trouble(problems: Sequence[Problem], theme: Theme) -> QColor:
    return colour(theme.error if problems[0].is_error else theme.advice)


def _paint_picture(painter: QPainter, rect: Rect, face: Face, picture: QImage | None, theme: Theme) -> None:
    slot, ink = picture_rect(rect), family_ink(face.family, theme)
    if picture is None or picture.isNull():
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(ink, 0.2, theme.panel))
        painter.drawRoundedRect(slot, 5, 5)
        paint_icon(painter, family_glyph(face.family), slot.center().x(), slot.center().y(), 22, colour(ink))
    else:
        # A long, thin picture is stretched, or it would be a hairline.
        longest = max(picture.width(), picture.height())
        shown = QRectF(0, 0, *(PICTURE * max(side / longest, 0.4) for side in (picture.width(), picture.height())))
        shown.moveCenter(slot.center())
        pixels = painter.transform().mapRect(shown).toRect()  # whole ones, for crisp edges
        painter.save()
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, picture.width() > pixels.width())
        painter.drawImage(pixels, picture)
        painter.restore()


@lru_cache(2048)
def _lines(face: Face) -> tuple[_Text, ...]:
    """Each in smaller letters if need be. A title that is still too long takes two lines."""
    titles, words = [face.title], face.title.split()
    if text_width(face.title, 10) > _TEXT_WIDTH and len(words) > 1:
        splits = [[" ".join(words[:at]), " ".join(words[at:])] for at in range(1, len(words))]
        titles = min(splits, key=lambda lines: max(text_width(line, 10) for line in lines))
    rows = [(face.name, 12, True, False, 14.0 if face.family == BLOCKS else 0.0)]
    rows += [(title, 11, False, True, 0.0) for title in titles]
    if face.summary:
        rows.append((face.summary, 11, False, False, 14.0 if face.frozen else 0.0))
    pitch, lines = min(15.0, 48 / len(rows)), []
    for number, (text, pixels, bold, muted, margin) in enumerate(rows):
        room = _TEXT_WIDTH - margin
        size = pixels if text_width(text, pixels, bold) <= room and len(rows) < 4 else pixels - 1
        baseline = (number - (len(rows) - 1) / 2) * pitch + size * 0.36
        lines.append(_Text(elided(text, size, bold, room, bold), size, bold, muted, baseline))
    return tuple(lines)


def _paint_ports(painter: QPainter, sheet: Sheet, box: str, is_output: bool, ink: QColor, theme: Theme) -> None:
    outline, total = sheet.outline, sheet.outline.port_counts[box][is_output]
    for number in range(total):
        layer, own = outline.ends(PortRef(box, number, is_output))[0]
        node = outline.graph.wiring.nodes[layer]
        port = (node.outputs if is_output else node.inputs)[own]
        x, y = port_point(sheet.rects[box], number, total, is_output)
        turn = _PORT_TURNS.get(port.type, 0.0)
        shade = ink if turn is None else colour(theme.text)
        painter.setPen(QPen(shade, 1.5))
        painter.setBrush(shade if is_output else colour(theme.panel))
        if turn is None:
            painter.drawEllipse(QPointF(x, y), _PORT_RADIUS, _PORT_RADIUS)
        else:
            painter.save()
            painter.translate(x, y)
            painter.rotate(turn)
            painter.drawRect(QRectF(-4, -4, 8, 8))
            painter.restore()
        if total > 1 and layer == box and _needs_name(port):
            name = elided(port.name, 9, False, 40, False)
            painter.setFont(canvas_font(9))
            painter.setPen(colour(theme.muted))
            painter.drawText(QPointF(x + 6 if is_output else x - 6 - text_width(name, 9), y + 11), name)


def _needs_name(port: Port) -> bool:
    """Ports that are only numbered count from the top."""
    return port.name not in ("in", "out") and not port.name[-1:].isdigit()
