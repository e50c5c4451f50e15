"""The `Engine`, which runs the rules until none can move. `api.py` explains the design."""

from contextlib import suppress

from msgspec import Struct

from ..model.events import Event, Resumed
from ..model.jobs import Job
from ..model.state import Run, Status
from .checks import Baseline
from .ending import EndingRule
from .landing import LandingQueue
from .publishing import Publisher
from .recovery import recover
from .rule_context import Rule, RuleContext, Wait
from .scheduler import Scheduler
from .stages import StageRule


class EngineStep(Struct, frozen=True):
    """What the engine has decided. The events must be in the journal before any job starts or is dropped."""

    events: list[Event]
    jobs: list[Job]
    dropped: list[int]
    """The ids of running jobs to cancel."""


class Engine:
    """Drives a run from its start, or from a resume, until it stops."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._context = RuleContext(run)
        self._scheduler = Scheduler(self._context)
        self._publisher = Publisher(self._context)
        self._ending = EndingRule(self._context, self._scheduler, self._restart_rules)
        self._resumed: tuple[Resumed, Status] | None = None
        """A resume that `decide` has yet to act on, with the status that the run had before it."""
        self._restart_rules()

    def notice(self, event: Event, at: float) -> None:
        """Applies an event from outside the engine, such as a finished job or a person's answer."""
        if isinstance(event, Resumed):
            self._resumed = event, self.run.status
        self._context.notice(event, at)

    def decide(self, now: float) -> EngineStep:
        """Returns all that follows from the events so far. Its events are applied to the run already."""
        context = self._context
        context.now = now
        if self._resumed:
            recover(context, *self._resumed)
            self._resumed = None
            self._restart_rules()
        if self.run.cancel_asked and self.run.status == "running":
            self._advance(self._publisher)
            self._ending.cancel()
        else:
            self._run_rules()
        step = EngineStep(context.events, list(context.jobs.values()), context.dropped)
        context.events, context.jobs, context.dropped = [], {}, []
        return step

    def _restart_rules(self) -> None:
        context = self._context
        context.forget_rules()
        context.wake(Baseline(context))
        for instance in self.run.stages.values():
            context.wake(StageRule(context, self._scheduler, instance))
        context.wake(LandingQueue(context))
        context.wake(self._publisher)

    def _run_rules(self) -> None:
        """A worker is offered only when no rule is due, so that the most urgent task is in line by then."""
        context, scheduler = self._context, self._scheduler
        before_ending = None
        while self.run.status == "running":
            if context.due:
                # The ending rule judges a run that is at rest, and this one is not.
                context.due.pop(self._ending, None)
                self._advance_due_rules()
            elif scheduler.lift_holds():
                continue
            elif scheduler.offer_worker():
                self._advance_due_rules()
                scheduler.withdraw_offer()
            else:
                # The run is at rest. The ending rule runs until a pass of it changes nothing.
                progress = (len(context.events), scheduler.hold_reasons)
                if progress == before_ending:
                    return
                before_ending = progress
                self._advance(self._ending)

    def _advance_due_rules(self) -> None:
        rules, self._context.due = self._context.due, {}
        for rule in rules:
            self._advance(rule)

    def _advance(self, rule: Rule) -> None:
        self._context.current = rule
        with suppress(Wait):
            rule.advance()
