"""Painting tiles of colour."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QPainter

from layerloom.widgets.views.painting.easel import Align, Easel, Painter, Pointed, as_image, paint_ring
from layerloom.widgets.views.pictures.captions import exact_number
from layerloom.widgets.views.pictures.kinds import Mosaic, Row
from layerloom.widgets.views.pictures.outputs import ROW_GAP
from layerloom.widgets.views.pictures.paper import Viewport

LARGEST_VALUE = 64  # pixels, when zoomed in all the way
LEAST_RINGED = 20  # pixels of a tile's width


class MosaicPainter(Painter[Mosaic]):
    """Pictures arrive at the screen's resolution, so showing one is a single copy however large the layer is."""

    upwards = True

    def __init__(self, picture: Mosaic, easel: Easel) -> None:
        # The user may have zoomed, dragged or resized since it was drawn.
        paper = replace(easel.paper, dark=picture.paper.dark)
        super().__init__(picture if picture.paper == paper else replace(picture, paper=paper), easel)

    def find_room(self) -> QRectF:
        return self.easel.beside_key

    def natural_size(self) -> QSizeF:
        return QSizeF(*self.picture.grid.extent[::-1]) / self.easel.ratio

    def most_zoom(self) -> float:
        grid, (_, rows, columns, *_) = self.picture.grid, self.picture.tiles.shape
        return float(LARGEST_VALUE * max(rows / grid.height, columns / grid.width))

    @property
    def target(self) -> QRectF:
        height, width = (len(ruler.runs) / self.easel.ratio for ruler in self.picture.rulers)
        room = self.room
        return QRectF(
            room.left() + (room.width() - width) // 2, room.top() + (room.height() - height) // 2, width, height
        )

    def paint(self, painter: QPainter) -> None:
        painter.drawImage(self.target, as_image(self.picture.pixels))
        if self.picture.marker:
            self._paint_markers(painter, *self.picture.marker)
        self._paint_position(painter)
        self.paint_key(painter, self.picture.scale)

    def point(self, position: QPointF) -> Pointed | None:
        picture, target, ratio = self.picture, self.target, self.easel.ratio
        row, column = (int(each * ratio // 1) for each in (position.y() - target.top(), position.x() - target.left()))
        if not (places := picture.places_at(row, column)):
            return None
        indices = np.unravel_index(places, picture.values.shape)
        where = ", ".join(
            f"{axis} {index[0]}" for axis, index in zip(picture.axes, indices, strict=True) if len(set(index)) == 1
        )
        numbers = ", ".join(exact_number(float(picture.values.flat[place])) for place in places)
        down, across = (
            np.flatnonzero(ruler.runs == ruler.runs[at])
            for ruler, at in zip(picture.rulers, (row, column), strict=True)
        )
        box = QRectF(across[0] / ratio, down[0] / ratio, len(across) / ratio, len(down) / ratio)
        text = f"{numbers} at {where}" if where else numbers
        return Pointed(text, box.translated(target.topLeft()), places[0] if len(places) == 1 else None)

    def _paint_markers(self, painter: QPainter, x: float, y: float) -> None:
        grid, placed, (down, across) = self.picture.grid, self.placed(), self.picture.rulers
        zoom = placed.width() / grid.extent[1]
        if grid.width * zoom < LEAST_RINGED or not (0 <= x <= 1 and 0 <= y <= 1):
            return
        for row in np.unique(down.cells).tolist():
            for column in np.unique(across.cells).tolist():
                rows, columns = grid.box(tile := row * grid.columns + column)
                centre = placed.topLeft() + QPointF(columns.start + x * grid.width, rows.start + y * grid.height) * zoom
                if tile < grid.tiles and self.room.contains(centre):
                    paint_ring(painter, centre, 2.0 if grid.width * zoom < 3 * LEAST_RINGED else 3.5)

    def _paint_position(self, painter: QPainter) -> None:
        """Thin marks along the edges, like scroll bars, for the part that is in sight."""
        room, placed, colour = self.room, self.placed(), QColor(self.theme.accent)
        if placed.width() > room.width() + 1:
            share = room.width() / placed.width()
            left = room.left() + (room.left() - placed.left()) * share
            painter.fillRect(QRectF(left, room.bottom() - 3, max(room.width() * share, 6), 3), colour)
        if placed.height() > room.height() + 1:
            share = room.height() / placed.height()
            top = room.top() + (room.top() - placed.top()) * share
            painter.fillRect(QRectF(room.right() - 3, top, 3, max(room.height() * share, 6)), colour)


class RowPainter(Painter[Row]):
    upwards = True

    def __init__(self, picture: Row, easel: Easel) -> None:
        room, self._parts = easel.beside_key, {}
        pitch = (room.width() + ROW_GAP) // len(picture.parts)
        tallest = max(part.grid.extent[0] for part in picture.parts.values()) / easel.ratio * easel.viewport.zoom
        height = min(tallest + 1, room.height() - easel.line)
        top = room.top() + (room.height() - height + easel.line) // 2
        for number, (name, part) in enumerate(picture.parts.items()):
            area = QRectF(room.left() + number * pitch, top, pitch - ROW_GAP, height)
            self._parts[name] = MosaicPainter(part, replace(easel, area=area, keyed=False))
        super().__init__(picture, easel)

    def paint(self, painter: QPainter) -> None:
        for name, part in self._parts.items():
            part.paint(painter)
            painter.setPen(QColor(self.theme.muted))
            painter.drawText(part.room.translated(0, -self.easel.line), Align.AlignHCenter | Align.AlignTop, name)
        self.paint_key(painter, self.picture.parts["Output"].scale)

    def point(self, position: QPointF) -> Pointed | None:
        for name, part in self._parts.items():
            if pointed := part.point(position):
                return Pointed(f"{name}: {pointed.text}", pointed.box)
        return None

    def moved(self, held: QPointF, to: QPointF, factor: float = 1.0) -> Viewport:
        nearest = min(self._parts.values(), key=lambda part: abs(part.room.center().x() - held.x()))
        return nearest.moved(held, to, factor)
