"""Looking for the fixes of the selected layer's problems, a little at a time, so that the window never waits."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.fixes import Fix, FixSearch
from layerloom.core.graph.problems import Problem

_MOST = 3
_PAUSE_MS = 150  # a run of quick edits starts no search


class FixFinder(QObject):
    """`fixes` is empty until `found`."""

    found = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.fixes: tuple[Fix, ...] = ()
        self._asked: tuple[Analysis | None, Sequence[Problem]] = (None, ())
        self._searches: list[FixSearch] = []
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._step)

    def look_for(self, analysis: Analysis, problems: Sequence[Problem]) -> None:
        if (analysis, problems) != self._asked:
            self._asked, self.fixes = (analysis, problems), ()
            self._searches = [FixSearch(analysis, problem) for problem in problems[:_MOST]]
            self._timer.stop()
            if problems:
                self._timer.start(_PAUSE_MS)

    def finish(self) -> tuple[Fix, ...]:
        while self._timer.isActive():
            self._step()
        return self.fixes

    def _step(self) -> None:
        if any(search.step() for search in self._searches):
            self._timer.start(0)
        else:
            self._timer.stop()
            self.fixes = tuple({fix.title: fix for search in self._searches for fix in search.fixes}.values())[:_MOST]
            self.found.emit()
