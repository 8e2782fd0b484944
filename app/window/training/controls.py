"""Training from the window: the one object that the main window embeds."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from layerloom.app.window.document import Document
from layerloom.app.window.stage import Stage
from layerloom.app.window.training.actions import RunActions
from layerloom.app.window.training.document_run import DocumentRun
from layerloom.app.window.training.launcher import Launcher
from layerloom.app.window.training.library import RunLibrary
from layerloom.app.window.training.presenter import Presenter
from layerloom.app.window.training.progress import RunProgress
from layerloom.app.window.training.start import Start, has_trained_weights
from layerloom.app.window.training.travel import TimeTravel
from layerloom.app.window.training.watch import Watch
from layerloom.app.window.training.wording import began, obstacle, outdated
from layerloom.core.cluster.site import HERE, Site
from layerloom.core.errors import LayerloomError
from layerloom.core.training.diagnosis import Diagnosis
from layerloom.widgets.runs.curves_dock import CurvesDock
from layerloom.widgets.runs.history import History

SNAPSHOT_PATIENCE = 2.0  # seconds that saving waits for the step in hand


class TrainingControls(QObject):
    """`message` carries news for the status bar, `refused` why a run couldn't start, `failed` why it ended.

    `blocked` takes the place of `refused` where a layer is at fault, and carries its problem.
    `diverged` carries the `RolledBackError` that paused it, and `changed` says that a run began or ended.
    """

    message = Signal(str)
    refused = Signal(str)
    blocked = Signal(object)
    failed = Signal(str)
    diverged = Signal(object)
    changed = Signal()
    site_changed = Signal()

    def __init__(self, document: Document, stage: Stage, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._document = document
        self.run: DocumentRun | None = None
        self.site = HERE
        self.is_slow = False
        self._closed = self._is_blocked = False
        self.progress, self.curves = RunProgress(), CurvesDock()
        self.library = RunLibrary(document, self)
        self.travel = TimeTravel(document, stage, self.curves, self)
        self._presenter = Presenter(stage, self.curves, self.travel, self.remedy, self)
        self._launcher = launcher = Launcher(self)
        self.engine, self.float64_engine = launcher.engine, launcher.float64_engine
        self.actions = actions = RunActions(self.progress, self)
        self.toolbar_actions = (actions.train, actions.pause, actions.step, actions.stop)
        self._watch = watch = Watch(self._presenter, self.progress, self.engine, self)
        for signal, slot in (
            (actions.train.triggered, self._train_pressed),
            (actions.carry_on.triggered, lambda: self.train(afresh=False)),
            (actions.afresh.triggered, lambda: self.train(afresh=True)),
            (actions.pause.triggered, self._toggle_pause),
            (actions.step.triggered, self._step),
            (actions.stop.triggered, self._stop),
            (watch.ended, self._finish),
            (watch.figures_shown, self.library.notice_new_run),
            (watch.rolled_back, self._show_state),
            (watch.rolled_back, self.diverged),
            (launcher.changed, self._engine_changed),
            (launcher.refused, self.refused),
            (self.library.message, self.message),
            (self.travel.message, self.message),
            (self._presenter.message, self.message),
            (document.project_changed, self._follow_document),
            (document.dataset_changed, self._follow_document),
            (document.analysis_changed, self._unblock),
            (document.weights_changed, self._yield_to_other_weights),
            (document.about_to_be_replaced, self.end_now),
            (document.replaced, self._forget),
        ):
            signal.connect(slot)
        self._show_state()
        launcher.warm_up()

    @property
    def is_running(self) -> bool:
        """Also while the run is paused, or waits for the engine."""
        return self.run is not None or self._launcher.is_waiting

    @property
    def history(self) -> History:
        return self.curves.history

    def choose_site(self, site: Site) -> None:
        """For the next run that starts or is resumed."""
        if site != self.site:
            self.site = site
            self.site_changed.emit()

    def toggle_slow_motion(self) -> None:
        """For the run in progress, and those that follow."""
        self.is_slow = not self.is_slow
        if self.run:
            self.run.worker.is_slow = self.is_slow
        self.message.emit("In slow motion, a quick run takes a minute." if self.is_slow else "Back to full speed.")

    def train(self, *, afresh: bool, single_step: bool = False, origin: str = "") -> None:
        if self.is_running or self._closed:
            return
        again = partial(self.train, afresh=afresh, single_step=single_step, origin=origin)
        if reason := obstacle(self._document):
            self._refuse(reason)
        elif self._launcher.is_ready_for(self._document.project.training.precision, again):
            try:
                start = Start.of(self._document, afresh=afresh, origin=origin)
            except LayerloomError as error:
                self.refused.emit(f"Training can't continue from the trained weights. {error}")
            else:
                self._begin(start, self.history if self.history.may_go_on and not afresh else History(), single_step)
                self.message.emit(began(start.origin))

    def resume(self, start: Start, history: History) -> None:
        again = partial(self.resume, start, history)
        if not (self.is_running or self._closed) and self._launcher.is_ready_for(
            start.project.training.precision, again
        ):
            self._begin(start, history, single_step=False)

    def remedy(self, diagnosis: Diagnosis) -> None:
        """Changes the settings as it advises, and lets the run go on."""
        project = self._document.project
        self._document.edit(replace(project, training=project.training.replace(**diagnosis.remedy)), "the remedy")
        if self.run and self.run.worker.is_paused:
            self._toggle_pause()

    def sync_weights(self) -> None:
        """Puts the run's latest weights in the document, and has it keep a checkpoint that is no older. It goes on."""
        if self.run:
            self.run.store(self.run.worker.fresh_snapshot(SNAPSHOT_PATIENCE))
            self.run.worker.save_soon()

    def end_now(self) -> None:
        """Stops the run, waits for it, and puts its weights in the document."""
        self._stop()
        if self.run:
            self._finish(self.run)

    def shutdown(self) -> None:
        """Ends the run, keeping its weights in the document, and joins every thread."""
        if not self._closed:
            self._closed = True
            self.end_now()
            for part in (self._launcher, self.travel, self.library):
                part.shutdown()
            self.curves.close_plots()

    def _refuse(self, reason: str) -> None:
        analysis = self._document.analysis
        if analysis.errors and (layer := analysis.errors[0].layer):
            self._is_blocked = True
            self.progress.show_refusal(analysis.graph.node(layer).name)
            self.message.emit(reason)
            self.blocked.emit(analysis.errors[0])
        else:
            self.refused.emit(reason)

    def _unblock(self) -> None:
        if self._is_blocked:
            self._is_blocked = False
            self._engine_changed()

    def _train_pressed(self) -> None:
        if obstacle(self._document) is None and has_trained_weights(self._document):
            self.actions.offer_starts()
        else:
            self.train(afresh=True)

    def _step(self) -> None:
        if self.run:
            self.travel.go_to(None)
            self.run.worker.step()
            self._keep_up()
        else:
            self.train(afresh=not has_trained_weights(self._document), single_step=True)

    def _toggle_pause(self) -> None:
        if self.run:
            worker = self.run.worker
            (worker.resume if worker.is_paused else worker.pause)()
            self._keep_up()

    def _stop(self) -> None:
        if self.run:
            self.run.worker.stop()
            self._keep_up()
        else:
            self._launcher.withdraw()

    def _engine_changed(self) -> None:
        if not self.run:
            self._launcher.show_in(self.progress)
            self._show_state()

    def _begin(self, start: Start, history: History, single_step: bool) -> None:
        folders = self.library.claim()
        self.run = run = DocumentRun(self._document, start, history, folders, paused=single_step, site=self.site)
        self.library.recorder, run.worker.is_slow = run.recorder, self.is_slow
        self._presenter.begin(run)
        if single_step:
            run.worker.step()
        run.worker.start()
        self._keep_up()
        self.changed.emit()

    def _keep_up(self) -> None:
        self._show_state()
        if self.run:
            self._watch.follow(self.run)

    def _finish(self, run: DocumentRun) -> None:
        self._watch.stop()
        run.worker.join()
        self._presenter.keep_up(run)
        run.store_last()
        self.run = None
        self._presenter.end(run)
        self._follow_document()
        self._show_state()
        self.library.refresh()
        self.changed.emit()
        outcome = run.outcome()
        self.progress.show_outcome(outcome, run.final_score())
        failure = self.failed if run.worker.total_steps else self.refused
        (failure if run.worker.error and not self._closed else self.message).emit(outcome)

    def _yield_to_other_weights(self) -> None:
        if self.run and self.run.overruled:
            self.end_now()
            self.message.emit("Training stopped, so that it doesn't overwrite the weights that were just loaded.")
        if not self.run:
            self.history.may_go_on = False
            self.travel.go_to(None)

    def _forget(self) -> None:
        self.curves.notice.clear()
        self.travel.show_run(None)
        self._engine_changed()

    def _follow_document(self) -> None:
        if self.run and self.run.follow_document():
            self._keep_up()
        self.curves.set_banner(outdated(self.run.start.changes(self._document)) if self.run else "")

    def _show_state(self) -> None:
        worker = self.run.worker if self.run else None
        self.actions.show_state(
            running=self.is_running,
            paused=worker is not None and worker.is_paused,
            steerable=worker is not None and not worker.is_stopping,
        )
