"""What to do next with a run, as exact commands."""

from collections.abc import Iterator

from ...runtime.engine.cycles import retry_options
from ...runtime.model.state import Run
from .messages import step
from .page import Page, Shell, section

UNFINISHED = ("running", "waiting", "paused", "interrupted")


def steps_page(run: Run) -> Page:
    return section("Next", _steps(run))


def _steps(run: Run) -> Iterator[Shell]:
    if run.status in UNFINISHED:
        yield from _decide(run)
    match run.status:
        case "passed" if run.landed:
            yield step("Read the change", "diff", run.id)
            yield step("Bring it into your files", "apply", run.id)
            yield from _retry(run)
        case "passed":
            yield step("Read what each task handed back", "report", run.id)
            yield from _retry(run)
        case "failed" | "cancelled":
            yield from _salvage(run)
        case "waiting" if run.waiting_for:
            yield step("Then continue", "resume", run.id, live=True)
        case "paused" if spent := run.spent_budgets:
            raised = (word for name, it in spent.items() for word in ("--limit", f"{name}={2 * it:.15g}"))
            yield step("Continue, with twice the budget", "resume", run.id, *raised, live=True)
        case "waiting" | "paused" | "interrupted":
            yield step("Continue", "resume", run.id, live=True)
        case "running":
            pass


def _decide(run: Run) -> Iterator[Shell]:
    for id, asked in run.waiting_for.items():
        question = asked.question
        which, name = (("--id", id), f" {id}") if len(run.waiting_for) > 1 else ((), "")
        if question.diff and question.diff[0] != question.diff[1]:
            task = ("--task", question.task) if question.task and run.tasks[question.task].change else ()
            yield step("Read the change", "diff", run.id, *task)
        yield step(f"Approve{name}", "approve", run.id, *which)
        yield step("Or send it back", "reject", run.id, *which, "--reason", "WHAT TO CHANGE")


def _retry(run: Run) -> Iterator[Shell]:
    stuck = run.stuck_tasks
    if stuck:
        yield step("See what happened", "logs", run.id, "--task", stuck[0].id)
    if any(failure.category == "blocked" for task in stuck for failure in task.failures[-1:]):
        yield step("Answer what blocks it", "say", run.id, "YOUR ANSWER")
    elif stuck and run.status == "passed":
        yield step("Advise the stuck tasks", "say", run.id, "YOUR ADVICE")
    options = retry_options(run)
    if "--known-failures" in options:
        yield step("Try again, and allow the tests that were red", "resume", run.id, *options, live=True)
    elif options:
        yield step("Try the stuck tasks again", "resume", run.id, *options, live=True)


def _salvage(run: Run) -> Iterator[Shell]:
    if run.status == "cancelled" or not any(stage.stuck for stage in run.stages.values()):
        yield step("Read the evidence", "report", run.id)
    if run.status == "failed":
        yield from _retry(run)
    if run.landed:
        yield step("Take what did land", "apply", run.id, "--partial")
