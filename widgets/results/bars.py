"""Named bars."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from layerloom.widgets.results.marks import RIGHT
from layerloom.widgets.theme import current_theme


@dataclass(frozen=True)
class Bar:
    """`colour` names one of the theme's."""

    name: str
    value: float
    figure: str
    colour: str


def bars_that_fit(painter: QPainter, area: QRectF) -> int:
    return max(1, int(area.height() // painter.fontMetrics().height()))


def paint_named_bars(painter: QPainter, area: QRectF, bars: Sequence[Bar], low: float, high: float) -> None:
    """Each runs from zero, on a track from `low` to `high`."""
    theme, metrics = current_theme(), painter.fontMetrics()
    names = min(max(metrics.horizontalAdvance(bar.name) for bar in bars) + 2, int(area.width() * 0.5))
    figures = max(metrics.horizontalAdvance(each) for each in ("−0.000", *(bar.figure for bar in bars))) + 8
    left, length = area.left() + names + 6, area.width() - names - 6 - figures
    pitch, zoom = min(area.height() / len(bars), 1.8 * metrics.height()), length / (high - low or 1)
    for number, bar in enumerate(bars):
        row = QRectF(area.left(), area.top() + number * pitch, area.width(), pitch)
        track = QRectF(left, row.top() + pitch * 0.15, length, pitch * 0.7)
        painter.fillRect(track, QColor(theme.window))
        filled = QRectF(left - low * zoom, track.top(), bar.value * zoom, track.height())
        painter.fillRect(filled.normalized(), QColor(getattr(theme, bar.colour)))
        painter.setPen(QColor(theme.text))
        name = metrics.elidedText(" ".join(bar.name.split()), Qt.TextElideMode.ElideMiddle, names)
        painter.drawText(QRectF(row.left(), row.top(), names, pitch), RIGHT, name)
        painter.drawText(row, RIGHT, bar.figure)
