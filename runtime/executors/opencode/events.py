"""Reads the events of `opencode run --format json`, and its log on stderr, which alone explains retries."""

import re
import time
from collections.abc import Callable

import msgspec

from ....compiler.plan import Json
from ...context.agent_call import AgentCall
from ...model.jobs import CUT_OFF, REFUSED, SESSION_LOST
from ...processes.process import Launch
from ..transcript import Transcript, add_usage

_LOGGED_ERROR = re.compile(r' (error\.)?error="((?:[^"\\]|\\.)*)"')
_LOST_CONNECTION = re.compile(
    r"(cannot|unable to) connect|connection (was )?(closed|reset|lost)", re.IGNORECASE
)
_RETRYABLE = "retryable"
"""Marks an error that OpenCode retries, such as a lost connection. Its text can be anything."""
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
    is_retryable: bool = False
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
    RATE_LIMIT = r"\b429\b|rate.limit|too many requests|usage limit|exceeded your current quota"
    UNAVAILABLE = rf"{Transcript.UNAVAILABLE}|{_RETRYABLE}\)$"

    def __init__(self, call: AgentCall, launch: Launch, on_start: Callable[[], None]) -> None:
        super().__init__(call, launch, _Event)
        self._on_start = on_start
        self._logged_error = ""
        self._stale_until = 0.0
        self._step_used_a_tool = False
        self._has_error_event = False
        self._is_cut_off = False

    def on_event(self, event: _Event) -> None:
        self.session = event.session or self.session
        part = event.part
        if event.error:
            self._on_error(event.error)
        elif event.type == "step_start":
            self._on_start()
            self.finished = False
            self._step_used_a_tool = False
            self._has_error_event = False
            self.context_is_nearly_full = False
            self.clear_error()
        elif event.type == "text":
            self.record_message(part.text)
        elif event.type == "tool_use":
            self._step_used_a_tool = True
            self.record_tool_call(part.tool, part.state.input)
            self.record_output(part.state.output or part.state.error)
        elif event.type == "step_finish":
            self._on_step(part)

    def on_stderr(self, line: str) -> None:
        logged = _LOGGED_ERROR.search(line)
        if logged and "stream error" in line:
            self._on_failed_request(logged[2])
        elif logged:
            self._logged_error = logged[2]
        else:
            super().on_stderr(line)

    def clear_error(self) -> None:
        if time.monotonic() > self._stale_until:
            super().clear_error()

    def on_exit(self) -> None:
        if self.finished and self._is_cut_off:
            self.decline(CUT_OFF)
        # The event of an internal error only says to check the log.
        if self._logged_error and not self.finished and "server logs" in self.error:
            self.record_error(self._logged_error)
        if self.context_is_nearly_full and self.call.session and self.turns == self.call.turns_used:
            self.decline(SESSION_LOST)  # It has no room even for the news.

    def _on_step(self, step: _Part) -> None:
        tokens = step.tokens
        sent = tokens.input + tokens.cache.read + tokens.cache.write
        # A model without prices costs 0, which `add_usage` treats as unknown.
        received = tokens.output + tokens.reasoning
        self.usage = add_usage(self.usage, sent, received, step.cost, cached=tokens.cache.read)
        self.turns += 1
        # No event is final, so OpenCode is left to exit by itself. It goes on after a `stop` that came with
        # tool calls, and after one that ends its own summary of a long conversation.
        self.finished = step.reason in ("stop", "length") and not self._step_used_a_tool
        self._is_cut_off = self.finished and step.reason == "length"
        # OpenCode's own `steps` only asks the model to stop.
        if not self.finished and self.turns >= self.call.job.role.max_iterations:
            self.run_out_of_turns()

    def _on_failed_request(self, message: str) -> None:
        """The log has no status. OpenCode either retries now, or sends an error event that says more."""
        if not self._has_error_event:
            self._stale_until = time.monotonic() + _LAG
            self.finished = False
            self.record_error(f"{message} ({_RETRYABLE})")

    def _on_error(self, error: _Error) -> None:
        self._has_error_event = True
        super().clear_error()
        details = error.data
        kind = f"status {details.status_code}" if details.status_code else error.name
        if details.is_retryable or _LOST_CONNECTION.search(details.message):
            kind += f", {_RETRYABLE}"
        wait = details.response_headers.get("retry-after", "")
        self.record_error(f"{details.message} ({kind})", float(wait) if wait.isdecimal() else None)
        if error.name == "ContextOverflowError":
            # OpenCode now summarises the conversation and goes on, if it can.
            self.context_is_nearly_full = True
            self.finished = False
            return
        if error.name == "ContentFilterError":
            self.decline(REFUSED)
        elif error.name == "MessageOutputLengthError":
            self.decline(CUT_OFF)
        self.end(finished=False)
