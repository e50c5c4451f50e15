"""Decides whether a failed stage or final check starts a new cycle of the run, or ends the run."""

from collections.abc import Sequence

from ..model import stage_order
from ..model.events import CycleStarted, GateResult, RunStopped
from ..model.state import Run, StageRun, Task, title_of
from .formatting import clipped, listing

MOST_SHOWN = 20
DETAIL_SIZE = 6000


def after_stages(run: Run, failed: Sequence[StageRun]) -> CycleStarted | RunStopped:
    names = ", ".join(instance.stage.id for instance in failed)
    noun = "stages" if len(failed) > 1 else "stage"
    cause = f"The {noun} {names} failed."
    targets: list[str] = []
    evidence: list[str] = []
    for instance in failed:
        stage = instance.stage
        if not stage.back_to or (stage.once and instance.tasks):
            return RunStopped("failed", cause)
        targets += [*stage.back_to, stage.id]
        evidence += _stage_evidence(instance)
    evidence += _unfinished_work(run)
    cycle = CycleStarted(stage_order.with_dependents(run.plan, targets), "\n\n".join(evidence))
    return _within_limits(run, cycle, cause)


def after_final_checks(run: Run, results: Sequence[GateResult]) -> CycleStarted | RunStopped:
    red = [result for result in results if result.passed is False]
    names = ", ".join(dict.fromkeys(result.name for result in red))
    cause = f"The final checks failed: {names}."
    if not run.plan.back_to:
        return RunStopped("failed", cause)
    rounds = run.settings.limits.max_eval_rounds
    if rounds is not None and run.eval_rounds >= rounds:
        return RunStopped("failed", f"{cause} The run has reached max_eval_rounds ({rounds}).")

    evidence = ["Every stage succeeded, but checks failed on the final tree."]
    evidence += [clipped(result.detail, DETAIL_SIZE) for result in red[:MOST_SHOWN]]
    evidence += _unfinished_work(run)
    stages = stage_order.with_dependents(run.plan, run.plan.back_to)
    return _within_limits(run, CycleStarted(stages, "\n\n".join(evidence), by_final_checks=True), cause)


def _within_limits(run: Run, cycle: CycleStarted, cause: str) -> CycleStarted | RunStopped:
    limits = run.settings.limits
    if run.cycle >= limits.max_cycles:
        return RunStopped("failed", f"{cause} The run has reached max_cycles ({limits.max_cycles}).")
    fruitless = run.fruitless_cycles_so_far
    if fruitless >= limits.stuck_threshold_cycles:
        which = "This cycle" if fruitless == 1 else f"{fruitless} cycles in a row"
        return RunStopped("failed", f"{cause} {which} landed nothing (stuck_threshold_cycles).")
    return cycle


def _stage_evidence(instance: StageRun) -> list[str]:
    stuck = [task for task in instance.tasks if task.state == "stuck"]
    if not stuck:
        return [f"The stage {instance.stage.id} failed: {clipped(instance.detail, DETAIL_SIZE)}"]
    paragraphs: list[str] = []
    for task in stuck[:MOST_SHOWN]:
        last = task.failures[-1]
        paragraphs.append(f"{_label(task)} is stuck ({last.category}):\n{clipped(last.detail, DETAIL_SIZE)}")
    return paragraphs


def _unfinished_work(run: Run) -> list[str]:
    """Tells the next cycle of the stuck tasks that `max_stuck` let pass, and of items that did not land."""
    paragraphs: list[str] = []
    unfinished: list[str] = []
    for instance in run.stages.values():
        if instance.stuck and instance.finished:
            paragraphs += _stage_evidence(instance)
        for task in instance.tasks:
            if task.is_item and task.state != "done":
                unfinished.append(_label_with_brief(task))
    if unfinished:
        paragraphs.append(f"Tasks that did not finish in cycle {run.cycle}:\n{listing(unfinished)}")
    return paragraphs


def _label(task: Task) -> str:
    title = title_of(task.assignment)
    return f"{task.id} ({title})" if title else task.id


def _label_with_brief(task: Task) -> str:
    match task.assignment.item:
        case {"brief": str(brief)}:
            return f"{_label(task)}: {clipped(brief, 1000)}"
        case _:
            return _label(task)
