"""The curves, under what there is to say about the run."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer
from PySide6.QtGui import QColor, QImage, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from layerloom.widgets.runs.curve_style import Overlay
from layerloom.widgets.runs.curves import CurvesPanel
from layerloom.widgets.runs.history import History
from layerloom.widgets.runs.notice_bar import NoticeBar
from layerloom.widgets.text import plain_label
from layerloom.widgets.theme import current_theme, themes

REST_MS = 600  # between drawings of a live run: plots cost more to paint than pictures do, and change less
_GLANCE_MS = 100
_PICTURE_SCALE = 3


class CurvesDock(QWidget):
    """`banner` says when the curves no longer describe the drawing. Nothing is drawn while it is out of sight."""

    def __init__(self) -> None:
        super().__init__()
        self.banner = plain_label(role="advice")
        self.notice = NoticeBar()
        self.panel = CurvesPanel()
        self.history = History()
        self.overlays: Sequence[Overlay] = ()
        self._place: float | None = None
        self._is_stale = self._is_closed = False
        self._rest = QTimer(self, singleShot=True, interval=REST_MS)
        self._rest.timeout.connect(self._draw)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.banner)
        column.addWidget(self.notice)
        column.addWidget(self.panel, 1)
        self.setMinimumSize(280, 150)
        self.banner.hide()
        self.panel.changed.connect(self._draw_now)
        themes().changed.connect(self.panel.restyle)

    def show_history(self, history: History, *, live: bool = False) -> None:
        self.history, self._is_stale = history, True
        (self._draw if live else self._draw_now)()

    def show_overlays(self, overlays: Sequence[Overlay]) -> None:
        self.overlays = overlays
        self._draw_now()
        self._is_stale = True  # their names are placed once the plots have their size

    def show_place(self, epoch: float | None) -> None:
        if epoch != self._place:
            self._place = epoch
            self._draw_now()

    def set_banner(self, text: str) -> None:
        self.banner.setText(text)
        self.banner.setVisible(bool(text))

    def picture(self) -> QImage:
        self.panel.show_history(self.history, self.overlays, self._place)
        sheet = self.panel.sheet
        image = QImage(sheet.size() * _PICTURE_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_PICTURE_SCALE)
        image.fill(QColor(current_theme().panel))
        sheet.render(image, renderFlags=QWidget.RenderFlag.DrawChildren)
        return image

    def close_plots(self) -> None:
        """pyqtgraph can crash at exit unless its plots were closed first. The curves can't be shown afterwards."""
        self._is_closed = True
        themes().changed.disconnect(self.panel.restyle)
        for plot in self.panel.plots.values():
            plot.plot.close()

    def showEvent(self, event: QShowEvent) -> None:
        self._draw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.overlays:
            self._is_stale = True
            self._rest.start(_GLANCE_MS)

    def _draw_now(self) -> None:
        self._is_stale = True
        self._rest.stop()
        self._draw()

    def _draw(self) -> None:
        if not self._is_stale or self._is_closed or self._rest.isActive() or not self.isVisible():
            return
        self._rest.start(REST_MS if self.panel.sheet.isVisible() else _GLANCE_MS)
        # A dock behind another's tab counts as visible, and no event says when it comes to the front.
        if not self.visibleRegion().isEmpty():
            self._is_stale = False
            self.panel.show_history(self.history, self.overlays, self._place)
        else:
            self._rest.start(2 * _GLANCE_MS)
