"""`--tmux`: opens a pane for each worker, and tells each pane which job to show. See `pane.py`."""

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

PANES_PER_WINDOW = 6
MAX_PANES = 24
_WORKER_JOB_KINDS = ("agent", "command")
# These override the user's own settings, which might keep a dead pane open.
_WINDOW_OPTIONS = {
    "remain-on-exit": "off",
    "pane-border-status": "top",
    "pane-border-format": " #{pane_title} ",
}


@contextmanager
def show_progress_in_panes() -> Generator[Watch]:
    """Like `show_progress`, but also shows each worker's log in a pane."""
    with closing(Panes()) as panes:
        panes.open_first()
        with show_progress() as progress:

            def watch(run: Run, folder: RunFolder, entries: Sequence[JournalEntry]) -> None:
                progress(run, folder, entries)
                # A run keeps going if its panes are closed.
                with suppress(OSError):
                    panes.update(run, folder)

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
        self._jobs: list[int | None] = []  # The id of each pane's job, or None if the pane is idle.
        self._session = self._window = ""
        self._free_in_window = 0

    def open_first(self) -> None:
        inside = bool(os.environ.get("TMUX"))
        try:
            self._session = _tmux(["display-message", "-p", "#{session_id}"]) if inside else ""
            self._add_pane()
        except OSError as error:
            raise UserError(f"tmux cannot open a pane: {error}", "Mend that, or leave out --tmux.") from error
        where, verb = ("window", "select-window") if inside else ("session", "attach")
        tell([Line(f"The workers are in a new tmux {where}:"), Shell(f"tmux {verb} -t {self._name}")])

    def update(self, run: Run, folder: RunFolder) -> None:
        """Frees the panes whose jobs have ended, and assigns a pane to each new job."""
        unassigned = {
            job.started.job: job for job in run.running.values() if job.started.kind in _WORKER_JOB_KINDS
        }
        for pane, id in enumerate(self._jobs):
            if id in unassigned:
                del unassigned[id]
            elif id is not None:
                self._assign(pane, PaneJob())
        for job in unassigned.values():
            if None not in self._jobs:
                if len(self._jobs) == MAX_PANES:
                    return
                self._add_pane()
            self._assign(self._jobs.index(None), PaneJob(str(folder.path), job))

    def close(self) -> None:
        self._stack.close()

    def _assign(self, pane: int, assignment: PaneJob) -> None:
        self._jobs[pane] = assignment.job.started.job if assignment.job else None
        self._files[pane].write(json.encode(assignment) + b"\n")

    def _add_pane(self) -> None:
        path = self._folder / str(len(self._jobs) + 1)
        self._files.append(self._stack.enter_context(path.open("wb", buffering=0)))
        fcntl.flock(self._files[-1], fcntl.LOCK_EX)
        self._jobs.append(None)
        pane_args = ["-c", "/", sys.executable, "-m", PaneJob.__module__, str(path)]
        if not (self._free_in_window and self._split(pane_args)):
            self._open_window(pane_args)
        self._free_in_window -= 1

    def _split(self, pane_args: list[str]) -> bool:
        """Returns False if the window is too small for another pane, or the user has closed it."""
        try:
            split = ["split-window", "-d", "-t", f"{self._window}.{{bottom-right}}", *pane_args]
            _tmux(split, ["select-layout", "-t", self._window, "tiled"])
        except OSError:
            return False
        return True

    def _open_window(self, pane_args: list[str]) -> None:
        name = f"workers-{len(self._jobs)}-up" if self._window else self._name
        options = ["-d", "-P", "-F", "#{session_id} #{window_id}", "-n", name, *pane_args]
        if self._session:
            opened = _tmux(["new-window", "-t", f"{self._session}:", *options])
        else:
            start = ["new-session", "-s", self._name, "-x", "200", "-y", "50", *options]
            opened = _tmux(start, ["set-option", "-t", self._name, "destroy-unattached", "off"])
        self._session, self._window = opened.split()
        self._free_in_window = PANES_PER_WINDOW
        commands = [["set-option", "-w", "-t", self._window, *option] for option in _WINDOW_OPTIONS.items()]
        _tmux(*commands)


def _tmux(*commands: list[str]) -> str:
    words = list(commands[0])
    for command in commands[1:]:
        words += [";", *command]
    # A tmux server that starts here would pass the live flag on to every shell that is later opened in it.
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
