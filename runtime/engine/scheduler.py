"""Who may work now: free workers, exclusive ownership, budgets and rate limits."""

from collections import defaultdict
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from ..model.events import Ownership
from ..model.jobs import Done, WaitJob
from ..model.state import Run, Task
from . import ownership
from .ownership_index import OwnershipIndex
from .rule_context import Rule, RuleContext, Wait

Rank = tuple[int, ...]
FIRST: Rank = ()
FEW_FILES = 3


class Need(NamedTuple):
    """What a rule asks to start, which decides what can hold it back."""

    is_agent: bool
    new_attempt: bool


class Scheduler:
    def __init__(self, context: RuleContext) -> None:
        self.context, self.run = context, context.run
        self._held: defaultdict[Need, dict[Rule, None]] = defaultdict(dict)
        self.offered: Rule | None = None
        self.ownership_index = OwnershipIndex(self.run)
        self._line: list[tuple[Rank, int, Rule]] = []
        self._in_line: set[Rule] = set()
        self._arrivals = count()
        self._last_blocked: dict[Ownership, Task] = {}
        self._listed = {stage: position for position, stage in enumerate(self.run.plan.stages)}

    @property
    def has_waiting_rules(self) -> bool:
        return bool(self._line)

    @property
    def held(self) -> str:
        """Why work that could go on is held back now."""
        reasons = {self._hold(need) for need in self._held}
        return "\n".join(sorted(reasons - {""}))

    def release(self) -> bool:
        """Wakes the rules that nothing holds any longer, as when an outage gives an agent call back."""
        freed = [need for need in self._held if not self._hold(need)]
        for need in freed:
            self.context.due.update(self._held.pop(need))
        return bool(freed)

    def rank(self, task: Task | None) -> Rank:
        """Work that has begun, then the longest remaining chain, then listed order."""
        if not task:
            return FIRST
        return task.state != "in_progress", -task.assignment.chain, self._listed[task.stage.id], task.serial

    def offer(self) -> Rule | None:
        """The rule whose turn it is, if a worker is free."""
        if not (self._line and self._free()):
            return None
        self.offered = heappop(self._line)[2]
        self._in_line.remove(self.offered)
        return self.offered

    def claim(self, task: Task | None, executor: str | None, *, new_attempt: bool = False) -> None:
        """Returns only when the current rule may start a job that holds a worker."""
        rule = self.context.current
        assert rule
        need = Need(is_agent=executor is not None, new_attempt=new_attempt)
        if self._hold(need):
            self._held[need][rule] = None
            raise Wait
        if executor and (throttle := self.run.throttles.get(executor)):
            seconds = max(throttle.until - self.context.now, 0)
            key, label = f"throttle/{executor}/{throttle.until}", f"{executor} is rate limited"
            self.context.outcome(Done, key, lambda id: WaitJob(id=id, seconds=seconds), label=label)
        if rule is self.offered and self._free():
            return
        if rule not in self._in_line:
            self._in_line.add(rule)
            heappush(self._line, (self.rank(task), next(self._arrivals), rule))
        raise Wait

    def reserve(self, task: Task) -> None:
        """Returns only when no task at work owns a path that this one does."""
        owns = task.assignment.owns
        if not owns or task.state == "in_progress":
            return
        if not (rival := ownership.overlapping_task(task, self.ownership_index.near(task))):
            self.ownership_index.add(task)
            return
        # Tasks that own the same paths wait behind each other, so a landing wakes one and not all.
        ahead = self._last_blocked.get(owns)
        if ahead and ahead.state == "pending" and self.rank(ahead) < self.rank(task):
            rival = ahead
        if rival is ahead or not ahead or ahead.state != "pending":
            self._last_blocked[owns] = task
        self.context.wait_for(rival)

    def _free(self) -> bool:
        at_work = self.run.running_by_kind["agent"] + self.run.running_by_kind["command"]
        return at_work < team_size(self.run)

    def _hold(self, need: Need) -> str:
        run = self.run
        if need.new_attempt and run.pause_asked:
            return "Paused on request."
        if need.is_agent and run.halt:
            return run.halt
        for name, limit in run.spent_budgets.items():
            if need.is_agent or name == "max_duration":
                return f"The budget {name} ({limit:,.10g}) is spent. Raise it with --limit {name}=VALUE."
        return ""


def team_size(run: Run) -> int:
    """Under `auto`, a plan of up to three files gets two workers, and any other three."""
    if run.settings.workers != "auto":
        return run.settings.workers
    fanned_out = [it.tasks for it in run.stages.values() if it.tasks and it.stage.for_each is not None]
    if not fanned_out or any(len(tasks) > FEW_FILES for tasks in fanned_out):
        return 3
    planned = {path for tasks in fanned_out for task in tasks for path in _planned(task)}
    return 3 if len(planned) > FEW_FILES or any("*" in it or it.endswith("/") for it in planned) else 2


def _planned(task: Task) -> list[str]:
    """As the plan spells them: a new `Makefile` is one file, though its reservation covers a folder too."""
    match task.assignment.item, task.assignment.owns:
        case {"owns": [*patterns]}, _:
            return patterns
        case _, Ownership(stage=globs):
            return [glob.removesuffix("/**") for glob in globs]
        case _:
            return []
