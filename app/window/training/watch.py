"""Looks in on the run in progress, for as long as it has anything to report."""

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.app.window.training.document_run import DocumentRun
from layerloom.app.window.training.engine_start import EngineStart
from layerloom.app.window.training.presenter import Presenter
from layerloom.app.window.training.progress import RunProgress

TICK_MS = 83
TICKS_PER_TEXT = 3  # figures that change faster can't be read, and cost as much to paint as pictures


class Watch(QObject):
    """`ended` carries a run whose worker has ended, and `rolled_back` the `RolledBackError` that paused one."""

    ended = Signal(object)
    rolled_back = Signal(object)
    figures_shown = Signal()

    def __init__(self, presenter: Presenter, progress: RunProgress, engine: EngineStart, parent: QObject) -> None:
        super().__init__(parent)
        self._presenter, self._progress, self._engine = presenter, progress, engine
        self._run: DocumentRun | None = None
        self._ticks = 0
        self._timer = QTimer(self, interval=TICK_MS)
        self._timer.timeout.connect(self._look_in)

    def follow(self, run: DocumentRun) -> None:
        """Until it comes to rest or ends."""
        self._run, self._ticks = run, 0
        if not self._timer.isActive():
            self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        self._run = None

    def _look_in(self) -> None:
        if (run := self._run) is None:
            return
        worker = run.worker
        # Read first: whatever the worker reported before it came to rest is then sure to be collected below.
        ended, resting = worker.has_ended, worker.is_resting
        if ended:
            self.ended.emit(run)
            return
        roll_back = self._presenter.keep_up(run)
        if resting or roll_back or not run.pace.step or self._ticks % TICKS_PER_TEXT == 0:
            self._show_figures(run)
        self._ticks += 1
        if resting:
            self._timer.stop()
            run.store(worker.latest)
        else:
            run.store_now_and_then()
        if roll_back:  # last, since whoever hears of it may ask a question
            self.rolled_back.emit(roll_back)

    def _show_figures(self, run: DocumentRun) -> None:
        self._presenter.show_figures(run)
        self.figures_shown.emit()
        engine = self._engine
        if engine.is_compiling and not run.pace.step and run.worker.compiled is None:
            self._progress.show_compiling(engine.share_done, engine.precision, run_waits=True)
        else:
            self._progress.show_run(run.worker, run.pace)
