"""Reads the events of `opencode run --format json`, and its log on stderr, which alone explains retries."""

import re
import time
from collections.abc import Callable

import msgspec

from ....compiler.plan import Json
from ...context.agent_call import AgentCall
from ...processes.process import Launch
from ..transcript import Transcript, add_usage

_LOGGED_ERROR = re.compile(r' (error\.)?error="((?:[^"\\]|\\.)*)"')
_LAG = 1.0
"""Seconds by which stdout can lag stderr. An event that arrives so soon after an error may be older."""


class _Cache(msgspec.Struct, frozen=True):
    read: int = 0
    write: int = 0


class _Tokens(msgspec.Struct, frozen=True):
    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache: _Cache = _Cache()


class _State(msgspec.Struct):
    input: Json = {}
    output: str = ""
    error: str = ""


class _Part(msgspec.Struct):
    text: str = ""
    tool: str = ""
    state: _State = msgspec.field(default_factory=_State)
    reason: str = ""
    tokens: _Tokens = _Tokens()
    cost: float = 0


class _Details(msgspec.Struct, rename="camel"):
    message: str = ""
    status_code: int | None = None
    response_headers: dict[str, str] = {}


class _Error(msgspec.Struct):
    name: str = ""
    data: _Details = msgspec.field(default_factory=_Details)


class _Event(msgspec.Struct):
    type: str
    session: str | None = msgspec.field(default=None, name="sessionID")
    part: _Part = msgspec.field(default_factory=_Part)
    error: _Error | None = None


class OpenCodeTranscript(Transcript[_Event]):
    LOGIN = r"status 40[12]|ProviderAuthError|API key is missing|insufficient.(quota|balance)|Credit balance"
    RATE_LIMIT = r"\b[45]29\b|rate.limit|too many requests|overloaded|usage limit|exceeded your current quota"

    def __init__(self, call: AgentCall, launch: Launch, on_start: Callable[[], None]) -> None:
        super().__init__(call, launch, _Event)
        self._on_start = on_start
        self._logged_error = ""
        self._stale_until = 0.0

    def on_event(self, event: _Event) -> None:
        self.session = event.session or self.session
        part = event.part
        if event.error:
            self._on_error(event.error)
        elif event.type == "step_start":
            self._on_start()
            self.clear_error()
        elif event.type == "text":
            self.record_message(part.text)
        elif event.type == "tool_use":
            self.record_tool_call(part.tool, part.state.input)
            self.record_output(part.state.output or part.state.error)
        elif event.type == "step_finish":
            self._on_step(part)

    def on_stderr(self, line: str) -> None:
        logged = _LOGGED_ERROR.search(line)
        if logged and "stream error" in line:
            self._stale_until = time.monotonic() + _LAG
            self.record_error(logged[2])
        elif logged:
            self._logged_error = logged[2]
        else:
            super().on_stderr(line)

    def clear_error(self) -> None:
        if time.monotonic() > self._stale_until:
            super().clear_error()

    def on_exit(self) -> None:
        """Reports the logged cause of an internal error, whose event only says to check the log."""
        if self._logged_error and not self.finished and "server logs" in self.error:
            self.record_error(self._logged_error)

    def _on_step(self, step: _Part) -> None:
        tokens = step.tokens
        sent = tokens.input + tokens.cache.read + tokens.cache.write
        # A model without prices costs 0, which `add_usage` treats as unknown.
        self.usage = add_usage(self.usage, sent, tokens.output + tokens.reasoning, step.cost)
        self.turns += 1
        if step.reason in ("stop", "length"):
            self.end(finished=True)
        elif self.turns >= self.call.job.role.max_iterations:  # OpenCode's own `steps` only asks it to stop.
            self.run_out_of_turns()

    def _on_error(self, error: _Error) -> None:
        details = error.data
        kind = f"status {details.status_code}" if details.status_code else error.name
        wait = details.response_headers.get("retry-after", "")
        self.record_error(f"{details.message} ({kind})", float(wait) if wait.isdecimal() else None)
        self.end(finished=False)
