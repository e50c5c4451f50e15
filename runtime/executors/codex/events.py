"""Reads the events of `codex exec --json`, and Codex's session file, which alone records each turn."""

import asyncio
from contextlib import suppress
from pathlib import Path

import msgspec

from ...context.agent_call import AgentCall, Reply
from ...model.jobs import Usage
from ...processes.process import Launch
from ..transcript import Transcript, add_usage
from .settings import codex_home

_COMMENTARY_TYPES = ("reasoning", "todo_list", "plan", "error")


class _FileChange(msgspec.Struct):
    path: str = ""


class _Part(msgspec.Struct):
    text: str = ""


class _ToolResult(msgspec.Struct):
    """The result or the error of a call to an MCP server."""

    content: tuple[_Part, ...] = ()
    message: str = ""


class _Item(msgspec.Struct):
    id: str = ""
    type: str = ""
    text: str = ""
    message: str = ""
    command: str = ""
    aggregated_output: str = ""
    exit_code: int | None = None
    changes: tuple[_FileChange, ...] = ()
    server: str = ""
    tool: str = ""
    arguments: object = None
    result: _ToolResult | None = None
    error: _ToolResult | None = None


class _Event(msgspec.Struct):
    type: str
    thread_id: str | None = None
    message: str = ""
    item: _Item | None = None
    error: _Item | None = None
    usage: Usage = Usage()


class _Response(msgspec.Struct):
    usage: Usage


class _RolloutLine(msgspec.Struct):
    payload: _Response


class _Rollout:
    """Counts turns and tokens in Codex's session file (its "rollout") as the file grows."""

    def __init__(self) -> None:
        self.turns = 0
        self.usage = Usage()
        self._path: Path | None = None
        self._position = 0

    def catch_up(self, session: str | None) -> None:
        if session and not self._path:
            self._path = next(codex_home().glob(f"sessions/*/*/*/rollout-*-{session}.jsonl"), None)
        if self._path:
            with suppress(OSError), self._path.open("rb") as file:
                file.seek(self._position)
                for line in file:
                    if line.endswith(b"\n"):  # Codex may still be writing the last line.
                        self._position += len(line)
                        self._count(line)

    def _count(self, line: bytes) -> None:
        if b'"type":"token_usage_record"' in line:
            with suppress(msgspec.DecodeError):
                usage = msgspec.json.decode(line, type=_RolloutLine).payload.usage
                self.turns += 1
                self.usage = add_usage(self.usage, usage.input_tokens, usage.output_tokens)


class CodexTranscript(Transcript[_Event]):
    LOGIN = (
        r"status:? 401|Missing environment variable|(log|sign) in again"
        r"|Quota exceeded|out of credits|spend cap"
    )
    RATE_LIMIT = r"status:? 429|rate.limit|usage limit|at capacity"

    def __init__(self, call: AgentCall, launch: Launch) -> None:
        super().__init__(call, launch, _Event)
        self._rollout = _Rollout()
        self._tool_calls: set[str] = set()

    async def follow(self) -> Reply:
        watcher = asyncio.create_task(self._watch_turns())
        try:
            return await super().follow()
        finally:
            watcher.cancel()

    def on_event(self, event: _Event) -> None:
        self.session = event.thread_id or self.session
        if event.item:
            self._on_item(event.item, event.type == "item.completed")
        elif event.type in ("error", "turn.failed"):
            self.record_error(event.error.message if event.error else event.message)
        if event.type == "turn.completed":
            self.usage = event.usage
        if event.type in ("turn.completed", "turn.failed"):
            self.end(finished=event.type == "turn.completed")

    def on_exit(self) -> None:
        self._count_turns()
        if not self.finished and self._rollout.turns:
            self.usage = self._rollout.usage

    def _on_item(self, item: _Item, completed: bool) -> None:
        if item.type == "agent_message":
            self.record_message(item.text)
        elif item.type in _COMMENTARY_TYPES:
            if completed:
                self.record_output(item.text or item.message)
        else:
            self._on_tool(item, completed)

    def _on_tool(self, item: _Item, completed: bool) -> None:
        if item.id not in self._tool_calls:
            self._tool_calls.add(item.id)
            paths = [change.path for change in item.changes]
            arguments = {"command": item.command, "paths": paths, "arguments": item.arguments}
            self.record_tool_call(_tool_name(item), {key: value for key, value in arguments.items() if value})
        if completed and item.command:
            self.record_output(f"{item.aggregated_output.rstrip()}\n[exit {item.exit_code}]".lstrip("\n"))
        elif result := item.result or item.error:
            self.record_output(result.message or "\n".join(part.text for part in result.content))

    async def _watch_turns(self) -> None:
        """Polls the session file to enforce the turn limit.

        Codex has no limit of its own, and it emits no event for a call that its sandbox blocks.
        """
        while True:
            await asyncio.sleep(0.05)
            self._count_turns()

    def _count_turns(self) -> None:
        self._rollout.catch_up(self.session)
        self.turns = self._rollout.turns or self.call.turns_used + len(self._tool_calls)
        if self.turns > self.call.job.role.max_iterations:
            self.run_out_of_turns()


def _tool_name(item: _Item) -> str:
    if item.command:
        return "shell"
    return f"{item.server}.{item.tool}" if item.tool else item.type
