"""Watches the sockets that jobs listen on while a check runs, and notes which the check may have reached.

A thread samples the machine's socket table for as long as any `Observation` is open. The listeners of the
user's own programs belong to no job, so they are not noted. checks/isolation.py draws the conclusions.
"""

import os
import re
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from typing import Literal

import psutil
from msgspec import Struct, field

from ...compiler.capabilities import CLIS
from . import process_tree, reaper, sockets
from .sockets import Address, Counts, SocketId, SocketTable

_MIN_PAUSE_SECONDS = 0.02
_PAUSE_PER_SAMPLE_TIME = 10
"""The pause grows with the time that a sample takes, so that watching uses at most a tenth of a core."""
_MULTICAST_DNS = Address("UDP", 5353)
"""Browsers all share this port."""
_AUTOMATIC_NAME = re.compile("@[0-9a-f]{5}")
"""Linux gives such a name to a Unix socket that asks for none."""
_AGENT_CLI = re.compile(rf"\.?({'|'.join(CLIS)})(\.\w+)?")

Holder = Literal["check", "job", "other run", "agent CLI", "unknown"]
"""Whose a listener is. `job` is any job of this process that is not a check.

`unknown` is a new TCP listener that closed before its process was found, or that no job holds.
"""


class Sighting(Struct):
    """What one check's observation knows about a listener that is not the check's own."""

    holder: Holder
    maybe_reached: bool = False
    """Something connected, and it may have been the check."""
    reached: bool = False
    """One of the check's processes was seen with a connection to it."""


class Observation(Struct, eq=False):
    """The listeners that were seen during one run of a check."""

    numbers: set[int] = set()
    """The numbers that the check's own processes carry."""
    own: set[Address] = set()
    others: dict[Address, Sighting] = {}
    had_company: bool = False
    """Another check ran at the same time."""
    started: float = field(default_factory=time.monotonic)


class _Owner(Struct, frozen=True):
    number: int
    pid: int


class _Listener(Struct, frozen=True):
    address: Address
    holder: Holder | None
    """None if the listener cannot mislead a check, because it is the user's own or is private to a job."""
    number: int | None
    first_seen: float


class _JobProcesses:
    """The jobs' processes at one moment. They are read lazily, since most samples show nothing new."""

    @cached_property
    def numbers(self) -> dict[int, int]:
        return process_tree.marked(reaper.numbers())

    @cached_property
    def owners(self) -> dict[SocketId, _Owner]:
        owners: dict[SocketId, _Owner] = {}
        for pid in self.numbers:
            if keys := list(sockets.held_by(pid)):
                owners |= dict.fromkeys(keys, _Owner(self._job_of(pid), pid))
        return owners

    def _job_of(self, pid: int) -> int:
        """Returns a process's number. The jobs of a run that one of our jobs started count as that job."""
        if self.numbers[pid] not in reaper.numbers():
            for ancestor in _ancestors(pid):
                if self.numbers.get(ancestor, 0) in reaper.numbers():
                    return self.numbers[ancestor]
        return self.numbers[pid]

    def pids(self) -> Iterable[int]:
        """This is a generator so that no process is read on Linux, where the ids are not needed."""
        yield from self.numbers


class Watcher:
    """Shares one sampling thread among all observations. Its methods block, so call them in a thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: list[Observation] = []
        self._thread: threading.Thread | None = None
        self._listeners: dict[SocketId, _Listener] = {}
        self._connections: set[tuple[int, int]] = set()
        self._counts: Counts | None = None
        self._commands_at: dict[Address, set[int]] = {}

    def open(self, observation: Observation) -> None:
        with self._lock:
            self._sample()
            self._open.append(observation)
            if len(self._open) > 1:
                for running in self._open:
                    running.had_company = True
            self._note_listeners()
            if self._thread is None:
                self._thread = threading.Thread(target=self._watch, name="listeners", daemon=True)
                self._thread.start()

    def close(self, observation: Observation) -> None:
        with self._lock:
            if observation in self._open:
                self._sample()
                self._open.remove(observation)

    def held(self, addresses: set[Address]) -> set[Address]:
        """Returns those of the addresses on which a job still listens."""
        with self._lock:
            self._sample()
            return addresses & {listener.address for listener in self._listeners.values() if listener.number}

    def lingering(self) -> set[Address]:
        """Returns the closed ports that the system withholds from a plain `bind` for up to a minute."""
        with self._lock:
            self._sample()
            listening = {listener.address for listener in self._listeners.values()}
            used = {Address("TCP", port) for port, _ in self._connections}
            return used - listening

    def is_recurring(self, address: Address) -> bool:
        """Whether more than one command has listened there, which seldom happens by chance."""
        with self._lock:
            return len(self._commands_at.get(address, ())) > 1

    def _watch(self) -> None:
        pause = _MIN_PAUSE_SECONDS
        while True:
            time.sleep(pause)
            with self._lock:
                if not self._open:
                    self._thread = None
                    return
                started = time.thread_time()
                with suppress(OSError):  # A temporary lack of descriptors must not end the thread.
                    self._sample()
                pause = max(_MIN_PAUSE_SECONDS, (time.thread_time() - started) * _PAUSE_PER_SAMPLE_TIME)

    def _sample(self) -> None:
        processes = _JobProcesses()
        counts_before, self._counts = self._counts, sockets.read_counts()
        table = sockets.read_table(processes.pids())
        counts_after = sockets.read_counts()
        known = {listener.address for listener in self._listeners.values()} | set(table.listeners.values())
        earlier = list(self._listeners.values())
        self._listeners = {
            key: self._listeners.get(key) or self._identify(key, address, processes)
            for key, address in table.listeners.items()
        }
        self._note_listeners()
        if _may_have_missed_a_connection(counts_before, counts_after):
            self._note_all_as_maybe_reached([*earlier, *self._listeners.values()])
        if self._open:
            for ports in table.connections.keys() - self._connections:
                self._note_connection(ports, table, known, processes)
        self._connections = set(table.connections)

    def _note_all_as_maybe_reached(self, listeners: list[_Listener]) -> None:
        for observation in self._open:
            for listener in listeners:
                if sighting := observation.others.get(listener.address):
                    sighting.maybe_reached = True

    def _identify(self, key: SocketId, address: Address, processes: _JobProcesses) -> _Listener:
        now = time.monotonic()
        if address == _MULTICAST_DNS or _AUTOMATIC_NAME.fullmatch(address.path):
            return _Listener(address, None, None, now)
        owner = processes.owners.get(key)
        if owner is None:
            is_new = bool(self._open) and address.kind == "TCP"
            return _Listener(address, "unknown" if is_new else None, None, now)
        if _is_private(address, owner.pid):
            return _Listener(address, None, None, now)
        self._commands_at.setdefault(address, set()).add(owner.number)
        return _Listener(address, self._holder(owner), owner.number, now)

    def _holder(self, owner: _Owner) -> Holder:
        if _is_agent_cli(owner.pid):
            return "agent CLI"
        if any(owner.number in observation.numbers for observation in self._open):
            return "check"
        return "job" if owner.number in reaper.numbers() else "other run"

    def _note_listeners(self) -> None:
        oldest = min((observation.started for observation in self._open), default=0)
        for listener in self._listeners.values():
            # An unknown listener that is older than every running check must be the user's.
            if listener.holder is None or (listener.holder == "unknown" and listener.first_seen < oldest):
                continue
            for observation in self._open:
                if listener.number in observation.numbers:
                    observation.own.add(listener.address)
                    continue
                sighting = observation.others.setdefault(listener.address, Sighting(listener.holder))
                if listener.holder in ("check", "job") and sighting.holder != "job":
                    sighting.holder = listener.holder
                # Only TCP connections show in the table, so any other listener may have been reached.
                sighting.maybe_reached |= listener.address.kind != "TCP"

    def _note_connection(
        self, ports: tuple[int, int], table: SocketTable, known: set[Address], processes: _JobProcesses
    ) -> None:
        """Either end may be all that is left of a connection, so listener port is tried as the server's."""
        has_no_listener = not any(Address("TCP", port) in known for port in ports)
        for server, client in (ports, ports[::-1]):
            address = Address("TCP", server)
            for observation in self._open:
                if has_no_listener:  # The listener opened and closed between two samples.
                    observation.others.setdefault(address, Sighting("unknown")).maybe_reached = True
                elif address in known and (sighting := observation.others.get(address)):
                    key = table.connections.get((client, server))
                    owner = processes.owners.get(key) if key else None
                    sighting.reached |= owner is not None and owner.number in observation.numbers
                    sighting.maybe_reached |= owner is None or sighting.reached


@cache
def watcher() -> Watcher:
    return Watcher()


def _may_have_missed_a_connection(before: Counts | None, after: Counts | None) -> bool:
    """A connection that is both made and reset between two samples shows in neither."""
    if before is None or after is None:
        return True
    return after.accepted != before.accepted and after.reset != before.reset


def _is_private(address: Address, pid: int) -> bool:
    """Whether it is a Unix socket in a job's checkout or temporary folder, or in its sandbox's own /tmp."""
    if not address.path or address.path.startswith("@"):
        return False
    if not (address.path.startswith("/") and os.path.lexists(address.path)):
        return True
    variables = _variables(pid)
    for name in ("TMPDIR", "PWD"):
        folder = variables.get(name)
        if folder and folder != "/tmp" and address.path.startswith(f"{folder}/"):
            return True
    return False


def _is_agent_cli(pid: int) -> bool:
    """Agent CLIs listen for their own purposes for as long as they run, so checks must not wait for them."""
    names = [word.rpartition("/")[2] for word in _command(pid)[:4]]
    if not names:
        return False
    program = names[0]
    if program in ("node", "bun"):  # The CLI is then the script, which follows any options.
        program = next((name for name in names[1:] if not name.startswith("-")), "")
    return bool(_AGENT_CLI.fullmatch(program))


def _ancestors(pid: int) -> list[int]:
    try:
        return [parent.pid for parent in psutil.Process(pid).parents()]
    except psutil.Error:
        return []


def _command(pid: int) -> list[str]:
    try:
        return psutil.Process(pid).cmdline()
    except psutil.Error:
        return []


def _variables(pid: int) -> dict[str, str]:
    try:
        return psutil.Process(pid).environ()
    except psutil.Error:
        return {}
