"""Runs one program to its end, and takes all that it started along."""

import asyncio
import errno
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct

from ...compiler.plan import Command
from ..model.jobs import Failure
from . import clock, process_tree, reaper
from .masking import mask
from .output import Stream
from .pipes import Pipes

GRACE = 1.0
"""Seconds between SIGTERM and SIGKILL."""
_GLANCE = 0.01
"""Seconds. Many commands are over by then, and watching them would cost more than they do."""
_BRIEF = 1.0
"""Seconds. Process ids cannot go all the way round in this time, so a later process has a higher one."""


class Launch(Struct, frozen=True, kw_only=True):
    argv: tuple[str, ...]
    folder: Path
    env: Mapping[str, str]
    timeout: float
    idle_timeout: float | None = None
    stdin: str = ""
    channel: int | None = None
    """A socket that is both its stdin and its stdout."""


def argv_of(command: Command) -> tuple[str, ...]:
    return ("/bin/sh", "-c", command) if isinstance(command, str) else command


def with_output(failure: Failure, output: str) -> Failure:
    """Adds the evidence to how a process ended."""
    output = output.strip()
    return Failure(failure.category, f"{failure.detail}\n{output}") if output else failure


class Process:
    """`out` takes stderr too, in the order of writing, unless there is an `err`."""

    def __init__(self, launch: Launch, out: Stream, err: Stream | None = None) -> None:
        self._launch, self._out, self._err = launch, out, err
        self._loop = asyncio.get_running_loop()
        self._over: asyncio.Future[Failure | None] = self._loop.create_future()
        self._exited = asyncio.Event()
        self._watchers: list[asyncio.TimerHandle | asyncio.Task[None]] = []
        number = reaper.next_number()
        self._numbers = range(number, number + 1)

    def stop(self, after: float) -> asyncio.TimerHandle:
        """For a reader that has all that it needs: ends the process, which then counts as a success."""
        return self._loop.call_later(after, self._settle, None)

    async def run(self) -> Failure | None:
        """None if it exited 0. However this ends, cancellation included, no descendant is left."""
        with closing(Pipes(self._fail)) as pipes:
            try:
                child = self._start(pipes)
            except (OSError, ValueError) as error:
                return Failure("executor", mask(_why_not_started(self._launch, error)))
            started = time.monotonic()
            try:
                return await self._wait(pipes)
            finally:
                await self._end(child, started)

    def _start(self, pipes: Pipes) -> subprocess.Popen[bytes]:
        launch, out = self._launch, pipes.to(self._out)
        text = pipes.holding(launch.stdin.encode(errors="replace")) if launch.stdin else None
        child = subprocess.Popen(
            launch.argv,
            cwd=launch.folder,
            env={**launch.env, "PWD": str(launch.folder), process_tree.VARIABLE: str(self._numbers[0])},
            stdin=text or launch.channel or subprocess.DEVNULL,
            stdout=launch.channel or out,
            stderr=pipes.to(self._err) if self._err else out,
            start_new_session=True,
        )
        process_tree.mark(child.pid, self._numbers[0])
        self._watch_exit(child)
        return child

    def _watch_exit(self, child: subprocess.Popen[bytes]) -> None:
        def on_exit() -> None:
            self._exited.set()
            self._settle(_exit_failure(child.returncode))

        def on_readable() -> None:
            self._loop.remove_reader(handle)
            os.close(handle)
            _kill_group(child)
            child.wait()
            on_exit()

        def in_thread() -> None:
            child.wait()
            # Python cannot wait here without reaping, so the signal follows as closely as it can.
            process_tree.signal_group(child.pid, signal.SIGKILL)
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(on_exit)

        try:
            handle = os.pidfd_open(child.pid)
        except (AttributeError, OSError):  # macOS, or Linux before 5.3
            threading.Thread(target=in_thread, daemon=True).start()
        else:
            self._loop.add_reader(handle, on_readable)

    async def _wait(self, pipes: Pipes) -> Failure | None:
        self._watchers.append(self._loop.call_later(_GLANCE, self._watch, pipes))
        try:
            return await self._over
        finally:
            for watcher in self._watchers:
                watcher.cancel()

    def _watch(self, pipes: Pipes) -> None:
        if self._over.done():
            return
        pipes.listen()
        self._watchers = [self._loop.create_task(self._end_when_late())]
        if limit := self._launch.idle_timeout:
            self._watchers.append(self._loop.create_task(self._end_when_idle(pipes, limit)))

    async def _end_when_late(self) -> None:
        await clock.sleep(self._launch.timeout - _GLANCE)
        self._settle(Failure("timeout", f"It ran out of time after {self._launch.timeout:.4g} s."))

    async def _end_when_idle(self, pipes: Pipes, limit: float) -> None:
        idleness = Idleness(self._numbers, self._launch.folder, limit)
        await asyncio.sleep(limit / 5)
        while not await asyncio.to_thread(idleness.is_idle, pipes.last_output):
            await asyncio.sleep(limit / 5)
        detail = f"It was idle for {limit:g} s, with no output, CPU use or file changes."
        self._settle(Failure("timeout", detail))

    async def _end(self, child: subprocess.Popen[bytes], started: float) -> None:
        try:
            if child.returncode is None:
                process_tree.signal_group(child.pid, signal.SIGTERM)
                await self._exit_within(GRACE)
        finally:
            _kill_group(child)
            process_tree.end(self._numbers, since=child.pid if time.monotonic() - started < _BRIEF else None)
        if not self._exited.is_set():
            await self._exit_within(GRACE)

    async def _exit_within(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._exited.wait(), seconds)

    def _settle(self, failure: Failure | None) -> None:
        if not self._over.done():
            self._over.set_result(failure)

    def _fail(self, error: BaseException) -> None:
        if not self._over.done():
            self._over.set_exception(error)


def _kill_group(child: subprocess.Popen[bytes]) -> None:
    """Once a child is reaped, its id may be given to a stranger."""
    if child.returncode is None:
        process_tree.signal_group(child.pid, signal.SIGKILL)


def _exit_failure(code: int) -> Failure | None:
    if code < 0:
        return Failure("executor", f"It was ended by signal {-code} ({signal.strsignal(-code)}).")
    return Failure("executor", f"It exited with status {code}.") if code else None


def _why_not_started(launch: Launch, error: OSError | ValueError) -> str:
    values = {"an argument": max(launch.argv, key=lambda word: ("\0" in word, len(word)))}
    values |= {f"the variable {name}": value for name, value in launch.env.items()}
    if holder := next((name for name, value in values.items() if "\0" in value), None):
        return f"It could not be started: {holder} holds a NUL character."
    if isinstance(error, OSError) and error.errno == errno.E2BIG:
        longest = max(values, key=lambda name: len(values[name]))
        return (
            f"It could not be started: {longest} is too long for the system "
            f"({len(values[longest]):,} characters). Pass so much text in a file."
        )
    if isinstance(error, FileNotFoundError) and error.filename == launch.folder:
        return f"It could not be started: its folder {launch.folder} is gone."
    reason = error.strerror if isinstance(error, OSError) else error
    return f"`{launch.argv[0]}` could not be started: {reason}."


class Idleness:
    def __init__(self, numbers: range, folder: Path, limit: float) -> None:
        self._numbers, self._folder, self._limit = numbers, folder, limit
        self._cpu: dict[int, bytes] = {}
        self._last_sign = clock.now()
        self._wall_offset = time.time() - self._last_sign
        """Turns file dates into clock time. It is as of the last sign, since a suspension shifts it."""

    def is_idle(self, last_output: float) -> bool:
        """Looks for signs of life, cheapest first. It reads the disk, so call it in a thread."""
        now, earlier_sign = clock.now(), self._last_sign
        cpu = process_tree.cpu_times(process_tree.members(self._numbers))
        self._last_sign = now if cpu != self._cpu else max(self._last_sign, last_output)
        self._cpu = cpu
        if now - self._last_sign >= self._limit:
            changed = min(now, _last_change(self._folder) - self._wall_offset)
            self._last_sign = max(self._last_sign, changed)
        if self._last_sign > earlier_sign:
            self._wall_offset = time.time() - now
        return now - self._last_sign >= self._limit


def _last_change(folder: Path) -> float:
    newest = 0.0
    for parent, _, names in os.walk(folder):
        for name in (".", *names):
            with suppress(OSError):
                newest = max(newest, os.lstat(f"{parent}/{name}").st_ctime)
    return newest
