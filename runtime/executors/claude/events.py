"""Reads the events of `claude -p --output-format stream-json`."""

import json
from typing import Any

import msgspec

from ....compiler.plan import Json
from ...context.agent_call import AgentCall
from ...model.jobs import CUT_OFF, REFUSED, Usage
from ...processes.process import Launch
from ..transcript import NEARLY_FULL, Transcript, add_usage

_ANSWER_TOOL = "StructuredOutput"
_NO_MODEL = "<synthetic>"
"""The `model` of a message that Claude Code wrote itself."""


class _Tokens(msgspec.Struct):
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int = 0

    @property
    def sent(self) -> int:
        cached = (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)
        return self.input_tokens + cached

    def added_to(self, usage: Usage) -> Usage:
        return add_usage(usage, self.sent, self.output_tokens, cached=self.cache_read_input_tokens or 0)


class _Block(msgspec.Struct):
    type: str = ""
    text: str = ""
    name: str = ""
    input: Json = {}
    content: "str | list[_Block]" = ""


class _Message(msgspec.Struct):
    id: str = ""
    model: str = ""
    content: str | list[_Block] = ""
    usage: _Tokens = msgspec.field(default_factory=_Tokens)


class _Allowance(msgspec.Struct, rename="camel"):
    """The state of a subscription's limit."""

    status: str = ""
    resets_at: float | None = None


class _Model(msgspec.Struct, rename="camel"):
    context_window: int = 0


class _Event(msgspec.Struct):
    type: str
    subtype: str = ""
    session_id: str | None = None
    message: _Message | str = ""
    error: Any = None
    attempt: int = 0
    error_status: int | None = None
    retry_delay_ms: float = 0
    is_error: bool = False
    api_error_status: int | None = None
    result: str = ""
    errors: list[str] = []
    structured_output: Any = None
    usage: _Tokens = msgspec.field(default_factory=_Tokens)
    total_cost_usd: float | None = None
    stop_reason: str | None = None
    rate_limit_info: _Allowance | None = None
    models: dict[str, _Model] = msgspec.field(default_factory=dict[str, _Model], name="modelUsage")


class ClaudeTranscript(Transcript[_Event]):
    LOGIN = r"status 40[12]|authentication_failed|billing_error|run /login|Credit balance"
    RATE_LIMIT = r"status 429|rate.limit|usage limit"
    UNAVAILABLE = (
        rf"{Transcript.UNAVAILABLE}|server_error|no response|Connection error|Unable to connect|timed out"
    )
    SESSION_LOST = r"No conversation found"
    ANNOUNCES_WAITS = True

    def __init__(self, call: AgentCall, launch: Launch) -> None:
        super().__init__(call, launch, _Event)
        self._seen_message_ids: set[str] = set()
        self._error_type = ""
        self._allowance = _Allowance()
        self._context_size = 0

    def on_event(self, event: _Event) -> None:
        self.session = event.session_id or self.session
        if event.type == "result":
            self._on_result(event)
        elif event.subtype == "api_retry":
            self._on_retry(event)
        elif event.rate_limit_info:
            self._allowance = event.rate_limit_info
        elif event.type == "assistant" and event.error:
            self._error_type = str(event.error)
        elif isinstance(event.message, _Message) and event.message.model != _NO_MODEL:
            self._on_message(event.message, event.type == "assistant")

    def _on_retry(self, event: _Event) -> None:
        # Claude Code renews an expired login after the first 401, so only a second one is an error.
        if event.error_status != 401 or event.attempt > 1:
            cause = f"status {event.error_status}" if event.error_status else "no response"
            self.record_error(f"{event.error} ({cause})", event.retry_delay_ms / 1000)

    def _on_message(self, message: _Message, from_model: bool) -> None:
        if from_model and message.id not in self._seen_message_ids:
            self._seen_message_ids.add(message.id)
            self.turns += 1
            self.usage = message.usage.added_to(self.usage)
            self._context_size = message.usage.sent
            self.clear_error()
        if isinstance(message.content, str):
            return
        for block in message.content:
            if block.type == "tool_result":
                self.record_output(_text(block.content))
            elif block.name == _ANSWER_TOOL:
                self.record_message(json.dumps(block.input))
            elif block.type == "tool_use":
                self.record_tool_call(block.name, block.input)
            elif from_model and block.text:
                self.record_message(block.text)

    def _on_result(self, event: _Event) -> None:
        self.usage = msgspec.structs.replace(
            event.usage.added_to(self.call.spent), cost_usd=self._cost(event)
        )
        window = max((model.context_window for model in event.models.values()), default=0)
        self.context_is_nearly_full = 0 < window * NEARLY_FULL < self._context_size
        if event.structured_output is not None:
            self.answer = json.dumps(event.structured_output)
        # An answer that breaks the schema is passed on, so that our own validation can say what is wrong.
        failed = event.is_error and event.subtype != "error_max_structured_output_retries"
        if event.subtype == "error_max_turns":
            self.run_out_of_turns()
        elif failed:
            self._on_failure(event)
        self.end(finished=not failed)

    def _cost(self, event: _Event) -> float | None:
        """After a resume, the cost covers the whole conversation, unless the last process was killed."""
        earlier = self.call.spent.cost_usd or 0
        total = event.total_cost_usd or 0
        return (total if total >= earlier else earlier + total) or None

    def _on_failure(self, event: _Event) -> None:
        self.clear_error()  # An error that it retried is not the one that ended it.
        if event.api_error_status == 429 and self._allowance.status == "rejected":
            self.record_usage_limit(event.result, self._allowance.resets_at)
            return
        self.record_error(self._describe_error(event))
        if event.stop_reason == "refusal":
            self.decline(REFUSED)
        elif self._error_type == "max_output_tokens":
            self.decline(CUT_OFF)
        elif "Prompt is too long" in event.result:
            self.context_is_nearly_full = True

    def _describe_error(self, event: _Event) -> str:
        labels: list[str] = []
        if self._error_type:
            labels.append(self._error_type)
        if event.api_error_status:
            labels.append(f"status {event.api_error_status}")
        message = event.result or " ".join(event.errors)
        return f"{message} ({', '.join(labels) or event.subtype})"


def _text(content: str | list[_Block]) -> str:
    return content if isinstance(content, str) else "\n".join(block.text for block in content)
