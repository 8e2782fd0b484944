"""Painting the box of a layer or of a collapsed block."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter

from layerloom.core.drawing.catalogue import BLOCKS
from layerloom.core.drawing.sizes import LAYER_WIDTH, Rect, port_point
from layerloom.core.layers.base import Port
from layerloom.core.layers.merges import Concat
from layerloom.core.layers.weighted import Weighted
from layerloom.core.wording import counted
from layerloom.widgets.canvas.geometry import canvas_font, colour, elided, qrect, text_width
from layerloom.widgets.canvas.marks import Marks
from layerloom.widgets.canvas.port_tips import CAPTION_ACROSS, CAPTION_DOWN, CAPTION_TYPE
from layerloom.widgets.canvas.sheet import Sheet
from layerloom.widgets.canvas.shells import (
    PICTURE,
    Shell,
    box_fill,
    paint_shell,
    picture_rect,
    stamp_shell,
    trouble_colour,
)
from layerloom.widgets.families import family_ink
from layerloom.widgets.theme import Theme

_TEXT_LEFT = 49.0
_NAME_LEFT = 7.0
_TEXT_WIDTH = LAYER_WIDTH - _TEXT_LEFT - 5
_PORT_MARGIN = 4.0  # the title lies level with the output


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
    size = counted(len(layers), "layer")
    if len(block.copies) > 1:
        even = all(len(copy) == len(layers) for copy in block.copies)
        size = f"{len(block.copies)} × {size}" if even else f"{len(block.copies)} copies"
    weighted = [layer for layer in layers if isinstance(layer, Weighted)]
    # Its last weighted layer sums it up, unless that is only one of the branches that it joins.
    telling = [layer for layer in layers if (layer.summary and layer in weighted) or isinstance(layer, Concat)]
    main = max(reversed(telling), key=lambda layer: "1×1" not in layer.summary, default=None)
    kinds = ", ".join(dict.fromkeys(layer.stem or layer.kind for layer in layers))
    frozen = bool(weighted) and all(layer.frozen for layer in weighted)
    return Face(block.name, size, (main and main.summary) or kinds, BLOCKS, frozen)


def input_names(sheet: Sheet, box: str) -> list[str]:
    """Of a layer whose inputs each have a job. They take the picture's place, since outside the wires cross them."""
    node = sheet.project.graph.wiring.nodes.get(box)
    ports = node.inputs if node else ()
    return [port.name for port in ports] if _differ(ports) and all(port.name != "in" for port in ports) else []


def picture_of(sheet: Sheet, box: str, marks: Marks) -> QImage | None:
    return None if input_names(sheet, box) else marks.pictures.get(sheet.outline.members[box][-1])


def paint_box(
    painter: QPainter,
    sheet: Sheet,
    box: str,
    marks: Marks,
    theme: Theme,
    captions: Mapping[int, str],
    *,
    on_screen: bool,
) -> None:
    """`captions` take the place of its outputs' names."""
    rect, face, problems = sheet.rects[box], face_of(sheet, box), marks.problems.get(box, ())
    inputs, outputs = _ports(sheet, box, is_output=False), _ports(sheet, box, is_output=True)
    picture, names = picture_of(sheet, box, marks), input_names(sheet, box)
    shell = Shell(
        face.family,
        tuple(port.type for port in inputs),
        tuple(port.type for port in outputs),
        face.frozen,
        box in marks.boxes,
        problems[0].severity if problems else None,
        has_icon=picture is None and not names,
    )
    (stamp_shell if on_screen else paint_shell)(painter, shell, rect.corner, theme)
    if picture is not None:
        _paint_picture(painter, rect, picture)
    middle = (rect[1] + rect[3]) / 2
    for line in _lines(face):
        painter.setFont(canvas_font(line.pixels, bold=line.bold))
        painter.setPen(colour(theme.muted if line.muted else theme.text))
        painter.drawText(QPointF(rect[0] + _TEXT_LEFT, middle + line.baseline), line.text)
    _paint_input_names(painter, rect, names, theme)
    if face.family != BLOCKS:
        wired = {wire.source_port: "" for wire in sheet.project.graph.wiring.out_of[box]}  # it would cross the name
        _paint_port_names(painter, rect, () if names else inputs, theme, {}, is_output=False)
        _paint_port_names(painter, rect, outputs, theme, {**wired, **captions}, is_output=True)


def repaint_picture(painter: QPainter, sheet: Sheet, box: str, marks: Marks, theme: Theme) -> None:
    """With just enough of the box around it to cover the pixels that it touches."""
    if (picture := picture_of(sheet, box, marks)) is not None:
        face = face_of(sheet, box)
        painter.fillRect(qrect(sheet.rects[box]), box_fill(face.family, face.frozen, theme))
        _paint_picture(painter, sheet.rects[box], picture)


def paint_far_boxes(
    painter: QPainter, sheet: Sheet, boxes: Sequence[str], marks: Marks, theme: Theme, named: bool
) -> None:
    """From too far to read more than their names, or even those."""
    nodes = sheet.project.graph.wiring.nodes
    painter.setFont(canvas_font(21))
    painter.setPen(colour(theme.text))
    for box in boxes:
        area, problems = qrect(sheet.rects[box]), marks.problems.get(box, ())
        if box in marks.boxes or problems:
            ring = colour(theme.accent) if box in marks.boxes else trouble_colour(problems[0].severity, theme)
            painter.fillRect(area.adjusted(-9, -9, 9, 9), ring)
        ink = family_ink(nodes[box].layer.family if box in nodes else BLOCKS, theme)
        painter.fillRect(area, colour(ink, 0.3 if named else 0.7, theme.panel))
        if named:
            name = elided(sheet.outline.short_name(box), 21, False, LAYER_WIDTH - 10)
            painter.drawText(QPointF(area.left() + 6, area.center().y() + 7), name)


def _paint_picture(painter: QPainter, rect: Rect, picture: QImage) -> None:
    # A long, thin picture is stretched, or it would be a hairline.
    longest = max(picture.width(), picture.height())
    shown = QRectF(0, 0, *(PICTURE * max(side / longest, 0.4) for side in (picture.width(), picture.height())))
    shown.moveCenter(picture_rect(rect).center())
    pixels = painter.transform().mapRect(shown).toRect()  # whole ones, for crisp edges
    painter.save()
    painter.resetTransform()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, picture.width() > pixels.width())
    painter.drawImage(pixels, picture)
    painter.restore()


@lru_cache(2048)
def _lines(face: Face) -> tuple[_Text, ...]:
    """Each in smaller letters if need be. A title or a summary that is still too long takes two lines."""
    titles = _wrapped(face.title, " ", 10, _TEXT_WIDTH - _PORT_MARGIN)
    rows = [(face.name, 12, True, False, 14.0 if face.family == BLOCKS else 0.0)]
    rows += [(title, 11, False, True, _PORT_MARGIN) for title in titles]
    if face.summary:
        summary = _wrapped(face.summary, "-", 9, _TEXT_WIDTH) if len(titles) == 1 else [face.summary]
        rows += [(line, 11, False, False, 14.0 if face.frozen else 0.0) for line in summary]
    pitch, lines = min(15.0, 48 / len(rows)), []
    for number, (text, pixels, bold, muted, margin) in enumerate(rows):
        room = _TEXT_WIDTH - margin
        sizes = range(pixels - (len(rows) > 3), pixels - 2, -1)
        size = next((size for size in sizes if text_width(text, size, bold) <= room), pixels - 2)
        baseline = (number - (len(rows) - 1) / 2) * pitch + size * 0.36
        lines.append(_Text(elided(text, size, bold, room, bold), size, bold, muted, baseline))
    return tuple(lines)


def _wrapped(text: str, joint: str, pixels: int, room: float) -> list[str]:
    """If it is too wide, broken after the joint that leaves the most even lines."""
    if text_width(text, pixels) <= room:
        return [text]
    breaks = [at + 1 for at in range(1, len(text) - 1) if text[at] == joint and text[at - 1].isalnum()]
    splits = [[text[:at].rstrip(), text[at:]] for at in breaks]
    return min(splits, key=lambda lines: max(text_width(line, pixels) for line in lines), default=[text])


def _ports(sheet: Sheet, box: str, *, is_output: bool) -> Sequence[Port]:
    outline, nodes = sheet.outline, sheet.project.graph.wiring.nodes
    if box in nodes:
        return nodes[box].outputs if is_output else nodes[box].inputs
    ends = (outline.ends(port)[0] for port in outline.ports(box, is_output=is_output))
    return [(nodes[layer].outputs if is_output else nodes[layer].inputs)[number] for layer, number in ends]


def _differ(ports: Sequence[Port]) -> bool:
    """Ports that are merely numbered need no names: they count from the top."""
    return len({port.name.rstrip(" 0123456789") for port in ports}) > 1


def _paint_input_names(painter: QPainter, rect: Rect, names: Sequence[str], theme: Theme) -> None:
    room = _TEXT_LEFT - _NAME_LEFT - 1
    size = CAPTION_TYPE - any(text_width(name, CAPTION_TYPE) > room for name in names)
    for number, name in enumerate(names):
        x, y = port_point(rect, number, len(names), False)
        painter.setFont(canvas_font(size))
        painter.setPen(colour(theme.muted))
        painter.drawText(QPointF(x + _NAME_LEFT, y + size * 0.36), elided(name, size, False, room, True))


def _paint_port_names(
    painter: QPainter, rect: Rect, ports: Sequence[Port], theme: Theme, captions: Mapping[int, str], *, is_output: bool
) -> None:
    for number, port in enumerate(ports if _differ(ports) else ()):
        if port.name not in ("in", "out"):
            x, y = port_point(rect, number, len(ports), is_output)
            name = captions.get(number, elided(port.name, CAPTION_TYPE, False, 48, False))
            across = CAPTION_ACROSS if is_output else -CAPTION_ACROSS - text_width(name, CAPTION_TYPE)
            painter.setFont(canvas_font(CAPTION_TYPE))
            painter.setPen(colour(theme.text if number in captions else theme.muted))
            painter.drawText(QPointF(x + across, y + CAPTION_DOWN), name)
