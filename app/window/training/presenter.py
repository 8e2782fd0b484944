"""Shows the run in progress: on the stage, in the curves and in the toolbar, with what there is to say about it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from layerloom.app.window.stage import Stage
from layerloom.app.window.training.document_run import DocumentRun
from layerloom.app.window.training.travel import ShownRun, TimeTravel
from layerloom.app.window.training.wording import rolled_back
from layerloom.core.training.diagnosis import Diagnosis, RolledBackError
from layerloom.core.training.figures import Snapshot
from layerloom.core.training.hints import Hint
from layerloom.widgets.runs.curves_dock import CurvesDock


class Presenter(QObject):
    """It leaves the stage alone while that shows the past."""

    message = Signal(str)

    def __init__(
        self, stage: Stage, curves: CurvesDock, travel: TimeTravel, remedy: Callable[[Diagnosis], None], parent: QObject
    ) -> None:
        super().__init__(parent)
        self._stage, self._curves, self._travel, self._remedy = stage, curves, travel, remedy
        self._run: DocumentRun | None = None
        self._shown: tuple[Snapshot, bool] | None = None
        self._earlier: Snapshot | None = None
        self._offers_remedy = False
        travel.returned.connect(self._show_now)

    def begin(self, run: DocumentRun) -> None:
        self._run, self._shown, self._earlier = run, None, None
        run.worker.wants_snapshot = self._stage.is_watched
        self._curves.notice.clear()
        self._travel.show_run(ShownRun.live(run))

    def keep_up(self, run: DocumentRun) -> RolledBackError | None:
        """Gives the roll-back that has just happened, if one has."""
        worker, roll_back = run.worker, None
        for report in run.collect_reports():
            if isinstance(report, RolledBackError):
                roll_back, remedy = report, partial(self._remedy, report.diagnosis) if report.diagnosis.remedy else None
                self._travel.go_to(None)
                self._curves.notice.say(rolled_back(report), "Lower the rate", remedy)
                self._offers_remedy = True
            else:
                self._tell(report.text if isinstance(report, Hint) else f"The run goes on as it was. {report}")
        while run.recorder.news:
            self._tell(run.recorder.news.popleft())
        if not worker.is_paused:
            self._withdraw_remedy()
        if self._shown != (worker.latest, not worker.is_paused):
            self._show_now()
        worker.wants_snapshot = self._stage.is_watched and self._travel.step is None
        return roll_back

    def show_figures(self, run: DocumentRun) -> None:
        self._curves.show_history(run.history, live=run is self._run and not run.worker.is_paused)
        self._travel.changed.emit()

    def end(self, run: DocumentRun) -> None:
        self._run = self._shown = self._earlier = None
        self._withdraw_remedy()
        self.show_figures(run)
        self._show_now()

    def _withdraw_remedy(self) -> None:
        if self._offers_remedy:
            self._offers_remedy = False
            self._curves.notice.clear()

    def _tell(self, text: str) -> None:
        self._offers_remedy = False
        self._curves.notice.say(text)
        self.message.emit(text)

    def _show_now(self) -> None:
        if self._travel.step is not None:
            return
        if (run := self._run) is None:
            self._stage.show(None)
            return
        latest, live = run.worker.latest, not run.worker.is_paused
        if self._shown and self._shown[0] is not latest:
            self._earlier = self._shown[0]
        self._shown = latest, live
        self._stage.show(run.subject(latest, self._earlier), latest.step, live=live)
