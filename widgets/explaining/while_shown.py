"""Refreshing a panel only while someone can see it."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QTimer, SignalInstance
from PySide6.QtWidgets import QWidget

from layerloom.core.graph.analysis import Analysis

_MANY_LAYERS = 100
_PAUSE_MILLISECONDS = 150


def pause_for(analysis: Analysis) -> int:
    """How long work that can wait does so after an edit. On a large network, it lets a burst of edits pass."""
    return _PAUSE_MILLISECONDS if len(analysis.order) > _MANY_LAYERS else 0


class WhileShown(QObject):
    """Calls `refresh` after any of the signals, or, if the widget is out of sight, when it next comes into it.

    With `pause`, it waits that many milliseconds, so that several signals make one call.
    """

    def __init__(
        self,
        widget: QWidget,
        refresh: Callable[[], None],
        *signals: SignalInstance,
        pause: Callable[[], int] | None = None,
    ) -> None:
        super().__init__(widget)
        self._widget, self._refresh, self._pause = widget, refresh, pause
        self._is_stale = True
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._catch_up_if_seen)
        widget.installEventFilter(self)
        for signal in signals:
            signal.connect(self._changed)

    def catch_up(self) -> None:
        if self._is_stale:
            self._is_stale = False
            self._refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show and self._pause is None:
            self.catch_up()
        elif event.type() == QEvent.Type.Paint and self._is_stale and not self._timer.isActive():
            self._timer.start(0)
        return False

    def _changed(self) -> None:
        self._is_stale = True
        if self._pause is None:
            self._catch_up_if_seen()
        elif self._is_seen():
            self._timer.start(self._pause())

    def _catch_up_if_seen(self) -> None:
        if self._is_seen():
            self.catch_up()

    def _is_seen(self) -> bool:
        # A dock behind another's tab counts as visible, but is moved off the window.
        widget, window = self._widget, self._widget.window()
        return widget.isVisible() and window.rect().intersects(QRect(widget.mapTo(window, QPoint()), widget.size()))
