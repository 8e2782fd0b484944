"""Stints as Dask tasks, one for each of the workers' threads. Dask repeats those of a worker that dies."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from concurrent import futures
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

import dask
import numpy as np
from dask.base import annotate
from distributed import Future, KilledWorker

from layerloom.core.arrays import Array
from layerloom.core.cluster.connection import Cluster
from layerloom.core.cluster.errors import ClusterError
from layerloom.core.data.dataset import Dataset
from layerloom.core.errors import LayerloomError
from layerloom.core.sweeps.stints import Bench, Failed, RunKey, Stint, Worked

OVERDUE_SECONDS = 30.0  # beyond a stint's own length; then a worker that is free does it too, in case the first hangs
_GLANCE_SECONDS, _ASK_SECONDS = 0.1, 0.5
_KILLED = "Each worker that took it died. It probably needs more memory than they have."


@dataclass(eq=False)
class _Order:
    key: RunKey
    stint: Stint
    data: Dataset
    given_at: float = 0.0
    is_done: bool = False
    names: list[Hashable] = field(default_factory=list)  # of its Dask tasks


class ClusterCrew:
    def __init__(self, cluster: Cluster, tell: Callable[[str], None]) -> None:
        self._cluster, self._tell = cluster, tell
        self._checks: dict[str, futures.Future[str]] = {}
        self._faults = dict.fromkeys(cluster.checked, "")  # of each worker whose check is done; empty if it suits
        self._last_heard = ""
        self._longest = 0.0  # seconds that a stint has taken
        self._tasks: dict[futures.Future[Any], tuple[_Order, str]] = {}
        self._arrays: dict[Hashable, tuple[Array, Future[Any]]] = {}
        self._datasets: dict[Dataset, tuple[Any, ...]] = {}

    @property
    def has_room(self) -> bool:
        return bool(self._free())

    def give(self, key: RunKey, stint: Stint, data: Dataset) -> None:
        project = replace(stint.project, training=stint.project.training.replace(threads=1))
        self._submit(_Order(key, replace(stint, project=project), data), next(iter(self._free()), self._last_heard))

    def collect(self) -> list[tuple[RunKey, Worked | Failed]]:
        if self._cluster.lost:
            raise ClusterError(self._cluster.lost)
        self._repeat_overdue()
        if not self._tasks:
            time.sleep(_GLANCE_SECONDS)
        outcomes = []
        for task in futures.wait(self._tasks, _GLANCE_SECONDS, futures.FIRST_COMPLETED).done:
            if task not in self._tasks:  # another worker answered at the same moment
                continue
            order, worker = self._tasks.pop(task)
            if not order.is_done:
                self._settle(order, worker)
                outcomes.append((order.key, self._outcome(task)))
        return outcomes

    def _workers(self) -> dict[str, Mapping[str, Any]]:
        """Those that are known to have this computer's versions, since any may join in mid-sweep."""
        listed = self._cluster.workers
        self._faults = {address: fault for address, fault in self._faults.items() if address in listed}
        for address in listed.keys() - self._faults.keys():
            if address not in self._checks:
                self._checks[address] = self._cluster.start(self._cluster.fault_of(address))
            if self._checks[address].done() and not (check := self._checks.pop(address)).exception():
                self._faults[address] = check.result()
                if check.result():
                    self._tell(f"{listed[address]['name']} is left out. It {check.result()}")
        return {address: each for address, each in listed.items() if self._faults.get(address) == ""}

    def _free(self) -> list[str]:
        """The workers that have room, the idlest first. A graphics card takes one run at a time."""
        busy, is_card = Counter(worker for _, worker in self._tasks.values()), self._cluster.site.device != "cpu"
        workers = self._workers()
        room = {address: (1 if is_card else each["nthreads"]) - busy[address] for address, each in workers.items()}
        return sorted((address for address in room if room[address] > 0), key=lambda address: busy[address])

    def _submit(self, order: _Order, worker: str) -> None:
        """The result is fetched in the background, since a worker may hang just as it has one."""
        client = self._cluster.client

        async def fetch(task: Future[Any]) -> Any:
            return await client.gather(task, asynchronous=True)

        try:
            with (
                dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}),
                annotate(workers=[worker], allow_other_workers=True),
            ):
                task = client.submit(_work, order.stint, *self._shared(order.data), pure=False)
        except Exception as error:
            raise self._trouble(error) from error
        order.names.append(task.key)
        order.given_at = time.monotonic()
        self._tasks[self._cluster.start(fetch(task))] = order, worker

    def _outcome(self, task: futures.Future[Worked | Failed]) -> Worked | Failed:
        try:
            outcome = task.result()
        except KilledWorker:
            return Failed(_KILLED)
        except Exception as error:
            raise self._trouble(error) from error
        if isinstance(outcome, Worked):
            self._longest = max(self._longest, outcome.seconds)
        return outcome

    def _repeat_overdue(self) -> None:
        """A worker that is free takes it. Failing that, any may: it could only be waiting for the hung one's data."""
        for order in dict.fromkeys(order for order, _ in self._tasks.values() if not order.is_done):
            tried = Counter(worker for other, worker in self._tasks.values() if other is order)
            patience = (OVERDUE_SECONDS + max(order.stint.seconds, 2 * self._longest)) * tried.total()
            lateness = (time.monotonic() - order.given_at) / patience
            able = [worker for worker in self._free() if worker not in tried] if lateness > 1 else []
            if not able and lateness > 2 and len(workers := self._workers()) > 1:
                able = sorted(workers, key=lambda worker: tried[worker])
            if able:
                self._arrays, self._datasets = {}, {}  # the one that hangs may have the only copy
                self._submit(order, able[0])

    def _settle(self, order: _Order, worker: str) -> None:
        """Other workers that have it stay busy until they say that they aren't at it, so one that hangs gets no more.

        They may be well, and only waiting for data from one that hangs.
        """

        async def until_idle(other: str) -> None:
            while await self._cluster.ask(other, "call_stack", keys=order.names):
                await asyncio.sleep(_ASK_SECONDS)

        order.is_done, self._last_heard = True, worker
        for task in [task for task, (each, _) in self._tasks.items() if each is order]:
            task.cancel()
            _, other = self._tasks.pop(task)
            self._tasks[self._cluster.start(until_idle(other))] = order, other

    def _trouble(self, error: BaseException) -> ClusterError:
        title = self._cluster.site.title
        if self._cluster.lost or self._cluster.client.status != "running":
            return ClusterError(self._cluster.lost or f"The connection to {title} was lost.")
        cause = error if isinstance(error, LayerloomError) else f"{type(error).__name__}: {error}"
        return ClusterError(f"The sweep can't go on with {title}. {cause}")

    def _shared(self, data: Dataset) -> tuple[Any, ...]:
        """The samples go apart from the rest, so that those which folds have in common are sent once."""
        if data not in self._datasets:
            assert data.validation is not None
            splits = data.train, data.validation
            bare = replace(data, train=replace(splits[0], inputs={}), validation=replace(splits[1], inputs={}))
            arrays = ({name: self._array(array) for name, array in split.inputs.items()} for split in splits)
            self._datasets[data] = self._cluster.share(bare, self._workers()), *arrays
        return self._datasets[data]

    def _array(self, array: Array) -> Future[Any]:
        key = array.ctypes.data, array.shape, array.strides
        if key not in self._arrays:
            self._arrays[key] = array, self._cluster.share(np.ascontiguousarray(array), self._workers())
        return self._arrays[key][1]


def _work(stint: Stint, bare: Dataset, train: Mapping[str, Array], validation: Mapping[str, Array]) -> Worked | Failed:
    assert bare.validation is not None
    splits = replace(bare.train, inputs=train), replace(bare.validation, inputs=validation)
    with closing(Bench()) as bench:
        return bench.work(stint, replace(bare, train=splits[0], validation=splits[1]))
