"""Puts the scenario's script in the place of all that could cost money or reach the outside world."""

import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from ...compiler.plan import Executor, Json, Plan, Stage
from ...compiler.resolve.spec import Spec, SpecValue
from ...compiler.suggestions import did_you_mean
from ...compiler.values import as_list
from .. import sandbox
from ..model.events import JobStarted
from ..model.state import Run
from ..queries.summary import Summary
from . import stand_in
from .scenario import Mismatch, Scenario, script_error

PROVIDER = "scenario"
_HANG = 0.2
"""Seconds that a turn hangs for, beyond the longest `sleep`."""


def scripted(scenario: Scenario, folder: Path) -> Plan:
    """The plan with no executor but the script, and no `notify`. `folder` is for the commands' stand-in."""
    spec, plan = scenario.spec, scenario.plan
    folder.mkdir()
    (folder / stand_in.SCRIPT).write_bytes(json.encode(_turns(spec["commands"])))
    script = _turns(spec["agents"])
    patience = _HANG + max((turn.get("sleep", 0) for turns in script.values() for turn in turns), default=0)
    workspace = replace(plan.team.workspace, writable=(*plan.team.workspace.writable, str(folder)))
    if sandbox.problem(workspace) and not spec["really_run"].value:
        workspace = replace(workspace, sandbox=False)  # No model wrote anything that the gates will run.
    return replace(
        plan,
        team=replace(plan.team, executor=PROVIDER, notify=None, workspace=workspace),
        executors={PROVIDER: Executor(name=PROVIDER, kind="scripted", script=script)},
        broken_executors={},
        roles={
            name: replace(role, executor=None, timeout=min(role.timeout or patience, patience))
            for name, role in plan.roles.items()
        },
        stages={id: _stage(stage, spec, folder, patience) for id, stage in plan.stages.items()},
    )


def _turns(script: SpecValue) -> dict[str, tuple[Json, ...]]:
    return {entry.key: tuple(as_list(entry.value)) for entry in script}


def _stage(stage: Stage, spec: Spec, folder: Path, patience: float) -> Stage:
    if stage.run is None:
        return replace(stage, timeout=stage.timeout and min(stage.timeout, patience))
    if _is_real(spec, stage.id):
        return stage
    # The stand-in ignores the real arguments, but a template among them that cannot be rendered still fails.
    templates = () if isinstance(stage.run, str) else stage.run
    return replace(
        stage, run=(sys.executable, "-I", "-S", stand_in.__file__, str(folder), stage.id, *templates)
    )


def _is_real(spec: Spec, stage: str) -> bool:
    return stage in (spec["really_run"].value or ())


def unknown_stages(scenario: Scenario) -> Iterator[Mismatch]:
    commands = [stage.id for stage in scenario.plan.stages.values() if stage.run]
    for entry in scenario.spec["really_run"]:
        if entry.value not in commands:
            yield script_error(
                entry, f"`{entry.value}` is no `run` stage{did_you_mean(entry.value, commands)}"
            )


def unscripted_calls(spec: Spec, run: Run) -> Iterator[Mismatch]:
    """These fail the scenario even if it expects the run to fail, since it would fail for another reason."""
    stages = {task.id: task.stage.id for task in run.all_tasks()}
    calls = {
        (job.started.role, job.started.task): job.started
        for job in run.jobs.values()
        if _is_call(job.started)
    }
    for (role, task), call in calls.items():
        task = task or "acceptance"
        if call.kind == "agent":
            keys = (f"{role}:{task}", task, f"{role}:", "*")
            yield from _uncovered(spec["agents"], keys, f"the role `{role}` was called for `{task}`")
        elif not _is_real(spec, stages[task]):
            other_way = f", or list `{stages[task]}` under `really_run`"
            yield from _uncovered(spec["commands"], (task, stages[task]), f"`{task}` was run", other_way)


def _is_call(job: JobStarted) -> bool:
    return job.kind in ("agent", "command")


def _uncovered(
    script: SpecValue, keys: tuple[str, ...], call: str, other_way: str = ""
) -> Iterator[Mismatch]:
    given = [entry.key for entry in script]
    if set(keys).isdisjoint(given):
        message = f'{call}, and the scenario has no turn for it; add "{keys[0]}" to `{script.key}`{other_way}'
        yield script_error(script, message, on_key=True)


def stray_keys(scenario: Scenario, run: Summary) -> Iterator[Mismatch]:
    """A misspelt key is never played, and a wider one would cover for it unnoticed."""
    tasks = [task.id for task in run.tasks] + ["acceptance"]
    pairs = [f"{role}:{task}" for role in scenario.plan.roles for task in ("", *tasks)]
    commands = [name for task in run.tasks if not task.role for name in (task.id, task.stage)]
    for script, keys in (("agents", ["*", *tasks, *pairs]), ("commands", commands)):
        known = dict.fromkeys(keys)
        for entry in (entry for entry in scenario.spec[script] if entry.key not in known):
            yield script_error(
                entry, f"`{entry.key}` fits no call of this run{did_you_mean(entry.key, known)}", on_key=True
            )
