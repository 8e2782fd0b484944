"""Starting, stopping and resuming the window's one sweep. There are no widgets here."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.app.window.document import Document
from layerloom.app.window.sweeps.job import SweepJob
from layerloom.app.window.training.controls import TrainingControls
from layerloom.core.data.dataset import Dataset
from layerloom.core.sweeps.planning import Wish, plan_sweep
from layerloom.core.sweeps.ranges import Range
from layerloom.core.sweeps.record import SweepRecord
from layerloom.core.sweeps.store import Sweep, SweepEntry
from layerloom.core.sweeps.wording import tally, verdict

TICK_MS = 200
_TICKS_PER_LISTING = 5


class SweepControls(QObject):
    """`changed` says that a sweep began, ended or got on, and `planned` carries its key once it has one."""

    changed = Signal()
    planned = Signal(str)
    message = Signal(str)
    failed = Signal(str, str)

    def __init__(self, document: Document, training: TrainingControls, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._training, self._library = document, training, training.library
        self.job: SweepJob | None = None
        self._moved: SweepJob | None = None
        self._seen: object = None
        self._listed: object = None
        self._ticks = 0
        self._timer = QTimer(self, interval=TICK_MS)
        self._timer.timeout.connect(self._tick)
        self._library.leaving.connect(self._leave)
        self._library.changed.connect(self._go_on_after_move)

    @property
    def record(self) -> SweepRecord | None:
        """Of the sweep under way."""
        return self.job.sweeper.record if self.job and self.job.sweeper else None

    @property
    def is_running(self) -> bool:
        return self.job is not None or self._moved is not None

    def start(self, wish: Wish) -> None:
        if data := self._document.dataset:
            self._training.sync_weights()
            if self._document.path is None:
                self._document.mark_unsaved()  # a sweep changes nothing in the project, but is found only through it
            self._begin(
                partial(plan_sweep, self._document.model(), data, wish, self._library.claim()), data, wish.ranges
            )

    def resume(self, entry: SweepEntry, data: Dataset | None = None) -> None:
        if entry.record and (data := data or self._document.dataset):
            self._begin(lambda: entry.sweep, data, entry.record.ranges)

    def stop(self) -> None:
        self._moved = None
        if self.job:
            self.job.stop.set()
        self.changed.emit()

    def shutdown(self) -> None:
        self._timer.stop()
        if self.job:
            self.job.end()
        self.job = self._moved = None

    def _begin(self, find: Callable[[], Sweep], data: Dataset, ranges: Sequence[Range]) -> None:
        if self.job:
            return
        training, varies = self._training, any(chosen.setting == "precision" for chosen in ranges)
        is_wide = varies or self._document.project.training.precision == "float64"
        engines = [training.engine, *[training.float64_engine] * is_wide] if not training.site.cluster else []
        for engine in engines:
            engine.start()
        self.job, self._seen = SweepJob(find, data, self._library.claim(), training.site, engines), None
        self._timer.start()
        self.changed.emit()

    def _tick(self) -> None:
        if (job := self.job) is None:
            return
        has_ended, sweeper = job.has_ended, job.sweeper
        self._ticks += 1
        if sweeper:
            if self._seen is None:
                self.planned.emit(sweeper.record.id)
            while sweeper.news:
                self.message.emit(sweeper.news.popleft())
            now = sweeper.record, sweeper.under_way, sweeper.is_waiting, job.awaits_engine
            is_new, self._seen = now != self._seen, now
            if now != self._listed and not (self._ticks % _TICKS_PER_LISTING or self._library.errands.is_busy):
                self._listed = now
                self._library.refresh()
            if is_new:
                self.changed.emit()
        if has_ended:
            self._timer.stop()
            self._library.refresh(then=partial(self._ended, job))

    def _ended(self, job: SweepJob) -> None:
        """Only once it is listed, so that the panel never goes back to what was on disk before."""
        if job is not self.job:
            return
        self.job = None
        self.changed.emit()
        if job.failure:
            self.failed.emit("The sweep has stopped." if job.sweeper else "The sweep can't start.", job.failure)
        elif job.sweeper:
            record = job.sweeper.record
            self.message.emit(verdict(record) if record.finished else f"Stopped after {tally(record)}.")

    def _leave(self, is_moving: bool) -> None:
        """The library does its errands in order, so the sweep has come to rest before its folder is touched."""
        job, self.job = self.job, None
        if not is_moving:
            self._moved = None
        if job:
            self._moved = job if is_moving and not job.stop.is_set() else None
            self._timer.stop()
            job.stop.set()
            self._library.errands.run(job.end)
            self.changed.emit()

    def _go_on_after_move(self) -> None:
        if (job := self._moved) and job.has_ended:
            self._moved = None
            key = job.sweeper.record.id if job.sweeper else ""
            for entry in self._library.sweeps:
                if entry.key == key and entry.can_resume:
                    self.resume(entry, job.data)
            self.changed.emit()
