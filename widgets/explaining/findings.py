"""What takes too long to work out at every edit: fixes and receptive fields. It is found when asked for."""

import time
from collections.abc import Iterator, Mapping

from PySide6.QtCore import QObject, QTimer, Signal

from layerloom.core.arrays import Shape
from layerloom.core.graph.fixes import Fix, FixSearch, fixes_for
from layerloom.core.graph.problems import Problem
from layerloom.core.graph.receptive_field import each_receptive_field
from layerloom.core.training.settings import TrainingSettings
from layerloom.widgets.editable import Editable
from layerloom.widgets.explaining.mending import apply_fix
from layerloom.widgets.explaining.while_shown import pause_for
from layerloom.widgets.memory import memory_refusal

_SLICE_SECONDS = 0.008


class Findings(QObject):
    """A question that has no answer yet gets None. The work is done in slices, and then a signal says to ask again.

    It also knows which problem is the current one, that the line under the canvas shows and the keys act on.
    """

    fixes_found = Signal()
    fields_found = Signal()
    current_changed = Signal()
    problem_wanted = Signal(object)
    applied = Signal(object, object)  # the fix, and the ids of the added layers to select

    def __init__(self, document: Editable, parent: QObject) -> None:
        super().__init__(parent)
        self.document = document
        self._visited: tuple[Problem, tuple[str, ...]] | None = None
        self._listed: tuple[TrainingSettings, list[Problem]] | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._work)
        self._start_afresh()

    def problems(self) -> list[Problem]:
        """Errors before advice, and among each those of the whole network first."""
        self._follow_analysis()
        analysis, training = self._analysis, self.document.project.training
        if self._listed is None or self._listed[0] is not training:
            refusal = None if analysis.errors else memory_refusal(self.document)
            problems = [*([Problem(None, refusal)] if refusal else []), *analysis.problems]
            self._listed = training, sorted(problems, key=lambda each: (not each.is_error, each.layer is not None))
        return self._listed[1]

    def current(self) -> Problem | None:
        """The one that was last gone to, or else the selection's, or else the most pressing."""
        if visited := self._last_visited():
            return visited
        selection = set(self.document.selection)
        return min(self.problems(), key=lambda each: (not each.is_error, each.layer not in selection), default=None)

    def go_to(self, problem: Problem) -> None:
        self._follow_analysis()
        self.problem_wanted.emit(problem)
        self._visited = problem, self.document.selection
        self.current_changed.emit()

    def go_to_next(self, step: int = 1) -> None:
        if (current := self.current()) is not None:
            problems = self.problems()
            is_there = self._last_visited() or current.layer in self.document.selection
            self.go_to(problems[(problems.index(current) + step) % len(problems)] if is_there else current)

    def fixes(self, problem: Problem) -> tuple[Fix, ...] | None:
        self._follow_analysis()
        if problem not in self._fixes and problem not in self._jobs:
            self._begin(problem, self._find_fixes(problem))
        return self._fixes.get(problem)

    def fixes_now(self, problem: Problem) -> tuple[Fix, ...]:
        self._follow_analysis()
        if problem not in self._fixes:
            self._fixes[problem] = fixes_for(self._analysis, problem)
        return self._fixes[problem]

    def receptive_fields(self) -> Mapping[str, Shape] | None:
        self._follow_analysis()
        if self._fields is None and None not in self._jobs:
            self._begin(None, self._find_fields())
        return self._fields

    def apply(self, fix: Fix) -> None:
        """A fix that was found for an earlier graph would undo the edits since, so it is ignored."""
        self._follow_analysis()
        if any(fix is each for fixes in self._fixes.values() for each in fixes):
            self.applied.emit(fix, apply_fix(self.document, fix))

    def stop(self) -> None:
        self._timer.stop()

    def _last_visited(self) -> Problem | None:
        self._follow_analysis()
        problem, selection = self._visited or (None, ())
        return problem if selection == self.document.selection and problem in self.problems() else None

    def _follow_analysis(self) -> None:
        if self._analysis is not self.document.analysis:
            self._start_afresh()

    def _start_afresh(self) -> None:
        self._analysis = self.document.analysis
        self._fixes: dict[Problem, tuple[Fix, ...]] = {}
        self._fields: dict[str, Shape] | None = None
        self._jobs: dict[Problem | None, Iterator[None]] = {}
        self._visited = self._listed = None
        self._timer.stop()

    def _begin(self, key: Problem | None, job: Iterator[None]) -> None:
        self._jobs[key] = job
        if not self._timer.isActive():
            self._timer.start(pause_for(self._analysis))

    def _work(self) -> None:
        self._follow_analysis()
        end = time.perf_counter() + _SLICE_SECONDS
        while self._jobs and time.perf_counter() < end:
            key = min(self._jobs, key=lambda each: each is None)
            if next(self._jobs[key], True):
                del self._jobs[key]
                (self.fields_found if key is None else self.fixes_found).emit()
        if self._jobs:
            self._timer.start(0)

    def _find_fixes(self, problem: Problem) -> Iterator[None]:
        search = FixSearch(self._analysis, problem)
        while problem not in self._fixes and search.step():
            yield
        self._fixes.setdefault(problem, search.fixes)

    def _find_fields(self) -> Iterator[None]:
        fields = {}
        for key, field in each_receptive_field(self._analysis):
            if field:
                fields[key] = field
            yield
        self._fields = fields
