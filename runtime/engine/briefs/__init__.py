"""Writes what an agent is told. An agent inherits no conversation, so each brief stands alone.

This module lists the sections of each kind of brief. `instructions.py` and `history.py` write them.
"""

import json
from collections.abc import Sequence

from ....compiler.plan import Handoff, Json
from ....compiler.text.wording import fenced
from ...model.events import GateResult
from ...model.state import Run, Task
from ..formatting import handoff_text, paragraphs, section
from ..scope import RunScope
from . import history, instructions


def for_work(run: Run, task: Task) -> str:
    assert task.role
    scope, is_review = RunScope.of(run, task), run.is_review(task)
    sections = [
        instructions.opening(run, run.plan.roles[task.role], scope),
        instructions.assignment(task, scope),
        section("Your accepted plan", handoff_text(task.proposal or {})),
    ]
    if run.makes_plan(task):
        sections.append(instructions.planning(run))
    sections.append(instructions.ownership(run, task, scope))
    if is_review and not task.assignment.owns:
        sections.append(instructions.CRITIC_MUST_NOT_EDIT)
    sections.append(instructions.gates(run, task, scope))
    sections.append(history.surroundings(run, task))
    if is_review:
        sections.append(history.measurements(history.latest_results(run)))
        sections.append(history.changed_tests(list(run.changes.files)))
    return paragraphs(*sections, history.draft(run, task), history.last_attempt(task))


def for_proposal(run: Run, task: Task) -> str:
    assert task.role
    scope = RunScope.of(run, task)
    return paragraphs(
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
    return paragraphs(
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
    """Returns the brief for a critic gate: on a task's change or, without a task, on the final tree."""
    yardstick = "that task" if task else "the goal"
    criteria = [ask or f"Whether the work does what {yardstick} asks, and does it right."]
    if lens:
        criteria.append(f"Look through one lens only, as others cover the rest: {lens}")

    sections = [instructions.opening(run, run.plan.roles[critic], scope)]
    if task:
        sections.append(instructions.assignment(task, scope, "The task under review"))
    sections += [section("What to judge", *criteria), instructions.READ_ONLY_CRITIC]
    if task and task.handoff:
        sections.append(
            section("What its author says, which is no evidence", fenced(handoff_text(task.handoff)))
        )
    sections.append(history.measurements(results))
    if task:
        sections += [history.changed_tests(task.files), history.surroundings(run, task)]
    else:
        sections += [history.changed_tests(list(run.changes.files)), history.messages(run)]
    return paragraphs(*sections)


def with_retry(brief: str, problem: str) -> str:
    return paragraphs(brief, section("Why your last answer did not count", problem))


def closing(handoff: Handoff) -> str:
    """Returns the last section of every brief. The runner puts the diff under review before it."""
    return section(
        "Your answer",
        "End with one JSON object that fits this schema, and nothing after it.",
        fenced(json.dumps(handoff.schema, ensure_ascii=False), "json"),
        "Your diff is measured and the checks are run for real, so a false claim only costs an attempt. "
        "Say `unchanged` if nothing needed doing. If you cannot do the work properly, `blocked` is an "
        "acceptable answer: say in `summary` what is in the way, and give no other field unless it helps.",
    )
