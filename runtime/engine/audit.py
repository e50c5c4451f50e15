"""What an agent says, held against what was measured."""

from collections.abc import Iterable
from posixpath import normpath
from typing import Any, cast

from ...compiler import globs, worklist
from ...compiler.plan import Json
from ..model.jobs import MOST_LISTED, FailureItem, Worked, failure_items
from ..model.state import Run, Task
from ..model.worklists import assignable_roles, first_planner
from . import calls, locks, ownership
from .formatting import listing, verdict_items, verdict_text
from .rule_context import AttemptError

TAKE_TURNS = (
    "\nTasks take turns on a manifest, so the next attempt waits for any that is at work on it. Make your "
    "change to it again, on top of what has landed, and name it in `files`."
)


def audit(run: Run, task: Task) -> None:
    assert task.attempt and task.attempt.work
    work = task.attempt.work
    handoff = answer_of(work)
    if is_plan(run, task):
        _check_worklist(run, task, handoff)
    _check_ownership(run, task, handoff)
    if task.role and task.assignment.owns:
        _check_claims(run, task, work, handoff)
    if calls.gives_verdict(run, task):
        if task.role and not task.assignment.owns:
            check_untouched(work, handoff)
        if handoff.get("verdict") != "pass":
            raise AttemptError(
                "critic",
                verdict_text(handoff),
                code="verdict_refused",
                items=verdict_items(handoff),
                final=True,
            )


def answer_of(work: Worked) -> Json:
    if work.failure:
        raise AttemptError.of(work.failure)
    assert work.handoff
    if work.handoff["status"] == "blocked":
        summary, questions = work.handoff["summary"], _strings(work.handoff.get("questions"))
        lines = [summary] + [f"Question: {question}" for question in questions]
        items = failure_items([summary]) + failure_items(questions)
        raise AttemptError("blocked", "\n".join(lines), code="blocked", items=items, final=True)
    return work.handoff


def check_untouched(work: Worked, verdict: Json) -> None:
    """A pass is for the code as it is, not as the critic made it. New scratch files do no harm."""
    altered = sorted(set(work.change.files) - set(work.change.created)) if work.change else []
    if altered and verdict.get("verdict") == "pass":
        detail = f"A pass does not count, because the critic had altered:\n{listing(altered)}"
        raise AttemptError(
            "ownership",
            f"{detail}\nJudge the code as it is, and report what needs mending.",
            code="critic_altered",
            items=failure_items(altered),
        )


def grants(run: Run, task: Task, work: Worked) -> tuple[str, ...]:
    if not (work.change and work.handoff and task.assignment.owns) or work.handoff["status"] == "blocked":
        return ()
    declared = _named(work.handoff, work.change.files)
    further = (path for path in work.change.files if path in declared and not ownership.holds(task, path))
    return tuple(path for path in further if not ownership.why_not_granted(run, task, path, declared=True))


def is_plan(run: Run, task: Task) -> bool:
    handoff = calls.handoff_of(run, task)
    return handoff is not None and "worklist" in handoff.family


def given_worklist(run: Run, task: Task) -> Json | None:
    first = (
        run.settings.worklist and run.cycle == task.attempts == 1 and first_planner(run.plan) is task.stage
    )
    return run.settings.worklist if first else None


def _check_worklist(run: Run, task: Task, handoff: Json) -> None:
    # A resume with --known-failures can excuse all that made the last cycle fail.
    may_rest = run.cycle == 1 or (run.settings.known_failures and run.red_at_base)
    if not handoff["tasks"] and not (handoff["status"] == "unchanged" and may_rest):
        remedy = "answer `unchanged` if nothing needs doing" if may_rest else "the last cycle failed"
        raise AttemptError(
            "handoff",
            f"The plan has no tasks. Give at least one: {remedy}.",
            code="bad_worklist",
            items=[FailureItem(f"has no tasks. Give at least one: {remedy}.")],
        )
    by_planner = task.role and run.plan.roles[task.role].function == "planner"
    most = run.settings.limits.max_plan_tasks if by_planner and not given_worklist(run, task) else None
    if problems := worklist.problems(handoff["tasks"], roles=assignable_roles(run.plan), most=most):
        messages = [problem.message for problem in problems]
        raise AttemptError(
            "handoff",
            f"The plan cannot be used:\n{listing(messages)}",
            code="bad_worklist",
            items=failure_items(messages),
        )


def _check_ownership(run: Run, task: Task, handoff: Json) -> None:
    if foreign := [path for path in locks.landing_files(run, task) if not ownership.holds(task, path)]:
        declared = _named(handoff, task.files)
        lines: list[str] = []
        items: list[FailureItem] = []
        for path in foreign:
            denial = ownership.why_not_granted(run, task, path, declared=path in declared)
            denial = denial or ownership.Denial("not_granted", "not granted")
            lines.append(f"{path}: {denial.text}")
            items.append(FailureItem(path, denial.kind))
        detail = f"The change touches paths that this task may not change:\n{listing(lines)}"
        raise AttemptError(
            "ownership",
            detail + (TAKE_TURNS if ownership.wanted_manifests(task) else ""),
            code="paths_not_allowed",
            items=items[:MOST_LISTED],
        )


def _check_claims(run: Run, task: Task, work: Worked, handoff: Json) -> None:
    if handoff["status"] == "done" and not (work.change or work.artifacts):
        raise AttemptError(
            "claim",
            "The handoff says `done`, but no file changed. If none has to, say `unchanged`.",
            code="nothing_changed",
        )
    kind = calls.handoff_of(run, task)
    if not (kind and "change" in kind.family):
        return
    changed = task.touched.union(work.artifacts.paths if work.artifacts else ())
    derived = globs.expand(run.plan.team.workspace.derived, lambda _: None)
    names = (name for name in _strings(handoff.get("files")) if not globs.matches(derived, normpath(name)))
    if false := [name for name in names if not _meant_by(name, changed)]:
        raise AttemptError(
            "claim",
            f"The handoff names files that did not change:\n{listing(false)}",
            code="files_unchanged",
            items=failure_items(false),
        )


def _named(handoff: Json, files: Iterable[str]) -> set[str]:
    changed = set(files)
    return {path for name in _strings(handoff.get("files")) for path in _meant_by(name, changed)}


def _meant_by(name: str, changed: set[str]) -> list[str]:
    """Agents name a file as `./a.py`, by its absolute path in their checkout, or by its folder."""
    name = normpath(name)
    if name in changed:
        return [name]
    if name.startswith("/"):
        return sorted((path for path in changed if name.endswith(f"/{path}")), key=len)[-1:]
    return [path for path in changed if path.startswith(f"{name}/")]


def _strings(value: Any) -> list[str]:
    return [it for it in cast(list[Any], value) if isinstance(it, str)] if isinstance(value, list) else []
