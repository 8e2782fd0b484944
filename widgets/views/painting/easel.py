"""What the painters of all kinds of picture share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter, QPen

from layerloom.core.arrays import Array
from layerloom.widgets.theme import Theme
from layerloom.widgets.views.pictures.captions import format_number
from layerloom.widgets.views.pictures.colours import ColourScale, ramp_colours
from layerloom.widgets.views.pictures.paper import Paper, Viewport

Kind = TypeVar("Kind")
Align = Qt.AlignmentFlag
LEFT, RIGHT = Align.AlignLeft | Align.AlignVCenter, Align.AlignRight | Align.AlignVCenter
ONE_LINE = Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip


@dataclass(frozen=True)
class Easel:
    """Where and how a picture is painted. `ratio` is screen pixels to one of `area`'s; `keyed` allows a colour bar."""

    area: QRectF
    metrics: QFontMetrics
    theme: Theme
    viewport: Viewport = field(default_factory=Viewport)
    ratio: float = 1.0
    keyed: bool = True

    @property
    def line(self) -> int:
        return self.metrics.height()

    @property
    def margin(self) -> int:
        """The width of a number on an axis."""
        return self.metrics.horizontalAdvance("−0.000") + 8

    @property
    def beside_key(self) -> QRectF:
        return self.area.adjusted(0, 0, -self.margin * self.keyed, 0)

    @property
    def paper(self) -> Paper:
        room = self.beside_key
        return Paper(int(room.height() * self.ratio), int(room.width() * self.ratio), self.theme.is_dark, self.viewport)

    @property
    def text_lines(self) -> int:
        """How many named bars there is room for."""
        return max(2, int(self.area.height()) // (self.metrics.ascent() + 1))


@dataclass(frozen=True)
class Pointed:
    """What is under the pointer. `place` is its flat place in the array, and `spot` its place in a plane."""

    text: str
    box: QRectF | None = None
    place: int | None = None
    spot: tuple[float, float] | None = None


class Painter(ABC, Generic[Kind]):
    """`room` is the part of the easel that zooms. A picture that doesn't grow `upwards` zooms only sideways."""

    upwards = False

    def __init__(self, picture: Kind, easel: Easel) -> None:
        self.picture, self.easel, self.theme = picture, easel, easel.theme
        self.room = self.find_room()

    @abstractmethod
    def paint(self, painter: QPainter) -> None: ...

    def find_room(self) -> QRectF:
        return self.easel.area

    def point(self, position: QPointF) -> Pointed | None:
        return None

    def natural_size(self) -> QSizeF:
        """The whole picture's, before any zoom."""
        return self.room.size()

    def most_zoom(self) -> float:
        return 1.0

    def placed(self, viewport: Viewport | None = None) -> QRectF:
        """Where the whole picture lies: in the middle of the room if it is smaller, and else covering it."""
        room, size, view = self.room, self.natural_size(), viewport or self.easel.viewport
        width, height = size.width() * view.zoom, size.height() * (view.zoom if self.upwards else 1)
        left, top = (
            (space - length) / 2 if length <= space else -min(max(start * length, 0), length - space)
            for space, length, start in ((room.width(), width, view.left), (room.height(), height, view.top))
        )
        return QRectF(room.left() + left, room.top() + top, max(width, 1), max(height, 1))

    def moved(self, held: QPointF, to: QPointF, factor: float = 1.0) -> Viewport:
        """The viewport, zoomed by a factor, in which what was at `held` is at `to`."""
        before, room, size = self.placed(), self.room, self.natural_size()
        least = min(1.0, room.width() / max(size.width(), 1), room.height() / max(size.height(), 1))
        zoom = min(max(self.easel.viewport.zoom * factor, least if self.upwards else 1.0), max(self.most_zoom(), 1.0))
        zoom = 1.0 if abs(zoom - 1) < 0.01 else zoom
        after = self.placed(Viewport(zoom))
        left = (held.x() - before.left()) / before.width() - (to.x() - room.left()) / after.width()
        top = (held.y() - before.top()) / before.height() - (to.y() - room.top()) / after.height()
        left = max(0.0, min(left, 1 - room.width() / after.width()))
        return Viewport(zoom, left, max(0.0, min(top, 1 - room.height() / after.height())))

    def label_ends(self, painter: QPainter, lane: QRectF, low: float, high: float) -> None:
        """The numbers at the bottom and top of a lane, in the margin to its left."""
        painter.setPen(QColor(self.theme.muted))
        line, left = self.easel.line, self.easel.area.left()
        for value, top in ((high, lane.top()), (low, lane.bottom() - line)):
            box, text = QRectF(left, top, lane.left() - left - 4, line), format_number(value)
            fits = self.easel.metrics.horizontalAdvance(text) <= box.width()
            painter.drawText(box, (RIGHT if fits else LEFT) | ONE_LINE, text)

    def paint_key(self, painter: QPainter, scale: ColourScale) -> None:
        """The colour bar, with the numbers that its ends stand for."""
        easel = self.easel
        if not easel.keyed:
            return
        key = QRectF(easel.beside_key.right(), easel.area.top(), easel.margin, easel.area.height())
        bar = QRectF(key.center().x() // 1 - 4, key.top() + easel.line, 9, key.height() - 2 * easel.line)
        painter.drawImage(bar, as_image(ramp_colours(scale.ramp)[::-1, None]))
        painter.setPen(QColor(self.theme.muted))
        for value, edge in ((scale.high, Align.AlignTop), (scale.low, Align.AlignBottom)):
            fits = easel.metrics.horizontalAdvance(text := format_number(value)) <= key.width()
            painter.drawText(key, edge | (Align.AlignHCenter if fits else Align.AlignRight) | ONE_LINE, text)


def as_image(pixels: Array) -> QImage:
    """From RGB, or from RGBA in which each pixel is opaque or all zero."""
    height, width, channels = pixels.shape
    kind = QImage.Format.Format_RGBA8888_Premultiplied if channels == 4 else QImage.Format.Format_RGB888
    # A QImage only borrows its bytes; the conversion copies them, into the form that is quickest to paint.
    borrowed = QImage(np.ascontiguousarray(pixels).data, width, height, width * channels, kind)
    return borrowed.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def paint_ring(painter: QPainter, centre: QPointF, radius: float) -> None:
    """Black on white, so that it shows on any colour."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for colour, width in ((Qt.GlobalColor.white, radius * 0.7), (Qt.GlobalColor.black, radius * 0.35)):
        painter.setPen(QPen(QColor(colour), width))
        painter.drawEllipse(centre, radius, radius)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
