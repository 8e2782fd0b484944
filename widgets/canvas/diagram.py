"""A project's drawing, for a file or for the pointer. It needs a QApplication, but no window and no document."""

from PySide6.QtCore import QSizeF, Qt
from PySide6.QtGui import QPainter, QPixmap

from layerloom.core.drawing.placement import placed
from layerloom.core.graph.analysis import analyse
from layerloom.core.project import Project
from layerloom.widgets.canvas.marks import Marks
from layerloom.widgets.canvas.painting import paint_sheet
from layerloom.widgets.canvas.sheet import Sheet
from layerloom.widgets.theme import Theme, current_theme


class Diagram:
    """Layers, wires, shapes, blocks and notes, with text as text. It has no selection, grid, problems or pictures."""

    def __init__(self, project: Project) -> None:
        self._sheet = Sheet(placed(project))
        self._analysis = analyse(project.graph)
        self._area = self._sheet.area.grown(4, 8)
        self.size = QSizeF(self._area.width, self._area.height)

    def paint(self, painter: QPainter, theme: Theme | None = None) -> None:
        """From (0, 0) to `size`. It paints no ground, but suits the theme's `canvas` colour."""
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        painter.translate(-self._area.left, -self._area.top)
        paint_sheet(painter, self._sheet, self._analysis, Marks(), theme or current_theme(), self._area)
        painter.restore()

    def pixmap(self, pixel_ratio: float) -> QPixmap:
        picture = QPixmap((self.size * pixel_ratio).toSize())
        picture.setDevicePixelRatio(pixel_ratio)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            self.paint(painter)
        return picture
