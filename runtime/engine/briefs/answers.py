"""Tells an agent which `status` to answer with. Each text states a rule that `audit.py` enforces."""

from ...model.state import Run, Task
from ..formatting import section

_TITLE = "Which status to answer with"


def for_task(run: Run, task: Task) -> str:
    if run.makes_plan(task):
        return _for_planner(run)
    if run.gives_verdict(task):
        return for_critic()
    if task.assignment.owns:
        return section(
            _TITLE,
            "Your diff is measured and the checks are run for real, so a false claim only costs an attempt. "
            "`done` needs a changed file. If nothing had to change, answer `unchanged`.",
        )
    return section(_TITLE, "Answer `done` once you have finished, or `unchanged` if there was nothing to do.")


def for_critic() -> str:
    return section(
        _TITLE,
        "Answer `done` once you have judged, whatever your `verdict` is. `blocked` means that you could not "
        "judge, and not that a finding blocks.",
    )


def may_plan_nothing(run: Run) -> bool:
    """A later cycle needs tasks, unless a resume with --known-failures excuses why the last one failed."""
    return run.cycle == 1 or bool(run.settings.known_failures and run.red_at_base)


def _for_planner(run: Run) -> str:
    if may_plan_nothing(run):
        otherwise = "If nothing needs doing, answer `unchanged` with an empty list of tasks."
    else:
        otherwise = (
            "`unchanged` is not accepted, because the last cycle failed. If no task could fix that, or you "
            "find that the failure was mistaken, answer `blocked` and say why."
        )
    return section(_TITLE, f"Answer `done` with at least one task. {otherwise}")
