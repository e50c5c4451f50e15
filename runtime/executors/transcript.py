"""Runs an agent CLI once, logs its stream of JSON events, and turns the way it ends into a `Reply`."""

import asyncio
import json
import re
from abc import ABC, abstractmethod
from asyncio import TimerHandle
from contextlib import suppress
from functools import cache
from typing import ClassVar, Generic, TypeVar

import msgspec

from ...compiler.capabilities import CLIS
from ...compiler.plan import Json
from ..context.agent_call import AgentCall, Reply
from ..model.jobs import Failure, Outage, Usage
from ..processes.output import Lines, Stream, Tail
from ..processes.process import Launch, Process, with_output

Event = TypeVar("Event")
EXIT_GRACE = 2.0
"""Seconds that a CLI gets to exit after its result."""
RATE_LIMIT_GRACE = 6.0
"""Seconds for which a CLI may wait out a rate limit by itself, which keeps its conversation."""
_FIRST_START_TIMEOUT = 30
"""Seconds for which the first process of a CLI can delay the others."""
_RETRY_AFTER = re.compile(r"(?:try again|retry) (?:in|after) (\d+(?:\.\d+)?) ?(ms|s\b|sec)", re.IGNORECASE)


class Transcript(ABC, Generic[Event]):
    """One run of a CLI. A subclass interprets that CLI's events.

    The subclass implements `on_event`, and reports what each event means by calling a `record_` method,
    `end` or `run_out_of_turns`. It also keeps `session`, `usage` and `turns` up to date.
    """

    LOGIN: ClassVar[str]
    """A regular expression for the error messages that mean a missing login, a bad key or no credit."""
    RATE_LIMIT: ClassVar[str]
    """A regular expression for the error messages that mean a rate limit."""

    def __init__(self, call: AgentCall, launch: Launch, event: type[Event]) -> None:
        self.call = call
        self.log = call.context.log
        self.session = call.session
        self.usage = call.spent
        self.turns: int = call.turns_used
        self.answer = ""
        self.error = ""
        self.finished = False
        self._cli = CLIS[call.job.executor.kind]
        self._decode = msgspec.json.Decoder(event).decode
        self._used_a_tool = False
        self._out_of_turns = False
        self._outage: Outage | None = None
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
        if self._out_of_turns:
            limit = self.call.job.role.max_iterations
            detail = f"It did not finish within the role's max_iterations ({limit})."
            return Reply(failure=Failure("executor", detail), usage=self.usage)
        if self.finished:
            return Reply(text=self.answer, usage=self.usage, session=self.session, turns=self.turns)
        if self._outage:
            outage = msgspec.structs.replace(self._outage, acted=self._used_a_tool)
            return Reply(outage=outage, usage=self.usage)
        failure = failure or Failure("executor", f"{self._cli.title} ended before it finished its turn.")
        return Reply(failure=with_output(failure, self.error or self._stderr.text), usage=self.usage)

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
        detail = f"{self._cli.title} reports: {message.rstrip('.')}."
        if re.search(self.LOGIN, message, re.IGNORECASE):
            self._outage = Outage(kind="login", detail=f"{detail} Check its key, or {self._cli.login}.")
            self._process.stop(0)
        elif re.search(self.RATE_LIMIT, message, re.IGNORECASE):
            wait = retry_after or _parse_retry_after(message)
            self._outage = Outage(kind="rate_limit", detail=detail, retry_after=wait)
            if wait and wait > RATE_LIMIT_GRACE:
                self._process.stop(0)
            if not self._rate_limit_timer:
                self._rate_limit_timer = self._process.stop(RATE_LIMIT_GRACE)

    def clear_error(self) -> None:
        """Call this when the model responds, which shows that any outage is over."""
        self.error = ""
        self._outage = None
        if self._rate_limit_timer:
            self._rate_limit_timer.cancel()
            self._rate_limit_timer = None

    def end(self, *, finished: bool) -> None:
        """Call this on the CLI's final event. `finished` says whether it completed its turn."""
        self.finished = finished
        self._process.stop(EXIT_GRACE)

    def run_out_of_turns(self) -> None:
        self._out_of_turns = True
        self._process.stop(0)

    def _on_stdout(self, line: str) -> None:
        try:
            event = self._decode(line)
        except msgspec.DecodeError:
            self.log.write(f"{line}\n")
        else:
            self._first_start.done.set()
            self.on_event(event)


def add_usage(usage: Usage, sent: int, received: int, cost: float | None = None) -> Usage:
    """Adds tokens and a cost. A cost of 0 counts as unknown."""
    total_cost = usage.cost_usd
    if cost:
        total_cost = (total_cost or 0) + cost
    return Usage(
        input_tokens=usage.input_tokens + sent,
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
