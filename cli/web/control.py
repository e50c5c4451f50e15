"""Starting and steering runs. Each is an `orchestrate` process of its own, which outlives the server."""

import os
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from msgspec import Struct

from ...compiler.diagnostics import BrokenSpecs
from ...compiler.errors import UserError
from ...compiler.plan import Json
from ...compiler.yaml.dumper import as_yaml
from ...runtime.control import steering
from ...runtime.control.live_flag import require_live
from ...runtime.control.preflight import Problem
from ...runtime.git.repository import Repository
from ...runtime.model.events import Resumed
from ...runtime.model.state import Status
from ...runtime.storage.journal import Journal
from ...runtime.storage.run_folders import RunFolder, Runs
from ..exit_status import REFUSED
from ..views.messages import command_line
from .team_drafts import TeamDraft

_POLL_SECONDS = 0.05


class Decision(Struct, frozen=True):
    question: str
    approved: bool
    reason: str = ""
    tasks: list[Json] | None = None
    """In place of those that a plan proposes."""


class Control:
    def __init__(self, repository: Repository) -> None:
        self.root = repository.root
        self._turns: defaultdict[str, threading.RLock] = defaultdict(threading.RLock)

    def start(self, draft: TeamDraft) -> str:
        """The id of the run, once it has passed its preflight."""
        flags = {"provider": draft.team.get("executor"), "workers": draft.team.get("workers")}
        words = ["run", "--execute=live", f"--team={draft.name}"]
        words += (f"--{flag}={value}" for flag, value in flags.items() if value)
        words += (f"--input={pair}" for pair in draft.input_pairs())
        runs = Runs.of(self.root)

        def announced(output: str) -> str:
            return next((it.id for it in runs.all() if it.id in output), "") if output else ""

        return announced(self._orchestrate(words, announced))

    def decide(self, folder: RunFolder, decision: Decision) -> Problem | None:
        """Records it, and resumes a run that stopped for it. Gives what keeps the run from going on."""
        _record(folder, decision)
        with self._turns[folder.id]:
            # A run reads the news and records its stop in one transaction, so one that runs will see this.
            status = _settled_status(folder)
            if status in ("paused", "interrupted"):
                return Problem(f"The run is {status}.", "It goes on when you resume it.")
            try:
                if status == "waiting":
                    self.resume(folder)
            except UserError as error:
                return Problem.of(error)
        return None

    def resume(self, folder: RunFolder, limits: Sequence[str] = (), *, retry_blocked: bool = False) -> None:
        words = ["resume", folder.id, *["--retry-blocked"] * retry_blocked]
        words += (f"--limit={pair}" for pair in limits)
        require_live(os.environ, command_line(*words))
        with self._turns[folder.id], closing(Journal(folder.journal)) as journal:
            if _settled_status(folder) != "running":
                journal.read_new()
                self._orchestrate(words, lambda _: Resumed in {type(it.event) for it in journal.read_new()})

    def cancel(self, folder: RunFolder) -> None:
        with self._turns[folder.id]:
            self._orchestrate(["cancel", folder.id])

    def _orchestrate(self, words: list[str], is_under_way: Callable[[str], object] = lambda _: False) -> str:
        """What the command has said by the time that it is under way, or has ended."""
        with TemporaryFile() as said:
            process = subprocess.Popen(
                # Without -P, the repository's own modules would come before ours.
                [sys.executable, "-P", "-m", "teamwright.cli", *words],
                cwd=self.root,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=said,
                start_new_session=True,
            )
            threading.Thread(target=process.wait, daemon=True).start()
            while True:
                code, output = process.returncode, os.pread(said.fileno(), 2**16, 0).decode(errors="replace")
                if code == 0 or (code != REFUSED and is_under_way(output)):
                    return output
                if code is not None:
                    cause, _, remedy = output.strip().removeprefix("Error: ").partition("\n")
                    raise UserError(cause or f"`orchestrate {words[0]}` ended with status {code}.", remedy)
                time.sleep(_POLL_SECONDS)


def _record(folder: RunFolder, decision: Decision) -> None:
    with TemporaryDirectory() as scratch:
        edit = None if decision.tasks is None else Path(scratch, "the edited plan")
        if edit:
            edit.write_text(as_yaml({"tasks": decision.tasks}), "utf-8")
        try:
            steering.decide(
                folder,
                approved=decision.approved,
                question=decision.question,
                reason=decision.reason,
                edit=edit,
            )
        except BrokenSpecs as broken:
            cause = "\n".join(it.message for it in broken.diagnostics)
            raise UserError(cause, "Nothing was decided. Mend the plan, and approve it again.") from None
        except UserError as error:
            raise UserError(error.cause.replace(f"{scratch}/the", "The"), error.remedy) from None


def _settled_status(folder: RunFolder) -> Status:
    """A run that has recorded its stop holds its lock for a moment more, and cannot yet be resumed."""
    with closing(Journal(folder.journal)) as journal:
        run = journal.load()
        while run.status != "running" and folder.is_live():
            time.sleep(_POLL_SECONDS)
            journal.catch_up(run)
    return "running" if run.status == "running" and folder.is_live() else folder.read().status
