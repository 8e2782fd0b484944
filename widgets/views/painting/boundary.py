"""Painting a network's answers over a plane, under the data."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from layerloom.widgets.views.painting.easel import LEFT, ONE_LINE, Painter, Pointed, as_image, paint_ring
from layerloom.widgets.views.pictures.captions import exact_number, format_number
from layerloom.widgets.views.pictures.kinds import Boundary, Dots

MOST_ZOOM = 8.0


class BoundaryPainter(Painter[Boundary]):
    upwards = True

    def find_room(self) -> QRectF:
        """A square, with the legend to its right."""
        area, metrics = self.easel.area, self.easel.metrics
        names = [metrics.horizontalAdvance(name) + self.easel.line + 8 for name, _ in self.picture.legend]
        key = min(max(names, default=self.easel.margin), area.width() * 0.4)
        side = max(1, min(area.width() - key, area.height())) // 1
        return QRectF(
            area.left() + (area.width() - key - side) // 2, area.top() + (area.height() - side) // 2, side, side
        )

    def most_zoom(self) -> float:
        return MOST_ZOOM

    def paint(self, painter: QPainter) -> None:
        boundary, room, placed = self.picture, self.room, self.placed()
        painter.save()
        painter.setClipRect(room)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(placed, as_image(boundary.pixels))
        whole = placed.translated(-room.topLeft())
        where = whole.left(), whole.top(), whole.width(), whole.height()
        dots = _dots_image(boundary.dots, room.width(), room.height(), where, self.easel.ratio, self.theme.panel)
        painter.drawImage(room.topLeft(), dots)
        if boundary.marker:
            x, y = boundary.marker
            centre = placed.topLeft() + QPointF(x * placed.width(), y * placed.height())
            paint_ring(painter, centre, max(4.5, room.height() / 70))
        painter.restore()
        if boundary.scale:
            self.paint_key(painter, boundary.scale)
        self._paint_legend(painter)

    def point(self, position: QPointF) -> Pointed | None:
        boundary, placed = self.picture, self.placed()
        if not self.room.contains(position):
            return None
        spot = (position.x() - placed.left()) / placed.width(), (position.y() - placed.top()) / placed.height()
        side, plane = len(boundary.answers), boundary.plane
        column, row = (min(max(int(share * side), 0), side - 1) for share in spot)
        answer, point = boundary.answers[row, column], plane.readable(plane.points(np.array([spot])))[0]
        where = ", ".join(f"{name} {format_number(float(at))}" for name, at in zip(plane.names, point, strict=True))
        if not boundary.legend:
            return Pointed(f"{exact_number(float(answer[0]))} at {where}", spot=spot)
        best = int(answer.argmax())
        return Pointed(f"{boundary.legend[best][0]} ({format_number(float(answer[best]))}) at {where}", spot=spot)

    def _paint_legend(self, painter: QPainter) -> None:
        line, room, left = self.easel.line, self.room, self.room.right() + 6
        width = int(self.easel.area.right() - left - line)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for number, (name, colour) in enumerate(self.picture.legend[: int(room.height() // line)]):
            top = room.top() + number * line
            painter.setPen(QPen(QColor(colour), line * 0.6, c=Qt.PenCapStyle.RoundCap))
            painter.drawPoint(QPointF(left + line * 0.4, top + line / 2))
            painter.setPen(QColor(self.theme.text))
            text = self.easel.metrics.elidedText(name, Qt.TextElideMode.ElideRight, width)
            painter.drawText(QRectF(left + line, top, width, line), LEFT | ONE_LINE, text)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


@lru_cache(maxsize=4)
def _dots_image(
    dots: Dots, width: float, height: float, whole: tuple[float, float, float, float], ratio: float, rim: str
) -> QImage:
    """The data stays put while the network learns, so it is painted once."""
    image = QImage(int(width * ratio), int(height * ratio), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(0)
    radius = min(max(whole[3] / 125, 1.4), 5.0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(rim), 0.8) if radius > 2.5 else Qt.PenStyle.NoPen)
        for (x, y), colour in zip((dots.places * whole[2:] + whole[:2]).tolist(), dots.colours.tolist(), strict=True):
            painter.setBrush(QColor(*colour))
            painter.drawEllipse(QPointF(x, y), radius, radius)
    return image
