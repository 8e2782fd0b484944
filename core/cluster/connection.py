"""A checked connection to a Dask cluster. No wait here outlasts a request to stop."""

import asyncio
import concurrent.futures
import logging
import re
import threading
import warnings
from collections.abc import Collection, Coroutine, Mapping
from contextlib import nullcontext, suppress
from secrets import token_hex
from typing import Any, Self, TypeVar

import dask
from dask.base import annotate
from distributed import Client, Future, Security
from distributed.versions import VersionMismatchWarning

from layerloom.core.cluster.contact import explain, knock
from layerloom.core.cluster.errors import ClusterError, StoppedError
from layerloom.core.cluster.local import LocalWorkers
from layerloom.core.cluster.parcel import packed, unpacked
from layerloom.core.cluster.site import Site
from layerloom.core.cluster.versions import ASKED, mismatch

Result = TypeVar("Result")

_VERSION_SECONDS = 3.0
_LOCAL_START_SECONDS = 120.0
_CLOSE_SECONDS = 1.0
_WATCH_SECONDS = 0.5
SILENCE_SECONDS = 60.0  # after which a scheduler that is still connected counts as lost
_GLANCE_SECONDS = 0.05
_LOOPBACK = re.compile(r"://(127\.|\[::1\])")

_LOG_LEVELS = {
    log: log.level for log in map(logging.getLogger, ("distributed", "distributed.client", "tornado.application"))
}
_open_clusters: set["Cluster"] = set()


class Cluster:
    """Opens `site`, which is not local, or raises `ClusterError`. Setting `stop` ends a wait with `StoppedError`.

    `client` is an ordinary Dask client. `workers` holds Dask's record of each worker by address, and is replaced twice
    a second. `lost` says why the scheduler has gone, once it has. Local workers that die are started again.
    """

    client: Client

    def __init__(self, site: Site, stop: threading.Event | None = None) -> None:
        self.site, self.stop = site, stop or threading.Event()
        self.workers: Mapping[str, Mapping[str, Any]] = {}
        self.lost = ""
        self.checked: set[str] = set()  # the workers whose versions were found to suit on opening
        self._local = LocalWorkers(site.workers) if site.workers else None
        self._is_direct = bool(self._local or dask.config.get("distributed.client.direct-to-workers", None))
        _hush(self, True)
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda *_: None)
        self._thread = threading.Thread(target=self._loop.run_forever, name="Cluster", daemon=True)
        self._thread.start()
        try:
            self.wait(self._open())
        except BaseException:
            self.close()
            raise
        self._watching = self.start(self._watch())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def share(self, value: object, among: Collection[str] = ()) -> Future[Any]:
        """Sends a data set once. Pass the result to `client.submit`, and the task gets the value in its place.

        The workers `among` fetch it from each other. The scheduler keeps a copy, so it outlives any of them.
        """
        # A worker beside the scheduler often listens on its own computer only, where no other could fetch from it.
        in_reach = [address for address in among if not _LOOPBACK.search(address)]
        with (
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}),
            annotate(workers=in_reach, allow_other_workers=True) if 0 < len(in_reach) < len(among) else nullcontext(),
        ):
            return self.client.submit(unpacked, packed(value), key=f"layerloom-data-{token_hex(8)}")

    def start(self, work: Coroutine[Any, Any, Result]) -> concurrent.futures.Future[Result]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def wait(self, work: Coroutine[Any, Any, Result]) -> Result:
        future = self.start(work)
        while not concurrent.futures.wait([future], _GLANCE_SECONDS).done:
            if self.stop.is_set():
                future.cancel()
                raise StoppedError(f"Stopped while waiting for {self.site.title}.")
        return future.result()

    async def ask(self, worker: str, operation: str, **arguments: object) -> Any:
        """One round trip, with no task. It goes through the scheduler unless the worker is known to be in reach."""
        if self._is_direct:
            return await getattr(self.client.rpc(worker), operation)(**arguments)
        return await self._scheduler.proxy(msg={"op": operation, **arguments}, worker=worker)

    async def fault_of(self, worker: str) -> str:
        """Words on why the worker's software won't do, if it won't."""
        return mismatch(await self.ask(worker, "versions", packages=ASKED))

    def give_up_on(self, worker: str) -> bool:
        """Whether it was ended. A local worker is started again, and any other is not ours to end."""
        return bool(self._local and worker in self.workers and self._local.kill(self.workers[worker]["name"]))

    def close(self) -> None:
        if not self._thread.is_alive():
            return
        self.lost = self.lost or "The connection is closed."
        with suppress(TimeoutError):
            self.start(self._close()).result(5 * _CLOSE_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        if self._local:
            self._local.clean_up()
        _hush(self, False)

    @property
    def _scheduler(self) -> Any:
        if self.client.scheduler is None:
            raise ConnectionError("The scheduler has gone.")
        return self.client.scheduler

    async def _open(self) -> None:
        try:
            if self._local:
                await self._local.start()
            await self._connect(self._local.address if self._local else self.site.cluster)
            if self._local:
                await self._await_local_workers(self._local)
            else:
                await self._check_versions()
        except ClusterError:
            raise
        except Exception as error:  # whatever listens there may say anything
            raise ClusterError(explain(self.site, error)) from error

    async def _connect(self, address: str) -> None:
        security = Security()
        if "://" not in address and security.require_encryption:
            address = f"tls://{address}"
        if not self._local:
            await knock(address, security)
        warnings.filterwarnings("ignore", category=VersionMismatchWarning)
        # This timeout also holds for each connection that the client opens later, in mid-run.
        self.client = Client(
            address, timeout=SILENCE_SECONDS, asynchronous=True, set_as_default=False, name="layerloom"
        )
        async with asyncio.timeout(SILENCE_SECONDS):
            await self.client
            await self._list_workers()

    async def _await_local_workers(self, local: LocalWorkers) -> None:
        async with asyncio.timeout(_LOCAL_START_SECONDS):
            while len(self.workers) < self.site.workers:
                local.require_started()
                await asyncio.sleep(_GLANCE_SECONDS)
                await self._list_workers()
        self.checked.update(self.workers)

    async def _check_versions(self) -> None:
        """A worker that is too busy to answer is no reason to refuse the others."""
        async with asyncio.timeout(SILENCE_SECONDS):
            if fault := mismatch(await self._scheduler.versions(packages=ASKED)):
                raise ClusterError(f"The scheduler at {self.site.cluster} {fault}")
        if checks := {asyncio.ensure_future(self.fault_of(worker)): worker for worker in self.workers}:
            await asyncio.wait(checks, timeout=_VERSION_SECONDS)
        for check, worker in checks.items():
            if not (check.cancel() or check.exception()):
                if check.result():
                    raise ClusterError(f"The worker at {worker} {check.result()}")
                self.checked.add(worker)

    async def _list_workers(self) -> None:
        self.workers = (await self._scheduler.identity(n_workers=-1))["workers"]

    async def _list_at_last(self) -> None:
        """One connection of several may break while the scheduler is well."""
        while True:
            with suppress(OSError):
                return await self._list_workers()
            await asyncio.sleep(_WATCH_SECONDS)

    async def _watch(self) -> None:
        stream = self.client.scheduler_comm
        while not self.lost:
            await asyncio.sleep(_WATCH_SECONDS)
            listing = asyncio.ensure_future(self._list_at_last())
            for _ in range(round(SILENCE_SECONDS / _WATCH_SECONDS)):
                await asyncio.wait([listing], timeout=_WATCH_SECONDS)
                is_cut_off = self.client.scheduler_comm is not stream or self.client.status != "running"
                if listing.done() or is_cut_off:
                    break
            if listing.cancel() or listing.exception() or is_cut_off:
                self.lost = self.lost or f"The connection to {self.site.title} was lost."
            elif self._local and not self.lost:
                self._local.replace_dead()

    async def _close(self) -> None:
        if self._local:
            self._local.end_workers()
        closings = [self.client._close(fast=True)] if hasattr(self, "client") else []
        for closing in [*closings, *([self._local.close_scheduler()] if self._local else [])]:
            await asyncio.wait([asyncio.ensure_future(closing)], timeout=_CLOSE_SECONDS)
        # Twice, since a call that is cancelled first tries to finish sending.
        for _ in range(2):
            if left := asyncio.all_tasks() - {asyncio.current_task()}:
                for task in left:
                    task.cancel()
                await asyncio.wait(left, timeout=_CLOSE_SECONDS / 2)


def _hush(cluster: Cluster, is_open: bool) -> None:
    """Dask's log is off while any cluster is open, since what matters is said in plainer words."""
    (_open_clusters.add if is_open else _open_clusters.discard)(cluster)
    for log, usual in _LOG_LEVELS.items():
        log.setLevel(logging.CRITICAL if _open_clusters else usual)
