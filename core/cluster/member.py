"""One worker, as a run sees it. All of this runs on the connection's event loop."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from layerloom.core.cluster.connection import Cluster
from layerloom.core.cluster.parcel import Parcel, packed
from layerloom.core.cluster.station import OPERATION, install
from layerloom.core.cluster.status import WorkerState, WorkerStatus
from layerloom.core.errors import LayerloomError

_SPEED_MEMORY = 0.9
_RECENT_SECONDS = 1.0


class RefusedError(LayerloomError):
    """The worker can't do this run's work."""


class Member:
    """`order` is the one that it is prepared for. It has one `call` at a time, which began at `since`."""

    def __init__(self, cluster: Cluster, run: str, address: str, record: Mapping[str, Any]) -> None:
        self._cluster, self._run, self.address = cluster, run, address
        self.name, self._threads = str(record["name"]), int(record["nthreads"])
        self.state: WorkerState = "joining"
        self.note = ""
        self.is_greeted = self.has_answered = self._has_data = self.was_missed = False
        self.order: bytes | None = None
        self.call: asyncio.Task[Any] | None = None
        self.since, self.samples, self.failures = 0.0, 0, 0
        self._samples_done = self._seconds_spent = 0.0

    @property
    def is_out(self) -> bool:
        return self.state in ("left out", "lost")

    def status(self) -> WorkerStatus:
        is_at_work = self.call is not None or time.monotonic() - self.since < _RECENT_SECONDS
        state = "training" if self.state == "ready" and self.samples and is_at_work else self.state
        speed = self._samples_done / self._seconds_spent if self._seconds_spent and not self.is_out else None
        return WorkerStatus(self.address, self.name, self._threads, state, speed, self.note)

    async def greet(self) -> None:
        if fault := await self._cluster.fault_of(self.address):
            raise RefusedError(f"It {fault}")
        self.has_answered = True
        installed = await self._cluster.ask(self.address, "run", function=packed(install))
        if installed["status"] != "OK":
            raise RefusedError(f"Layerloom doesn't start there: {installed.get('exception_text')}")
        answer = await self.ask("greet", device=self._cluster.site.device)
        self._threads, self._has_data = answer["cores"], self._has_data and answer["has_data"]
        self.is_greeted = True

    async def prepare(self, data: Parcel, order: bytes) -> None:
        self.order = None
        if not self._has_data:
            self.state = "receiving data"
            await self.ask("expect", sizes=data.sizes)
            for part, place, piece in data.pieces():
                await self.ask("receive", part=part, place=place, piece=piece)
            self._has_data = True
        self.state = "preparing"
        await self.ask("prepare", order=order)
        self.state, self.order = "ready", order

    def note_speed(self, seconds: float) -> None:
        self._samples_done = self._samples_done * _SPEED_MEMORY + self.samples
        self._seconds_spent = self._seconds_spent * _SPEED_MEMORY + seconds

    async def tell(self, action: str, **arguments: object) -> None:
        with suppress(Exception):
            await self.ask(action, **arguments)

    async def ask(self, action: str, **arguments: object) -> Mapping[str, Any]:
        answer: Mapping[str, Any] = await self._cluster.ask(
            self.address, OPERATION, run=self._run, action=action, arguments=arguments
        )
        if "refusal" in answer:
            raise RefusedError(answer["refusal"])
        if "forgotten" in answer:
            raise ConnectionError("It has dropped what the run gave it.")
        return answer
