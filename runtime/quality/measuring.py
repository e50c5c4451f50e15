"""Has the engine check a plan's final gates on the working tree."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

from msgspec.structs import replace

from ...compiler.plan import Gate, Plan, RunGate
from ..checkouts.disk import remove
from ..checks.readiness import to_probe
from ..control.loop import Loop
from ..ecosystems import python_imports
from ..git.repository import Repository
from ..git.store import Store
from ..model.base import Base
from ..model.events import JobStarted, RunStarted
from ..model.fold import path_as_text
from ..model.settings import Settings
from ..model.state import Run
from ..runner.job_runner import JobRunner
from ..storage.journal import Journal, JournalEntry
from ..storage.run_folders import Runs

Announce = Callable[[str], None]
"""Is told the name of each gate that starts."""


def measure(repository: Repository, plan: Plan, announce: Announce) -> Run:
    workspace, runs = plan.team.workspace, Runs.of(repository.root)
    if error := python_imports.problem(repository.root, bool(workspace.setup)):
        raise error
    with runs.new() as folder, ExitStack() as stack:
        stack.callback(remove, folder.path)
        store = Store.create(folder.store, runs.mirror, repository)
        seen = store.snapshot(repository, None, workspace)
        plan = replace(
            plan, gates=tuple(_fitted(gate, seen) for gate in plan.gates if _has_command(gate, seen))
        )
        base = seen
        if any(map(_looks_back, plan.gates)):
            base = replace(seen, commit=store.snapshot(repository, "HEAD", workspace).commit)
        started = RunStarted(
            run=folder.id, repository=path_as_text(repository.root), plan=plan, settings=Settings(), base=base
        )
        # Under any name but a run's own, no other command finds the journal.
        journal = Journal.create(folder.path / "quality.db", JournalEntry(time.time(), started))
        stack.enter_context(closing(journal))
        job_runner = JobRunner(folder.path, store, repository, workspace, home=runs.home)
        stack.enter_context(closing(job_runner))
        # Unlike an agent, the user may remove any test.
        run = replace(journal.load(), tip=seen.commit, retired=["*"])
        asyncio.run(_drive(run, journal, job_runner, announce))
    if run.status == "interrupted":
        raise KeyboardInterrupt
    return run


async def _drive(run: Run, journal: Journal, job_runner: JobRunner, announce: Announce) -> None:
    def watch(entries: Sequence[JournalEntry]) -> None:
        for name in dict.fromkeys(it.event.label for it in entries if isinstance(it.event, JobStarted)):
            announce(name)

    await Loop(run, journal, job_runner.perform, watch).drive()
    if run.status == "failed":
        # Refuses if setup or a missing runner is the cause. Asking only now spares a passing tree the cost.
        await job_runner.prepare(run.tip.id, to_probe(run.plan.all_gates(), run.base.survey.found))


def _has_command(gate: Gate, seen: Base) -> bool:
    return not (isinstance(gate, RunGate) and gate.find) or gate.find in seen.survey.found


def _looks_back(gate: Gate) -> bool:
    return isinstance(gate, RunGate) and gate.known_failures == "base"


def _fitted(gate: Gate, seen: Base) -> Gate:
    """Before the first commit, no failure is an old one."""
    return replace(gate, known_failures=()) if _looks_back(gate) and not seen.survey.head else gate
