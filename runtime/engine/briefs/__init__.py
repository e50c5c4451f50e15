"""What an agent is told. It inherits nobody's conversation, so a brief stands alone."""

import json
from collections.abc import Sequence

from ....compiler.plan import Handoff, Json
from ....compiler.wording import fenced
from ...model.events import GateResult
from ...model.state import Run, Task
from ..formatting import handoff_text, section
from ..scope import RunScope
from . import history, instructions


def for_work(run: Run, task: Task, judges: bool) -> str:
    assert task.role
    role, scope = run.plan.roles[task.role], RunScope.of(run, task)
    handoff = run.plan.handoff_of(task.stage, task.role)
    return _brief(
        instructions.opening(run, role, scope),
        instructions.assignment(task, scope),
        section("Your accepted plan", handoff_text(task.proposal or {})),
        instructions.planning(run, task) if handoff and "worklist" in handoff.family else "",
        instructions.ownership(run, task, scope),
        instructions.NO_MENDING if judges and not task.assignment.owns else "",
        instructions.gates(run, task, scope),
        history.surroundings(run, task),
        history.measurements(history.latest_results(run)) if judges else "",
        history.changed_tests(list(run.changes.files)) if judges else "",
        history.draft(run, task),
        history.last_attempt(task),
    )


def for_proposal(run: Run, task: Task) -> str:
    assert task.role
    scope = RunScope.of(run, task)
    return _brief(
        instructions.opening(run, run.plan.roles[task.role], scope),
        instructions.assignment(task, scope),
        section(
            "Plan first",
            "Do not make the change yet: whatever you change now is thrown away. Read the code, and give "
            "the steps that you would take as `findings`. A critic must accept them before you may write. "
            "What follows will hold then.",
        ),
        instructions.ownership(run, task, scope),
        instructions.gates(run, task, scope),
        history.surroundings(run, task),
        history.last_attempt(task),
    )


def for_proposal_review(run: Run, critic: str, task: Task, proposal: Json) -> str:
    scope = RunScope.of(run, task)
    return _brief(
        instructions.opening(run, run.plan.roles[critic], scope),
        instructions.assignment(task, scope, "The task that was planned"),
        section(
            "What to judge",
            "Nothing has been changed yet. Judge whether this plan would do the task, and do no harm.",
            fenced(handoff_text(proposal)),
        ),
        instructions.READ_ONLY_CRITIC,
        history.surroundings(run, task),
    )


def for_review(
    run: Run,
    critic: str,
    task: Task | None,
    scope: RunScope,
    ask: str,
    lens: str,
    results: Sequence[GateResult],
) -> str:
    """For a critic gate: on a task's change or, without a task, on the final tree."""
    ownership_index = fenced(handoff_text(task.handoff)) if task and task.handoff else ""
    return _brief(
        instructions.opening(run, run.plan.roles[critic], scope),
        instructions.assignment(task, scope, "The task under review") if task else "",
        section(
            "What to judge",
            ask
            or f"Whether the work does what {'that task' if task else 'the goal'} asks, and does it right.",
            lens and f"Look through one lens only, as others cover the rest: {lens}",
        ),
        instructions.READ_ONLY_CRITIC,
        section("What its author says, which is no evidence", ownership_index),
        history.measurements(results),
        history.changed_tests(task.files if task else list(run.changes.files)),
        history.surroundings(run, task) if task else history.messages(run),
    )


def with_retry(brief: str, problem: str) -> str:
    return _brief(brief, section("Why your last answer did not count", problem))


def closing(handoff: Handoff) -> str:
    return section(
        "Your answer",
        "End with one JSON object that fits this schema, and nothing after it.",
        fenced(json.dumps(handoff.schema, ensure_ascii=False), "json"),
        "Your diff is measured and the checks are run for real, so a false claim only costs an attempt. "
        "Say `unchanged` if nothing needed doing. If you cannot do the work properly, `blocked` is an "
        "acceptable answer: say in `summary` what is in the way, and give no other field unless it helps.",
    )


def _brief(*sections: str) -> str:
    return "\n\n".join(filter(None, sections))
