"""Who takes a run's steps: this process, or a cluster's workers."""

from collections.abc import Iterator
from threading import Event
from typing import TYPE_CHECKING

from layerloom.core.arrays import Array
from layerloom.core.cluster.opening import open_crew
from layerloom.core.cluster.site import Site
from layerloom.core.data.dataset import Dataset
from layerloom.core.engine.verdicts import Verdicts
from layerloom.core.project import Project
from layerloom.core.training.machine import Machine

if TYPE_CHECKING:
    from layerloom.core.cluster.crew import Crew
    from layerloom.core.cluster.merging import Merger


class Stepper:
    """Takes them on the machine itself."""

    crew: "Crew | None" = None

    @property
    def ready_at(self) -> float:
        """Before this moment of `time.perf_counter`, no time counts as training."""
        return 0.0

    def work_on(self, project: Project, machine: Machine) -> None:
        """It comes first, and again for each new machine."""
        self._machine = machine

    def train(self, rows: Array, first_step: int, rates: Array) -> Verdicts | None:
        """Of as many of the steps as were done. None if there were none."""
        return self._machine.learner.train(rows, first_step, rates)

    def abandon(self) -> None:
        """Steps that are still under way are void."""

    def take_news(self) -> Iterator[str]:
        return iter(())

    def close(self) -> None:
        pass


class ClusterStepper(Stepper):
    crew: "Crew"

    def __init__(self, crew: "Crew") -> None:
        self.crew = crew
        self._merger: Merger | None = None

    @property
    def ready_at(self) -> float:
        return self.crew.mustered_at

    def work_on(self, project: Project, machine: Machine) -> None:
        from layerloom.core.cluster.merging import Merger  # late, since it needs Dask

        self.abandon()
        self._merger = Merger(self.crew, project, machine)

    def train(self, rows: Array, first_step: int, rates: Array) -> Verdicts | None:
        assert self._merger is not None
        return self._merger.train(rows, first_step, rates)

    def abandon(self) -> None:
        if self._merger:
            self._merger.abandon()

    def take_news(self) -> Iterator[str]:
        while self.crew.news:
            yield self.crew.news.popleft()

    def close(self) -> None:
        self.crew.close()


def open_stepper(site: Site, data: Dataset, stop: Event) -> Stepper:
    return Stepper() if site.is_local else ClusterStepper(open_crew(site, data, stop))
