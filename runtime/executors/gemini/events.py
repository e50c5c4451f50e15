"""The events of `gemini -o stream-json`. An error's status, and a retry, show only on stderr."""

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

_COMPLAINT = re.compile(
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
        self._home, self._on_start = home, on_start
        self._words: list[str] = []
        self._complaint = ""
        self._in_turn = self._counted = False

    def on_event(self, event: _Event) -> None:
        self.session = event.session_id or self.session
        from_model = event.role == "assistant" or event.type == "tool_use"
        self.turns += from_model and not self._in_turn
        self._in_turn = from_model
        if event.role == "assistant":
            self._words.append(event.content)
            return self.served()
        if self._words:
            self.said("".join(self._words)[-LONGEST_ANSWER:])
            self._words = []
        if event.type == "init":
            self._on_start()
        elif event.type == "tool_use":
            self.used(event.tool_name, event.parameters)
        elif event.type == "result":
            self._on_result(event)
        else:
            self.got(event.output or (event.error.message if event.error else event.message))
        return None

    def on_stderr(self, line: str) -> None:
        if line.startswith("Attempt ") and _COMPLAINT.search(line):
            self.trouble(line)
        elif _COMPLAINT.search(line):
            self._complaint = re.sub(r" Full report available at: \S+", ":", line)
        elif not _NOISE.match(line):
            super().on_stderr(line)

    def on_exit(self) -> None:
        if self._complaint and not self.finished:
            self.trouble(self._complaint)
        if not self._counted:
            self.usage = max(self.usage, self._recorded(), key=lambda usage: usage.input_tokens)

    def _on_result(self, event: _Event) -> None:
        if event.stats:
            self.usage = add_usage(self.call.spent, event.stats.input_tokens, event.stats.output_tokens)
            self._counted = True
        if event.error and event.error.type == "FatalTurnLimitedError":
            self.run_out_of_turns()
        elif event.error:
            self.trouble(event.error.message)
        if self.turns > self.call.job.role.max_iterations:
            self.run_out_of_turns()
        self.end(finished=event.status == "success")

    def _recorded(self) -> Usage:
        """A run that was cut short has no result, but its chat is on file, some messages more than once."""
        tokens: dict[str, _Tokens] = {}
        for path in filter(Path.is_file, self._home.glob(".gemini/tmp/*/chats/*.jsonl")):
            with suppress(OSError), path.open("rb") as lines:
                for line in lines:
                    with suppress(msgspec.DecodeError):
                        record = msgspec.json.decode(line, type=_Record)
                        tokens[record.id] = record.tokens
        return add_usage(
            Usage(), sum(it.input for it in tokens.values()), sum(it.output for it in tokens.values())
        )
