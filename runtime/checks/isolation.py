"""Keeps other jobs' servers out of a check's result.

All jobs share the machine's network, so that a gate can use the internet and the user's own servers. A
check may therefore be answered by another job's server, or find its port taken. Where that may have
happened, the result is void, and the check runs again: with no other check, and once the port is free.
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
    """First come, first served, so that a check which has to be alone is not passed over for ever."""

    def __init__(self) -> None:
        self._queue: dict[asyncio.Event, bool] = {}
        """Those that run and then those that wait, each with whether it has to be alone."""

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
_POLL = 0.2
_LONGEST_LINGER = 65
"""Seconds. Linux keeps a closed port for 60."""
_MOST_LISTED = 3


class _History:
    """What this process has learnt about the checks of all its runs. The keys are encoded `Check`s."""

    def __init__(self) -> None:
        self.turns = Turns()
        self.fixed: dict[bytes, set[Address]] = {}
        """The addresses that each check listens on by its own choice."""
        self.passed: set[bytes] = set()
        """The checks that have run through once, so that their fixed addresses are known."""


@lru_cache(maxsize=1)
def _history(_: asyncio.AbstractEventLoop) -> _History:
    return _History()


class _Try(Struct, frozen=True):
    checked: Checked
    observation: Observation
    known: set[Address]
    """Those of the observed addresses that the check could know beforehand."""
    met: set[Address]
    """The other jobs' listeners that may have decided the result."""
    was_suspended: bool
    seconds: float


class IsolatedCheck:
    def __init__(self, job: CheckJob, store: Store, log: Log, run: Callable[[], Awaitable[Checked]]) -> None:
        self._job, self._store, self._log, self._run = job, store, log, run
        self._history = _history(asyncio.get_running_loop())
        self._key = json.encode(job.check)
        self._fixed = self._history.fixed.setdefault(self._key, set())
        self._avoided: set[Address] = set()
        """Those that have to be free before the next try."""
        self._found_port_taken = False

    async def result(self) -> Checked:
        """Calls `run` until it gives a result that no other job can have decided."""
        earlier: _Try | None = None
        while True:
            async with self._turn(is_repeat=earlier is not None):
                latest = await self._try()
            reason = self._why_void(latest, earlier)
            if reason is None:
                break
            self._log.write(f"\n[This result does not count: {reason}. The check runs again, alone.]\n")
            self._avoided |= latest.met & latest.known
            if earlier:
                self._avoided |= latest.met & earlier.met
                if any(latest.observation.others[address].holder == "other run" for address in latest.met):
                    # Two runs that void each other's checks must not start again in step.
                    await asyncio.sleep(random.uniform(0, 2 * latest.seconds))
            earlier = latest
        if latest.checked.passed:
            self._history.passed.add(self._key)
        return latest.checked

    @asynccontextmanager
    async def _turn(self, *, is_repeat: bool) -> AsyncGenerator[None]:
        """An agent may hold a port for long, so the wait for that holds up no other check's turn."""
        while True:
            alone = is_repeat or bool(self._fixed)
            if self._history.turns.must_wait(alone=alone):
                self._log.write("[Waiting for other checks: those that listen on a port take turns.]\n")
            async with self._history.turns.take(alone=alone):
                held = await self._held()
                if not held:
                    if self._found_port_taken:
                        await self._outwait_closed_ports()
                    yield
                    return
            self._log.write(f"[Waiting until another job stops listening on {_listed(held)}.]\n")
            while await self._held():
                await asyncio.sleep(_POLL)

    async def _held(self) -> set[Address]:
        wanted = self._fixed | self._avoided
        return await in_thread(watcher().held, wanted) if wanted else set()

    async def _outwait_closed_ports(self) -> None:
        """A server that does not set SO_REUSEADDR cannot bind while its predecessor's connections linger."""
        lingering = await in_thread(watcher().lingering)
        ours = await in_thread(self._known_among, lingering) | (lingering & self._avoided)
        if ours:
            self._log.write(f"[Waiting up to a minute for the system to release {_listed(ours)}.]\n")
        deadline = time.monotonic() + _LONGEST_LINGER
        while ours and time.monotonic() < deadline:
            await asyncio.sleep(_POLL)
            ours &= await in_thread(watcher().lingering)

    async def _try(self) -> _Try:
        observation, suspended = Observation(), clock.suspended()
        has_passed = self._key in self._history.passed
        token = reaper.taken.set(observation.numbers)
        try:
            await in_thread(watcher().open, observation)
            checked = await self._run()
        finally:
            reaper.taken.reset(token)
            await in_thread(watcher().close, observation)
        seen = observation.own | observation.others.keys()
        known = await in_thread(self._known_among, seen) if seen else set[Address]()
        met = {
            address
            for address in observation.others
            if self._may_have_decided(
                address, checked, observation, is_known=address in known, has_passed=has_passed
            )
        }
        self._fixed |= _own_addresses(observation) & known
        seconds = time.monotonic() - observation.started
        return _Try(checked, observation, known, met, clock.suspended() > suspended, seconds)

    def _why_void(self, latest: _Try, earlier: _Try | None) -> str | None:
        if latest.met and not (earlier and self._confirm_each_other(earlier, latest)):
            return f"another job listened on {_listed(latest.met)} while it ran"
        if latest.was_suspended and latest.observation.had_company:
            return "it ran beside another check while the run was suspended"
        # A bind that fails leaves no trace but in the output.
        if _says_in_use(latest.checked) and not self._found_port_taken:
            self._found_port_taken = True
            return "it found a port in use, which another job may have held"
        return None

    def _confirm_each_other(self, earlier: _Try, latest: _Try) -> bool:
        """If two tries agree, and met different listeners, then none of those decided the result."""
        if latest.met & (earlier.met | self._avoided | self._fixed):
            return False
        if any(latest.observation.others[address].reached for address in latest.met):
            return False
        first, second = earlier.checked, latest.checked
        return (first.passed, first.tests, first.rows) == (second.passed, second.tests, second.rows)

    def _known_among(self, addresses: set[Address]) -> set[Address]:
        """All but those that seem to have been picked at random.

        Projects also choose ports in the range that the system picks from. Such a number, like the name of
        a Unix socket, is written down somewhere or has been listened on before.
        """
        unsure = {
            address: os.fsencode(address.path.rpartition("/")[2].lstrip("@") or str(address.port))
            for address in addresses - self._fixed
            if (address.path or address.port in automatic_ports()) and not watcher().is_recurring(address)
        }
        if not unsure:
            return addresses
        search = ("grep", "-I", "-h", "--only-matching", "-w", "-F", "-f", "-", self._job.commit)
        in_tree = self._store.git.attempt(*search, stdin=b"\n".join(unsure.values())).stdout
        text = b"\n".join([*set(in_tree.splitlines()), self._key, *os.environb.values()])
        numbers = set(re.findall(rb"\d+", text))
        unwritten = {
            address for address, name in unsure.items() if name not in (text if address.path else numbers)
        }
        return addresses - unwritten

    def _may_have_decided(
        self,
        address: Address,
        checked: Checked,
        observation: Observation,
        *,
        is_known: bool,
        has_passed: bool,
    ) -> bool:
        """Whether another's listener may have answered the check, or kept it from binding."""
        sighting, failed = observation.others[address], checked.passed is False
        if sighting.reached:
            return True
        match sighting.holder:
            case "agent CLI":
                return False
            case "unknown" if not observation.had_company:
                # If it is there again in the next try, it is taken for the check's own.
                return is_known and sighting.maybe_reached and address not in self._fixed
            case "unknown" | "other run":
                return is_known and (sighting.maybe_reached or failed)
            case "check" | "job" if is_known or address.path or _says_in_use(checked):
                return sighting.maybe_reached or failed
            case "job" if address.kind == "TCP" and sighting.maybe_reached:
                # An agent may have started it on a port that only this tree's code computes.
                return True
            case "check" | "job":
                # The check may compute its port, which shows only once it has run through.
                return not has_passed and (sighting.maybe_reached or (failed and observation.had_company))


def _own_addresses(observation: Observation) -> set[Address]:
    if observation.had_company:
        return observation.own
    # A listener may be too brief to be traced to its process.
    untraced = {address for address, each in observation.others.items() if each.holder == "unknown"}
    return observation.own | untraced


def _says_in_use(checked: Checked) -> bool:
    return checked.passed is False and bool(_IN_USE.search(checked.output))


def _listed(addresses: Collection[Address]) -> str:
    names = ", ".join(map(str, sorted(addresses)[:_MOST_LISTED]))
    return f"{names} and {len(addresses) - _MOST_LISTED} more" if len(addresses) > _MOST_LISTED else names
