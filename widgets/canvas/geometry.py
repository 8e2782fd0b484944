"""Type, icons and curves on the canvas, in its own units."""

import itertools
import math
from functools import cache, lru_cache

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QTransform

from layerloom.core.drawing.routing import Detour
from layerloom.core.drawing.sizes import LAYER_HEIGHT, Point, Rect
from layerloom.widgets.glyphs import glyph

_LEAD = 18.0  # how far a wire that must turn back first runs straight
_WRAPPED = Qt.TextFlag.TextWordWrap


@cache
def canvas_font(pixels: int, *, bold: bool = False) -> QFont:
    """Sized in scene units and unhinted, so that text fits its box on any screen and at any zoom. Don't change it."""
    font = QFont()
    font.setPixelSize(pixels)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


@lru_cache(4096)
def text_width(text: str, pixels: int, bold: bool = False) -> float:
    return QFontMetricsF(canvas_font(pixels, bold=bold)).horizontalAdvance(text)


@lru_cache(1024)
def text_height(text: str, pixels: int, width: float) -> float:
    return QFontMetricsF(canvas_font(pixels)).boundingRect(QRectF(0, 0, width, 1e6), _WRAPPED, text).height()


@lru_cache(4096)
def elided(text: str, pixels: int, bold: bool, width: float, in_middle: bool = True) -> str:
    mode = Qt.TextElideMode.ElideMiddle if in_middle else Qt.TextElideMode.ElideRight
    return QFontMetricsF(canvas_font(pixels, bold=bold)).elidedText(" ".join(text.split()), mode, width)


@lru_cache(1024)
def breakable(text: str, pixels: int, width: float) -> str:
    """With a line break wherever one word is wider than a line."""

    def broken(word: str) -> str:
        if len(word) < 2 or text_width(word, pixels) <= width:
            return word
        size = max(1, int(len(word) * width * 0.8 / text_width(word, pixels)))
        return "\n".join(word[at : at + size] for at in range(0, len(word), size))

    return "\n".join(" ".join(map(broken, line.split(" "))) for line in text.split("\n"))


@lru_cache(512)
def colour(name: str, share: float = 1.0, ground: str = "#000000") -> QColor:
    """A "#rrggbb", or a share of it on a ground. Don't change it."""
    one, other = QColor(name), QColor(ground)
    pairs = (one.red(), other.red()), (one.green(), other.green()), (one.blue(), other.blue())
    red, green, blue = (round(share * top + (1 - share) * below) for top, below in pairs)
    return QColor(red, green, blue)


def faint(name: str, alpha: int) -> QColor:
    ink = QColor(name)
    ink.setAlpha(alpha)
    return ink


def qrect(rect: Rect) -> QRectF:
    return QRectF(rect[0], rect[1], rect[2] - rect[0], rect[3] - rect[1])


def rect_of(area: QRectF) -> Rect:
    return Rect(area.left(), area.top(), area.right(), area.bottom())


def paint_icon(painter: QPainter, name: str, x: float, y: float, size: int, ink: QColor) -> None:
    """Centred on a point. It is drawn as an outline, which needs no font in an exported file."""
    painter.fillPath(_glyph(name, size).translated(x, y), ink)


@cache
def _glyph(name: str, size: int) -> QPainterPath:
    path = QPainterPath()
    path.addText(0, 0, *glyph(name, 96))
    path.translate(-path.boundingRect().center())
    return QTransform.fromScale(size / 96, size / 96).map(path)


@lru_cache(2048)
def wire_path(start: Point, end: Point, detour: Detour | None = None) -> QPainterPath:
    """From an output to an input: by its detour, or else in a curve. Don't change it."""
    (x0, y0), (x1, y1) = start, end
    across, down = x1 - x0, y1 - y0
    if detour is None and across < 0:  # a wire that is still being drawn
        clear = LAYER_HEIGHT / 2 + 16
        level = y1 - math.copysign(clear, down) if abs(down) > 2 * clear else min(y0, y1) - clear
        detour = Detour(x0 + _LEAD, level, x1 - _LEAD)
    path = QPainterPath(QPointF(x0, y0))
    if detour:
        out, level, back = detour
        points = [QPointF(*at) for at in (start, (out, y0), (out, level), (back, level), (back, y1), end)]
        for (before, corner), after in zip(itertools.pairwise(points), points[2:], strict=False):
            path.lineTo(_towards(corner, before))
            path.quadTo(corner, _towards(corner, after))
    if detour or not down:
        path.lineTo(x1, y1)
    else:
        pull = max(across / 2, min(abs(down) / 2, 40))
        path.cubicTo(x0 + pull, y0, x1 - pull, y1, x1, y1)
    return path


def _towards(corner: QPointF, neighbour: QPointF) -> QPointF:
    line = QLineF(corner, neighbour)
    return line.pointAt(min(0.5, 9 / line.length())) if line.length() else corner
