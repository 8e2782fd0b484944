"""Painting a sheet: only what is in view, and in no more detail than can be read."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from layerloom.core.drawing.catalogue import BLOCKS
from layerloom.core.drawing.sizes import Rect
from layerloom.core.graph.analysis import Analysis
from layerloom.widgets.canvas.boxes import paint_box, paint_far_boxes
from layerloom.widgets.canvas.geometry import canvas_font, colour, elided, faint, paint_icon, qrect
from layerloom.widgets.canvas.marks import Cost, Marks
from layerloom.widgets.canvas.port_tips import output_captions
from layerloom.widgets.canvas.sheet import NOTE_PADDING, NOTE_TYPE, Sheet, note_text
from layerloom.widgets.canvas.wires import paint_labels, paint_wires
from layerloom.widgets.families import family_ink
from layerloom.widgets.theme import Theme

DETAILED_ZOOM = 0.5  # below it, boxes show only their names
_NAMED_ZOOM = 0.28
_OVERHANG = 40.0  # how far badges, labels and bars reach from what they belong to


def paint_sheet(
    painter: QPainter,
    sheet: Sheet,
    analysis: Analysis,
    marks: Marks,
    theme: Theme,
    area: Rect,
    zoom: float | None = None,
) -> None:
    """With no `zoom` it is for a file, which gets every detail, and outlines rather than pixels."""
    near = area.grown(_OVERHANG, _OVERHANG)
    for key, frame in sheet.frames.items():
        if frame.meets(near):
            _paint_frame(painter, sheet, key, marks, theme)
    for number, rect in enumerate(sheet.notes):
        if rect.meets(near):
            _paint_note(painter, sheet, number, marks, theme)
    boxes = [box for box, rect in sheet.rects.items() if rect.meets(near)]
    boxes.sort(key=lambda box: box in marks.boxes)
    if zoom is not None and zoom < DETAILED_ZOOM:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.strokePath(sheet.all_wires, QPen(colour(theme.wire), 0))
        marked = [*marks.wires, *marks.aimed_wires, *marks.wrong_wires]
        lines = sheet.lines if marks.tints else [sheet.line_of[wire] for wire in marked if wire in sheet.line_of]
        paint_wires(painter, sheet, [line for line in lines if line.span.meets(near)], marks, theme)
        paint_far_boxes(painter, sheet, boxes, marks, theme, zoom >= _NAMED_ZOOM)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        return
    lines = sheet.lines_near(near)
    paint_wires(painter, sheet, lines, marks, theme)
    paint_labels(painter, sheet, lines, analysis, marks, theme)
    for box in boxes:
        paint_box(painter, sheet, box, marks, theme, output_captions(sheet, analysis, box), on_screen=zoom is not None)
        if marks.costs and (costs := [marks.costs[key] for key in sheet.outline.members[box] if key in marks.costs]):
            total = Cost(sum(cost.seconds for cost in costs), sum(cost.share for cost in costs))
            _paint_cost(painter, sheet.rects[box], total, theme)
    painter.setPen(QPen(colour(theme.success), 2))
    painter.setBrush(faint(theme.success, 90))
    for port in marks.lit_ports:
        if near.holds(at := sheet.port_position(port)):
            painter.drawEllipse(QPointF(*at), 8, 8)


def _paint_frame(painter: QPainter, sheet: Sheet, key: str, marks: Marks, theme: Theme) -> None:
    block, frame, ink = sheet.outline.blocks[key], sheet.frames[key], family_ink(BLOCKS, theme)
    selected = all(layer in marks.boxes for layer in block.layers)
    painter.setPen(QPen(colour(theme.accent), 2) if selected else QPen(colour(ink, 0.6, theme.canvas), 1.2))
    painter.setBrush(faint(ink, 12))
    painter.drawRoundedRect(qrect(frame), 10, 10)
    paint_icon(painter, "mdi6.arrow-collapse", *sheet.chevron(key), 13, colour(theme.muted))
    title = block.name + (f" × {len(block.copies)}" if len(block.copies) > 1 else "")
    painter.setFont(canvas_font(13, bold=True))
    painter.setPen(colour(theme.text))
    painter.drawText(QPointF(frame.left + 28, frame.top + 17), elided(title, 13, True, frame.width - 36))


def _paint_note(painter: QPainter, sheet: Sheet, number: int, marks: Marks, theme: Theme) -> None:
    area = qrect(sheet.notes[number])
    painter.setPen(QPen(colour(theme.accent), 2.5) if number in marks.notes else QPen(colour(theme.border), 1))
    painter.setBrush(colour(theme.validation, 0.16, theme.panel))
    painter.drawRect(area)
    painter.setFont(canvas_font(NOTE_TYPE))
    painter.setPen(colour(theme.text))
    inner = area.adjusted(NOTE_PADDING, NOTE_PADDING, -NOTE_PADDING, 0)
    painter.drawText(inner, Qt.TextFlag.TextWordWrap, note_text(sheet.project.notes[number]))


def _paint_cost(painter: QPainter, box: Rect, cost: Cost, theme: Theme) -> None:
    """A bar under the box for its share of a training step's time."""
    track = QRectF(box.left, box.bottom + 7, box.width, 4)
    painter.fillRect(track, faint(theme.muted, 60))
    track.setWidth(box.width * cost.share)
    painter.fillRect(track, colour(theme.accent))
    painter.setFont(canvas_font(11, bold=cost.share >= 0.1))
    painter.setPen(colour(theme.text))
    painter.drawText(QPointF(box.left, box.bottom + 23), cost.text)
