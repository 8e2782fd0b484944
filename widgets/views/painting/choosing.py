"""The painter for each kind of picture."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter

from layerloom.widgets.views.painting.bars import BarPainter, NamedBarPainter
from layerloom.widgets.views.painting.boundary import BoundaryPainter
from layerloom.widgets.views.painting.boxes import BoxedPainter
from layerloom.widgets.views.painting.charts import HistogramPainter, LinePainter
from layerloom.widgets.views.painting.easel import Align, Easel, Painter
from layerloom.widgets.views.painting.mosaics import MosaicPainter, RowPainter
from layerloom.widgets.views.pictures.kinds import Bars, Boundary, Boxed, Histogram, Lines, Mosaic, Notice, Picture, Row


class NoticePainter(Painter[Notice]):
    def paint(self, painter: QPainter) -> None:
        painter.setPen(QColor(self.theme.muted))
        painter.drawText(self.room, Align.AlignCenter | Qt.TextFlag.TextWordWrap, self.picture.caption)


_PAINTERS: dict[type, type[Painter[Any]]] = {
    Mosaic: MosaicPainter,
    Row: RowPainter,
    Bars: BarPainter,
    Lines: LinePainter,
    Histogram: HistogramPainter,
    Boundary: BoundaryPainter,
    Boxed: BoxedPainter,
    Notice: NoticePainter,
}


def painter_for(picture: Picture, easel: Easel) -> Painter[Any]:
    if isinstance(picture, Bars) and picture.names:
        return NamedBarPainter(picture, easel)
    return _PAINTERS[type(picture)](picture, easel)
