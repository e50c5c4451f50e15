"""Writes what an agent is told. A brief stands alone, because a new conversation knows nothing else.

This module lists the sections of each kind of brief, and the other modules write them. Providers cache the
start of a prompt, so the sections that most briefs share come first: the run's, the role's, the stage's and
last the task's.
"""

import json
from collections.abc import Sequence

from ....compiler.plan import Handoff, Json
from ....compiler.text.wording import fenced
from ...model.events import GateResult
from ...model.state import Run, Task
from ..formatting import handoff_text, paragraphs, section
from ..scope import RunScope
from . import answers, checks, history, instructions


def for_work(run: Run, task: Task) -> str:
    assert task.role
    role, scope = run.plan.roles[task.role], RunScope.of(run, task)
    sections = [
        instructions.opening(run, role, scope),
        instructions.workplace(role, has_checkout=task.stage.checkout),
    ]
    if run.makes_plan(task):
        sections.append(instructions.planning(run))
    if task.assignment.owns:
        sections.append(instructions.rules_for_writers(run))
    sections += [
        answers.for_task(run, task),
        checks.requirements(run, task, scope),
        history.background(run, task),
        instructions.stage_prompt(task, scope),
        instructions.assignment(task, scope),
        section("Your accepted plan", handoff_text(task.proposal or {})),
        instructions.ownership(run, task, scope),
        checks.retired_tests(task),
        history.surroundings(run, task),
    ]
    if run.is_review(task):
        sections.append(checks.measurements(run, checks.latest_results(run), task=None))
        sections.append(history.changed_tests(list(run.changes.files)))
        if run.landed and task.stage.checkout:
            sections.append(history.old_code(run.base.commit.id))
    return paragraphs(*sections, history.draft(run, task), history.last_attempt(task))


def for_proposal(run: Run, task: Task) -> str:
    assert task.role
    role, scope = run.plan.roles[task.role], RunScope.of(run, task)
    return paragraphs(
        instructions.opening(run, role, scope),
        instructions.workplace(role, has_checkout=task.stage.checkout),
        section(
            "Plan first",
            "Do not make the change yet: whatever you change now is thrown away. Read the code, and give "
            "the steps that you would take as `findings`. A critic must accept them before you may write. "
            "What follows will hold then.",
        ),
        checks.requirements(run, task, scope),
        history.background(run, task),
        instructions.stage_prompt(task, scope),
        instructions.assignment(task, scope),
        instructions.ownership(run, task, scope),
        checks.retired_tests(task),
        history.surroundings(run, task),
        history.last_attempt(task),
    )


def for_proposal_review(run: Run, critic: str, task: Task, proposal: Json) -> str:
    scope = RunScope.of(run, task)
    return paragraphs(
        _critic_opening(run, critic, scope),
        _judged_task(run, task, scope, "The task that was planned"),
        section(
            "What to judge",
            "The task has not been done yet. Judge whether this plan would do it, and do no harm.",
            fenced(handoff_text(proposal)),
        ),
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

    sections = [_critic_opening(run, critic, scope)]
    if task:
        sections.append(_judged_task(run, task, scope, "The task under review"))
        claims = fenced(handoff_text(task.handoff)) if task.handoff else ""
        sections.append(section("What its author says, which is no evidence", claims))
        files = task.files
        before = task.attempt.onto if task.attempt else None
    else:
        sections.append(history.messages(run))
        files = tuple(run.changes.files)
        before = run.base.commit
    sections += [checks.measurements(run, results, task), history.changed_tests(files)]
    if files and before:
        sections.append(history.old_code(before.id))
    return paragraphs(*sections, section("What to judge", *criteria))


def with_retry(brief: str, problem: str) -> str:
    return paragraphs(brief, section("Why your last answer did not count", problem))


def closing(handoff: Handoff) -> str:
    """Returns the last section of every brief. The runner puts the diff under review before it."""
    return section(
        "Your answer",
        "End with one JSON object that fits this schema, and nothing after it.",
        fenced(json.dumps(handoff.schema, ensure_ascii=False), "json"),
        "If you cannot do the work properly, `blocked` is an acceptable answer: say in `summary` what is in "
        "the way, and give no other field unless it helps.",
    )


def _critic_opening(run: Run, critic: str, scope: RunScope) -> str:
    role = run.plan.roles[critic]
    return paragraphs(
        instructions.opening(run, role, scope),
        instructions.workplace(role),
        instructions.critic_limits(),
        answers.for_critic(),
    )


def _judged_task(run: Run, task: Task, scope: RunScope, title: str) -> str:
    return paragraphs(
        history.background(run, task),
        instructions.stage_prompt(task, scope, "What the author of each task is told"),
        instructions.assignment(task, scope, title),
        checks.retired_tests(task),
        history.surroundings(run, task),
    )
