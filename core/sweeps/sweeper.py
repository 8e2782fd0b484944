"""Carries a sweep on from wherever it is, until it is done or asked to stop."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event

from layerloom.core.cluster.errors import StoppedError
from layerloom.core.cluster.site import HERE, Site
from layerloom.core.data.dataset import Dataset
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.atomic import writing
from layerloom.core.graph.analysis import Analysis, analyse
from layerloom.core.model import Model, plan_run
from layerloom.core.runs.lock import BusyError, FolderLock
from layerloom.core.runs.reading import Ending, Run, TrialMark
from layerloom.core.sweeps.crews import Crew, hire
from layerloom.core.sweeps.folds import Folds
from layerloom.core.sweeps.ranges import with_values
from layerloom.core.sweeps.record import FoldResult, Trial
from layerloom.core.sweeps.search import Search
from layerloom.core.sweeps.starting import same_samples
from layerloom.core.sweeps.stints import Failed, RunKey, Worked
from layerloom.core.sweeps.store import Sweep, runs_of
from layerloom.core.sweeps.trial_run import TrialRun, weights_for
from layerloom.core.sweeps.wording import run_name
from layerloom.core.training.steering import with_frozen


class Sweeper:
    """Any thread may read `record`, `under_way` and `is_waiting`, and take `news`. The runs go into `folders`.

    `under_way` says, by trial and fold, what share of each run is done. `is_waiting` says that no worker is there.
    """

    def __init__(
        self, sweep: Sweep, data: Dataset, folders: Sequence[Path], site: Site = HERE, stop: Event | None = None
    ) -> None:
        self.sweep, self.record = sweep, sweep.record()
        self.under_way: dict[RunKey, float] = {}
        self.is_waiting = not site.is_local
        self.news: deque[str] = deque(maxlen=8)
        self._folders, self._site, self._stop = folders, site, stop or Event()
        self._project, self._start = sweep.start()
        if data.recipe and self._project.data and not same_samples(data.recipe, self._project.data):
            raise LayerloomError(
                f"{data.recipe.source}: this is not the data that the sweep began with, or it is read or split in "
                "another way, so the sweep can't be resumed."
            )
        self._project, data, _ = plan_run(Model(self._project), data, {}, False)
        self._folds = Folds(self._project, data, self.record.folds)
        self._search = Search(self._project, self.record)
        self._runs: dict[RunKey, TrialRun] = {}
        self._earlier: dict[RunKey, Run] = {}

    @property
    def share_done(self) -> float:
        record = self.record
        partial = sum(len(trial.results) for trial in record.trials if trial.state == "unfinished")
        runs = (partial + sum(self.under_way.values())) / len(record.fold_numbers)
        return min(1.0, (record.done + runs) / max(1, record.planned))

    @property
    def first_pass(self) -> float | None:
        """How far the one epoch is that takes the samples through frozen layers for all the runs, while it lasts."""
        if self._folds.has_cached_prefix and self._site.is_local and not self.record.figure:
            epochs = sum(self.under_way.values()) * self._project.training.epochs
            return epochs if epochs < 1 else None
        return None

    def run(self, watch: Callable[[], object] = bool) -> None:
        """`watch` is called whenever something may have changed. Whatever is raised, the sweep can be resumed."""
        with ExitStack() as stack, suppress(StoppedError):
            try:
                with writing(self.sweep.folder):
                    stack.enter_context(closing(FolderLock(self.sweep.folder)))
            except BusyError:
                raise BusyError(f"{self.sweep.folder}: another window or command is running this sweep.") from None
            self.record = self.sweep.record()
            self._earlier = runs_of(self.record, self._folders)
            stack.callback(self._close_all)
            crew = stack.enter_context(hire(self._site, self._stop, self.news.append))
            while not (self.record.finished or self._stop.is_set()):
                while crew.has_room and not self._stop.is_set() and (work := self._next_work()):
                    self._begin(crew, *work)
                self.is_waiting = not (self._runs or self.record.finished)
                watch()
                for key, outcome in crew.collect():
                    if run := self._runs.get(key):
                        self._take(crew, run, outcome)
            watch()

    def _next_work(self) -> tuple[Trial, int] | None:
        record = self.record
        for trial in (trial for trial in record.trials if trial.state == "unfinished"):
            for fold in record.fold_numbers:
                if (trial.number, fold) not in self._runs and all(each.fold != fold for each in trial.results):
                    return trial, fold
        if len(record.trials) >= record.planned:
            return None
        if (values := self._search.next_values(record)) is None:
            self.record = record.model_copy(update={"planned": len(record.trials)})
            self.sweep.keep(self.record)
            return None
        return Trial(len(record.trials) + 1, values), record.fold_numbers[0]

    def _begin(self, crew: Crew, trial: Trial, fold: int) -> None:
        data, record = self._folds.data(fold), self.record
        try:
            project = replace(with_values(self._project, record.ranges, trial.values), schema=data.schema)
            analysis = analyse(project.graph, data.schema)
            analysis.program()
            trial = replace(trial, parameters=_parameters(analysis), operations=analysis.multiply_adds)
            weights = weights_for(analysis, self._start)
        except LayerloomError as error:
            self._end(replace(trial, state="failed", reason=str(error)), "stopped")
            return
        self._keep(trial)
        key, name = (trial.number, fold), run_name(record, trial.number, fold)
        self._runs[key] = run = TrialRun(TrialMark(record.id, *key), name, project, data, weights, self._folders)
        if key in self._earlier and (setback := run.take_up(self._earlier[key])):
            self.news.append(setback)
        self._go_on(crew, run)

    def _go_on(self, crew: Crew, run: TrialRun) -> None:
        self._show_runs()
        stint = run.next_stint(self._site.device, reports=self.record.method == "adaptive" and not self.record.folds)
        crew.give((run.mark.trial, run.mark.fold), stint, run.data)

    def _take(self, crew: Crew, run: TrialRun, outcome: Worked | Failed) -> None:
        trial, fold = self.record.trials[run.mark.trial - 1], run.mark.fold
        if isinstance(outcome, Failed):
            self._close(run, "diverged" if outcome.diverged else "stopped")
            reason = f"In fold {fold}: {outcome.reason}" if fold else outcome.reason
            self._end(replace(trial, state="failed", reason=reason, results=()), "stopped")
            return
        run.take(outcome)
        if (scores := outcome.scores) is None:
            self._go_on(crew, run)
            return
        assert run.data.validation is not None
        result = FoldResult(fold, len(run.data.validation), outcome.checkpoint.epochs_done, scores)
        if outcome.finished:
            self._close(run)
        if fold:
            trial = replace(trial, results=tuple(sorted((*trial.results, result), key=lambda each: each.fold)))
            trial = replace(trial, reports=_running_means(trial.results))
        else:
            # A run that went back to an earlier checkpoint reports some epochs again.
            reports = (*(each for each in trial.reports if each[0] < result.epochs), (result.epochs, result.score))
            trial = replace(trial, results=(result,), reports=reports)
        if outcome.finished and len(trial.results) == len(self.record.fold_numbers):
            self._keep(replace(trial, state="finished"))
        elif self._search.is_hopeless(self.record, trial):
            when = f"{len(trial.results)} of {self.record.folds} folds" if fold else f"epoch {result.epochs}"
            reason = f"After {when}, its score was worse than most others' at that point."
            self._end(replace(trial, state="pruned", reason=reason), "pruned")
        else:
            self._keep(trial if fold else replace(trial, results=()))
            if not outcome.finished:
                self._go_on(crew, run)

    def _end(self, trial: Trial, ending: Ending) -> None:
        """What its other folds still send is dropped."""
        for run in [run for run in self._runs.values() if run.mark.trial == trial.number]:
            self._close(run, ending)
        self._keep(trial)

    def _keep(self, trial: Trial) -> None:
        if (record := self.record.with_trial(trial)) != self.record:
            self.sweep.keep(record)
            self.record = record

    def _close(self, run: TrialRun, ending: Ending = "") -> None:
        del self._runs[run.mark.trial, run.mark.fold]
        run.close(ending)
        self.news.extend(run.recorder.news)
        self._show_runs()

    def _close_all(self) -> None:
        for run in list(self._runs.values()):
            self._close(run, "stopped")

    def _show_runs(self) -> None:
        self.under_way = {key: run.share_done for key, run in self._runs.items()}


def _parameters(analysis: Analysis) -> int:
    """Frozen ones take room too."""
    return analyse(with_frozen(analysis.graph, ()), analysis.schema, analysis).parameters


def _running_means(results: Sequence[FoldResult]) -> tuple[tuple[int, float], ...]:
    """Folds may finish in any order, but only means over the same ones can be compared."""
    scores = [each.score for number, each in enumerate(results, 1) if each.fold == number]
    return tuple((count, sum(scores[:count]) / count) for count in range(1, len(scores) + 1))
