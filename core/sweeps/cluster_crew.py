"""Stints as Dask tasks, one for each of the workers' threads. Dask repeats those of a worker that dies."""

import time
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import dask
import numpy as np
from distributed import Future, KilledWorker

from layerloom.core.arrays import Array
from layerloom.core.cluster.connection import Cluster
from layerloom.core.cluster.errors import ClusterError
from layerloom.core.data.dataset import Dataset
from layerloom.core.errors import LayerloomError
from layerloom.core.sweeps.stints import Failed, RunKey, Stint, Worked, work

OVERDUE_SECONDS = 30.0  # beyond a stint's own length; then a worker that is free does it too, in case the first hangs
_GLANCE_SECONDS = 0.004
_KILLED = "Each worker that took it died. It probably needs more memory than they have."


@dataclass(eq=False)
class _Order:
    key: RunKey
    stint: Stint
    data: tuple[Any, ...]
    given_at: float = 0.0
    is_done: bool = False


class ClusterCrew:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._tasks: list[tuple[_Order, str, Future[Any]]] = []
        self._arrays: dict[Hashable, tuple[Array, Future[Any]]] = {}
        self._datasets: dict[Dataset, tuple[Any, ...]] = {}

    @property
    def has_room(self) -> bool:
        return bool(self._free())

    def give(self, key: RunKey, stint: Stint, data: Dataset) -> None:
        project = replace(stint.project, training=stint.project.training.replace(threads=1))
        self._submit(_Order(key, replace(stint, project=project), self._shared(data)), next(iter(self._free()), ""))

    def collect(self) -> list[tuple[RunKey, Worked | Failed]]:
        if self._cluster.lost:
            raise ClusterError(self._cluster.lost)
        outcomes = []
        for task in list(self._tasks):
            order, _, future = task
            if future.done():
                self._tasks.remove(task)
                if not order.is_done and (outcome := self._outcome(order, future)):
                    order.is_done = True
                    outcomes.append((order.key, outcome))
        if not outcomes:
            self._repeat_overdue()
            time.sleep(_GLANCE_SECONDS)
        return outcomes

    def _free(self) -> list[str]:
        """The workers that have room, the idlest first. A graphics card takes one run at a time."""
        busy, is_card = Counter(worker for _, worker, _ in self._tasks), self._cluster.site.device != "cpu"
        workers = self._cluster.workers
        room = {address: (1 if is_card else each["nthreads"]) - busy[address] for address, each in workers.items()}
        return sorted((address for address in room if room[address] > 0), key=lambda address: busy[address])

    def _submit(self, order: _Order, worker: str) -> None:
        order.given_at = time.monotonic()
        wish: dict[str, Any] = {"workers": [worker], "allow_other_workers": True} if worker else {}
        try:
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
                future = self._cluster.client.submit(_work, order.stint, *order.data, pure=False, **wish)
        except Exception as error:
            raise self._trouble(error) from error
        self._tasks.append((order, worker, future))

    def _outcome(self, order: _Order, future: Future[Any]) -> Worked | Failed | None:
        try:
            outcome: Worked | Failed = future.result(timeout=1)
        except KilledWorker:
            return Failed(_KILLED)
        except TimeoutError:  # its worker died just as it was done
            self._submit(order, "")
            return None
        except BaseException as error:  # a cancelled future raises no ordinary exception
            if isinstance(error, KeyboardInterrupt):
                raise
            raise self._trouble(error) from error
        return outcome

    def _repeat_overdue(self) -> None:
        for order in dict.fromkeys(order for order, _, _ in self._tasks if not order.is_done):
            if time.monotonic() - order.given_at > order.stint.seconds + OVERDUE_SECONDS:
                tried = {worker for other, worker, _ in self._tasks if other is order}
                if worker := next((worker for worker in self._free() if worker not in tried), None):
                    self._submit(order, worker)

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
            self._datasets[data] = self._cluster.share(bare), *arrays
        return self._datasets[data]

    def _array(self, array: Array) -> Future[Any]:
        key = array.ctypes.data, array.shape, array.strides
        if key not in self._arrays:
            self._arrays[key] = array, self._cluster.share(np.ascontiguousarray(array))
        return self._arrays[key][1]


def _work(stint: Stint, bare: Dataset, train: Mapping[str, Array], validation: Mapping[str, Array]) -> Worked | Failed:
    assert bare.validation is not None
    splits = replace(bare.train, inputs=train), replace(bare.validation, inputs=validation)
    return work(stint, replace(bare, train=splits[0], validation=splits[1]))
