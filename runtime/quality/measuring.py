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
from ..ecosystems.discovery import project_problem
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
"""A callback that gets the name of each gate as it starts."""


def measure(repository: Repository, plan: Plan, announce: Announce) -> Run:
    """Returns a run whose `final_gates` are the results. Its folder is removed."""
    workspace = plan.team.workspace
    runs = Runs.of(repository.root)
    if error := project_problem(repository.root, bool(workspace.setup)):
        raise error
    with runs.new() as folder, ExitStack() as stack:
        stack.callback(remove, folder.path)
        store = Store.create(folder.store, runs.mirror, repository)
        working_tree = store.snapshot(repository, None, workspace)
        plan = replace(plan, gates=_checkable_gates(plan, working_tree))
        base = working_tree
        if any(map(_compares_with_base, plan.gates)):
            base = replace(working_tree, commit=store.snapshot(repository, "HEAD", workspace).commit)
        started = RunStarted(
            run=folder.id, repository=path_as_text(repository.root), plan=plan, settings=Settings(), base=base
        )
        # Other commands look for journal.db, so they do not take this for a run.
        journal = Journal.create(folder.path / "quality.db", JournalEntry(time.time(), started))
        stack.enter_context(closing(journal))
        job_runner = JobRunner(folder.path, store, repository, workspace, home=runs.home)
        stack.enter_context(closing(job_runner))
        # Unlike an agent, the user may remove any test.
        run = replace(journal.load(), tip=working_tree.commit, retired=["*"])
        asyncio.run(_drive(run, journal, job_runner, announce))
    if run.status == "interrupted":
        raise KeyboardInterrupt
    return run


async def _drive(run: Run, journal: Journal, job_runner: JobRunner, announce: Announce) -> None:
    def watch(entries: Sequence[JournalEntry]) -> None:
        names = [entry.event.label for entry in entries if isinstance(entry.event, JobStarted)]
        for name in dict.fromkeys(names):
            announce(name)

    await Loop(run, journal, job_runner.perform, watch).drive()
    if run.status == "failed":
        # This raises an error if setup or a missing program is the cause. A passing tree skips the cost.
        await job_runner.prepare(run.tip.id, to_probe(run.plan.all_gates(), run.base.repo_info.found))


def _checkable_gates(plan: Plan, working_tree: Base) -> tuple[Gate, ...]:
    gates: list[Gate] = []
    for gate in plan.gates:
        if isinstance(gate, RunGate) and gate.find and gate.find not in working_tree.repo_info.found:
            continue
        if _compares_with_base(gate) and not working_tree.repo_info.head:
            # Before the first commit, no failure can be an old one.
            gate = replace(gate, known_failures=())
        gates.append(gate)
    return tuple(gates)


def _compares_with_base(gate: Gate) -> bool:
    return isinstance(gate, RunGate) and gate.known_failures == "base"
