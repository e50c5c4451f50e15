"""Starts and steers runs for the page. Each run is a separate process, so it outlives the server."""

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
    """The edited tasks, which replace those that the plan proposes."""


class Control:
    def __init__(self, repository: Repository) -> None:
        self.root = repository.root
        self._run_locks: defaultdict[str, threading.RLock] = defaultdict(threading.RLock)

    def start(self, draft: TeamDraft) -> str:
        """Starts a run, and returns its id once it has passed its preflight."""
        flags = {"provider": draft.team.get("executor"), "workers": draft.team.get("workers")}
        words = ["run", "--execute=live", f"--team={draft.name}"]
        words += [f"--{flag}={value}" for flag, value in flags.items() if value]
        words += [f"--input={pair}" for pair in draft.input_pairs()]
        runs = Runs.of(self.root)

        def run_id_in(output: str) -> str:
            if output:
                for folder in runs.all():
                    if folder.id in output:
                        return folder.id
            return ""

        return run_id_in(self._orchestrate(words, run_id_in))

    def decide(self, folder: RunFolder, decision: Decision) -> Problem | None:
        """Records a decision and resumes the run if it waited. Returns what stops it from going on."""
        _record_decision(folder, decision)
        with self._run_locks[folder.id]:
            # A run reads new entries and records its stop in one transaction, so a run that is still
            # going cannot miss the decision.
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
        words = ["resume", folder.id]
        if retry_blocked:
            words.append("--retry-blocked")
        words += [f"--limit={pair}" for pair in limits]
        require_live(os.environ, command_line(*words))
        with self._run_locks[folder.id], closing(Journal(folder.journal)) as journal:

            def has_resumed(_output: str) -> bool:
                return any(isinstance(entry.event, Resumed) for entry in journal.read_new())

            if _settled_status(folder) != "running":
                journal.read_new()  # This skips the entries of earlier resumes.
                self._orchestrate(words, has_resumed)

    def cancel(self, folder: RunFolder) -> None:
        with self._run_locks[folder.id]:
            self._orchestrate(["cancel", folder.id])

    def _orchestrate(self, words: list[str], has_started: Callable[[str], object] = lambda _: False) -> str:
        """Runs `orchestrate`, and returns its stderr once `has_started` accepts it or the command ends."""
        with TemporaryFile() as stderr:
            process = subprocess.Popen(
                # Without -P, the repository's own modules would come before ours.
                [sys.executable, "-P", "-m", "teamwright.cli", *words],
                cwd=self.root,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                start_new_session=True,
            )
            threading.Thread(target=process.wait, daemon=True).start()
            while True:
                # The exit code is read first, so the output of a process that has ended is complete.
                code = process.returncode
                output = os.pread(stderr.fileno(), 2**16, 0).decode(errors="replace")
                if code == 0 or (code != REFUSED and has_started(output)):
                    return output
                if code is not None:
                    cause, _, remedy = output.strip().removeprefix("Error: ").partition("\n")
                    raise UserError(cause or f"`orchestrate {words[0]}` ended with status {code}.", remedy)
                time.sleep(_POLL_SECONDS)


def _record_decision(folder: RunFolder, decision: Decision) -> None:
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
            cause = "\n".join(finding.message for finding in broken.diagnostics)
            raise UserError(cause, "Nothing was decided. Mend the plan, and approve it again.") from None
        except UserError as error:
            raise UserError(error.cause.replace(f"{scratch}/the", "The"), error.remedy) from None


def _settled_status(folder: RunFolder) -> Status:
    """Returns the run's status once it can be acted on: a stopped run holds its lock a moment longer."""
    with closing(Journal(folder.journal)) as journal:
        run = journal.load()
        while run.status != "running" and folder.is_live():
            time.sleep(_POLL_SECONDS)
            journal.catch_up(run)
    if run.status == "running" and folder.is_live():
        return "running"
    return folder.read().status
