"""The parts of a brief that say what to do, and within which bounds."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

from ....compiler.errors import EvaluationError
from ....compiler.plan import EVERYTHING, ApprovalGate, CriticGate, Gate, Json, RequireGate, Role, RunGate
from ....compiler.wording import command_line
from ...model.events import Globs
from ...model.state import Run, Task
from .. import locks
from ..formatting import clipped, listing, section, value_text
from ..scope import RunScope

NO_MENDING = "Run what you like in this checkout, but a `pass` does not count if you have altered a file."
WHAT_NEVER_LANDS = (
    "Add no link that is absolute or leads out of the repository, and no secret or real-looking key "
    "(it would become [masked], so put EXAMPLE in a made-up one); a virtual environment is left out."
)
READ_ONLY_CRITIC = section("What you may change", "Nothing.", NO_MENDING)


def opening(run: Run, role: Role, scope: RunScope) -> str:
    prompt = scope.render(role.prompt) if scope.can_render(role.prompt) else role.description
    parts = (
        f"# Your role: {role.name}",
        prompt.strip(),
        role.persona.strip(),
        section("The team's goal", run.settings.task),
        section("The team's instructions", run.plan.team.instructions),
    )
    return "\n\n".join(filter(None, parts))


def assignment(task: Task, scope: RunScope, title: str = "Your task") -> str:
    stage = task.stage
    prompt = scope.render(stage.prompt) if scope.can_render(stage.prompt) else ""
    return section(f"{title}: {task.id}", prompt, *_item(task.assignment.item))


def planning(run: Run, task: Task) -> str:
    plan, limit = run.plan, run.settings.limits.max_plan_tasks
    members = (plan.roles[name] for name in plan.team.members if plan.roles[name].function == "worker")
    scheduler = listing(f"`{role.name}`: {_member(role)}" for role in members)
    workers = "Up to 3" if run.settings.workers == "auto" else f"Up to {run.settings.workers}"
    return section(
        "How your plan is used",
        f"Give at most {limit} tasks. {workers} run at a time, each by an agent that sees the goal, its own "
        "task and the code, but nothing of what you have read. Tasks whose `owns` overlap take turns. In "
        "`owns`, paths start at the repository's root, `*` stays within one name, and `**` spans folders.",
        _dependencies(run, "A task that changes a dependency owns its manifest, and not the lock file."),
        f"Give each task the `role` of the member that fits it:\n{scheduler}"
        if scheduler
        else "Give no `role`.",
    )


def ownership(run: Run, task: Task, scope: RunScope) -> str:
    owns, stage = task.assignment.owns, task.stage
    patterns = listing(scope.render_all(filter(scope.can_render, stage.artifacts)))
    artifacts = patterns and (
        "Files that match these patterns are kept with the run and handed to later stages, but not "
        f"committed. Write them:\n{patterns}"
    )
    if not owns:
        place = "Whatever else you change" if artifacts else "Whatever you change"
        return section("What you may change", artifacts or "Nothing.", f"{place} is thrown away.")
    limits = [layer for layer in (owns.stage, owns.role) if layer != EVERYTHING]
    derived = ", ".join(run.plan.team.workspace.derived)
    return section(
        "What you may change",
        *(_reservation((*owns.reserved, *task.granted)) if owns.reserved is not None else ()),
        *(f"You may change no path outside:\n{listing(layer, most=200)}" for layer in limits),
        "" if limits or owns.reserved is not None else "Any file in this checkout.",
        artifacts,
        derived and f"These are made again after your change, so your edits to them are dropped: {derived}",
        _dependencies(run, "To change a dependency, it is enough to edit its manifest."),
        WHAT_NEVER_LANDS,
        "Leave your work in the files. There is no need to commit.",
    )


def gates(run: Run, task: Task, scope: RunScope) -> str:
    own = [gate for gate in task.stage.gates if not (gate.per_item and task.assignment.repair)]
    final = [gate for gate in run.plan.gates if gate not in own]
    watched = any(
        isinstance(gate, RunGate) and (gate.junit or gate.find == "tests") for gate in (*own, *final)
    )
    retires = task.assignment.retires
    return section(
        "Checks",
        f"Your work must pass these, merged with the team's:\n{_gates(run, own, scope)}" if own else "",
        f"In the end, the team's result must pass:\n{_gates(run, final, RunScope(run))}" if final else "",
        "No existing test may be deleted, skipped or deselected. If one has to go, answer `blocked` and say "
        "why, so that it can be retired."
        if watched and task.assignment.owns
        else "",
        "Tests that failed before the run began may stay red. Leave them, unless your task is about them."
        if watched and run.settings.known_failures
        else "",
        f"You may remove these tests:\n{listing(retires)}" if retires else "",
    )


def _dependencies(run: Run, advice: str) -> str:
    followed = ", ".join(locks.followed(run))
    return followed and f"{advice} These are brought up to date as a change lands: {followed}"


def _reservation(paths: Globs) -> Iterator[str]:
    yield f"These paths are yours:\n{listing(paths, most=200)}" if paths else "No path is reserved for you."
    yield (
        "If the task needs a further file, change it and name it in your answer's `files`. It is granted "
        "unless another task holds it or has changed it meanwhile."
    )


def _item(item: Any) -> Iterator[str]:
    if not isinstance(item, dict):
        yield "" if item is None else f"Your item: {value_text(item)}"
        return
    fields = cast(Json, item)
    yield from (value_text(fields[key]) for key in ("title", "brief") if key in fields)
    told_elsewhere = ("id", "title", "brief", "owns", "needs", "role", "retires")
    yield "\n".join(
        f"{key}: {value_text(value)}" for key, value in fields.items() if key not in told_elsewhere
    )


def _member(role: Role) -> str:
    limits = "" if role.owns == EVERYTHING else f" May change only {', '.join(role.owns)}."
    about = role.description.strip() or role.persona.strip()
    return about + (" Only reads." if role.access == "read" else limits)


def _gates(run: Run, gates: list[Gate], scope: RunScope) -> str:
    return listing(_gate(run, gate, scope) + _condition(gate.when) for gate in gates)


def _condition(when: str | None) -> str:
    """A long one would only distract."""
    return "" if not when else f" (when {when})" if len(when) <= 100 else " (where that applies)"


def _gate(run: Run, gate: Gate, scope: RunScope) -> str:
    match gate:
        case RequireGate():
            return f"`{gate.expression}` is true"
        case CriticGate():
            return f"the critic {gate.role} passes it{f': {_as_asked(gate.ask, scope)}' if gate.ask else ''}"
        case ApprovalGate():
            return f"a person says yes to: {_as_asked(gate.question, scope)}"
        case RunGate():
            return "; ".join(_run_gate(run, gate, scope))


def _as_asked(question: str, scope: RunScope) -> str:
    """One that reads the handoff or the diff is shown as it is written."""
    with suppress(EvaluationError):
        return scope.render(question)
    return question


def _run_gate(run: Run, gate: RunGate, scope: RunScope) -> Iterator[str]:
    commands = (
        [gate.command]
        if gate.command
        else [it.command for it in run.base.survey.found.get(gate.find or "", ())]
    )
    # A command that reads the handoff or the diff is shown as it is written.
    with suppress(EvaluationError):
        commands = [scope.command(gate.command)] if gate.command else commands
    text = ", ".join(f"`{clipped(command_line(command), 1000)}`" for command in commands)
    named = "" if gate.command and gate.name == command_line(gate.command) else f"{gate.name}: "
    yield f"{named}{text} exits 0" if commands else f"{named}the repository has no such command yet"
    if gate.protect:
        yield f"existing files in {', '.join(gate.protect)} stay as they are"
    if gate.must_fail_before:
        yield "a test that you add or change must fail without the rest of your change"
