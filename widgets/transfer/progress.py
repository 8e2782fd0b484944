"""How far some work on another thread is."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar

from layerloom.core.data.progress import Watch
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.text import plain_label

_STEPS = 1000


class WatchBar(Column):
    """It shows only while there is work."""

    def __init__(self) -> None:
        super().__init__()
        self._watch: Watch | None = None
        self.label, self.bar = plain_label(role="muted"), QProgressBar()
        self.bar.setAccessibleName("Progress")
        self.bar.setTextVisible(False)
        self.add(self.label, self.bar)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show)
        self.hide()

    @property
    def is_working(self) -> bool:
        return self._watch is not None

    def begin(self, doing: str) -> Watch:
        """Cancels any earlier work."""
        self.end()
        self._watch = watch = Watch(doing)
        self._show()
        self._timer.start()
        self.show()
        return watch

    def end(self) -> None:
        """Work that is not done yet is cancelled."""
        if self._watch:
            self._watch.cancelled = True
        self._watch = None
        self._timer.stop()
        self.hide()

    def _show(self) -> None:
        if watch := self._watch:
            share = min(1, watch.done / watch.total) if watch.total else None
            self.label.setText(f"{watch.doing}…" + ("" if share is None else f" {share:.0%}"))
            self.bar.setRange(0, 0 if share is None else _STEPS)
            self.bar.setValue(round(_STEPS * (share or 0)))
