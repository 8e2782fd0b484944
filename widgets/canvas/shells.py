"""A box without its text. Many look alike, so on the screen each is painted once and then stamped."""

from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap

from layerloom.core.drawing.catalogue import BLOCKS
from layerloom.core.drawing.sizes import Point, Rect, box_at, port_point
from layerloom.widgets.canvas.geometry import colour, paint_icon, qrect
from layerloom.widgets.families import family_glyph, family_ink
from layerloom.widgets.theme import Theme

PICTURE = 36.0
_CORNER = 6.0
_PORT_RADIUS = 4.5
_PORT_TURNS = {"float": None, "index": 0.0, "count": 45.0}  # round, square, diamond
_OVERHANG = 11.0
_LARGEST_STAMP = 300_000  # pixels


class Shell(NamedTuple):
    """`inputs` and `outputs` are its ports' types, and `trouble` the severity of its worst problem."""

    family: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    frozen: bool
    selected: bool
    trouble: str | None
    has_icon: bool

    @property
    def rect(self) -> Rect:
        return box_at((0, 0), max(len(self.inputs), len(self.outputs)))


def picture_rect(rect: Rect) -> QRectF:
    return QRectF(rect[0] + 8, (rect[1] + rect[3] - PICTURE) / 2, PICTURE, PICTURE)


def box_fill(family: str, frozen: bool, theme: Theme) -> QColor:
    return colour(theme.muted if frozen else family_ink(family, theme), 0.08, theme.panel)


def trouble_colour(severity: str, theme: Theme) -> QColor:
    return colour(theme.error if severity == "error" else theme.advice)


def stamp_shell(painter: QPainter, shell: Shell, corner: Point, theme: Theme) -> None:
    transform, ratio = painter.transform(), painter.device().devicePixelRatioF()
    zoom = transform.m11()
    if shell.rect.width * shell.rect.height * (zoom * ratio) ** 2 > _LARGEST_STAMP:
        paint_shell(painter, shell, corner, theme)
        return
    at = transform.map(QPointF(corner[0] - _OVERHANG, corner[1] - _OVERHANG)) * ratio
    painter.resetTransform()
    painter.drawPixmap(QPointF(at.toPoint()) / ratio, _stamp(shell, theme, zoom, ratio))
    painter.setTransform(transform)


@lru_cache(64)
def _stamp(shell: Shell, theme: Theme, zoom: float, ratio: float) -> QPixmap:
    stamp = QPixmap((qrect(shell.rect.grown(_OVERHANG, _OVERHANG)).size() * zoom * ratio).toSize())
    stamp.setDevicePixelRatio(ratio)
    stamp.fill(Qt.GlobalColor.transparent)
    with QPainter(stamp) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(zoom, zoom)
        paint_shell(painter, shell, (_OVERHANG, _OVERHANG), theme)
    return stamp


def paint_shell(painter: QPainter, shell: Shell, corner: Point, theme: Theme) -> None:
    rect, ink = shell.rect.moved(*corner), family_ink(shell.family, theme)
    area, pen = qrect(rect), QPen(trouble_colour(shell.trouble, theme), 2) if shell.trouble else QPen(colour(ink), 1.2)
    if shell.frozen:
        pen.setStyle(Qt.PenStyle.DashLine)
    painter.setPen(pen)
    painter.setBrush(box_fill(shell.family, shell.frozen, theme))
    if shell.family == BLOCKS:
        painter.drawRoundedRect(area.adjusted(5, 5, -5, 4), _CORNER, _CORNER)
    painter.drawRoundedRect(area, _CORNER, _CORNER)
    if shell.selected:
        painter.setPen(QPen(colour(theme.accent), 2.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(area.adjusted(-4, -4, 4, 4), _CORNER + 3, _CORNER + 3)
    painter.setPen(Qt.PenStyle.NoPen)
    if shell.has_icon:
        slot = picture_rect(rect)
        painter.setBrush(colour(ink, 0.2, theme.panel))
        painter.drawRoundedRect(slot, 5, 5)
        paint_icon(painter, family_glyph(shell.family), slot.center().x(), slot.center().y(), 22, colour(ink))
    if shell.family == BLOCKS:
        paint_icon(painter, "mdi6.arrow-expand", rect.right - 12, rect.top + 12, 13, colour(theme.muted))
    if shell.frozen:
        paint_icon(painter, "mdi6.lock", rect.right - 12, rect.bottom - 11, 14, colour(theme.text))
    if shell.trouble:
        painter.setBrush(colour(theme.canvas))
        painter.drawEllipse(QPointF(rect.left - 1, rect.top - 1), 8.5, 8.5)
        badge = "mdi6.alert-circle" if shell.trouble == "error" else "mdi6.lightbulb-on-outline"
        paint_icon(painter, badge, rect.left - 1, rect.top - 1, 18, trouble_colour(shell.trouble, theme))
    for is_output, types in ((False, shell.inputs), (True, shell.outputs)):
        for number, kind in enumerate(types):
            _paint_port(painter, port_point(rect, number, len(types), is_output), kind, is_output, colour(ink), theme)


def _paint_port(painter: QPainter, at: Point, kind: str, is_output: bool, ink: QColor, theme: Theme) -> None:
    turn = _PORT_TURNS.get(kind, 0.0)
    shade = ink if turn is None else colour(theme.text)
    painter.setPen(QPen(shade, 1.5))
    painter.setBrush(shade if is_output else colour(theme.panel))
    if turn is None:
        painter.drawEllipse(QPointF(*at), _PORT_RADIUS, _PORT_RADIUS)
    else:
        painter.save()
        painter.translate(*at)
        painter.rotate(turn)
        painter.drawRect(QRectF(-4, -4, 8, 8))
        painter.restore()
