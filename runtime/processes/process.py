"""Runs one program to its end, and then kills everything that it started."""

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
from msgspec.structs import replace

from ...compiler.plan import Command
from ..model.jobs import Failure
from . import clock, process_tree, reaper
from .idleness import IdleDetector
from .masking import mask
from .output import Stream
from .pipes import Pipes

GRACE = 1.0
"""Seconds between SIGTERM and SIGKILL."""
_WATCH_DELAY = 0.01
"""Seconds before pipes are polled and timers are set. Many commands have ended by then."""
_PID_WRAP_SECONDS = 1.0
"""Process ids cannot wrap all the way round in this time, so a descendant's id is near its ancestor's."""


class Launch(Struct, frozen=True, kw_only=True):
    argv: tuple[str, ...]
    folder: Path
    env: Mapping[str, str]
    timeout: float
    idle_timeout: float | None = None
    stdin: str = ""
    channel: int | None = None
    """A socket that serves as both the program's stdin and its stdout."""
    stop_signal: signal.Signals = signal.SIGTERM
    """What the program is sent first when it must end. SIGKILL follows."""


def argv_of(command: Command) -> tuple[str, ...]:
    return ("/bin/sh", "-c", command) if isinstance(command, str) else command


def with_output(failure: Failure, output: str) -> Failure:
    """Appends a process's output to the description of its failure."""
    output = output.strip()
    if not output:
        return failure
    return replace(failure, detail=f"{failure.detail}\n{output}")


class Process:
    """One run of a program. Without `err`, stderr also goes to `out`, in the order of writing."""

    def __init__(self, launch: Launch, out: Stream, err: Stream | None = None) -> None:
        self._launch = launch
        self._out = out
        self._err = err
        self._loop = asyncio.get_running_loop()
        self._result: asyncio.Future[Failure | None] = self._loop.create_future()
        self._exited = asyncio.Event()
        self._watchers: list[asyncio.TimerHandle | asyncio.Task[None]] = []
        number = reaper.next_number()
        self._numbers = range(number, number + 1)

    def stop(self, after: float) -> asyncio.TimerHandle:
        """Ends the process after a delay, as a success. A reader calls this once it has its answer."""
        return self._loop.call_later(after, self._set_result, None)

    async def run(self) -> Failure | None:
        """Returns None if the program exits 0. No descendant outlives this call, even if it is cancelled."""
        with closing(Pipes(self._set_error)) as pipes:
            try:
                child = self._start(pipes)
            except (OSError, ValueError) as error:
                return Failure("executor", mask(_why_not_started(self._launch, error)))
            started = time.monotonic()
            try:
                return await self._wait(pipes)
            finally:
                await self._kill_all(child, started)

    def _start(self, pipes: Pipes) -> subprocess.Popen[bytes]:
        launch = self._launch
        out = pipes.open_output(self._out)
        err = pipes.open_output(self._err) if self._err else out
        if launch.stdin:
            stdin = pipes.open_input(launch.stdin.encode(errors="replace"))
        else:
            stdin = launch.channel or subprocess.DEVNULL
        child = subprocess.Popen(
            launch.argv,
            cwd=launch.folder,
            env={**launch.env, "PWD": str(launch.folder), process_tree.VARIABLE: str(self._numbers[0])},
            stdin=stdin,
            stdout=launch.channel or out,
            stderr=err,
            start_new_session=True,
        )
        process_tree.mark(child.pid, self._numbers[0])
        reaper.report_groups()
        self._watch_exit(child)
        return child

    def _watch_exit(self, child: subprocess.Popen[bytes]) -> None:
        def on_exit() -> None:
            self._exited.set()
            self._set_result(_exit_failure(child.returncode))

        def on_readable() -> None:
            self._loop.remove_reader(pidfd)
            os.close(pidfd)
            _kill_group(child)
            child.wait()
            on_exit()

        def wait_in_thread() -> None:
            child.wait()
            # Python cannot wait without reaping here, so the signal follows as soon as possible.
            process_tree.signal_group(child.pid, signal.SIGKILL)
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(on_exit)

        try:
            pidfd = os.pidfd_open(child.pid)
        except (AttributeError, OSError):  # macOS, or Linux before 5.3
            threading.Thread(target=wait_in_thread, daemon=True).start()
        else:
            self._loop.add_reader(pidfd, on_readable)

    async def _wait(self, pipes: Pipes) -> Failure | None:
        self._watchers.append(self._loop.call_later(_WATCH_DELAY, self._start_watchers, pipes))
        try:
            return await self._result
        finally:
            for watcher in self._watchers:
                watcher.cancel()

    def _start_watchers(self, pipes: Pipes) -> None:
        if self._result.done():
            return
        pipes.start_reading()
        self._watchers = [self._loop.create_task(self._enforce_timeout())]
        if limit := self._launch.idle_timeout:
            self._watchers.append(self._loop.create_task(self._enforce_idle_timeout(pipes, limit)))

    async def _enforce_timeout(self) -> None:
        await clock.sleep(self._launch.timeout - _WATCH_DELAY)
        detail = f"It ran out of time after {self._launch.timeout:.4g} s."
        self._set_result(Failure("timeout", detail, code="out_of_time"))

    async def _enforce_idle_timeout(self, pipes: Pipes, limit: float) -> None:
        detector = IdleDetector(self._numbers, self._launch.folder, limit)
        await asyncio.sleep(limit / 5)
        while not await asyncio.to_thread(detector.is_idle, pipes.last_output):
            await asyncio.sleep(limit / 5)
        detail = f"It was idle for {limit:g} s, with no output, CPU use or file changes."
        self._set_result(Failure("timeout", detail))

    async def _kill_all(self, child: subprocess.Popen[bytes], started: float) -> None:
        try:
            if child.returncode is None:
                process_tree.signal_group(child.pid, self._launch.stop_signal)
                await self._wait_for_exit(GRACE)
        finally:
            _kill_group(child)
            was_brief = time.monotonic() - started < _PID_WRAP_SECONDS
            process_tree.end(self._numbers, since=child.pid if was_brief else None)
            reaper.report_groups()
        if not self._exited.is_set():
            await self._wait_for_exit(GRACE)

    async def _wait_for_exit(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._exited.wait(), seconds)

    def _set_result(self, failure: Failure | None) -> None:
        if not self._result.done():
            self._result.set_result(failure)

    def _set_error(self, error: BaseException) -> None:
        if not self._result.done():
            self._result.set_exception(error)


def _kill_group(child: subprocess.Popen[bytes]) -> None:
    """Does nothing once the child is reaped, because its id may then belong to another process."""
    if child.returncode is None:
        process_tree.signal_group(child.pid, signal.SIGKILL)


def _exit_failure(code: int) -> Failure | None:
    if code < 0:
        return Failure("executor", f"It was ended by signal {-code} ({signal.strsignal(-code)}).")
    if code > 0:
        return Failure("executor", f"It exited with status {code}.")
    return None


def _why_not_started(launch: Launch, error: OSError | ValueError) -> str:
    # One argument stands for them all: one with a NUL if there is any, and otherwise the longest.
    values = {"an argument": max(launch.argv, key=lambda word: ("\0" in word, len(word)))}
    for name, value in launch.env.items():
        values[f"the variable {name}"] = value
    for label, value in values.items():
        if "\0" in value:
            return f"It could not be started: {label} holds a NUL character."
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
