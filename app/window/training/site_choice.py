"""Where the next run happens. That is kept with this computer's preferences, and not in the project."""

from concurrent.futures import Future
from functools import partial
from threading import Event
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.shell.preferences import store_site, stored_site
from layerloom.app.window.training.controls import TrainingControls
from layerloom.app.window.training.wording import explain
from layerloom.core.cluster.opening import survey
from layerloom.core.cluster.site import HERE, Site
from layerloom.core.cluster.status import WorkerStatus
from layerloom.core.engine.devices import DeviceOffer, devices
from layerloom.core.wording import counted

if TYPE_CHECKING:
    from layerloom.widgets.cluster.dialog import WorkersDialog

_WATCH_MS = 500
_CHOSEN, _LAST_WORKERS, _LAST_CLUSTER = "site/chosen", "site/workers", "site/cluster"


class SiteChoice(QObject):
    message = Signal(str)

    def __init__(self, controls: TrainingControls, window: QWidget) -> None:
        super().__init__(window)
        self._controls, self._window = controls, window
        self.button = button = controls.progress.site_button
        self.dialog: WorkersDialog | None = None
        self._looking, self._testing = BackgroundJob(self), BackgroundJob(self)
        self._has_looked = self._is_tested = False
        self._stop = Event()
        self._timer = QTimer(self, interval=_WATCH_MS)
        for signal, slot in (
            (button.choices.aboutToShow, self._look_for_card),
            (button.processor.triggered, lambda: self.choose(HERE)),
            (button.card.triggered, lambda: self.choose(Site("cuda"))),
            (button.workers.triggered, lambda: self.open_dialog(cluster=False)),
            (button.cluster.triggered, lambda: self.open_dialog(cluster=True)),
            (controls.site_changed, self._show_site),
            (controls.changed, self._run_changed),
            (self._timer.timeout, self._show_run),
        ):
            signal.connect(slot)
        controls.choose_site(stored_site(_CHOSEN) or HERE)

    def offer(self) -> None:
        button = self.button
        button.choices.popup(button.mapToGlobal(button.rect().bottomLeft()))

    def choose(self, site: Site) -> None:
        self._controls.choose_site(site)
        self._show_site()
        store_site(_CHOSEN, site)
        if not site.is_local:
            store_site(_LAST_CLUSTER if site.cluster else _LAST_WORKERS, site)
        if (run := self._controls.run) and run.worker.site != site:
            self.message.emit("This run stays where it is. To move it, press Stop, then Train ▸ Resume the last run.")
        else:
            self.message.emit(f"Train will use {site.title}.")

    def open_dialog(self, *, cluster: bool) -> None:
        from layerloom.widgets.cluster.dialog import WorkersDialog

        self._show_site()  # nothing is chosen yet
        if self.dialog is None:
            self.dialog = WorkersDialog(self._window)
            self.dialog.chosen.connect(self.choose)
            self.dialog.test_wanted.connect(self._test)
            self.dialog.edited.connect(self._end_test)
            self.dialog.finished.connect(self._dialog_closed)
        for key in (_LAST_WORKERS, _LAST_CLUSTER) if cluster else (_LAST_CLUSTER, _LAST_WORKERS):
            if site := stored_site(key):
                self.dialog.fill(site)
        self.dialog.offer(cluster=cluster)
        self._timer.start()
        self._show_run()

    def shutdown(self) -> None:
        self._looking.abandon()
        if self.dialog:
            self.dialog.reject()

    def _show_site(self) -> None:
        self.button.show_site(self._controls.site)

    def _look_for_card(self) -> None:
        if not self._has_looked:
            self._has_looked = True
            self._looking.start(devices, self._show_card)

    def _show_card(self, found: Future[tuple[DeviceOffer, ...]]) -> None:
        try:
            self.button.show_card(next(offer for offer in found.result() if offer.name == "cuda"))
        except Exception as error:  # a driver may fail in any way
            self.button.show_card(DeviceOffer("cuda", "", reason=explain(error)))

    def _test(self, site: Site) -> None:
        assert self.dialog
        self._end_test()
        self._is_tested = True
        self.dialog.report(f"Trying {site.title}…", role="muted")
        self._testing.start(partial(survey, site, self._stop), self._show_test)

    def _show_test(self, found: Future[list[WorkerStatus]]) -> None:
        assert self.dialog
        try:
            workers = found.result()
        except Exception as error:
            self.dialog.report(explain(error), role="error")
            return
        if ready := sum(worker.state == "ready" for worker in workers):
            self.dialog.report(f"The connection works: {counted(ready, 'worker')} can train.", workers)
        else:
            self.dialog.report("The scheduler answers, but no worker is ready. A run would wait for one.", workers)

    def _end_test(self) -> None:
        self._testing.abandon()
        self._stop.set()
        self._stop, self._is_tested = Event(), False

    def _dialog_closed(self) -> None:
        self._end_test()
        self._timer.stop()

    def _run_changed(self) -> None:
        if self.dialog and self.dialog.isVisible():
            if self._controls.run:
                self._end_test()
            elif not self._is_tested:
                self.dialog.report("The run has ended.", role="muted")

    def _show_run(self) -> None:
        run = self._controls.run
        if self.dialog and run and not (run.worker.site.is_local or self._is_tested):
            self.dialog.report(f"The run is on {run.worker.site.title}.", run.worker.statuses())
