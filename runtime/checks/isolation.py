"""Keeps other jobs' servers from deciding a check's result.

All jobs share the machine's network, so that a gate can use the internet and the user's own servers. A check
may therefore be answered by another job's server, or find its port taken. Running every check alone would
be slow, so checks run side by side, and the few results that are in doubt are thrown away:

1. While a check runs, processes/listeners.py records which other jobs listened where, and whether
   anything connected to them.
2. `_may_have_decided` picks the listeners that could have changed the result. Most use a port that the system
   chose at random, which the check cannot know. `_predictable_among` tells those from the others.
3. If there are any, the result is void (`_why_void`). The check runs again with no other check beside it
   (`Turns`), once those addresses are free.
4. A check that listens on a fixed address is remembered (`_History`), and runs alone from then on.

Agents keep running, and may open new random ports during every attempt. So two attempts that agree,
and that met different listeners, also count as a result (`_confirm_each_other`).

None of this is in the journal. After a resume it is learnt again, at the cost of a repeated check.
"""

import asyncio
import os
import random
import re
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from functools import lru_cache

from msgspec import Struct, json

from ..git.store import Store
from ..model.jobs import Checked, CheckJob
from ..processes import clock, reaper
from ..processes.listeners import Observation, watcher
from ..processes.log import Log
from ..processes.sockets import Address, automatic_ports
from ..processes.threads import in_thread


class Turns:
    """A fair readers-writer lock. Checks enter in order, so one that must run alone cannot starve."""

    def __init__(self) -> None:
        self._queue: dict[asyncio.Event, bool] = {}
        """The running checks and then the waiting ones, sighting with whether it must run alone."""

    def must_wait(self, *, alone: bool) -> bool:
        return bool(self._queue) if alone else any(self._queue.values())

    @asynccontextmanager
    async def take(self, *, alone: bool) -> AsyncGenerator[None]:
        admitted = asyncio.Event()
        self._queue[admitted] = alone
        try:
            self._admit()
            await admitted.wait()
            yield
        finally:
            del self._queue[admitted]
            self._admit()

    def _admit(self) -> None:
        for position, (admitted, alone) in enumerate(self._queue.items()):
            if position == 0 or not alone:
                admitted.set()
            if alone:
                return


_IN_USE = re.compile(r"EADDRINUSE|AddrInUse|(address|port)\b.{0,40}\b(in use|already (used|allocated))", re.I)
_POLL_SECONDS = 0.2
_MAX_LINGER_SECONDS = 65
"""Linux keeps a closed port for 60 seconds."""
_MAX_LISTED = 3


class _History:
    """What this process has learnt about the checks of all its runs. The keys are encoded `Check`s."""

    def __init__(self) -> None:
        self.turns = Turns()
        self.fixed: dict[bytes, set[Address]] = {}
        """The addresses that sighting check listens on by its own choice."""
        self.passed: set[bytes] = set()
        """The checks that have run through once, so that their fixed addresses are known."""


@lru_cache(maxsize=1)
def _history(_: asyncio.AbstractEventLoop) -> _History:
    """The cache is keyed by the event loop, because `Turns` works only within one loop."""
    return _History()


class _Attempt(Struct, frozen=True):
    checked: Checked
    observation: Observation
    predictable: set[Address]
    """The observed addresses that the check could have known beforehand."""
    suspects: set[Address]
    """The other jobs' listeners that may have decided the result."""
    was_suspended: bool
    seconds: float


class IsolatedCheck:
    def __init__(self, job: CheckJob, store: Store, log: Log, run: Callable[[], Awaitable[Checked]]) -> None:
        self._job = job
        self._store = store
        self._log = log
        self._run = run
        self._history = _history(asyncio.get_running_loop())
        self._key = json.encode(job.check)
        self._fixed = self._history.fixed.setdefault(self._key, set())
        self._avoided: set[Address] = set()
        """The addresses that must be free before the next attempt."""
        self._found_port_taken = False

    async def result(self) -> Checked:
        """Calls `run` until it returns a result that no other job can have decided."""
        earlier: _Attempt | None = None
        while True:
            async with self._turn(is_repeat=earlier is not None):
                latest = await self._attempt()
            reason = self._why_void(latest, earlier)
            if reason is None:
                break
            self._log.write(f"\n[This result does not count: {reason}. The check runs again, alone.]\n")
            self._avoided |= latest.suspects & latest.predictable
            if earlier:
                self._avoided |= latest.suspects & earlier.suspects
                holders = {latest.observation.others[address].holder for address in latest.suspects}
                if "other run" in holders:
                    # Two runs that void sighting other's checks must not start again at the same moment.
                    await asyncio.sleep(random.uniform(0, 2 * latest.seconds))
            earlier = latest
        if latest.checked.passed:
            self._history.passed.add(self._key)
        return latest.checked

    @asynccontextmanager
    async def _turn(self, *, is_repeat: bool) -> AsyncGenerator[None]:
        """Waits for the check's turn, and for its addresses to be free.

        An agent may hold a port for a long time, so the check gives up its turn while it waits for one.
        """
        while True:
            alone = is_repeat or bool(self._fixed)
            if self._history.turns.must_wait(alone=alone):
                self._log.write("[Waiting for other checks: those that listen on a port take turns.]\n")
            async with self._history.turns.take(alone=alone):
                held = await self._held_by_others()
                if not held:
                    if self._found_port_taken:
                        await self._wait_for_closed_ports()
                    yield
                    return
            self._log.write(f"[Waiting until another job stops listening on {_describe(held)}.]\n")
            while await self._held_by_others():
                await asyncio.sleep(_POLL_SECONDS)

    async def _held_by_others(self) -> set[Address]:
        wanted = self._fixed | self._avoided
        return await in_thread(watcher().held, wanted) if wanted else set()

    async def _wait_for_closed_ports(self) -> None:
        """A server that does not set SO_REUSEADDR cannot bind while its predecessor's connections linger."""
        lingering = await in_thread(watcher().lingering)
        predictable = await in_thread(self._predictable_among, lingering)
        ours = predictable | (lingering & self._avoided)
        if ours:
            self._log.write(f"[Waiting up to a minute for the system to release {_describe(ours)}.]\n")
        deadline = time.monotonic() + _MAX_LINGER_SECONDS
        while ours and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
            ours &= await in_thread(watcher().lingering)

    async def _attempt(self) -> _Attempt:
        observation = Observation()
        suspended_before = clock.suspended()
        has_passed = self._key in self._history.passed
        token = reaper.taken.set(observation.numbers)
        try:
            await in_thread(watcher().open, observation)
            checked = await self._run()
        finally:
            reaper.taken.reset(token)
            await in_thread(watcher().close, observation)
        seen = observation.own | observation.others.keys()
        predictable = await in_thread(self._predictable_among, seen) if seen else set[Address]()
        suspects: set[Address] = set()
        for address in observation.others:
            if self._may_have_decided(
                address, checked, observation, is_predictable=address in predictable, has_passed=has_passed
            ):
                suspects.add(address)
        self._fixed |= _own_addresses(observation) & predictable
        seconds = time.monotonic() - observation.started
        was_suspended = clock.suspended() > suspended_before
        return _Attempt(checked, observation, predictable, suspects, was_suspended, seconds)

    def _why_void(self, latest: _Attempt, earlier: _Attempt | None) -> str | None:
        if latest.suspects and not (earlier and self._confirm_each_other(earlier, latest)):
            return f"another job listened on {_describe(latest.suspects)} while it ran"
        if latest.was_suspended and latest.observation.had_company:
            return "it ran beside another check while the run was suspended"
        # A failed bind shows only in the check's output.
        if _says_in_use(latest.checked) and not self._found_port_taken:
            self._found_port_taken = True
            return "it found a port in use, which another job may have held"
        return None

    def _confirm_each_other(self, earlier: _Attempt, latest: _Attempt) -> bool:
        """If two attempts agree, and met different listeners, then none of those decided the result."""
        if latest.suspects & (earlier.suspects | self._avoided | self._fixed):
            return False
        if any(latest.observation.others[address].reached for address in latest.suspects):
            return False
        first, second = earlier.checked, latest.checked
        return (first.passed, first.tests, first.rows) == (second.passed, second.tests, second.rows)

    def _predictable_among(self, addresses: set[Address]) -> set[Address]:
        """Drops the addresses that seem to have been picked at random.

        Projects also choose ports in the range that the system picks from. Such a port, like the name of a
        Unix socket, is predictable if it was listened on before, or if it is written in the tree, the check
        or the environment.
        """
        doubtful: dict[Address, bytes] = {}
        for address in addresses - self._fixed:
            may_be_random = address.path or address.port in automatic_ports()
            if may_be_random and not watcher().is_recurring(address):
                socket_name = address.path.rpartition("/")[2].lstrip("@")
                doubtful[address] = os.fsencode(socket_name or str(address.port))
        if not doubtful:
            return addresses
        search = ("grep", "-I", "-h", "--only-matching", "-w", "-F", "-f", "-", self._job.commit)
        in_tree = self._store.git.attempt(*search, stdin=b"\n".join(doubtful.values())).stdout
        text = b"\n".join([*set(in_tree.splitlines()), self._key, *os.environb.values()])
        numbers = set(re.findall(rb"\d+", text))
        predictable = set(addresses)
        for address, name in doubtful.items():
            is_written = name in text if address.path else name in numbers
            if not is_written:
                predictable.remove(address)
        return predictable

    def _may_have_decided(
        self,
        address: Address,
        checked: Checked,
        observation: Observation,
        *,
        is_predictable: bool,
        has_passed: bool,
    ) -> bool:
        """Whether another job's listener may have answered the check, or kept it from binding."""
        sighting = observation.others[address]
        failed = checked.passed is False
        if sighting.reached:
            return True
        match sighting.holder:
            case "agent CLI":
                return False
            case "unknown" if not observation.had_company:
                # If the listener is there again in the next attempt, it counts as the check's own.
                return is_predictable and sighting.maybe_reached and address not in self._fixed
            case "unknown" | "other run":
                return is_predictable and (sighting.maybe_reached or failed)
            case "check" | "job" if is_predictable or address.path or _says_in_use(checked):
                return sighting.maybe_reached or failed
            case "job" if address.kind == "TCP" and sighting.maybe_reached:
                # An agent may have started a server on a port that only this tree's code computes.
                return True
            case "check" | "job":
                # The check may compute its port, which is known only after it has passed once.
                return not has_passed and (sighting.maybe_reached or (failed and observation.had_company))


def _own_addresses(observation: Observation) -> set[Address]:
    if observation.had_company:
        return observation.own
    # A listener may close before it is traced to its process. With no other check running, it is this one's.
    untraced = {address for address, sighting in observation.others.items() if sighting.holder == "unknown"}
    return observation.own | untraced


def _says_in_use(checked: Checked) -> bool:
    return checked.passed is False and bool(_IN_USE.search(checked.output))


def _describe(addresses: Collection[Address]) -> str:
    names = ", ".join(map(str, sorted(addresses)[:_MAX_LISTED]))
    if len(addresses) > _MAX_LISTED:
        return f"{names} and {len(addresses) - _MAX_LISTED} more"
    return names
