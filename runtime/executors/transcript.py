"""Follows one run of an agent CLI: its events go to the log, and how it ends becomes a reply."""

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
LINGER = 2.0
"""Seconds that a CLI gets to exit after its result."""
PATIENCE = 6.0
"""Seconds for which a CLI may wait out a rate limit by itself, which keeps its conversation."""
_RETRY_AFTER = re.compile(r"(?:try again|retry) (?:in|after) (\d+(?:\.\d+)?) ?(ms|s\b|sec)", re.IGNORECASE)


class Transcript(ABC, Generic[Event]):
    """A subclass knows one CLI's events, and reports what they mean through the methods here."""

    LOGIN: ClassVar[str]
    RATE_LIMIT: ClassVar[str]
    """With `LOGIN`: the pattern of the error messages that mean this outage."""

    def __init__(self, call: AgentCall, launch: Launch, event: type[Event]) -> None:
        self.call, self.log = call, call.context.log
        self.session, self.usage = call.session, call.spent
        self.turns: int = call.turns_used
        self.answer = self.error = ""
        self._cli, self._decode = CLIS[call.job.executor.kind], msgspec.json.Decoder(event).decode
        self.finished = self._acted = self._out_of_turns = False
        self._outage: Outage | None = None
        self._giving_up: TimerHandle | None = None
        self._first_start = first_start(call.job.executor.kind)
        self._stderr = Tail()
        self._out, self._err = Lines(self._read), Lines(self.on_stderr)
        self._process = Process(launch, Stream(self._out.write), Stream(self._stderr.write, self._err.write))

    @abstractmethod
    def on_event(self, event: Event) -> None: ...

    def on_stderr(self, line: str) -> None:
        self.log.write(f"{line}\n")

    def on_exit(self) -> None:
        """The last chance to learn what the events did not tell."""
        return

    async def follow(self) -> Reply:
        await self._first_start.wait_unless_first()
        try:
            failure = await self._process.run()
        finally:
            self._first_start.over.set()
        self._out.finish()
        self._err.finish()
        self.on_exit()
        if self._out_of_turns:
            detail = (
                f"It did not finish within the role's max_iterations ({self.call.job.role.max_iterations})."
            )
            return Reply(failure=Failure("executor", detail), usage=self.usage)
        if self.finished:
            return Reply(text=self.answer, usage=self.usage, session=self.session, turns=self.turns)
        if self._outage:
            return Reply(outage=msgspec.structs.replace(self._outage, acted=self._acted), usage=self.usage)
        failure = failure or Failure("executor", f"{self._cli.title} ended before it finished its turn.")
        return Reply(failure=with_output(failure, self.error or self._stderr.text), usage=self.usage)

    def said(self, text: str) -> None:
        self.answer = text
        self.log.write(f"{text}\n")
        self.served()

    def used(self, tool: str, arguments: Json) -> None:
        self._acted = True
        command = arguments.get("command") if re.search("bash|shell", tool, re.IGNORECASE) else None
        self.log.write(f"$ {command}\n" if command else f"{tool}: {json.dumps(arguments)}\n")
        self.served()

    def got(self, output: str) -> None:
        self.log.write(f"{output.rstrip()}\n" if output.strip() else "")

    def served(self) -> None:
        """The model answers, so any outage is over."""
        self.error, self._outage = "", None
        if self._giving_up:
            self._giving_up.cancel()
            self._giving_up = None

    def trouble(self, message: str, retry_after: float | None = None) -> None:
        """An error, from which the CLI may yet recover."""
        self.log.write(f"error: {message}\n")
        self.error = message
        told = f"{self._cli.title} reports: {message.rstrip('.')}."
        if re.search(self.LOGIN, message, re.IGNORECASE):
            self._outage = Outage(kind="login", detail=f"{told} Check its key, or {self._cli.login}.")
            self._process.stop(0)
        elif re.search(self.RATE_LIMIT, message, re.IGNORECASE):
            wait = retry_after or _wait_in(message)
            self._outage = Outage(kind="rate_limit", detail=told, retry_after=wait)
            if wait and wait > PATIENCE:
                self._process.stop(0)
            self._giving_up = self._giving_up or self._process.stop(PATIENCE)

    def end(self, *, finished: bool) -> None:
        self.finished = finished
        self._process.stop(LINGER)

    def run_out_of_turns(self) -> None:
        self._out_of_turns = True
        self._process.stop(0)

    def _read(self, line: str) -> None:
        try:
            event = self._decode(line)
        except msgspec.DecodeError:
            self.log.write(f"{line}\n")
        else:
            self._first_start.over.set()
            self.on_event(event)


def add_usage(usage: Usage, sent: int, received: int, cost: float | None = None) -> Usage:
    return Usage(
        input_tokens=usage.input_tokens + sent,
        output_tokens=usage.output_tokens + received,
        cost_usd=(usage.cost_usd or 0) + cost if cost else usage.cost_usd,
    )


def _wait_in(message: str) -> float | None:
    wait = _RETRY_AFTER.search(message)
    return float(wait[1]) / (1000 if wait[2] == "ms" else 1) if wait else None


LONGEST = 30
"""Seconds for which the first copy can hold up the others."""


class FirstStart:
    def __init__(self) -> None:
        self.over = asyncio.Event()
        self._has_begun = False

    async def wait_unless_first(self) -> None:
        if self._has_begun:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.over.wait(), LONGEST)
        self._has_begun = True


@cache
def first_start(kind: str) -> FirstStart:
    return FirstStart()
