"""The parts of a brief that say what to do, and within which limits."""

from contextlib import suppress
from typing import Any, cast

from ....compiler.errors import EvaluationError
from ....compiler.plan import EVERYTHING, Gate, Json, Role, RunGate
from ....compiler.text.wording import command_line
from ...model.events import Globs
from ...model.state import Run, Task
from .. import locks
from ..formatting import clipped, listing, paragraphs, section, value_text
from ..scope import RunScope

CRITIC_MUST_NOT_EDIT = (
    "Run what you like in this checkout, but a `pass` does not count if you have altered a file."
)
READ_ONLY_CRITIC = section("What you may change", "Nothing.", CRITIC_MUST_NOT_EDIT)
_WHAT_NEVER_LANDS = (
    "Add no link that is absolute or leads out of the repository, and no secret or real-looking key "
    "(it would become [masked], so put EXAMPLE in a made-up one); a virtual environment is left out."
)
_ITEM_FIELDS_TOLD_ELSEWHERE = ("id", "title", "brief", "owns", "needs", "role", "retires")
_LONGEST_CONDITION = 100


def opening(run: Run, role: Role, scope: RunScope) -> str:
    prompt = scope.render(role.prompt) if scope.can_render(role.prompt) else role.description
    return paragraphs(
        f"# Your role: {role.name}",
        prompt.strip(),
        role.persona.strip(),
        section("The team's goal", run.settings.task),
        section("The team's instructions", run.plan.team.instructions),
    )


def assignment(task: Task, scope: RunScope, title: str = "Your task") -> str:
    stage = task.stage
    prompt = scope.render(stage.prompt) if scope.can_render(stage.prompt) else ""
    return section(f"{title}: {task.id}", prompt, *_item_paragraphs(task.assignment.item))


def planning(run: Run) -> str:
    limit = run.settings.limits.max_plan_tasks
    workers = 3 if run.settings.workers == "auto" else run.settings.workers
    return section(
        "How your plan is used",
        f"Give at most {limit} tasks. Up to {workers} run at a time, each by an agent that sees the goal, "
        "its own task and the code, but nothing of what you have read. Tasks whose `owns` overlap take "
        "turns. In `owns`, paths start at the repository's root, `*` stays within one name, and `**` spans "
        "folders.",
        _about_lock_files(run, "A task that changes a dependency owns its manifest, and not the lock file."),
        _about_members(run),
    )


def ownership(run: Run, task: Task, scope: RunScope) -> str:
    title, owns = "What you may change", task.assignment.owns
    artifacts = _about_artifacts(task, scope)
    if not owns and artifacts:
        return section(title, artifacts, "Whatever else you change is thrown away.")
    if not owns:
        return section(title, "Nothing.", "Whatever you change is thrown away.")

    parts: list[str] = []
    if owns.reserved is not None:
        parts.append(_about_reservation(owns.reserved + task.granted))
    for limit in (owns.stage, owns.role):
        if limit != EVERYTHING:
            parts.append(f"You may change no path outside:\n{listing(limit, most=200)}")
    if not parts:
        parts.append("Any file in this checkout.")
    parts.append(artifacts)
    if derived := ", ".join(run.plan.team.workspace.derived):
        parts.append(f"These are made again after your change, so your edits to them are dropped: {derived}")
    return section(
        title,
        *parts,
        _about_lock_files(run, "To change a dependency, it is enough to edit its manifest."),
        _WHAT_NEVER_LANDS,
        "Leave your work in the files. There is no need to commit.",
    )


def gates(run: Run, task: Task, scope: RunScope) -> str:
    own = [gate for gate in task.stage.gates if not (gate.per_item and task.assignment.repair)]
    final = [gate for gate in run.plan.gates if gate not in own]
    parts: list[str] = []
    if own:
        parts.append(f"Your work must pass these, merged with the team's:\n{_gate_list(own, scope)}")
    if final:
        parts.append(f"In the end, the team's result must pass:\n{_gate_list(final, RunScope(run))}")

    has_suite = any(isinstance(gate, RunGate) and gate.is_test_suite for gate in own + final)
    if has_suite and task.assignment.owns:
        parts.append(
            "No existing test may be deleted, skipped or deselected. If one has to go, answer `blocked` and "
            "say why, so that it can be retired."
        )
    if has_suite and run.settings.known_failures:
        parts.append(
            "Tests that failed before the run began may stay red. Leave them, unless your task is about them."
        )
    if task.assignment.retires:
        parts.append(f"You may remove these tests:\n{listing(task.assignment.retires)}")
    return section("Checks", *parts)


def _item_paragraphs(item: Any) -> list[str]:
    if item is None:
        return []
    if not isinstance(item, dict):
        return [f"Your item: {value_text(item)}"]
    fields = cast(Json, item)
    parts = [value_text(fields[key]) for key in ("title", "brief") if key in fields]
    others = [key for key in fields if key not in _ITEM_FIELDS_TOLD_ELSEWHERE]
    parts.append("\n".join(f"{key}: {value_text(fields[key])}" for key in others))
    return parts


def _about_members(run: Run) -> str:
    lines: list[str] = []
    for name in run.plan.team.members:
        role = run.plan.roles[name]
        if role.function == "worker":
            lines.append(f"`{role.name}`: {_about_member(role)}")
    if not lines:
        return "Give no `role`."
    return f"Give each task the `role` of the member that fits it:\n{listing(lines)}"


def _about_member(role: Role) -> str:
    about = role.description.strip() or role.persona.strip()
    if role.access == "read":
        return f"{about} Only reads."
    if role.owns != EVERYTHING:
        return f"{about} May change only {', '.join(role.owns)}."
    return about


def _about_artifacts(task: Task, scope: RunScope) -> str:
    patterns = scope.render_all(text for text in task.stage.artifacts if scope.can_render(text))
    if not patterns:
        return ""
    return (
        "Files that match these patterns are kept with the run and handed to later stages, but not "
        f"committed. Write them:\n{listing(patterns)}"
    )


def _about_lock_files(run: Run, advice: str) -> str:
    managed = ", ".join(locks.managed(run))
    return f"{advice} These are brought up to date as a change lands: {managed}" if managed else ""


def _about_reservation(paths: Globs) -> str:
    return paragraphs(
        f"These paths are yours:\n{listing(paths, most=200)}".strip()
        if paths
        else "No path is reserved for you.",
        "If the task needs a further file, change it and name it in your answer's `files`. It is granted "
        "unless another task holds it or has changed it meanwhile.",
    )


def _gate_list(gates: list[Gate], scope: RunScope) -> str:
    return listing(_requirement(gate, scope) + _condition(gate.when) for gate in gates)


def _condition(when: str | None) -> str:
    if not when:
        return ""
    if len(when) > _LONGEST_CONDITION:
        # A long expression would only distract the agent.
        return " (where that applies)"
    return f" (when {when})"


def _requirement(gate: Gate, scope: RunScope) -> str:
    def render(template: str) -> str:
        # A template that reads the handoff or the diff has no value yet, so it is shown as it is written.
        with suppress(EvaluationError):
            return scope.render(template)
        return template

    if isinstance(gate, RunGate):
        return _run_requirement(gate, scope)
    return gate.requirement(render)


def _run_requirement(gate: RunGate, scope: RunScope) -> str:
    label = f"{gate.name}: "
    if gate.command:
        commands = [gate.command]
        with suppress(EvaluationError):
            commands = [scope.command(gate.command)]
        if gate.name == command_line(gate.command):
            label = ""
    else:
        commands = [found.command for found in scope.run.base.survey.found.get(gate.find or "", ())]

    text = ", ".join(f"`{clipped(command_line(command), 1000)}`" for command in commands)
    parts = [f"{text} exits 0" if commands else "the repository has no such command yet"]
    if gate.protect:
        parts.append(f"existing files in {', '.join(gate.protect)} stay as they are")
    if gate.must_fail_before:
        parts.append("a test that you add or change must fail without the rest of your change")
    return label + "; ".join(parts)
