"""Reads the events of `gemini -o stream-json`, and its stderr, which alone shows retries and statuses."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from ....compiler.plan import Json
from ...context.agent_call import LONGEST_ANSWER, AgentCall
from ...model.jobs import Usage
from ...processes.process import Launch
from ..transcript import Transcript, add_usage

_ERROR_LINE = re.compile(
    r"^Attempt \d+ failed|^Error when talking to|must specify|Please set an Auth|Error authenticating"
    r"|Invalid auth method|Manual authorization"
)
_NOISE = re.compile(r"\s+at |\[STARTUP\]|Warning: (256|True).color")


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
    stats: Usage | None = None


class _Tokens(msgspec.Struct):
    input: int = 0
    output: int = 0


class _Record(msgspec.Struct):
    id: str
    tokens: _Tokens


class GeminiTranscript(Transcript[_Event]):
    LOGIN = (
        r'"code": ?401|status:? 401|UNAUTHENTICATED|API.key.(not valid|invalid|expired)|must specify'
        r"|Auth method|Error authenticating|Manual authorization"
    )
    RATE_LIMIT = r'"code": ?(429|503)|status:? (429|503)|RESOURCE_EXHAUSTED|quota|capacity|rate.limit'

    def __init__(self, call: AgentCall, launch: Launch, home: Path, on_start: Callable[[], None]) -> None:
        super().__init__(call, launch, _Event)
        self._home = home
        self._on_start = on_start
        self._chunks: list[str] = []
        self._stderr_error = ""
        self._in_turn = False
        self._has_reported_usage = False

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
            self.record_error(self._stderr_error)
        if not self._has_reported_usage:
            self.usage = max(self.usage, self._usage_in_chat_files(), key=lambda usage: usage.input_tokens)

    def _on_result(self, event: _Event) -> None:
        if event.stats:
            self.usage = add_usage(self.call.spent, event.stats.input_tokens, event.stats.output_tokens)
            self._has_reported_usage = True
        if event.error and event.error.type == "FatalTurnLimitedError":
            self.run_out_of_turns()
        elif event.error:
            self.record_error(event.error.message)
        if self.turns > self.call.job.role.max_iterations:
            self.run_out_of_turns()
        self.end(finished=event.status == "success")

    def _usage_in_chat_files(self) -> Usage:
        """Reads the usage from the chat files, because a run that was cut short has no result event."""
        # A message can appear in the files more than once, so each is counted by its id.
        tokens: dict[str, _Tokens] = {}
        for path in filter(Path.is_file, self._home.glob(".gemini/tmp/*/chats/*.jsonl")):
            with suppress(OSError), path.open("rb") as lines:
                for line in lines:
                    with suppress(msgspec.DecodeError):
                        record = msgspec.json.decode(line, type=_Record)
                        tokens[record.id] = record.tokens
        usage = Usage()
        for count in tokens.values():
            usage = add_usage(usage, count.input, count.output)
        return usage
