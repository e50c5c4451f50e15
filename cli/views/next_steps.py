"""Suggests what to do next with a run, as commands to copy."""

from collections.abc import Iterator

from ...runtime.model.retry import retry_options
from ...runtime.model.state import Run
from .messages import step
from .page import Page, Shell, section

UNFINISHED = ("running", "waiting", "paused", "interrupted")


def steps_page(run: Run) -> Page:
    return section("Next", _steps(run))


def _steps(run: Run) -> Iterator[Shell]:
    if run.status in UNFINISHED:
        yield from _question_steps(run)
    match run.status:
        case "passed" if run.landed:
            yield step("Read the change", "diff", run.id)
            yield step("Bring it into your files", "apply", run.id)
            yield from _retry_steps(run)
        case "passed":
            yield step("Read what each task handed back", "report", run.id)
            yield from _retry_steps(run)
        case "failed" | "cancelled":
            yield from _salvage_steps(run)
        case "waiting" if run.waiting_for:
            yield step("Then continue", "resume", run.id, live=True)
        case "paused" if run.spent_budgets:
            raised: list[str] = []
            for name, budget in run.spent_budgets.items():
                raised += ["--limit", f"{name}={2 * budget:.15g}"]
            yield step("Continue, with twice the budget", "resume", run.id, *raised, live=True)
        case "waiting" | "paused" | "interrupted":
            yield step("Continue", "resume", run.id, live=True)
        case "running":
            pass


def _question_steps(run: Run) -> Iterator[Shell]:
    for id, asked in run.waiting_for.items():
        question = asked.question
        if question.diff and question.diff[0] != question.diff[1]:
            diff = ["diff", run.id]
            if question.task and run.tasks[question.task].change:
                diff += ["--task", question.task]
            yield step("Read the change", *diff)
        purpose, target = "Approve", [run.id]
        if len(run.waiting_for) > 1:
            purpose += f" {id}"
            target += ["--id", id]
        yield step(purpose, "approve", *target)
        yield step("Or send it back", "reject", *target, "--reason", "WHAT TO CHANGE")


def _retry_steps(run: Run) -> Iterator[Shell]:
    stuck = run.stuck_tasks
    if stuck:
        yield step("See what happened", "logs", run.id, "--task", stuck[0].id)
    if any(task.failures and task.failures[-1].category == "blocked" for task in stuck):
        yield step("Answer what blocks it", "say", run.id, "YOUR ANSWER")
    elif stuck and run.status == "passed":
        yield step("Advise the stuck tasks", "say", run.id, "YOUR ADVICE")
    options = retry_options(run)
    if "--known-failures" in options:
        yield step("Try again, and allow the tests that were red", "resume", run.id, *options, live=True)
    elif options:
        yield step("Try the stuck tasks again", "resume", run.id, *options, live=True)


def _salvage_steps(run: Run) -> Iterator[Shell]:
    if run.status == "cancelled" or not any(stage.stuck for stage in run.stages.values()):
        yield step("Read the evidence", "report", run.id)
    if run.status == "failed":
        yield from _retry_steps(run)
    if run.landed:
        yield step("Take what did land", "apply", run.id, "--partial")
