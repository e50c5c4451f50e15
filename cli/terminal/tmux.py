"""`--tmux`: a pane for each worker, and which job each one shows."""

import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from msgspec import json

from ...compiler.errors import UserError
from ...runtime.control.live_flag import LIVE_FLAG
from ...runtime.model.state import Run
from ...runtime.storage.journal import JournalEntry
from ...runtime.storage.run_folders import RunFolder
from ..views.page import Line, Shell
from .output import tell
from .pane import PaneJob
from .progress import Watch, show_progress

PANES_PER_WINDOW, MOST_PANES = 6, 24
_HOLD_A_WORKER = ("agent", "command")
# The user's own settings must not keep a dead pane.
_WINDOW_OPTIONS = {
    "remain-on-exit": "off",
    "pane-border-status": "top",
    "pane-border-format": " #{pane_title} ",
}


@contextmanager
def show_progress_in_panes() -> Generator[Watch]:
    """As `show_progress`, and with the panes."""
    with closing(Panes()) as panes:
        panes.open_first()
        with show_progress() as progress:

            def watch(run: Run, folder: RunFolder, entries: Sequence[JournalEntry]) -> None:
                progress(run, folder, entries)
                # A run outlives its panes.
                with suppress(OSError):
                    panes.seat(run, folder)

            yield watch


class Panes:
    def __init__(self) -> None:
        if not shutil.which("tmux"):
            raise UserError(
                "--tmux needs tmux, which is not on the PATH.", "Install it, or leave out --tmux."
            )
        self._name = f"teamwright-{os.getpid()}"
        self._stack = ExitStack()
        self._folder = Path(
            self._stack.enter_context(tempfile.TemporaryDirectory(prefix="teamwright-panes-"))
        )
        self._files: list[BinaryIO] = []
        self._jobs: list[int | None] = []
        self._session = self._window = ""
        self._room = 0

    def open_first(self) -> None:
        inside = bool(os.environ.get("TMUX"))
        try:
            self._session = _tmux(["display-message", "-p", "#{session_id}"]) if inside else ""
            self._add()
        except OSError as error:
            raise UserError(f"tmux cannot open a pane: {error}", "Mend that, or leave out --tmux.") from error
        where, verb = ("window", "select-window") if inside else ("session", "attach")
        tell([Line(f"The workers are in a new tmux {where}:"), Shell(f"tmux {verb} -t {self._name}")])

    def seat(self, run: Run, folder: RunFolder) -> None:
        at_work = {it.started.job: it for it in run.running.values() if it.started.kind in _HOLD_A_WORKER}
        for seat, id in enumerate(self._jobs):
            if id is not None and not at_work.pop(id, None):
                self._assign(seat, PaneJob())
        for job in at_work.values():
            if None not in self._jobs:
                if len(self._jobs) == MOST_PANES:
                    return
                self._add()
            self._assign(self._jobs.index(None), PaneJob(str(folder.path), job))

    def close(self) -> None:
        self._stack.close()

    def _assign(self, seat: int, turn: PaneJob) -> None:
        self._jobs[seat] = turn.job.started.job if turn.job else None
        self._files[seat].write(json.encode(turn) + b"\n")

    def _add(self) -> None:
        path = self._folder / str(len(self._jobs) + 1)
        self._files.append(self._stack.enter_context(path.open("wb", buffering=0)))
        fcntl.flock(self._files[-1], fcntl.LOCK_EX)
        self._jobs.append(None)
        pane = ["-c", "/", sys.executable, "-m", PaneJob.__module__, str(path)]
        if not (self._room and self._split(pane)):
            self._open_window(pane)
        self._room -= 1

    def _split(self, pane: list[str]) -> bool:
        """It fails where the window is too small, or the user has closed it."""
        try:
            split = ["split-window", "-d", "-t", f"{self._window}.{{bottom-right}}", *pane]
            _tmux(split, ["select-layout", "-t", self._window, "tiled"])
        except OSError:
            return False
        return True

    def _open_window(self, pane: list[str]) -> None:
        name = f"workers-{len(self._jobs)}-up" if self._window else self._name
        options = ["-d", "-P", "-F", "#{session_id} #{window_id}", "-n", name, *pane]
        if self._session:
            opened = _tmux(["new-window", "-t", f"{self._session}:", *options])
        else:
            start = ["new-session", "-s", self._name, "-x", "200", "-y", "50", *options]
            opened = _tmux(start, ["set-option", "-t", self._name, "destroy-unattached", "off"])
        self._session, self._window = opened.split()
        self._room = PANES_PER_WINDOW
        _tmux(*(["set-option", "-w", "-t", self._window, *option] for option in _WINDOW_OPTIONS.items()))


def _tmux(*commands: list[str]) -> str:
    words = [word for command in commands for word in (";", *command)][1:]
    # A server that starts here hands its environment to every shell that the user opens in it later.
    environment = {name: value for name, value in os.environ.items() if name != LIVE_FLAG}
    try:
        done = subprocess.run(
            ["tmux", *words], stdin=subprocess.DEVNULL, capture_output=True, env=environment, timeout=10
        )
    except subprocess.TimeoutExpired as error:
        raise OSError("its server does not answer.") from error
    if done.returncode or (done.stderr and not done.stdout):
        raise OSError(done.stderr.decode(errors="replace").strip())
    return done.stdout.decode().strip()
