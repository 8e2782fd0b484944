"""The curves, under a line that says when they no longer describe the drawing."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from layerloom.widgets.text import plain_label
from layerloom.widgets.theme import themes
from layerloom.widgets.views.curves import CurvesPanel
from layerloom.widgets.views.history import History

REST_MS = 130  # plots cost more to paint than pictures do, and change less


class CurvesDock(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.banner = plain_label(role="advice")
        self.panel = CurvesPanel()
        self._waiting: History | None = None
        self._rest = QTimer(self, singleShot=True, interval=REST_MS)
        self._rest.timeout.connect(self._draw)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.banner)
        column.addWidget(self.panel, 1)
        self.banner.hide()
        themes().changed.connect(self.panel.restyle)
        self.panel.restyle()

    def show_history(self, history: History) -> None:
        self._waiting = history
        self._draw()

    def set_banner(self, text: str) -> None:
        self.banner.setText(text)
        self.banner.setVisible(bool(text))

    def close_plots(self) -> None:
        """pyqtgraph can crash at exit unless its plots were closed first. The curves can't be shown afterwards."""
        self._waiting = None
        themes().changed.disconnect(self.panel.restyle)
        for plot in (self.panel.loss, self.panel.accuracy):
            plot.plot.close()

    def showEvent(self, event: QShowEvent) -> None:
        self._draw()

    def _draw(self) -> None:
        if self._waiting and self.isVisible() and not self._rest.isActive():
            history, self._waiting = self._waiting, None
            self._rest.start()
            self.panel.show_history(history)
