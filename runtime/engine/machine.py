"""The engine: it is told what has happened, and decides what follows."""

from contextlib import suppress

from msgspec import Struct

from ..model.events import Event, Resumed
from ..model.jobs import Job
from ..model.state import Run, Status
from .checks import Baseline
from .ending import EndingRule
from .landing import LandingQueue, Publisher
from .recovery import recover
from .rule_context import Rule, RuleContext, Wait
from .scheduler import Scheduler
from .stages import StageRule


class EngineStep(Struct, frozen=True):
    """The events must be in the journal before any job is started or dropped."""

    events: list[Event]
    jobs: list[Job]
    dropped: list[int]


class Engine:
    """For one stretch of a run: from its start or a resume, until it stops."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._context = RuleContext(run)
        self._scheduler = Scheduler(self._context)
        self._publisher = Publisher(self._context)
        self._ending = EndingRule(self._context, self._scheduler, self._set_rules)
        self._resumed: tuple[Resumed, Status] | None = None
        self._set_rules()

    def notice(self, event: Event, at: float) -> None:
        if isinstance(event, Resumed):
            self._resumed = event, self.run.status
        self._context.notice(event, at)

    def decide(self, now: float) -> EngineStep:
        context = self._context
        context.now = now
        if self._resumed:
            recover(context, *self._resumed)
            self._resumed = None
            self._set_rules()
        if self.run.cancel_asked and self.run.status == "running":
            self._advance(self._publisher)
            self._ending.cancel()
        else:
            self._follow_rules()
        step = EngineStep(context.events, list(context.jobs.values()), context.dropped)
        context.events, context.jobs, context.dropped = [], {}, []
        return step

    def _set_rules(self) -> None:
        context = self._context
        context.forget_rules()
        stages = (StageRule(context, self._scheduler, instance) for instance in self.run.stages.values())
        for rule in (Baseline(context), *stages, LandingQueue(context), self._publisher):
            context.wake(rule)

    def _follow_rules(self) -> None:
        """Workers are handed out only when every rule has had its say, so the best claim gets them."""
        context, scheduler = self._context, self._scheduler
        settled = None
        while self.run.status == "running":
            if context.due:
                rules, context.due = context.due, {}
                # The ending judges a run at rest, which this one is not.
                rules.pop(self._ending, None)
                for rule in rules:
                    self._advance(rule)
            elif scheduler.release():
                continue
            elif rule := scheduler.offer():
                self._advance(rule)
                scheduler.offered = None
            elif settled == (state := (len(context.events), scheduler.held)):
                return
            else:
                settled = state
                self._advance(self._ending)

    def _advance(self, rule: Rule) -> None:
        self._context.current = rule
        with suppress(Wait):
            rule.advance()
