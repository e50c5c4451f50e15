"""The parts of a brief that say what to do, and within which limits."""

from typing import Any, cast

from ....compiler.plan import DEFAULT_TOOLS, EVERYTHING, Json, Role
from ...model.events import Globs
from ...model.state import Run, Task
from .. import locks
from ..formatting import listing, paragraphs, section, value_text
from ..scope import RunScope

_INTRODUCTION = (
    "# Your brief\n\n"
    "You are one agent of a team. The others see only your answer and the work that is kept, and nobody can "
    "reply to a question while you work."
)
_CRITIC_MUST_NOT_EDIT = "Change no file of the repository. A `pass` does not count if you have altered one."
_EDITS_ARE_DISCARDED = "Change no file of the repository. Such edits are thrown away."
_WHAT_NEVER_LANDS = (
    "Add no link that is absolute or leads out of the repository, and no secret or real-looking key "
    "(it would become [masked], so put EXAMPLE in a made-up one); a virtual environment is left out."
)
_ITEM_FIELDS_TOLD_ELSEWHERE = ("id", "owns", "needs", "role", "retires")


def opening(run: Run, role: Role, scope: RunScope) -> str:
    prompt = scope.render(role.prompt) if scope.can_render(role.prompt) else role.description
    return paragraphs(
        _INTRODUCTION,
        section("The team's goal", run.settings.task),
        section("The team's instructions", run.plan.team.instructions),
        section(f"Your role: {role.name}", prompt, role.persona),
    )


def workplace(role: Role, *, has_checkout: bool = True) -> str:
    if has_checkout:
        place = "Your working folder is a checkout of the repository that is yours alone."
    else:
        place = "Your working folder has none of the repository's files, only the artifacts handed to you."
    has_shell = "shell" in (DEFAULT_TOOLS if role.tools is None else role.tools)
    scratch = "Put scratch files in $TMPDIR, since other folders may be read-only." if has_shell else ""
    return section("Where you work", f"{place} {scratch}")


def stage_prompt(task: Task, scope: RunScope, title: str = "Instructions for each task of this stage") -> str:
    """The items of a stage share its prompt, so their briefs have it before their own sections."""
    return section(title, _rendered_prompt(task, scope)) if task.is_item else ""


def assignment(task: Task, scope: RunScope, title: str = "Your task") -> str:
    prompt = "" if task.is_item else _rendered_prompt(task, scope)
    text = paragraphs(prompt, *_item_paragraphs(task.assignment.item))
    return section(f"{title}: {task.id}", text or "Do the role's part of the team's goal.")


def planning(run: Run) -> str:
    limit = run.settings.limits.max_plan_tasks
    workers = 3 if run.settings.workers == "auto" else run.settings.workers
    return section(
        "How your plan is used",
        f"Give at most {limit} tasks. Up to {workers} run at a time, each by an agent that sees the goal, "
        "its own task and the code, but nothing of what you have read. Tasks whose `owns` overlap take "
        "turns. In `owns`, paths start at the repository's root, `*` stays within one name, and `**` spans "
        "folders.",
        "A task may delete or rename an existing test only if its `retires` lists that test.",
        _about_lock_files(run, "A task that changes a dependency owns its manifest, and not the lock file."),
        _about_members(run),
    )


def rules_for_writers(run: Run) -> str:
    derived = ", ".join(run.plan.team.workspace.derived)
    return section(
        "How your work lands",
        "Leave your work in the files. There is no need to commit.",
        derived and f"These are made again after your change, so your edits to them are dropped: {derived}",
        _about_lock_files(run, "To change a dependency, it is enough to edit its manifest."),
        _WHAT_NEVER_LANDS,
    )


def critic_limits() -> str:
    return section("What you may change", _CRITIC_MUST_NOT_EDIT)


def ownership(run: Run, task: Task, scope: RunScope) -> str:
    title, owns = "What you may change", task.assignment.owns
    artifacts = _about_artifacts(task, scope)
    if not owns:
        rule = _CRITIC_MUST_NOT_EDIT if run.gives_verdict(task) else _EDITS_ARE_DISCARDED
        return section(title, artifacts, rule)

    parts: list[str] = []
    if owns.reserved is not None:
        parts.append(_about_reservation(owns.reserved + task.granted))
    for limit in (owns.stage, owns.role):
        if limit != EVERYTHING:
            parts.append(f"You may change no path outside:\n{listing(limit, most=200)}")
    if not parts:
        parts.append("Any file in this checkout.")
    return section(title, *parts, artifacts)


def _rendered_prompt(task: Task, scope: RunScope) -> str:
    prompt = task.stage.prompt
    return scope.render(prompt).strip() if scope.can_render(prompt) else ""


def _item_paragraphs(item: Any) -> list[str]:
    if item is None:
        return []
    if not isinstance(item, dict):
        return [f"Your item: {value_text(item)}"]
    fields = cast(Json, item)
    # A planned task reads as prose. Any other item is data, such as a ticket, so its title keeps its label.
    prose = [key for key in ("title", "brief") if key in fields and "brief" in fields]
    parts = [value_text(fields[key]) for key in prose]
    others = [key for key in fields if key not in (*prose, *_ITEM_FIELDS_TOLD_ELSEWHERE)]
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
