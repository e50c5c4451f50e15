"""Decides who may work now, given free workers, exclusive ownership, budgets and outages."""

from heapq import heappop, heappush
from itertools import count

from ..model.events import Ownership
from ..model.jobs import Done, WaitJob
from ..model.owned_paths import overlapping_task
from ..model.state import Run, Task
from . import keys
from .ownership_index import OwnershipIndex
from .rule_context import Rule, RuleContext
from .topics import Hold, TaskMoved, WorkerOffered

Rank = tuple[int, ...]
"""A place in the waiting line. The lowest goes first."""
FEW_FILES = 3


class Scheduler:
    def __init__(self, context: RuleContext) -> None:
        self.context = context
        self.run = context.run
        self.ownership_index = OwnershipIndex(self.run)
        self._holds: dict[Hold, None] = {}
        """The holds that some rule waits on, as an ordered set."""
        self._line: list[tuple[Rank, int, Rule]] = []
        """A heap of the rules that wait for a worker, each with its rank and its ticket."""
        self._tickets: dict[Rule, int] = {}
        self._ticket_numbers = count()
        self._offered_to: Rule | None = None
        self._last_blocked: dict[Ownership, Task] = {}
        self._stage_positions = {stage: position for position, stage in enumerate(self.run.plan.stages)}

    # What the rules call

    def claim(self, task: Task | None, executor: str | None, *, new_attempt: bool = False) -> None:
        """Waits until the current rule may start a job that takes a worker. A command has no executor."""
        rule = self.context.current
        assert rule
        hold = Hold(is_agent=executor is not None, new_attempt=new_attempt)
        if self._hold_reason(hold):
            self._holds[hold] = None
            self.context.wait_for(hold)
        if executor:
            self._wait_out_outage(executor)
        if rule is self._offered_to and self._has_free_worker():
            return
        if rule not in self._tickets:
            self._tickets[rule] = next(self._ticket_numbers)
            heappush(self._line, (self._rank(task), self._tickets[rule], rule))
        self.context.wait_for(WorkerOffered(self._tickets[rule]))

    def reserve(self, task: Task) -> None:
        """Waits until no task at work owns a path that this one does."""
        owns = task.assignment.owns
        if not owns or task.state == "in_progress":
            return
        blocker = overlapping_task(task, self.ownership_index.candidates(task))
        if not blocker:
            self.ownership_index.add(task)
            return

        # Tasks that own the same paths wait behind each other, so that a landing wakes one and not all.
        previous = self._last_blocked.get(owns)
        if previous and previous.state == "pending":
            if self._rank(previous) < self._rank(task):
                blocker = previous
                self._last_blocked[owns] = task
        else:
            self._last_blocked[owns] = task
        self.context.wait_for(TaskMoved(blocker))

    # What the engine calls

    @property
    def has_waiting_rules(self) -> bool:
        return bool(self._line)

    @property
    def hold_reasons(self) -> str:
        """Why work that is ready is held back now, one reason to a line."""
        reasons = {self._hold_reason(hold) for hold in self._holds}
        return "\n".join(sorted(reasons - {""}))

    def lift_holds(self) -> bool:
        """Announces the holds that no longer apply, as when an outage refunds an agent call."""
        lifted = [hold for hold in self._holds if not self._hold_reason(hold)]
        for hold in lifted:
            del self._holds[hold]
            self.context.announce(hold)
        return bool(lifted)

    def offer_worker(self) -> bool:
        """Wakes the first rule in line if a worker is free. Its `claim` passes until `withdraw_offer`."""
        if not (self._line and self._has_free_worker()):
            return False
        _, ticket, rule = heappop(self._line)
        del self._tickets[rule]
        self._offered_to = rule
        self.context.announce(WorkerOffered(ticket))
        return True

    def withdraw_offer(self) -> None:
        self._offered_to = None

    def _rank(self, task: Task | None) -> Rank:
        """The final checks go first, then work that has begun, the longest chain, and the listed order."""
        if not task:
            return ()
        is_new = task.state != "in_progress"
        return is_new, -task.assignment.chain, self._stage_positions[task.stage.id], task.serial

    def _wait_out_outage(self, executor: str) -> None:
        if throttle := self.run.throttles.get(executor):
            seconds = max(throttle.until - self.context.now, 0)
            if max_duration := self.run.settings.limits.max_duration:
                # The run pauses once that budget is spent, which may be hours before a limit resets.
                seconds = min(seconds, max_duration - self.run.elapsed + 1)
            key = keys.throttle(executor, throttle.until)
            label = f"waiting for {executor}"
            self.context.outcome(Done, key, lambda id: WaitJob(id=id, seconds=seconds), label=label)

    def _has_free_worker(self) -> bool:
        at_work = self.run.running_by_kind["agent"] + self.run.running_by_kind["command"]
        return at_work < team_size(self.run)

    def _hold_reason(self, hold: Hold) -> str:
        run = self.run
        if hold.new_attempt and run.pause_asked:
            return "Paused on request."
        if hold.is_agent and run.halt:
            return run.halt
        for name, limit in run.spent_budgets.items():
            if hold.is_agent or name == "max_duration":
                return f"The budget {name} ({limit:,.10g}) is spent. Raise it with --limit {name}=VALUE."
        return ""


def team_size(run: Run) -> int:
    """Under `auto`, a plan of up to three files gets two workers, and any other plan gets three."""
    if run.settings.workers != "auto":
        return run.settings.workers
    return 2 if _is_small_plan(run) else 3


def _is_small_plan(run: Run) -> bool:
    items: list[Task] = []
    for instance in run.stages.values():
        if instance.stage.for_each is not None:
            if len(instance.tasks) > FEW_FILES:
                return False
            items += instance.tasks
    paths: set[str] = set()
    for task in items:
        paths.update(_planned_paths(task))
    has_patterns = any("*" in path or path.endswith("/") for path in paths)
    return bool(items) and len(paths) <= FEW_FILES and not has_patterns


def _planned_paths(task: Task) -> list[str]:
    """Uses the plan's own spelling: a new `Makefile` is one file, though it is reserved as a folder too."""
    match task.assignment.item, task.assignment.owns:
        case {"owns": [*patterns]}, _:
            return patterns
        case _, Ownership(stage=globs):
            return [glob.removesuffix("/**") for glob in globs]
        case _:
            return []
