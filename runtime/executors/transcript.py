"""Runs an agent CLI once, logs its stream of JSON events, and turns the way it ends into a `Reply`."""

import asyncio
import json
import re
import time
from abc import ABC, abstractmethod
from asyncio import TimerHandle
from contextlib import suppress
from functools import cache
from typing import ClassVar, Generic, TypeVar

import msgspec
from msgspec.structs import replace

from ...compiler.capabilities import CLIS
from ...compiler.plan import Json
from ..context.agent_call import AgentCall, Reply
from ..model.jobs import CUT_OFF, OUT_OF_TURNS, REFUSED, SESSION_LOST, Failure, Outage, Usage
from ..processes.output import Lines, Stream, Tail
from ..processes.process import Launch, Process, with_output

Event = TypeVar("Event")
EXIT_GRACE = 2.0
"""Seconds that a CLI gets to exit after its result."""
LONGEST_WAIT = 60.0
"""A CLI that announces a longer wait for a retry is stopped, so that the run can say what it waits for."""
LONGEST_OUTAGE = 240.0
"""Seconds for which a CLI may go on retrying. Unlike the run's waits, these use up the job's time."""
RATE_LIMIT_GRACE = 6.0
"""Seconds for which a CLI that does not announce its waits may wait out a rate limit."""
NEARLY_FULL = 0.8
"""The share of the model's context beyond which the next job starts a new conversation."""
_FIRST_START_TIMEOUT = 30
"""Seconds for which the first process of a CLI can delay the others."""
_RETRY_AFTER = re.compile(r"(?:try again|retry) (?:in|after) (\d+(?:\.\d+)?) ?(ms|s\b|sec)", re.IGNORECASE)
_CAUSES = {
    REFUSED: "The model, or its provider's filter, refused to answer.",
    CUT_OFF: "The answer was cut off at the model's limit on output.",
    SESSION_LOST: "The agent's conversation could not be continued.",
}


class Transcript(ABC, Generic[Event]):
    """One run of a CLI. A subclass interprets that CLI's events.

    The subclass implements `on_event`, and reports what each event means by calling a `record_` method,
    `end`, `decline` or `run_out_of_turns`. It also keeps `session`, `usage` and `turns` up to date.
    """

    LOGIN: ClassVar[str]
    """A regular expression for the error messages that mean a missing login, a bad key or no credit."""
    RATE_LIMIT: ClassVar[str]
    """A regular expression for the error messages that mean a rate limit."""
    UNAVAILABLE: ClassVar[str] = (
        r'(status:?|"code":) ?(5\d\d|408)\b|overloaded|service unavailable|bad gateway|gateway time'
        r"|internal server error|fetch failed|socket hang up"
        r"|ECONNRESET|ECONNREFUSED|ETIMEDOUT|ENOTFOUND|EAI_AGAIN"
    )
    """A regular expression for the error messages that mean a server's error or a lost connection."""
    SESSION_LOST: ClassVar[str] = r"session not found|invalid session|no previous sessions"
    """A regular expression for the error, or the text on stderr, that means that a session does not exist."""
    ANNOUNCES_WAITS: ClassVar[bool] = False
    """Whether the CLI keeps reporting while it retries. A silent one could be asleep for an hour."""

    def __init__(self, call: AgentCall, launch: Launch, event: type[Event]) -> None:
        self.call = call
        self.log = call.context.log
        self.session = call.session
        self.usage = call.spent
        self.turns: int = call.turns_used
        self.answer = ""
        self.error = ""
        self.finished = False
        self.context_is_nearly_full = False
        self._cli = CLIS[call.job.executor.kind]
        self._decode = msgspec.json.Decoder(event).decode
        self._used_a_tool = False
        self._out_of_turns = False
        self._declined: str | None = None
        self._reported_turns = self.turns
        self._outage: Outage | None = None
        self._outage_began: float | None = None
        self._rate_limit_timer: TimerHandle | None = None
        self._first_start = _first_start(call.job.executor.kind)
        self._stderr = Tail()
        self._stdout_lines = Lines(self._on_stdout)
        self._stderr_lines = Lines(self.on_stderr)
        self._process = Process(
            launch, Stream(self._stdout_lines.write), Stream(self._stderr.write, self._stderr_lines.write)
        )

    @abstractmethod
    def on_event(self, event: Event) -> None: ...

    def on_stderr(self, line: str) -> None:
        self.log.write(f"{line}\n")

    def on_exit(self) -> None:
        """Runs after the CLI exits, so that a subclass can add what the events left out."""
        return

    async def follow(self) -> Reply:
        """Runs the CLI to its end."""
        await self._first_start.wait_unless_first()
        try:
            failure = await self._process.run()
        finally:
            self._first_start.done.set()
        self._stdout_lines.finish()
        self._stderr_lines.finish()
        self.on_exit()
        reply = self._progress()
        if self._out_of_turns:
            limit = self.call.job.role.max_iterations
            detail = f"It did not finish within the role's max_iterations ({limit})."
            return replace(reply, failure=Failure("executor", detail, code=OUT_OF_TURNS))
        if self.finished and not self._declined:
            return replace(reply, text=self.answer)
        if self._outage and not self._declined:
            return replace(reply, outage=replace(self._outage, acted=self._used_a_tool))
        return replace(reply, failure=self._explain(failure))

    def record_message(self, text: str) -> None:
        """Records a message from the model. The last one is the answer."""
        self.answer = text
        self.log.write(f"{text}\n")
        self.clear_error()

    def record_tool_call(self, tool: str, arguments: Json) -> None:
        self._used_a_tool = True
        if re.search("bash|shell", tool, re.IGNORECASE) and arguments.get("command"):
            self.log.write(f"$ {arguments['command']}\n")
        else:
            self.log.write(f"{tool}: {json.dumps(arguments)}\n")
        self.clear_error()

    def record_output(self, output: str) -> None:
        if output.strip():
            self.log.write(f"{output.rstrip()}\n")

    def record_error(self, message: str, retry_after: float | None = None) -> None:
        """Records an error from which the CLI may still recover. Stops the CLI if it is a lasting outage."""
        self.log.write(f"error: {message}\n")
        self.error = message
        detail = self._as_detail(message)
        wait = retry_after or _parse_retry_after(message)
        if re.search(self.LOGIN, message, re.IGNORECASE):
            self._outage = Outage(kind="login", detail=f"{detail} Check its key, or {self._cli.login}.")
            self._process.stop(0)
        elif re.search(self.RATE_LIMIT, message, re.IGNORECASE):
            self._allow_retry(Outage(kind="rate_limit", detail=detail, retry_after=wait))
        elif re.search(self.UNAVAILABLE, message, re.IGNORECASE):
            self._allow_retry(Outage(kind="unavailable", detail=detail, retry_after=wait))

    def record_usage_limit(self, message: str, resets_at: float | None) -> None:
        """Records that a subscription's allowance is used up. `resets_at` is in seconds since the epoch."""
        self.log.write(f"error: {message}\n")
        self._outage = Outage(kind="usage_limit", detail=self._as_detail(message), resets_at=resets_at)
        self._process.stop(EXIT_GRACE)

    def clear_error(self) -> None:
        """Call this when the model responds, which shows that any outage is over."""
        self.error = ""
        self._outage = None
        self._outage_began = None
        if self._rate_limit_timer:
            self._rate_limit_timer.cancel()
            self._rate_limit_timer = None

    def decline(self, code: str) -> None:
        """Fails the call as `REFUSED` or `CUT_OFF`, however the CLI ends."""
        self._declined = code

    def report_progress(self) -> None:
        """Tells the runner of new turns, so that a run which is killed can continue the session."""
        if self.turns > self._reported_turns:
            self._reported_turns = self.turns
            self.call.on_progress(self._progress())

    def end(self, *, finished: bool) -> None:
        """Call this on the CLI's final event. `finished` says whether it completed its turn."""
        self.finished = finished
        self._process.stop(EXIT_GRACE)

    def run_out_of_turns(self) -> None:
        self._out_of_turns = True
        self._process.stop(0)

    def _as_detail(self, message: str) -> str:
        return f"{self._cli.title} reports: {message.rstrip('.')}."

    def _allow_retry(self, outage: Outage) -> None:
        """Leaves the CLI to retry by itself, unless that takes long. Then the run waits in its place."""
        self._outage = outage
        self._outage_began = self._outage_began or time.monotonic()
        has_lasted = time.monotonic() - self._outage_began
        if (outage.retry_after or 0) > LONGEST_WAIT or has_lasted > LONGEST_OUTAGE:
            self._process.stop(0)
        elif outage.kind == "rate_limit" and not (self.ANNOUNCES_WAITS or self._rate_limit_timer):
            self._rate_limit_timer = self._process.stop(RATE_LIMIT_GRACE)

    def _progress(self) -> Reply:
        # Until the model has answered, a new session may not hold the brief, and has nothing worth keeping.
        has_answered = self.turns > self.call.turns_used
        return Reply(
            usage=self.usage,
            session=self.session if has_answered else self.call.session,
            turns=self.turns,
            context_is_nearly_full=self.context_is_nearly_full,
        )

    def _explain(self, failure: Failure | None) -> Failure:
        code = self._declined
        errors = f"{self.error}\n{self._stderr.text}"
        has_answered = self.turns > self.call.turns_used
        if self.call.session and not has_answered and re.search(self.SESSION_LOST, errors, re.IGNORECASE):
            code = SESSION_LOST
        if code:
            failure = Failure("executor", _CAUSES[code], code=code)
        failure = failure or Failure("executor", f"{self._cli.title} ended before it finished its turn.")
        return with_output(failure, self.error or self._stderr.text)

    def _on_stdout(self, line: str) -> None:
        try:
            event = self._decode(line)
        except msgspec.DecodeError:
            self.log.write(f"{line}\n")
        else:
            self._first_start.done.set()
            self.on_event(event)
            self.report_progress()


def add_usage(usage: Usage, sent: int, received: int, cost: float | None = None, cached: int = 0) -> Usage:
    """Adds tokens and a cost. `cached` is a part of `sent`. A cost of 0 counts as unknown."""
    total_cost = usage.cost_usd
    if cost:
        total_cost = (total_cost or 0) + cost
    return replace(
        usage,
        input_tokens=usage.input_tokens + sent,
        cached_input_tokens=usage.cached_input_tokens + cached,
        output_tokens=usage.output_tokens + received,
        cost_usd=total_cost,
    )


def _parse_retry_after(message: str) -> float | None:
    found = _RETRY_AFTER.search(message)
    if not found:
        return None
    amount, unit = found.groups()
    return float(amount) / 1000 if unit == "ms" else float(amount)


class _FirstStart:
    """Lets the first process of a CLI start alone.

    A CLI creates or migrates its database as it starts, and processes that do so at once can crash.
    """

    def __init__(self) -> None:
        self.done = asyncio.Event()
        self._has_begun = False

    async def wait_unless_first(self) -> None:
        if self._has_begun:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.done.wait(), _FIRST_START_TIMEOUT)
        self._has_begun = True


@cache
def _first_start(kind: str) -> _FirstStart:
    return _FirstStart()
