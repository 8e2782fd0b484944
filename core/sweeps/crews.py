"""Who does the stints: this thread, one at a time, or a cluster's workers."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from threading import Event
from typing import Protocol

from layerloom.core.cluster.opening import open_cluster
from layerloom.core.cluster.site import Site
from layerloom.core.data.dataset import Dataset
from layerloom.core.sweeps.stints import Bench, Failed, RunKey, Stint, Worked


class Crew(Protocol):
    @property
    def has_room(self) -> bool: ...

    def give(self, key: RunKey, stint: Stint, data: Dataset) -> None: ...

    def collect(self) -> list[tuple[RunKey, Worked | Failed]]:
        """What has been done. It may wait a moment, and come back with nothing."""
        ...


class Alone:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._given: list[tuple[RunKey, Stint, Dataset]] = []

    @property
    def has_room(self) -> bool:
        return not self._given

    def give(self, key: RunKey, stint: Stint, data: Dataset) -> None:
        self._given.append((key, stint, data))

    def collect(self) -> list[tuple[RunKey, Worked | Failed]]:
        given, self._given = self._given, []
        return [(key, self._bench.work(stint, data)) for key, stint, data in given]


@contextmanager
def hire(site: Site, stop: Event, tell: Callable[[str], None]) -> Iterator[Crew]:
    if site.is_local:
        with closing(Bench(stop.is_set)) as bench:
            yield Alone(bench)
        return
    with open_cluster(site, stop) as cluster:
        from layerloom.core.sweeps.cluster_crew import ClusterCrew

        yield ClusterCrew(cluster, tell)
