"""A run's workers: taking on those that join, sharing out a round, and doing without those that fail."""

import asyncio
import itertools
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from secrets import token_hex
from typing import Any, TypeVar

from layerloom.core.cluster.connection import Cluster
from layerloom.core.cluster.member import Member
from layerloom.core.cluster.message import ParameterMessage, write_message
from layerloom.core.cluster.parcel import Parcel
from layerloom.core.cluster.station import KEEP_SECONDS
from layerloom.core.cluster.status import WorkerStatus
from layerloom.core.errors import LayerloomError

Answer = TypeVar("Answer")

ALONE_SECONDS = 300.0  # with no worker, after which the run ends
GREETING_SECONDS, _LOADING_SECONDS = 10.0, 60.0  # for a first answer, and then for Layerloom to start there
LATE_SECONDS, _LATE_FACTOR = 2.0, 4  # a share is late after both: so long, and so many times what the quickest takes
_FIRST_LATE_SECONDS = 60.0
HUNG_FACTOR = 15  # times the wait after which it was late
_MUSTER_SECONDS = 20.0  # at least, that those who are ready wait for the rest
_TEND_SECONDS = 0.2
_MOST_FAILURES = 5  # in a row, after which a worker that never answered is left out
_RETRY_SECONDS = 1.0  # for each of those
_MOST_LOST = 8  # that stay in the table
_FAREWELL_SECONDS = 0.5


class Crew:
    """`news` queues what the user should hear. Coroutines and private methods run on the connection's event loop."""

    def __init__(self, cluster: Cluster, data: Parcel) -> None:
        self.cluster, self._data = cluster, data
        self.news: deque[str] = deque(maxlen=8)
        self.mustered_at = 0.0  # by `perf_counter`: when the workers were last ready to begin
        self._run = token_hex(8)
        self._members: dict[str, Member] = {}
        self._order: bytes | None = None
        self._changed = asyncio.Event()
        self._pace: float | None = None  # the quickest worker's seconds for a sample
        self._leniency = 1  # doubles for each worker that is given up, in case the computer has only become slow
        self._alone_since: float | None = None
        self._is_under_way = False
        self._reminders: list[asyncio.Task[None]] = []
        self._tending = cluster.start(self._keep_tending())

    def statuses(self) -> list[WorkerStatus]:
        return [member.status() for member in list(self._members.values())]

    def obstacle(self) -> str:
        """Why there is no point in waiting any longer, if so."""
        members = list(self._members.values())
        if self._tending.done() and not self._tending.cancelled():
            self._tending.result()
        if self.cluster.lost:
            return self.cluster.lost
        if all(each.is_out for each in members) and (refused := [each for each in members if each.note]):
            return f"No worker can take this run. {refused[-1].name}: {refused[-1].note}"
        if (since := self._alone_since) and time.monotonic() - since > ALONE_SECONDS:
            return f"No worker of {self.cluster.site.title} has answered for {ALONE_SECONDS / 60:g} minutes."
        return ""

    async def greet(self, enough: Callable[[Iterable[bool]], bool]) -> None:
        """Until `any`, or `all`, of the workers that aren't left out are known to suit, or are too slow to tell."""
        began = time.monotonic()
        self._tend()
        while (members := self._present()) and not enough(each.is_greeted for each in members):
            is_loading = any(each.has_answered and not (each.is_greeted or each.failures) for each in members)
            if self.obstacle() or time.monotonic() - began > (_LOADING_SECONDS if is_loading else GREETING_SECONDS):
                return
            await self._change()

    async def round(
        self,
        order: bytes,
        request: Mapping[str, Any],
        shape: tuple[int, ...],
        least: int,
        read: Callable[[Mapping[str, Any], int], Answer],
    ) -> list[Answer]:
        """Cuts (steps, samples) into a share of `least` or more for each worker, and gives the answers in order.

        A share whose worker fails or is late goes to another as it is, so who does it changes nothing.
        """
        if order is not self._order:
            await self._muster(order)
        while not (team := self._team()):
            await self._change()
        if self._pace is None:
            self.mustered_at = time.perf_counter()
        steps, samples = shape
        count = max(1, min(len(team), samples // least))
        shares = list(itertools.pairwise(samples * number // count for number in range(count + 1)))
        answers: dict[int, Answer] = {}
        holders: dict[int, Member] = {}

        async def take(member: Member, number: int) -> None:
            begin, end = shares[number]
            try:
                answer = read(await member.ask("round", **request, begin=begin, end=end), end - begin)
            finally:
                if holders.get(number) is member:
                    del holders[number]
            member.note_speed(seconds := time.monotonic() - member.since)
            if not answers:
                self._pace = seconds / member.samples
            answers.setdefault(number, answer)
            member.state, member.failures = "ready", 0

        while len(answers) < count:
            unheld = (n for n in range(count) if n not in answers and (n not in holders or holders[n].state != "ready"))
            for member, number in zip([each for each in self._team() if not each.call], unheld, strict=False):
                holders[number], member.samples = member, steps * (shares[number][1] - shares[number][0])
                self._call(member, partial(take, member, number))
            await self._change()
        self._is_under_way = True
        return [answers[number] for number in range(count)]

    def close(self) -> None:
        self._tending.cancel()
        if not (self.cluster.lost or self.cluster.site.workers):
            with suppress(TimeoutError):
                self.cluster.start(self._say_farewell()).result(2 * _FAREWELL_SECONDS)
        self.cluster.close()

    def _present(self) -> list[Member]:
        return [member for member in self._members.values() if not member.is_out]

    def _team(self) -> list[Member]:
        return [each for each in self._members.values() if each.state == "ready" and each.order is self._order]

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    async def _muster(self, order: bytes) -> None:
        """Waits for all, within reason, so that a run on the same workers shares out its batches the same way."""
        began, deadline = time.monotonic(), math.inf
        self._order, self._pace = order, None
        self._tend()
        while len(team := self._team()) < sum(each.state != "late" for each in self._present()):
            if team:
                deadline = min(deadline, time.monotonic() + max(_MUSTER_SECONDS, time.monotonic() - began))
            if time.monotonic() > deadline:
                return
            await self._change()

    async def _keep_tending(self) -> None:
        for turn in itertools.count(1):
            self._tend()
            if turn % round(KEEP_SECONDS / _TEND_SECONDS / 10) == 0:
                self._reminders = self._tell_all("stay")
            await asyncio.sleep(_TEND_SECONDS)

    def _tend(self) -> None:
        listed, now = self.cluster.workers, time.monotonic()
        for address, record in listed.items():
            if address not in self._members or self._members[address].state == "lost":
                self._members[address] = Member(self.cluster, self._run, address, record)
        for member in list(self._members.values()):
            if member.address not in listed:
                self._lose(member)
            elif not member.is_out:
                self._look_after(member, now)
        for address in [key for key, member in self._members.items() if member.state == "lost"][:-_MOST_LOST]:
            del self._members[address]
        if not all(self._is_hung(member, now) or member.failures >= _MOST_FAILURES for member in self._present()):
            self._alone_since = None
        elif self._alone_since is None and not self.cluster.lost:
            self._alone_since = now
            if self.cluster.site.cluster:
                self.news.append(f"Waiting for a worker to join {self.cluster.site.title}.")
        self._changed.set()

    def _look_after(self, member: Member, now: float) -> None:
        if member.call is None:
            if not member.is_greeted or member.order is not self._order:
                self._call(member, partial(self._enlist, member))
        elif member.state == "ready" and now - member.since > self._patience(member):
            member.state = "late"
            if not member.was_missed and self._team():
                member.was_missed = True
                self.news.append(f"{member.name} is late, so the others take its share until it answers.")
        elif self._is_hung(member, now) and self.cluster.give_up_on(member.address):
            self._leniency *= 2

    def _patience(self, member: Member) -> float:
        if self._pace is None:
            return _FIRST_LATE_SECONDS
        return max(LATE_SECONDS, _LATE_FACTOR * self._pace * member.samples)

    def _is_hung(self, member: Member, now: float) -> bool:
        """Until some share has been done, there is no telling how long one takes."""
        if member.state != "late" or self._pace is None:
            return False
        return now - member.since > HUNG_FACTOR * self._leniency * self._patience(member)

    def _lose(self, member: Member) -> None:
        if self._is_under_way and not (member.is_out or self.cluster.lost):
            self.news.append(f"{member.name} has gone. The run goes on without it.")
        member.state, member.note = "lost", ""
        if member.call:
            member.call.cancel()

    async def _enlist(self, member: Member) -> None:
        is_new, member.state = member.order is None and not member.samples, "joining"
        if not member.is_greeted:
            await member.greet()
            self._changed.set()
        while self._order is not None and member.order is not self._order:
            await member.prepare(self._data, self._order)
        member.state = "ready"
        if is_new and self._is_under_way:
            self.news.append(f"{member.name} has joined the run.")

    def _call(self, member: Member, work: Callable[[], Awaitable[None]]) -> None:
        async def attempt() -> None:
            try:
                await work()
            except LayerloomError as refusal:
                self._leave_out(member, str(refusal))
            except Exception as error:  # a worker's death shows in many ways, and sooner than the scheduler knows
                member.state, member.order, member.failures = "joining", None, member.failures + 1
                member.is_greeted = False  # another process may have taken its address
                self._changed.set()
                await asyncio.sleep(min(member.failures, _MOST_FAILURES) * _RETRY_SECONDS)
                if member.failures >= _MOST_FAILURES and not member.has_answered:
                    self._leave_out(member, f"It can't be reached ({type(error).__name__}: {error}).")
            finally:
                member.call = None
                self._changed.set()

        member.since, member.call = time.monotonic(), asyncio.create_task(attempt())

    def _leave_out(self, member: Member, reason: str) -> None:
        member.note, member.state = reason, "left out"
        if self._present():
            self.news.append(f"{member.name} is left out. {reason}")

    async def _say_farewell(self) -> None:
        """A worker that misses it forgets the run by itself, later."""
        message = write_message(ParameterMessage(converged=True))
        if told := self._tell_all("round", message=message):
            await asyncio.wait(told, timeout=_FAREWELL_SECONDS)

    def _tell_all(self, action: str, **arguments: object) -> list[asyncio.Task[None]]:
        known = [each for each in self._members.values() if each.is_greeted and each.state != "lost"]
        return [asyncio.create_task(each.tell(action, **arguments)) for each in known]
