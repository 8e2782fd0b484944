"""Keeps a run on disk from a thread of its own. Training neither waits for the disk nor stops for its faults."""

import logging
import secrets
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from layerloom.core.errors import LayerloomError
from layerloom.core.formats.errors import FileError
from layerloom.core.project import Project
from layerloom.core.runs.folders import copy_run, next_number
from layerloom.core.runs.reading import Ending, Run, RunRecord, TrialMark
from layerloom.core.runs.timeline import Timeline
from layerloom.core.runs.writer import RunWriter, start_run
from layerloom.core.training.figures import Checkpoint, Progress, Snapshot


class Recorder:
    """The run goes into the first of `folders` that can take it, and moves on if that fails later.

    `news` queues what the user should hear of that, and `is_behind` says that the latest save failed.
    """

    def __init__(
        self, project: Project, folders: Sequence[Path], origin: str = "", trial: TrialMark | None = None
    ) -> None:
        self._project, self._folders = project, tuple(folders)
        started = datetime.now(UTC).isoformat(timespec="seconds")
        self.record = RunRecord(started=started, id=secrets.token_hex(8), origin=origin, trial=trial)
        self.timeline = Timeline()
        self.news: deque[str] = deque(maxlen=8)
        self.is_behind = False
        self.run: Run | None = None
        self._writer: RunWriter | None = None
        self._figures: list[Progress] = []
        self._next: tuple[Checkpoint, Snapshot | None] | None = None
        self._must_cut_back: Checkpoint | None = None
        self._protected = {0}
        self._written_step: int | None = None
        self._desk, self._disk = threading.Lock(), threading.RLock()  # for what waits, and for the files
        self._thread = ThreadPoolExecutor(1, "Run recorder")

    def open(self, checkpoint: Checkpoint, steps_per_epoch: int, samples: int, run: Run | None = None) -> None:
        """Starts a run, or takes up `run` again. Raises `BusyError` if another process has that."""
        with self._disk:
            if run:
                self.record, self.run, self._must_cut_back = run.record(), run, checkpoint
                self.timeline.settle_in(run.folder)
                with suppress(FileError):  # the first save finds another place
                    self._writer = RunWriter(run)
                    self.timeline.drop_after(checkpoint.step)
            self._note(steps_per_epoch=steps_per_epoch, samples_per_epoch=samples, epochs=checkpoint.epochs)
            self._note(ending="", finished=False)
            self._protected = {0, self.record.best_step or 0}
            self._next = checkpoint, None
            self._write()

    def add(self, progress: Progress) -> None:
        if len(progress.losses) or progress.epoch:
            with self._desk:
                self._figures.append(progress)

    def add_moment(self, moment: Snapshot) -> None:
        self.timeline.add(moment)
        self._later(self._write_moments)

    def save(self, checkpoint: Checkpoint) -> None:
        """If the disk is slow, a newer checkpoint takes the place of one that still waits."""
        with self._desk:
            self._next = checkpoint, self.timeline.best
        self._later(self._write)

    def cut_back(self, checkpoint: Checkpoint) -> None:
        """The run has gone back to this checkpoint, and all that came after it is void."""
        self.wait()
        with self._disk:
            self.timeline.drop_after(checkpoint.step)
            self._must_cut_back, self._next = checkpoint, (checkpoint, self.timeline.best)
            self._figures = [_until(each, checkpoint) for each in self._figures if each.first_step <= checkpoint.step]
            self._write()

    def wait(self) -> None:
        """Until all that was handed over is written, or has failed."""
        with suppress(RuntimeError):  # it is closed
            self._thread.submit(bool).result()

    def aim_at(self, folders: Sequence[Path]) -> Run | None:
        """Gives it other folders, from any thread, and says where the run is until `move` is called."""
        with self._disk:
            self._folders = tuple(folders)
            return self.run

    def move(self) -> None:
        """Goes on in a copy, and leaves the original. If it raises `FileError`, the run stays where it is."""
        with self._disk:
            if self.run:
                self._adopt(copy_run(self.run, *self._folders), writable=self._writer is not None)

    def close(self, ending: Ending = "", *, finished: bool = False) -> None:
        self._thread.shutdown()
        with self._disk:
            self._note(ending=ending, finished=finished)
            if self._next:
                self._write()
            elif self._writer:
                try:
                    self._writer.keep_record(self.record)
                except FileError as error:
                    self._fall_behind(error)
            if self._writer:
                if finished and self.record.trial:  # nothing goes on from a sweep's finished run
                    self._writer.drop_checkpoint_before()
                self._writer.close()
            self._writer = None

    def _later(self, job: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                with self._disk:
                    job()
            except Exception as error:  # nobody waits for this thread, so it must speak for itself
                logging.getLogger(__name__).error("Unexpected error", exc_info=error)
                self._fall_behind(error)

        self._thread.submit(guarded)

    def _write_moments(self) -> None:
        best = self.timeline.best
        protected = {*self._protected, best.step if best else 0}
        if self._writer is None or self.is_behind:
            self.timeline.forget_waiting(protected)
        else:
            with suppress(FileError):  # the next save says so
                self.timeline.write_waiting(protected)

    def _write(self) -> None:
        with self._desk:
            wanted, self._next = self._next, None
        if wanted is None:
            return
        checkpoint, best = wanted
        self._note(step=checkpoint.step, epochs=checkpoint.epochs, steering=checkpoint.steering)
        failure: LayerloomError | None = None
        here = self.run.folder.parent if self.run and self.run.folder.is_dir() else None
        # A run never goes back to a place that it has left, or it would be copied to and fro.
        others = self._folders[self._folders.index(here) + 1 :] if here in self._folders else self._folders
        for folder in (None, *others) if self._writer else others:
            try:
                if folder and self.run and here:
                    self._adopt(copy_run(self.run, folder))
                elif folder:
                    self._adopt(start_run(folder, self._project, self.record, checkpoint, next_number(self._folders)))
                    self._written_step = checkpoint.step
                self._write_here(None if folder and not here else checkpoint, best)
            except LayerloomError as error:
                failure = failure or error
                continue
            if folder and (failure or here) and self.run:
                self.news.append(f"The run is now kept in {self.run.folder}. {failure or ''}".strip())
            elif self.is_behind:
                self.news.append("The run's record is up to date again.")
            self.is_behind = False
            return
        with self._desk:
            self._next = self._next or wanted
        self._fall_behind(failure or FileError("Its folder can't be written."))

    def _write_here(self, checkpoint: Checkpoint | None, best: Snapshot | None) -> None:
        assert self._writer is not None
        if self._must_cut_back:
            self._writer.cut_back(self._must_cut_back, self._figures[:])
            self._must_cut_back = None
        with self._desk:
            figures = self._figures[:]
        self._writer.add_figures(figures)
        with self._desk:
            del self._figures[: len(figures)]
        if best:
            self.timeline.add(best)
        protected = {0, self.record.best_step or 0}
        with suppress(FileError):  # the checkpoint matters more
            self.timeline.write_waiting(self._protected | protected)
        if checkpoint:
            self._writer.keep_checkpoint(checkpoint, self.timeline.frozen, self._written_step)
            self._written_step = checkpoint.step
            self._writer.keep_record(self.record)
        self._protected = protected

    def _adopt(self, run: Run, *, writable: bool = True) -> None:
        old, self._writer = self._writer, RunWriter(run) if writable else None
        if old:
            old.close()
        self.run = run
        self.timeline.settle_in(run.folder)

    def _note(self, **changes: object) -> None:
        self.record = self.record.model_copy(update=changes)

    def _fall_behind(self, error: Exception) -> None:
        if not self.is_behind:
            self.news.append(f"The run's record is not up to date, but training goes on. {error}")
        self.is_behind = True


def _until(progress: Progress, checkpoint: Checkpoint) -> Progress:
    kept = slice(checkpoint.step - progress.first_step)
    accuracies, rates = (None if each is None else each[kept] for each in (progress.accuracies, progress.rates))
    epoch = progress.epoch if progress.epoch and progress.epoch.epoch <= checkpoint.epochs_done else None
    return replace(progress, losses=progress.losses[kept], accuracies=accuracies, rates=rates, epoch=epoch)
