"""Views as an image for a file, with their titles and captions. Any thread may paint one."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QPainter

from layerloom.widgets.theme import Theme
from layerloom.widgets.views.labels import small_font
from layerloom.widgets.views.painting.choosing import painter_for
from layerloom.widgets.views.painting.easel import LEFT, ONE_LINE, Easel
from layerloom.widgets.views.pictures.kinds import Notice
from layerloom.widgets.views.pictures.paper import Viewport
from layerloom.widgets.views.scene import Sheet

MARGIN = 8


@dataclass(frozen=True)
class Press:
    """How sheets are printed. `ratio` is the image's pixels to one of the layout's."""

    font: QFont
    theme: Theme
    ratio: float = 1.0

    @property
    def line(self) -> int:
        """The height of a title or a caption."""
        return QFontMetrics(self.font).height() + MARGIN

    def easel(self, area: QRectF, viewport: Viewport) -> Easel:
        """For the picture of a sheet that takes up `area`."""
        inner = area.adjusted(MARGIN, self.line, -MARGIN, -self.line)
        return Easel(inner, QFontMetrics(small_font(self.font)), self.theme, viewport, self.ratio)

    def image(self, width: int, height: int, sheets: Sequence[tuple[Sheet, Easel]], footer: str = "") -> QImage:
        image = QImage(round(width * self.ratio), round(height * self.ratio), QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(self.ratio)
        image.fill(QColor(self.theme.panel))
        bold, small = QFont(self.font), small_font(self.font)
        bold.setBold(True)
        with QPainter(image) as painter:
            for sheet, easel in sheets:
                area = easel.area
                painter.setFont(small)
                painter_for(sheet.picture, easel).paint(painter)
                caption = "" if isinstance(sheet.picture, Notice) else sheet.picture.caption
                self._write(painter, area, area.top() - self.line, sheet.title, bold, self.theme.text)
                self._write(painter, area, area.bottom(), caption, small, self.theme.muted)
            across = QRectF(MARGIN, 0, width - 2 * MARGIN, 0)
            self._write(painter, across, height - self.line, footer, bold, self.theme.text)
        return image

    def _write(self, painter: QPainter, across: QRectF, top: float, text: str, font: QFont, colour: str) -> None:
        painter.setFont(font)
        painter.setPen(QColor(colour))
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(across.width()))
        painter.drawText(QRectF(across.left(), top, across.width(), self.line), LEFT | ONE_LINE, text)
