"""The engine: it is told what has happened, and decides what follows."""

from contextlib import suppress

from msgspec import Struct

from ..events import Event, Resumed
from ..jobs import Job
from ..state import Run, Status
from .agenda import Agenda, Rule, Wait
from .checks import Baseline
from .ending import Ending
from .landing import LandingQueue, Publisher
from .recovery import recover
from .roster import Roster
from .stages import StageRule


class Step(Struct, frozen=True):
    """The events must be in the journal before any job is started or dropped."""

    events: list[Event]
    jobs: list[Job]
    dropped: list[int]


class Engine:
    """For one stretch of a run: from its start or a resume, until it stops."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._agenda = Agenda(run)
        self._roster = Roster(self._agenda)
        self._publisher = Publisher(self._agenda)
        self._ending = Ending(self._agenda, self._roster, self._set_rules)
        self._resumed: tuple[Resumed, Status] | None = None
        self._set_rules()

    def notice(self, event: Event, at: float) -> None:
        if isinstance(event, Resumed):
            self._resumed = event, self.run.status
        self._agenda.notice(event, at)

    def decide(self, now: float) -> Step:
        agenda = self._agenda
        agenda.now = now
        if self._resumed:
            recover(agenda, *self._resumed)
            self._resumed = None
            self._set_rules()
        if self.run.cancel_asked and self.run.status == "running":
            self._advance(self._publisher)
            self._ending.cancel()
        else:
            self._follow_rules()
        step = Step(agenda.events, list(agenda.jobs.values()), agenda.dropped)
        agenda.events, agenda.jobs, agenda.dropped = [], {}, []
        return step

    def _set_rules(self) -> None:
        agenda = self._agenda
        agenda.forget_rules()
        stages = (StageRule(agenda, self._roster, instance) for instance in self.run.stages.values())
        for rule in (Baseline(agenda), *stages, LandingQueue(agenda), self._publisher):
            agenda.wake(rule)

    def _follow_rules(self) -> None:
        """Workers are handed out only when every rule has had its say, so the best claim gets them."""
        agenda, roster = self._agenda, self._roster
        settled = None
        while self.run.status == "running":
            if agenda.due:
                rules, agenda.due = agenda.due, {}
                # The ending judges a run at rest, which this one is not.
                rules.pop(self._ending, None)
                for rule in rules:
                    self._advance(rule)
            elif roster.release():
                continue
            elif rule := roster.offer():
                self._advance(rule)
                roster.offered = None
            elif settled == (state := (len(agenda.events), roster.held)):
                return
            else:
                settled = state
                self._advance(self._ending)

    def _advance(self, rule: Rule) -> None:
        self._agenda.current = rule
        with suppress(Wait):
            rule.advance()
