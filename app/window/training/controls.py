"""Training from the window: the one object that the main window embeds."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.app.window.document import Document
from layerloom.app.window.stage import Stage
from layerloom.app.window.training.actions import RunActions
from layerloom.app.window.training.document_run import DocumentRun
from layerloom.app.window.training.engine_start import EngineStart
from layerloom.app.window.training.progress import RunProgress
from layerloom.app.window.training.start import Start, has_trained_weights
from layerloom.app.window.training.wording import obstacle, outdated
from layerloom.core.errors import LayerloomError
from layerloom.core.training.figures import Snapshot
from layerloom.widgets.views.curves_dock import CurvesDock
from layerloom.widgets.views.history import History

TICK_MS = 66
SNAPSHOT_PATIENCE = 2.0  # seconds that saving waits for the step in hand


@dataclass(frozen=True)
class _Request:
    afresh: bool
    single_step: bool


class TrainingControls(QObject):
    """`message` carries news for the status bar, `refused` why a run couldn't start, `failed` why it ended."""

    message = Signal(str)
    refused = Signal(str)
    failed = Signal(str)

    def __init__(self, document: Document, stage: Stage, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._document, self._stage = document, stage
        self._run: DocumentRun | None = None
        self._waiting: _Request | None = None
        self._shown: Snapshot | None = None
        self._closed = False
        self.history = History()
        self.progress = RunProgress()
        self.curves = CurvesDock()
        self.engine = EngineStart(self, early=True)
        self.float64_engine = EngineStart(self, "float64")
        self._awaited = self.engine
        self.actions = actions = RunActions(self.progress, self)
        self.toolbar_actions = (actions.train, actions.pause, actions.step, actions.stop)
        self._timer = QTimer(self, interval=TICK_MS)
        for signal, slot in (
            (actions.train.triggered, self._train_pressed),
            (actions.carry_on.triggered, self._carry_on),
            (actions.afresh.triggered, self._start_afresh),
            (actions.pause.triggered, self._toggle_pause),
            (actions.step.triggered, self._step),
            (actions.stop.triggered, self._stop),
            (self._timer.timeout, self._tick),
            (self.engine.changed, self._engine_changed),
            (self.float64_engine.changed, self._float64_changed),
            (document.project_changed, self._show_changes),
            (document.dataset_changed, self._show_changes),
            (document.weights_changed, self._yield_to_other_weights),
            (document.about_to_be_replaced, self.end_now),
            (document.replaced, self._forget),
        ):
            signal.connect(slot)
        self.engine.start()

    @property
    def is_running(self) -> bool:
        """Also while the run is paused, or waits for the engine."""
        return self._run is not None or self._waiting is not None

    def sync_weights(self) -> None:
        """Puts the run's latest weights in the document. The run goes on."""
        if self._run:
            self._run.store(self._run.worker.fresh_snapshot(SNAPSHOT_PATIENCE))

    def shutdown(self) -> None:
        """Ends the run, keeping its weights in the document, and joins every thread."""
        if not self._closed:
            self._closed = True
            self.end_now()
            self.engine.shutdown()
            self.float64_engine.shutdown()
            self.curves.close_plots()

    def _train_pressed(self) -> None:
        if obstacle(self._document) is None and has_trained_weights(self._document):
            self.actions.offer_starts()
        else:
            self._start_afresh()

    def _carry_on(self) -> None:
        self._request(_Request(afresh=False, single_step=False))

    def _start_afresh(self) -> None:
        self._request(_Request(afresh=True, single_step=False))

    def _step(self) -> None:
        if self._run:
            self._run.worker.step()
            self._keep_up()
        else:
            self._request(_Request(afresh=not has_trained_weights(self._document), single_step=True))

    def _toggle_pause(self) -> None:
        if self._run:
            worker = self._run.worker
            (worker.resume if worker.is_paused else worker.pause)()
            self._keep_up()

    def _stop(self) -> None:
        if self._run:
            self._run.worker.stop()
            self._keep_up()
        else:
            waited, self._waiting = self._waiting, None
            if waited and self._awaited is self.float64_engine:
                self.float64_engine.release()
            self._engine_changed()

    def _request(self, request: _Request) -> None:
        if self.is_running or self._closed:
            return
        if reason := obstacle(self._document):
            self._show_state()
            self.refused.emit(reason)
        elif (engine := self._missing_engine()) is None:
            self._begin(request)
        else:
            self._waiting, self._awaited = request, engine
            engine.start()
            self._engine_changed()

    def _missing_engine(self) -> EngineStart | None:
        # The views run in float32 whatever the training does.
        precise = self._document.project.training.precision == "float64"
        needed = (self.engine, self.float64_engine) if precise else (self.engine,)
        return next((engine for engine in needed if not engine.is_ready), None)

    def _float64_changed(self) -> None:
        if self._waiting:  # otherwise it works for a gradient check, which shows its own progress
            self._engine_changed()

    def _engine_changed(self) -> None:
        if self._run:
            return
        request = self._waiting
        engine = self._awaited if request else self.engine
        if engine.is_compiling:
            self.progress.show_compiling(engine.share_done, engine.precision, run_waits=request is not None)
        elif engine.failure:
            self._waiting = None
            self.progress.show_text(engine.failure)
        else:
            self.progress.show_text("Starting the engine…" if request else "")
        self._show_state()
        if request and engine.failure:
            self.refused.emit(engine.failure)
        elif request and engine.is_ready:
            self._waiting = None
            self.progress.show_text("")
            self._request(request)

    def _begin(self, request: _Request) -> None:
        try:
            start = Start.of(self._document, afresh=request.afresh)
        except LayerloomError as error:
            self.refused.emit(f"Training can't continue from the trained weights. {error}")
            return
        history = History() if request.afresh or self.history.was_taken_back else self.history
        self._run = run = DocumentRun(self._document, start, history, paused=request.single_step)
        self.history, self._shown = history, run.worker.latest
        run.worker.is_watched = self._stage.is_watched
        if request.single_step:
            run.worker.step()
        self._stage.show(run.subject(run.worker.latest, None), 0, live=True)
        run.worker.start()
        self.curves.show_history(history)
        self._keep_up()

    def _keep_up(self) -> None:
        self._show_state()
        if not self._timer.isActive():
            self._timer.start()

    def _tick(self) -> None:
        if (run := self._run) is None:
            return
        worker = run.worker
        # Read first: whatever the worker reported before it came to rest is then sure to be collected below.
        ended, resting = worker.has_ended, worker.is_resting
        if ended:
            self._finish(run)
            return
        worker.is_watched = self._stage.is_watched
        if run.collect_figures():
            self.curves.show_history(self.history)
        if (latest := worker.latest) is not self._shown:
            self._stage.show(run.subject(latest, self._shown), latest.step, live=True)
            self._shown = latest
        if self.engine.is_compiling and not run.pace.step:
            self.progress.show_compiling(self.engine.share_done, self.engine.precision, run_waits=True)
        else:
            self.progress.show_run(worker, run.pace)
        if resting:
            self._timer.stop()
            run.store(worker.latest)
        else:
            run.store_now_and_then()

    def _finish(self, run: DocumentRun) -> None:
        self._run = self._shown = None
        self._timer.stop()
        run.worker.join()
        run.collect_figures()
        run.store_last()
        self.curves.show_history(self.history)
        self._stage.show(None)
        self._show_changes()
        self._show_state()
        outcome = run.outcome()
        self.progress.show_text(outcome)
        (self.failed if run.worker.error and not self._closed else self.message).emit(outcome)

    def end_now(self) -> None:
        """Stops the run, waits for it, and puts its weights in the document."""
        self._stop()
        if self._run:
            self._finish(self._run)

    def _yield_to_other_weights(self) -> None:
        if self._run and self._run.overruled:
            self.end_now()
            self.message.emit("Training stopped, so that it doesn't overwrite the weights that were just loaded.")

    def _forget(self) -> None:
        self.history = History()
        self.curves.show_history(self.history)
        self._engine_changed()

    def _show_changes(self) -> None:
        self.curves.set_banner(outdated(self._run.start.changes(self._document)) if self._run else "")

    def _show_state(self) -> None:
        worker = self._run.worker if self._run else None
        self.actions.show_state(
            running=self.is_running,
            paused=worker is not None and worker.is_paused,
            steerable=worker is not None and not worker.is_stopping,
        )
