"""What a Dask worker keeps for the runs that use it. All of it can be sent and built again."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any

from distributed import Worker

from layerloom.core.cluster.message import read_message
from layerloom.core.cluster.parcel import Delivery, unpacked
from layerloom.core.cluster.site import DeviceName, Site
from layerloom.core.engine.cores import usable_cores
from layerloom.core.errors import LayerloomError

if TYPE_CHECKING:
    from layerloom.core.cluster.job import Job

OPERATION = "layerloom"
KEEP_SECONDS = 300.0  # for a run that has gone without a word


def install(dask_worker: Worker) -> None:
    """A Dask task takes several messages, which each wait to be batched. A handler takes one message each way."""
    if OPERATION not in dask_worker.handlers:
        dask_worker.handlers[OPERATION] = _Station(dask_worker).serve


class _Guest:
    """One run's things, used only on a thread of its own. Each action gives the answer's fields, if it has any."""

    def __init__(self, worker: Worker) -> None:
        self.thread = ThreadPoolExecutor(1, "layerloom-run")
        self.expiry: asyncio.TimerHandle | None = None
        self.is_done = False
        self._folder, self._cores = worker.local_directory, min(worker.state.nthreads, usable_cores())
        self._delivery: Delivery | None = None
        self._job: Job | None = None

    def greet(self, device: DeviceName) -> dict[str, Any]:
        Site(device).require_device()
        return {"cores": self._cores, "has_data": self._delivery is not None}

    def expect(self, sizes: list[int]) -> None:
        self._delivery = Delivery(sizes, self._folder)

    def receive(self, part: int, place: int, piece: bytes) -> None:
        assert self._delivery
        self._delivery.add(part, place, piece)

    def prepare(self, order: bytes) -> None:
        from layerloom.core.cluster.job import Job

        assert self._delivery
        self.close_job()
        self._job = Job(unpacked(order), self._delivery.value(), self._cores)

    def round(self, message: bytes, **request: Any) -> dict[str, Any] | None:
        """As in Horn, a worker that hears that training has converged sends nothing, and leaves."""
        parameters = read_message(message)
        if parameters.converged:
            self.is_done = True
            return None
        assert self._job
        return self._job.work(parameters, **request)

    def close_job(self) -> None:
        if self._job:
            self._job.close()
        self._job = None


class _Station:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self.guests: dict[str, _Guest] = {}

    async def serve(self, run: str, action: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if run not in self.guests:
            if action != "greet":
                return {"forgotten": True}
            self.guests[run] = _Guest(self._worker)
        guest, loop = self.guests[run], asyncio.get_running_loop()
        if guest.expiry:
            guest.expiry.cancel()
        guest.expiry = loop.call_later(KEEP_SECONDS, self._forget, run)
        if action == "stay":  # a paused run says only that
            return {}
        answer = await loop.run_in_executor(guest.thread, _attempt, partial(getattr(guest, action), **arguments))
        if guest.is_done:
            self._forget(run)
        return answer

    def _forget(self, run: str) -> None:
        if guest := self.guests.pop(run, None):
            guest.thread.submit(guest.close_job)
            guest.thread.shutdown(wait=False)


def _attempt(action: Callable[[], dict[str, Any] | None]) -> dict[str, Any]:
    try:
        return action() or {}
    except LayerloomError as error:
        return {"refusal": str(error)}
    except MemoryError:
        return {"refusal": "It has not enough memory."}
    except Exception as error:  # the run goes on without this worker, and says why
        return {"refusal": f"{type(error).__name__}: {error}"}
