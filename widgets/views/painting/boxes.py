"""Painting a picture under a detector's boxes, or under its objectness."""

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QTransform

from layerloom.widgets.data.box_painter import box_colours, paint_label
from layerloom.widgets.theme import DARK
from layerloom.widgets.views.painting.box_marks import Kind, Mark, marks_of, own_colour, paint_mark
from layerloom.widgets.views.painting.easel import LEFT, ONE_LINE, Painter, Pointed, as_image
from layerloom.widgets.views.pictures.boxed import Boxed, Heat
from layerloom.widgets.views.pictures.colours import ColourScale

if TYPE_CHECKING:
    from layerloom.core.results.originals import Original

MOST_ZOOM = 16.0
_OBJECTNESS = ColourScale("sequential", 0.0, 1.0)
_HEAT_OPACITY = 0.7
_MOST_KEY_SHARE = 0.38
_MOST_LABEL_SHARE = 0.05
_LABELLED = ("found", "false alarm", "unsure", "kept")
_ROOMY_HEIGHT = 330  # pixels. A smaller picture gets thinner lines
_MEANINGS: dict[Kind, str] = {
    "found": "Found",
    "false alarm": "False alarm",
    "true": "True box",
    "missed": "Missed",
    "unsure": "Too unsure to count",
    "ignored": "Not scored",
    "proposal": "Proposal",
    "kept": "Kept",
    "suppressed": "Suppressed",
}


class BoxedPainter(Painter[Boxed]):
    upwards = True

    def find_room(self) -> QRectF:
        """In the picture's proportions, with the key to its right."""
        easel, (height, width) = self.easel, self.picture.frame
        area, words = easel.area, [name for name, _, _ in self._key]
        wanted = max(map(easel.metrics.horizontalAdvance, words), default=0) + easel.line + 12
        key = easel.margin if self.picture.heat else min(wanted, area.width() * _MOST_KEY_SHARE)
        zoom = max(min((area.width() - key) / width, area.height() / height), 1 / min(height, width))
        across, down = width * zoom // 1, height * zoom // 1
        left, top = area.left() + (area.width() - key - across) // 2, area.top() + (area.height() - down) // 2
        return QRectF(left, top, across, down)

    def most_zoom(self) -> float:
        return MOST_ZOOM

    def paint(self, painter: QPainter) -> None:
        picture, placed, to_screen = self.picture, self.placed(), self._to_screen()
        painter.save()
        painter.setClipRect(self.room)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(placed, self._image)
        if picture.original and not picture.heat:
            x1, y1, x2, y2 = picture.original.corners
            painter.drawImage(to_screen.mapRect(QRectF(x1, y1, x2 - x1, y2 - y1)), _sharp(picture.original))
        if heat := picture.heat:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
            painter.setOpacity(_HEAT_OPACITY)
            (rows, columns), (down, across) = heat.values.shape, heat.stride
            cells = to_screen.mapRect(QRectF(0, 0, columns * across, rows * down))
            painter.drawImage(cells, as_image(_OBJECTNESS.paint(heat.values)))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        weight = min(max(placed.height() / _ROOMY_HEIGHT, 0.7), 1.0)
        for mark in self.marks:
            paint_mark(painter, mark.kind, to_screen.mapRect(mark.box), mark.colour, mark.strength, weight)
        self._paint_labels(painter, to_screen)
        painter.restore()
        if heat:
            self.paint_key(painter, _OBJECTNESS)
        else:
            self._paint_legend(painter)

    def point(self, position: QPointF) -> Pointed | None:
        if not self.room.contains(position):
            return None
        to_screen = self._to_screen()
        spot = to_screen.inverted()[0].map(position)
        if self.picture.heat:
            return _cell_at(self.picture.heat, spot, to_screen)
        under = [mark for mark in self.marks if mark.box.contains(spot)]
        if not under:
            return None
        minor = ("true", "unsure", "proposal", "suppressed")
        mark = min(under, key=lambda each: (-each.strength, each.kind in minor, each.box.width() * each.box.height()))
        text = f"{_MEANINGS[mark.kind]}: {mark.label}"
        if mark.kind == "missed" and (guesses := [each.label for each in under if each.kind == "unsure"]):
            text += f". Its best guess here: {guesses[-1]}"
        return Pointed(text, to_screen.mapRect(mark.box) & self.room)

    @cached_property
    def marks(self) -> list[Mark]:
        return marks_of(self.picture)

    @cached_property
    def _image(self) -> QImage:
        image = as_image(self.picture.pixels)
        return image.convertToFormat(QImage.Format.Format_Grayscale8) if self.picture.heat else image

    @cached_property
    def _key(self) -> list[tuple[str, Kind | None, str]]:
        """Words, a kind of box or else None for a class, and a colour. It stays the same from moment to moment."""
        picture, truth = self.picture, self.picture.review.truth
        kinds: list[Kind] = ["proposal"] if picture.proposes else []
        if picture.candidates is not None:
            kinds = ["kept", "suppressed"]
        elif picture.only_mistakes:
            kinds = ["missed"] if picture.proposes else ["missed", "false alarm"]
        elif truth:
            kinds = ["found", "true", "missed"]
            kinds += ["proposal"] if picture.proposes else ["false alarm", "unsure"]
            kinds += ["ignored"] if len(truth.ignored) else []
        key: list[tuple[str, Kind | None, str]] = [
            (kind, kind, own_colour(kind, picture.proposes) or DARK.text) for kind in kinds
        ]
        names = () if picture.proposes else picture.names
        return key + [(name, None, colour) for name, colour in zip(names, box_colours(len(names)), strict=True)]

    def _to_screen(self) -> QTransform:
        placed, (height, width) = self.placed(), self.picture.frame
        return QTransform(placed.width() / width, 0, 0, placed.height() / height, placed.left(), placed.top())

    def _paint_labels(self, painter: QPainter, to_screen: QTransform) -> None:
        """Only where they leave the objects in sight, as they do after zooming in."""
        named = [mark for mark in self.marks if mark.kind in _LABELLED and mark.strength == 1]
        shown = [(mark, box) for mark in named if (box := to_screen.mapRect(mark.box)).intersects(self.room)]
        room = _MOST_LABEL_SHARE * self.room.width() * self.room.height() / self.easel.line
        for words in ([mark.label for mark, _ in shown], [f"{mark.confidence:.0%}" for mark, _ in shown]):
            if sum(map(self.easel.metrics.horizontalAdvance, words)) <= room:
                for (mark, box), each in zip(shown, words, strict=True):
                    paint_label(painter, self.room, box, QColor(mark.colour), each)
                return

    def _paint_legend(self, painter: QPainter) -> None:
        line, area, left = self.easel.line, self.easel.area, self.room.right() + 6
        width, key = int(area.right() - left - line - 3), self._key[: int(area.height() // (line + 1))]
        first = max(area.top(), min(self.room.top(), area.bottom() - len(key) * (line + 1)))
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for number, (name, kind, colour) in enumerate(key):
            swatch = QRectF(left, first + number * (line + 1), line, line)
            if kind:
                painter.fillRect(swatch, QColor(DARK.border))
                paint_mark(painter, kind, swatch.adjusted(2, 2, -2, -2), colour)
            else:
                painter.fillRect(swatch.adjusted(3, 3, -3, -3), QColor(colour))
            painter.setPen(QColor(self.theme.text))
            text = self.easel.metrics.elidedText(name, Qt.TextElideMode.ElideRight, width)
            painter.drawText(QRectF(swatch.right() + 3, swatch.top(), width, line), LEFT | ONE_LINE, text)
        painter.restore()


@lru_cache(maxsize=1)
def _sharp(original: "Original") -> QImage:
    """It stays put while a slider moves."""
    return as_image(original.pixels)


def _cell_at(heat: Heat, spot: QPointF, to_screen: QTransform) -> Pointed | None:
    (down, across), (rows, columns) = heat.stride, heat.values.shape
    row, column = int(spot.y() // down), int(spot.x() // across)
    if not (0 <= row < rows and 0 <= column < columns):
        return None
    cell = to_screen.mapRect(QRectF(column * across, row * down, across, down))
    return Pointed(f"{heat.values[row, column]:.3f} at row {row}, column {column}", cell)
