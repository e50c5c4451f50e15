"""Replaces a plan's agents and commands with a scenario's script, and checks that the script fits."""

import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from ...compiler.plan import Executor, Json, Plan, Stage
from ...compiler.resolve.spec import Spec, SpecValue
from ...compiler.text.suggestions import did_you_mean
from ...compiler.values import as_list
from .. import sandbox
from ..model.state import Run
from ..queries.summary import Summary
from . import stand_in
from .scenario import Mismatch, Scenario, script_error

PROVIDER = "scenario"
_HANG_SECONDS = 0.2
"""How long a hanging turn takes to time out, on top of the script's longest `sleep`."""


def scripted_plan(scenario: Scenario, folder: Path) -> Plan:
    """Returns the plan with the script as its only executor, and no `notify`. The stand-in uses `folder`."""
    spec, plan = scenario.spec, scenario.plan
    folder.mkdir()
    (folder / stand_in.SCRIPT).write_bytes(json.encode(_turns(spec["commands"])))
    script = _turns(spec["agents"])
    timeout = _HANG_SECONDS + _longest_sleep(script)
    workspace = replace(plan.team.workspace, writable=(*plan.team.workspace.writable, str(folder)))
    if sandbox.problem(workspace) and not spec["really_run"].value:
        workspace = replace(workspace, sandbox=False)  # No model wrote anything that the gates will run.
    return replace(
        plan,
        team=replace(plan.team, executor=PROVIDER, notify=None, workspace=workspace),
        executors={PROVIDER: Executor(name=PROVIDER, kind="scripted", script=script)},
        broken_executors={},
        roles={
            name: replace(role, executor=None, timeout=min(role.timeout or timeout, timeout))
            for name, role in plan.roles.items()
        },
        stages={id: _scripted_stage(stage, spec, folder, timeout) for id, stage in plan.stages.items()},
    )


def _turns(script: SpecValue) -> dict[str, tuple[Json, ...]]:
    return {entry.key: tuple(as_list(entry.value)) for entry in script}


def _longest_sleep(script: dict[str, tuple[Json, ...]]) -> float:
    turns = chain.from_iterable(script.values())
    return max((turn.get("sleep", 0) for turn in turns), default=0)


def _scripted_stage(stage: Stage, spec: Spec, folder: Path, timeout: float) -> Stage:
    if stage.run is None:
        return replace(stage, timeout=min(stage.timeout, timeout)) if stage.timeout else stage
    if _really_runs(spec, stage.id):
        return stage
    # The stand-in ignores the real arguments, but a template among them that cannot be rendered still fails.
    templates = () if isinstance(stage.run, str) else stage.run
    return replace(
        stage, run=(sys.executable, "-I", "-S", stand_in.__file__, str(folder), stage.id, *templates)
    )


def _really_runs(spec: Spec, stage: str) -> bool:
    return stage in (spec["really_run"].value or ())


def unknown_stages(scenario: Scenario) -> Iterator[Mismatch]:
    commands = [stage.id for stage in scenario.plan.stages.values() if stage.run]
    for entry in scenario.spec["really_run"]:
        if entry.value not in commands:
            yield script_error(
                entry, f"`{entry.value}` is no `run` stage{did_you_mean(entry.value, commands)}"
            )


def unscripted_calls(spec: Spec, run: Run) -> Iterator[Mismatch]:
    """A call with no turn fails even a scenario that expects a failure, because the cause is another one."""
    stage_of_task = {task.id: task.stage.id for task in run.all_tasks()}
    call_kinds: dict[tuple[str | None, str | None], str] = {}
    for job in run.jobs.values():
        if job.started.kind in ("agent", "command"):
            call_kinds[job.started.role, job.started.task] = job.started.kind
    for (role, task), kind in call_kinds.items():
        task = task or "acceptance"
        if kind == "agent":
            keys = (f"{role}:{task}", task, f"{role}:", "*")
            yield from _missing_turn(spec["agents"], keys, f"the role `{role}` was called for `{task}`")
            continue
        stage = stage_of_task[task]
        if not _really_runs(spec, stage):
            alternative = f", or list `{stage}` under `really_run`"
            yield from _missing_turn(spec["commands"], (task, stage), f"`{task}` was run", alternative)


def _missing_turn(
    script: SpecValue, keys: tuple[str, ...], call: str, alternative: str = ""
) -> Iterator[Mismatch]:
    if not any(entry.key in keys for entry in script):
        remedy = f'add "{keys[0]}" to `{script.key}`{alternative}'
        yield script_error(script, f"{call}, and the scenario has no turn for it; {remedy}", on_key=True)


def stray_keys(scenario: Scenario, run: Summary) -> Iterator[Mismatch]:
    """A misspelt key is never played, and a wider key such as `*` would hide that."""
    tasks = [task.id for task in run.tasks] + ["acceptance"]
    agent_keys = ["*", *tasks]
    for role in scenario.plan.roles:
        agent_keys.append(f"{role}:")
        agent_keys += [f"{role}:{task}" for task in tasks]
    command_keys: list[str] = []
    for task in run.tasks:
        if not task.role:
            command_keys += [task.id, task.stage]
    yield from _keys_not_among(scenario.spec["agents"], agent_keys)
    yield from _keys_not_among(scenario.spec["commands"], command_keys)


def _keys_not_among(script: SpecValue, keys: list[str]) -> Iterator[Mismatch]:
    known = dict.fromkeys(keys)
    for entry in script:
        if entry.key not in known:
            message = f"`{entry.key}` fits no call of this run{did_you_mean(entry.key, known)}"
            yield script_error(entry, message, on_key=True)
