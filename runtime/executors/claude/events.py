"""Reads the events of `claude -p --output-format stream-json`."""

import json
from typing import Any

import msgspec

from ....compiler.plan import Json
from ...context.agent_call import AgentCall
from ...processes.process import Launch
from ..transcript import Transcript, add_usage

_ANSWER_TOOL = "StructuredOutput"


class _Tokens(msgspec.Struct):
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int = 0

    @property
    def sent(self) -> int:
        cached = (self.cache_creation_input_tokens or 0) + (self.cache_read_input_tokens or 0)
        return self.input_tokens + cached


class _Block(msgspec.Struct):
    type: str = ""
    text: str = ""
    name: str = ""
    input: Json = {}
    content: "str | list[_Block]" = ""


class _Message(msgspec.Struct):
    id: str = ""
    content: str | list[_Block] = ""
    usage: _Tokens = msgspec.field(default_factory=_Tokens)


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


class ClaudeTranscript(Transcript[_Event]):
    LOGIN = r"status 40[12]|authentication_failed|billing_error|run /login|Credit balance"
    RATE_LIMIT = r"status [45]29|rate.limit|overloaded|usage limit"

    def __init__(self, call: AgentCall, launch: Launch) -> None:
        super().__init__(call, launch, _Event)
        self._seen_message_ids: set[str] = set()
        self._error_type = ""

    def on_event(self, event: _Event) -> None:
        self.session = event.session_id or self.session
        if event.type == "result":
            self._on_result(event)
        elif event.subtype == "api_retry":
            # Claude Code renews an expired login after the first 401, so only a second one is an error.
            if event.error_status != 401 or event.attempt > 1:
                self.record_error(f"{event.error} (status {event.error_status})", event.retry_delay_ms / 1000)
        elif event.type == "assistant" and event.error:
            self._error_type = str(event.error)
        elif isinstance(event.message, _Message):
            self._on_message(event.message, event.type == "assistant")

    def _on_message(self, message: _Message, from_model: bool) -> None:
        if from_model and message.id not in self._seen_message_ids:
            self._seen_message_ids.add(message.id)
            self.turns += 1
            self.usage = add_usage(self.usage, message.usage.sent, message.usage.output_tokens)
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
        # After a resume, the cost covers the whole conversation but the tokens cover only this run.
        whole = add_usage(self.call.spent, event.usage.sent, event.usage.output_tokens)
        self.usage = msgspec.structs.replace(whole, cost_usd=event.total_cost_usd or whole.cost_usd)
        if event.structured_output is not None:
            self.answer = json.dumps(event.structured_output)
        # An answer that breaks the schema is passed on, so that our own validation can say what is wrong.
        failed = event.is_error and event.subtype != "error_max_structured_output_retries"
        if event.subtype == "error_max_turns":
            self.run_out_of_turns()
        elif failed:
            self.record_error(self._describe_error(event))
        self.end(finished=not failed)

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
