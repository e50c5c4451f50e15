"""Reads the events of `gemini -o stream-json`, and its stderr, which alone shows retries and statuses."""

import re
import time
from collections.abc import Callable

import msgspec

from ....compiler.plan import Json
from ...context.agent_call import LONGEST_ANSWER, AgentCall
from ...model.jobs import CUT_OFF, REFUSED, SESSION_LOST
from ...processes.process import Launch
from ..transcript import NEARLY_FULL, Transcript
from .usage import Stats, add_requests, recorded_requests

_ERROR_LINE = re.compile(
    r"^Attempt \d+ failed|^Error when talking to|must specify|Please set an Auth|Error authenticating"
    r"|Invalid auth method|Manual authorization"
)
_NOISE = re.compile(r"\s+at |\[STARTUP\]|Warning: (256|True).color")
_REFUSAL = re.compile(r"model response was blocked", re.IGNORECASE)
_TRUNCATION = re.compile(r"model response was truncated", re.IGNORECASE)
_OVERFLOW = re.compile(r"context window will overflow|input token count.* exceeds", re.IGNORECASE)
_QUOTA_RESET = re.compile(r"quota will reset after (?:(\d+)h)?(?:(\d+)m(?!s))?(?:([\d.]+)s)?", re.IGNORECASE)
_CONTEXT_SIZE = 1_048_576
"""The tokens that Gemini CLI assumes every Gemini model to hold."""


class _Error(msgspec.Struct):
    type: str = ""
    message: str = ""


class _Event(msgspec.Struct):
    type: str
    session_id: str | None = None
    role: str = ""
    content: str = ""
    message: str = ""
    tool_name: str = ""
    parameters: Json = {}
    output: str = ""
    status: str = ""
    error: _Error | None = None
    stats: Stats | None = None


class GeminiTranscript(Transcript[_Event]):
    LOGIN = (
        r'"code": ?401|status:? 401|UNAUTHENTICATED|API.key.(not valid|invalid|expired)|must specify'
        r"|Auth method|Error authenticating|Manual authorization"
    )
    RATE_LIMIT = (
        r'"code": ?429|(status:?|with) 429|resource.(has been )?exhausted|\bquota|TerminalQuotaError'
        r"|capacity|rate.limit"
    )
    UNAVAILABLE = (
        rf"{Transcript.UNAVAILABLE}|^Attempt \d+ failed|terminated|premature close|Incomplete JSON segment"
        r"|without a finish reason|RetryableQuotaError"  # A 503 is a RetryableQuotaError too.
    )

    def __init__(self, call: AgentCall, launch: Launch, on_start: Callable[[], None]) -> None:
        super().__init__(call, launch, _Event)
        self._on_start = on_start
        self._chunks: list[str] = []
        self._stderr_error = ""
        self._in_turn = False
        self._stats = Stats()
        self._earlier_requests = set(recorded_requests(call.conversation_folder))

    def on_event(self, event: _Event) -> None:
        self.session = event.session_id or self.session
        from_model = event.role == "assistant" or event.type == "tool_use"
        # No event marks a turn, so each unbroken series of events from the model counts as one.
        if from_model and not self._in_turn:
            self.turns += 1
        self._in_turn = from_model
        if event.role == "assistant":
            self._chunks.append(event.content)
            self.clear_error()
            return
        if self._chunks:
            self.record_message("".join(self._chunks)[-LONGEST_ANSWER:])
            self._chunks = []
        if event.type == "init":
            self._on_start()
        elif event.type == "tool_use":
            self.record_tool_call(event.tool_name, event.parameters)
        elif event.type == "result":
            self._on_result(event)
        elif event.type == "error":
            self._on_error(event.message)
        else:
            message = event.error.message if event.error else event.message
            self.record_output(event.output or message)

    def on_stderr(self, line: str) -> None:
        if line.startswith("Attempt ") and _ERROR_LINE.search(line):
            self.record_error(line)
        elif _ERROR_LINE.search(line):
            self._stderr_error = re.sub(r" Full report available at: \S+", ":", line)
        elif not _NOISE.match(line):
            super().on_stderr(line)

    def on_exit(self) -> None:
        if self._stderr_error and not self.finished:
            self._on_error(self._stderr_error)
        recorded = recorded_requests(self.call.conversation_folder)
        requests = [request for key, request in recorded.items() if key not in self._earlier_requests]
        self.usage = add_requests(self.call.spent, requests, self._stats)
        if requests and requests[-1].tokens.input > _CONTEXT_SIZE * NEARLY_FULL:
            self.context_is_nearly_full = True

    def _on_result(self, event: _Event) -> None:
        self._stats = event.stats or self._stats
        if event.error and event.error.type == "FatalTurnLimitedError":
            self.run_out_of_turns()
        elif event.error:
            self._on_error(event.error.message)
        if self.turns > self.call.job.role.max_iterations:
            self.run_out_of_turns()
        self.end(finished=event.status == "success")

    def _on_error(self, message: str) -> None:
        if reset := _QUOTA_RESET.search(message):
            hours, minutes, seconds = (float(amount or 0) for amount in reset.groups())
            self.record_usage_limit(message, time.time() + hours * 3600 + minutes * 60 + seconds)
            return
        self.record_error(message)
        if _REFUSAL.search(message):
            self.decline(REFUSED)
        elif _TRUNCATION.search(message):
            self.decline(CUT_OFF)
        elif _OVERFLOW.search(message):
            self.context_is_nearly_full = True
            if self.call.session and self.turns == self.call.turns_used:
                self.decline(SESSION_LOST)  # It has no room even for the news.
