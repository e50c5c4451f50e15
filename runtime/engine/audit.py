"""Compares what an agent says with what was measured, and raises `AttemptError` where they differ."""

from collections.abc import Iterable
from posixpath import normpath
from typing import Any, cast

from ...compiler import globs, worklist
from ...compiler.plan import Json
from ..model import worklists
from ..model.jobs import MOST_LISTED, FailureItem, Worked, failure_items
from ..model.owned_paths import holds
from ..model.state import Run, Task
from . import locks, ownership
from .briefs.answers import may_plan_nothing
from .formatting import listing, verdict_items, verdict_text
from .rule_context import AttemptError

_TAKE_TURNS = (
    "\nTasks take turns on a manifest, so the next attempt waits for any that is at work on it. Make your "
    "change to it again, on top of what has landed, and name it in `files`."
)


def audit(run: Run, task: Task) -> None:
    assert task.attempt and task.attempt.work
    work = task.attempt.work
    handoff = answer_of(work)
    if run.makes_plan(task):
        _check_worklist(run, task, handoff)
    _check_ownership(run, task, handoff)
    if task.role and task.assignment.owns:
        _check_claims(run, task, work, handoff)
    if run.gives_verdict(task):
        if task.role and not task.assignment.owns:
            check_untouched(work, handoff)
        if handoff.get("verdict") != "pass":
            items = verdict_items(handoff)
            raise AttemptError(
                "critic", verdict_text(handoff), code="verdict_refused", items=items, final=True
            )


def answer_of(work: Worked) -> Json:
    """Returns the job's handoff, unless the job failed or the agent says that it is blocked."""
    if work.failure:
        raise AttemptError.of(work.failure)
    assert work.handoff
    if work.handoff["status"] == "blocked":
        summary, questions = work.handoff["summary"], _strings(work.handoff.get("questions"))
        lines = [summary] + [f"Question: {question}" for question in questions]
        items = failure_items([summary, *questions])
        raise AttemptError("blocked", "\n".join(lines), code="blocked", items=items, final=True)
    return work.handoff


def check_untouched(work: Worked, verdict: Json) -> None:
    """A critic's pass must be for the code as it was given. New scratch files do no harm."""
    if not work.change or verdict.get("verdict") != "pass":
        return
    if altered := sorted(set(work.change.files) - set(work.change.created)):
        detail = (
            f"A pass does not count, because the critic had altered:\n{listing(altered)}\n"
            "Judge the code as it is, and report what needs mending."
        )
        raise AttemptError("ownership", detail, code="critic_altered", items=failure_items(altered))


def paths_to_grant(run: Run, task: Task, work: Worked) -> tuple[str, ...]:
    """Returns the changed paths outside the task's reservation that it has declared and may have."""
    if not (work.change and work.handoff and task.assignment.owns) or work.handoff["status"] == "blocked":
        return ()
    declared = _declared_paths(work.handoff, work.change.files)
    wanted = [path for path in work.change.files if path in declared and not holds(task, path)]
    return tuple(path for path in wanted if not ownership.why_not_granted(run, task, path, declared=True))


def _check_worklist(run: Run, task: Task, handoff: Json) -> None:
    may_be_empty = may_plan_nothing(run)
    if not handoff["tasks"] and not (handoff["status"] == "unchanged" and may_be_empty):
        remedy = "answer `unchanged` if nothing needs doing" if may_be_empty else "the last cycle failed"
        problem = f"has no tasks. Give at least one: {remedy}."
        raise AttemptError(
            "handoff", f"The plan {problem}", code="bad_worklist", items=[FailureItem(problem)]
        )

    is_planner = task.role and run.plan.roles[task.role].function == "planner"
    is_limited = is_planner and not worklists.given_for_task(run, task)
    most = run.settings.limits.max_plan_tasks if is_limited else None
    if problems := worklist.problems(handoff["tasks"], roles=worklists.assignable_roles(run.plan), most=most):
        messages = [problem.message for problem in problems]
        detail = f"The plan cannot be used:\n{listing(messages)}"
        raise AttemptError("handoff", detail, code="bad_worklist", items=failure_items(messages))


def _check_ownership(run: Run, task: Task, handoff: Json) -> None:
    not_held = [path for path in locks.landing_files(run, task) if not holds(task, path)]
    if not not_held:
        return
    declared = _declared_paths(handoff, task.files)
    lines: list[str] = []
    items: list[FailureItem] = []
    for path in not_held:
        denial = ownership.why_not_granted(run, task, path, declared=path in declared)
        if not denial:
            # What was in the way at the hand-in has gone since.
            denial = ownership.Denial("not_granted", "not granted")
        lines.append(f"{path}: {denial.text}")
        items.append(FailureItem(path, denial.kind))
    detail = f"The change touches paths that this task may not change:\n{listing(lines)}"
    if ownership.wanted_manifests(task):
        detail += _TAKE_TURNS
    raise AttemptError("ownership", detail, code="paths_not_allowed", items=items[:MOST_LISTED])


def _check_claims(run: Run, task: Task, work: Worked, handoff: Json) -> None:
    if handoff["status"] == "done" and not (work.change or work.artifacts):
        detail = "The handoff says `done`, but no file changed. If none has to, say `unchanged`."
        raise AttemptError("claim", detail, code="nothing_changed")
    kind = run.handoff_of(task)
    if not (kind and "change" in kind.family):
        return

    changed = set(task.touched)
    if work.artifacts:
        changed.update(work.artifacts.paths)
    derived = globs.expand(run.plan.team.workspace.derived, lambda _: None)
    unchanged: list[str] = []
    for name in _strings(handoff.get("files")):
        if not globs.matches(derived, normpath(name)) and not _paths_meant_by(name, changed):
            unchanged.append(name)
    if unchanged:
        detail = f"The handoff names files that did not change:\n{listing(unchanged)}"
        raise AttemptError("claim", detail, code="files_unchanged", items=failure_items(unchanged))


def _declared_paths(handoff: Json, files: Iterable[str]) -> set[str]:
    """Returns those of the changed files that the handoff's `files` names."""
    changed = set(files)
    declared: set[str] = set()
    for name in _strings(handoff.get("files")):
        declared.update(_paths_meant_by(name, changed))
    return declared


def _paths_meant_by(name: str, changed: set[str]) -> list[str]:
    """Agents name a file as `./a.py`, by its absolute path in their checkout, or by its folder."""
    name = normpath(name)
    if name in changed:
        return [name]
    if name.startswith("/"):
        endings = [path for path in changed if name.endswith(f"/{path}")]
        return [max(endings, key=len)] if endings else []
    return [path for path in changed if path.startswith(f"{name}/")]


def _strings(value: Any) -> list[str]:
    if not isinstance(value, list):
        return []
    return [entry for entry in cast(list[Any], value) if isinstance(entry, str)]
