"""Watches the sockets that jobs listen on while a check runs, and notes what the check could have reached.

A thread samples the machine's socket table for as long as any `Observation` is open. The listeners of the
user's own programs belong to no job, so they are never noted.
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

_SHORTEST_PAUSE = 0.02
_PAUSE_PER_WORK = 10
"""Where a sample is slow, the pause grows, so that watching takes at most a tenth of a core."""
_MULTICAST_DNS = Address("UDP", 5353)
"""Browsers all share this port."""
_AUTOMATIC_NAME = re.compile("@[0-9a-f]{5}")
"""Linux gives such a name to a Unix socket that asks for none."""
_AGENT_CLI = re.compile(rf"\.?({'|'.join(CLIS)})(\.\w+)?")

Holder = Literal["check", "job", "other run", "agent CLI", "unknown"]
"""`job` is any job of this process but a check.

`unknown` is for a new TCP listener that went before its process was found, or that no job holds.
"""


class Sighting(Struct):
    """What is known of another's listener, during one check."""

    holder: Holder
    maybe_reached: bool = False
    """Something connected, and it may have been the check."""
    reached: bool = False
    """One of the check's processes was seen with a connection to it."""


class Observation(Struct, eq=False):
    numbers: set[int] = set()
    """The marks of the check's own processes."""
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
    """None for one that no check can be misled by: the user's own, or a private one."""
    number: int | None
    first_seen: float


class _Processes:
    """The jobs' processes at one moment. Most samples show nothing new, and never ask."""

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
        """A job may start a run of its own, whose jobs are then part of it."""
        if self.numbers[pid] not in reaper.numbers():
            for ancestor in _ancestors(pid):
                if self.numbers.get(ancestor, 0) in reaper.numbers():
                    return self.numbers[ancestor]
        return self.numbers[pid]

    def pids(self) -> Iterable[int]:
        yield from self.numbers


class Watcher:
    """Its methods read the disk, so call them in a thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: list[Observation] = []
        self._thread: threading.Thread | None = None
        self._listeners: dict[SocketId, _Listener] = {}
        self._connections: set[tuple[int, int]] = set()
        self._counts: Counts | None = None
        self._users: dict[Address, set[int]] = {}

    def open(self, observation: Observation) -> None:
        with self._lock:
            self._sample()
            self._open.append(observation)
            for each in self._open:
                each.had_company |= len(self._open) > 1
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
        """Those on which a job still listens."""
        with self._lock:
            self._sample()
            return addresses & {each.address for each in self._listeners.values() if each.number}

    def lingering(self) -> set[Address]:
        """Ports that are closed, and that the system keeps from a plain `bind` for up to a minute."""
        with self._lock:
            self._sample()
            listening = {each.address for each in self._listeners.values()}
            used = {Address("TCP", port) for port, _ in self._connections}
            return used - listening

    def is_recurring(self, address: Address) -> bool:
        """Whether more than one command has listened there, which seldom happens by chance."""
        with self._lock:
            return len(self._users.get(address, ())) > 1

    def _watch(self) -> None:
        pause = _SHORTEST_PAUSE
        while True:
            time.sleep(pause)
            with self._lock:
                if not self._open:
                    self._thread = None
                    return
                started = time.thread_time()
                with suppress(OSError):  # A passing lack of descriptors must not end the watch.
                    self._sample()
                pause = max(_SHORTEST_PAUSE, (time.thread_time() - started) * _PAUSE_PER_WORK)

    def _sample(self) -> None:
        processes = _Processes()
        counts_before, self._counts = self._counts, sockets.read_counts()
        table = sockets.read_table(processes.pids())
        counts_after = sockets.read_counts()
        known = {each.address for each in self._listeners.values()} | set(table.listeners.values())
        earlier = list(self._listeners.values())
        self._listeners = {
            key: self._listeners.get(key) or self._identify(key, address, processes)
            for key, address in table.listeners.items()
        }
        self._note_listeners()
        listeners = [*earlier, *self._listeners.values()]
        if _may_have_missed_a_connection(counts_before, counts_after):
            for observation in self._open:
                for sighting in filter(None, (observation.others.get(each.address) for each in listeners)):
                    sighting.maybe_reached = True
        for ports in table.connections.keys() - self._connections if self._open else ():
            self._note_connection(ports, table, known, processes)
        self._connections = set(table.connections)

    def _identify(self, key: SocketId, address: Address, processes: _Processes) -> _Listener:
        now = time.monotonic()
        if address == _MULTICAST_DNS or _AUTOMATIC_NAME.fullmatch(address.path):
            return _Listener(address, None, None, now)
        owner = processes.owners.get(key)
        if owner is None:
            is_new = bool(self._open) and address.kind == "TCP"
            return _Listener(address, "unknown" if is_new else None, None, now)
        if _is_private(address, owner.pid):
            return _Listener(address, None, None, now)
        self._users.setdefault(address, set()).add(owner.number)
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
            # One that is older than every running check is not theirs, so it is the user's.
            if listener.holder is None or (listener.holder == "unknown" and listener.first_seen < oldest):
                continue
            for observation in self._open:
                if listener.number in observation.numbers:
                    observation.own.add(listener.address)
                    continue
                sighting = observation.others.setdefault(listener.address, Sighting(listener.holder))
                if listener.holder in ("check", "job") and sighting.holder != "job":
                    sighting.holder = listener.holder
                # Only TCP leaves traces.
                sighting.maybe_reached |= listener.address.kind != "TCP"

    def _note_connection(
        self, ports: tuple[int, int], table: SocketTable, known: set[Address], processes: _Processes
    ) -> None:
        """Either end may be all that is left of a connection, so each port is tried as the server's."""
        has_no_listener = not any(Address("TCP", port) in known for port in ports)
        for server, client in (ports, ports[::-1]):
            address = Address("TCP", server)
            for observation in self._open:
                if has_no_listener:  # It came and went between two samples.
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
    """A connection that is both made and reset between two samples is in neither."""
    if before is None or after is None:
        return True
    return after.accepted != before.accepted and after.reset != before.reset


def _is_private(address: Address, pid: int) -> bool:
    """A Unix socket in a job's own checkout or temporary folder, or in a /tmp that only its sandbox has."""
    if not address.path or address.path.startswith("@"):
        return False
    if not (address.path.startswith("/") and os.path.lexists(address.path)):
        return True
    variables = _variables(pid)
    folders = (variables.get(name) for name in ("TMPDIR", "PWD"))
    return any(address.path.startswith(f"{folder}/") for folder in folders if folder and folder != "/tmp")


def _is_agent_cli(pid: int) -> bool:
    """An agent CLI listens for as long as it lives, for its own purposes. It may be a script of Node's."""
    program, *arguments = [word.rpartition("/")[2] for word in _command(pid)[:4]] or [""]
    if program in ("node", "bun"):
        program = next((word for word in arguments if not word.startswith("-")), "")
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
