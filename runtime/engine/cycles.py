"""After a setback: a new cycle, or the reason why there is none."""

from collections.abc import Iterator, Sequence

from ..model import retry
from ..model.events import CycleStarted, GateResult, RunStopped
from ..model.state import Run, StageRun, Task, title_of
from . import stage_order
from .formatting import clipped, listing

MOST_SHOWN = 20


def after_stages(run: Run, failed: Sequence[StageRun]) -> CycleStarted | RunStopped:
    names = ", ".join(instance.stage.id for instance in failed)
    cause = f"The stage{'s' * (len(failed) > 1)} {names} failed."
    if any(not it.stage.back_to or (it.stage.once and it.tasks) for it in failed):
        return RunStopped("failed", cause)
    targets = [target for instance in failed for target in (*instance.stage.back_to, instance.stage.id)]
    evidence = "\n\n".join([*(text for it in failed for text in _stage_evidence(it)), *_unfinished(run)])
    return _next(run, CycleStarted(stage_order.with_dependents(run.plan, targets), evidence), cause)


def after_final_checks(run: Run, results: Sequence[GateResult]) -> CycleStarted | RunStopped:
    red = [result for result in results if result.passed is False]
    cause = f"The final checks failed: {', '.join(dict.fromkeys(result.name for result in red))}."
    if not run.plan.back_to:
        return RunStopped("failed", cause)
    rounds = run.settings.limits.max_eval_rounds
    if rounds is not None and run.eval_rounds >= rounds:
        return RunStopped("failed", f"{cause} The run has reached max_eval_rounds ({rounds}).")
    details = (clipped(result.detail, 6000) for result in red[:MOST_SHOWN])
    opening = "Every stage succeeded, but checks failed on the final tree."
    evidence = "\n\n".join([opening, *details, *_unfinished(run)])
    return _next(
        run, CycleStarted(stage_order.with_dependents(run.plan, run.plan.back_to), evidence, True), cause
    )


def about_old_failures(run: Run) -> str:
    """The remedy, where tests that were red before the run are part of why it has failed."""
    if not retry.failed_on_old_tests(run):
        return ""
    return " Tests were red before the run. To allow that, resume with --known-failures --retry-blocked."


retry_options = retry.retry_options


def _next(run: Run, cycle: CycleStarted, cause: str) -> CycleStarted | RunStopped:
    limits = run.settings.limits
    fruitless = 0 if len(run.landed) > run.landed_before_cycle else run.fruitless_cycles + 1
    if run.cycle >= limits.max_cycles:
        return RunStopped("failed", f"{cause} The run has reached max_cycles ({limits.max_cycles}).")
    if fruitless >= limits.stuck_threshold_cycles:
        landed_nothing = "This cycle" if fruitless == 1 else f"{fruitless} cycles in a row"
        return RunStopped("failed", f"{cause} {landed_nothing} landed nothing (stuck_threshold_cycles).")
    return cycle


def _stage_evidence(instance: StageRun) -> Iterator[str]:
    stuck = [task for task in instance.tasks if task.state == "stuck"]
    if not stuck:
        yield f"The stage {instance.stage.id} failed: {clipped(instance.detail, 6000)}"
    for task in stuck[:MOST_SHOWN]:
        last = task.failures[-1]
        yield f"{_named(task)} is stuck ({last.category}):\n{clipped(last.detail, 6000)}"


def _unfinished(run: Run) -> Iterator[str]:
    for let_through in (it for it in run.stages.values() if it.stuck and it.finished):
        yield from _stage_evidence(let_through)
    tasks = [task for instance in run.stages.values() for task in instance.tasks if task.is_item]
    if unfinished := [_with_brief(task) for task in tasks if task.state != "done"]:
        yield f"Tasks that did not finish, and whose work has not landed:\n{listing(unfinished)}"


def _named(task: Task) -> str:
    title = title_of(task.assignment)
    return f"{task.id} ({title})" if title else task.id


def _with_brief(task: Task) -> str:
    match task.assignment.item:
        case {"brief": str(brief)}:
            return f"{_named(task)}: {clipped(brief, 1000)}"
        case _:
            return _named(task)
